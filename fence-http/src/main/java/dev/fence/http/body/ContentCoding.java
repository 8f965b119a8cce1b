package dev.fence.http.body;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.compression.JdkZlibDecoder;
import io.netty.handler.codec.compression.ZlibWrapper;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;
import java.util.stream.Stream;

/** How a body is compressed. */
public enum ContentCoding {
  IDENTITY,
  GZIP,
  DEFLATE,
  /** One that cannot be decoded here, such as Brotli. */
  UNKNOWN;

  /** Deflate expands a thousandfold at most, so this much input gives at most 2 MB. */
  public static final int SAFE_INPUT = 2048;

  public static ContentCoding of(HttpHeaders headers) {
    return named(String.join(",", headers.getAll(HttpHeaderNames.CONTENT_ENCODING)));
  }

  /** Reads the value of a header that names a coding. */
  public static ContentCoding named(String names) {
    return switch (names.strip().toLowerCase(Locale.ROOT)) {
      case "", "identity", "none", "utf-8" -> IDENTITY;
      case "gzip", "x-gzip" -> GZIP;
      case "deflate" -> DEFLATE;
      default -> UNKNOWN;
    };
  }

  /** Leaves in a request's {@code Accept-Encoding} only what can be decoded here. */
  public static void acceptOnlyKnown(HttpHeaders request) {
    if (request.contains(HttpHeaderNames.ACCEPT_ENCODING)) {
      String offers = String.join(",", request.getAll(HttpHeaderNames.ACCEPT_ENCODING));
      boolean gzip =
          Stream.of(offers.split(","))
              .anyMatch(offer -> offer.strip().matches("(?i)gzip(?! *; *q=0(\\.0*)?$).*"));
      request.set("Accept-Encoding", gzip ? "gzip" : "identity");
    }
  }

  public boolean isCompressed() {
    return this == GZIP || this == DEFLATE;
  }

  /** Returns a decoder for a coding that {@link #isCompressed}. */
  public Decoder decoder() {
    return new Decoder(
        this == GZIP
            ? new JdkZlibDecoder(true, 0)
            : new JdkZlibDecoder(ZlibWrapper.ZLIB_OR_NONE, 0));
  }

  /** Returns a stream decoded, if that can be done here. One that was cut short just ends. */
  public InputStream decode(InputStream in) {
    if (!isCompressed()) {
      return in;
    }
    Decoder decoder = decoder();
    return new PartsInputStream(
        () -> {
          byte[] part = in.readNBytes(SAFE_INPUT);
          if (part.length == 0) {
            decoder.close();
            return null;
          }
          try {
            return ByteBufUtil.getBytes(decoder.decode(Unpooled.wrappedBuffer(part)));
          } catch (DecoderException corrupt) {
            decoder.close();
            throw new IOException("the body is not valid " + this, corrupt);
          }
        });
  }

  /** Decodes one body, part by part. */
  public static final class Decoder implements AutoCloseable {
    private final EmbeddedChannel channel;

    private Decoder(ByteToMessageDecoder decoder) {
      channel = new EmbeddedChannel(decoder);
    }

    /** Returns a decoder for a gRPC or Connect stream whose messages are gzipped one by one. */
    public static Decoder ofMessages() {
      return new Decoder(new MessageInflater());
    }

    /** Takes a part of at most {@link #SAFE_INPUT} bytes, and returns a buffer on the heap. */
    public ByteBuf decode(ByteBuf part) {
      channel.writeInbound(part);
      ByteBuf all = Unpooled.buffer();
      for (ByteBuf piece = channel.readInbound(); piece != null; piece = channel.readInbound()) {
        all.writeBytes(piece);
        piece.release();
      }
      return all;
    }

    @Override
    public void close() {
      try {
        channel.finishAndReleaseAll();
      } catch (DecoderException toldBefore) {
        // Closing decodes the corrupt rest once more.
      }
    }
  }
}
