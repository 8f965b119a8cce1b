package dev.fence.policy;

/** Decides which hosts may be reached. This version allows none, and refuses every host rule. */
@SuppressWarnings("DoNotCallSuggester")
public final class HostRules {
  private HostRules() {}

  /** Compiles the network settings. */
  public static HostRules of(Settings settings) {
    return new HostRules();
  }

  static void validate(Key key, String value) {
    throw Text.invalid(key.path(), value, "host rules are not supported");
  }

  static void validateMapping(String name, String target) {
    throw Text.invalid(Key.HOSTS.path(), name + "=" + target, "host rules are not supported");
  }

  /** Returns whether any connection at all could be allowed. */
  public boolean allowsAnything() {
    return false;
  }

  /** Judges a name or address, with no lookup. Port 0 asks whether any port is allowed. */
  public Verdict check(String host, int port) {
    return Verdict.notGranted("default (no network)", "add allowDomain(" + Text.quoted(host) + ")");
  }
}
