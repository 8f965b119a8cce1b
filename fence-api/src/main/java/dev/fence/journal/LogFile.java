package dev.fence.journal;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Arrays;
import java.util.function.Predicate;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * The entries of a journal on disk: a version line, then for each a length, a checksum and its
 * bytes. An entry that a crash cut short is ignored, and the change that it announced never began.
 */
final class LogFile implements AutoCloseable {
  private static final byte[] VERSION = "fence journal 1\n".getBytes(US_ASCII);

  private final Path file;
  private final ByteArrayOutputStream pending = new ByteArrayOutputStream();
  private @Nullable FileChannel channel;
  private long length;

  LogFile(Path file) {
    this.file = file;
  }

  /** Reads entries while the reader wants more. After the last, new ones can be added. */
  void read(Predicate<Entry> reader) throws IOException {
    try (DataInputStream in =
        new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
      byte[] version = new byte[VERSION.length];
      in.readFully(version);
      if (!Arrays.equals(version, VERSION)) {
        throw new IOException("it is damaged, or was written by a later release");
      }
      length = VERSION.length;
      boolean more = true;
      while (more) {
        int size = in.readInt();
        int checksum = in.readInt();
        byte[] bytes = in.readNBytes(Math.max(0, size));
        if (bytes.length < size) {
          return;
        }
        if (size <= 0 || checksum != checksum(bytes)) {
          throw new IOException("it is damaged at byte " + length);
        }
        length += 8 + size;
        more = reader.test(EntryCodec.read(new DataInputStream(new ByteArrayInputStream(bytes))));
      }
    } catch (EOFException end) {
      // A log has no mark at its end.
    }
  }

  /** Queues an entry for the next {@link #flush}. */
  void add(Entry entry) {
    if (size() == 0) {
      pending.writeBytes(VERSION);
    }
    ByteArrayOutputStream body = new ByteArrayOutputStream(160);
    try {
      EntryCodec.write(entry, new DataOutputStream(body));
    } catch (IOException inMemory) {
      throw new UncheckedIOException(inMemory);
    }
    byte[] bytes = body.toByteArray();
    pending.writeBytes(ByteBuffer.allocate(8).putInt(bytes.length).putInt(checksum(bytes)).array());
    pending.writeBytes(bytes);
  }

  /** Hands the queued entries to the kernel. After a failure, the next call tries them again. */
  void flush() throws IOException {
    if (pending.size() == 0) {
      return;
    }
    // An interrupt would close the channel.
    boolean interrupted = Thread.interrupted();
    try {
      if (channel == null || !channel.isOpen()) {
        channel = FileChannel.open(file, CREATE, WRITE).truncate(length);
      }
      ByteBuffer bytes = ByteBuffer.wrap(pending.toByteArray());
      while (bytes.hasRemaining()) {
        channel.write(bytes, length + bytes.position());
      }
      length += bytes.limit();
      pending.reset();
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  long size() {
    return length + pending.size();
  }

  /** Notes that the writer is still alive. */
  void beat() throws IOException {
    Files.setLastModifiedTime(file, FileTime.from(Instant.now()));
  }

  /** Returns when the writer was last known to be alive. */
  Instant lastBeat() throws IOException {
    return Files.getLastModifiedTime(file).toInstant();
  }

  private static int checksum(byte[] bytes) {
    CRC32 crc = new CRC32();
    crc.update(bytes);
    return (int) crc.getValue();
  }

  @Override
  public void close() throws IOException {
    if (channel != null) {
      channel.close();
    }
  }
}
