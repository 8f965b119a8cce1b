package dev.fence.macos;

import dev.fence.Protection;
import dev.fence.SandboxException;
import dev.fence.macos.kernel.LibprocTable;
import dev.fence.net.LoopbackProxy;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.Rules;
import dev.fence.rules.file.PathContext;
import dev.fence.spi.Backend;
import dev.fence.spi.Launch;
import dev.fence.spi.OpenSession;
import dev.fence.spi.ProtectionStatus;
import dev.fence.spi.Refusal;
import dev.fence.spi.Running;
import dev.fence.task.Cleanup;
import dev.fence.text.Text;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Confines commands with {@code sandbox-exec} and a profile that denies by default. */
public final class SeatbeltBackend implements Backend {
  /** One line of the log can stand for any number of denials, and each costs a call. */
  private static final int MAX_REPEATS = 10_000;

  /** Apart, so that other systems never load it. */
  private static final class ThisMac {
    static final Trials TRIALS = new Trials(Tools.MAC_OS, () -> new LibprocTable());
  }

  private final Supplier<Trials> trials;

  /** Creates the backend, touching nothing. */
  public SeatbeltBackend() {
    trials = () -> ThisMac.TRIALS;
  }

  SeatbeltBackend(Trials given) {
    trials = () -> given;
  }

  @Override
  public String name() {
    return "seatbelt";
  }

  @Override
  public int rank() {
    return 30;
  }

  @Override
  public boolean suitsThisSystem() {
    return System.getProperty("os.name").startsWith("Mac");
  }

  @Override
  public Optional<String> problem() {
    return suitsThisSystem()
        ? trials.get().launchProblem()
        : Optional.of("it needs macOS. Leave the choice of backend open, or use explain.");
  }

  @Override
  public PathContext.TempSpace tempSpace() {
    return PathContext.TempSpace.TMPDIR_ONLY;
  }

  @Override
  public Map<Protection, ProtectionStatus> enforcement(Rules rules) {
    boolean reports = rules.wants(Protection.VIOLATION_REPORTS);
    Map<Protection, ProtectionStatus> holds =
        SeatbeltEnforcement.of(rules, reports ? trials.get().logProblem() : Optional.empty());
    MeasuredLimits.ruleOutUnlessMeasurable(rules, trials.get().processes(), holds);
    return holds;
  }

  @Override
  public String explain(Launch launch) {
    Rules rules = launch.rules();
    List<Integer> proxy =
        needsProxy(launch)
            ? List.of(
                port(rules, Key.HTTP_PROXY_PORT, 3128), port(rules, Key.SOCKS_PROXY_PORT, 1080))
            : List.of();
    Profile.Ports ports =
        ports(launch, proxy)
            .withOthers(HostListeners.matterTo(rules) ? Optional.of(List.of()) : Optional.empty());
    ChildEnvironment environment =
        new ChildEnvironment(
            launch, new CommandFolder("/private/var/folders/xx/example/T", "0123456789"), ports);
    List<String> notes = new ArrayList<>();
    notes.add("backend: seatbelt");
    notes.add("sandbox-exec -p <this profile> " + String.join(" ", environment.argv()));
    notes.add("in " + launch.directory());
    notes.add("The temp folder, the tag and the proxy's ports are examples.");
    ports.others().ifPresent(none -> notes.add("The local ports in use at launch are denied too."));
    environment.additions().forEach((name, value) -> notes.add(name + "=" + value));
    SeatbeltEnforcement.of(rules, Optional.empty())
        .forEach((protection, hold) -> notes.add(protection + ": " + hold.detail()));
    StringBuilder text = new StringBuilder();
    notes.forEach(note -> text.append("; ").append(Text.printable(note)).append('\n'));
    Survey survey = new Surveyor(rules.files()).survey();
    return text.append(
            Profile.of(
                    rules,
                    survey,
                    new CommandFolder("/private/var/folders/xx/example/T", "0123456789"),
                    ports)
                .printable())
        .toString();
  }

  @Override
  public Running start(Launch launch) {
    if (!launch.stdio().kept().isEmpty()) {
      throw new SandboxException(
          SandboxException.Reason.UNSUPPORTED,
          "Descriptors cannot be kept on macOS. Use a standard stream, or grant the file.");
    }
    return orCleanUp(cleanup -> start(launch, null, cleanup));
  }

  @Override
  public OpenSession open(Launch opening) {
    return orCleanUp(
        cleanup -> {
          CommandFolder folder = CommandFolder.in(trials.get().tempRoot());
          cleanup.add(folder::remove);
          folder.create();
          // A proxy for each command tells whose a connection is, but a fixed port can have only
          // one.
          Settings settings = opening.rules().settings();
          boolean fixed = settings.has(Key.HTTP_PROXY_PORT) || settings.has(Key.SOCKS_PROXY_PORT);
          return new SeatbeltSession(
              new SeatbeltSession.Shared(
                  folder,
                  expose(opening, cleanup),
                  fixed ? startProxy(opening, cleanup) : List.of(),
                  HostListeners.find(trials.get().tools(), opening.rules()),
                  cleanup.add(new MeasuredLimits(opening, true, trials.get().processes()))),
              (launch, shared) -> orCleanUp(own -> start(launch, shared, own)),
              cleanup);
        });
  }

  private interface Starter<T> {
    T start(Cleanup cleanup) throws IOException;
  }

  private static <T> T orCleanUp(Starter<T> starter) {
    Cleanup cleanup = new Cleanup();
    try {
      return starter.start(cleanup);
    } catch (IOException e) {
      cleanup.close();
      throw Tools.failure("The command could not be started", e);
    } catch (RuntimeException | Error e) {
      cleanup.close();
      throw e;
    }
  }

  private static Map<Integer, InetSocketAddress> expose(Launch launch, Cleanup cleanup) {
    PortForwarder exposed = cleanup.add(new PortForwarder());
    launch.exposed().forEach(exposed::expose);
    return exposed.addresses();
  }

  private Running start(Launch launch, SeatbeltSession.@Nullable Shared session, Cleanup cleanup)
      throws IOException {
    Rules rules = launch.rules();
    Tools tools = trials.get().tools();
    Map<Integer, InetSocketAddress> exposed =
        session == null ? expose(launch, cleanup) : session.exposed();
    List<Integer> proxy = session == null ? List.of() : session.proxy();
    // In a session, a grant may open the network at any time.
    if (proxy.isEmpty() && (session != null || needsProxy(launch))) {
      proxy = startProxy(launch, cleanup);
    }
    Optional<List<Integer>> others =
        Optional.ofNullable(session)
            .flatMap(SeatbeltSession.Shared::hostListeners)
            .filter(known -> HostListeners.matterTo(rules))
            .or(() -> HostListeners.find(tools, rules));
    Profile.Ports ports = ports(launch, proxy).withOthers(others);
    cleanup.add(AbsentGrants.make(rules.files()));
    Surveyor surveyor = new Surveyor(rules.files());
    trials.get().requireAccepted(rules, surveyor.survey(), ports);

    CommandFolder scratch =
        session == null ? CommandFolder.in(trials.get().tempRoot()) : session.folder().forCommand();
    cleanup.add(scratch::remove);
    scratch.create();
    ChildEnvironment environment = new ChildEnvironment(launch, scratch, ports);
    environment.writeSshWrappers();
    Runnable catchUp = () -> {};
    if (rules.wants(Protection.VIOLATION_REPORTS) && trials.get().logProblem().isEmpty()) {
      DenialLog log = DenialLog.follow(tools, scratch.tag(), reporter(launch));
      cleanup.add(log);
      catchUp = log::catchUp;
    }

    String profile = Profile.of(rules, surveyor.survey(), scratch, ports).source();
    List<String> argv = new ArrayList<>(List.of(tools.sandboxExec(), "-p", profile));
    argv.addAll(environment.argv());
    MeasuredLimits limits =
        session == null
            ? cleanup.add(new MeasuredLimits(launch, false, trials.get().processes()))
            : session.limits();
    Function<Launcher, UnaryOperator<Running.Exit>> measured = limits.admit();
    Launcher.Plan plan = plan(launch, argv, environment, session != null);
    limits.addHints(plan.environment(), launch.argv());
    CommandShims.install(launch, scratch, plan.environment(), cleanup);
    Launcher launcher = Launcher.start(plan, launch.stdio(), scratch);
    cleanup.add(surveyor::recordNewFolders);
    return new SeatbeltCommand(
        tools, launcher, measured.apply(launcher), exposed, session != null, catchUp, cleanup);
  }

  private static Launcher.Plan plan(
      Launch launch, List<String> argv, ChildEnvironment added, boolean keepsJobs) {
    Rules rules = launch.rules();
    Map<String, String> variables = new LinkedHashMap<>(launch.environment());
    variables.putAll(added.additions());
    variables.keySet().removeIf(name -> name.startsWith("DYLD_"));
    return new Launcher.Plan(
        argv,
        launch.directory(),
        variables,
        rules.settings().flag(Key.FORCE_NEW_SESSION),
        launch.terminal(),
        rules.wants(Protection.FILE_SIZE_LIMIT) ? rules.limits().fileSize() : 0,
        keepsJobs);
  }

  private static Consumer<Denial> reporter(Launch launch) {
    Refusals refusals = new Refusals(launch.rules());
    return denial -> {
      Refusal refusal = refusals.of(denial);
      for (int i = 0; i < Math.min(denial.count(), MAX_REPEATS); i++) {
        launch.refusals().accept(refusal);
      }
    };
  }

  /** With no host allowed, the proxy is still the only one to learn the name that was refused. */
  private static boolean needsProxy(Launch launch) {
    return launch.network().isOpen() || launch.rules().wants(Protection.VIOLATION_REPORTS);
  }

  private static List<Integer> startProxy(Launch launch, Cleanup cleanup) {

    LoopbackProxy proxy =
        LoopbackProxy.start(
            launch.network(),
            port(launch.rules(), Key.HTTP_PROXY_PORT, 0),
            port(launch.rules(), Key.SOCKS_PROXY_PORT, 0));
    cleanup.add(proxy);
    return List.of(proxy.httpPort(), proxy.socksPort());
  }

  private static int port(Rules rules, Key key, int fallback) {
    return rules.settings().text(key).map(Integer::parseInt).orElse(fallback);
  }

  private static Profile.Ports ports(Launch launch, List<Integer> proxy) {
    return new Profile.Ports(
        proxy, launch.exposed().stream().map(Launch.ExposedPort::port).toList());
  }
}
