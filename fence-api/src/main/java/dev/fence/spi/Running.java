package dev.fence.spi;

import dev.fence.Limit;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A started command, as its backend controls it. Thread-safe. */
public interface Running {
  /**
   * How a command ended.
   *
   * @param code its exit code, or 128 plus the signal that ended it
   * @param limit the limit that ended it, if the backend saw one do so
   */
  record Exit(int code, @Nullable Limit limit, Duration cpuTime, long peakMemory) {}

  /** Returns the pipe to its standard input, as {@link Process#getOutputStream} does. */
  OutputStream stdin();

  /** Returns the pipe from its standard output. */
  InputStream stdout();

  /** Returns the pipe from its standard error. */
  InputStream stderr();

  /** Returns the command's process id as the host sees it. */
  long pid();

  /** Sends a signal, named as in {@code TERM}, to the command. Does nothing once it has ended. */
  void signal(String name);

  /**
   * Sends TERM to the whole tree. From then on, the other processes get two seconds to follow the
   * command before they are killed.
   */
  default void terminate() {
    signal("TERM");
  }

  /** Starts to kill the whole tree, leaving the streams open. Does nothing once it has ended. */
  void kill();

  /**
   * Returns a future that completes, never exceptionally, when no process of the tree lives, every
   * refusal has been handed over, and all but the three streams has been released. In a session it
   * completes as soon as the command's own process has ended, if jobs remain.
   */
  CompletableFuture<Exit> exit();

  /** Returns a future that also waits for the jobs in a session, and includes their usage. */
  default CompletableFuture<Exit> jobsExit() {
    return exit();
  }

  /**
   * Returns how many bytes have been written so far to the pipe of descriptor 1 or 2. While jobs
   * remain, that tells when all of the command's own output has been read.
   */
  default long written(int stream) {
    return Long.MAX_VALUE;
  }

  /**
   * Returns when the refusals so far have been handed over, where a backend learns of them late.
   */
  default void awaitRefusals() {}

  /** Returns, for each exposed port, the host address that leads to it. */
  Map<Integer, InetSocketAddress> exposed();

  /** Returns whether the command listens on a TCP port now. */
  boolean isListening(int port);

  /** Resizes the terminal of a command that was launched with one. */
  void resize(Launch.TerminalSize size);

  /**
   * Stops relaying the terminal that the command has taken over, if it has, or resumes that.
   * Returns once it is so.
   */
  default void lendTerminal(boolean lend) {}
}
