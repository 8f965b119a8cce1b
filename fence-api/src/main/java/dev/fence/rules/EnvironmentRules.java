package dev.fence.rules;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.text.StarPattern;
import dev.fence.text.Text;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Decides which variables a command starts with. */
public final class EnvironmentRules {
  private static final List<String> LOADER = List.of("LD_*", "DYLD_*");
  private static final List<String> BASICS =
      List.of("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_*", "TERM", "TZ");
  private static final Set<String> PROXIES =
      Set.of("http_proxy", "https_proxy", "all_proxy", "ftp_proxy", "grpc_proxy", "no_proxy");

  private final List<String> allowed;
  private final List<String> allowedLoader;
  private final List<String> denied;
  private final Set<String> secrets;
  private final Map<String, String> set;
  private final UnaryOperator<Map<String, String>> lastStep;

  EnvironmentRules(Settings settings) {
    this(settings, UnaryOperator.identity());
  }

  EnvironmentRules(Settings settings, UnaryOperator<Map<String, String>> lastStep) {
    this.lastStep = lastStep;
    List<String> allow = settings.list(Key.ALLOW_ENV);
    allowed = allow;
    allowedLoader = allow.stream().filter(name -> matches(LOADER, name)).toList();
    denied = settings.list(Key.DENY_ENV);
    secrets = settings.listMap(Key.SECRETS).keySet();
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
    return lastStep.apply(result);
  }

  private boolean inherits(String name) {
    // The host's proxy settings may hold credentials, and its temp folder is not the command's.
    if (matches(denied, name)
        || secrets.contains(name)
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

  /** Returns whether a proxy variable is denied. Clients read both cases, so either denies both. */
  public boolean deniesProxyVariable(String name) {
    return matches(denied, name.toLowerCase(Locale.ROOT))
        || matches(denied, name.toUpperCase(Locale.ROOT));
  }

  private static boolean matches(List<String> patterns, String name) {
    for (String pattern : patterns) {
      if (StarPattern.matches(pattern, '*', name)) {
        return true;
      }
    }
    return false;
  }
}
