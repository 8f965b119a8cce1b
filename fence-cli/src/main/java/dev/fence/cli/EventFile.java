package dev.fence.cli;

import dev.fence.Event;
import dev.fence.Sandbox;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Writes a command's events as JSON Lines, as they happen. */
final class EventFile {
  private static final long PATIENCE_SECONDS = 5;

  private final OutputFile file;
  private final CompletableFuture<Boolean> complete = new CompletableFuture<>();
  private volatile @Nullable RuntimeException failure;

  EventFile(OutputFile file, Sandbox.Builder builder) {
    this.file = file;
    builder.onEvent(this::write);
  }

  private void write(Event event) {
    try {
      file.write(event.toJson() + "\n");
    } catch (RuntimeException e) {
      failure = e;
    }
    if (event.kind() == Event.Kind.ENDED) {
      complete.complete(true);
    }
  }

  /**
   * Waits for the last event, unless that was dropped. A full disk must not pass for a quiet run.
   */
  void finish() {
    complete.completeOnTimeout(false, PATIENCE_SECONDS, TimeUnit.SECONDS).join();
    RuntimeException lost = failure;
    if (lost != null) {
      throw lost;
    }
  }
}
