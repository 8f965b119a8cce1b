package dev.fence.linux.supervisor;

import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.EventLoop;
import dev.fence.linux.kernel.Ioctl;
import dev.fence.linux.kernel.Seccomp;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import dev.fence.linux.network.Network;
import dev.fence.linux.plan.FileBoundary;
import dev.fence.linux.plan.HostCapabilities;
import dev.fence.linux.plan.SeccompFilter;
import dev.fence.linux.plan.Trap;
import dev.fence.linux.process.ProcessTree;
import dev.fence.linux.process.TrappedCall;
import dev.fence.linux.supervisor.file.CreatedFiles;
import dev.fence.linux.supervisor.file.FileRequest;
import dev.fence.linux.supervisor.file.NestedMounts;
import dev.fence.linux.supervisor.file.TempEntries;
import dev.fence.linux.supervisor.socket.InetSockets;
import dev.fence.linux.supervisor.socket.SocketCalls;
import dev.fence.linux.supervisor.socket.UnixSockets;
import dev.fence.policy.Verdict;
import dev.fence.rules.Rules;
import dev.fence.rules.file.FileRules;
import dev.fence.spi.ChangeObserver;
import dev.fence.spi.Launch;
import dev.fence.spi.Running;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Answers the calls that the broker passes on, on the event loop's thread, and has {@link
 * FileSupervisor} answer its questions.
 *
 * <p>It has more authority than the command. So it opens no file for it, and any failure denies.
 */
public final class Supervisor implements AutoCloseable {
  private static final long RETRY_MILLIS = 5;

  /**
   * The command as planned.
   *
   * @param tempFolder the host folder that {@code TMPDIR} names, if there is one
   * @param observers who hears of changes to files, which takes the traps for writes and metadata
   * @param starter starts another command on the same backend, outside any session
   */
  public record Subject(
      Launch launch,
      HostCapabilities host,
      FileBoundary boundary,
      Set<Trap> traps,
      @Nullable String tempFolder,
      ProcessTree members,
      List<ChangeObserver> observers,
      Function<Launch, Running> starter) {}

  /**
   * What the launcher has handed over. The caller goes on owning the descriptors.
   *
   * @param broker the broker's channel
   * @param root the sandbox's root folder
   * @param terminal the number of the command's pseudo-terminal, or -1
   */
  public record Handles(int listener, int broker, int root, int terminal) {}

  private final Subject subject;
  private final EventLoop loop;
  private final Seccomp listener;
  private final boolean nesting;
  private final CallFailures failures = new CallFailures();
  private final FileSupervisor files;
  private final SocketCalls sockets;
  private final ProcessCalls processes;
  private final SysvIpc ipc;
  private FileRules fileRules;

  /** The descriptors that came with the calls that have not been answered. */
  private final Map<TrappedCall, Integer> targets = new HashMap<>();

  /** Starts to answer. */
  public Supervisor(
      Subject subject, EventLoop loop, Network network, Possessions own, Handles handles) {
    this.subject = subject;
    this.loop = loop;
    Rules rules = subject.launch.rules();
    fileRules = rules.files();
    nesting = subject.host.nests(rules);
    listener = new Seccomp(handles.listener);
    ipc = own.ipc;
    TempEntries temp = new TempEntries(subject.boundary, subject.tempFolder, own.tempEntries);
    CreatedFiles bound = own.sockets;
    sockets =
        socketCalls(
            network,
            new UnixSockets(
                rules,
                subject.launch.network().audited(),
                subject.host.namespaces(),
                bound,
                own.abstractNames));
    processes = new ProcessCalls(subject.members);
    files = new FileSupervisor(subject, loop, network.sockets(), temp, bound, handles, failures);
    loop.watch(handles.broker, events -> onMessage(handles.broker));
  }

  private SocketCalls socketCalls(Network network, UnixSockets unix) {
    InetSockets inet =
        new InetSockets(
            !subject.host.namespaces(),
            network.ports(),
            network.redirector(),
            network.names(),
            network.exposedAddresses().keySet());
    SocketCalls.KernelHolds kernel =
        new SocketCalls.KernelHolds(
            subject.host.holdsUdp(), subject.host.holdsUnixSockets(subject.launch.rules()));
    return new SocketCalls(
        network.sockets(), unix, inet, subject.traps.contains(Trap.SOCKETS), kernel);
  }

  /** Returns why a check last failed, if one has. */
  public @Nullable Throwable lastFailure() {
    return failures.last();
  }

  /** Judges files by rules that have been resolved anew. */
  public void judgeBy(FileRules rules) {
    fileRules = rules;
    files.judgeBy(rules);
  }

  private void onMessage(int broker) {
    BrokerChannel.Message message = new BrokerChannel(broker).receive();
    if (message instanceof BrokerChannel.NewChannel worker) {
      files.serve(worker.fd());
    } else if (message instanceof BrokerChannel.Question question) {
      TrappedCall call =
          new TrappedCall(
              listener, question.notification(), subject.launch.refusals(), this::reply);
      targets.put(call, question.file());
      handle(call, () -> begin(call, question));
    } else {
      loop.unwatch(broker);
    }
  }

  private long begin(TrappedCall call, BrokerChannel.Question question) {
    FileRequest request = question.request();
    if (request.operation() == FileRequest.Operation.UNREADABLE) {
      throw TrappedCall.unreadable();
    }
    if (request.operation() == FileRequest.Operation.REACH) {
      call.aimAt(
          new TrappedCall.Target(
              files.named(request, call.thread).first().path(), question.file()));
    }
    return dispatch(call);
  }

  private void handle(TrappedCall call, LongSupplier handler) {
    long result;
    try {
      result = handler.getAsLong();
    } catch (RuntimeException | Error e) {
      result = failures.answer(call, e);
    }
    reply(call, result);
  }

  private void reply(TrappedCall call, long result) {
    if (result == TrappedCall.RETRY) {
      loop.after(
          RETRY_MILLIS, () -> handle(call, () -> call.isWaiting() ? dispatch(call) : -Errno.ESRCH));
      return;
    }
    if (result == TrappedCall.PROCEED) {
      listener.proceed(call.notification);
    } else if (result != TrappedCall.DEFERRED) {
      listener.answer(call.notification, result);
    }
    Sys.close(Objects.requireNonNullElse(targets.remove(call), -1));
  }

  private long dispatch(TrappedCall call) {
    return switch (call.syscall) {
      case GETDENTS, GETDENTS64 -> ListingCalls.handle(call, fileRules);
      case SOCKET, CONNECT, BIND, LISTEN, SENDTO, SENDMSG, SENDMMSG, RECVFROM, RECVMSG, RECVMMSG ->
          sockets.handle(call);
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
      case PTRACE -> processes.attachesToParent(call) ? TrappedCall.PROCEED : forbid(call);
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
    return forbid(call);
  }

  private static long forbid(TrappedCall call) {
    boolean nests =
        call.syscall == Syscall.CLONE
            || call.syscall == Syscall.UNSHARE
            || SeccompFilter.NESTING.contains(call.syscall);
    Verdict verdict =
        nests
            ? Verdict.needsSetting(
                "default (no namespaces or mounts)",
                "turn off the program's own sandbox, or see allowNestedSandboxes in the policy reference")
            : Verdict.forbid("default (forbidden calls)", "no policy allows it");
    return call.refuse(
        Violation.Kind.CALL, "call", call.syscall.kernelName(), verdict, Errno.EPERM);
  }

  @Override
  public void close() {
    try (files) {
      targets.values().forEach(Sys::close);
    }
  }
}
