package dev.fence.linux.kernel;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import dev.fence.text.PathText;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Native memory for the arguments of a call, addressed as the kernel sees it. Arenas are pooled, so
 * a call allocates nothing, and every access is bounds-checked.
 */
public final class Arena implements AutoCloseable {
  /** The largest block that fits beside a few structs. It holds any datagram. */
  public static final int MAX_BLOCK = 64 << 10;

  private static final int SIZE = MAX_BLOCK + (16 << 10);
  private static final Queue<Arena> IDLE = new ConcurrentLinkedQueue<>();
  private static final byte[] ZEROS = new byte[512];

  private final ByteBuffer memory = ByteBuffer.allocateDirect(SIZE).order(ByteOrder.nativeOrder());
  private final long base = addressOf(memory);
  private int used;

  private Arena() {}

  /** Returns an empty arena for this thread to use and close. */
  public static Arena open() {
    Arena arena = IDLE.poll();
    return arena != null ? arena : new Arena();
  }

  static long addressOf(ByteBuffer direct) {
    return Pointer.nativeValue(Native.getDirectBufferPointer(direct));
  }

  /** Reserves memory for the kernel to fill. */
  public long buffer(int size) {
    Objects.checkFromIndexSize(used, size, SIZE);
    long address = base + used;
    used += (size + 7) & ~7;
    return address;
  }

  /** Reserves a zeroed struct. */
  public long struct(int size) {
    long address = buffer(size);
    memory.put(at(address), ZEROS, 0, size);
    return address;
  }

  /** Copies bytes in. */
  public long bytes(byte[] bytes) {
    long address = buffer(bytes.length + 1);
    memory.put(at(address), bytes).put(at(address) + bytes.length, (byte) 0);
    return address;
  }

  /** Copies {@link PathText} in, as a C string. */
  public long string(String text) {
    byte[] encoded = PathText.encode(text);
    if (encoded.length >= MAX_BLOCK / 2) {
      throw new Errno(Errno.ENAMETOOLONG);
    }
    return bytes(encoded);
  }

  /** Copies in a struct of 64-bit fields. */
  public long longs(long... fields) {
    long address = buffer(fields.length * 8);
    for (int i = 0; i < fields.length; i++) {
      memory.putLong(at(address) + i * 8, fields[i]);
    }
    return address;
  }

  public int getInt(long address) {
    return memory.getInt(at(address));
  }

  public long getLong(long address) {
    return memory.getLong(at(address));
  }

  public byte[] getBytes(long address, int length) {
    byte[] bytes = new byte[length];
    memory.get(at(address), bytes);
    return bytes;
  }

  /**
   * Returns the length of the C string at an address, or -1 if it does not end within the limit.
   */
  public int stringLength(long address, int limit) {
    for (int i = 0; i < limit; i++) {
      if (memory.get(at(address) + i) == 0) {
        return i;
      }
    }
    return -1;
  }

  /** Joins two 32-bit fields into the 64-bit one that they occupy. */
  public static long pair(int first, int second) {
    return Integer.toUnsignedLong(first) | ((long) second << 32);
  }

  private int at(long address) {
    return (int) (address - base);
  }

  @Override
  public void close() {
    used = 0;
    IDLE.add(this);
  }
}
