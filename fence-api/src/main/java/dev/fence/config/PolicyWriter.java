package dev.fence.config;

import dev.fence.config.json.JsonWriter;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.text.Text;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** Spells settings as a policy file, or as a line for people. */
public final class PolicyWriter {
  private PolicyWriter() {}

  /** Returns the content of a policy file, for {@link JsonWriter}. */
  public static Map<String, Object> tree(Settings settings) {
    return section(settings, "");
  }

  private static Map<String, Object> section(Settings settings, String prefix) {
    Map<String, Object> members = new LinkedHashMap<>();
    for (Key key : Key.values()) {
      if (settings.has(key) && key.path().startsWith(prefix)) {
        String rest = key.path().substring(prefix.length());
        int dot = rest.indexOf('.');
        if (dot < 0) {
          members.put(rest, value(settings, key));
        } else {
          members.computeIfAbsent(
              rest.substring(0, dot), name -> section(settings, prefix + name + "."));
        }
      }
    }
    return members;
  }

  private static Object value(Settings settings, Key key) {
    List<String> values = settings.list(key);
    return switch (key.type()) {
      case FLAG, SWITCH -> settings.flag(key);
      case TEXT -> values.get(0);
      case NUMBER -> new BigDecimal(values.get(0));
      case LIST -> values;
      case NUMBER_LIST -> values.stream().map(BigDecimal::new).toList();
      case MAP -> settings.map(key);
      case LIST_MAP -> key == Key.SECRETS ? secrets(settings) : settings.listMap(key);
    };
  }

  private static Map<String, Object> secrets(Settings settings) {
    Map<String, Object> secrets = new LinkedHashMap<>();
    settings
        .listMap(Key.SECRETS)
        .forEach((name, hosts) -> secrets.put(name, Map.of("hosts", hosts)));
    return secrets;
  }

  /** Returns one printable line that is fit for a log: it holds no password and no variable. */
  public static String summary(Settings settings) {
    StringJoiner line = new StringJoiner("; ").setEmptyValue("default policy");
    for (Key key : Key.values()) {
      if (settings.has(key)) {
        Object shown =
            switch (key) {
              case PARENT_PROXY, UPSTREAM_PROXY ->
                  settings.list(key).get(0).replaceFirst("(?s)^(\\w+://)?.*@", "$1***@");
              case SET_ENV -> settings.map(key).keySet();
              default -> value(settings, key);
            };
        line.add(key.path() + " " + shown);
      }
    }
    return Text.printable(line.toString());
  }
}
