package dev.fence.net.channel;

import io.netty.channel.ChannelException;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.SocketChannel;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The open sockets of one gateway. Used on the event loop alone. */
@SuppressWarnings("FutureReturnValueIgnored") // On the loop, registering completes at once.
public final class OpenChannels {
  /** The descriptors are the host JVM's, and a command must not use them all up. */
  private static final int MAX_OPEN = 16_384;

  private final Set<PullChannel> all = new HashSet<>();
  private final Set<PullChannel> inside = new HashSet<>();
  private final Transport transport;
  private final EventLoop loop;
  private boolean closed;

  public OpenChannels(Transport transport, EventLoop loop) {
    this.transport = transport;
    this.loop = loop;
  }

  /**
   * Returns a wire that is yet to be connected.
   *
   * @throws ChannelException if no more sockets can be had
   */
  public PullChannel open() {
    if (isFull()) {
      throw new ChannelException("too many open connections");
    }
    return register(transport.newSocket());
  }

  /** Takes a connected socket, whose peer is the command or else someone on the host. */
  public PullChannel adopt(SocketChannel channel, boolean fromCommand) {
    boolean full = isFull();
    PullChannel wire = register(channel);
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

  private PullChannel register(SocketChannel channel) {
    PullChannel wire = new PullChannel(channel, transport.splicer());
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
  public void touch() {
    inside.forEach(wire -> wire.meter().touch());
  }

  /** Returns whether something that the command sent may still be on its way out. */
  public boolean isDelivering(Duration silence) {
    for (PullChannel wire : all) {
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

  /** Returns whether no host has taken any data for this long. */
  public boolean isStalled(Duration limit) {
    return all.stream()
        .filter(wire -> !inside.contains(wire))
        .allMatch(wire -> wire.meter().sinceSent().compareTo(limit) > 0);
  }

  /** Returns the destinations that have not yet taken all that the command sent. */
  public List<String> undelivered() {
    return behind().map(wire -> wire.meter().destination).toList();
  }

  private Stream<PullChannel> behind() {
    return all.stream().filter(wire -> !inside.contains(wire) && wire.hasUnwritten());
  }

  public void closeAll() {
    closed = true;
    for (PullChannel wire : List.copyOf(all)) {
      wire.closeNow();
      wire.finish();
    }
  }
}
