package dev.fence.linux.supervisor;

import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import dev.fence.task.Background;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Serves the questions of the broker's workers, each on a thread of its own. Judging looks at the
 * disk, so it must hold up neither the event loop nor another caller.
 */
final class BrokerWorkers implements AutoCloseable {
  /** How long the end of a command waits for a thread that a disk may hold for good. */
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Set<Integer> channels = new HashSet<>();
  private final BiConsumer<BrokerChannel, BrokerChannel.Question> judge;
  private final Runnable release;
  private final Consumer<Throwable> onFailure;
  private boolean closed;

  /**
   * Prepares for one command.
   *
   * @param release frees what the judge uses, once no thread can
   */
  BrokerWorkers(
      BiConsumer<BrokerChannel, BrokerChannel.Question> judge,
      Consumer<Throwable> onFailure,
      Runnable release) {
    this.judge = judge;
    this.onFailure = onFailure;
    this.release = release;
  }

  /** Takes ownership of a worker's channel. */
  synchronized void serve(int fd) {
    channels.add(fd);
    try {
      Background.run(() -> answerAll(fd));
    } catch (RuntimeException | Error e) {
      remove(fd);
      throw e;
    }
  }

  private void answerAll(int fd) {
    try {
      BrokerChannel channel = new BrokerChannel(fd);
      while (channel.receive() instanceof BrokerChannel.Question question) {
        judge.accept(channel, question);
      }
    } catch (RuntimeException | Error e) {
      onFailure.accept(e);
    } finally {
      remove(fd);
    }
  }

  private synchronized void remove(int fd) {
    channels.remove(fd);
    Sys.close(fd);
    notifyAll();
    if (closed && channels.isEmpty()) {
      release.run();
    }
  }

  /** Lets the threads read what has been sent, such as the outcome of the last change, and end. */
  @Override
  public synchronized void close() {
    channels.forEach(fd -> Sys.call(Syscall.SHUTDOWN, fd, Net.SHUT_RDWR));
    long deadline = System.nanoTime() + PATIENCE_NANOS;
    try {
      while (!channels.isEmpty() && deadline - System.nanoTime() > 0) {
        TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    closed = true;
    if (channels.isEmpty()) {
      release.run();
    }
  }
}
