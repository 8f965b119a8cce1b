package dev.fence.http.body;

import dev.fence.task.Cleanup;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps bodies off the heap, but for the first few bytes, in a temp file that has no name. It uses
 * no file channel, which an interrupt would close. Thread-safe.
 */
public final class Spool implements AutoCloseable {
  private static final int IN_MEMORY = 64 * 1024;

  private record Extent(long start, long length) {}

  private byte[] memory = {};
  private @Nullable RandomAccessFile file;
  private long size;
  private boolean closed;

  /** Returns a new, empty body. Several may grow at the same time. */
  public Body newBody() {
    return new Body();
  }

  /** The bytes of one message. */
  public final class Body {
    private final List<Extent> extents = new ArrayList<>(1);
    private long length;

    /**
     * Adds bytes at the end.
     *
     * @throws UncheckedIOException if the temp folder is full
     */
    public void append(byte[] bytes) {
      if (bytes.length == 0) {
        return;
      }
      synchronized (Spool.this) {
        Extent added = new Extent(size, bytes.length);
        store(bytes);
        Extent last = extents.isEmpty() ? null : extents.get(extents.size() - 1);
        if (last != null && last.start() + last.length() == added.start()) {
          extents.set(extents.size() - 1, new Extent(last.start(), last.length() + bytes.length));
        } else {
          extents.add(added);
        }
        length += bytes.length;
      }
    }

    public long length() {
      synchronized (Spool.this) {
        return length;
      }
    }

    public InputStream open() {
      return new PartsInputStream(
          new PartsInputStream.Source() {
            private int index;
            private long offset;

            @Override
            public byte @Nullable [] next() throws IOException {
              synchronized (Spool.this) {
                if (index == extents.size()) {
                  return null;
                }
                Extent extent = extents.get(index);
                int count = (int) Math.min(PartsInputStream.PART, extent.length() - offset);
                byte[] part = load(extent.start() + offset, count);
                offset += count;
                if (offset == extent.length()) {
                  index++;
                  offset = 0;
                }
                return part;
              }
            }
          });
    }
  }

  private void store(byte[] bytes) {
    try {
      if (closed) {
        throw new IOException("the sandbox is closed");
      }
      if (file == null && size + bytes.length <= IN_MEMORY) {
        memory = Arrays.copyOf(memory, (int) size + bytes.length);
        System.arraycopy(bytes, 0, memory, (int) size, bytes.length);
      } else {
        RandomAccessFile opened = file != null ? file : spill();
        opened.seek(size);
        opened.write(bytes);
      }
      size += bytes.length;
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private RandomAccessFile spill() throws IOException {
    File name = Files.createTempFile("fence-spool-", "").toFile();
    try {
      file = new RandomAccessFile(name, "rw");
    } finally {
      Files.delete(name.toPath());
    }
    file.write(memory);
    memory = new byte[0];
    return file;
  }

  private byte[] load(long start, int count) throws IOException {
    if (file == null) {
      return Arrays.copyOfRange(memory, (int) start, (int) start + count);
    }
    byte[] part = new byte[count];
    file.seek(start);
    file.readFully(part);
    return part;
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (file != null) {
      Cleanup.quietly(file);
    }
  }
}
