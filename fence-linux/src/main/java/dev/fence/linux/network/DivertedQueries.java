package dev.fence.linux.network;

import dev.fence.linux.kernel.SockAddr;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Remembers which server each recent query was meant for, by its socket and its id. */
final class DivertedQueries {
  private static final int MAX_KEPT = 8192;

  /** Stands for the socket's last server. A connected socket's queries are not seen one by one. */
  private static final int ANY_ID = -1;

  private record Query(long socket, int id) {}

  private final Map<Query, SockAddr> servers = new LinkedHashMap<>(16, 0.75f, true);

  /** Notes a query, or with no bytes a connect. */
  void add(long socket, byte[] query, SockAddr server) {
    servers.put(new Query(socket, idOf(ByteBuffer.wrap(query))), server);
    servers.put(new Query(socket, ANY_ID), server);
    while (servers.size() > MAX_KEPT) {
      servers.remove(servers.keySet().iterator().next());
    }
  }

  boolean isEmpty() {
    return servers.isEmpty();
  }

  boolean has(long socket) {
    return servers.get(new Query(socket, ANY_ID)) != null;
  }

  @Nullable SockAddr serverOf(long socket, ByteBuffer answer) {
    SockAddr server = servers.get(new Query(socket, idOf(answer)));
    return server != null ? server : servers.get(new Query(socket, ANY_ID));
  }

  private static int idOf(ByteBuffer message) {
    return message.limit() < Short.BYTES ? ANY_ID : message.getChar(0);
  }
}
