package dev.fence.rules.host;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.policy.Verdict;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What {@code allowLocalPort} and {@code allowLocalOutbound} open on the host's loopback.
 *
 * @param switchedOff whether a policy file says {@code "allowLocalOutbound": false}
 */
record LocalPorts(boolean all, Set<Integer> listed, boolean switchedOff) {
  static LocalPorts of(Settings settings) {
    if (!settings.flag(Key.ALLOW_LOCAL_OUTBOUND, true)) {
      return new LocalPorts(false, Set.of(), true);
    }
    Set<Integer> listed =
        settings.list(Key.LOCAL_PORTS).stream()
            .map(Integer::valueOf)
            .collect(Collectors.toUnmodifiableSet());
    boolean all = listed.isEmpty() && settings.flag(Key.ALLOW_LOCAL_OUTBOUND);
    return new LocalPorts(all, listed, false);
  }

  Verdict check(int port) {
    if (all || listed.contains(port)) {
      return Verdict.allow(all ? "allowLocalOutbound()" : "allowLocalPort(" + port + ")");
    }
    String grant = "add allowLocalPort(" + (port == 0 ? "port" : port) + ")";
    return switchedOff
        ? Verdict.needsSetting(
            "allowLocalOutbound: false", "remove that setting, and allow the port")
        : Verdict.notGranted("default (no access to the host's loopback)", grant);
  }
}
