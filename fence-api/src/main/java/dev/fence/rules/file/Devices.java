package dev.fence.rules.file;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.policy.Verdict;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.util.List;
import java.util.Optional;

/** Decides which device files a command may open. */
public final class Devices {
  /** The devices that every command has. */
  public static final List<String> MINIMAL =
      List.of("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty");

  private final boolean host;
  private final boolean terminals;
  private final PathRules allowed;

  Devices(Settings settings, PathContext around) {
    host = settings.text(Key.DEVICES_MODE).equals(Optional.of("host"));
    terminals = settings.flag(Key.ALLOW_PTY);
    allowed =
        new PathRules(PathRule.resolve("allowDevice", settings.list(Key.ALLOW_DEVICES), around));
  }

  /** Returns whether all of the host's devices are open. */
  public boolean host() {
    return host;
  }

  /** Returns whether the command may make pseudo-terminals. */
  public boolean terminals() {
    return terminals || host;
  }

  /** Returns the devices allowed beyond the minimal ones. */
  public List<PathRule> allowed() {
    return allowed.all();
  }

  /** Returns whether the device rules, and no grant of a folder, decide about this path. */
  public static boolean governs(String path) {
    return path.startsWith("/dev/") && !PathText.isWithin(path, "/dev/shm");
  }

  /** Returns whether a rule names this device. */
  public boolean isListed(String path) {
    return allowed.any(path) != null;
  }

  Verdict check(String path) {
    if (host || MINIMAL.contains(path)) {
      return Verdict.allow(host ? "allowHostDevices()" : "default (minimal devices)");
    }
    String rule = "default (minimal devices)";
    if (path.equals("/dev/ptmx") || PathText.isWithin(path, "/dev/pts")) {
      return terminals ? Verdict.allow("allowPty()") : Verdict.notGranted(rule, "add allowPty()");
    }
    PathRules.Match match = allowed.any(path);
    return match != null
        ? Verdict.allow(match.rule().label())
        : Verdict.notGranted(rule, "add allowDevice(" + Text.quoted(path) + ")");
  }
}
