package dev.fence.rules;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.text.Text;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Decides which variables a command starts with. */
public final class EnvironmentRules {
  private static final List<Pattern> LOADER = patterns(List.of("LD_*", "DYLD_*"));
  private static final List<Pattern> BASICS =
      patterns(List.of("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_*", "TERM", "TZ"));
  private static final Set<String> PROXIES =
      Set.of("http_proxy", "https_proxy", "all_proxy", "ftp_proxy", "grpc_proxy", "no_proxy");

  private final List<Pattern> allowed;
  private final List<Pattern> allowedLoader;
  private final List<Pattern> denied;
  private final Map<String, String> set;

  EnvironmentRules(Settings settings) {
    List<String> allow = settings.list(Key.ALLOW_ENV);
    allowed = patterns(allow);
    allowedLoader = patterns(allow.stream().filter(name -> matches(LOADER, name)).toList());
    denied = patterns(settings.list(Key.DENY_ENV));
    set = settings.map(Key.SET_ENV);
  }

  /** Refuses a variable that no environment can hold. */
  public static void validate(String name, String value) {
    if (name.isEmpty() || name.indexOf('=') >= 0 || name.indexOf('\0') >= 0) {
      throw Text.invalid("variable name", name, "give a name with no = and no NUL");
    }
    if (value.indexOf('\0') >= 0) {
      throw Text.invalid("value of the variable", name, "remove the NUL character from it");
    }
  }

  /**
   * Returns the environment for a command.
   *
   * @param inherited the variables that come from the host
   * @param given the variables that the caller set for this command, which no filter drops
   */
  public Map<String, String> apply(Map<String, String> inherited, Map<String, String> given) {
    Map<String, String> result = new LinkedHashMap<>(inherited);
    result.keySet().removeIf(name -> !inherits(name));
    result.putAll(set);
    result.putAll(given);
    return result;
  }

  private boolean inherits(String name) {
    // The host's proxy settings may hold credentials, and its temp folder is not the command's.
    if (matches(denied, name)
        || PROXIES.contains(name.toLowerCase(Locale.ROOT))
        || name.equals("TMPDIR")) {
      return false;
    }
    if (matches(LOADER, name)) {
      return matches(allowedLoader, name);
    }
    return allowed.size() == allowedLoader.size()
        || matches(allowed, name)
        || matches(BASICS, name);
  }

  private static boolean matches(List<Pattern> patterns, String name) {
    for (Pattern pattern : patterns) {
      if (pattern.matcher(name).matches()) {
        return true;
      }
    }
    return false;
  }

  private static List<Pattern> patterns(List<String> names) {
    return names.stream()
        .map(name -> Pattern.compile(Pattern.quote(name).replace("*", "\\E.*\\Q"), Pattern.DOTALL))
        .toList();
  }
}
