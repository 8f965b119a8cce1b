package dev.fence.linux.plan;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** Adapts bubblewrap's argv to a session, whose later mounts join the first one's namespaces. */
public final class JoiningArguments {
  /** Where session.c leaves the namespaces. */
  private static final String PID_NAMESPACE_FD = "60";

  private static final String USER_NAMESPACE_FD = "61";

  private JoiningArguments() {}

  /**
   * Returns the argv that makes a session's namespaces. For {@code --dev} bubblewrap makes an outer
   * user namespace in which the user is root, and only there can another bubblewrap join them.
   */
  public static List<String> first(List<String> alone) {
    List<String> args = new ArrayList<>(alone);
    int hostDevices = Collections.indexOfSubList(args, List.of("--dev-bind", "/dev", "/dev"));
    if (hostDevices >= 0) {
      args.addAll(hostDevices, List.of("--dev", "/dev"));
    }
    return args;
  }

  /**
   * Returns the argv that makes only new mounts.
   *
   * @param staged for each private temp folder, where bubblewrap finds the session's
   */
  public static List<String> later(
      List<String> alone, HostCapabilities host, Map<String, String> staged) {
    List<String> args = new ArrayList<>(alone);
    List.of("--unshare-pid", "--as-pid-1", "--unshare-ipc", "--unshare-net").forEach(args::remove);
    args.addAll(1, List.of("--pidns", PID_NAMESPACE_FD));
    if (!host.root()) {
      args.addAll(1, List.of("--userns2", USER_NAMESPACE_FD));
    }
    staged.forEach(
        (temp, stage) -> {
          List<String> fresh = List.of("--perms", "1777", "--tmpfs", temp);
          int at = Collections.indexOfSubList(args, fresh);
          args.subList(at, at + fresh.size()).clear();
          args.addAll(at, List.of("--bind", stage, temp));
        });
    return args;
  }
}
