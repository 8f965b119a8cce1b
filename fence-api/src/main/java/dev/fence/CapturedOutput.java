package dev.fence;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.util.Arrays;

/** Keeps the start and the end of a stream of any length. Thread-safe. */
final class CapturedOutput extends OutputStream {
  private static final int LONGEST_CHARACTER = 4;

  private final ByteArrayOutputStream head = new ByteArrayOutputStream();
  private final int headLimit;
  private final int tailLimit;

  /** A ring, which grows until it has its full size. */
  private byte[] tail = {};

  private long afterHead;

  CapturedOutput(int headLimit, int tailLimit) {
    this.headLimit = headLimit;
    this.tailLimit = tailLimit;
  }

  @Override
  public void write(int b) {
    write(new byte[] {(byte) b}, 0, 1);
  }

  @Override
  public synchronized void write(byte[] bytes, int offset, int length) {
    int done = Math.min(length, headLimit - head.size());
    head.write(bytes, offset, done);
    long needed = Math.min(tailLimit, afterHead + length - done);
    if (needed > tail.length) {
      tail = Arrays.copyOf(tail, (int) Math.min(tailLimit, 2 * needed));
    }
    while (done < length && tailLimit > 0) {
      int at = (int) (afterHead % tailLimit);
      int count = Math.min(length - done, tailLimit - at);
      System.arraycopy(bytes, offset + done, tail, at, count);
      done += count;
      afterHead += count;
    }
    afterHead += length - done;
  }

  synchronized boolean truncated() {
    return afterHead > tailLimit;
  }

  synchronized byte[] toBytes() {
    byte[] start = head.toByteArray();
    if (afterHead == 0 || tailLimit == 0) {
      return start;
    }
    byte[] end = tailInOrder();
    int startKept = truncated() ? wholeCharacters(start) : start.length;
    int endSkipped = 0;
    while (truncated()
        && endSkipped < Math.min(end.length, LONGEST_CHARACTER - 1)
        && continuesCharacter(end[endSkipped])) {
      endSkipped++;
    }
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    all.write(start, 0, startKept);
    if (truncated() && headLimit > 0) {
      long omitted = start.length - startKept + afterHead - end.length + endSkipped;
      all.writeBytes(("\n[... " + omitted + " bytes omitted ...]\n").getBytes(UTF_8));
    }
    all.write(end, endSkipped, end.length - endSkipped);
    return all.toByteArray();
  }

  private byte[] tailInOrder() {
    int oldest = truncated() ? (int) (afterHead % tailLimit) : 0;
    byte[] ordered = new byte[(int) Math.min(afterHead, tailLimit)];
    System.arraycopy(tail, oldest, ordered, 0, ordered.length - oldest);
    System.arraycopy(tail, 0, ordered, ordered.length - oldest, oldest);
    return ordered;
  }

  /** Returns the length of a text without a last character that was cut short. */
  static int wholeCharacters(byte[] text) {
    for (int back = 1; back < LONGEST_CHARACTER && back <= text.length; back++) {
      byte lead = text[text.length - back];
      if (!continuesCharacter(lead)) {
        int announced = Integer.numberOfLeadingZeros(~lead << 24);
        return announced > back ? text.length - back : text.length;
      }
    }
    return text.length;
  }

  private static boolean continuesCharacter(byte b) {
    return (b & 0xc0) == 0x80;
  }
}
