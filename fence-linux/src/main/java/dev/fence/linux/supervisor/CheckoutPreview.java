package dev.fence.linux.supervisor;

import dev.fence.SandboxException;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.process.TrappedCall;
import dev.fence.linux.supervisor.file.FileAnswer;
import dev.fence.linux.supervisor.file.FileJudge;
import dev.fence.linux.supervisor.file.FileRequest;
import dev.fence.linux.supervisor.file.WorkTree;
import dev.fence.policy.Verdict;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.command.GitCheckout;
import dev.fence.rules.command.Ruling;
import dev.fence.rules.file.Devices;
import dev.fence.rules.host.HostRules;
import dev.fence.spi.ChangeObserver;
import dev.fence.spi.Egress;
import dev.fence.spi.Launch;
import dev.fence.spi.Running;
import dev.fence.task.Background;
import dev.fence.text.PathText;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Stops a git checkout that the rules would stop half way. git carries on past a file that it
 * cannot replace, moves HEAD and exits with 0. But it takes a lock before it changes anything, so
 * that step is refused if one of the files would be.
 *
 * <p>This only ever refuses more: whatever it misses meets the rules file by file.
 */
final class CheckoutPreview implements AutoCloseable {
  private static final long PATIENCE_SECONDS = 10;
  private static final int MAX_OUTPUT = 16 << 20;
  private static final int MAX_REPORTED = 20;

  private final Supervisor.Subject subject;
  private volatile @Nullable Running running;
  private volatile boolean closed;

  CheckoutPreview(Supervisor.Subject subject) {
    this.subject = subject;
  }

  /** Returns the refusals that the caller would meet, if this call begins a checkout. */
  List<FileAnswer> refusals(FileRequest request, TrappedCall call, FileJudge judge) {
    String name = PathText.name(request.first().path());
    boolean makes =
        request.operation() == FileRequest.Operation.MKDIR
            || (request.operation() == FileRequest.Operation.OPEN && request.has(Fs.O_CREAT));
    GitCheckout checkout =
        makes && GitCheckout.FIRST_STEPS.contains(name)
            ? GitCheckout.beginning(call.commandLine(), name).orElse(null)
            : null;
    if (checkout == null) {
      return List.of();
    }
    String git = Fs.readLink(Fs.AT_FDCWD, call.proc("exe")).target();
    // By now git has moved to the top of the work tree.
    String top = Fs.readLink(Fs.AT_FDCWD, call.proc("cwd")).target();
    if (git == null || top == null) {
      return List.of();
    }
    WorkTree tree = new WorkTree(judge, top, PathText.parent(request.first().path()));
    if (!tree.canBeQueriedWith(git)) {
      return List.of();
    }
    return checkout
        .changedFiles(
            file -> !tree.replace(file).allowed(),
            args -> closed ? Optional.empty() : ask(launchOf(git, tree, args)))
        .stream()
        .limit(MAX_REPORTED)
        .map(tree::replace)
        .filter(answer -> !answer.allowed())
        .toList();
  }

  /** One query runs at a time, since none counts towards the command's limits. */
  private synchronized Optional<String> ask(Launch query) {
    Running git;
    try {
      git = subject.starter().apply(query);
    } catch (SandboxException didNotStart) {
      return Optional.empty();
    }
    running = git;
    try {
      return closed
          ? Optional.empty()
          : CompletableFuture.supplyAsync(() -> outputOf(git), Background::run)
              .get(PATIENCE_SECONDS, TimeUnit.SECONDS);
    } catch (ExecutionException | TimeoutException unanswered) {
      return Optional.empty();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Optional.empty();
    } finally {
      git.kill();
      git.jobsExit().join();
      running = null;
    }
  }

  /**
   * The command may have written the repository's settings. So this git is confined by the same
   * file rules, changes no file, reaches no host and can start no other program.
   */
  private Launch launchOf(String git, WorkTree tree, List<String> args) {
    List<String> argv = new ArrayList<>(List.of("git", "--git-dir=" + tree.gitDirectory()));
    argv.addAll(args);
    HostRules noHosts = HostRules.of(CheckedSettings.EMPTY);
    AtomicBoolean started = new AtomicBoolean();
    return new Launch(
        subject.launch().rules().current(),
        git,
        argv,
        "/",
        Map.of(),
        new Launch.Stdio(
            Redirect.from(new File("/dev/null")), Redirect.PIPE, Redirect.DISCARD, false),
        null,
        List.of(),
        new Egress(noHosts, null, Duration.ZERO, Map.of(), connection -> {}, refusal -> {}),
        refusal -> {},
        (exec, pid) ->
            CompletableFuture.completedFuture(
                new Ruling(
                    started.getAndSet(true) ? Verdict.forbid("preview", "") : Verdict.allow("git"),
                    "")),
        List.of(new NoChanges()));
  }

  /** A query's changes would be in no journal and in no event. */
  private static final class NoChanges implements ChangeObserver {
    @Override
    public List<String> folders() {
      return List.of("/");
    }

    @Override
    public @Nullable Verdict before(FileChange change) {
      return Devices.governs(change.path()) ? null : Verdict.forbid("preview", "");
    }

    @Override
    public void after(FileChange change, boolean succeeded) {}
  }

  private static Optional<String> outputOf(Running running) {
    try (InputStream out = running.stdout()) {
      byte[] bytes = out.readNBytes(MAX_OUTPUT);
      return bytes.length < MAX_OUTPUT && running.exit().join().code() == 0
          ? Optional.of(PathText.decode(bytes))
          : Optional.empty();
    } catch (IOException unreadable) {
      return Optional.empty();
    }
  }

  /** Ends a query that is under way. The thread that asked waits for that. */
  @Override
  public void close() {
    closed = true;
    Running git = running;
    if (git != null) {
      git.kill();
    }
  }
}
