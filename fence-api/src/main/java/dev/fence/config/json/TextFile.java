package dev.fence.config.json;

import com.fasterxml.jackson.core.ErrorReportConfiguration;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import com.fasterxml.jackson.core.io.ContentReference;
import com.fasterxml.jackson.core.io.IOContext;
import com.fasterxml.jackson.core.json.ByteSourceJsonBootstrapper;
import com.fasterxml.jackson.core.util.BufferRecycler;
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

  /** Jackson only names the encoding: its own UTF-32 reader fails on bad bytes in a comment. */
  private static Charset charset(byte[] bytes) throws IOException {
    OldestJackson.require();
    try (IOContext context =
        new IOContext(
            StreamReadConstraints.defaults(),
            StreamWriteConstraints.defaults(),
            ErrorReportConfiguration.defaults(),
            new BufferRecycler(),
            ContentReference.unknown(),
            false)) {
      return Charset.forName(
          new ByteSourceJsonBootstrapper(context, bytes, 0, bytes.length)
              .detectEncoding()
              .getJavaName());
    }
  }
}
