package dev.fence;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

final class EventQueueTest {
  @Test
  void stuckListenerIsToldExactlyHowManyItMissed() throws Exception {
    CompletableFuture<Void> stuck = new CompletableFuture<>();
    CompletableFuture<Event> dropped = new CompletableFuture<>();
    List<String> seen = new ArrayList<>();
    EventQueue queue =
        new EventQueue(
            List.of(
                event -> {
                  stuck.join();
                  if (event.kind() == Event.Kind.DROPPED) {
                    dropped.complete(event);
                  } else {
                    seen.add(event.target());
                  }
                }));

    for (int i = 0; i < 25_000; i++) {
      queue.post(new Event(Event.Kind.EXEC, 1, "" + i, Map.of()));
    }
    stuck.complete(null);

    int missed = Integer.parseInt(dropped.get(30, TimeUnit.SECONDS).target());
    assertThat(seen).hasSize(25_000 - missed).startsWith("0").endsWith("" + (seen.size() - 1));
  }
}
