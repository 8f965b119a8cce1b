package dev.fence;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How a {@linkplain Violation#remedy() remedy} spells its grant, so that its reader can paste it.
 * Later releases may add styles.
 */
public enum RemedyStyle {
  /** As methods of the builder: {@code allowWrite("./target")}. */
  JAVA,
  /** As flags of the {@code fence} command, quoted for a shell: {@code --allow-write ./target}. */
  FLAGS,
  /** As attributes for JUnit: {@code @Sandboxed(allowWrite = "./target")}. */
  ANNOTATION;

  /** Spells a suggested grant, with the denies that come with it. */
  String spell(Settings grant) {
    List<Key> keys = Stream.of(Key.values()).filter(grant::has).toList();
    return switch (this) {
      case JAVA -> join(keys.stream().map(key -> method(key, grant)), ".");
      case FLAGS -> join(keys.stream().flatMap(key -> flags(key, grant)), " ");
      case ANNOTATION ->
          "@Sandboxed(" + join(keys.stream().map(key -> attribute(key, grant)), ", ") + ")";
    };
  }

  private static String method(Key key, Settings grant) {
    return name(key) + "(" + (key.type() == Key.Type.FLAG ? "" : literals(key, grant)) + ")";
  }

  private static Stream<String> flags(Key key, Settings grant) {
    String flag = "--" + name(key).replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT);
    return key.type() == Key.Type.FLAG
        ? Stream.of(flag)
        : grant.list(key).stream().map(value -> flag + " " + shellWord(value));
  }

  private static String attribute(Key key, Settings grant) {
    if (key.type() == Key.Type.FLAG) {
      return name(key) + " = true";
    }
    String values = literals(key, grant);
    return name(key) + " = " + (grant.list(key).size() == 1 ? values : "{" + values + "}");
  }

  /** The method, the attribute and the flag of a setting share one name. */
  private static String name(Key key) {
    return switch (key) {
      case ALLOWED_DOMAINS -> "allowDomain";
      case LOCAL_PORTS -> "allowLocalPort";
      case ALLOW_UNIX_SOCKETS -> "allowUnixSocket";
      default -> key.path().substring(key.path().lastIndexOf('.') + 1);
    };
  }

  private static String literals(Key key, Settings grant) {
    UnaryOperator<String> literal =
        key.type() == Key.Type.NUMBER_LIST
            ? number -> number
            : text -> '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    return join(grant.list(key).stream().map(literal), ", ");
  }

  private static String shellWord(String text) {
    return text.matches("[\\w./:@+,-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
  }

  private static String join(Stream<String> parts, String separator) {
    return parts.collect(Collectors.joining(separator));
  }
}
