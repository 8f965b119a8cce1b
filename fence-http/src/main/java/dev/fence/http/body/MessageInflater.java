package dev.fence.http.body;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.codec.TooLongFrameException;
import java.io.InputStream;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns the gzipped messages of gRPC and Connect into plain ones. Each has a byte of flags and four
 * of length in front.
 */
final class MessageInflater extends LengthFieldBasedFrameDecoder {
  private static final int MAX_MESSAGE = 16 << 20;
  private static final int COMPRESSED = 1;

  MessageInflater() {
    super(MAX_MESSAGE, 1, Integer.BYTES);
  }

  @Override
  protected @Nullable Object decode(ChannelHandlerContext context, ByteBuf in) throws Exception {
    ByteBuf message = (ByteBuf) super.decode(context, in);
    if (message == null || (message.getByte(message.readerIndex()) & COMPRESSED) == 0) {
      return message;
    }
    int flags = message.readByte() & ~COMPRESSED;
    try (InputStream packed = new ByteBufInputStream(message.skipBytes(Integer.BYTES), true);
        InputStream unpacked = new GZIPInputStream(packed)) {
      byte[] plain = unpacked.readNBytes(MAX_MESSAGE + 1);
      if (plain.length > MAX_MESSAGE) {
        throw new TooLongFrameException("a compressed message holds more than 16 MB");
      }
      return Unpooled.buffer().writeByte(flags).writeInt(plain.length).writeBytes(plain);
    }
  }
}
