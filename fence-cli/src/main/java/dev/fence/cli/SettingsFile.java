package dev.fence.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.SandboxException;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.function.UnaryOperator;

/** Changes another program's settings file in one step, so that it never sees half of one. */
final class SettingsFile {
  private static final int MAX_BYTES = 4 << 20;
  private static final String BYTE_ORDER_MARK = "\ufeff";

  private SettingsFile() {}

  /** Edits the text, which is empty for an absent file, and returns whether that changed it. */
  static boolean update(Path file, UnaryOperator<String> edit) {
    String name = NativeText.shown(file);
    try {
      // A link into a repository of dotfiles must stay one.
      Path real = Files.isSymbolicLink(file) ? file.toRealPath() : file;
      String before = Files.exists(real) ? read(real) : "";
      String mark = before.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
      String after = mark + edit.apply(before.substring(mark.length()));
      if (after.equals(before)) {
        return false;
      }
      replace(real, after);
      return true;
    } catch (SandboxException e) {
      String why = Console.printable(String.valueOf(e.getMessage()));
      throw Exit.invalid("settings file", name, why + ". It was left as it is.");
    } catch (IOException e) {
      throw Exit.cannotWrite(name, e);
    }
  }

  private static String read(Path file) throws IOException {
    if (!Files.isRegularFile(file) || Files.size(file) > MAX_BYTES) {
      throw Exit.usage("it is not a plain file of at most 4 MB");
    }
    try {
      return Files.readString(file, UTF_8);
    } catch (CharacterCodingException e) {
      throw Exit.usage("it is not UTF-8; save it in that encoding");
    }
  }

  private static void replace(Path file, String text) throws IOException {
    Path folder = Files.createDirectories(file.resolveSibling(".").normalize());
    Path next = Files.createTempFile(folder, ".fence-", ".tmp");
    try {
      Files.writeString(next, text, UTF_8, StandardOpenOption.WRITE, StandardOpenOption.SYNC);
      if (Files.exists(file)) {
        PosixFileAttributes old = Files.readAttributes(file, PosixFileAttributes.class);
        Files.setPosixFilePermissions(next, old.permissions());
        Files.setOwner(next, old.owner());
      }
      Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(next);
    }
  }
}
