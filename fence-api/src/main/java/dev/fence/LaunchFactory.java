package dev.fence;

import dev.fence.config.Account;
import dev.fence.config.template.PnpmStore;
import dev.fence.config.template.PrivateHome;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.policy.Verdict;
import dev.fence.rules.Limits;
import dev.fence.rules.Rules;
import dev.fence.rules.command.CommandRules;
import dev.fence.rules.command.Ruling;
import dev.fence.rules.file.Glob;
import dev.fence.rules.file.HostView;
import dev.fence.rules.file.PathContext;
import dev.fence.rules.file.RealPath;
import dev.fence.rules.host.HostRules;
import dev.fence.spi.Backend;
import dev.fence.spi.ChangeObserver;
import dev.fence.spi.Egress;
import dev.fence.spi.ExecJudge;
import dev.fence.spi.Interception;
import dev.fence.spi.Launch;
import dev.fence.spi.ProtectionStatus;
import dev.fence.spi.Refusal;
import dev.fence.text.HostEnvironment;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What a builder has collected, resolved against this host: everything that a sandbox needs to turn
 * an {@link Invocation} into a {@link Launch}. Immutable.
 */
final class LaunchFactory {
  /** The settings of a sandbox that are not policy. */
  record Options(
      Path directory,
      Set<Protection> waived,
      List<Launch.ExposedPort> exposed,
      List<Consumer<? super Violation>> onViolation,
      List<Consumer<? super Connection>> onConnection,
      @Nullable HostPrompt prompt,
      Duration promptDeadline,
      CommandGate.@Nullable Asking asking,
      List<Consumer<? super Event>> onEvent,
      @Nullable Interception interception,
      boolean audit,
      RemedyStyle remedyStyle,
      @Nullable ChangeTracker tracker) {}

  /** What a backend asks and tells while one command runs. The components are {@link Launch}'s. */
  record Hooks(
      Supplier<HostRules> hosts,
      Consumer<Refusal> refusals,
      Consumer<Connection> connections,
      BiConsumer<String, String> requests,
      @Nullable ExecJudge execs,
      List<ChangeObserver> observers) {}

  final Backend backend;
  final Policy policy;
  final Options options;
  final Rules rules;
  final Remedies remedies;

  LaunchFactory(Backend backend, Policy policy, Options options) {
    this.backend = backend;
    this.policy = policy;
    this.options = options;
    rules =
        withOwnFolders(
            whole -> resolve(whole, options.directory(), options.waived(), backend.tempSpace()));
    remedies = new Remedies(rules, options.remedyStyle(), options.tracker());
  }

  private static Policy withTrustStores(Policy policy, Interception http) {
    String folder = Glob.escape(PathText.of(http.trustFolder()));
    return policy.with(policy.settings().with(Key.ALLOW_READ, folder));
  }

  /** Resolves a policy against this host. */
  static Rules resolve(
      Policy policy, Path directory, Set<Protection> waived, PathContext.TempSpace tempSpace) {
    PathContext around =
        new PathContext(
            existingDirectory(HostEnvironment.directory(), directory, UnaryOperator.identity()),
            RealPath.onHost("/", HostEnvironment.home()).path(),
            filesOf(policy),
            tempSpace);
    return Rules.resolve(withPrivateHome(policy.settings(), around), waived, around);
  }

  private static Settings withPrivateHome(Settings settings, PathContext around) {
    if (!settings.has(Key.PRIVATE_HOME)) {
      return settings;
    }
    PrivateHome home = new PrivateHome(settings, around, new Account(HostEnvironment.variables()));
    home.prepare();
    return home.appliedTo(settings);
  }

  private LaunchFactory(LaunchFactory before, Policy policy) {
    backend = before.backend;
    options = before.options;
    this.policy = policy;
    PathContext around = before.rules.files().context();
    rules =
        withOwnFolders(
            whole ->
                before.rules.extendedTo(withPrivateHome(whole.settings(), around), filesOf(whole)));
    remedies = new Remedies(rules, options.remedyStyle(), options.tracker());
  }

  /** Returns this for another policy. The grants that both have stay where they first led. */
  LaunchFactory with(Policy changed) {
    return new LaunchFactory(this, changed);
  }

  /** Resolves the policy with the journal hidden and the trust stores shown. */
  private Rules withOwnFolders(Function<Policy, Rules> resolver) {
    ChangeTracker tracker = options.tracker();
    Policy whole = tracker == null ? policy : policy.with(tracker.hideJournal(policy.settings()));
    Interception http = options.interception();
    return http == null
        ? resolver.apply(whole)
        : resolver
            .apply(withTrustStores(whole, http))
            .intercepted(http.replayedHosts(), http::environment);
  }

  private static List<String> filesOf(Policy policy) {
    return policy.files().stream().map(file -> PathText.of(file.toAbsolutePath())).toList();
  }

  Decision checkRead(Path path) {
    RealPath real = resolve(path);
    return remedies.decision(
        Violation.Kind.READ, real.path(), HostView.checkRead(rules.files().current(), real));
  }

  Decision checkWrite(Path path) {
    RealPath real = resolve(path);
    return remedies.decision(
        Violation.Kind.WRITE, real.path(), HostView.checkWrite(rules.files().current(), real));
  }

  Decision checkHost(String host, int port) {
    return remedies.decisionOnHost(host, port);
  }

  Decision checkCommand(Command command) {
    Verdict verdict = rules.commands().checkLaunch(command.argv()).verdict();
    CommandRules questions = rules.commands().questions();
    Verdict asked =
        verdict.allowed() && questions != null
            ? questions.checkLaunch(command.argv()).verdict()
            : verdict;
    return new Decision(asked.allowed() ? verdict : asked);
  }

  /** Resolves a path against the sandbox's working directory. */
  RealPath resolve(Path path) {
    return RealPath.onHost(rules.files().context().directory(), PathText.of(path));
  }

  Enforcement enforcement() {
    Map<Protection, ProtectionStatus> holds = new EnumMap<>(backend.enforcement(rules));
    if (options.audit() && !backend.seesExecs()) {
      throw new SandboxException(
          SandboxException.Reason.UNSUPPORTED,
          "The "
              + backend.name()
              + " backend cannot audit, since it sees only what it refuses. Run the audit on Linux.");
    }
    Limits limits = rules.limits();
    holds.put(
        Protection.TIME_LIMIT,
        limits.timeout().isZero()
            ? ProtectionStatus.NOT_REQUESTED
            : ProtectionStatus.supervised("TERM, then KILL"));
    holds.put(
        Protection.OUTPUT_LIMIT,
        limits.output() == 0
            ? ProtectionStatus.NOT_REQUESTED
            : ProtectionStatus.supervised("counted as it is read"));
    return afterWaivers(holds);
  }

  /**
   * Combines what the backend can hold with what the caller waived.
   *
   * @throws SandboxException if a protection is neither held nor waived
   */
  private Enforcement afterWaivers(Map<Protection, ProtectionStatus> holds) {
    Map<Protection, Enforcement.Level> levels = new EnumMap<>(Protection.class);
    Map<Protection, String> details = new EnumMap<>(Protection.class);
    Map<Protection, String> missing = new EnumMap<>(Protection.class);
    for (Protection protection : Protection.values()) {
      ProtectionStatus status =
          holds.getOrDefault(
              protection, ProtectionStatus.impossible("the backend does not offer it"));
      Enforcement.Level level = status.level();
      if (options.waived().contains(protection)) {
        levels.put(protection, Enforcement.Level.WAIVED);
        details.put(protection, "waived by the caller");
      } else if (level == null) {
        missing.put(protection, status.detail());
      } else if (options.audit() && Audit.LIFTED.contains(protection)) {
        levels.put(protection, Enforcement.Level.WAIVED);
        details.put(protection, "only audited: acts are let through, and reported");
      } else {
        levels.put(protection, level);
        details.put(protection, status.detail());
      }
    }
    if (!missing.isEmpty()) {
      throw ProtectionStatus.cannotEnforce(backend.name(), missing);
    }
    return new Enforcement(backend.name(), levels, details);
  }

  /** Returns why the command rules refuse a command line before launch, if they do. */
  Optional<Refusal> commandRefusal(List<String> argv) {
    Ruling ruling = rules.commands().checkLaunch(argv);
    return ruling.verdict().allowed() || options.audit()
        ? Optional.empty()
        : Optional.of(
            Refusal.of(Violation.Kind.COMMAND, "run", ruling.command(), ruling.verdict()));
  }

  /** Returns why the file rules refuse a program, if they do. */
  Optional<Refusal> programRefusal(Launch launch) {
    RealPath real = RealPath.onHost("/", launch.program());
    Verdict verdict = launch.rules().files().checkRead(real);
    return verdict.allowed() || options.audit()
        ? Optional.empty()
        : Optional.of(Refusal.of(Violation.Kind.READ, "execute", real.path(), verdict));
  }

  /**
   * Resolves an invocation.
   *
   * @param reach gives the path by which this JVM reaches what the command will see at a path
   */
  Launch launch(Invocation invocation, Hooks hooks, UnaryOperator<String> reach) {
    Command.Parts parts = invocation.parts();
    String directory =
        existingDirectory(
            rules.files().context().directory(),
            parts.directory == null ? Path.of("") : parts.directory,
            reach);
    Map<String, String> environment =
        rules.environment().apply(invocation.inherited(), parts.environment);
    environment.putIfAbsent("FENCE_SANDBOX", "1");
    PnpmStore.nameIn(environment, rules.files(), directory, parts.argv);
    if (!parts.environment.containsKey("PWD")) {
      environment.replace("PWD", directory);
    }
    Rules open = options.audit() ? relaxedRules() : null;
    ExecJudge execs = hooks.execs;
    return new Launch(
        open != null ? open : rules.current(),
        Programs.find(parts.argv.get(0), directory, environment.get("PATH"), rules.files(), reach),
        withAddedArguments(parts.argv),
        directory,
        environment,
        invocation.stdioUnder(rules.limits()),
        parts.terminal,
        options.exposed(),
        new Egress(
            open != null ? open::hosts : hooks.hosts,
            options.prompt(),
            options.promptDeadline(),
            HostEnvironment.variables(),
            hooks.connections,
            hooks.refusals,
            hooks.requests,
            options.interception(),
            open != null ? rules.current() : null,
            remedies::of),
        hooks.refusals,
        open != null && execs != null ? Audit.lenient(execs, hooks.refusals) : execs,
        hooks.observers);
  }

  private List<String> withAddedArguments(List<String> argv) {
    String program = argv.get(0).substring(argv.get(0).lastIndexOf('/') + 1);
    List<String> all = new ArrayList<>(argv);
    all.addAll(1, rules.settings().listMap(Key.ARGUMENTS).getOrDefault(program, List.of()));
    return all;
  }

  private static String existingDirectory(
      String base, Path directory, UnaryOperator<String> reach) {
    String real = RealPath.onHost(base, PathText.of(directory)).path();
    if (!Files.isDirectory(PathText.toPath(reach.apply(real)))) {
      throw Text.invalid(
          "working directory", PathText.of(directory), "there is no such folder; create it first");
    }
    return real;
  }

  private Rules relaxedRules() {
    return withOwnFolders(
        whole ->
            resolve(
                Audit.relaxed(whole), options.directory(), options.waived(), backend.tempSpace()));
  }
}
