package dev.fence.http.secret;

import dev.fence.http.body.Replacer;
import io.netty.buffer.ByteBuf;
import java.util.regex.Pattern;

/**
 * Takes secrets out of one body. In gRPC each message has its length in front, so there a
 * replacement keeps its length, and nothing is held back past a message's end: its receiver may
 * have to answer before any more comes.
 */
final class BodyScrubber {
  private static final Pattern FRAMED =
      Pattern.compile("application/(grpc|grpc-web|connect)([+;].*)?");

  /** A flag, and a length of four bytes. */
  private static final int PREFIX = 5;

  private final boolean framed;
  private final Replacer replacer;
  private final Replacer.Pass pass;
  private int prefixRead;
  private long messageLeft;

  BodyScrubber(Replacer scrubber, String contentType) {
    framed = FRAMED.matcher(contentType).matches();
    replacer = framed && !scrubber.keepsLength() ? scrubber.withSameLengths() : scrubber;
    pass = replacer.pass();
  }

  boolean keepsLength() {
    return replacer.keepsLength();
  }

  /** Takes a part, and returns what can be passed on. */
  ByteBuf next(ByteBuf part, boolean last) {
    return pass.next(part, (framed && endsMessage(part)) || last);
  }

  private boolean endsMessage(ByteBuf part) {
    int at = part.readerIndex();
    while (at < part.writerIndex()) {
      if (prefixRead < PREFIX) {
        messageLeft = prefixRead++ == 0 ? 0 : (messageLeft << 8) | part.getUnsignedByte(at);
        at++;
      } else {
        int count = (int) Math.min(messageLeft, part.writerIndex() - at);
        messageLeft -= count;
        at += count;
      }
      if (prefixRead == PREFIX && messageLeft == 0) {
        prefixRead = 0;
      }
    }
    return prefixRead == 0;
  }
}
