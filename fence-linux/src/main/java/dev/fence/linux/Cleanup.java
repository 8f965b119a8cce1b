package dev.fence.linux;

import dev.fence.linux.kernel.Sys;
import dev.fence.spi.Background;
import java.util.ArrayDeque;
import java.util.Deque;

/** What has to be released after a command, in reverse order. One failure stops no other step. */
final class Cleanup implements AutoCloseable {
  private final Deque<AutoCloseable> steps = new ArrayDeque<>();

  <T extends AutoCloseable> T add(T step) {
    steps.push(step);
    return step;
  }

  int addDescriptor(int fd) {
    steps.push(() -> Sys.close(fd));
    return fd;
  }

  @Override
  public void close() {
    while (!steps.isEmpty()) {
      try {
        steps.pop().close();
      } catch (Exception | LinkageError failure) {
        Background.log("Cleaning up after a command failed", failure);
      }
    }
  }
}
