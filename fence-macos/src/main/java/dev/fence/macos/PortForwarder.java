package dev.fence.macos;

import dev.fence.SandboxException;
import dev.fence.spi.Launch;
import dev.fence.task.Background;
import dev.fence.task.Cleanup;
import dev.fence.task.Log;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The exposed ports of one command. It shares the host's network, so a port inside is that port of
 * the host, and only another host address takes forwarding.
 */
final class PortForwarder implements Closeable {
  private static final Log LOG = Log.of(PortForwarder.class);

  private final Map<Integer, InetSocketAddress> addresses = new LinkedHashMap<>();
  private final Set<Closeable> open = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;

  void expose(Launch.ExposedPort exposed) {
    InetSocketAddress inside = new InetSocketAddress("127.0.0.1", exposed.port());
    if (exposed.host().getPort() == exposed.port() && !exposed.host().equals(inside)) {
      throw new SandboxException(
          SandboxException.Reason.UNSUPPORTED,
          "The seatbelt backend cannot expose port "
              + exposed.port()
              + " at "
              + exposed.host()
              + ": the command itself takes that port of the host. Choose another host port.");
    }
    try {
      // Or else the caller would be handed some other program's server.
      listen(inside).close();
      if (exposed.host().equals(inside)) {
        addresses.put(exposed.port(), inside);
        return;
      }
      ServerSocket server = listen(exposed.host());
      open.add(server);
      addresses.put(
          exposed.port(),
          new InetSocketAddress(exposed.host().getAddress(), server.getLocalPort()));
      Background.run(() -> accept(server, inside));
    } catch (IOException e) {
      throw Tools.failure(
          "Port "
              + exposed.port()
              + " cannot be exposed at "
              + exposed.host()
              + ". On macOS both ports must be free on the host",
          e);
    }
  }

  private static ServerSocket listen(InetSocketAddress address) throws IOException {
    return new ServerSocket(address.getPort(), 0, address.getAddress());
  }

  private void accept(ServerSocket server, InetSocketAddress inside) {
    try {
      while (true) {
        Socket client = server.accept();
        Background.run(() -> forward(client, inside));
      }
    } catch (IOException stopped) {
      LOG.debug("An exposed port was closed", stopped);
    }
  }

  private void forward(Socket client, InetSocketAddress inside) {
    Socket command = new Socket(Proxy.NO_PROXY);
    Set<Socket> both = Set.of(client, command);
    open.addAll(both);
    try (client;
        command) {
      if (!closed) {
        command.connect(inside);
        CompletableFuture<Void> replies =
            CompletableFuture.runAsync(() -> copy(command, client), Background::run);
        copy(client, command);
        replies.join();
      }
    } catch (IOException notListening) {
      LOG.debug("A connection to an exposed port was not carried", notListening);
    } finally {
      open.removeAll(both);
    }
  }

  private static void copy(Socket from, Socket to) {
    try {
      to.setTcpNoDelay(true);
      from.getInputStream().transferTo(to.getOutputStream());
      to.shutdownOutput();
    } catch (IOException reset) {
      Cleanup.quietly(to);
    }
  }

  Map<Integer, InetSocketAddress> addresses() {
    return Map.copyOf(addresses);
  }

  @Override
  public void close() {
    closed = true;
    open.forEach(Cleanup::quietly);
  }
}
