package dev.fence.linux.launcher;

import dev.fence.SandboxException;
import dev.fence.linux.kernel.EventLoop;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Sys;
import dev.fence.spi.Launch;
import dev.fence.task.Cleanup;
import dev.fence.text.Text;
import java.io.File;
import java.lang.ProcessBuilder.Redirect;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** The JVM's side of session.c: a process that forks a launcher for each command. */
public final class SessionProcess implements AutoCloseable {
  private static final long START_NANOS = TimeUnit.SECONDS.toNanos(60);

  private final Cleanup cleanup = new Cleanup();
  private final LauncherProcess process;
  private int root = -1;
  private int pid;

  /**
   * Starts the process, and returns once it is ready.
   *
   * @param sockets takes the messages that hand over its listeners
   */
  public SessionProcess(Launch launch, LaunchPlan plan, Consumer<Control.Message> sockets) {
    Redirect none = Redirect.DISCARD;
    Launch.Stdio stdio = new Launch.Stdio(Redirect.from(new File("/dev/null")), none, none, false);
    process = cleanup.add(new LauncherProcess(stdio, null));
    try {
      process.send(plan);
      awaitRoot(launch, sockets);
    } catch (RuntimeException | Error e) {
      process.kill();
      cleanup.close();
      throw e;
    }
  }

  private void awaitRoot(Launch launch, Consumer<Control.Message> sockets) {
    String log = "";
    while (root < 0) {
      boolean spoke = EventLoop.poll(new int[] {control().fd()}, START_NANOS)[0] != 0;
      Control.Message message = spoke ? control().receive() : null;
      if (message == null) {
        String complaint = Text.printable(Fs.read(log).strip());
        throw new SandboxException(
            SandboxException.Reason.FAILED,
            "The session could not be set up: "
                + (complaint.isEmpty() ? "its process was killed" : complaint));
      }
      switch (message.type()) {
        case FAILED -> throw new LaunchFailure(launch, message.text(), message.a()).toException();
        case WRAPPER_LOG -> log = Fs.pathOf(Sys.closeWith(cleanup, message.fd()));
        case ROOT -> {
          root = Sys.closeWith(cleanup, message.attached());
          pid = message.sender();
        }
        default -> sockets.accept(message);
      }
    }
  }

  public Control control() {
    return process.control;
  }

  /** Returns whether it has ended. Only for one that is never asked for a socket. */
  public boolean hasEnded() {
    return EventLoop.poll(new int[] {control().fd()}, 0)[0] != 0;
  }

  /** Returns a descriptor of its root folder. */
  public int root() {
    return root;
  }

  /** Returns its id as the host sees it. */
  public int pid() {
    return pid;
  }

  @Override
  public void close() {
    cleanup.close();
  }
}
