package dev.fence.net.http;

import dev.fence.net.channel.ProtocolHandler;
import dev.fence.net.channel.PullChannel;
import org.jspecify.annotations.Nullable;

/** A server's end that is a connection or a stream with an HTTP codec on it, used once. */
public class WireEnd implements ServerEnd {
  protected final PullChannel wire;

  public WireEnd(PullChannel wire) {
    this.wire = wire;
  }

  @Override
  public void attach(ProtocolHandler owner) {
    wire.attach(owner);
  }

  @Override
  public boolean canTake() {
    return wire.canTake();
  }

  @Override
  public void queue(Object message) {
    wire.queue(message);
  }

  @Override
  public void flush() {
    wire.flush();
  }

  @Override
  public @Nullable Object poll() {
    return wire.poll();
  }

  @Override
  public boolean isDrained() {
    return wire.isDrained();
  }

  @Override
  public boolean hasFailed() {
    return wire.hasFailed();
  }

  @Override
  public void release(Release how) {
    if (how == Release.RESET) {
      wire.reset();
    } else {
      wire.closeNow();
      wire.finish();
    }
  }

  @Override
  public PullChannel upgradedWire() {
    return wire;
  }
}
