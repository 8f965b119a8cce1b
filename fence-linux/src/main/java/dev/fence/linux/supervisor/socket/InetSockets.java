package dev.fence.linux.supervisor.socket;

import dev.fence.Violation;
import dev.fence.linux.dns.Names;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.SockAddr;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import dev.fence.linux.network.ConnectRedirector;
import dev.fence.linux.network.NameService;
import dev.fence.linux.network.OwnPorts;
import dev.fence.linux.network.Socket;
import dev.fence.linux.process.TrappedCall;
import dev.fence.policy.Verdict;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Routes a command's TCP and UDP: to its own ports, to the name service, or to the gateway. */
public final class InetSockets {
  private static final int MAX_PENDING_BINDS = 4096;

  /** For AI_ADDRCONFIG, musl finds out which families work by connecting to this loopback port. */
  private static final int ADDRCONFIG_PORT = 65_535;

  private final boolean sharedNetwork;
  private final OwnPorts ports;
  private final ConnectRedirector gateway;
  private final NameService names;
  private final Set<Integer> exposed;

  /** What the command asked for, for TCP sockets that are bound but do not listen yet. */
  private final Map<Long, InetSocketAddress> asked = new LinkedHashMap<>();

  public InetSockets(
      boolean sharedNetwork,
      OwnPorts ports,
      ConnectRedirector gateway,
      NameService names,
      Set<Integer> exposed) {
    this.sharedNetwork = sharedNetwork;
    this.ports = ports;
    this.gateway = gateway;
    this.names = names;
    this.exposed = exposed;
  }

  NameService names() {
    return names;
  }

  long bind(Socket socket, InetSocketAddress wanted) {
    boolean foreign =
        !wanted.getAddress().isLoopbackAddress() && !wanted.getAddress().isAnyLocalAddress();
    if (foreign && !isThisMachine(wanted.getAddress())) {
      return -Errno.EADDRNOTAVAIL;
    }
    if (sharedNetwork && wouldShareWithHost(socket, wanted)) {
      return -Errno.EADDRINUSE;
    }
    // Programs bind what their own host name resolves to, and get loopback for it.
    boolean narrowed =
        foreign
            || (sharedNetwork && !socket.isDatagram() && wanted.getAddress().isAnyLocalAddress());
    InetAddress loopback = socket.isOnlyIpv6() ? SockAddr.LOOPBACK6 : SockAddr.LOOPBACK;
    InetAddress address = narrowed ? loopback : wanted.getAddress();
    int result = bindTo(socket, address, wanted.getPort());
    if (result == -Errno.EADDRINUSE
        && sharedNetwork
        && isExposedAndFree(socket, wanted.getPort())) {
      result = bindBesideTheHost(socket, address, wanted.getPort());
    }
    if (result == 0) {
      int port = wanted.getPort() == 0 ? socket.localAddress().getPort() : wanted.getPort();
      noteBound(socket, new InetSocketAddress(wanted.getAddress(), port));
    }
    return result;
  }

  private static int bindTo(Socket socket, InetAddress address, int port) {
    return Net.bind(
        socket.fd(), SockAddr.inet(socket.family(), new InetSocketAddress(address, port)));
  }

  private boolean isExposedAndFree(Socket socket, int port) {
    return !socket.isDatagram()
        && exposed.contains(port)
        && ports.on(true, port).stream()
            .noneMatch(own -> socket.isOnlyIpv6() ? own.v6() : own.v4());
  }

  /** An exposed port is taken by our own listener. Another loopback address keeps its number. */
  private static int bindBesideTheHost(Socket socket, InetAddress address, int port) {
    Random random = ThreadLocalRandom.current();
    byte[] other = {
      127,
      (byte) (1 + random.nextInt(127)),
      (byte) random.nextInt(),
      (byte) (1 + random.nextInt(254))
    };
    return address instanceof Inet4Address && bindTo(socket, SockAddr.address(other), port) == 0
        ? 0
        : bindTo(socket, address, 0);
  }

  /** These options would let the command join a service of the host on its port. */
  private boolean wouldShareWithHost(Socket socket, InetSocketAddress wanted) {
    boolean shares =
        Net.option(socket.fd(), Net.SOL_SOCKET, Net.SO_REUSEPORT) == 1
            || (socket.isDatagram()
                && Net.option(socket.fd(), Net.SOL_SOCKET, Net.SO_REUSEADDR) == 1);
    int port = wanted.getPort();
    if (!shares
        || port == 0
        || exposed.contains(port)
        || !ports.on(!socket.isDatagram(), port).isEmpty()) {
      return false;
    }
    try {
      Sys.close(Net.serve(socket.type(), SockAddr.inet(socket.family(), wanted)));
      return false;
    } catch (Errno e) {
      return e.number == Errno.EADDRINUSE;
    }
  }

  private void noteBound(Socket socket, InetSocketAddress address) {
    if (socket.isDatagram()) {
      ports.add(socket, address);
      return;
    }
    if (asked.size() >= MAX_PENDING_BINDS) {
      asked.remove(asked.keySet().iterator().next());
    }
    asked.put(socket.inode(), address);
  }

  long listen(Socket socket, int backlog) {
    if (socket.isDatagram()) {
      return -Errno.EOPNOTSUPP;
    }
    if (socket.localAddress().getPort() == 0) {
      Errno.check(bind(socket, socket.localAddress()));
    }
    long result = Sys.call(Syscall.LISTEN, socket.fd(), backlog);
    InetSocketAddress address = asked.remove(socket.inode());
    if (result == 0 && (address != null || !ports.knows(socket))) {
      address = address != null ? address : socket.localAddress();

      ports.add(socket, address);
    }
    return result;
  }

  long connect(TrappedCall call, Socket socket, InetSocketAddress named) {
    InetSocketAddress to = withoutWildcard(named);
    boolean local = isLoopback(to);
    if (to.getAddress().equals(SockAddr.LOOPBACK) && gateway.isProxyPort(to.getPort())) {
      return gateway.connectToProxy(call, socket);
    }
    InetSocketAddress own = ownRoute(true, to);
    if (own != null) {
      return socket.connect(socket.formOf(own));
    }
    if (names.takesStream(to)) {
      return gateway.connectTo(call, socket, names::serveStream);
    }
    String host = names.hostFor(to);
    // The command is only looking for its own server: under its other address, or after its end.
    if (local
        && (ports.everListenedOn(to.getPort()) || exposed.contains(to.getPort()))
        && (!gateway.mayReach(host, to.getPort()) || !ports.on(true, to.getPort()).isEmpty())) {
      return -Errno.ECONNREFUSED;
    }
    return gateway.connect(
        call, socket, host, to.getPort(), local ? Errno.ECONNREFUSED : Errno.EPERM);
  }

  long connectDatagram(TrappedCall call, Socket socket, SockAddr named) {
    InetSocketAddress to = withoutWildcard(named.toInet());
    InetSocketAddress route = datagramRoute(socket, to);
    if (route == null && isLoopback(to) && to.getPort() == ADDRCONFIG_PORT) {
      route = names.routeFor(to);
    }
    if (route != null) {
      long result = socket.connect(socket.formOf(route));
      noteAutoBound(socket);
      noteIfDiverted(socket, new byte[0], named, route);
      return result;
    }
    // getaddrinfo connects to each of its answers, to sort them, and sends nothing.
    String host = names.hostFor(to);
    boolean sorting =
        to.getAddress().isLoopbackAddress()
            || to.getPort() == 0
            || !host.equals(to.getAddress().getHostAddress());
    return sorting ? -Errno.ENETUNREACH : refuseDatagram(call, to);
  }

  /** Judges a datagram's address, and has the sender send it where that leads. */
  long send(
      TrappedCall call,
      Socket socket,
      SockAddr named,
      byte[] data,
      ToLongFunction<SockAddr> sender) {
    InetSocketAddress to = withoutWildcard(named.toInet());
    InetSocketAddress route = datagramRoute(socket, to);
    if (route == null) {
      return refuseDatagram(call, to);
    }
    long result = sender.applyAsLong(socket.formOf(route));
    noteAutoBound(socket);
    noteIfDiverted(socket, data, named, route);
    return result;
  }

  private void noteIfDiverted(
      Socket socket, byte[] query, SockAddr named, InetSocketAddress route) {
    if (named.toInet().getPort() == NameService.PORT && !route.equals(named.toInet())) {
      names.noteDiverted(socket, query, named);
    }
  }

  private void noteAutoBound(Socket socket) {
    if (sharedNetwork && !ports.knows(socket) && socket.localAddress().getPort() != 0) {
      ports.add(socket, socket.localAddress());
    }
  }

  private @Nullable InetSocketAddress datagramRoute(Socket socket, InetSocketAddress to) {
    InetSocketAddress own = ownRoute(false, to);
    if (own != null) {
      return own;
    }
    if (to.getPort() == NameService.PORT) {
      names.expectQueries(socket);
      return names.routeFor(to);
    }
    boolean contained = !sharedNetwork && isLoopback(to);
    return contained && (socket.family() == Net.AF_INET6 || to.getAddress() instanceof Inet4Address)
        ? to
        : null;
  }

  private long refuseDatagram(TrappedCall call, InetSocketAddress to) {
    String host = names.hostFor(to);
    boolean local = isLoopback(to);
    String target = (host.contains(":") ? "[" + host + "]" : host) + ":" + to.getPort();
    Verdict verdict = Verdict.forbid("default (no UDP)", "only TCP can be allowed");
    return call.refuse(
        local ? Violation.Kind.PORT : Violation.Kind.HOST, "send", target, verdict, Errno.EPERM);
  }

  private @Nullable InetSocketAddress ownRoute(boolean tcp, InetSocketAddress to) {
    InetAddress address = to.getAddress();
    if (Names.isStandIn(address)) {
      return null;
    }
    for (OwnPorts.Entry own : ports.on(tcp, to.getPort())) {
      if (own.actual().equals(to)
          || (own.accepts(address) && (address.isLoopbackAddress() || isThisMachine(address)))) {
        return own.route(address);
      }
    }
    return null;
  }

  /** A stand-in lies in 127/8 too, but means an outside host. */
  private static boolean isLoopback(InetSocketAddress to) {
    return to.getAddress().isLoopbackAddress() && !Names.isStandIn(to.getAddress());
  }

  private static InetSocketAddress withoutWildcard(InetSocketAddress address) {
    InetAddress loopback =
        address.getAddress() instanceof Inet4Address ? SockAddr.LOOPBACK : SockAddr.LOOPBACK6;
    return address.getAddress().isAnyLocalAddress()
        ? new InetSocketAddress(loopback, address.getPort())
        : address;
  }

  private static boolean isThisMachine(InetAddress address) {
    try {
      return NetworkInterface.getByInetAddress(address) != null;
    } catch (SocketException e) {
      return false;
    }
  }
}
