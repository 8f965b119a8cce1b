package dev.fence.linux.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence.task.Cleanup;
import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.RandomAccessFile;
import org.jspecify.annotations.Nullable;

/**
 * The launcher's files in {@code /proc}, opened before it becomes undumpable. Where {@code /proc}
 * is mounted with {@code hidepid} they cannot be opened afterwards, but they stay readable.
 */
final class LauncherFiles implements AutoCloseable {
  private final RandomAccessFile stat;
  private final RandomAccessFile children;

  private LauncherFiles(int pid) throws FileNotFoundException {
    children = new RandomAccessFile("/proc/" + pid + "/task/" + pid + "/children", "r");
    try {
      stat = new RandomAccessFile("/proc/" + pid + "/stat", "r");
    } catch (FileNotFoundException e) {
      Cleanup.quietly(children);
      throw e;
    }
  }

  /** Returns null on a kernel that lists no children. */
  static @Nullable LauncherFiles open(int pid) {
    try {
      return new LauncherFiles(pid);
    } catch (FileNotFoundException e) {
      return null;
    }
  }

  String stat() {
    return read(stat);
  }

  String children() {
    return read(children);
  }

  private synchronized String read(RandomAccessFile file) {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    byte[] buffer = new byte[4096];
    try {
      file.seek(0);
      for (int n; (n = file.read(buffer)) > 0; ) {
        all.write(buffer, 0, n);
      }
    } catch (IOException ended) {
      return "";
    }
    return all.toString(ISO_8859_1);
  }

  @Override
  public synchronized void close() {
    Cleanup.quietly(stat);
    Cleanup.quietly(children);
  }
}
