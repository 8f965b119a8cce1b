package dev.fence.net.channel;

import java.time.Duration;

/** Copies bytes both ways, and passes on a half-close as one and a reset as one. */
public final class Tunnel extends ProtocolHandler {
  /** After a read of this size, more is likely to be waiting. */
  private static final int BULK_BYTES = 16 * 1024;

  private final PullChannel client;
  private final PullChannel server;
  private final boolean splices;

  private Tunnel(PullChannel client, PullChannel server, boolean splices) {
    this.splices = splices;
    this.client = client;
    this.server = server;
  }

  /** Takes over two wires. An idle limit of zero means none. */
  public static void join(PullChannel client, PullChannel server, Duration idle) {
    client.useCodecs();
    server.useCodecs();
    start(new Tunnel(client, server, true), idle);
  }

  /** Takes over two wires, and passes on the messages that their codecs make. */
  public static void joinThroughCodecs(PullChannel client, PullChannel server, Duration idle) {
    start(new Tunnel(client, server, false), idle);
  }

  private static void start(Tunnel tunnel, Duration idle) {
    PullChannel client = tunnel.client;
    PullChannel server = tunnel.server;
    client.attach(tunnel);
    server.attach(tunnel);
    client.whenIdle(
        idle,
        () -> {
          client.closeNow();
          server.closeNow();
          tunnel.abort();
        });
    tunnel.wake();
  }

  @Override
  protected void advance() {
    if (client.isFinishing()) {
      return;
    }
    copy(client, server);
    copy(server, client);
    if (isBroken(client) || isBroken(server)) {
      abort();
    } else if (client.isDrained() && server.isDrained()) {
      client.finish();
      server.finish();
    }
  }

  private void copy(PullChannel from, PullChannel to) {
    boolean bulk = splices && from.bytesInInbox() >= BULK_BYTES;
    Object bytes;
    while (to.canTake() && (bytes = from.poll()) != null) {
      to.send(bytes);
    }
    if (bulk) {
      from.spliceTo(to, Long.MAX_VALUE);
    }
    if (from.isDrained() && !from.hasFailed()) {
      to.endOutput();
    }
  }

  private static boolean isBroken(PullChannel wire) {
    return wire.hasFailed() && wire.isDrained();
  }

  @Override
  protected void abort() {
    client.reset();
    server.reset();
  }
}
