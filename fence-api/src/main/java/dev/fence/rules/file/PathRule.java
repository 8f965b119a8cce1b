package dev.fence.rules.file;

import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One path rule, resolved. It covers what it matches and everything below that.
 *
 * @param label the rule as the user would write it, such as {@code denyRead(~/.ssh)}
 * @param base the real path of a literal rule, or of the folder in which a glob starts
 * @param glob the rest, or null for a literal rule
 * @param links the symlinks that lead to the base, with the text that each holds
 * @param folder whether it was spelt as a folder, as {@code dir/**} or {@code dir/}
 * @param everywhere whether it was written as a glob that starts at any depth
 */
public record PathRule(
    String label,
    String base,
    @Nullable Glob glob,
    Map<String, String> links,
    boolean folder,
    boolean everywhere) {

  private static final int PATH_MAX = 4096;

  /** Planning a launch takes more than quadratic time in a rule's depth. */
  private static final int MAX_DEPTH = 256;

  public static void validate(String text) {
    if (text.isBlank()) {
      throw Text.invalid("path", text, "it is empty; use \".\" for the working directory");
    }
    if (text.indexOf('\0') >= 0) {
      throw Text.invalid("path", text, "remove the NUL character");
    }
    for (String pattern : Braces.expand(text)) {
      if (PathText.encode(pattern).length >= PATH_MAX) {
        throw Text.invalid("path", text, "a path has at most " + (PATH_MAX - 1) + " bytes");
      }
      if (pattern.startsWith("~") && !pattern.equals("~") && !pattern.startsWith("~/")) {
        throw Text.invalid("path", text, "only ~ and ~/ are expanded; give the absolute path");
      }
      if (pattern.startsWith("$")) {
        throw Text.invalid("path", text, "variables are not expanded; use ~ or the absolute path");
      }
      List<String> names = PathText.names(pattern);
      if (names.size() > MAX_DEPTH) {
        throw Text.invalid("path", text, "a rule has at most " + MAX_DEPTH + " names");
      }
      if (names.subList(literalNames(names), names.size()).contains("..")) {
        throw Text.invalid("path", text, "\"..\" cannot follow a wildcard; spell the path out");
      }
    }
  }

  static List<PathRule> resolve(String verb, List<String> texts, PathContext around) {
    return resolve(verb, texts, around, path -> RealPath.onHost("/", path));
  }

  static List<PathRule> resolve(
      String verb, List<String> texts, PathContext around, Function<String, RealPath> resolver) {
    List<PathRule> rules = new ArrayList<>();
    for (String text : texts) {
      for (String pattern : Braces.expand(text)) {
        rules.add(resolve(verb + "(" + text + ")", pattern, around, resolver));
      }
    }
    return rules;
  }

  private static PathRule resolve(
      String label, String pattern, PathContext around, Function<String, RealPath> resolver) {
    List<String> names = PathText.names(pattern);
    String start = pattern.startsWith("/") ? "/" : around.directory();
    if (pattern.startsWith("~")) {
      start = around.home();
      names.remove(0);
    }
    if (pattern.startsWith("/proc/self/") || pattern.equals("/proc/self")) {
      // Resolved here it would name this JVM, and not the process that asks.
      names.set(1, "[0-9]*");
    }
    boolean folder = pattern.endsWith("/");
    while (!names.isEmpty() && names.get(names.size() - 1).equals(Glob.ANY_DEPTH)) {
      names.remove(names.size() - 1);
      folder = true;
    }
    int literal = literalNames(names);
    StringBuilder path = new StringBuilder(start);
    names.subList(0, literal).forEach(name -> path.append('/').append(Glob.literal(name)));
    RealPath real = resolver.apply(path.toString());
    Glob glob =
        literal == names.size()
            ? null
            : new Glob(List.copyOf(names.subList(literal, names.size())));
    boolean everywhere = glob != null && pattern.startsWith("**/");
    return new PathRule(label, real.path(), glob, real.links(), folder, everywhere);
  }

  /** Returns whether a rule's odd spelling, a comma or a space, is that of a file on the host. */
  public static boolean exists(String text, PathContext around) {
    PathRule rule = resolve("", List.of(text), around).get(0);
    boolean plainRest =
        rule.glob == null || String.join("/", rule.glob.names()).matches("[\\w*?./-]*");
    return plainRest && Files.exists(PathText.toPath(rule.base), LinkOption.NOFOLLOW_LINKS);
  }

  /** Returns the rule for one path of the host. */
  public static PathRule literal(String label, String path) {
    return literal(label, RealPath.onHost("/", path));
  }

  static PathRule literal(String label, RealPath real) {
    return new PathRule(label, real.path(), null, real.links(), false, false);
  }

  private static int literalNames(List<String> names) {
    int count = 0;
    while (count < names.size() && Glob.literal(names.get(count)) != null) {
      count++;
    }
    return count;
  }
}
