package dev.fence.linux;

import dev.fence.SandboxException;
import dev.fence.linux.kernel.Entropy;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.EventLoop;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.launcher.Control;
import dev.fence.linux.launcher.SessionProcess;
import dev.fence.linux.launcher.VisitorSocket;
import dev.fence.linux.network.Acceptor;
import dev.fence.linux.network.Network;
import dev.fence.linux.plan.HostCapabilities;
import dev.fence.linux.process.ProcessTree;
import dev.fence.linux.process.SessionTree;
import dev.fence.linux.supervisor.Possessions;
import dev.fence.spi.Launch;
import dev.fence.spi.OpenSession;
import dev.fence.spi.Running;
import dev.fence.spi.Visitor;
import dev.fence.task.Background;
import dev.fence.task.Cleanup;
import dev.fence.task.Log;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What outlives each command of a session: the namespaces, temp space, ports, name service and
 * limits. One thread serves them. Every command still has its own launcher, supervisor and thread.
 */
final class LinuxSession implements OpenSession {
  private static final Log LOG = Log.of(LinuxSession.class);

  /** More requests for a launcher than this would not fit in the connection's buffer. */
  private static final int MAX_STARTING = 64;

  /** What the session gives one command. */
  record Share(
      Planner planner,
      ProcessTree members,
      SessionProcess parent,
      @Nullable String tempFolder,
      SessionLimits limits,
      Network network,
      Possessions possessions) {}

  private final Launch opening;
  private final HostCapabilities host;
  private final String backend;
  private final Cleanup cleanup;
  private final EventLoop loop;
  private final SessionTree members = new SessionTree(Entropy.next());
  private final GrantedFolders folders;
  private final Possessions possessions;
  private final @Nullable String tempFolder;
  private final Network network;
  private final SessionProcess first;
  private final SessionTemp temp;
  private final @Nullable SessionMounts mounts;
  private final Semaphore starting = new Semaphore(MAX_STARTING);
  private final ReadWriteLock inUse = new ReentrantReadWriteLock();
  private final CompletableFuture<Void> served = new CompletableFuture<>();
  private volatile SessionLimits limits;
  private volatile boolean serving = true;
  private boolean closed;
  private @Nullable VisitorSocket visitors;

  static LinuxSession open(Launch opening, HostCapabilities host, String backend) {
    Cleanup cleanup = new Cleanup();
    try {
      LinuxSession session = new LinuxSession(opening, host, backend, cleanup);
      Background.run(session::serve);
      return session;
    } catch (RuntimeException | Error e) {
      cleanup.close();
      if (e instanceof Errno) {
        throw new SandboxException(
            SandboxException.Reason.FAILED, "Cannot open the session: " + e.getMessage(), e);
      }
      throw e;
    }
  }

  private LinuxSession(Launch opening, HostCapabilities host, String backend, Cleanup cleanup) {
    this.opening = opening;
    this.host = host;
    this.backend = backend;
    this.cleanup = cleanup;
    loop = cleanup.add(new EventLoop());
    folders = cleanup.add(new GrantedFolders(opening.rules().files()));
    Planner planner = Planner.inSession(opening, host, backend, List.of());
    tempFolder = planner.needsTempFolder() ? TempFolders.createUntil(cleanup) : null;
    possessions = cleanup.add(new Possessions(TempFolders::remove));
    limits = new SessionLimits(opening, members);
    cleanup.add(() -> limits.close());
    network =
        cleanup.add(new Network(opening, host, planner.traps, members, loop, this::requestSocket));
    network.openForSession();
    first =
        cleanup.add(
            new SessionProcess(
                opening,
                planner.planSession(tempFolder, limits.limiter, network),
                this::onMessage));
    members.launchedBy(first.pid());
    temp = new SessionTemp(first.root(), planner.privateTempRoots());
    mounts = host.namespaces() ? cleanup.add(new SessionMounts(host, first, planner)) : null;
    temp.watchWith(limits.limiter);
  }

  private void requestSocket(int family) {
    if (!first.control().send(Control.Type.SOCKET, family, 0)) {
      network.supplySocket(-1);
    }
  }

  private void serve() {
    try {
      loop.watch(first.control().fd(), events -> onMessage(first.control().receive()));
      while (serving) {
        loop.turn();
      }
    } catch (RuntimeException | Error e) {
      LOG.warn("Serving a session failed", e);
    } finally {
      serving = false;
      limits.killAll();
      served.complete(null);
    }
  }

  private void onMessage(Control.@Nullable Message message) {
    if (message == null) {
      serving = false;
      return;
    }
    switch (message.type()) {
      case PROXY_SOCKET -> network.adoptProxySocket(message.attached());
      case DNS_SOCKET -> network.adoptDnsSocket(message.attached());
      case SOCKET -> network.supplySocket(message.fd());
      default -> throw new IllegalStateException("The session's process sent " + message.type());
    }
  }

  @Override
  public Running start(Launch launch) {
    starting.acquireUninterruptibly();
    inUse.readLock().lock();
    try {
      return LinuxCommand.start(
          cleanup ->
              withShare(launch, share -> new LinuxCommand(launch, host, backend, share, cleanup)));
    } finally {
      inUse.readLock().unlock();
      starting.release();
    }
  }

  /**
   * Plans a command and has it launched. That is one step, since the next command may retire the
   * process that is to fork this one.
   */
  private synchronized LinuxCommand withShare(
      Launch launch, Function<Share, LinuxCommand> launcher) {
    requireServing();
    renewLimits();
    folders.renew(launch.rules().files());
    Planner planner = Planner.inSession(launch, host, backend, temp.hostPathsNeededBy(launch));

    SessionProcess parent =
        mounts == null ? first : mounts.processFor(launch, planner, limits.limiter.cgroupFolders());
    LinuxCommand command =
        launcher.apply(
            new Share(
                planner, members.newCommand(), parent, tempFolder, limits, network, possessions));
    limits.add(command);
    return command;
  }

  private void requireServing() {
    if (!serving) {
      throw new SandboxException(
          SandboxException.Reason.FAILED, "The session has ended. Open a new one.");
    }
  }

  private void renewLimits() {
    if (limits.reached()) {
      limits.requireRenewable();
      SessionLimits spent = limits;
      limits = new SessionLimits(opening, members);
      spent.close();
      temp.watchWith(limits.limiter);
    }
  }

  @Override
  public synchronized List<String> commandLinePrefix(Function<Visitor, Visitor.Started> starter) {
    requireServing();
    if (visitors == null) {
      VisitorSocket socket = new VisitorSocket(starter);
      int listener;
      try {
        listener = Sys.closeWith(cleanup, socket.listen());
      } catch (Errno e) {
        throw new SandboxException(
            SandboxException.Reason.FAILED,
            "Cannot listen for the command line: " + e.getMessage(),
            e);
      }
      loop.post(() -> new Acceptor(loop, listener, visitor -> socket.admit(visitor.fd())));
      visitors = socket;
    }
    return visitors.prefix();
  }

  @Override
  public String reach(String path) {
    inUse.readLock().lock();
    try {
      return closed ? path : temp.reach(path);
    } finally {
      inUse.readLock().unlock();
    }
  }

  @Override
  public Map<Integer, InetSocketAddress> exposed() {
    return network.exposedAddresses();
  }

  @Override
  public boolean isListening(int port) {
    return serving && network.isListening(port);
  }

  @Override
  public void close() {
    loop.post(() -> serving = false);
    served.join();
    inUse.writeLock().lock();
    try {
      synchronized (this) {
        if (!closed) {
          closed = true;
          limits.close();
          cleanup.close();
        }
      }
    } finally {
      inUse.writeLock().unlock();
    }
  }
}
