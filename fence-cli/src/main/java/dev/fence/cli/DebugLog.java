package dev.fence.cli;

import org.jspecify.annotations.Nullable;

/**
 * Turns the library's log on for {@code -d}. Until then SLF4J has no provider, and costs nothing.
 */
final class DebugLog {
  /** SLF4J makes its provider by reflection, so nothing can be passed to it. */
  private static volatile @Nullable Monitor destination;

  private DebugLog() {}

  /** Keeps SLF4J's notices about providers out of the command's stream when Netty starts it. */
  static void silenceSlf4j() {
    System.setProperty("slf4j.internal.verbosity", "ERROR");
  }

  /** Call before Netty is loaded: SLF4J looks for a provider only once. */
  static void sendTo(Monitor monitor) {
    destination = monitor;
    System.setProperty("slf4j.provider", DebugLogProvider.class.getName());
  }

  static void write(String text) {
    Monitor monitor = destination;
    if (monitor != null) {
      monitor.say(text);
    }
  }
}
