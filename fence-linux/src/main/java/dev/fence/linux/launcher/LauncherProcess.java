package dev.fence.linux.launcher;

import dev.fence.SandboxException;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.EventLoop;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.kernel.Spawn;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import dev.fence.spi.Launch;
import dev.fence.task.Background;
import dev.fence.task.Cleanup;
import dev.fence.text.Text;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The process that this JVM starts, and the command's standard streams.
 *
 * <p>It inherits its end of the control connection, which therefore has no address that anyone else
 * could connect to. ProcessBuilder cannot pass a descriptor, and costs one more exec.
 */
public final class LauncherProcess implements AutoCloseable {
  /** How long a launcher may take to end once told to, before it is killed. */
  public static final long PATIENCE_MILLIS = 10_000;

  private static final int FIRST_FREE_FD = 4;
  private static final Launch.Inherited THIS_JVM = new Launch.Inherited(0, 1, 2, false);

  public final Control control;
  private final Cleanup ours = new Cleanup();

  /** Its id, or -1 in a session, where it is no child of this JVM. */
  public final int pid;

  private final int handle;
  private final boolean forked;
  private final Map<Integer, CountedPipe> outputs = new HashMap<>();
  public OutputStream stdin = OutputStream.nullOutputStream();
  public InputStream stdout = InputStream.nullInputStream();
  public InputStream stderr = InputStream.nullInputStream();

  /**
   * Starts a launcher.
   *
   * @param parent the session's process that is to fork it, or null to make it a child of this JVM
   */
  public LauncherProcess(Launch.Stdio stdio, @Nullable SessionProcess parent) {
    forked = parent != null;
    try (Cleanup theirs = new Cleanup()) {
      int[] ends = Net.pair(Net.SOCK_SEQPACKET);
      control = ours.add(new Control(ends[0]));
      int connection = handOver(ends[1], theirs);
      Launch.Inherited own = Objects.requireNonNullElse(stdio.inherited(), THIS_JVM);
      int in = input(stdio.input(), own.input(), theirs);
      int out = output(stdio.output(), 1, own.output(), theirs, pipe -> stdout = pipe);
      int err =
          stdio.mergeError()
              ? out
              : output(stdio.error(), 2, own.error(), theirs, pipe -> stderr = pipe);
      if (parent == null) {
        pid = Spawn.start(LauncherFile.path(), List.of("fence-launcher"), in, out, err, connection);
      } else {
        pid = -1;
        for (int stream : new int[] {in, out, err}) {
          require(control.send(Control.Type.STREAM, 0, 0, stream));
        }
        require(parent.control().send(Control.Type.SPAWN, 0, 0, connection));
      }
    } catch (IOException e) {
      ours.close();
      throw new SandboxException(
          SandboxException.Reason.FAILED, "Cannot make the command's pipes: " + e.getMessage(), e);
    } catch (RuntimeException | Error e) {
      ours.close();
      throw e;
    }
    handle = forked ? -1 : (int) Sys.call(Syscall.PIDFD_OPEN, pid, 0);
  }

  private static void require(boolean sent) {
    if (!sent) {
      throw new SandboxException(
          SandboxException.Reason.FAILED,
          "The session's process does not answer. Open a new session.");
    }
  }

  /** Gives the launcher its instructions. */
  public void send(LaunchPlan plan) {
    int file = Fs.sealedFile("fence-plan", plan.toBytes(), false);
    control.send(Control.Type.PLAN, 0, 0, file);
    Sys.close(file);
  }

  /** Returns how much a session's command has written to the pipe of its descriptor 1 or 2. */
  public long written(int stream) {
    CountedPipe pipe = outputs.get(stream);
    return pipe == null ? 0 : pipe.written();
  }

  private int input(Redirect redirect, int own, Cleanup theirs) throws IOException {
    if (redirect.type() != Redirect.Type.PIPE) {
      return redirect.file() == null ? own : open(redirect.file(), Fs.O_RDONLY, theirs);
    }
    int[] ends = Fs.pipe();
    Sys.closeWith(theirs, ends[1]);
    int read = handOver(ends[0], theirs);
    stdin = new BufferedOutputStream(ours.add(new FileOutputStream(Fs.pathOf(ends[1]))));
    return read;
  }

  private int output(
      Redirect redirect, int number, int own, Cleanup theirs, Consumer<InputStream> onPipe)
      throws IOException {
    if (redirect.type() != Redirect.Type.PIPE) {
      int flags =
          Fs.O_WRONLY
              | Fs.O_CREAT
              | (redirect.type() == Redirect.Type.APPEND ? Fs.O_APPEND : Fs.O_TRUNC);
      return redirect.file() == null ? own : open(redirect.file(), flags, theirs);
    }
    int[] ends = Fs.pipe();
    Sys.closeWith(theirs, ends[1]);
    CountedPipe counted = new CountedPipe(ends[0]);
    outputs.put(number, counted);
    PipeInput pipe = new PipeInput(counted);
    ours.add(pipe::end);
    ours.add(counted::end);
    onPipe.accept(new BufferedInputStream(pipe));
    return aboveStreams(ends[1], theirs);
  }

  private static int open(File file, int flags, Cleanup theirs) {
    int fd = Fs.open(file.getPath(), flags);
    if (fd < 0) {
      throw Text.invalid(
          "redirect", file.getPath(), Errno.describe(-fd) + "; name a file that can be opened");
    }
    return handOver(fd, theirs);
  }

  static int handOver(int fd, Cleanup theirs) {
    return aboveStreams(Sys.closeWith(theirs, fd), theirs);
  }

  /** A low number could be overwritten in the child before its turn to be copied. */
  private static int aboveStreams(int fd, Cleanup theirs) {
    return fd >= FIRST_FREE_FD ? fd : Sys.closeWith(theirs, Fs.duplicate(fd, FIRST_FREE_FD));
  }

  /** Returns a descriptor that is readable once the process has ended, or a negative number. */
  public int endHandle() {
    return handle;
  }

  /** Kills the process and its group. The id stays its own until {@link #close} has reaped it. */
  public void kill() {
    Proc.signal(pid, Proc.SIGKILL);
    Proc.signalGroup(pid, Proc.SIGKILL);
  }

  /** Hangs up, upon which the launcher ends by itself, and waits for that. */
  @Override
  public void close() {
    control.hangUp();
    boolean ended = endsSoon();
    if (!ended) {
      kill();
      ended = endsSoon();
    }
    if (!forked && ended) {
      Sys.call(Syscall.WAIT4, pid, 0);
    } else if (!forked) {
      // A disk that does not answer holds one of its threads or children.
      Background.run(() -> Sys.call(Syscall.WAIT4, pid, 0));
    }
    Sys.close(handle);
    ours.close();
  }

  private boolean endsSoon() {
    return handle < 0 || EventLoop.poll(new int[] {handle}, TimeUnit.SECONDS.toNanos(2))[0] != 0;
  }
}
