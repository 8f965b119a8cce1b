package dev.fence.linux.network;

import static java.util.Objects.requireNonNull;

import dev.fence.SandboxException;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.EventLoop;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.SockAddr;
import dev.fence.linux.kernel.Sys;
import dev.fence.spi.Launch;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Listens on the host for a command's exposed ports, and forwards each connection inside. */
final class ExposedPorts implements AutoCloseable {
  private static final long RETRY_MILLIS = 5;

  private record Visitor(int fd, InetSocketAddress inside) {}

  private final Map<Integer, InetSocketAddress> addresses = new ConcurrentHashMap<>();
  private final List<Acceptor> listeners = new ArrayList<>();
  private final Map<Visitor, Socket> connecting = new HashMap<>();
  private final EventLoop loop;
  private final ConnectRedirector gateway;
  private final @Nullable OwnPorts ports;
  private final InsideSockets sockets;

  /**
   * Prepares for one command.
   *
   * @param ports null if they are not known, because socket calls are not supervised
   */
  ExposedPorts(
      EventLoop loop, ConnectRedirector gateway, @Nullable OwnPorts ports, InsideSockets sockets) {
    this.loop = loop;
    this.gateway = gateway;
    this.ports = ports;
    this.sockets = sockets;
  }

  void open(Launch.ExposedPort port) {
    int fd;
    try {
      fd = Net.serve(Net.SOCK_STREAM, SockAddr.inet(port.host()));
    } catch (Errno e) {
      String where = port.host().getAddress().getHostAddress() + ":" + port.host().getPort();
      throw new SandboxException(
          SandboxException.Reason.FAILED,
          "Cannot expose port "
              + port.port()
              + " at "
              + where
              + ": "
              + e.getMessage()
              + ". Free that port, or choose another; exposeOnFreePort picks one.",
          e);
    }
    listeners.add(new Acceptor(loop, fd, connection -> accepted(connection.fd(), port.port())));
    addresses.put(port.port(), Net.localAddress(fd).toInet());
  }

  Map<Integer, InetSocketAddress> addresses() {
    return Collections.unmodifiableMap(addresses);
  }

  private void accepted(int fd, int port) {
    Optional<InetSocketAddress> inside =
        ports == null
            ? Optional.of(new InetSocketAddress(SockAddr.LOOPBACK, port))
            : ports.on(true, port).stream()
                .map(own -> own.route(own.v4() ? SockAddr.LOOPBACK : SockAddr.LOOPBACK6))
                .findFirst();
    if (inside.isEmpty()) {
      Sys.close(fd);
      return;
    }
    Visitor visitor = new Visitor(fd, inside.get());
    sockets.make(SockAddr.inet(inside.get()).family(), made -> begin(visitor, made));
  }

  private void begin(Visitor visitor, int fd) {
    if (fd < 0) {
      Sys.close(visitor.fd);
      return;
    }
    connecting.put(visitor, Socket.of(fd));
    connect(visitor);
  }

  private void connect(Visitor visitor) {
    Socket socket = requireNonNull(connecting.get(visitor));
    long result = socket.connect(SockAddr.inet(visitor.inside));
    if (result == -Errno.EINPROGRESS || result == -Errno.EALREADY) {
      loop.after(RETRY_MILLIS, () -> connect(visitor));
      return;
    }
    connecting.remove(visitor);
    if (result == 0) {
      gateway.relay().forward(visitor.fd, socket.fd());
    } else {
      socket.close();
      Sys.close(visitor.fd);
    }
  }

  @Override
  public void close() {
    listeners.forEach(Acceptor::close);
    connecting.keySet().forEach(visitor -> Sys.close(visitor.fd));
    connecting.values().forEach(Socket::close);
  }
}
