package dev.fence.linux.plan;

import dev.fence.linux.kernel.Accounts;
import dev.fence.linux.kernel.Fs;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The host's files that a command in namespaces sees as read-only copies of its own, since the real
 * ones would stop ordinary programs.
 */
public final class OwnedCopies {
  private static final int MAX_COPIES = 16;
  private static final int MAX_BYTES = 1 << 20;
  private static final int WRITABLE_BY_OTHERS = 022;

  private final Map<String, String> copies = new LinkedHashMap<>();
  private final FileRules files;
  private final FileBoundary boundary;

  private OwnedCopies(FileRules files, FileBoundary boundary) {
    this.files = files;
    this.boundary = boundary;
  }

  /** Returns the text of each copy, by the real path that it covers. */
  public static Map<String, String> of(
      FileRules files, HostCapabilities host, FileBoundary boundary) {
    OwnedCopies found = new OwnedCopies(files, boundary);
    if (!host.root()) {
      String own = files.context().home() + "/.ssh";
      found.copyIncluded(Fs.read("/etc/ssh/ssh_config"), "/etc/ssh");
      found.copySshSettings(own + "/config", own);
    }
    // The sockets of sssd and systemd-homed are shut, since they answer for more than one's name.
    if (!("\n" + Fs.read("/etc/passwd")).contains("\n" + System.getProperty("user.name") + ":")) {
      found.copyWith("/etc/passwd", Accounts::userLine);
      found.copyWith("/etc/group", Accounts::groupLine);
    }
    return found.copies;
  }

  private void copyWith(String file, Supplier<String> lookup) {
    String real = RealPath.onHost("/", file).path();
    String line = lookup.get();
    if (!line.isEmpty() && isCoverable(real)) {
      copies.put(real, line + Fs.read(real));
    }
  }

  /** ssh wants its settings owned by root or the user. In a user namespace root's are nobody's. */
  private void copySshSettings(String file, String base) {
    String real = RealPath.onHost("/", file).path();
    if (copies.size() < MAX_COPIES
        && !copies.containsKey(real)
        && isCoverable(real)
        && isRootsAlone(real)) {
      String text = Fs.read(real);
      copies.put(real, text);
      copyIncluded(text, base);
    }
  }

  private void copyIncluded(String settings, String base) {
    Matcher include = Pattern.compile("(?im)^[ \\t]*Include[ \\t=]+(.*)").matcher(settings);
    while (include.find()) {
      for (String word : include.group(1).replace("\"", "").strip().split("\\s+", -1)) {
        String pattern = word.startsWith("/") ? word : PathText.child(base, word);
        try (DirectoryStream<Path> matches =
            Files.newDirectoryStream(
                PathText.toPath(PathText.parent(pattern)), PathText.name(pattern))) {
          matches.forEach(match -> copySshSettings(PathText.of(match), base));
        } catch (IOException | IllegalArgumentException noSuchFiles) {
          // ssh passes over such a line too.
        }
      }
    }
  }

  private boolean isCoverable(String path) {
    Fs.Status status = Fs.linkStatus(path);
    return status != null
        && status.isFile()
        && status.allocated() <= MAX_BYTES
        && boundary.tree.at(path) == Access.READ
        && files.checkRead(RealPath.plain(path)).allowed()
        && Files.isReadable(PathText.toPath(path));
  }

  private static boolean isRootsAlone(String path) {
    try {
      Map<String, Object> status = Files.readAttributes(PathText.toPath(path), "unix:uid,mode");
      return Integer.valueOf(0).equals(status.get("uid"))
          && status.get("mode") instanceof Integer mode
          && (mode & WRITABLE_BY_OTHERS) == 0;
    } catch (IOException gone) {
      return false;
    }
  }
}
