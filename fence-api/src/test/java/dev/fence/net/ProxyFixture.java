package dev.fence.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Connection;
import dev.fence.HostPrompt;
import dev.fence.net.channel.Timeouts;
import dev.fence.net.dial.Lookups;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.host.HostRules;
import dev.fence.spi.Egress;
import dev.fence.spi.Refusal;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A proxy with a made-up resolver, and one server on loopback to which a.test is mapped. */
abstract class ProxyFixture {
  static final InetAddress LOOPBACK = address("127.0.0.1");

  final List<Connection> connections = new CopyOnWriteArrayList<>();
  final List<Refusal> refusals = new CopyOnWriteArrayList<>();
  final List<String> lookups = new CopyOnWriteArrayList<>();
  final Map<String, String> environment = new HashMap<>();
  private final List<AutoCloseable> resources = new ArrayList<>();
  Function<String, List<InetAddress>> resolver = name -> List.of();
  Timeouts timeouts = Timeouts.DEFAULT;
  HostPrompt prompt;
  Duration promptDeadline = Duration.ofSeconds(30);
  Settings settings;
  ServerSocket server;
  LoopbackProxy proxy;

  static InetAddress address(String literal) {
    return Lookups.system(literal).get(0);
  }

  @BeforeEach
  void startServer() throws IOException {
    server = new ServerSocket(0, 2000, LOOPBACK);
    server.setSoTimeout(Peer.PATIENCE_MILLIS);
    resources.add(server);
    settings = CheckedSettings.EMPTY.withEntry(Key.HOSTS, "a.test", serverAddress());
  }

  @AfterEach
  void closeAll() throws Exception {
    for (AutoCloseable resource : resources) {
      resource.close();
    }
    if (proxy != null) {
      proxy.close();
    }
  }

  String serverAddress() {
    return "127.0.0.1:" + server.getLocalPort();
  }

  void set(Key key, String... values) {
    settings = settings.with(key, List.of(values));
  }

  Peer client() throws IOException {
    if (proxy == null) {
      Egress egress =
          new Egress(
              HostRules.of(settings),
              prompt,
              promptDeadline,
              environment,
              connections::add,
              refusals::add);
      proxy = new LoopbackProxy(egress, timeouts, this::lookUp, 0, 0);
    }
    return track(new Socket(LOOPBACK, proxy.httpPort()));
  }

  private List<InetAddress> lookUp(String name) {
    lookups.add(name);
    return resolver.apply(name);
  }

  Peer connect(String target) throws IOException {
    return client().send("CONNECT " + target + " HTTP/1.1||");
  }

  Peer tunnel(String target) throws IOException {
    Peer client = connect(target);
    assertThat(client.head()).startsWith("HTTP/1.1 200");
    return client;
  }

  Peer accept() throws IOException {
    return track(server.accept());
  }

  private Peer track(Socket socket) throws IOException {
    resources.add(socket);
    return Peer.of(socket);
  }
}
