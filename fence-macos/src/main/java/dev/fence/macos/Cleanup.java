package dev.fence.macos;

import dev.fence.spi.Background;
import java.util.ArrayDeque;
import java.util.Deque;

/** What one command holds, to be released in reverse order whether it started or not. */
final class Cleanup {
  private final Deque<AutoCloseable> held = new ArrayDeque<>();

  void add(AutoCloseable resource) {
    held.push(resource);
  }

  void run() {
    while (!held.isEmpty()) {
      quietly(held.pop());
    }
  }

  static void quietly(AutoCloseable resource) {
    try {
      resource.close();
    } catch (Exception e) {
      Background.log("Something that a command held was not released cleanly", e);
    }
  }
}
