package dev.fence.net;

import dev.fence.Connection.Outcome;
import dev.fence.net.channel.OpenChannels;
import dev.fence.net.channel.PullChannel;
import dev.fence.net.channel.Timeouts;
import dev.fence.net.channel.Transport;
import dev.fence.net.channel.Tunnel;
import dev.fence.net.dial.DialAttempt;
import dev.fence.net.dial.Dialer;
import dev.fence.net.dial.Lookups;
import dev.fence.net.http.Route;
import dev.fence.spi.Egress;
import dev.fence.task.Log;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.SocketChannel;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/**
 * Carries the connections of one command or one proxy, all on one event loop. Thread-safe, and only
 * {@link #close} blocks. It takes connected channels that are not registered, and closes them; no
 * channel may be handed to it once {@code close} has been called.
 */
public final class ConnectionBroker implements AutoCloseable {
  private static final Log LOG = Log.of(ConnectionBroker.class);

  /** How long closing in a hurry waits for a slow host to take what the command left behind. */
  private static final Duration DELIVERY = Duration.ofSeconds(2);

  /** How long it otherwise waits for a host that takes nothing. */
  private static final Duration STALL = Duration.ofSeconds(10);

  /** How long closing waits for a connection to be made, for which such data may be waiting. */
  private static final Duration LAST_DIAL = Duration.ofMillis(300);

  /** A socket that has been silent this long has no data on its way through the kernel. */
  private static final Duration SILENCE = Duration.ofMillis(50);

  private final Transport.Loop lease;
  private final EventLoop loop;
  private final Timeouts timeouts;
  private final OpenChannels wires;
  private final Dialer dialer;
  private final Egress egress;
  private boolean closed;

  /** Starts a gateway that looks names up as the JVM does. */
  public ConnectionBroker(Transport transport, Egress egress, Timeouts timeouts) {
    this(transport, egress, timeouts, Lookups::system);
  }

  ConnectionBroker(
      Transport transport,
      Egress egress,
      Timeouts timeouts,
      Function<String, List<InetAddress>> resolver) {
    this.timeouts = timeouts;
    this.egress = egress;
    lease = transport.acquire();
    loop = lease.events();
    wires = new OpenChannels(transport, loop);
    dialer = new Dialer(egress, timeouts.connect(), loop, wires, resolver, this::post);
  }

  /** Serves a client that speaks the HTTP proxy protocol or SOCKS5. */
  public void serveProxyClient(SocketChannel client) {
    loop.execute(() -> Greeting.await(wires.adopt(client, true), dialer, timeouts));
  }

  /**
   * Judges a host and connects to it. The future completes on the event loop, never exceptionally.
   * The link must then be joined or abandoned.
   */
  public CompletableFuture<DialAttempt> dial(String host, int port, long pid, String process) {
    DialAttempt.Request request = new DialAttempt.Request(host, port, pid, process);
    return CompletableFuture.completedFuture(request)
        .thenComposeAsync(asked -> dialer.dial(asked, Dialer.Traffic.BYTES), loop);
  }

  /** Relays between a client and a link, or resets the client if the link has no connection. */
  public void join(DialAttempt link, SocketChannel client) {
    loop.execute(
        () -> {
          PullChannel wire = wires.adopt(client, true);
          if (link.outcome() == Outcome.CONNECTED) {
            new Route(dialer, link, timeouts).join(wire);
          } else {
            wire.reset();
          }
        });
  }

  /** Closes a link that no client will use. */
  public void abandon(DialAttempt link) {
    post(link::abandon);
  }

  /** Relays between a visitor from the host and a service of the command, judging nothing. */
  public void forward(SocketChannel visitor, SocketChannel service) {
    loop.execute(
        () -> Tunnel.join(wires.adopt(visitor, false), wires.adopt(service, true), Duration.ZERO));
  }

  EventLoop loop() {
    return loop;
  }

  void listensOn(int port) {
    loop.execute(() -> dialer.listensOn(port));
  }

  /** Runs a task on the event loop, unless that has ended and with it all that the task is for. */
  private void post(Runnable task) {
    try {
      loop.execute(task);
    } catch (RejectedExecutionException ended) {
      LOG.debug("An answer came after its gateway had closed", ended);
    }
  }

  /**
   * Delivers what clients have already sent, for a bounded time, and closes every connection.
   * Returns once each has been reported.
   */
  @Override
  public void close() {
    close(() -> true);
  }

  /** Closes likewise, but unless in a hurry goes on delivering for as long as hosts take data. */
  public synchronized void close(BooleanSupplier inHurry) {
    if (closed) {
      return;
    }
    closed = true;
    CompletableFuture<Void> done = new CompletableFuture<>();
    loop.execute(
        () -> {
          dialer.cancelQuestions();
          wires.touch();
          drain(System.nanoTime(), false, inHurry, done);
        });
    done.join();
    try {
      lease.release();
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** The loop must look at its sockets once more after they were busy, in case it was held up. */
  private void drain(
      long startNanos, boolean wasBusy, BooleanSupplier inHurry, CompletableFuture<Void> done) {
    Duration waited = Duration.ofNanos(System.nanoTime() - startNanos);
    if (waited.compareTo(LAST_DIAL) > 0) {
      dialer.close();
    }
    boolean patient =
        waited.compareTo(DELIVERY) < 0 || (!inHurry.getAsBoolean() && !wires.isStalled(STALL));
    boolean busy = dialer.isDialing() || wires.isDelivering(SILENCE);
    if (patient && (busy || wasBusy)) {
      var unused =
          loop.schedule(() -> drain(startNanos, busy, inHurry, done), 1, TimeUnit.MILLISECONDS);
      return;
    }
    try {
      dialer.close();
      wires.undelivered().forEach(destination -> DialAttempt.reportLoss(egress, destination));
      wires.closeAll();
    } finally {
      // Closing queues the last events of each channel, which have to run first.
      loop.execute(() -> done.complete(null));
    }
  }
}
