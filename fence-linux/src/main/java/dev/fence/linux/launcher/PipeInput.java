package dev.fence.linux.launcher;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The reading end of a command's output. When the command has ended, what is left moves to memory,
 * so that the descriptor is released even if nobody reads or closes this.
 */
final class PipeInput extends InputStream {
  private final ReentrantLock reading = new ReentrantLock();
  private final InputStream pipe;
  private volatile InputStream source;
  private volatile boolean ended;

  PipeInput(InputStream pipe) {
    this.pipe = pipe;
    this.source = pipe;
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
  }

  @Override
  public int read(byte[] buffer, int offset, int length) throws IOException {
    reading.lock();
    try {
      return source.read(buffer, offset, length);
    } finally {
      reading.unlock();
      if (ended) {
        end();
      }
    }
  }

  @Override
  public int available() throws IOException {
    try {
      return source.available();
    } catch (IOException movedMeanwhile) {
      return source.available();
    }
  }

  /** Notes the command's end. If a read is under way, that finishes the job. */
  @SuppressWarnings("ReferenceEquality")
  void end() {
    ended = true;
    if (source != pipe || !reading.tryLock()) {
      return;
    }
    try (pipe) {
      if (source == pipe) {
        byte[] rest = new byte[pipe.available()];
        source = new ByteArrayInputStream(rest, 0, pipe.readNBytes(rest, 0, rest.length));
      }
    } catch (IOException closedByTheCaller) {
      source = InputStream.nullInputStream();
    } finally {
      reading.unlock();
    }
  }

  @Override
  public void close() throws IOException {
    pipe.close();
  }
}
