package dev.fence.config.json;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.SandboxException;
import dev.fence.text.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads a small settings file in whichever Unicode encoding an editor saved it. */
public final class TextFile {
  static final int MAX_BYTES = 1 << 20;

  /** Stands for bytes that are not valid in the file's encoding. */
  static final char UNDECODABLE = '\ufffd';

  private static final String WHAT = "settings file";

  private TextFile() {}

  public static String read(Path file) {
    String name = file.toString();
    if (Files.isDirectory(file)) {
      throw Text.invalid(WHAT, name, "it is a folder; name the file in it");
    }
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      if (bytes.length > MAX_BYTES) {
        throw tooLarge(name);
      }
      String text = new String(bytes, charset(bytes));
      return text.startsWith("\ufeff") ? text.substring(1) : text;
    } catch (NoSuchFileException e) {
      throw Text.invalid(WHAT, name, "there is no such file; check the path");
    } catch (AccessDeniedException e) {
      throw Text.invalid(WHAT, name, "permission to read it is denied; check its mode and owner");
    } catch (IOException e) {
      throw Text.invalid(WHAT, name, "it cannot be read: " + Text.printable(e.toString()));
    }
  }

  static SandboxException tooLarge(String name) {
    return Text.invalid(WHAT, name, "it is larger than 1 MB; use folders and wildcards in rules");
  }

  /** Settings start with a byte order mark or an ASCII character, whose zeros tell the width. */
  private static Charset charset(byte[] b) {
    if (b.length < 4) {
      return UTF_8;
    }
    if (b[0] == 0 && b[1] == 0) {
      return Charset.forName("UTF-32BE");
    }
    if (b[2] == 0 && b[3] == 0) {
      return Charset.forName("UTF-32LE");
    }
    if (b[0] == 0 || (b[0] == (byte) 0xfe && b[1] == (byte) 0xff)) {
      return UTF_16BE;
    }
    return b[1] == 0 || (b[0] == (byte) 0xff && b[1] == (byte) 0xfe) ? UTF_16LE : UTF_8;
  }
}
