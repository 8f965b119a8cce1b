package dev.fence.linux.supervisor.socket;

import dev.fence.linux.kernel.Arena;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.SockAddr;
import dev.fence.linux.process.TrappedCall;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Where the parts of one message lie in the caller's memory: a struct msghdr, or the arguments of
 * sendto and recvfrom.
 */
record Message(long name, int nameLength, List<Span> parts, Span control) {
  static final int MSGHDR_SIZE = 56;
  static final int MMSGHDR_SIZE = 64;
  static final int NAMELEN_OFFSET = 8;
  static final int CONTROLLEN_OFFSET = 40;
  static final int FLAGS_OFFSET = 48;
  static final int UIO_MAXIOV = 1024;

  private static final int IOVEC_SIZE = 16;

  /** Four times what a Unix socket takes by default. */
  private static final int MAX_DATA = 1 << 20;

  private static final int MAX_CONTROL = 8192;

  /** A run of the caller's memory. */
  record Span(long address, long length) {}

  /** Takes the buffer from the call's second and third argument. */
  static Message ofArguments(TrappedCall call, long name, int nameLength) {
    return new Message(
        name, nameLength, List.of(new Span(call.arg(1), call.arg(2))), new Span(0, 0));
  }

  static Message at(TrappedCall call, long address) {
    ByteBuffer header = call.struct(address, MSGHDR_SIZE);
    long count = header.getLong(24);
    if (count < 0 || count > UIO_MAXIOV) {
      throw new Errno(Errno.EMSGSIZE);
    }
    ByteBuffer vector = call.struct(header.getLong(16), (int) count * IOVEC_SIZE);
    List<Span> parts = new ArrayList<>();
    while (vector.hasRemaining()) {
      parts.add(new Span(vector.getLong(), vector.getLong()));
    }
    return new Message(
        header.getLong(0),
        Math.min(header.getInt(NAMELEN_OFFSET), Net.SOCKADDR_MAX),
        parts,
        new Span(header.getLong(32), header.getLong(CONTROLLEN_OFFSET)));
  }

  boolean isNamed() {
    return name != 0 && nameLength != 0;
  }

  SockAddr readAddress(TrappedCall call) {
    return isNamed() ? call.socketAddress(name, nameLength) : SockAddr.NONE;
  }

  byte[] readData(TrappedCall call) {
    long size = 0;
    for (Span part : parts) {
      size += part.length;
      if (part.length < 0 || part.length > MAX_DATA || size > MAX_DATA) {
        throw new Errno(Errno.EMSGSIZE);
      }
    }
    ByteBuffer all = ByteBuffer.allocate((int) size);
    for (Span part : parts) {
      for (long done = 0; done < part.length; done += Arena.MAX_BLOCK) {
        all.put(
            call.bytes(part.address + done, (int) Math.min(part.length - done, Arena.MAX_BLOCK)));
      }
    }
    return all.array();
  }

  ByteBuffer readControl(TrappedCall call) {
    if (control.length < 0 || control.length > MAX_CONTROL) {
      throw new Errno(Errno.ENOBUFS);
    }
    return control.length == 0
        ? ByteBuffer.allocate(0)
        : call.struct(control.address, (int) control.length);
  }

  /** Writes as much of the data as fits, and leaves the rest in it. */
  void writeData(TrappedCall call, ByteBuffer data) {
    for (Span part : parts) {
      byte[] bytes = new byte[(int) Math.max(0, Math.min(part.length, data.remaining()))];
      data.get(bytes);
      call.write(part.address, bytes);
    }
  }
}
