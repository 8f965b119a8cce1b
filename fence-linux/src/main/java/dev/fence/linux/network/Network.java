package dev.fence.linux.network;

import dev.fence.linux.dns.Names;
import dev.fence.linux.kernel.EventLoop;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.SockAddr;
import dev.fence.linux.plan.HostCapabilities;
import dev.fence.linux.plan.Trap;
import dev.fence.linux.process.ProcessTree;
import dev.fence.policy.Key;
import dev.fence.spi.Egress;
import dev.fence.spi.Launch;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntConsumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The network side of one command. All but the queries belongs to the event loop's thread. */
public final class Network implements AutoCloseable {
  /** Above the kernel's ephemeral range, where no server of the command is likely to be. */
  private static final int PROXY_PORT_INSIDE = 63128;

  private final Launch launch;
  private final HostCapabilities host;
  private final boolean supervised;
  private final ProcessTree members;
  private final OwnPorts ports;
  private final @Nullable Network session;
  private final CallerSockets sockets;
  private final InsideSockets inside;
  private final NameService names;
  private final ConnectRedirector redirector;
  private final ExposedPorts exposed;
  private final Set<Integer> listenInside = new LinkedHashSet<>();
  private Map<String, String> variables = Map.of();

  /**
   * Prepares, opening nothing yet.
   *
   * @param requestSocket asks the launcher for a socket of a family; see {@link #supplySocket}
   */
  public Network(
      Launch launch,
      HostCapabilities host,
      Set<Trap> traps,
      ProcessTree members,
      EventLoop loop,
      IntConsumer requestSocket) {
    this.launch = launch;
    this.host = host;
    this.supervised = traps.contains(Trap.SOCKETS);
    this.members = members;
    session = null;
    ports = new OwnPorts();
    sockets = new CallerSockets(host.copiesDescriptors(), members, loop);
    names = new NameService(launch.network(), loop, host.namespaces() ? null : ports);
    inside = new InsideSockets(host.namespaces() ? requestSocket : null);
    redirector = new ConnectRedirector(launch.network(), loop, sockets, inside, host.namespaces());
    exposed = new ExposedPorts(loop, redirector, supervised ? ports : null, inside);
  }

  /**
   * Opens the network side of a session's command. The ports and the name service are the
   * session's. Connections go through a relay of its own, and so are known to be its.
   */
  public Network(
      Network session,
      Launch launch,
      ProcessTree members,
      EventLoop loop,
      IntConsumer requestSocket) {
    this.session = session;
    this.launch = launch;
    this.members = members;
    host = session.host;
    supervised = session.supervised;
    ports = session.ports;
    names = new NameService(session.names, launch.network(), loop);
    inside = new InsideSockets(host.namespaces() ? requestSocket : null);
    exposed = session.exposed;
    sockets = new CallerSockets(host.copiesDescriptors(), members, loop);
    redirector = new ConnectRedirector(launch.network(), loop, sockets, inside, host.namespaces());
    session.redirector.proxyPorts().forEach(redirector::addProxyPort);
    variables = launch.network().isOpen() ? session.variables : Map.of();
  }

  /** Opens the host's listeners, and chooses the proxy's ports. */
  public void open() {
    launch.exposed().forEach(exposed::open);
    if (launch.network().isOpen()) {
      openProxy();
    }
  }

  /** Opens all that any command of a session may come to need, whatever is granted later. */
  public void openForSession() {
    redirector.hurry(); // Closing a session waits for no visitor.
    launch.exposed().forEach(exposed::open);
    openProxy();
    if (!host.namespaces()) {
      names.serveOnHost();
    }
  }

  private void openProxy() {
    int free = PROXY_PORT_INSIDE;
    if (host.namespaces()) {
      while (exposed.addresses().containsKey(free)
          || launch.rules().settings().list(Key.LOCAL_PORTS).contains(Integer.toString(free))) {
        free++;
      }
    } else {
      int fd =
          Net.serve(Net.SOCK_STREAM, SockAddr.inet(new InetSocketAddress(SockAddr.LOOPBACK, 0)));
      redirector.serve(fd);
      free = Net.localAddress(fd).toInet().getPort();
    }
    int http = fixedPort(Key.HTTP_PROXY_PORT, free);
    int socks = fixedPort(Key.SOCKS_PROXY_PORT, free);
    redirector.addProxyPort(http);
    redirector.addProxyPort(socks);
    if (host.namespaces()) {
      listenInside.addAll(List.of(http, socks));
    }
    variables = new LinkedHashMap<>(Egress.proxyVariables(launch.rules(), http, socks));
    if (!supervised) {
      // The proxy is then the only way to the host's loopback.
      variables.keySet().removeIf(name -> name.equalsIgnoreCase("no_proxy"));
    }
  }

  private int fixedPort(Key key, int otherwise) {
    return launch.rules().settings().text(key).map(Integer::parseInt).orElse(otherwise);
  }

  /** Returns the proxy variables for the command. */
  public Map<String, String> variables() {
    return variables;
  }

  /** Returns the ports on which the launcher is to listen for the proxy. */
  public Set<Integer> proxyPortsInside() {
    return listenInside;
  }

  /** Returns whether resolvers ask a server at whose address the name service cannot answer. */
  public boolean answersFromElsewhere() {
    return supervised
        && !(host.ownNetwork() && Names.nameservers().stream().allMatch(Network::canBind));
  }

  private static boolean canBind(InetAddress server) {
    return server instanceof Inet4Address
        && !server.isAnyLocalAddress()
        && !server.isMulticastAddress();
  }

  /** Returns the addresses that the launcher is to bind for the name service. */
  public List<InetSocketAddress> nameServersInside() {
    List<InetSocketAddress> servers = new ArrayList<>();
    if (host.ownNetwork() && (supervised || !launch.network().isOpen())) {
      Names.nameservers().stream()
          .filter(Network::canBind)
          .distinct()
          .forEach(server -> servers.add(new InetSocketAddress(server, NameService.PORT)));
    }
    if (host.namespaces() && supervised && servers.isEmpty()) {
      servers.add(new InetSocketAddress(SockAddr.LOOPBACK, 0));
    }
    return servers;
  }

  /** Takes ownership of a listener that the launcher made for the proxy. */
  public void adoptProxySocket(int fd) {
    redirector.serve(fd);
  }

  /** Takes ownership of a socket that the launcher made for the name service. */
  public void adoptDnsSocket(int fd) {
    names.serve(fd);
  }

  /** Takes ownership of a socket that was asked for, or a negative number if there is none. */
  public void supplySocket(int fd) {
    inside.supply(fd);
  }

  /** Returns the host address for each exposed port. Thread-safe. */
  public Map<Integer, InetSocketAddress> exposedAddresses() {
    return exposed.addresses();
  }

  /** Returns whether the command listens on a TCP port. Thread-safe. */
  public boolean isListening(int port) {
    if (supervised) {
      return !ports.on(true, port).isEmpty();
    }
    Pattern listener = Pattern.compile(String.format(":%04X 0+:0000 0A ", port));
    return Stream.of("tcp", "tcp6")
        .anyMatch(
            table ->
                listener.matcher(Fs.read("/proc/" + members.launcher() + "/net/" + table)).find());
  }

  /** Returns the ports that the command has bound. */
  public OwnPorts ports() {
    return ports;
  }

  /** Returns the way to the command's sockets. */
  public CallerSockets sockets() {
    return sockets;
  }

  /** Returns what answers the command's lookups. */
  public NameService names() {
    return names;
  }

  /** Returns what carries the command's connections. */
  public ConnectRedirector redirector() {
    return redirector;
  }

  @Override
  public void close() {
    if (session != null) {
      try (inside;
          sockets;
          names) {
        redirector.close();
      }
      return;
    }
    // Last, since the listener that its calls would be answered on is closed by now.
    try (inside;
        ports;
        sockets;
        names;
        redirector) {
      exposed.close();
    }
  }
}
