package dev.fence.linux.network;

import dev.fence.linux.kernel.Net;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Makes non-blocking TCP sockets in the command's network, which only its launcher may enter. */
final class InsideSockets implements AutoCloseable {
  private final Queue<IntConsumer> waiting = new ArrayDeque<>();
  private final @Nullable IntConsumer askLauncher;

  /**
   * Prepares for one command.
   *
   * @param askLauncher takes a family; null if the command shares our network
   */
  InsideSockets(@Nullable IntConsumer askLauncher) {
    this.askLauncher = askLauncher;
  }

  /** Gives the taker a socket to own, or a negative number, now or on a later turn of the loop. */
  void make(int family, IntConsumer taker) {
    if (askLauncher == null) {
      taker.accept(Net.socket(family, Net.SOCK_STREAM | Net.SOCK_NONBLOCK));
    } else {
      waiting.add(taker);
      askLauncher.accept(family);
    }
  }

  /** Takes the launcher's answers, in order. */
  void supply(int fd) {
    waiting.remove().accept(fd);
  }

  /** Tells those who still wait that there will be no socket. */
  @Override
  public void close() {
    while (!waiting.isEmpty()) {
      supply(-1);
    }
  }
}
