package dev.fence.linux.supervisor;

import dev.fence.Protection;
import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.EventLoop;
import dev.fence.linux.kernel.Ioctl;
import dev.fence.linux.kernel.Landlock;
import dev.fence.linux.kernel.Seccomp;
import dev.fence.linux.kernel.Syscall;
import dev.fence.linux.network.Network;
import dev.fence.linux.plan.FileBoundary;
import dev.fence.linux.plan.HostCapabilities;
import dev.fence.linux.plan.SeccompFilter;
import dev.fence.linux.plan.Trap;
import dev.fence.linux.process.ProcessTree;
import dev.fence.linux.process.TrappedCall;
import dev.fence.linux.supervisor.file.FileCalls;
import dev.fence.linux.supervisor.file.FileJudge;
import dev.fence.linux.supervisor.file.Moves;
import dev.fence.linux.supervisor.file.NestedMounts;
import dev.fence.linux.supervisor.file.PathResolver;
import dev.fence.linux.supervisor.file.TempEntries;
import dev.fence.linux.supervisor.file.Terminals;
import dev.fence.linux.supervisor.socket.InetSockets;
import dev.fence.linux.supervisor.socket.SocketCalls;
import dev.fence.linux.supervisor.socket.UnixSockets;
import dev.fence.policy.Verdict;
import dev.fence.rules.Rules;
import dev.fence.spi.Launch;
import dev.fence.spi.Refusal;
import dev.fence.task.Log;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Answers the calls of one command's processes, on the event loop's thread.
 *
 * <p>It has more authority than the command. So it opens no file for it, and any failure denies.
 */
public final class Supervisor implements AutoCloseable {
  private static final Log LOG = Log.of(Supervisor.class);
  private static final long RETRY_MILLIS = 5;

  /**
   * The command as planned.
   *
   * @param tempFolder the host folder that {@code TMPDIR} names, if there is one
   */
  public record Subject(
      Launch launch,
      HostCapabilities host,
      FileBoundary boundary,
      Set<Trap> traps,
      @Nullable String tempFolder,
      ProcessTree members) {}

  private final Subject subject;
  private final EventLoop loop;
  private final Seccomp listener;
  private final boolean nesting;
  private final TempEntries temp;
  private final FileCalls files;
  private final ExecCalls execs;
  private final UnixSockets unix;
  private final SocketCalls sockets;
  private final ProcessCalls processes;
  private final SysvIpc ipc = new SysvIpc();
  private boolean warned;

  /**
   * Starts to answer. The caller goes on owning the descriptors.
   *
   * @param root a descriptor of the sandbox's root folder
   * @param terminal the number of the command's pseudo-terminal, or -1
   */
  public Supervisor(
      Subject subject, EventLoop loop, Network network, int listenerFd, int root, int terminal) {
    this.subject = subject;
    this.loop = loop;
    Rules rules = subject.launch.rules();
    HostCapabilities host = subject.host;
    nesting = host.nests(rules);
    listener = new Seccomp(listenerFd);
    temp = new TempEntries(subject.boundary, subject.tempFolder);
    PathResolver places = new PathResolver(root, nesting ? subject.members.launcher() : 0);
    Terminals terminals = new Terminals(subject.members, host.namespaces(), terminal);
    FileJudge judge = new FileJudge(rules.files(), subject.boundary, temp, terminals, nesting);
    Moves moves =
        new Moves(
            judge, rules.files(), host.namespaces() || host.landlockAbi() >= Landlock.ABI_REFER);
    boolean reads = subject.traps.contains(Trap.READS);
    files = new FileCalls(places, judge, moves, rules.files().protectedPaths(), reads);
    execs =
        new ExecCalls(
            places,
            rules.wants(Protection.COMMANDS) ? rules.commands() : null,
            reads ? judge : null);
    unix = new UnixSockets(rules, host.namespaces(), places, judge);
    sockets = socketCalls(network, unix);
    processes = new ProcessCalls(subject.members);
    loop.watch(listenerFd, events -> onReady(listenerFd, events));
  }

  private SocketCalls socketCalls(Network network, UnixSockets unix) {
    InetSockets inet =
        new InetSockets(
            !subject.host.namespaces(),
            network.ports(),
            network.redirector(),
            network.names(),
            network.exposedAddresses().keySet());
    return new SocketCalls(network.sockets(), unix, inet, subject.traps.contains(Trap.SOCKETS));
  }

  private void onReady(int fd, int events) {
    if ((events & EventLoop.POLLIN) == 0) {
      loop.unwatch(fd); // No process is left.
      return;
    }
    Seccomp.Notification notification = listener.receive();
    if (notification != null) {
      handle(new TrappedCall(listener, notification, subject.launch.refusals(), this::reply));
    }
  }

  private void handle(TrappedCall call) {
    long result;
    try {
      temp.settle(call.thread);
      unix.settle(call.thread);
      result = dispatch(call);
    } catch (Errno e) {
      result = e.number == Errno.ENFILE || e.number == Errno.EMFILE ? fail(call, e) : -e.number;
    } catch (RuntimeException | Error e) {
      result = fail(call, e);
    }
    reply(call, result);
  }

  private void reply(TrappedCall call, long result) {
    if (result == TrappedCall.PROCEED) {
      listener.proceed(call.notification);
    } else if (result == TrappedCall.RETRY) {
      loop.after(RETRY_MILLIS, () -> retry(call));
    } else if (result != TrappedCall.DEFERRED) {
      listener.answer(call.notification, result);
    }
  }

  private void retry(TrappedCall call) {
    if (call.isWaiting()) {
      handle(call);
    }
  }

  /** Warns once, or a command that repeats the call could flood the application's log. */
  private void log(Throwable failure) {
    if (warned) {
      LOG.debug("The supervisor failed to check another call", failure);
    } else {
      warned = true;
      LOG.warn("The supervisor failed to check a call, and denied it", failure);
    }
  }

  private long fail(TrappedCall call, Throwable failure) {
    log(failure);
    boolean explained = failure instanceof Errno || failure instanceof IllegalStateException;
    Verdict verdict =
        Verdict.forbid(
            "the supervisor's failure",
            explained ? String.valueOf(failure.getMessage()) : failure.toString());
    try {
      call.report(Refusal.of(Violation.Kind.FAILURE, "call", call.syscall.kernelName(), verdict));
    } catch (Errno callerHasGone) {
      return -callerHasGone.number;
    }
    return failure instanceof Errno errno ? -errno.number : -Errno.EPERM;
  }

  private long dispatch(TrappedCall call) {
    return switch (call.syscall) {
      case OPEN,
          OPENAT,
          OPENAT2,
          CREAT,
          TRUNCATE,
          MKDIR,
          MKDIRAT,
          MKNOD,
          MKNODAT,
          SYMLINK,
          SYMLINKAT,
          UNLINK,
          UNLINKAT,
          RMDIR,
          RENAME,
          RENAMEAT,
          RENAMEAT2,
          LINK,
          LINKAT,
          CHMOD,
          FCHMOD,
          FCHMODAT,
          FCHMODAT2,
          CHOWN,
          LCHOWN,
          FCHOWN,
          FCHOWNAT,
          UTIME,
          UTIMES,
          FUTIMESAT,
          UTIMENSAT,
          SETXATTR,
          LSETXATTR,
          FSETXATTR,
          SETXATTRAT,
          REMOVEXATTR,
          LREMOVEXATTR,
          FREMOVEXATTR,
          REMOVEXATTRAT,
          FILE_SETATTR ->
          files.handle(call);
      case EXECVE, EXECVEAT -> execs.handle(call);
      case SOCKET, CONNECT, BIND, LISTEN, SENDTO, SENDMSG, SENDMMSG -> sockets.handle(call);
      case KILL,
          TKILL,
          TGKILL,
          RT_SIGQUEUEINFO,
          RT_TGSIGQUEUEINFO,
          PIDFD_SEND_SIGNAL,
          PRLIMIT64,
          SETPRIORITY,
          IOPRIO_SET,
          SCHED_SETPARAM,
          SCHED_SETSCHEDULER,
          SCHED_SETAFFINITY,
          SCHED_SETATTR,
          FCNTL ->
          processes.handle(call);
      case SHMGET,
          SHMAT,
          SHMCTL,
          SEMGET,
          SEMOP,
          SEMTIMEDOP,
          SEMCTL,
          MSGGET,
          MSGSND,
          MSGRCV,
          MSGCTL ->
          ipc.handle(call);
      case IOCTL -> ioctl(call);
      case MOUNT, FSOPEN -> nesting ? NestedMounts.checkMount(call) : forbid(call);
      default -> forbid(call);
    };
  }

  private long ioctl(TrappedCall call) {
    int request = call.intArg(1);
    if (request == Ioctl.FIOSETOWN || request == Ioctl.SIOCSPGRP) {
      return processes.handle(call);
    }
    return Ioctl.FILE_ATTRIBUTES.contains(request) ? files.handle(call) : forbid(call);
  }

  private static long forbid(TrappedCall call) {
    boolean nests =
        call.syscall == Syscall.CLONE
            || call.syscall == Syscall.UNSHARE
            || SeccompFilter.NESTING.contains(call.syscall);
    Verdict verdict =
        nests
            ? Verdict.notGranted("default (no namespaces or mounts)", "add allowNestedSandboxes()")
            : Verdict.forbid("default (forbidden calls)", "no policy allows it");
    return call.refuse(
        Violation.Kind.CALL, "call", call.syscall.kernelName(), verdict, Errno.EPERM);
  }

  /** Returns the entries that the command left in the host's temp folders. */
  public List<String> tempLeftovers() {
    return temp.leftovers();
  }

  @Override
  public void close() {
    ipc.close();
  }
}
