package dev.fence.linux.network;

import dev.fence.linux.dns.Names;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.EventLoop;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.SockAddr;
import dev.fence.linux.kernel.Sys;
import dev.fence.spi.Egress;
import java.net.InetSocketAddress;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Answers the command's DNS queries, whichever server they were meant for. */
public final class NameService implements AutoCloseable {
  public static final int PORT = 53;
  static final int MAX_QUERY = 4096;
  private static final int MAX_STREAMS = 256;
  private static final int MAX_BURST = 256;

  private final Map<InetSocketAddress, Integer> sockets = new LinkedHashMap<>();
  private final Set<Integer> streams = new HashSet<>();
  private final DivertedQueries diverted = new DivertedQueries();
  private final Names names;
  private final Egress egress;

  /** What answers the datagrams, if this is for one command of a session. */
  private final @Nullable NameService session;

  private final EventLoop loop;

  /** On a shared network anyone can send here, so only the command's own ports get an answer. */
  private final @Nullable OwnPorts clients;

  /** In a session, the command that last asked from each port. */
  private final Map<Integer, NameService> askers = new ConcurrentHashMap<>();

  private @Nullable InetSocketAddress fallback;

  NameService(Egress egress, EventLoop loop, @Nullable OwnPorts clients) {
    this.names = new Names(egress);
    this.egress = egress;
    session = null;
    this.loop = loop;
    this.clients = clients;
  }

  NameService(NameService session, Egress egress, EventLoop loop) {
    this.session = session;
    this.egress = egress;
    this.loop = loop;
    names = session.names;
    clients = session.clients;
  }

  /** Takes ownership of a bound socket, and serves on it. */
  InetSocketAddress serve(int fd) {
    InetSocketAddress address = Net.localAddress(fd).toInet();
    sockets.put(address, fd);
    fallback = address;
    loop.watch(fd, events -> answer(fd));
    return address;
  }

  /**
   * Returns where a query for this server goes. Some resolvers accept only that server's answer.
   */
  public InetSocketAddress routeFor(InetSocketAddress server) {
    if (session != null) {
      return session.routeFor(server);
    }
    if (sockets.containsKey(server)) {
      return server;
    }
    return fallback != null ? fallback : serveOnHost();
  }

  InetSocketAddress serveOnHost() {
    return serve(
        Net.serve(Net.SOCK_DGRAM, SockAddr.inet(new InetSocketAddress(SockAddr.LOOPBACK, 0))));
  }

  /**
   * Notes that the command's queries will come from a socket. In a session another thread answers
   * them, so the port has to be known before the first is sent.
   */
  public void expectQueries(Socket socket) {
    if (session == null) {
      return;
    }
    InetSocketAddress unbound = socket.localAddress();
    if (unbound.getPort() == 0) {
      Errno.check(Net.bind(socket.fd(), SockAddr.inet(socket.family(), unbound)));
    }
    session.askers.put(socket.localAddress().getPort(), this);
    if (clients != null && !clients.knows(socket)) {
      clients.add(socket, socket.localAddress());
    }
  }

  /** Returns whether a TCP connection is one to a resolver's server, and so meant for us. */
  public boolean takesStream(InetSocketAddress server) {
    return server.getPort() == PORT && names.standsInFor(server.getAddress());
  }

  /** Takes ownership of a connected TCP socket, and serves on it. */
  public void serveStream(int fd) {
    if (streams.size() >= MAX_STREAMS) {
      Sys.close(fd);
      return;
    }
    streams.add(fd);
    DnsStream stream = new DnsStream(fd, names, egress);
    loop.watch(
        fd,
        events -> {
          if (!stream.serve()) {
            loop.unwatch(fd);
            streams.remove(fd);
            Sys.close(fd);
          }
        });
  }

  public String hostFor(InetSocketAddress address) {
    return names.hostFor(address.getAddress(), address.getPort());
  }

  /** Notes that a query, or with no bytes a connect, came here in place of its server. */
  public void noteDiverted(Socket client, byte[] query, SockAddr server) {
    // A receiver is told an address of its own family, whichever it named.
    SockAddr asTold = server.family() == client.family() ? server : client.formOf(server.toInet());
    diverted.add(client.inode(), query, asTold);
  }

  /** Returns whether any query has been diverted. */
  public boolean hasDiverted() {
    return !diverted.isEmpty();
  }

  /** Returns whether a query from the socket with this inode has been diverted. */
  public boolean hasDiverted(long inode) {
    return diverted.has(inode);
  }

  /** Receives a client's next datagram if it is our answer, as if from the server it asked. */
  public Net.@Nullable Datagram takeAnswer(Socket client, int flags) {
    for (int fd : sockets.values()) {
      for (int left = MAX_BURST; left > 0 && answer(fd); ) {
        left--;
      }
    }
    Net.Datagram next = Net.receive(client.fd(), 0, Net.MSG_PEEK);
    if (next == null || !next.from().toInet().equals(fallback)) {
      return null;
    }
    Net.Datagram answer = Net.receive(client.fd(), MAX_QUERY, flags);
    SockAddr server = answer == null ? null : diverted.serverOf(client.inode(), answer.data());
    return answer == null || server == null ? answer : new Net.Datagram(answer.data(), server);
  }

  /** Returns whether a query was waiting. */
  private boolean answer(int fd) {
    Net.Datagram query = Net.receive(fd, MAX_QUERY, 0);
    if (query != null
        && (clients == null || !clients.on(false, query.from().toInet().getPort()).isEmpty())) {
      byte[] answer =
          names.answer(
              query.data().array(),
              askers.getOrDefault(query.from().toInet().getPort(), this).egress);
      if (answer != null) {
        Net.send(fd, answer, query.from());
      }
    }
    return query != null;
  }

  @Override
  public void close() {
    if (session != null) {
      session.askers.values().removeIf(this::equals);
    }
    sockets.values().forEach(Sys::close);
    streams.forEach(Sys::close);
  }
}
