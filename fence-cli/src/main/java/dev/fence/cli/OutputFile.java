package dev.fence.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.fence.Sandbox;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;

/**
 * A file that we write about a command. It is opened before the command starts: a mistyped name
 * then costs no run, and the command cannot steer our write elsewhere by leaving a link there.
 */
final class OutputFile implements AutoCloseable {
  private final String name;
  private final Path path;
  private final boolean created;
  private final FileChannel channel;
  private boolean written;
  private boolean keeps;

  OutputFile(String name) {
    this.name = name;
    path = NativeText.path(name);
    created = Files.notExists(path);
    try {
      channel =
          FileChannel.open(
              path,
              Set.of(CREATE, APPEND),
              PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    } catch (IOException e) {
      throw Exit.cannotWrite(name, e);
    }
  }

  /** Keeps what the file holds already. */
  synchronized void append() {
    keeps = true;
  }

  /** A name such as /dev/stdout may lead to a file, whose content is not ours to replace. */
  private boolean isOwnFile() {
    return Files.isRegularFile(path) && !name.matches("/dev/(std.*|fd/.*)|/proc/.*");
  }

  /** Keeps the command from forging what the file says about it. */
  void guardIn(Sandbox.Builder builder) {
    if (isOwnFile()) {
      builder.denyWrite(path);
    }
  }

  /** Appends text. The first call replaces what the file held. */
  synchronized void write(String text) {
    try {
      if (!written && !keeps && isOwnFile()) {
        channel.truncate(0);
      }
      written = true;
      ByteBuffer bytes = UTF_8.encode(text);
      while (bytes.hasRemaining()) {
        channel.write(bytes);
      }
    } catch (IOException e) {
      throw Exit.cannotWrite(name, e);
    }
  }

  @Override
  public synchronized void close() {
    try {
      channel.close();
      if (created && !written && !keeps) {
        Files.deleteIfExists(path.toRealPath());
      }
    } catch (IOException e) {
      throw Exit.cannotWrite(name, e);
    }
  }
}
