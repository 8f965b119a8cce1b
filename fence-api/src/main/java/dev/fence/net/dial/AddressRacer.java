package dev.fence.net.dial;

import dev.fence.Connection.Outcome;
import dev.fence.net.channel.OpenChannels;
import dev.fence.net.channel.PullChannel;
import io.netty.channel.ChannelException;
import io.netty.util.concurrent.Future;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;

/**
 * Connects to the first of a host's addresses that answers. Each gets a head start rather than the
 * whole timeout, since a host with broken IPv6 swallows packets.
 */
final class AddressRacer {
  private static final Duration HEAD_START = Duration.ofMillis(300);

  private final OpenChannels wires;
  private final DialAttempt link;
  private final int port;
  private final Consumer<PullChannel> winner;
  private final Queue<InetAddress> waiting;
  private final List<PullChannel> running = new ArrayList<>();

  private AddressRacer(
      OpenChannels wires,
      DialAttempt link,
      List<InetAddress> addresses,
      int port,
      Consumer<PullChannel> winner) {
    this.wires = wires;
    this.link = link;
    this.waiting = new ArrayDeque<>(addresses);
    this.port = port;
    this.winner = winner;
  }

  /** Hands a connected wire to the winner, or fails the link. Stops if the link is settled. */
  static void start(
      OpenChannels wires,
      DialAttempt link,
      List<InetAddress> addresses,
      int port,
      Consumer<PullChannel> winner) {
    AddressRacer race = new AddressRacer(wires, link, addresses, port, winner);
    var unused = link.settled.thenRun(race::stop);
    race.next("no address was found");
  }

  private void next(String lastFailure) {
    InetAddress address = waiting.poll();
    if (address == null) {
      if (running.isEmpty()) {
        link.fail(Outcome.FAILED, lastFailure);
      }
      return;
    }
    PullChannel wire;
    try {
      wire = wires.open();
    } catch (ChannelException exhausted) {
      next(String.valueOf(exhausted.getMessage()));
      return;
    }
    running.add(wire);
    wire.setTimer(HEAD_START, () -> next(lastFailure));
    var unused =
        wire.channel()
            .connect(new InetSocketAddress(address, port))
            .addListener(result -> finished(wire, result));
  }

  private void finished(PullChannel wire, Future<?> result) {
    if (!running.remove(wire)) {
      return;
    }
    wire.attach(null);
    if (result.isSuccess()) {
      stop();
      winner.accept(wire);
    } else {
      wire.closeNow();
      next("could not connect: " + result.cause().getMessage());
    }
  }

  private void stop() {
    waiting.clear();
    List<PullChannel> losers = List.copyOf(running);
    running.clear();
    losers.forEach(PullChannel::closeNow);
  }
}
