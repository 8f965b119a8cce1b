package dev.fence.testkit.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;
import java.util.function.Supplier;

/** Prints what a fork prints, as a test in this JVM would, and keeps the end. Thread-safe. */
final class Output {
  private static final int KEPT_CHARACTERS = 4000;

  private final StringBuilder last = new StringBuilder();

  /**
   * Returns a stream that takes UTF-8. Build tools swap the target, so it is asked for each time.
   */
  OutputStream to(Supplier<PrintStream> target) {
    return new OutputStream() {
      private final CharsetDecoder decoder =
          UTF_8.newDecoder().onMalformedInput(CodingErrorAction.REPLACE);
      private ByteBuffer unfinished = ByteBuffer.allocate(0);

      @Override
      public void write(int value) {
        write(new byte[] {(byte) value}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) {
        ByteBuffer all = ByteBuffer.allocate(unfinished.remaining() + length);
        unfinished = all.put(unfinished).put(bytes, offset, length).flip();
        CharBuffer decoded = CharBuffer.allocate(all.remaining());
        decoder.decode(all, decoded, false);
        String text = decoded.flip().toString();
        keep(text);
        target.get().print(text);
      }
    };
  }

  private synchronized void keep(String text) {
    last.append(text).delete(0, Math.max(0, last.length() - KEPT_CHARACTERS));
  }

  synchronized String last() {
    return last.toString();
  }
}
