package dev.fence.linux.dns;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Locale;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** A DNS query with one question, and the answers to it (RFC 1035, section 4.1). */
final class Query {
  static final int A = 1;
  static final int PTR = 12;
  static final int AAAA = 28;

  private static final int IN = 1;
  private static final int HEADER = 12;
  private static final int MAX_LABEL = 63;
  private static final int MAX_NAME = 255;
  private static final int QR = 0x8000;
  private static final int OPCODE = 0x7800;
  private static final int AA = 0x0400;
  private static final int RD = 0x0100;
  private static final int RA = 0x0080;
  private static final int NXDOMAIN = 3;
  private static final int POINTER_TO_QUESTION = 0xc000 | HEADER;
  private static final int TTL_SECONDS = 60;

  private final byte[] headerAndQuestion;
  private final String name;
  private final int type;

  private Query(byte[] headerAndQuestion, String name, int type) {
    this.headerAndQuestion = headerAndQuestion;
    this.name = name;
    this.type = type;
  }

  /** Returns null for anything but a standard query for one name on the Internet. */
  static @Nullable Query parse(byte[] packet) {
    ByteBuffer in = ByteBuffer.wrap(packet);
    if (packet.length < HEADER || (in.getShort(2) & (QR | OPCODE)) != 0 || in.getShort(4) != 1) {
      return null;
    }
    try {
      String name = readName(in.position(HEADER));
      int type = in.getChar();
      return name == null || in.getChar() != IN
          ? null
          : new Query(Arrays.copyOf(packet, in.position()), name, type);
    } catch (BufferUnderflowException cutShort) {
      return null;
    }
  }

  /** Escapes odd bytes, so that a dot inside a label cannot pass for the end of one. */
  private static @Nullable String readName(ByteBuffer in) {
    StringJoiner name = new StringJoiner(".");
    for (int length = in.get() & 0xff; length != 0; length = in.get() & 0xff) {
      if (length > MAX_LABEL || in.position() - HEADER + length >= MAX_NAME) {
        return null;
      }
      StringBuilder label = new StringBuilder();
      for (int i = 0; i < length; i++) {
        int c = in.get() & 0xff;
        label.append(c > ' ' && c < 0x7f && c != '.' ? Character.toString(c) : "\\" + c);
      }
      name.add(label);
    }
    return name.toString().toLowerCase(Locale.ROOT);
  }

  /** Returns the name in lower case, with no trailing dot. */
  String name() {
    return name;
  }

  int type() {
    return type;
  }

  byte[] noSuchName() {
    return reply(NXDOMAIN, new byte[0]);
  }

  /** Answers with an IPv4 address, which for IPv6 is mapped. Other types have no data. */
  byte[] resolvesTo(int address) {
    if (type != A && type != AAAA) {
      return reply(0, new byte[0]);
    }
    int size = type == A ? 4 : 16;
    ByteBuffer out = ByteBuffer.allocate(12 + size);
    out.putShort((short) POINTER_TO_QUESTION).putShort((short) type).putShort((short) IN);
    out.putInt(TTL_SECONDS).putShort((short) size);
    if (type == AAAA) {
      out.putLong(0).putInt(0xffff);
    }
    out.putInt(address);
    return reply(0, out.array());
  }

  private byte[] reply(int code, byte[] answer) {
    ByteBuffer out = ByteBuffer.allocate(headerAndQuestion.length + answer.length);
    out.put(headerAndQuestion).put(answer);
    out.putShort(2, (short) (QR | AA | RA | (out.getShort(2) & RD) | code));
    out.putShort(6, (short) (answer.length == 0 ? 0 : 1)).putInt(8, 0);
    return out.array();
  }
}
