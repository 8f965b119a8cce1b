package dev.fence.linux.supervisor;

import static java.util.Objects.requireNonNull;

import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.EventLoop;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Landlock;
import dev.fence.linux.kernel.Seccomp;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.network.CallerSockets;
import dev.fence.linux.network.Socket;
import dev.fence.linux.plan.HostCapabilities;
import dev.fence.linux.plan.Trap;
import dev.fence.linux.process.TrappedCall;
import dev.fence.linux.supervisor.file.CommandFiles;
import dev.fence.linux.supervisor.file.CreatedFiles;
import dev.fence.linux.supervisor.file.FileAnswer;
import dev.fence.linux.supervisor.file.FileCalls;
import dev.fence.linux.supervisor.file.FileChanges;
import dev.fence.linux.supervisor.file.FileJudge;
import dev.fence.linux.supervisor.file.FileRequest;
import dev.fence.linux.supervisor.file.LiveCommandFiles;
import dev.fence.linux.supervisor.file.NestedMounts;
import dev.fence.linux.supervisor.file.TempEntries;
import dev.fence.linux.supervisor.file.Terminals;
import dev.fence.rules.Rules;
import dev.fence.rules.file.FileRules;
import dev.fence.spi.ExecJudge;
import dev.fence.spi.Refusal;
import dev.fence.task.Cleanup;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Answers the broker's questions about files and programs, on the threads that serve its workers.
 */
final class FileSupervisor implements AutoCloseable {
  private static final long SOCKET_SECONDS = 10;

  private final Supervisor.Subject subject;
  private final EventLoop loop;
  private final CallerSockets sockets;
  private final CallFailures failures;
  private final Seccomp listener;
  private final CommandFiles commandFiles;
  private final @Nullable NestedMounts nested;
  private final @Nullable ExecCalls execs;
  private final FileChanges changes;
  private final @Nullable FileAudit audit;
  private final CheckoutPreview checkouts;
  private final BrokerWorkers workers;
  private volatile FileCalls calls;

  FileSupervisor(
      Supervisor.Subject subject,
      EventLoop loop,
      CallerSockets sockets,
      TempEntries temp,
      CreatedFiles bound,
      Supervisor.Handles handles,
      CallFailures failures) {
    this.subject = subject;
    this.loop = loop;
    this.sockets = sockets;
    this.failures = failures;
    Rules rules = subject.launch().rules();
    // A thread that a disk holds up may outlive the command, and so needs descriptors of its own.
    Cleanup own = new Cleanup();
    try {
      listener = new Seccomp(Sys.closeWith(own, Fs.duplicate(handles.listener(), 0)));
      String rootPath = Fs.pathOf(Sys.closeWith(own, Fs.duplicate(handles.root(), 0)));
      Terminals terminals =
          new Terminals(subject.members(), subject.host().namespaces(), handles.terminal());
      commandFiles = new LiveCommandFiles(subject.boundary(), temp, terminals, rootPath);
      nested =
          subject.host().nests(rules)
              ? new NestedMounts(rootPath, subject.members().launcher())
              : null;
    } catch (Errno e) {
      own.close();
      throw e;
    }
    ExecJudge judge = subject.launch().execs();
    execs = judge == null ? null : new ExecCalls(judge);
    calls = callsFor(subject.launch().judgedBy().files());
    audit = subject.launch().network().audited() == null ? null : new FileAudit();
    changes = new FileChanges(() -> calls, temp, bound, subject.observers());
    checkouts = new CheckoutPreview(subject);
    workers =
        new BrokerWorkers(
            this::answer,
            failure -> subject.launch().refusals().accept(failures.refusal("a file call", failure)),
            own::close);
  }

  private FileCalls callsFor(FileRules files) {
    HostCapabilities host = subject.host();
    return new FileCalls(
        new FileJudge(files, commandFiles, nested != null),
        subject.traps().contains(Trap.READS),
        host.namespaces() || host.landlockAbi() >= Landlock.ABI_REFER);
  }

  void judgeBy(FileRules files) {
    calls = callsFor(files);
  }

  /** Takes ownership of a worker's channel. */
  void serve(int channel) {
    workers.serve(channel);
  }

  /** Returns a request with its paths as the rules know them. */
  FileRequest named(FileRequest request, int thread) {
    return nested == null ? request : nested.translate(request, thread);
  }

  private void answer(BrokerChannel channel, BrokerChannel.Question question) {
    TrappedCall call =
        new TrappedCall(
            listener,
            question.notification(),
            subject.launch().refusals(),
            (asked, result) -> channel.answer(result));
    Exchange exchange = new Exchange(channel, call, question.request());
    try {
      FileRequest request = named(question.request(), call.thread);
      List<FileAnswer> foreseen =
          audit == null ? checkouts.refusals(request, call, calls.judge()) : List.of();
      if (foreseen.isEmpty()) {
        changes.handle(request, exchange);
      } else {
        foreseen.forEach(exchange::refuse);
      }
    } catch (InterruptedException | RuntimeException | Error e) {
      exchange.result = failures.answer(call, e);
    }
    exchange.finish();
  }

  /** One question, which gets exactly one verdict however its check ends. */
  private final class Exchange implements FileChanges.Performer {
    private final BrokerChannel channel;
    private final TrappedCall call;
    private final FileRequest request;
    private long result = -Errno.EPERM;
    private boolean performed;

    Exchange(BrokerChannel channel, TrappedCall call, FileRequest request) {
      this.channel = channel;
      this.call = call;
      this.request = request;
    }

    @Override
    public void refuse(FileAnswer answer) {
      if (answer.refusal() != null) {
        call.report(answer.refusal());
      }
      result = -answer.errno();
    }

    @Override
    public boolean excuses(FileAnswer answer) {
      Refusal refusal = answer.refusal();
      if (audit != null && refusal != null && !audit.isOwnTemp(refusal)) {
        call.report(refusal);
      }
      return audit != null;
    }

    @Override
    public void allow() {
      boolean runs = request.operation() == FileRequest.Operation.EXEC && execs != null;
      long checked =
          runs ? requireNonNull(execs).check(call, named(request, call.thread).first()) : 0;
      result = checked == 0 ? BrokerChannel.PERFORM : checked;
    }

    @Override
    public Fs.@Nullable Status perform() {
      try (Socket socket = binds() ? socketToBind() : null) {
        performed = true;
        return channel.perform(socket == null ? -1 : socket.fd());
      }
    }

    @Override
    public void allowForReading() {
      result = BrokerChannel.OPEN_FOR_READING;
    }

    @Override
    public void succeed() {
      result = 0;
    }

    private boolean binds() {
      return request.operation() == FileRequest.Operation.BIND;
    }

    /** The copies of the command's sockets belong to the event loop. */
    private Socket socketToBind() {
      CompletableFuture<Socket> found = new CompletableFuture<>();
      loop.post(
          () -> {
            try {
              Socket socket = sockets.of(call);
              if (socket == null) {
                throw new Errno(Errno.EINVAL);
              }
              if (!found.complete(socket)) {
                socket.close();
              }
            } catch (RuntimeException e) {
              found.completeExceptionally(e);
            }
          });
      try {
        return found.get(SOCKET_SECONDS, TimeUnit.SECONDS);
      } catch (ExecutionException | TimeoutException | InterruptedException e) {
        found.cancel(false);
        throw e.getCause() instanceof Errno errno ? errno : new Errno(Errno.ESRCH);
      }
    }

    @Override
    public List<String> commandLine() {
      return call.commandLine();
    }

    /** After a bind the broker waits to hear that the socket has been noted. */
    void finish() {
      if (!performed || binds()) {
        channel.answer(result);
      }
    }
  }

  @Override
  public void close() {
    checkouts.close();
    workers.close();
  }
}
