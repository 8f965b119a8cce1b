package dev.fence.net.channel;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;

/** Moves bytes from one socket to another inside the kernel, where a transport can. */
@FunctionalInterface
public interface Splicer {
  /**
   * What one turn did.
   *
   * @param written how many bytes the target took
   * @param rest what had left the source when the target took no more, for the caller to send
   * @param sourceBroke whether the source reported an error, which it does only once
   */
  record Moved(long written, ByteBuf rest, boolean sourceBroke) {}

  /**
   * Moves part of what the source has now, up to a limit, without waiting. It is called on the
   * event loop of both channels, when they are open and hold no bytes that would be overtaken.
   */
  Moved move(Channel source, Channel target, long limit);
}
