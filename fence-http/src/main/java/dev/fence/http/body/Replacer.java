package dev.fence.http.body;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Replaces several strings of bytes in one pass, also where they span the parts of a stream. Its
 * strings are bytes, as Latin-1. Immutable.
 */
public final class Replacer {
  private record Pair(ByteBuffer sought, String replacement) {}

  private final Map<String, String> table;
  private final List<Pair> longestFirst;
  private final int window;

  /** How far a window may move on, by its last two bytes, as in the Wu-Manber algorithm. */
  private final byte[] shifts = new byte[1 << 16];

  private final boolean[] firstBytes = new boolean[1 << 8];

  public Replacer(Map<String, String> table) {
    this.table = Map.copyOf(table);
    longestFirst =
        table.entrySet().stream()
            .map(pair -> new Pair(ByteBuffer.wrap(bytes(pair.getKey())), pair.getValue()))
            .sorted(Comparator.comparingInt(pair -> -pair.sought().limit()))
            .toList();
    window = table.keySet().stream().mapToInt(String::length).reduce(Byte.MAX_VALUE, Math::min);
    Arrays.fill(shifts, (byte) (window - 1));
    for (Pair pair : longestFirst) {
      firstBytes[pair.sought().get(0) & 0xff] = true;
      for (int at = 0; at + 2 <= window; at++) {
        int ending = pair.sought().getChar(at);
        shifts[ending] = (byte) Math.min(shifts[ending], window - 2 - at);
      }
    }
  }

  private static byte[] bytes(String text) {
    return text.getBytes(ISO_8859_1);
  }

  public boolean keepsLength() {
    return table.entrySet().stream().allMatch(e -> e.getKey().length() == e.getValue().length());
  }

  /** Returns a replacer whose replacements are cut or padded to the length of what they replace. */
  public Replacer withSameLengths() {
    return new Replacer(
        table.entrySet().stream()
            .collect(
                Collectors.toMap(
                    Map.Entry::getKey,
                    pair -> {
                      int length = pair.getKey().length();
                      return (pair.getValue() + "_".repeat(length)).substring(0, length);
                    })));
  }

  public String replace(String text) {
    return table.keySet().stream().anyMatch(text::contains)
        ? new String(replace(bytes(text)), ISO_8859_1)
        : text;
  }

  public byte[] replace(byte[] whole) {
    return ByteBufUtil.getBytes(new Pass().next(Unpooled.wrappedBuffer(whole), true));
  }

  public InputStream replace(InputStream in) {
    Pass pass = new Pass();
    return new PartsInputStream(
        () -> {
          byte[] part = in.readNBytes(PartsInputStream.PART);
          byte[] out =
              ByteBufUtil.getBytes(pass.next(Unpooled.wrappedBuffer(part), part.length == 0));
          return part.length == 0 && out.length == 0 ? null : out;
        });
  }

  public Pass pass() {
    return new Pass();
  }

  /** One pass over a stream. It holds back only an ending that could be the start of a match. */
  public final class Pass {
    private byte[] held = {};

    /** Takes a part, and returns what can be passed on. After a last part it starts afresh. */
    public ByteBuf next(ByteBuf part, boolean last) {
      if (longestFirst.isEmpty()) {
        return part;
      }
      ByteBuf data = part;
      if (held.length > 0) {
        data =
            Unpooled.buffer(held.length + part.readableBytes()).writeBytes(held).writeBytes(part);
        part.release();
      }
      ByteBuffer text = data.nioBuffer().slice();
      ByteBuf changed = null;
      int copied = 0;
      int at = skip(text, 0);
      while (at < text.limit()) {
        Pair found = startingAt(text, at, last);
        if (found == null) {
          at = skip(text, at + 1);
        } else if (at + found.sought().limit() > text.limit()) {
          break;
        } else {
          changed = changed != null ? changed : Unpooled.buffer(text.limit());
          changed
              .writeBytes(text.slice(copied, at - copied))
              .writeBytes(bytes(found.replacement()));
          copied = at + found.sought().limit();
          at = skip(text, copied);
        }
      }
      held = new byte[text.limit() - at];
      text.get(at, held);
      if (changed == null) {
        return data.slice(data.readerIndex(), at);
      }
      changed.writeBytes(text.slice(copied, at - copied));
      data.release();
      return changed;
    }
  }

  /** Returns the next position at which a match, whole or cut off by the end, could start. */
  private int skip(ByteBuffer text, int from) {
    int at = from;
    int lastWindow = text.limit() - window;
    while (window >= 2 && at <= lastWindow) {
      int shift = shifts[text.getChar(at + window - 2)];
      if (shift == window - 1) {
        // In this, the usual case, the processor can read ahead without waiting for the table.
        at += window - 1;
      } else if (shift == 0) {
        break;
      } else {
        at += shift;
      }
    }
    while (at < text.limit() && !firstBytes[text.get(at) & 0xff]) {
      at++;
    }
    return at;
  }

  private @Nullable Pair startingAt(ByteBuffer text, int at, boolean last) {
    for (Pair pair : longestFirst) {
      ByteBuffer sought = pair.sought();
      int length = Math.min(sought.limit(), text.limit() - at);
      if (sought.get(0) == text.get(at)
          && (length == sought.limit() || !last)
          && sought.slice(0, length).equals(text.slice(at, length))) {
        return pair;
      }
    }
    return null;
  }
}
