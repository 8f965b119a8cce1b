package dev.fence.http.body;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A stream of the parts that a source gives. */
final class PartsInputStream extends InputStream {
  /** A good size for a part. */
  static final int PART = 64 * 1024;

  interface Source {
    /** Returns the next part, which may be empty, or null at the end. */
    byte @Nullable [] next() throws IOException;
  }

  private final Source source;
  private ByteBuffer part = ByteBuffer.allocate(0);

  PartsInputStream(Source source) {
    this.source = source;
  }

  @Override
  public int read() throws IOException {
    return fill() ? part.get() & 0xff : -1;
  }

  @Override
  public int read(byte[] into, int offset, int length) throws IOException {
    if (length > 0 && !fill()) {
      return -1;
    }
    int count = Math.min(length, part.remaining());
    part.get(into, offset, count);
    return count;
  }

  private boolean fill() throws IOException {
    while (!part.hasRemaining()) {
      byte[] next = source.next();
      if (next == null) {
        return false;
      }
      part = ByteBuffer.wrap(next);
    }
    return true;
  }
}
