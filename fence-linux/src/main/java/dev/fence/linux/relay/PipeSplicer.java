package dev.fence.linux.relay;

import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.SplicePipe;
import dev.fence.net.channel.Splicer;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.unix.UnixChannel;

/** Splices through a pipe that lasts one turn, so that an idle connection holds none. */
final class PipeSplicer implements Splicer {
  /** The other connections on the event loop wait no longer than this takes. */
  private static final long TURN_BYTES = 8 << 20;

  @Override
  public Moved move(Channel source, Channel target, long limit) {
    SplicePipe pipe;
    try {
      pipe = new SplicePipe();
    } catch (Errno noDescriptor) {
      return new Moved(0, Unpooled.EMPTY_BUFFER, false);
    }
    try (pipe) {
      long written = 0;
      long taken;
      do {
        taken = pipe.fill(descriptor(source), limit - written);
        written += taken > 0 ? pipe.drain(descriptor(target)) : 0;
      } while (taken > 0 && pipe.held() == 0 && written < Math.min(limit, TURN_BYTES));
      // If the target failed, sending it the rest fails too, and is handled as any failed write.
      ByteBuf rest =
          pipe.held() == 0 ? Unpooled.EMPTY_BUFFER : target.alloc().ioBuffer(pipe.held());
      pipe.empty(rest::writeBytes);
      return new Moved(written, rest, taken < 0 && !isHarmless((int) -taken));
    }
  }

  /** A filter around the host JVM may refuse the call, and then Netty goes on copying. */
  private static boolean isHarmless(int errno) {
    return errno == Errno.EAGAIN
        || errno == Errno.ENOSYS
        || errno == Errno.EPERM
        || errno == Errno.EINVAL;
  }

  private static int descriptor(Channel channel) {
    return ((UnixChannel) channel).fd().intValue();
  }
}
