package dev.fence;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.text.Text;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Adds rules to a session's policy, apart from those that would lift a deny. */
final class Grants {
  private static final List<Key> PATH_GRANTS =
      List.of(Key.ALLOW_READ, Key.ALLOW_EXECUTE, Key.ALLOW_WRITE);

  /** These do nothing but lift a built-in denial. */
  private static final Set<Key> LIFTING = EnumSet.of(Key.ALLOW_PROTECTED, Key.ALLOW_GIT_CONFIG);

  /** What can change in an open session: these sections, and these further keys. */
  private static final List<String> OPEN_SECTIONS =
      List.of("filesystem.", "command.", "ssh.", "devices.", "environment.", "macos.");

  private static final Set<Key> OPEN_KEYS =
      EnumSet.of(
          Key.ALLOW_PTY,
          Key.FORCE_NEW_SESSION,
          Key.IGNORE_VIOLATIONS,
          Key.ALLOWED_DOMAINS,
          Key.DENIED_DOMAINS,
          Key.ALLOW_UNIX_SOCKETS,
          Key.ALLOW_ALL_UNIX_SOCKETS,
          Key.ALLOW_LOCAL_BINDING,
          Key.ALLOW_LOCAL_OUTBOUND,
          Key.LOCAL_PORTS,
          Key.UPSTREAM_PROXY,
          Key.DEFAULT_ACTION,
          Key.HOSTS,
          Key.PARENT_PROXY);

  private Grants() {}

  /**
   * Adds a policy to the present one.
   *
   * @throws SandboxException if it would change what is fixed when a session opens
   */
  static LaunchFactory add(LaunchFactory present, Policy added) {
    Settings before = present.policy.settings();
    Settings kept = added.settings();
    Settings all = before.extendedBy(kept);
    List<String> leftOut = new ArrayList<>();
    for (Key key : Key.values()) {
      if (all.list(key).equals(before.list(key)) && all.listMap(key).equals(before.listMap(key))) {
        continue;
      }
      requireOpen(key);
      if (lifts(key, before, all)) {
        kept = kept.without(key);
        leftOut.add(key.path());
      }
    }
    // Each path is resolved once, here, so that what is checked is what is granted.
    LaunchFactory resolved = present.with(present.policy.extendedBy(added.with(kept)));
    for (Key key : PATH_GRANTS) {
      List<String> paths = new ArrayList<>();
      for (String path : kept.list(key)) {
        if (before.list(key).contains(path)
            || !resolved.rules.files().reopens(key, path, present.rules.files())) {
          paths.add(path);
        } else {
          leftOut.add(key.path() + " " + Text.quoted(path));
        }
      }
      kept = kept.without(key).with(key, paths);
    }
    return resolved.with(
        present.policy.extendedBy(added.with(kept)).withWarnings(warnings(leftOut)));
  }

  private static void requireOpen(Key key) {
    boolean open =
        OPEN_KEYS.contains(key) || OPEN_SECTIONS.stream().anyMatch(key.path()::startsWith);
    if (!open || key == Key.PRIVATE_HOME) {
      throw new SandboxException(
          SandboxException.Reason.INVALID_INPUT,
          "Cannot grant "
              + key.path()
              + ", which is fixed when a session opens. Set it on the builder, and open a new one.");
    }
  }

  private static boolean lifts(Key key, Settings before, Settings after) {
    return switch (key) {
      case USE_DEFAULT_COMMANDS -> before.flag(key, true) && !after.flag(key, true);
      case ALLOW_LOCAL_OUTBOUND, OWN_PORTS -> !before.flag(key, true);
      default -> LIFTING.contains(key);
    };
  }

  private static List<String> warnings(List<String> leftOut) {
    return leftOut.stream()
        .map(rule -> "The grant of " + rule + " was left out, since a grant cannot lift a deny.")
        .toList();
  }
}
