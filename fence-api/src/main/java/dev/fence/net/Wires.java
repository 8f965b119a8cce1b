package dev.fence.net;

import io.netty.channel.ChannelException;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.SocketChannel;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The open sockets of one gateway. Used on the event loop alone. */
@SuppressWarnings("FutureReturnValueIgnored") // On the loop, registering completes at once.
final class Wires {
  /** The descriptors are the host JVM's, and a command must not use them all up. */
  private static final int MAX_OPEN = 16_384;

  private final Set<Wire> all = new HashSet<>();
  private final Set<Wire> inside = new HashSet<>();
  private final Transport transport;
  private final EventLoop loop;
  private boolean closed;

  Wires(Transport transport, EventLoop loop) {
    this.transport = transport;
    this.loop = loop;
  }

  /**
   * Returns a wire that is yet to be connected.
   *
   * @throws ChannelException if no more sockets can be had
   */
  Wire open() {
    if (isFull()) {
      throw new ChannelException("too many open connections");
    }
    return register(transport.newSocket());
  }

  /** Takes a connected socket, whose peer is the command or else someone on the host. */
  Wire adopt(SocketChannel channel, boolean fromCommand) {
    boolean full = isFull();
    Wire wire = register(channel);
    if (full || !channel.isActive()) {
      wire.reset();
    } else if (fromCommand) {
      inside.add(wire);
    }
    return wire;
  }

  private boolean isFull() {
    return closed || all.size() >= MAX_OPEN;
  }

  private Wire register(SocketChannel channel) {
    Wire wire = new Wire(channel, transport.splicer());
    all.add(wire);
    loop.register(channel);
    channel
        .closeFuture()
        .addListener(
            done -> {
              all.remove(wire);
              inside.remove(wire);
            });
    return wire;
  }

  /** Starts the clock by which {@link #isDelivering} tells that a command's socket is silent. */
  void touch() {
    inside.forEach(wire -> wire.meter().touch());
  }

  /** Returns whether something that the command sent may still be on its way out. */
  boolean isDelivering(Duration silence) {
    for (Wire wire : all) {
      boolean sending =
          !wire.isFinishing()
              && !wire.isDrained()
              && (wire.peek() != null || wire.meter().silence().compareTo(silence) < 0);
      if (inside.contains(wire) ? sending : wire.hasUnwritten()) {
        return true;
      }
    }
    return false;
  }

  void closeAll() {
    closed = true;
    for (Wire wire : List.copyOf(all)) {
      wire.closeNow();
      wire.finish();
    }
  }
}
