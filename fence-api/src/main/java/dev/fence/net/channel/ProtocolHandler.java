package dev.fence.net.channel;

import dev.fence.task.Log;

/** A state machine over wires, run on their event loop whenever one of them has changed. */
public abstract class ProtocolHandler {
  private static final Log LOG = Log.of(ProtocolHandler.class);

  private boolean running;
  private boolean again;

  /** Does all that can be done now. It is never entered twice, though writing may wake it. */
  protected abstract void advance();

  /** Resets its connections. */
  protected abstract void abort();

  protected final void wake() {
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
      LOG.debug("A connection failed", failure);
      abort();
    } finally {
      running = false;
    }
  }
}
