package dev.fence.http.body;

import dev.fence.net.channel.ProtocolHandler;
import dev.fence.net.channel.PullChannel;
import dev.fence.net.http.ServerEnd;
import dev.fence.rules.host.ProxyUrl;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The base of a filter that sees every message of an exchange, so that nothing is spliced. */
public abstract class FilteredEnd implements ServerEnd {
  protected final ServerEnd next;

  protected FilteredEnd(ServerEnd next) {
    this.next = next;
  }

  @Override
  public void attach(ProtocolHandler owner) {
    next.attach(owner);
  }

  @Override
  public boolean canTake() {
    return next.canTake();
  }

  @Override
  public void flush() {
    next.flush();
  }

  @Override
  public boolean isDrained() {
    return next.isDrained();
  }

  @Override
  public boolean hasFailed() {
    return next.hasFailed();
  }

  @Override
  public void release(Release how) {
    next.release(how);
  }

  @Override
  public PullChannel upgradedWire() {
    return next.upgradedWire();
  }

  @Override
  public void upgrade(PullChannel client, Duration idle) {
    next.upgrade(client, idle);
  }

  @Override
  public boolean isReused() {
    return next.isReused();
  }

  @Override
  public @Nullable ProxyUrl proxy() {
    return next.proxy();
  }
}
