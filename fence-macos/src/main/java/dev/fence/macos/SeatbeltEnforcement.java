package dev.fence.macos;

import dev.fence.Enforcement;
import dev.fence.Protection;
import dev.fence.policy.Key;
import dev.fence.rules.Limits;
import dev.fence.rules.Rules;
import dev.fence.spi.ProtectionStatus;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Says how macOS holds each protection, and where it falls short of the policy. */
final class SeatbeltEnforcement {
  private SeatbeltEnforcement() {}

  static Map<Protection, ProtectionStatus> of(Rules rules, Optional<String> logProblem) {
    Map<Protection, ProtectionStatus> holds = new EnumMap<>(Protection.class);
    holds.put(Protection.FILE_WRITES, ProtectionStatus.kernel("Seatbelt profile"));
    holds.put(Protection.FILE_READS, ProtectionStatus.kernel(reads(rules)));
    holds.put(
        Protection.PROTECTED_PATHS,
        ProtectionStatus.kernel(
            "Seatbelt profile, by path; moving a folder gets around a glob or a built-in"
                + " protection in it, unless the survey before launch found a match there"));
    holds.put(Protection.FILE_METADATA, ProtectionStatus.kernel("Seatbelt profile"));
    holds.put(
        Protection.TEMP_FILES,
        ProtectionStatus.kernel(
            "a private TMPDIR; /tmp needs a grant, and POSIX shared memory and the here-documents"
                + " of /bin/sh are shared with the host"));
    holds.put(Protection.NETWORK, ProtectionStatus.kernel(network(rules)));
    holds.put(Protection.UNIX_SOCKETS, ProtectionStatus.kernel("Seatbelt profile, by path"));
    holds.put(Protection.COMMANDS, commands(rules));
    holds.put(
        Protection.OTHER_PROCESSES,
        ProtectionStatus.kernel(
            "no signals or inspection outside the sandbox; a daemon that hides from the final"
                + " kill lives on, confined"));
    holds.put(
        Protection.DANGEROUS_CALLS,
        ProtectionStatus.kernel("what the profile does not allow is denied"));
    holds.put(
        Protection.VIOLATION_REPORTS,
        ProtectionStatus.supervised(
            logProblem
                .map(why -> "the proxy only; what the kernel refuses is not reported, since " + why)
                .orElse("the proxy, and the system log, which drops lines in a flood")));
    Limits limits = rules.limits();
    holds.putAll(MeasuredLimits.holds(limits));
    holds.put(Protection.DISK_LIMIT, unheld(Key.DISK, limits.disk() > 0));
    holds.put(
        Protection.FILE_SIZE_LIMIT,
        limits.fileSize() > 0
            ? ProtectionStatus.kernel("RLIMIT_FSIZE, rounded down to whole KiB")
            : ProtectionStatus.NOT_REQUESTED);
    return holds;
  }

  private static String reads(Rules rules) {
    boolean globs = rules.files().readDenies().stream().anyMatch(deny -> deny.glob() != null);
    return "Seatbelt profile; sizes and times stay visible"
        + (globs ? "; moving a folder can uncover a glob's match that the survey missed" : "");
  }

  private static String network(Rules rules) {
    List<String> services = rules.settings().list(Key.MACH_LOOKUP);
    return "Seatbelt profile: only this command's proxy and the allowed local ports"
        + (rules.hosts().allowsEveryLocalPort() ? ", other commands' proxies among them" : "")
        + (HostListeners.matterTo(rules)
            ? "; for its own listeners, every local port that netstat shows free at launch, and so"
                + " a service or another command's proxy that listens later"
            : "")
        + "; a port that it may listen on can be opened to other machines"
        + (services.isEmpty()
            ? ""
            : "; these Mach services act outside the sandbox, where trustd fetches URLs: "
                + String.join(", ", services));
  }

  private static ProtectionStatus commands(Rules rules) {
    return rules.commands().isEmpty()
        ? ProtectionStatus.kernel("the policy has no command rule")
        : new ProtectionStatus(
            Enforcement.Level.BEFORE_LAUNCH,
            "the command line given is checked; of what it starts, programs that are denied whole are"
                + " refused, and the other rules are a guard rail of shims on PATH, which a program's"
                + " own path gets around");
  }

  private static ProtectionStatus unheld(Key limit, boolean set) {
    return set
        ? ProtectionStatus.impossible(
            limit.path() + " is set, and macOS has no such limit for a process tree; remove it")
        : ProtectionStatus.NOT_REQUESTED;
  }
}
