package dev.fence.linux.plan;

import dev.fence.Protection;
import dev.fence.linux.kernel.Landlock;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.Rules;
import dev.fence.rules.file.Devices;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The groups of calls that the filter can pass to the supervisor. Each costs a round trip. */
public enum Trap {
  EXEC,
  WRITES,
  METADATA,
  /** Opens for reading, only so as to report those that are refused. The kernel holds the rules. */
  READS,
  /** Opens for reading, because the kernel cannot hold the read rules. It comes with READS. */
  GUARDED_READS,
  /** Questions whether a file could be read or written, which Landlock does not answer. */
  ACCESS,
  /** Listing a folder, which Landlock has to allow in all that lies below a listable one. */
  LISTINGS,
  SOCKETS,
  /** Calls that tell who sent a datagram, where the name service cannot be its own server. */
  SENDERS,
  /** Calls that are refused in any case, so as to report them. */
  FORBIDDEN,
  /** Calls that name other processes or their IPC objects, where no namespace hides those. */
  PROCESSES,
  /** What keeps the commands of a session apart, and away from its launchers. */
  SESSION;

  /** Returns the groups that the wanted protections need. */
  public static Set<Trap> needed(Rules rules, HostCapabilities host, FileBoundary boundary) {
    Set<Trap> traps = EnumSet.noneOf(Trap.class);
    if (!host.listener()) {
      return traps;
    }
    boolean bare = !host.namespaces();
    boolean reports = rules.wants(Protection.VIOLATION_REPORTS);
    if (rules.wants(Protection.FILE_READS)) {
      if (boundary.readsWidenedBy != null || guardsMounts(rules, boundary)) {
        traps.add(GUARDED_READS);
      } else if (bare && boundary.hidesPaths()) {
        traps.add(LISTINGS);
      }
    }
    if (traps.contains(GUARDED_READS) || reportsReads(rules, boundary)) {
      traps.addAll(List.of(READS, WRITES, EXEC));
    }
    if (reports
        || (rules.limits().disk() > 0 && rules.wants(Protection.DISK_LIMIT))
        || guardsTerminals(rules, host)
        || rules.wants(Protection.PROTECTED_PATHS)
        || (rules.wants(Protection.FILE_WRITES) && writesCause(host, boundary) != null)
        || (rules.wants(Protection.TEMP_FILES) && !boundary.sharedTemp.isEmpty())) {
      traps.add(WRITES);
    }
    if (traps.contains(WRITES)
        || (rules.wants(Protection.FILE_METADATA) && !holdsMetadata(host, boundary))) {
      traps.add(METADATA);
    }
    boolean hides = !rules.files().readDenies().isEmpty() || !rules.files().readsByDefault();
    if (traps.contains(GUARDED_READS)
        || (bare && (traps.contains(WRITES) || (hides && rules.wants(Protection.FILE_READS))))) {
      traps.add(ACCESS);
    }
    if (rules.wants(Protection.COMMANDS) && !rules.commands().isEmpty()) {
      traps.add(EXEC);
    }
    if (bare || reports || rules.wants(Protection.UNIX_SOCKETS) || rules.hosts().allowsAnything()) {
      traps.add(SOCKETS);
    }
    if (reports) {
      traps.add(FORBIDDEN);
    }
    if (bare) {
      traps.add(PROCESSES);
    }
    return traps;
  }

  /** Where a command can write, it could move a replaced file away before its mask has followed. */
  static boolean guardsMounts(Rules rules, FileBoundary boundary) {
    return boundary.hidesInWritable && rules.wants(Protection.PROTECTED_PATHS);
  }

  static boolean reportsReads(Rules rules, FileBoundary boundary) {
    Settings settings = rules.settings();
    return rules.wants(Protection.VIOLATION_REPORTS)
        && (settings.flag(Key.REPORT_READS)
            || (boundary.hidesPaths()
                && rules.wants(Protection.FILE_READS)
                && !settings.flag(Key.QUIET_READS)));
  }

  /** Returns whether only the broker may open terminals, as no namespace hides those of others. */
  static boolean guardsTerminals(Rules rules, HostCapabilities host) {
    Devices devices = rules.files().devices();
    return !host.namespaces() && host.listener() && devices.terminals() && !devices.host();
  }

  /** Returns why the kernel alone cannot hold the write grants, or null if it can. */
  static @Nullable String writesCause(HostCapabilities host, FileBoundary boundary) {
    if (boundary.writesWidenedBy == null
        && !host.namespaces()
        && host.landlockAbi() < Landlock.ABI_TRUNCATE) {
      return "truncation, which Landlock covers from ABI 3";
    }
    return boundary.writesWidenedBy;
  }

  static boolean holdsMetadata(HostCapabilities host, FileBoundary boundary) {
    return host.namespaces()
        && boundary.writesWidenedBy == null
        && boundary.sharedTemp.isEmpty()
        && !boundary.mountsMerged;
  }
}
