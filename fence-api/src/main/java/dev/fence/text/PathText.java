package dev.fence.text;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;

/**
 * File names as text that loses no byte and depends on no locale.
 *
 * <p>Bytes are decoded as UTF-8, and each byte that is not valid there becomes the lone surrogate
 * U+DC00 + byte. The JDK's own conversion follows the locale, and under {@code LANG=C} turns all
 * non-ASCII names into the same question marks.
 */
public final class PathText {
  private static final int RAW_BYTE = 0xdc00;

  private PathText() {}

  static boolean isRawByte(int codePoint) {
    return codePoint >= RAW_BYTE + 0x80 && codePoint <= RAW_BYTE + 0xff;
  }

  /** Decodes a name or an argument. */
  public static String decode(byte[] bytes) {
    String plain = new String(bytes, UTF_8);
    if (plain.indexOf(0xfffd) < 0) {
      return plain;
    }
    CharsetDecoder decoder = UTF_8.newDecoder();
    ByteBuffer in = ByteBuffer.wrap(bytes);
    CharBuffer out = CharBuffer.allocate(bytes.length);
    while (decoder.decode(in, out, true).isError()) {
      out.put((char) (RAW_BYTE + (in.get() & 0xff)));
    }
    return out.flip().toString();
  }

  /** Reverses {@link #decode}. */
  public static byte[] encode(String text) {
    if (isAscii(text)) {
      return text.getBytes(US_ASCII);
    }
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    for (int c : text.codePoints().toArray()) {
      out.writeBytes(isRawByte(c) ? new byte[] {(byte) c} : Character.toString(c).getBytes(UTF_8));
    }
    return out.toByteArray();
  }

  /** Returns the text of a path, absolute or relative. */
  public static String of(Path path) {
    String plain = path.toString();
    if (isAscii(plain) && plain.indexOf('?') < 0) {
      return plain;
    }
    // A file URI is the only view of a Path that keeps its bytes.
    String escaped = Path.of("/").resolve(path).toUri().getRawPath();
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    int end = escaped.endsWith("/") ? escaped.length() - 1 : escaped.length();
    int i = path.isAbsolute() ? 0 : 1;
    while (i < end) {
      boolean escape = escaped.charAt(i) == '%';
      out.write(escape ? HexFormat.fromHexDigits(escaped, i + 1, i + 3) : escaped.charAt(i));
      i += escape ? 3 : 1;
    }
    return decode(out.toByteArray());
  }

  /** Returns the path for an absolute text. */
  public static Path toPath(String absolute) {
    if (isAscii(absolute)) {
      return Path.of(absolute);
    }
    StringBuilder uri = new StringBuilder("file://");
    for (byte b : encode(absolute)) {
      uri.append(b == '/' ? "/" : "%" + HexFormat.of().toHexDigits(b));
    }
    return Path.of(URI.create(uri.toString()));
  }

  /** Returns whether an absolute, normalised path is the folder or lies below it. */
  public static boolean isWithin(String path, String folder) {
    return path.startsWith(folder)
        && (path.length() == folder.length()
            || folder.length() == 1
            || path.charAt(folder.length()) == '/');
  }

  /** Returns the parent of an absolute, normalised path. The root is its own parent. */
  public static String parent(String path) {
    return path.substring(0, Math.max(1, path.lastIndexOf('/')));
  }

  /** Returns the last name of a path. */
  public static String name(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  /** Appends a relative path to a folder. */
  public static String child(String folder, String name) {
    return folder.length() == 1 ? folder + name : folder + "/" + name;
  }

  /** Returns the names of a path, leaving out empty ones and {@code .}. */
  public static List<String> names(String path) {
    List<String> names = new ArrayList<>();
    int start = 0;
    while (start < path.length()) {
      int slash = path.indexOf('/', start);
      int end = slash < 0 ? path.length() : slash;
      if (end > start && !(end == start + 1 && path.charAt(start) == '.')) {
        names.add(path.substring(start, end));
      }
      start = end + 1;
    }
    return names;
  }

  static boolean isAscii(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) >= 0x80) {
        return false;
      }
    }
    return true;
  }

  /** Returns the spelling that all the spellings of a path share. It keeps every slash. */
  public static String fold(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) >= 0x80) {
        String upper = text.toLowerCase(Locale.ROOT).toUpperCase(Locale.ROOT);
        // Lower case spells a sigma by its place in a word.
        String lower = upper.toLowerCase(Locale.ROOT).replace('ς', 'σ');
        return Normalizer.normalize(lower, Normalizer.Form.NFC);
      }
    }
    return text.toLowerCase(Locale.ROOT);
  }
}
