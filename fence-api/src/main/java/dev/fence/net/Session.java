package dev.fence.net;

import dev.fence.spi.Background;

/** A state machine over wires, run on their event loop whenever one of them has changed. */
abstract class Session {
  private boolean running;
  private boolean again;

  /** Does all that can be done now. It is never entered twice, though writing may wake it. */
  abstract void advance();

  /** Resets its connections. */
  abstract void abort();

  final void wake() {
    again = true;
    if (running) {
      return;
    }
    running = true;
    try {
      while (again) {
        again = false;
        advance();
      }
    } catch (RuntimeException failure) {
      Background.log("A connection failed", failure);
      abort();
    } finally {
      running = false;
    }
  }
}
