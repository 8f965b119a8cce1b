package dev.fence.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Arguments and file names that lose no byte. The JVM converts them by the locale, which under
 * {@code LANG=C} destroys all that is not ASCII. The library takes UTF-8, with U+DC80 to U+DCFF for
 * the bytes that are not.
 */
final class NativeText {
  private static final int RAW = 0xdc00;

  private NativeText() {}

  /** Returns the arguments as the kernel has them, where it tells. */
  static List<String> arguments(String[] decoded) {
    if (isAscii(String.join("", decoded))) {
      return List.of(decoded);
    }
    String[] all;
    try (InputStream in = new FileInputStream("/proc/self/cmdline")) {
      all = new String(in.readAllBytes(), ISO_8859_1).split("\0", -1);
    } catch (IOException notLinux) {
      return List.of(decoded);
    }
    List<String> exact = new ArrayList<>();
    int first = all.length - 1 - decoded.length;
    for (int i = 0; i < decoded.length; i++) {
      // Arguments that came from an argument file of the launcher are not on the command line.
      if (first < 1 || (isAscii(all[first + i]) && !all[first + i].equals(decoded[i]))) {
        return List.of(decoded);
      }
      exact.add(text(all[first + i].getBytes(ISO_8859_1)));
    }
    return exact;
  }

  private static String text(byte[] bytes) {
    CharBuffer text = CharBuffer.allocate(bytes.length);
    CharsetDecoder strict = UTF_8.newDecoder();
    for (ByteBuffer rest = ByteBuffer.wrap(bytes); rest.hasRemaining(); ) {
      if (strict.decode(rest, text, true).isMalformed()) {
        text.put((char) (RAW | Byte.toUnsignedInt(rest.get())));
      }
    }
    return new String(text.array(), 0, text.position());
  }

  /** Returns the current directory, also where the JVM could not decode its name. */
  static Path workingDirectory() {
    try {
      return Path.of("/proc/self/cwd").toRealPath();
    } catch (IOException notLinux) {
      return Path.of("").toAbsolutePath();
    }
  }

  /** Returns the absolute path that an argument names. */
  static Path path(String name) {
    return path(name, workingDirectory());
  }

  /** Returns the absolute path that a name has in a folder. */
  static Path path(String name, Path folder) {
    if (name.isEmpty()) {
      throw Exit.invalid("file name", name, "name a file");
    }
    if (isAscii(name)) {
      return folder.resolve(name);
    }
    // Only a URI lets a Path be made from bytes.
    StringBuilder uri = new StringBuilder(name.startsWith("/") ? "file://" : "" + folder.toUri());
    for (int c : name.codePoints().toArray()) {
      boolean raw = (c & ~0xff) == RAW;
      for (byte b : raw ? new byte[] {(byte) c} : Character.toString(c).getBytes(UTF_8)) {
        uri.append(b == '/' ? "/" : String.format("%%%02x", b));
      }
    }
    return Path.of(URI.create(uri.toString()));
  }

  /** Returns an absolute path for a message. */
  static String shown(Path path) {
    return Console.printable(path.toUri().getPath());
  }

  private static boolean isAscii(String text) {
    return US_ASCII.newEncoder().canEncode(text);
  }
}
