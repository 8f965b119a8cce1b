package dev.fence.net.dial;

import dev.fence.rules.host.Host;
import dev.fence.task.Background;
import dev.fence.task.Log;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;

/** Looks names up off the event loop, a few at a time. Used on the event loop alone. */
public final class Lookups {
  private static final Log LOG = Log.of(Lookups.class);
  private static final int MAX_THREADS = 32;
  private static final int MAX_WAITING = 10_000;

  private final Map<String, CompletableFuture<List<InetAddress>>> open = new HashMap<>();
  private final Queue<Runnable> waiting = new ArrayDeque<>();
  private final Function<String, List<InetAddress>> resolver;
  private final Consumer<Runnable> onLoop;
  private int threads;

  Lookups(Function<String, List<InetAddress>> resolver, Consumer<Runnable> onLoop) {
    this.resolver = resolver;
    this.onLoop = onLoop;
  }

  /** Asks the JVM's resolver, which blocks. An unknown name has no addresses. */
  public static List<InetAddress> system(String name) {
    try {
      return List.of(InetAddress.getAllByName(name));
    } catch (UnknownHostException unknown) {
      return List.of();
    }
  }

  /** Returns a future that completes on the event loop, with no address if none was found. */
  CompletableFuture<List<InetAddress>> find(Host host) {
    if (host.address() != null) {
      return CompletableFuture.completedFuture(List.of(host.address()));
    }
    if (host.isLocalName()) {
      return CompletableFuture.completedFuture(
          List.of(system("127.0.0.1").get(0), system("::1").get(0)));
    }
    if (waiting.size() >= MAX_WAITING) {
      return CompletableFuture.completedFuture(List.of());
    }
    return open.computeIfAbsent(host.text(), this::enqueue);
  }

  private CompletableFuture<List<InetAddress>> enqueue(String name) {
    CompletableFuture<List<InetAddress>> found = new CompletableFuture<>();
    waiting.add(
        () -> {
          List<InetAddress> addresses = resolve(name);
          onLoop.accept(
              () -> {
                threads--;
                open.remove(name);
                startNext();
                found.complete(addresses);
              });
        });
    startNext();
    return found;
  }

  private List<InetAddress> resolve(String name) {
    try {
      return resolver.apply(name);
    } catch (RuntimeException failure) {
      LOG.debug("A lookup failed", failure);
      return List.of();
    }
  }

  private void startNext() {
    if (threads < MAX_THREADS && !waiting.isEmpty()) {
      threads++;
      Background.run(waiting.remove());
    }
  }

  /** Drops the lookups that have not started. */
  void stop() {
    waiting.clear();
  }
}
