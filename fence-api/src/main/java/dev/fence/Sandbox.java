package dev.fence;

import static java.util.Objects.requireNonNull;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.Limits;
import dev.fence.rules.file.Glob;
import dev.fence.rules.host.HostRules;
import dev.fence.spi.Backend;
import dev.fence.spi.HttpOptions;
import dev.fence.spi.Interception;
import dev.fence.spi.Launch;
import dev.fence.spi.Refusal;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs commands under one policy. Thread-safe: any number of commands may run at once.
 *
 * <pre>{@code
 * Result result = Sandbox.builder()
 *     .allowWrite(workspace)
 *     .allowDomain("*.github.com")
 *     .denyCommand("git push")
 *     .run("mvn", "verify");
 * }</pre>
 *
 * <p>By default a command reads everything, writes only its own temp files, and reaches no host and
 * no outside Unix socket. If this host cannot enforce a restriction, nothing starts. Every failure
 * is a {@link SandboxException}.
 */
public final class Sandbox implements AutoCloseable {
  private final LaunchFactory setup;
  private final CommandRunner runner;
  private final Set<JvmPool> pools = ConcurrentHashMap.newKeySet();
  private final Set<Session> sessions = ConcurrentHashMap.newKeySet();

  private Sandbox(LaunchFactory setup) {
    this.setup = setup;
    runner = new CommandRunner(setup);
  }

  /** Returns a builder that starts from the default policy. */
  public static Builder builder() {
    return new Builder();
  }

  /** Runs a program with these arguments, with no shell, as {@link #run(Command)} does. */
  public Result run(String... argv) {
    return run(Command.of(argv));
  }

  /**
   * Runs a command to its end. Standard input is closed unless the command gives one. A non-zero
   * exit, a timeout, a limit and a refusal by the policy are results, not exceptions.
   *
   * @throws SandboxException if the command cannot be started; or if this thread is interrupted,
   *     which kills the tree and keeps the interrupt flag set
   */
  public Result run(Command command) {
    return runner.start(command, true).result();
  }

  /**
   * Runs a command as {@link #run(Command)} does, on a background thread. Cancelling the future, or
   * failing it as {@code orTimeout} does, kills the command and everything that it started.
   */
  public CompletableFuture<Result> runAsync(Command command) {
    return runner.runAsync(command);
  }

  /** Starts a command. The streams that it does not direct elsewhere are the process's pipes. */
  public SandboxedProcess start(Command command) {
    return runner.start(command, false);
  }

  /**
   * Starts the builder's command, with its directory, environment and redirects. The policy's
   * environment rules apply to the variables that the builder inherited, not to those set on it.
   */
  public SandboxedProcess start(ProcessBuilder builder) {
    return runner.start(setup, Invocation.of(builder));
  }

  /**
   * Starts JVMs that wait to call Java functions in this sandbox. The caller closes the pool.
   *
   * @param size how many wait, which is also how many calls run at once
   */
  public JvmPool jvmPool(int size) {
    JvmPool pool = new JvmPool(this, setup, size);
    pools.add(pool);
    try {
      pool.fill();
    } catch (RuntimeException | Error e) {
      pool.close();
      throw e;
    }
    return pool;
  }

  void forget(JvmPool pool) {
    pools.remove(pool);
  }

  /** Starts a command under this sandbox's rules, or under those with a class path added. */
  SandboxedProcess start(LaunchFactory factory, Invocation invocation) {
    return runner.start(factory, invocation);
  }

  /**
   * Opens a session, whose commands share temp space, ports and processes. The caller closes it;
   * closing this sandbox does so too.
   */
  public Session openSession() {
    Session session = runner.openSession(sessions::remove);
    sessions.add(session);
    if (runner.isClosed()) {
      // close() may have looked before this session was added.
      session.close();
      runner.requireOpen();
    }
    return session;
  }

  /** Says whether a command may read this path. A relative one starts in the working directory. */
  public Decision checkRead(Path path) {
    return setup.checkRead(path);
  }

  /** Says whether a command may write this path. A relative one starts in the working directory. */
  public Decision checkWrite(Path path) {
    return setup.checkWrite(path);
  }

  /** Says whether a command may reach some port of this host. No name is looked up. */
  public Decision checkHost(String host) {
    return setup.checkHost(host, 0);
  }

  /** Says whether a command may reach this port of this host. No name is looked up. */
  public Decision checkHost(String host, int port) {
    return setup.checkHost(host, Builder.checkedPort(port));
  }

  /**
   * Says whether the command and SSH rules let a command run. One argument is read as a shell
   * command line, and several as a program and its arguments.
   */
  public Decision checkCommand(String... command) {
    return checkCommand(Command.lineOrWords(command));
  }

  /** Says whether the command and SSH rules let a command run without anybody being asked. */
  public Decision checkCommand(Command command) {
    return setup.checkCommand(command);
  }

  /** Says how each protection would be held for a command that starts now. */
  public Enforcement enforcement() {
    return setup.enforcement();
  }

  /**
   * Returns the method and URL of each entry of the {@linkplain Builder#replayHttp replayed} file
   * that no command has asked for so far.
   */
  public List<String> unreplayedRequests() {
    Interception http = setup.options.interception();
    return http == null ? List.of() : http.unreplayedRequests();
  }

  /**
   * Marks the present moment, for {@link #changesSince} and {@link #rollback(Checkpoint)}.
   *
   * @throws SandboxException if this sandbox does not {@linkplain Builder#trackChanges() track
   *     changes}
   */
  public Checkpoint checkpoint() {
    return runner.tracker().checkpoint();
  }

  /** Says what commands have changed since a checkpoint, in the order of the paths. */
  public List<Change> changesSince(Checkpoint checkpoint) {
    return runner.tracker().changesSince(checkpoint);
  }

  /**
   * Undoes what commands have changed since a checkpoint. Later checkpoints are gone then.
   *
   * @throws SandboxException if a command still runs; or, with the reason {@code CONFLICT}, if that
   *     would destroy a change from outside. Nothing is undone then.
   */
  public void rollback(Checkpoint checkpoint) {
    runner.tracker().rollback(checkpoint, false);
  }

  /** Rolls back to when the sandbox was built, as {@link #rollback(Checkpoint)} does. */
  public void rollback() {
    rollback(runner.tracker().beginning());
  }

  /** Rolls back even where that destroys changes from outside. */
  public void forceRollback(Checkpoint checkpoint) {
    runner.tracker().rollback(checkpoint, true);
  }

  /** Rolls back to when the sandbox was built, even where that destroys changes from outside. */
  public void forceRollback() {
    forceRollback(runner.tracker().beginning());
  }

  /** Returns the policy. */
  public Policy policy() {
    return setup.policy;
  }

  /**
   * Kills the commands that still run, closes the sessions, waits until they are gone, and saves
   * the {@linkplain Builder#recordHttp recording}.
   *
   * @throws SandboxException if the recording cannot be saved
   */
  @Override
  public void close() {
    runner.refuseMore();
    List.copyOf(pools).forEach(JvmPool::close);
    runner.close();
    List.copyOf(sessions).forEach(Session::close);
    setup.backend.release();
    try (ChangeTracker tracker = setup.options.tracker();
        Interception http = setup.options.interception()) {
      if (http != null) {
        http.save();
      }
    }
  }

  /**
   * Collects a policy and the other settings of a sandbox. Not thread-safe. The order of rules
   * never matters, and a malformed value is refused at once.
   *
   * <p>A path rule covers a file, or a folder and all below it, after symlinks. A {@code Path} is
   * taken literally. A {@code String} may start with {@code ~}, and may hold the wildcards {@code
   * *}, {@code ?}, {@code [a-z]}, <code>{a,b}</code> and {@code **}. Relative paths start in the
   * {@linkplain #workingDirectory working directory}; a glob that starts with {@code **} denies
   * there and in every writable folder.
   */
  public static final class Builder {
    private Policy policy = Policy.defaults();
    private Path directory = Path.of("");
    private HttpOptions http = HttpOptions.NONE;
    private @Nullable String backend;
    private @Nullable HostPrompt prompt;
    private RemedyStyle remedyStyle = RemedyStyle.JAVA;
    private Duration promptDeadline = Duration.ofSeconds(60);
    private final Set<Protection> waived = EnumSet.noneOf(Protection.class);
    private final Map<Integer, Launch.ExposedPort> exposed = new LinkedHashMap<>();
    private final List<Consumer<? super Violation>> onViolation = new ArrayList<>();
    private final List<Consumer<? super Connection>> onConnection = new ArrayList<>();
    private final List<Consumer<? super Event>> onEvent = new ArrayList<>();
    private CommandGate.@Nullable Asking asking;

    private final List<Path> tracked = new ArrayList<>();
    private @Nullable Path journalFolder;
    private boolean keepJournal;

    private boolean audit;

    private Builder() {}

    /** Adds a policy's rules to those given so far. Its single values replace earlier ones. */
    public Builder policy(Policy added) {
      policy = policy.extendedBy(added);
      return this;
    }

    /** Adds the rules of a built-in template, such as {@code code} or {@code maven}. */
    public Builder template(String name) {
      policy = Policy.template(name).extendedBy(policy);
      return this;
    }

    /** Sets where commands run and relative rules start. The default is this JVM's directory. */
    public Builder workingDirectory(Path directory) {
      this.directory = requireNonNull(directory);
      return this;
    }

    /** Allows writing, and so reading, these paths. */
    public Builder allowWrite(Path... paths) {
      return add(Key.ALLOW_WRITE, paths);
    }

    /** Allows writing, and so reading, what these patterns cover. */
    public Builder allowWrite(String... patterns) {
      return add(Key.ALLOW_WRITE, patterns);
    }

    /** Denies writing these paths, whatever allows it. They stay readable. */
    public Builder denyWrite(Path... paths) {
      return add(Key.DENY_WRITE, paths);
    }

    /** Denies writing what these patterns cover, whatever allows it. */
    public Builder denyWrite(String... patterns) {
      return add(Key.DENY_WRITE, patterns);
    }

    /** Allows reading these paths, where the default or a deny of a folder above hides them. */
    public Builder allowRead(Path... paths) {
      return add(Key.ALLOW_READ, paths);
    }

    /** Allows reading what these patterns cover. */
    public Builder allowRead(String... patterns) {
      return add(Key.ALLOW_READ, patterns);
    }

    /** Allows running the programs at these paths, which takes reading them, and grants that. */
    public Builder allowExecute(Path... paths) {
      return add(Key.ALLOW_EXECUTE, paths);
    }

    /** Allows running, and so reading, the programs that these patterns cover. */
    public Builder allowExecute(String... patterns) {
      return add(Key.ALLOW_EXECUTE, patterns);
    }

    /** Denies reading and writing these paths. A grant of a longer path opens that part again. */
    public Builder denyRead(Path... paths) {
      return add(Key.DENY_READ, paths);
    }

    /** Denies reading and writing what these patterns cover. A glob beats any grant of a folder. */
    public Builder denyRead(String... patterns) {
      return add(Key.DENY_READ, patterns);
    }

    /**
     * Makes this folder the commands' {@code HOME}. It is created if absent, and kept. The real
     * home is hidden, but for toolchains, the working directory and what the policy's own rules
     * grant; a template's grants there are dropped. The built-in protections do not hold in the
     * folder, so never use it as the home of an unconfined program.
     */
    public Builder privateHome(Path folder) {
      String text = PathText.of(folder);
      return add(Key.PRIVATE_HOME, text.matches("[~$].*") ? "./" + text : text);
    }

    /** Hides everything but the granted paths, the system's own folders and the running JDK. */
    public Builder defaultDenyRead() {
      return set(Key.DEFAULT_DENY_READ, true);
    }

    /** Hides everything but the granted paths, temp space, {@code /proc} and the basic devices. */
    public Builder strictDenyRead() {
      return set(Key.STRICT_DENY_READ, true);
    }

    /**
     * Reports every refused read, at the cost of checking each file that is opened. A policy with a
     * read deny has that cost, and those reports, anyway, unless it has {@link #quietReads}.
     */
    public Builder reportReads() {
      return set(Key.REPORT_READS, true);
    }

    /**
     * Leaves refused reads unreported, so that files are read at full speed wherever the kernel can
     * hold the read rules alone. Every rule still holds. {@link #reportReads} overrides this.
     */
    public Builder quietReads() {
      return set(Key.QUIET_READS, true);
    }

    /**
     * Lifts built-in write protections.
     *
     * @param names any of {@code shell-startup}, {@code git-hooks}, {@code git-config}, {@code
     *     editor-settings}, {@code agent-settings} and {@code policy-file}
     */
    public Builder allowProtected(String... names) {
      return add(Key.ALLOW_PROTECTED, names);
    }

    /** Lifts the protection of git's configuration files. Hooks stay protected. */
    public Builder allowGitConfig() {
      return set(Key.ALLOW_GIT_CONFIG, true);
    }

    /**
     * Makes committing work in a linked git worktree, by granting its repository's git directory.
     * Hooks and configuration stay protected there.
     */
    public Builder allowGitWorktree() {
      return set(Key.ALLOW_GIT_WORKTREE, true);
    }

    /**
     * Grants the git directory that the working directory commits to, also from a subfolder, a
     * linked worktree or a submodule. Its hooks and configuration stay protected.
     */
    public Builder allowGitDirectory() {
      return set(Key.ALLOW_GIT_DIRECTORY, true);
    }

    /** Allows these device files, such as {@code /dev/fuse}, beside the basic ones. */
    public Builder allowDevice(String... paths) {
      return add(Key.ALLOW_DEVICES, paths);
    }

    /** Allows all of the host's devices. For root that includes the disks, and so every file. */
    public Builder allowHostDevices() {
      return add(Key.DEVICES_MODE, "host");
    }

    /** Lets the command make pseudo-terminals of its own, as tmux and script do. */
    public Builder allowPty() {
      return set(Key.ALLOW_PTY, true);
    }

    /** Gives a command that inherits a terminal no controlling terminal, and so no job control. */
    public Builder forceNewSession() {
      return set(Key.FORCE_NEW_SESSION, true);
    }

    /**
     * Lets programs inside make user namespaces and mounts, as Chromium and Flatpak do. This
     * exposes much more of the kernel. It needs the {@code bubblewrap} backend.
     */
    public Builder allowNestedSandboxes() {
      return set(Key.ALLOW_NESTED_SANDBOXES, true);
    }

    /**
     * Allows TCP connections to these hosts: {@code name}, {@code *.name} (subdomains only), an IP
     * address, a CIDR block or {@code *}, each with an optional {@code :port}. A name that resolves
     * to a loopback, link-local or cloud metadata address needs that address allowed too.
     */
    public Builder allowDomain(String... patterns) {
      return add(Key.ALLOWED_DOMAINS, patterns);
    }

    /** Denies these hosts, whatever allows them. Patterns are those of {@link #allowDomain}. */
    public Builder denyDomain(String... patterns) {
      return add(Key.DENIED_DOMAINS, patterns);
    }

    /**
     * Allows a {@code name} or {@code name:port}, and sends its connections to another address,
     * such as a mock's. TLS passes through untouched.
     */
    public Builder mapHost(String name, InetSocketAddress address) {
      String target = HostRules.mappingTarget(address);
      return change(policy.settings().withEntry(Key.HOSTS, name, target));
    }

    /**
     * Allows a {@code name} or {@code name:port}, and sends its HTTP and HTTPS requests to a mock
     * that speaks plain HTTP. This needs the module {@code fence-http}.
     */
    public Builder mockHost(String name, InetSocketAddress address) {
      return change(policy.settings().withEntry(Key.MOCKS, name, HostRules.mappingTarget(address)));
    }

    /**
     * Gives commands a placeholder in place of this JVM's variable of that name. The real value
     * replaces it in the headers and the query of HTTPS requests to these hosts, and is taken out
     * of their responses. It allows no host. This needs the module {@code fence-http}.
     *
     * @param hosts patterns as for {@link #allowDomain}, other than {@code *}
     */
    public Builder secret(String name, String... hosts) {
      return change(Interception.withSecret(policy.settings(), name, hosts));
    }

    /**
     * Adds a secret as {@link #secret(String, String...)} does, with a value of the application's.
     * The supplier is called by {@link #build}, and on a background thread for each request that
     * carries the placeholder, so its value may change.
     */
    public Builder secret(String name, Supplier<String> value, String... hosts) {
      secret(name, hosts);
      http = http.supplying(name, value);
      return this;
    }

    /**
     * Trusts the roots in a PEM or DER file too, in commands and when a real host is verified. This
     * needs the module {@code fence-http}.
     */
    public Builder trustCertificate(Path file) {
      return add(Key.TRUSTED_CERTIFICATES, PathText.of(file.toAbsolutePath()));
    }

    /**
     * Records the HTTP and HTTPS requests to the allowed hosts, without credentials, and writes
     * them as a HAR file when the sandbox is closed. This needs the module {@code fence-http}.
     */
    public Builder recordHttp(Path file) {
      http = http.recordingTo(file);
      return this;
    }

    /** Records these headers too, which are left out as credentials, such as {@code Set-Cookie}. */
    public Builder keepInRecording(String... headers) {
      http = http.keeping(headers);
      return this;
    }

    /**
     * Allows the hosts in a HAR file, and answers their requests from it without connecting to
     * them. A request that it lacks is a violation, and gets status 502. This needs the module
     * {@code fence-http}.
     */
    public Builder replayHttp(Path file) {
      http = http.replaying(file);
      return this;
    }

    /** Makes replay ignore the query parameters, form fields and JSON fields of these names. */
    public Builder ignoreInReplay(String... names) {
      http = http.ignoring(names);
      return this;
    }

    /** Allows these ports on the host's loopback. On Linux a command always reaches its own. */
    public Builder allowLocalPort(int... ports) {
      return add(
          Key.LOCAL_PORTS, IntStream.of(ports).mapToObj(Integer::toString).toArray(String[]::new));
    }

    /** Allows every port on the host's loopback, unless {@link #allowLocalPort} lists some. */
    public Builder allowLocalOutbound() {
      return set(Key.ALLOW_LOCAL_OUTBOUND, true);
    }

    /**
     * Allows listening on macOS, on every interface, so other machines can reach the command. On
     * Linux a command may always listen on loopback.
     */
    public Builder allowLocalBinding() {
      return set(Key.ALLOW_LOCAL_BINDING, true);
    }

    /** Allows connecting to these Unix sockets, or to those in these folders. */
    public Builder allowUnixSocket(Path... paths) {
      return add(Key.ALLOW_UNIX_SOCKETS, paths);
    }

    /** Allows connecting to the Unix sockets that these patterns cover. */
    public Builder allowUnixSocket(String... patterns) {
      return add(Key.ALLOW_UNIX_SOCKETS, patterns);
    }

    /** Allows every Unix socket at a path that no rule denies. Docker's gives away the host. */
    public Builder allowAllUnixSockets() {
      return set(Key.ALLOW_ALL_UNIX_SOCKETS, true);
    }

    /**
     * Sends allowed traffic through a company proxy, {@code http://[user:password@]host:port}. The
     * command never sees the credentials. The default is this JVM's own proxy variables.
     */
    public Builder parentProxy(String url) {
      return add(Key.PARENT_PROXY, url);
    }

    /** Sends traffic for hosts that no rule covers to this proxy, which then decides about it. */
    public Builder upstreamProxy(String url) {
      return add(Key.UPSTREAM_PROXY, url).add(Key.DEFAULT_ACTION, "proxy");
    }

    /** Fixes the loopback port on which the command finds the HTTP proxy. */
    public Builder httpProxyPort(int port) {
      return add(Key.HTTP_PROXY_PORT, Integer.toString(port));
    }

    /** Fixes the loopback port on which the command finds the SOCKS5 proxy. */
    public Builder socksProxyPort(int port) {
      return add(Key.SOCKS_PROXY_PORT, Integer.toString(port));
    }

    /** Makes a TCP port inside reachable at the same port of the host's loopback. */
    public Builder exposePort(int port) {
      return exposePort(port, new InetSocketAddress("127.0.0.1", checkedPort(port)));
    }

    /** Makes a TCP port inside reachable at this address of the host. */
    public Builder exposePort(int port, InetSocketAddress hostAddress) {
      if (hostAddress.isUnresolved()) {
        throw Text.invalid("address", hostAddress.getHostString(), "give an address of this host");
      }
      exposed.put(port, new Launch.ExposedPort(checkedPort(port), hostAddress));
      return this;
    }

    /**
     * Makes a TCP port inside reachable at a free port of the host's loopback, which {@link
     * SandboxedProcess#hostAddress} tells. Each command gets its own.
     */
    public Builder exposeOnFreePort(int port) {
      return exposePort(port, new InetSocketAddress("127.0.0.1", 0));
    }

    /**
     * Denies commands, each a program and its leading words, such as {@code git push}. These are
     * guard rails against mistakes; the file and network rules are the boundary.
     */
    public Builder denyCommand(String... rules) {
      return add(Key.DENY_COMMANDS, rules);
    }

    /** Allows commands that a deny rule or a default denial would refuse. */
    public Builder allowCommand(String... rules) {
      return add(Key.ALLOW_COMMANDS, rules);
    }

    /**
     * Runs these commands only if {@link #onAskedCommand} approves, and denies them if there is no
     * such prompt. The rules are written as for {@link #denyCommand}, which beats them, and {@link
     * #allowCommand} makes exceptions.
     */
    public Builder askCommand(String... rules) {
      return add(Key.ASK_COMMANDS, rules);
    }

    /**
     * Asks the application about the commands of {@link #askCommand}, and denies after a minute.
     */
    public Builder onAskedCommand(CommandPrompt prompt) {
      return onAskedCommand(prompt, Duration.ofMinutes(1));
    }

    /** Asks the application about those commands, and denies after the deadline. */
    public Builder onAskedCommand(CommandPrompt prompt, Duration deadline) {
      asking =
          new CommandGate.Asking(requireNonNull(prompt), Limits.duration(Limits.format(deadline)));
      return this;
    }

    /** Drops the default denials of commands such as shutdown, mkfs and chroot. */
    public Builder withoutDefaultCommandDenials() {
      return set(Key.USE_DEFAULT_COMMANDS, false);
    }

    /**
     * Lets {@code ssh} name these hosts, with {@code *} anywhere. The network rules still apply.
     */
    public Builder allowSshHost(String... patterns) {
      return add(Key.SSH_ALLOWED_HOSTS, patterns);
    }

    /** Refuses {@code ssh} to these hosts, whatever allows them. */
    public Builder denySshHost(String... patterns) {
      return add(Key.SSH_DENIED_HOSTS, patterns);
    }

    /** Allows these remote commands on the allowed SSH hosts. */
    public Builder allowSshCommand(String... rules) {
      return add(Key.SSH_ALLOWED_COMMANDS, rules);
    }

    /** Denies these remote commands, whatever allows them. */
    public Builder denySshCommand(String... rules) {
      return add(Key.SSH_DENIED_COMMANDS, rules);
    }

    /** Allows every remote command that is not denied. */
    public Builder allowAllSshCommands() {
      return set(Key.SSH_ALLOW_ALL_COMMANDS, true);
    }

    /** Applies the local command denials to remote commands too. */
    public Builder sshInheritDeny() {
      return set(Key.SSH_INHERIT_DENY, true);
    }

    /**
     * Passes on only these of the host's variables, and {@code PATH}, {@code HOME}, the user's
     * name, the locale, the time zone and {@code TERM}. A name may hold {@code *}. {@code LD_*} and
     * {@code DYLD_*} variables pass only if named here, and naming only those hides no others.
     */
    public Builder allowEnv(String... names) {
      return add(Key.ALLOW_ENV, names);
    }

    /** Keeps these of the host's variables from the command. A name may hold {@code *}. */
    public Builder denyEnv(String... names) {
      return add(Key.DENY_ENV, names);
    }

    /** Sets a variable for every command. */
    public Builder setEnv(String name, String value) {
      return change(policy.settings().withEntry(Key.SET_ENV, name, value));
    }

    /** Ends each command after this long: TERM, two seconds of grace, then KILL. */
    public Builder timeout(Duration timeout) {
      return add(Key.TIMEOUT, Limits.format(timeout));
    }

    /** Ends a command whose processes together use more memory than this. */
    public Builder limitMemory(long bytes) {
      return add(Key.MEMORY, Long.toString(bytes));
    }

    /** Limits how many processes and threads a command has at once. */
    public Builder limitProcesses(int count) {
      return add(Key.PROCESSES, Integer.toString(count));
    }

    /** Holds a command's processes together to this many cores, such as 0.5. */
    public Builder limitCpus(double cores) {
      return add(Key.CPUS, Double.toString(cores));
    }

    /** Ends a command whose processes together have used more user and system time than this. */
    public Builder limitCpuTime(Duration time) {
      return add(Key.CPU_TIME, Limits.format(time));
    }

    /** Limits the size of each file that a command writes. */
    public Builder limitFileSize(long bytes) {
      return add(Key.FILE_SIZE, Long.toString(bytes));
    }

    /**
     * Ends a command that has added more than this to all its files together, temp files included.
     * Files are measured as they grow, so a fast writer overshoots, and what it wrote stays.
     */
    public Builder limitDisk(long bytes) {
      return add(Key.DISK, Long.toString(bytes));
    }

    /** Ends a command that writes more than this to standard output and error together. */
    public Builder limitOutput(long bytes) {
      return add(Key.OUTPUT, Long.toString(bytes));
    }

    /**
     * Leaves the violations with these targets unreported. They are still refused. A pattern may
     * hold {@code *}, and covers the paths below it and the ports of a host.
     */
    public Builder ignoreViolations(String... targets) {
      for (String target : targets) {
        change(policy.settings().withEntry(Key.IGNORE_VIOLATIONS, "*", target));
      }
      return this;
    }

    /**
     * Adds a listener for each violation of a command, when it first happens. Listeners are called
     * one at a time on a background thread; a slow or throwing one never stalls a command.
     */
    public Builder onViolation(Consumer<? super Violation> listener) {
      onViolation.add(requireNonNull(listener));
      return this;
    }

    /**
     * Adds a listener for each connection, allowed or not, called as {@link #onViolation}'s are.
     */
    public Builder onConnection(Consumer<? super Connection> listener) {
      onConnection.add(requireNonNull(listener));
      return this;
    }

    /**
     * Adds a listener for what commands run, change, reach and are refused. It is called as {@link
     * #onViolation}'s are. If it falls far behind it misses events, and is told how many.
     */
    public Builder onEvent(Consumer<? super Event> listener) {
      onEvent.add(requireNonNull(listener));
      return this;
    }

    /** Asks the application about hosts that no rule covers, and denies after a minute. */
    public Builder onUnlistedHost(HostPrompt prompt) {
      this.prompt = requireNonNull(prompt);
      return this;
    }

    /** Asks the application about hosts that no rule covers, and denies after the deadline. */
    public Builder onUnlistedHost(HostPrompt prompt, Duration deadline) {
      promptDeadline = Limits.duration(Limits.format(deadline));
      return onUnlistedHost(prompt);
    }

    /**
     * Gives up protections, so that commands start on a host that cannot hold them, or run without
     * the cost of checking them. Rules that depend on a waived protection may not hold.
     */
    public Builder waive(Protection... protections) {
      waived.addAll(List.of(protections));
      return this;
    }

    /**
     * Uses this backend and no other: {@code bubblewrap}, {@code landlock} or {@code seatbelt}. The
     * default is the one that the system property {@code dev.fence.backend} names, or else the
     * first that works on this host.
     */
    public Builder backend(String name) {
      backend = Backends.named(name).name();
      return this;
    }

    /** Spells the grants in remedies for another reader than the author of Java code. */
    public Builder remedyStyle(RemedyStyle style) {
      remedyStyle = requireNonNull(style);
      return this;
    }

    /**
     * Tracks the changes to the working directory, for {@link Result#changes()} and {@link
     * Sandbox#rollback()}. It grants nothing. A change that cannot be saved first is refused.
     */
    public Builder trackChanges() {
      return trackChanges(Path.of(""));
    }

    /** Tracks the changes to these folders. A relative one starts in the working directory. */
    public Builder trackChanges(Path... folders) {
      if (folders.length == 0) {
        throw Text.invalid("folder to track", "", "name one, or call trackChanges()");
      }
      tracked.addAll(List.of(folders));
      return this;
    }

    /**
     * Keeps the journal of changes in this folder, not under {@code $XDG_STATE_HOME/fence}. On the
     * tracked folders' file system, removed files need no copying.
     */
    public Builder journalFolder(Path folder) {
      journalFolder = requireNonNull(folder);
      return this;
    }

    /** Keeps the journal of changes after {@link Sandbox#close()}, for {@link ChangeJournal}. */
    public Builder keepJournal() {
      keepJournal = true;
      return this;
    }

    /** Refuses changes once the journal has copied this much. The default is 10 GiB. */
    public Builder limitJournal(long bytes) {
      return add(Key.JOURNAL, Long.toString(bytes));
    }

    /**
     * <b>Confines nothing:</b> lets commands write, read, reach and run what the policy refuses,
     * and reports each such act as a violation. Use it to find out what trusted code needs. Limits
     * still hold, and so does what no policy allows. It works only on Linux.
     */
    public Builder auditOnly() {
      audit = true;
      return this;
    }

    /** Returns the policy collected so far. */
    public Policy toPolicy() {
      return policy;
    }

    /**
     * Resolves the rules, and returns a sandbox that the caller closes.
     *
     * @throws SandboxException if this host cannot enforce a restriction that was not waived
     */
    public Sandbox build() {
      Backend working = Backends.working(backendName());
      Interception interception = intercept();
      ChangeTracker tracker = null;
      try {
        tracker = track(working);
        LaunchFactory setup = new LaunchFactory(working, policy, options(interception, tracker));
        var unused = setup.enforcement();
        return new Sandbox(setup);
      } catch (RuntimeException | Error failure) {
        if (interception != null) {
          interception.close();
        }
        if (tracker != null) {
          tracker.discard();
        }
        throw failure;
      }
    }

    private @Nullable ChangeTracker track(Backend working) {
      if (tracked.isEmpty()) {
        return null;
      }
      return ChangeTracker.open(
          new ChangeTracker.Request(tracked, journalFolder, keepJournal),
          working,
          LaunchFactory.resolve(policy, directory, waived, working.tempSpace()));
    }

    private @Nullable Interception intercept() {
      return Interception.open(policy.settings(), http, directory.toAbsolutePath());
    }

    /**
     * Builds a sandbox, runs one program in it as {@link Sandbox#run(String...)}, and closes it.
     */
    public Result run(String... argv) {
      return run(Command.of(argv));
    }

    /** Builds a sandbox, runs one command in it as {@link Sandbox#run(Command)}, and closes it. */
    public Result run(Command command) {
      try (Sandbox sandbox = build()) {
        return sandbox.run(command);
      }
    }

    /**
     * Describes for people how a command would be confined, without running it. A backend that was
     * asked for by name need not work on this host. The wording may change.
     */
    public String explain(Command command) {
      try (Interception interception = intercept()) {
        return explain(command, options(interception, null));
      }
    }

    private String explain(Command command, LaunchFactory.Options options) {
      String name = backendName();
      LaunchFactory setup =
          new LaunchFactory(
              name == null ? Backends.working(null) : Backends.named(name), policy, options);
      Optional<Refusal> refusal = setup.commandRefusal(command.argv());
      if (refusal.isPresent()) {
        return "The command would not start: " + new Decision(refusal.get().verdict()) + "\n";
      }
      LaunchFactory.Hooks none =
          new LaunchFactory.Hooks(
              setup.rules::hosts, r -> {}, c -> {}, (m, u) -> {}, null, List.of());
      return setup.backend.explain(
          setup.launch(Invocation.of(command, true), none, UnaryOperator.identity()));
    }

    private @Nullable String backendName() {
      return backend != null ? backend : System.getProperty("dev.fence.backend");
    }

    private LaunchFactory.Options options(
        @Nullable Interception interception, @Nullable ChangeTracker tracker) {
      return new LaunchFactory.Options(
          directory,
          Set.copyOf(waived),
          List.copyOf(exposed.values()),
          List.copyOf(onViolation),
          List.copyOf(onConnection),
          prompt,
          promptDeadline,
          asking,
          List.copyOf(onEvent),
          interception,
          audit,
          remedyStyle,
          tracker);
    }

    static int checkedPort(int port) {
      if (port < 1 || port > 0xffff) {
        throw Text.invalid("port", Integer.toString(port), "give a number from 1 to 65535");
      }
      return port;
    }

    private Builder add(Key key, Path... paths) {
      List<String> rules = new ArrayList<>();
      for (Path path : paths) {
        String text = PathText.of(path);
        rules.add(text.isEmpty() ? text : Glob.escape(text));
      }
      return change(policy.settings().with(key, rules));
    }

    private Builder add(Key key, String... values) {
      return change(policy.settings().with(key, List.of(values)));
    }

    private Builder set(Key key, boolean on) {
      return change(policy.settings().with(key, on));
    }

    private Builder change(Settings settings) {
      policy = policy.with(settings);
      return this;
    }
  }
}
