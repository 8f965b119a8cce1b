package dev.fence.spi;

import dev.fence.Connection;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * A listener for {@link Egress#connections} that also wants the intercepted requests on them.
 *
 * @param requests takes a method and a URL, and never blocks
 */
public record TrafficListener(Consumer<Connection> connections, BiConsumer<String, String> requests)
    implements Consumer<Connection> {

  @Override
  public void accept(Connection connection) {
    connections.accept(connection);
  }
}
