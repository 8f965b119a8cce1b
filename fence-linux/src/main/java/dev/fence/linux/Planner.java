package dev.fence.linux;

import dev.fence.Protection;
import dev.fence.SandboxException;
import dev.fence.linux.kernel.Landlock;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.kernel.SockAddr;
import dev.fence.linux.launcher.LaunchPlan;
import dev.fence.linux.launcher.OwnTerminal;
import dev.fence.linux.limits.Limiter;
import dev.fence.linux.network.Network;
import dev.fence.linux.plan.BoundaryCache;
import dev.fence.linux.plan.BubblewrapArguments;
import dev.fence.linux.plan.FileBoundary;
import dev.fence.linux.plan.HostCapabilities;
import dev.fence.linux.plan.JoiningArguments;
import dev.fence.linux.plan.LandlockRules;
import dev.fence.linux.plan.LinuxEnforcement;
import dev.fence.linux.plan.OwnedCopies;
import dev.fence.linux.plan.SeccompFilter;
import dev.fence.linux.plan.Trap;
import dev.fence.policy.Key;
import dev.fence.rules.Rules;
import dev.fence.rules.file.Devices;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.RealPath;
import dev.fence.spi.Launch;
import dev.fence.spi.ProtectionStatus;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Plans one launch: the boundary, what is supervised, and the launcher's instructions. */
final class Planner {
  private final Launch launch;
  private final Rules rules;
  private final HostCapabilities host;
  private final boolean inSession;
  private final String shownDirectory;
  final FileBoundary boundary;
  final Set<Trap> traps;

  /**
   * Plans against the file system as it is now.
   *
   * @throws SandboxException if that has changed so that a protection can no longer be held
   */
  Planner(Launch launch, HostCapabilities host, String backend) {
    this(
        launch,
        host,
        backend,
        List.of(RealPath.plain(launch.directory()), RealPath.onHost("/", launch.program())),
        false);
  }

  /**
   * Plans a session, or one of its commands.
   *
   * @param needed the paths of the host that a private temp folder must show
   */
  static Planner inSession(
      Launch launch, HostCapabilities host, String backend, List<RealPath> needed) {
    return new Planner(launch, host, backend, needed, true);
  }

  private Planner(
      Launch launch,
      HostCapabilities host,
      String backend,
      List<RealPath> needed,
      boolean inSession) {
    this.launch = launch;
    this.rules = launch.rules();
    this.host = host;
    this.inSession = inSession;
    boolean ownFolder = inSession && !needed.contains(RealPath.plain(launch.directory()));
    shownDirectory = ownFolder ? rules.files().context().directory() : launch.directory();
    boundary = BoundaryCache.plan(rules, host, needed);
    traps = Trap.needed(rules, host, boundary);
    if (host.listener() && launch.execs() != null) {
      traps.add(Trap.EXEC);
    }
    if (host.listener() && inSession) {
      // A grant may open the network at any time.
      traps.addAll(List.of(Trap.SOCKETS, Trap.SESSION));
    }
    if (host.listener() && !launch.observers().isEmpty()) {
      traps.addAll(List.of(Trap.WRITES, Trap.METADATA));
    }
    if (!host.listener()) {
      Map<Protection, String> missing = new EnumMap<>(Protection.class);
      LinuxEnforcement.of(rules, host, boundary)
          .forEach(
              (protection, hold) -> {
                if (hold.level() == null && rules.wants(protection)) {
                  missing.put(protection, hold.detail());
                }
              });
      if (!missing.isEmpty()) {
        throw ProtectionStatus.cannotEnforce(backend, missing);
      }
    }
  }

  /** Returns whether {@code TMPDIR} has to be a folder of the host. */
  boolean needsTempFolder() {
    return !boundary.isPrivate("/tmp");
  }

  LaunchPlan plan(
      int launcher,
      long mark,
      @Nullable String tempFolder,
      Limiter limiter,
      Network network,
      BrokerPlan broker) {
    LaunchPlan plan = new LaunchPlan();
    plan.add(LaunchPlan.Tag.COOKIE, SeccompFilter.COOKIE);
    if (tempFolder != null) {
      boundary.addTempFolder(tempFolder);
    }
    limiter.cgroupFolders().forEach(folder -> plan.add(LaunchPlan.Tag.CGROUP, folder));
    limiter.resourceLimits().forEach(plan::addLimit);
    if (inSession) {
      boolean adopts =
          launch.terminal() == null
              && !rules.settings().flag(Key.FORCE_NEW_SESSION)
              && OwnTerminal.isBehind(launch.stdio());
      plan.add(LaunchPlan.Tag.KEEP_JOBS, adopts ? 1 : 0);
    } else {
      addSurroundings(plan, tempFolder, network);
    }
    addConfinement(plan, launcher, mark, broker);
    addCommand(plan, tempFolder == null ? "/tmp" : tempFolder, network.variables(), limiter);
    return plan;
  }

  /** Returns the instructions for the first process of a session. */
  LaunchPlan planSession(@Nullable String tempFolder, Limiter limiter, Network network) {
    LaunchPlan plan = new LaunchPlan();
    boolean scoped = !host.namespaces() && host.landlockAbi() >= Landlock.ABI_SCOPES;
    plan.add(LaunchPlan.Tag.SESSION, scoped ? 1 : 0);
    limiter.cgroupFolders().forEach(folder -> plan.add(LaunchPlan.Tag.CGROUP, folder));
    addSurroundings(plan, tempFolder, network);
    return plan;
  }

  private void addSurroundings(LaunchPlan plan, @Nullable String tempFolder, Network network) {
    if (tempFolder != null) {
      plan.add(LaunchPlan.Tag.TEMP_FOLDER, tempFolder);
    }
    if (!host.namespaces()) {
      return;
    }
    addMounts(
        plan, inSession ? JoiningArguments.first(bubblewrapArguments()) : bubblewrapArguments());
    if (host.ownNetwork()) {
      plan.add(LaunchPlan.Tag.OWN_NETWORK, 0);
    }
    network.proxyPortsInside().forEach(port -> plan.add(LaunchPlan.Tag.PROXY_PORT, port));
    network
        .nameServersInside()
        .forEach(server -> plan.add(LaunchPlan.Tag.DNS, 0, SockAddr.inet(server).toBytes()));
  }

  void addMounts(LaunchPlan plan, List<String> arguments) {
    int afterMounts = arguments.lastIndexOf("--chdir");
    Consumer<String> add = argument -> plan.add(LaunchPlan.Tag.WRAPPER_ARG, argument);
    arguments.subList(0, afterMounts).forEach(add);
    OwnedCopies.of(rules.files(), host, boundary)
        .forEach(
            (path, text) -> {
              List.of("--perms", "0644", "--ro-bind-data").forEach(add);
              plan.add(LaunchPlan.Tag.WRAPPER_ARG, 1, PathText.encode(text));
              add.accept(path);
            });
    arguments.subList(afterMounts, arguments.size()).forEach(add);
    if (host.root() && !rules.files().devices().host()) {
      Devices.MINIMAL.forEach(device -> plan.add(LaunchPlan.Tag.READ_ONLY, device));
    }
  }

  List<String> privateTempRoots() {
    return FileRules.TEMP_ROOTS.stream().filter(boundary::isPrivate).toList();
  }

  SessionMounts.Layout layout() {
    return SessionMounts.Layout.of(bubblewrapArguments());
  }

  private List<String> bubblewrapArguments() {
    return BubblewrapArguments.of(host, boundary, rules.files().devices(), shownDirectory);
  }

  private void addConfinement(LaunchPlan plan, int launcher, long mark, BrokerPlan broker) {
    LandlockRules landlock =
        host.usesLandlock(rules) ? new LandlockRules(rules, host, boundary) : null;
    if (landlock != null && inSession) {
      landlock.shareSignals();
    }
    broker.addTo(plan, landlock);
    if (landlock != null) {
      plan.add(LaunchPlan.Tag.LANDLOCK, landlock.fileRights(), landlock.attributes());
      landlock
          .paths()
          .forEach(
              (path, rights) ->
                  plan.add(LaunchPlan.Tag.LANDLOCK_PATH, rights, PathText.encode(path)));
    }
    boolean nesting = host.nests(rules);
    byte[] filter = SeccompFilter.forThisHost(host, nesting, traps, launcher);
    plan.add(LaunchPlan.Tag.FILTER, 0, filter);
    if (host.root()) {
      // Container CI runs as root in workspaces that someone else owns. Mapping root into a new
      // user namespace takes CAP_SETFCAP.
      long owner = (1L << Proc.CAP_CHOWN) | (1L << Proc.CAP_DAC_OVERRIDE) | (1L << Proc.CAP_FOWNER);
      plan.add(LaunchPlan.Tag.CAPABILITIES, owner | (nesting ? 1L << Proc.CAP_SETFCAP : 0));
    }
    if (!host.namespaces() || inSession) {
      plan.addLimit(Proc.RLIMIT_LOCKS, mark);
    }
    if (rules.limits().fileSize() > 0 && rules.wants(Protection.FILE_SIZE_LIMIT)) {
      plan.addLimit(Proc.RLIMIT_FSIZE, rules.limits().fileSize());
    }
  }

  private void addCommand(
      LaunchPlan plan, String tempFolder, Map<String, String> proxyVariables, Limiter limiter) {
    plan.add(LaunchPlan.Tag.DIRECTORY, launch.directory());
    plan.add(LaunchPlan.Tag.PROGRAM, launch.program());
    launch.argv().forEach(argument -> plan.add(LaunchPlan.Tag.ARG, argument));
    Map<String, String> environment = new LinkedHashMap<>(launch.environment());
    environment.putIfAbsent("TMPDIR", tempFolder);
    new RuntimeFolders(rules, tempFolder).addTo(plan, environment);
    limitOpenFiles(plan);
    proxyVariables.forEach(environment::putIfAbsent);
    limiter.addHints(environment, launch.argv());
    environment.forEach((name, value) -> plan.add(LaunchPlan.Tag.ENV, name + "=" + value));
    Launch.TerminalSize size = launch.terminal();
    if (size != null) {
      plan.add(LaunchPlan.Tag.TERMINAL, ((long) size.columns() << 16) | size.rows());
    } else if (!rules.settings().flag(Key.FORCE_NEW_SESSION)) {
      plan.add(
          LaunchPlan.Tag.ADOPT_TERMINAL, inSession ? 0 : JobControl.following(rules.settings()));
    }
  }

  /**
   * A JVM raises its own limit, which makes programs that use select() or close every number fail.
   */
  private static void limitOpenFiles(LaunchPlan plan) {
    long soft = Long.getLong("dev.fence.openFiles", 0);
    if (soft > 0) {
      long hard = Proc.hardLimit(Proc.RLIMIT_NOFILE);
      plan.addLimit(Proc.RLIMIT_NOFILE, Math.min(soft, hard), hard);
    }
  }

  /** Describes the plan for people. */
  String describe() {
    StringBuilder text = new StringBuilder();
    text.append("program: ").append(Text.printable(launch.program()));
    text.append("\ndirectory: ").append(Text.printable(launch.directory()));
    if (host.namespaces()) {
      text.append("\nnamespaces and mounts:\n ");
      for (String word : bubblewrapArguments()) {
        text.append(word.startsWith("--") ? "\n    " : " ").append(Text.printable(word));
      }
    }
    if (host.usesLandlock(rules)) {
      text.append("\nLandlock, ABI ").append(host.landlockAbi()).append(':');
      new LandlockRules(rules, host, boundary)
          .paths()
          .forEach(
              (path, rights) ->
                  text.append(String.format("%n  %-5s %s", word(rights), Text.printable(path))));
    }
    String supervised =
        traps.stream()
            .map(trap -> trap.name().toLowerCase(Locale.ROOT))
            .collect(Collectors.joining(", "));
    return text + "\nsupervised calls: " + (traps.isEmpty() ? "none" : supervised) + "\n";
  }

  private static String word(long rights) {
    if ((rights & Landlock.WRITE_FILE) != 0) {
      return "write";
    }
    return (rights & Landlock.READ_FILE) != 0 ? "read" : "list";
  }
}
