package dev.fence.linux.network;

import static java.util.Objects.requireNonNull;

import dev.fence.Connection;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.EventLoop;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.SockAddr;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.process.TrappedCall;
import dev.fence.linux.relay.Relay;
import dev.fence.policy.Verdict;
import dev.fence.spi.Egress;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Carries a command's allowed connections. Its socket is connected to one of ours, which is joined
 * to the real host, the proxy or the name service.
 *
 * <p>The socket stays connecting while the real host is dialled, so that a failure there is a
 * failure of connect().
 */
public final class ConnectRedirector implements AutoCloseable {
  private static final int MAX_PENDING = 4096;
  private static final long SETTLE_MILLIS = 1;

  /** A service in this JVM, which needs no dialling. */
  private record OwnService(IntConsumer server) implements Relay.Dial {
    @Override
    public Connection.Outcome outcome() {
      return Connection.Outcome.CONNECTED;
    }

    @Override
    public void join(int fd) {
      server.accept(fd);
    }

    @Override
    public void abandon() {}
  }

  private final Egress egress;
  private final EventLoop loop;
  private final CallerSockets sockets;
  private final InsideSockets inside;
  private final boolean ownNetwork;
  private final Set<Integer> proxyPorts = new HashSet<>();
  private final List<Acceptor> listeners = new ArrayList<>();
  private final Set<Attempt> attempts = new HashSet<>();
  private @Nullable InetSocketAddress address;
  private @Nullable Relay relay;
  private int started;
  private volatile boolean inHurry;

  /**
   * Prepares for one command.
   *
   * @param ownNetwork whether only the command can reach the listeners. Otherwise they only reserve
   *     their ports, and serve nobody
   */
  ConnectRedirector(
      Egress egress,
      EventLoop loop,
      CallerSockets sockets,
      InsideSockets inside,
      boolean ownNetwork) {
    this.egress = egress;
    this.loop = loop;
    this.sockets = sockets;
    this.inside = inside;
    this.ownNetwork = ownNetwork;
  }

  /** Takes ownership of the proxy's listening socket. */
  void serve(int fd) {
    listeners.add(new Acceptor(loop, fd, this::accepted));
    address = Net.localAddress(fd).toInet();
  }

  private void accepted(Net.Accepted connection) {
    if (ownNetwork) {
      relay().serveProxyClient(connection.fd());
    } else {
      Sys.close(connection.fd());
    }
  }

  /** Makes a loopback port lead to the proxy. */
  void addProxyPort(int port) {
    proxyPorts.add(port);
  }

  Set<Integer> proxyPorts() {
    return proxyPorts;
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

  public long connectToProxy(TrappedCall call, Socket socket) {
    if (!ownNetwork || address == null) {
      return connectTo(call, socket, fd -> relay().serveProxyClient(fd));
    }
    return socket.connect(socket.formOf(address));
  }

  /** Connects a socket to a service of ours, which takes ownership of the other end. */
  public long connectTo(TrappedCall call, Socket socket, IntConsumer server) {
    if (attempts.size() >= MAX_PENDING) {
      return -Errno.EAGAIN;
    }
    Attempt attempt = new Attempt(call, socket.duplicate(), Errno.ECONNREFUSED);
    attempt.dialled(new OwnService(server));
    inside.make(Net.AF_INET, attempt::hold);
    return TrappedCall.DEFERRED;
  }

  public long connect(TrappedCall call, Socket socket, String host, int port, int errnoIfDenied) {
    Verdict verdict = egress.screen(host, port);
    String process = call.processName();
    call.revalidate();
    if (!verdict.allowed()) {
      egress.refused(host, port, verdict, call.process(), process);
      return -errnoIfDenied;
    }
    if (attempts.size() >= MAX_PENDING) {
      return -Errno.EAGAIN;
    }
    Relay dialler = relay();
    Attempt attempt = new Attempt(call, socket.duplicate(), errnoIfDenied);
    CompletableFuture<Relay.Dial> dial = dialler.dial(host, port, call.process(), process);
    var unused = dial.thenAccept(done -> loop.post(() -> attempt.dialled(done)));
    inside.make(Net.AF_INET, attempt::hold);
    return TrappedCall.DEFERRED;
  }

  /** Closed connections keep their ports for a minute, so they are spread over many addresses. */
  private InetAddress nextAddress() {
    return SockAddr.address(new byte[] {127, 127, 0, (byte) (1 + Math.floorMod(started++, 254))});
  }

  /** One connect(), from the call until the command's socket is connected or refused. */
  private final class Attempt {
    private final TrappedCall call;
    private final Socket theirs;
    private final int errnoIfDenied;
    private @Nullable Socket ours;
    private @Nullable HeldConnection held;
    private Relay.@Nullable Dial dial;
    private boolean answered;

    Attempt(TrappedCall call, Socket theirs, int errnoIfDenied) {
      this.call = call;
      this.theirs = theirs;
      this.errnoIfDenied = errnoIfDenied;
      attempts.add(this);
    }

    /** Takes ownership of our end. */
    void hold(int fd) {
      if (fd < 0 || !attempts.contains(this)) {
        Sys.close(fd);
        abandon(-Errno.ENOBUFS);
        return;
      }
      ours = new Socket(fd, 0, Net.AF_INET, Net.SOCK_STREAM);
      if (theirs.isInUse()) {
        abandon(TrappedCall.RETRY); // Another thread has connected it meanwhile.
        return;
      }
      try {
        held = new HeldConnection(theirs, ours, nextAddress());
      } catch (Errno e) {
        abandon(-e.number);
        return;
      }
      if (theirs.isBlocking()) {
        await(new BlockedCall(theirs, Errno.EINPROGRESS));
      } else {
        answer(-Errno.EINPROGRESS);
      }
      advance();
    }

    /** A connect that is interrupted goes on in the background, as it does in the kernel. */
    private void await(BlockedCall blocked) {
      long result = answered ? 0 : blocked.interruption(call);
      if (result != 0) {
        answer(result);
      } else if (!answered) {
        loop.after(BlockedCall.POLL_MILLIS, () -> await(blocked));
      }
    }

    void dialled(Relay.Dial done) {
      dial = done;
      if (attempts.contains(this)) {
        advance();
      } else {
        done.abandon();
      }
    }

    private void advance() {
      if (held == null || dial == null) {
        return;
      }
      if (dial.outcome() == Connection.Outcome.CONNECTED) {
        held.accept();
        join(held, dial);
        return;
      }
      held.refuse();
      if (!answered) {
        theirs.disconnect();
      }
      abandon(
          switch (dial.outcome()) {
            case DENIED -> -errnoIfDenied;
            case TIMED_OUT -> -Errno.ETIMEDOUT;
            default -> -Errno.ECONNREFUSED;
          });
    }

    private void join(HeldConnection connection, Relay.Dial host) {
      if (connection.isPending()) {
        loop.after(SETTLE_MILLIS, () -> join(connection, host));
      } else if (connection.settle()) {
        host.join(requireNonNull(ours).fd());
        ours = null;
        sockets.release(theirs);
        // A second connect is what tells the socket that it is connected.
        answer(answered ? 0 : theirs.connectAgain());
        close();
      } else {
        abandon(-Errno.ECONNRESET);
      }
    }

    private void abandon(long result) {
      if (dial != null) {
        dial.abandon();
      }
      if (attempts.contains(this)) {
        answer(result);
        close();
      }
    }

    private void answer(long result) {
      if (!answered) {
        answered = true;
        call.reply(result);
      }
    }

    void close() {
      attempts.remove(this);
      theirs.close();
      if (ours != null) {
        ours.close();
      }
    }
  }

  /** Cuts short the wait for slow hosts to take what the command leaves behind. Thread-safe. */
  public void hurry() {
    inHurry = true;
  }

  @Override
  public void close() {
    // The command may have sent something and ended before its connection was even accepted.
    listeners.forEach(Acceptor::drainAndClose);
    List.copyOf(attempts).forEach(Attempt::close);
    if (relay != null) {
      relay.close(() -> inHurry);
    }
  }
}
