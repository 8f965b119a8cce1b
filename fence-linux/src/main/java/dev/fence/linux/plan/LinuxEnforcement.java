package dev.fence.linux.plan;

import dev.fence.Protection;
import dev.fence.linux.kernel.Landlock;
import dev.fence.rules.Rules;
import dev.fence.spi.ProtectionStatus;
import java.util.EnumMap;
import java.util.Map;

/** Says how a planned command's protections are held, apart from the limits on processes. */
public final class LinuxEnforcement {
  /** Why there is no supervisor. */
  public static final String NO_LISTENER =
      "an outer layer (another sandbox, or WSL 2 with mirrored networking) holds the only seccomp"
          + " listener (EBUSY)";

  private static final String SWAPPED_SOCKET =
      " a datagram may get out from a program that swaps the descriptor during a send on a stream";

  private static final String BROKERED = "; the broker performs each call, so no race wins";

  private final Map<Protection, ProtectionStatus> holds = new EnumMap<>(Protection.class);
  private final HostCapabilities host;

  private LinuxEnforcement(HostCapabilities host) {
    this.host = host;
  }

  /** Returns the holds. */
  public static Map<Protection, ProtectionStatus> of(
      Rules rules, HostCapabilities host, FileBoundary boundary) {
    LinuxEnforcement out = new LinuxEnforcement(host);
    out.files(rules, boundary);
    out.others(rules);
    return out.holds;
  }

  private void files(Rules rules, FileBoundary boundary) {
    String layer = host.namespaces() ? "mounts" : "Landlock ABI " + host.landlockAbi();
    boolean noMoves = !host.namespaces() && host.landlockAbi() < Landlock.ABI_REFER;
    String moves = noMoves ? "; moves between folders fail with EXDEV before ABI 2" : "";
    String writes = Trap.writesCause(host, boundary);
    put(
        Protection.FILE_WRITES,
        writes == null,
        layer,
        layer + ", and checks because of " + writes + moves + BROKERED);
    reads(rules, boundary, layer);
    supervised(
        Protection.PROTECTED_PATHS,
        "denyWrite rules and built-in protections are checked at each change"
            + (host.namespaces() ? "; mounts also hold those that exist" : "")
            + BROKERED);
    put(
        Protection.FILE_METADATA,
        Trap.holdsMetadata(host, boundary),
        "read-only mounts",
        "each change of mode, owner, times or attributes is checked" + BROKERED);
    put(
        Protection.TEMP_FILES,
        boundary.sharedTemp.isEmpty(),
        "private unless granted",
        "only new entries may be changed in "
            + String.join(" and ", boundary.sharedTemp)
            + BROKERED);
  }

  private void reads(Rules rules, FileBoundary boundary, String layer) {
    String cause = boundary.readsWidenedBy;
    String hidden = boundary.absentHiddenBy != null ? boundary.absentHiddenBy : boundary.hiddenBy;
    if (cause != null || hidden == null) {
      put(
          Protection.FILE_READS,
          cause == null,
          layer,
          layer
              + ", and checks because of "
              + cause
              + BROKERED
              + ", except that execve can be raced");
    } else if (!host.namespaces()) {
      supervised(
          Protection.FILE_READS,
          layer
              + " for the contents of files, and checks of listings, which can be raced, because of "
              + hidden);
    } else if (boundary.absentHiddenBy == null
        && (Trap.reportsReads(rules, boundary) || Trap.guardsMounts(rules, boundary))) {
      holds.put(Protection.FILE_READS, ProtectionStatus.kernel(layer));
    } else {
      // This needs no listener.
      holds.put(
          Protection.FILE_READS,
          ProtectionStatus.supervised(
              layer
                  + ", which follow a moment late if the host makes or replaces the path of "
                  + hidden));
    }
  }

  private void others(Rules rules) {
    boolean namespaces = host.namespaces();
    int abi = host.landlockAbi();
    put(
        Protection.NETWORK,
        host.holdsUdp(),
        namespaces ? "a network namespace" : "Landlock; allowed connections are made for it",
        "connections are made and datagrams sent on the command's behalf; before Landlock ABI 10"
            + SWAPPED_SOCKET);
    supervised(
        Protection.UNIX_SOCKETS,
        "connections are made and datagrams sent on the command's behalf" + unixGap(rules));
    put(
        Protection.COMMANDS,
        rules.commands().isEmpty(),
        "no command is denied",
        "command rules and default denials are checked at each exec; a program can race that check");
    put(
        Protection.OTHER_PROCESSES,
        namespaces,
        "PID and IPC namespaces",
        (abi >= Landlock.ABI_SCOPES
                ? "Landlock holds memory and signals; "
                : "Landlock holds memory; signals, ")
            + "priorities, limits and SysV IPC are checked");
    holds.put(
        Protection.DANGEROUS_CALLS,
        ProtectionStatus.kernel(
            host.nests(rules) ? "seccomp, with namespaces and mounts allowed" : "seccomp"));
    if (rules.limits().disk() > 0) {
      supervised(Protection.DISK_LIMIT, "the files that the command writes are measured");
    } else {
      holds.put(Protection.DISK_LIMIT, ProtectionStatus.NOT_REQUESTED);
    }
    supervised(Protection.VIOLATION_REPORTS, "refusals are seen by the supervisor");
  }

  private String unixGap(Rules rules) {
    if (host.holdsUnixSockets(rules)) {
      return "";
    }
    String pair = host.copiesDescriptors() ? "" : ", or that changes a socketpair's sendmsg";
    boolean holdsPaths = host.landlockAbi() >= Landlock.ABI_UNIX && host.usesLandlock(rules);
    String where = holdsPaths ? "; for abstract names" : "; without Landlock ABI 9";
    return where + SWAPPED_SOCKET + pair;
  }

  private void put(Protection protection, boolean byKernel, String kernel, String supervisor) {
    if (byKernel) {
      holds.put(protection, ProtectionStatus.kernel(kernel));
    } else {
      supervised(protection, supervisor);
    }
  }

  private void supervised(Protection protection, String how) {
    holds.put(
        protection,
        host.listener()
            ? ProtectionStatus.supervised(how)
            : ProtectionStatus.impossible(
                "it needs the supervisor (" + how + "), but " + NO_LISTENER));
  }
}
