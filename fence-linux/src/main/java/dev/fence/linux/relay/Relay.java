package dev.fence.linux.relay;

import dev.fence.Connection;
import dev.fence.Violation;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.Sys;
import dev.fence.net.ConnectionBroker;
import dev.fence.net.channel.Timeouts;
import dev.fence.net.channel.Transport;
import dev.fence.net.dial.DialAttempt;
import dev.fence.policy.Verdict;
import dev.fence.spi.Egress;
import dev.fence.spi.Refusal;
import dev.fence.task.Background;
import dev.fence.task.Log;
import io.netty.channel.epoll.EpollEventLoopGroup;
import io.netty.channel.epoll.EpollSocketChannel;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The connections of one command. Every descriptor is a connected, non-blocking TCP socket, of any
 * network namespace, and passes to the relay. Thread-safe, and only {@link #close} blocks.
 */
public final class Relay {
  private static final Log LOG = Log.of(Relay.class);

  /** The outcome of {@link #dial}, to be either joined or abandoned. */
  public interface Dial {
    /** Returns how the attempt ended. */
    Connection.Outcome outcome();

    /** Relays between the host and this socket, or resets the socket if the attempt failed. */
    void join(int fd);

    /** Closes the connection to the host, if there is one. */
    void abandon();
  }

  /** Loaded on a background thread: Netty's classes and native library take a while. */
  private static final class Epoll {
    static {
      EpollLibrary.prepare();
    }

    static final Transport TRANSPORT =
        new Transport(
            threads -> new EpollEventLoopGroup(1, threads),
            () -> HalfClosedWrites.mend(new EpollSocketChannel()),
            new PipeSplicer());
  }

  /** Completes once the gateway has started and every call so far has been passed to it. */
  private CompletableFuture<Optional<ConnectionBroker>> calls;

  private boolean closed;

  /** Starts the relay in the background. Calls wait their turn meanwhile. */
  public Relay(Egress egress) {
    calls = CompletableFuture.supplyAsync(() -> start(egress), Background::run);
  }

  private static Optional<ConnectionBroker> start(Egress egress) {
    try {
      return Optional.of(new ConnectionBroker(Epoll.TRANSPORT, egress, Timeouts.DEFAULT));
    } catch (RuntimeException | LinkageError failure) {
      LOG.warn("The relay did not start", failure);
      Verdict verdict =
          Verdict.forbid(
              "a failure to start the relay (" + failure + ")",
              "give all of Netty's jars one version (import netty-bom), or, if the temp folder is"
                  + " mounted noexec, set io.netty.native.workdir to another");
      egress.refusals().accept(Refusal.of(Violation.Kind.FAILURE, "call", "connect", verdict));
      return Optional.empty();
    }
  }

  /** Serves a client of the HTTP or SOCKS5 proxy. */
  public void serveProxyClient(int fd) {
    call(gateway -> gateway.serveProxyClient(toCommand(fd)), () -> discard(fd));
  }

  /**
   * Judges a name or an IP literal, reports a refusal, and connects. The future never completes
   * exceptionally, and does so on a thread that must not be blocked.
   */
  public CompletableFuture<Dial> dial(String host, int port, long pid, String process) {
    CompletableFuture<Dial> result = new CompletableFuture<>();
    call(
        gateway -> {
          var unused =
              gateway
                  .dial(host, port, pid, process)
                  .whenComplete((link, failure) -> result.complete(new Dialed(link)));
        },
        () -> result.complete(new Dialed(null)));
    return result;
  }

  /** Relays between a visitor of an exposed port and the service inside, judging nothing. */
  public void forward(int hostFd, int insideFd) {
    call(
        gateway -> gateway.forward(channelOf(hostFd), toCommand(insideFd)),
        () -> {
          discard(hostFd);
          discard(insideFd);
        });
  }

  /**
   * Delivers what the command had already sent or reports its loss, and closes everything. Returns
   * once every connection has been reported.
   */
  public void close(BooleanSupplier inHurry) {
    CompletableFuture<Optional<ConnectionBroker>> last;
    synchronized (this) {
      closed = true;
      last = calls;
    }
    last.join().ifPresent(gateway -> gateway.close(inHurry));
  }

  private synchronized void call(Consumer<ConnectionBroker> action, Runnable withoutGateway) {
    if (closed) {
      withoutGateway.run();
      return;
    }
    calls =
        calls.thenApply(
            gateway -> {
              try {
                gateway.ifPresentOrElse(action, withoutGateway);
              } catch (RuntimeException failure) {
                LOG.warn("The relay could not take a connection", failure);
                withoutGateway.run();
              }
              return gateway;
            });
  }

  /**
   * Loopback has no congestion, and a host's default of BBR would pace it with timers. Reno is the
   * one algorithm that every kernel has and allows.
   */
  private static EpollSocketChannel toCommand(int fd) {
    Net.setCongestionControl(fd, "reno");
    return channelOf(fd);
  }

  private static EpollSocketChannel channelOf(int fd) {
    return HalfClosedWrites.mend(new EpollSocketChannel(fd));
  }

  private static void discard(int fd) {
    Sys.close(fd);
  }

  private final class Dialed implements Dial {
    /** Null if there was no gateway to try. */
    private final @Nullable DialAttempt link;

    Dialed(@Nullable DialAttempt link) {
      this.link = link;
    }

    @Override
    public Connection.Outcome outcome() {
      return link == null ? Connection.Outcome.FAILED : link.outcome();
    }

    @Override
    public void join(int fd) {
      DialAttempt joined = link;
      if (joined == null) {
        discard(fd);
      } else {
        call(gateway -> gateway.join(joined, toCommand(fd)), () -> discard(fd));
      }
    }

    @Override
    public void abandon() {
      DialAttempt abandoned = link;
      if (abandoned != null) {
        call(gateway -> gateway.abandon(abandoned), () -> {});
      }
    }
  }
}
