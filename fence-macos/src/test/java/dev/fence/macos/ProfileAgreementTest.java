package dev.fence.macos;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.Rules;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.Glob;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compares random policies with their profiles, as {@link ProfileReader} reads them. */
class ProfileAgreementTest {
  private static final int POLICIES = Integer.getInteger("fence.policies", 70);
  private static final int PATHS = 100;
  private static final List<Key> KEYS =
      List.of(Key.ALLOW_WRITE, Key.ALLOW_WRITE, Key.ALLOW_READ, Key.DENY_READ, Key.DENY_WRITE);
  private static final List<String> ASCII =
      List.of(
          "a",
          "b",
          "ab",
          "a.b",
          "a b",
          "a\"b",
          "a\\b",
          "a\\",
          "(a)",
          "[a]",
          "a+",
          "a|b",
          "a$",
          "^",
          "-",
          "]",
          "{a}",
          "*",
          ";#'",
          "\") (allow default) ;");
  private static final List<String> FOREIGN = List.of("a\nb", "a\n", "\t", "日本", "😀", "a日");
  private static final List<String> FOLDED = List.of("A", "aB", "\u00e9", "e\u0301", "\u00c9");
  private static final List<String> PROTECTED =
      List.of(
          ".git",
          ".git",
          "config",
          "hooks",
          ".bashrc",
          ".vscode",
          ".claude",
          "settings.json",
          "fence.json",
          "node_modules",
          "modules",
          "a",
          "a",
          "b");
  private static final List<String> STARS = List.of("*", "**", "**", "a*", "*b", "*.*", "*\"*");
  private static final List<String> SINGLES =
      List.of(
          "?", "a?", "??", "[ab]", "[!a]", "[^b]*", "[]a]", "[ -~]", "[\\^-]", "a[!.]b", "[z-a]");

  @TempDir Path folder;
  private final Map<String, Integer> seen = new TreeMap<>();

  @Test
  void agreesExactlyOnAsciiPaths() throws IOException {
    compare(1, ASCII, join(STARS, SINGLES), true);
  }

  @Test
  void agreesExactlyOnControlCharactersAndOtherScripts() throws IOException {
    compare(2, join(ASCII.subList(0, 6), FOREIGN), STARS, true);
  }

  @Test
  void agreesExactlyOnBuiltInProtectionsNearTheTop() throws IOException {
    compare(3, PROTECTED, List.of("*"), true);
  }

  @Test
  void neverAllowsMoreWhereBytesOrCaseGetInTheWay() throws IOException {
    List<String> wildcards = join(join(STARS, SINGLES), List.of("[日é]", "[!日]", "[一-龥]*"));
    compare(4, join(join(ASCII.subList(0, 3), FOREIGN), FOLDED), wildcards, false);
  }

  private void compare(int seed, List<String> names, List<String> wildcards, boolean exact)
      throws IOException {
    Random random = new Random(seed);
    for (int round = 0; round < POLICIES; round++) {
      String top = Files.createDirectory(folder.resolve("" + round)).toRealPath().toString();
      // Few names at a time, so that rules and paths meet.
      List<String> few = Stream.generate(() -> pick(random, names)).limit(4).toList();
      for (int i = 0; i < 4; i++) {
        Planned.make(top, path(random, few, 2) + "/");
      }
      Settings settings = policy(random, few, wildcards);
      Rules rules = Planned.rules(settings, top);
      ProfileReader profile = Planned.profile(rules);
      Set<String> unlisted = new Surveyor(rules.files()).survey().unlisted();
      for (int i = 0; i < PATHS; i++) {
        String path = top + "/" + path(random, few, 4);
        // There the profile cannot tell new folders from the host's.
        boolean guardedBlindly =
            (path.contains("/.") || path.contains("/fence.json"))
                && unlisted.stream().anyMatch(f -> PathText.isWithin(path, f));
        String problem = disagreement(rules.files(), profile, path, exact && !guardedBlindly);
        assertThat(problem)
            .as(() -> Text.printable(path + " under " + describe(settings)))
            .isEmpty();
      }
    }
    assertThat(seen).hasSize(4);
    assertThat(seen.values()).allMatch(count -> count > POLICIES * PATHS / 20, seen.toString());
  }

  private String disagreement(FileRules files, ProfileReader profile, String path, boolean exact) {
    // To write below a folder that is not there, a command has to make it.
    String fresh = null;
    for (String above : PathFilters.above(path)) {
      fresh = Files.exists(PathText.toPath(above)) ? fresh : above;
    }
    // To a Mac both Unicode forms are one file, so a grant of either opens it.
    List<RealPath> forms = List.of(RealPath.plain(path), RealPath.plain(composed(path)));
    String made = fresh;
    String type = Files.isDirectory(PathText.toPath(path)) ? "DIRECTORY" : "REGULAR-FILE";
    boolean read = forms.stream().anyMatch(form -> files.checkRead(form).allowed());
    boolean write =
        forms.stream()
            .anyMatch(form -> files.checkWrite(form, FileRules.Shape.OTHER, made).allowed());
    seen.merge("read " + read, 1, Integer::sum);
    seen.merge("write " + write, 1, Integer::sum);
    StringBuilder problems = new StringBuilder();
    Map<String, Boolean> expected =
        Map.of(
            "file-read-data", read,
            "process-exec", read,
            "file-write-data", write,
            "file-write-mode", write,
            "file-link", write,
            "file-write-create", write,
            "file-write-unlink", write);
    expected.forEach(
        (operation, policy) -> {
          boolean allowed = profile.allowsFile(operation, path, type);
          boolean move = operation.endsWith("create") || operation.endsWith("unlink");
          if (allowed != policy && (allowed || (exact && !move))) {
            problems.append(operation).append(allowed ? " allowed; " : " denied; ");
          }
        });
    return problems.toString();
  }

  private static Settings policy(Random random, List<String> names, List<String> wildcards) {
    Settings settings =
        CheckedSettings.EMPTY
            .with(Key.DEFAULT_DENY_READ, random.nextInt(4) == 0)
            .with(Key.STRICT_DENY_READ, random.nextInt(8) == 0)
            .with(Key.ALLOW_GIT_CONFIG, random.nextInt(4) == 0)
            .with(Key.ALLOW_WRITE, random.nextBoolean() ? List.of(".") : List.of())
            .with(Key.DENY_READ, random.nextInt(8) == 0 ? List.of("..") : List.of());
    for (int rules = 1 + random.nextInt(7); rules > 0; rules--) {
      List<String> parts = new ArrayList<>();
      for (int depth = 1 + random.nextInt(3); depth > 0; depth--) {
        boolean wild = random.nextInt(3) == 0;
        parts.add(wild ? pick(random, wildcards) : Glob.escape(composed(pick(random, names))));
      }
      settings = settings.with(pick(random, KEYS), String.join("/", parts));
    }
    return settings;
  }

  private static String composed(String text) {
    return Normalizer.normalize(text, Normalizer.Form.NFC);
  }

  private static String describe(Settings settings) {
    return Stream.of(Key.values())
            .filter(settings::has)
            .map(k -> k + "=" + settings.list(k))
            .toList()
        + "";
  }

  private static String path(Random random, List<String> names, int maxDepth) {
    int depth = 1 + random.nextInt(maxDepth);
    return String.join("/", Stream.generate(() -> pick(random, names)).limit(depth).toList());
  }

  private static <T> T pick(Random random, List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static List<String> join(List<String> first, List<String> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
