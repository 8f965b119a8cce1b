package dev.fence.macos;

import dev.fence.policy.Key;
import dev.fence.rules.Rules;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The TCP ports on which others listen. A profile cannot tell whose a port is, so a command that is
 * to reach its own listeners gets every local port but these.
 */
final class HostListeners {
  private static final Pattern LISTENER =
      Pattern.compile("(?m)^tcp\\S*(?: +\\d+){2} +\\S*\\.(\\d{1,5}) +\\S+ +LISTEN\\b");

  private HostListeners() {}

  /** Returns whether the policy asks for the command's own ports, and no rule closes loopback. */
  static boolean matterTo(Rules rules) {
    return rules.settings().flag(Key.OWN_PORTS)
        && rules.settings().flag(Key.ALLOW_LOCAL_OUTBOUND, true)
        && !rules.hosts().allowsEveryLocalPort()
        && Stream.of("localhost", "127.0.0.1", "::1")
            .noneMatch(host -> rules.hosts().check(host, 1).explicit());
  }

  /** Returns the ports, or nothing if loopback is to stay closed, as when no socket is shown. */
  static Optional<List<Integer>> find(Tools tools, Rules rules) {
    String table = matterTo(rules) ? Tools.output(tools.netstat(), "-an", "-p", "tcp") : "";
    if (!table.contains("\ntcp")) {
      return Optional.empty();
    }
    return Optional.of(
        LISTENER.matcher(table).results().map(row -> Integer.valueOf(row.group(1))).toList());
  }
}
