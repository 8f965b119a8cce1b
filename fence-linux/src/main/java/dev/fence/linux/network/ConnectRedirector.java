package dev.fence.linux.network;

import static java.util.Objects.requireNonNull;

import dev.fence.Connection;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.EventLoop;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import dev.fence.linux.process.TrappedCall;
import dev.fence.linux.relay.Relay;
import dev.fence.policy.Verdict;
import dev.fence.spi.Egress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Carries a command's allowed connections. Its socket is connected to a listener of ours, and what
 * that accepts is joined to the real host, or to the proxy.
 *
 * <p>The real host is dialled first, so that a failure there is a failure of connect().
 */
public final class ConnectRedirector implements AutoCloseable {
  private static final int MAX_PENDING = 4096;

  /** How long a non-blocking connect may be held up in the hope of a prompt outcome. */
  private static final long HOLD_MILLIS = 300;

  /** Longer than the kernel goes on sending SYNs. */
  private static final long PAIRING_MILLIS = 140_000;

  /**
   * A dial that takes this long is to a far host, not to a mock that may have just been stopped.
   */
  private static final long FAR_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

  private static final int SUCCESSES_TO_TRUST = 3;
  private static final int MAX_TRUSTED = 1024;

  /** No packet on loopback has this time to live, so a socket that demands it hears nothing. */
  private static final int DEAF = 255;

  private record Pairing(IntConsumer onAccept, Runnable onExpiry, long since) {}

  private final Egress egress;
  private final EventLoop loop;
  private final CallerSockets sockets;
  private final boolean servesStrangers;
  private final Set<Integer> proxyPorts = new HashSet<>();
  private final List<Acceptor> listeners = new ArrayList<>();
  private final Map<InetSocketAddress, Pairing> pairings = new HashMap<>();
  private final Set<Attempt> attempts = new HashSet<>();
  private final Map<String, Integer> farSuccesses = new HashMap<>();
  private @Nullable InetSocketAddress address;
  private @Nullable Relay relay;

  /**
   * Prepares for one command.
   *
   * @param servesStrangers whether only the command can reach the listeners, so that a connection
   *     that the supervisor did not make is still its
   */
  ConnectRedirector(Egress egress, EventLoop loop, CallerSockets sockets, boolean servesStrangers) {
    this.egress = egress;
    this.loop = loop;
    this.sockets = sockets;
    this.servesStrangers = servesStrangers;
  }

  /** Takes ownership of a listening socket. */
  void serve(int fd) {
    listeners.add(new Acceptor(loop, fd, this::accepted));
    if (address == null) {
      address = Net.localAddress(fd).toInet();
      expirePairings();
    }
  }

  /** Makes a loopback port lead to the proxy. */
  void addProxyPort(int port) {
    proxyPorts.add(port);
  }

  public boolean isProxyPort(int port) {
    return proxyPorts.contains(port);
  }

  public boolean mayReach(String host, int port) {
    return egress.hosts().check(host, port).allowed();
  }

  /** Returns the relay, which starts Netty when it is first needed. */
  Relay relay() {
    if (relay == null) {
      relay = new Relay(egress);
    }
    return relay;
  }

  public long connectToProxy(Socket socket) {
    return link(socket, fd -> relay().serveProxyClient(fd), () -> {});
  }

  public long connect(TrappedCall call, Socket socket, String host, int port, int errnoIfDenied) {
    Verdict verdict = egress.screen(host, port);
    String process = call.processName();
    call.revalidate();
    if (!verdict.allowed()) {
      egress.refused(host, port, verdict, call.process(), process);
      return -errnoIfDenied;
    }
    if (attempts.size() + pairings.size() >= MAX_PENDING) {
      return -Errno.EAGAIN;
    }
    Relay started = relay();
    Socket held = socket.duplicate();
    new Attempt(call, held, host + ":" + port, errnoIfDenied)
        .await(started.dial(host, port, call.process(), process));
    return TrappedCall.DEFERRED;
  }

  /** Connects a socket to our listener, and says what to do with the other end. */
  private long link(Socket socket, IntConsumer onAccept, Runnable onExpiry) {
    long result = socket.connect(socket.formOf(requireNonNull(address)));
    if (result != 0 && result != -Errno.EINPROGRESS && result != TrappedCall.RETRY) {
      onExpiry.run();
      return result;
    }
    Pairing replaced =
        pairings.put(socket.localAddress(), new Pairing(onAccept, onExpiry, System.nanoTime()));
    if (replaced != null) {
      replaced.onExpiry.run();
    }
    if (result != TrappedCall.RETRY) {
      sockets.release(socket);
    }
    return result;
  }

  private void accepted(Net.Accepted connection) {
    Pairing pairing = pairings.remove(connection.peer().toInet());
    if (pairing != null) {
      pairing.onAccept.accept(connection.fd());
    } else if (servesStrangers) {
      relay().serveProxyClient(connection.fd());
    } else {
      Sys.close(connection.fd());
    }
  }

  private void expirePairings() {
    for (Iterator<Pairing> all = pairings.values().iterator(); all.hasNext(); ) {
      Pairing pairing = all.next();
      if (System.nanoTime() - pairing.since > TimeUnit.MILLISECONDS.toNanos(PAIRING_MILLIS)) {
        all.remove();
        pairing.onExpiry.run();
      }
    }
    loop.after(PAIRING_MILLIS, this::expirePairings);
  }

  /** One connect() whose real host is being dialled. */
  private final class Attempt {
    private final TrappedCall call;
    private final Socket socket;
    private final String destination;
    private final int errnoIfDenied;
    private final long start = System.nanoTime();
    private boolean answered;
    private boolean stalled;
    private @Nullable InetSocketAddress source;

    Attempt(TrappedCall call, Socket socket, String destination, int errnoIfDenied) {
      this.call = call;
      this.socket = socket;
      this.destination = destination;
      this.errnoIfDenied = errnoIfDenied;
    }

    void await(CompletableFuture<Relay.Dial> dial) {
      attempts.add(this);
      var unused = dial.thenAccept(done -> loop.post(() -> finish(done)));
      if (socket.isBlocking()) {
        return;
      }
      if (farSuccesses.getOrDefault(destination, 0) >= SUCCESSES_TO_TRUST) {
        // Holding each of an event loop's connects for a round trip would run them one by one.
        answerEarly(dial);
      } else {
        loop.after(HOLD_MILLIS, () -> stall(dial));
      }
    }

    /** Leaves the socket connecting until the dial ends, and then the kernel's next SYN. */
    private void stall(CompletableFuture<Relay.Dial> dial) {
      if (!answered && !dial.isDone()) {
        stalled = true;
        Net.setOption(socket.fd(), Net.IPPROTO_IP, Net.IP_MINTTL, DEAF);
        answerEarly(dial);
      }
    }

    private void answerEarly(CompletableFuture<Relay.Dial> dial) {
      answered = true;
      long result =
          link(
              socket,
              fd -> whenDone(dial, done -> done.join(fd)),
              () -> whenDone(dial, Relay.Dial::abandon));
      source = socket.localAddress();
      call.reply(result);
    }

    private void finish(Relay.Dial dial) {
      boolean connected = dial.outcome() == Connection.Outcome.CONNECTED;
      noteOutcome(connected);
      attempts.remove(this);
      try (socket) {
        if (stalled) {
          Net.setOption(socket.fd(), Net.IPPROTO_IP, Net.IP_MINTTL, 0);
        }
        if (stalled && !connected) {
          pairings.remove(source);
          Sys.call(Syscall.SHUTDOWN, socket.fd(), Net.SHUT_RDWR); // fails the pending connect
        } else if (!answered) {
          answered = true;
          call.reply(answerWith(dial));
        }
      }
    }

    private long answerWith(Relay.Dial dial) {
      if (!call.isWaiting()) {
        dial.abandon();
        return -Errno.ESRCH;
      }
      return switch (dial.outcome()) {
        case CONNECTED -> link(socket, dial::join, dial::abandon);
        case DENIED -> -errnoIfDenied;
        case TIMED_OUT -> -Errno.ETIMEDOUT;
        case FAILED -> -Errno.ECONNREFUSED;
      };
    }

    private void noteOutcome(boolean connected) {
      if (!connected || System.nanoTime() - start < FAR_NANOS) {
        farSuccesses.remove(destination);
      } else if (farSuccesses.size() < MAX_TRUSTED) {
        farSuccesses.merge(destination, 1, Integer::sum);
      }
    }
  }

  private static void whenDone(CompletableFuture<Relay.Dial> dial, Consumer<Relay.Dial> action) {
    var unused = dial.thenAccept(action);
  }

  @Override
  public void close() {
    // The command may have sent something and ended before its connection was even accepted.
    listeners.forEach(Acceptor::drainAndClose);
    attempts.forEach(attempt -> attempt.socket.close());
    if (relay != null) {
      relay.close();
    }
  }
}
