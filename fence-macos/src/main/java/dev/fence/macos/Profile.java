package dev.fence.macos;

import dev.fence.Protection;
import dev.fence.policy.Key;
import dev.fence.rules.Rules;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Makes the Seatbelt profile for one command. A pure function: it looks at no file. */
final class Profile {
  // The profile language has no official reference. The sources for its names are:
  //
  // - Apple's system.sb and application.sb, as copied in knightsc/sandbox_profiles: file-read*,
  //   file-read-metadata, file-write*, file-write-create, file-link, file-ioctl, process-exec,
  //   process-fork, process-info*, mach-*, network-inbound, network-outbound, system-socket,
  //   sysctl-read; the path, vnode-type, global-name*, xpc-service-name-prefix, socket-domain and
  //   require-* filters; define, string-append.
  // - WebKit's com.apple.WebKit.NetworkProcess.sb.in: process-info* is allowed unless denied by
  //   name.
  // - Chromium's sandbox/policy/mac/common.sb and network.sb: file-write-unlink, network-bind,
  //   ipc-posix-shm, sysctl-name*, local and remote.
  // - Nix's sandbox-defaults.sb and Codex's seatbelt_base_policy.sbpl: signal, same-sandbox,
  //   pseudo-tty and its extension, ipc-posix-sem, sysctl-write, Unix sockets by path.
  // - docs/seatbelt/seatbelt-backend.md in microsoft/mxc: the order of rules, /private, and what
  //   listening takes.
  // - Only excerpts of other public projects: file-clone, system-fcntl with fcntl-command,
  //   ioctl-command, "with message", and ports in tcp and udp filters.

  /**
   * The loopback ports of one command.
   *
   * @param proxy the ports of its proxy, HTTP and then SOCKS, or none
   * @param exposed those that it may listen on
   * @param others those on which others listen, if all the rest are to count as its own
   */
  record Ports(List<Integer> proxy, List<Integer> exposed, Optional<List<Integer>> others) {
    static final Ports NONE = new Ports(List.of(), List.of());

    Ports(List<Integer> proxy, List<Integer> exposed) {
      this(proxy, exposed, Optional.empty());
    }

    Ports withOthers(Optional<List<Integer>> listening) {
      return new Ports(proxy, exposed, listening);
    }
  }

  /**
   * Users and groups, temp folders, time zone changes, logging and the network's settings, without
   * which Rust programs such as uv panic. None acts for its caller.
   */
  private static final List<String> SERVICES =
      List.of(
          "com.apple.SystemConfiguration.configd",
          "com.apple.bsd.dirhelper",
          "com.apple.logd",
          "com.apple.system.logger",
          "com.apple.system.notification_center",
          "com.apple.system.opendirectoryd.libinfo",
          "com.apple.system.opendirectoryd.membership");

  private static final Filter OWN_PROCESSES = new Filter("(target same-sandbox)");

  private Profile() {}

  static ProfileText of(Rules rules, Survey survey, CommandFolder scratch, Ports ports) {
    ProfileText profile = new ProfileText(scratch.tag());
    FileSection files = new FileSection(profile, rules.files(), survey, scratch);
    writeSystem(profile);
    writeServices(profile, rules);
    files.write();
    NetworkSection.writePorts(profile, rules, ports);
    NetworkSection.writeUnixSockets(profile, rules, files, scratch);
    if (rules.wants(Protection.COMMANDS)) {
      writePrograms(profile, rules);
    }
    return profile;
  }

  private static void writeSystem(ProfileText profile) {
    profile.heading("Processes and the system");
    profile.allowAll("process-fork ipc-posix-sem ipc-posix-shm");
    // "default" does not cover this operation, nor the two fcntl calls below.
    profile.denyAll("process-info*");
    profile.allow("signal process-info*", OWN_PROCESSES);
    // F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file through a read-only descriptor.
    profile.deny("system-fcntl", new Filter("(fcntl-command 80 110)"));
    profile.allow(
        "sysctl-read",
        Stream.of("hw.", "kern.", "machdep.", "net.", "sysctl.", "vm.")
            .map(prefix -> Filter.of("sysctl-name-prefix", prefix))
            .toList());
    // The arguments and variables of other processes.
    profile.deny("sysctl-read", Filter.of("sysctl-name-prefix", "kern.procargs"));
    // /usr/bin/java asks a question by writing here.
    profile.allow("sysctl-write", Filter.of("sysctl-name", "kern.grade_cputype"));
    // V8 turns on a CPU mitigation for its own thread.
    profile.allow("sysctl-write", Filter.of("sysctl-name", "kern.tcsm_enable"));
  }

  private static void writeServices(ProfileText profile, Rules rules) {
    profile.heading("Mach services");
    profile.deny("mach-lookup", Filter.of("xpc-service-name-prefix", ""));
    profile.allow("mach-lookup", services(SERVICES));
    profile.allow("mach-lookup", services(rules.settings().list(Key.MACH_LOOKUP)));
    profile.allow("mach-register", services(rules.settings().list(Key.MACH_REGISTER)));
  }

  private static List<Filter> services(List<String> patterns) {
    return patterns.stream().map(Profile::service).toList();
  }

  private static Filter service(String pattern) {
    if (!pattern.contains("*")) {
      return Filter.of("global-name", pattern);
    }
    return Filter.of("global-name-regex", "^" + starred(pattern, GlobTranslator.NARROW) + "$");
  }

  /** Translates a name in which only a star is a wildcard. */
  private static String starred(String pattern, GlobTranslator fit) {
    return String.join("[^/]*", Stream.of(pattern.split("\\*+", -1)).map(fit::plain).toList());
  }

  private static void writePrograms(ProfileText profile, Rules rules) {
    List<String> names =
        rules.commands().deniedPrograms().stream()
            .map(name -> starred(name, GlobTranslator.WIDE))
            .toList();
    if (!names.isEmpty()) {
      profile.heading("Programs that are denied whatever their arguments");
      profile.deny("process-exec", Filter.regex("/" + GlobTranslator.either(names) + "$"));
    }
  }
}
