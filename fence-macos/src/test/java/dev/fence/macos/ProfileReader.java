package dev.fence.macos;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.text.PathText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * A model of the profile language, for the part of it that the backend writes. It works on bytes,
 * and refuses any name that is not listed here, each of which has a source in {@link Profile}.
 */
final class ProfileReader {
  private static final Set<String> OPERATIONS =
      Set.of(
          ("default file-read* file-read-metadata file-write* file-write-create file-write-unlink"
                  + " file-write-data"
                  + " file-link file-clone file-ioctl process-exec process-fork process-info*"
                  + " signal pseudo-tty sysctl-read sysctl-write system-fcntl system-socket"
                  + " ipc-posix-sem ipc-posix-shm mach-lookup mach-register network-bind"
                  + " network-inbound network-outbound")
              .split(" "));

  /** What a process tries: the facts that filters can ask about, by the filters' names. */
  private record Act(Map<String, String> facts) {
    boolean has(String fact, Predicate<String> test) {
      return facts.containsKey(fact) && test.test(facts.get(fact));
    }
  }

  private record Rule(boolean allow, List<String> operations, List<Predicate<Act>> filters) {}

  private record Symbol(String name) {}

  private final List<Rule> rules = new ArrayList<>();
  private final Map<String, Predicate<Act>> defined = new HashMap<>();
  private final Map<String, int[]> ranks = new HashMap<>();
  private final String source;
  private int at;

  ProfileReader(String profile) {
    source = bytes(profile);
    assertThat(expression()).isEqualTo(List.of(new Symbol("version"), new Symbol("1")));
    while (skipBlanks()) {
      statement((List<?>) expression());
    }
  }

  boolean allowsFile(String operation, String path) {
    return allowsFile(operation, path, "REGULAR-FILE");
  }

  boolean allowsFile(String operation, String path, String type) {
    return allows(operation, Map.of("path", path, "vnode-type", type));
  }

  /** Decides as "the last match wins", and insists that the kernel's refinement of that agrees. */
  boolean allows(String operation, Map<String, String> facts) {
    Map<String, String> raw = new HashMap<>();
    facts.forEach((name, value) -> raw.put(name, bytes(value)));
    Act act = new Act(raw);
    Rule last = null;
    Rule mostSpecific = null;
    int best = -1;
    for (int i = 0; i < rules.size(); i++) {
      Rule rule = rules.get(i);
      int rank = ranks.computeIfAbsent(operation, this::ranksFor)[i];
      if (rank >= 0
          && (rule.filters().isEmpty() || rule.filters().stream().anyMatch(f -> f.test(act)))) {
        last = rule;
        rank = 2 * rank + (rule.filters().isEmpty() ? 0 : 1);
        mostSpecific = rank >= best ? rule : mostSpecific;
        best = Math.max(best, rank);
      }
    }
    if (last.allow() != mostSpecific.allow()) {
      throw new AssertionError("The order of rules is ambiguous for " + operation + " " + facts);
    }
    return last.allow();
  }

  private int[] ranksFor(String operation) {
    return rules.stream()
        .mapToInt(
            rule ->
                rule.operations().stream().mapToInt(o -> rank(o, operation)).max().orElseThrow())
        .toArray();
  }

  private static int rank(String written, String operation) {
    if (written.equals(operation)) {
      return 2;
    }
    if (written.endsWith("*") && operation.startsWith(written.replace("*", ""))) {
      return 1;
    }
    return written.equals("default") ? 0 : -1;
  }

  private void statement(List<?> form) {
    String head = name(form.get(0));
    if (head.equals("define")) {
      defined.put(name(form.get(1)), filter(form.get(2)));
      return;
    }
    assertThat(head).isIn("allow", "deny");
    Rule rule = new Rule(head.equals("allow"), new ArrayList<>(), new ArrayList<>());
    boolean tagged = false;
    for (Object part : form.subList(1, form.size())) {
      if (part instanceof Symbol symbol && OPERATIONS.contains(symbol.name())) {
        rule.operations().add(symbol.name());
      } else if (part instanceof List<?> list && name(list.get(0)).equals("with")) {
        tagged = name(list.get(1)).equals("message") && !string(list.get(2)).isEmpty();
      } else {
        rule.filters().add(filter(part));
      }
    }
    if (tagged == rule.allow()) {
      throw new AssertionError("Each deny, and no allow, must carry the tag: " + form);
    }
    rules.add(rule);
  }

  private Predicate<Act> filter(Object expression) {
    if (expression instanceof Symbol symbol) {
      assertThat(defined).containsKey(symbol.name());
      return defined.get(symbol.name());
    }
    List<?> form = (List<?>) expression;
    String head = name(form.get(0));
    List<?> rest = form.subList(1, form.size());
    Object first = rest.get(0);
    return switch (head) {
      case "require-all" -> rest.stream().map(this::filter).reduce(Predicate::and).orElseThrow();
      case "require-any" -> rest.stream().map(this::filter).reduce(Predicate::or).orElseThrow();
      case "require-not" -> filter(first).negate();
      case "literal" -> fact("path", string(first)::equals);
      case "prefix" -> prefix("path", string(first));
      case "subpath" -> subpath(string(first));
      case "regex" -> fact("path", regex(string(first)));
      case "global-name", "sysctl-name", "extension" -> fact(head, string(first)::equals);
      case "global-name-regex" -> fact("global-name", regex(string(first)));
      case "sysctl-name-prefix", "xpc-service-name-prefix" ->
          prefix(head.replace("-prefix", ""), string(first));
      case "vnode-type", "target", "socket-domain" ->
          fact(head, value -> rest.contains(new Symbol(value)));
      case "ioctl-command", "fcntl-command" -> {
        // Which names there are depends on the version of macOS.
        assertThat(rest).allMatch(number -> name(number).matches("[0-9]+"));
        yield fact(head, value -> rest.contains(new Symbol(value)));
      }
      case "local", "remote" -> address(head, name(first), string(rest.get(1)));
      default -> throw new AssertionError("Unknown filter " + head);
    };
  }

  private static Predicate<Act> fact(String name, Predicate<String> test) {
    return act -> act.has(name, test);
  }

  private static Predicate<Act> prefix(String name, String prefix) {
    return fact(name, value -> value.startsWith(prefix));
  }

  private static Predicate<Act> subpath(String folder) {
    if (!folder.startsWith("/") || (folder.endsWith("/") && folder.length() > 1)) {
      throw new AssertionError("Not a path for subpath: " + folder);
    }
    String below = folder.endsWith("/") ? folder : folder + "/";
    return fact("path", path -> path.equals(folder) || path.startsWith(below));
  }

  /** An act gives its address as in "tcp localhost:80". */
  private static Predicate<Act> address(String side, String protocol, String address) {
    assertThat(protocol + " " + address).matches("(ip|tcp|udp) (\\*|localhost):(\\*|\\d+)");
    String pattern = (protocol.equals("ip") ? "*" : protocol) + " " + address;
    return fact(side, Pattern.compile(pattern.replace("*", ".*")).asMatchPredicate());
  }

  /** Refuses all syntax on which engines differ. */
  private static Predicate<String> regex(String regex) {
    StringBuilder java = new StringBuilder();
    int i = 0;
    while (i < regex.length()) {
      char c = regex.charAt(i);
      int end = c == '\\' ? i + 2 : c == '[' ? regex.indexOf(']', i) + 1 : i + 1;
      String token = regex.substring(i, end);
      boolean portable =
          switch (c) {
            case '\\' -> "\\.^$*+?()[]{}|".indexOf(token.charAt(1)) >= 0;
            case '[' -> token.chars().skip(1).allMatch(b -> b >= ' ' && b <= '~' && b != '\\');
            default -> "{}.".indexOf(c) < 0;
          };
      if (!portable) {
        throw new AssertionError("Not portable: " + token + " in " + regex);
      }
      java.append(c == '$' ? "\\z" : token);
      i = end;
    }
    return Pattern.compile(java.toString()).asPredicate();
  }

  private static String name(Object symbol) {
    return ((Symbol) symbol).name();
  }

  private static String string(Object expression) {
    if (expression instanceof List<?> form && name(form.get(0)).equals("string-append")) {
      return String.join("", form.stream().skip(1).map(ProfileReader::string).toList());
    }
    return (String) expression;
  }

  private Object expression() {
    skipBlanks();
    if (source.charAt(at) == '(') {
      at++;
      List<Object> list = new ArrayList<>();
      while (skipBlanks() && source.charAt(at) != ')') {
        list.add(expression());
      }
      assertThat(source.charAt(at++)).isEqualTo(')');
      return list;
    }
    if (source.charAt(at) == '"') {
      return quoted();
    }
    int start = at;
    while (" \n()\";".indexOf(source.charAt(at)) < 0) {
      at++;
    }
    return new Symbol(source.substring(start, at));
  }

  private String quoted() {
    StringBuilder text = new StringBuilder();
    for (char c = source.charAt(++at); c != '"'; c = source.charAt(++at)) {
      if (c == '\\' && "\\\"".indexOf(source.charAt(++at)) < 0) {
        throw new AssertionError("Unknown escape after " + text);
      }
      text.append(source.charAt(at));
    }
    at++;
    if (text.length() >= 1024) {
      throw new AssertionError("Too long for the reader: " + text);
    }
    return text.toString();
  }

  private boolean skipBlanks() {
    while (at < source.length() && " \n;".indexOf(source.charAt(at)) >= 0) {
      at = source.charAt(at) == ';' ? source.indexOf('\n', at) : at + 1;
    }
    return at < source.length();
  }

  private static String bytes(String text) {
    return new String(PathText.encode(text), ISO_8859_1);
  }
}
