package dev.fence.linux.supervisor.file;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Sys;
import dev.fence.policy.Verdict;
import dev.fence.rules.file.BuiltIn;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.GitConfigChange;
import dev.fence.rules.file.RealPath;
import dev.fence.task.Cleanup;
import dev.fence.text.PathText;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/**
 * Carries out git's rename of {@code config.lock} to a protected {@code config}, if only harmless
 * keys change. The command may still hold the lock file open for writing. So its bytes are read
 * once, and those very bytes go into a new file that has a protected name from the start.
 */
final class GitConfigUpdate implements AutoCloseable {
  private static final int MAX_BYTES = 1 << 20;

  private final Cleanup open = new Cleanup();
  private final FileJudge judge;
  private final ResolvedPath lock;
  private final ResolvedPath config;
  private Path folder = Path.of("");
  private byte[] judged = {};
  private Map<String, Object> attributes = Map.of();

  GitConfigUpdate(FileJudge judge, FileRequest request) {
    this.judge = judge;
    lock = request.first();
    config = request.last();
  }

  /** Returns whether a call is such a rename, and nothing but the protection refuses it. */
  static boolean isWanted(FileJudge judge, FileRequest request) {
    String path = request.last().path();
    return request.operation() == FileRequest.Operation.RENAME
        && request.flags() == 0
        && path.endsWith("/config")
        && request.first().path().equals(path + ".lock")
        && request.places().stream().allMatch(place -> place.exists() && place.status().isFile())
        && judge.change("rename", request.first()).allowed()
        && isGuarded(judge, request.last().real())
        && isGuarded(
            judge, RealPath.plain(PathText.child(PathText.parent(path), BuiltIn.STAGED_CONFIG)));
  }

  private static boolean isGuarded(FileJudge judge, RealPath path) {
    return judge.checkWrite(path, FileRules.Shape.OTHER, null).equals(BuiltIn.GIT_CONFIG.verdict());
  }

  /** Reads both versions, and judges the difference. */
  FileAnswer judge() {
    String gitDirectory = PathText.parent(config.path());
    Verdict verdict;
    try {
      int root = Sys.closeWith(open, Errno.check(Fs.open("/", Fs.O_PATH)));
      int fd = Sys.closeWith(open, Errno.check(Fs.locate(root, gitDirectory)));
      folder = Path.of(Fs.pathOf(fd));
      Path old = pin(config);
      attributes = Files.readAttributes(old, "unix:mode,uid,gid");
      judged = read(pin(lock));
      verdict = new GitConfigChange(judge.files(), gitDirectory).check(read(old), judged);
    } catch (IOException | Errno unreadable) {
      verdict = BuiltIn.GIT_CONFIG.verdict();
    }
    return verdict.allowed()
        ? FileAnswer.ALLOWED
        : FileAnswer.refused(Violation.Kind.WRITE, "rename", config.path(), verdict);
  }

  /** This JVM has more rights than the command, so it touches only the files that were named. */
  private Path pin(ResolvedPath place) throws IOException {
    String entry = folder + "/" + PathText.name(place.path());
    int fd = Sys.closeWith(open, Errno.check(Fs.open(entry, Fs.O_PATH | Fs.O_NOFOLLOW)));
    Fs.Status found = Fs.status(fd);
    if (!found.isFile()
        || found.inode() != place.status().inode()
        || found.device() != place.status().device()) {
      throw new IOException("It has been replaced");
    }
    return Path.of(Fs.pathOf(fd));
  }

  private static byte[] read(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      if (bytes.length > MAX_BYTES) {
        throw new IOException("It is too large");
      }
      return bytes;
    }
  }

  /** Puts what was judged in place, and releases git's lock. Returns whether it did. */
  boolean install() {
    Path staged = folder.resolve(BuiltIn.STAGED_CONFIG);
    try {
      Files.deleteIfExists(staged);
      // A remote's URL may hold a password, so the file is never more open than the old one.
      Files.write(staged, new byte[0], CREATE_NEW, NOFOLLOW_LINKS);
      for (Map.Entry<String, Object> attribute : attributes.entrySet()) {
        keep(staged, "unix:" + attribute.getKey(), attribute.getValue());
      }
      Files.write(staged, judged, WRITE, NOFOLLOW_LINKS);
      Files.move(staged, folder.resolve("config"), ATOMIC_MOVE);
      Files.deleteIfExists(folder.resolve("config.lock"));
      return true;
    } catch (IOException e) {
      Fs.unlink(Fs.AT_FDCWD, staged.toString());
      return false;
    }
  }

  private static void keep(Path file, String attribute, Object value) {
    try {
      Files.setAttribute(file, attribute, value, NOFOLLOW_LINKS);
    } catch (IOException notOurs) {
      // git itself would leave the file to this user too.
    }
  }

  @Override
  public void close() {
    open.close();
  }
}
