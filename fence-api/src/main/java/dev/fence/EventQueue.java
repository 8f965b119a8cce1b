package dev.fence;

import dev.fence.task.Listeners;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Hands events to their listeners in order, and tells them how many they were too slow for. */
final class EventQueue {
  private static final int MAX_WAITING = 10_000;

  private final List<Consumer<? super Event>> listeners;
  private final List<Consumer<? super Event>> afterwards = List.of(event -> delivered());
  private final Listeners calls = new Listeners();
  private final int room;
  private int waiting;
  private long dropped;

  EventQueue(List<Consumer<? super Event>> listeners) {
    this.listeners = listeners;
    // Listeners has a bound of its own, beyond which it drops calls uncounted.
    room = Math.min(MAX_WAITING, Listeners.MAX_WAITING / (listeners.size() + 1) - 2);
  }

  synchronized void post(Event event) {
    if (waiting >= room || dropped > 0) {
      dropped++;
    } else {
      enqueue(event);
    }
  }

  private void enqueue(Event event) {
    waiting++;
    calls.post(listeners, event);
    calls.post(afterwards, event);
  }

  private synchronized void delivered() {
    if (--waiting <= room / 2 && dropped > 0) {
      enqueue(new Event(Event.Kind.DROPPED, 0, Long.toString(dropped), Map.of("count", dropped)));
      dropped = 0;
    }
  }

  /** Waits briefly for the events so far, so that a prompt listener has seen everything. */
  void catchUp() throws InterruptedException {
    calls.catchUp();
  }
}
