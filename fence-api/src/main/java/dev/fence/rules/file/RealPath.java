package dev.fence.rules.file;

import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where a path leads after its symlinks. The part of it that does not exist is taken as written.
 *
 * @param path absolute and normalised
 * @param links each symlink on the way, with the text that it holds
 * @param aliases the other spellings that the path had on the way, one for each symlink
 */
public record RealPath(String path, Map<String, String> links, List<String> aliases) {
  /** Room for the longest rule below the longest folder. Resolving takes quadratic time. */
  private static final int MAX_TEXT = 2 * 4096;

  private static final int MAX_LINKS = 40;

  /** A view of the file system. */
  @FunctionalInterface
  public interface Links {
    /**
     * Returns what a symlink holds, or null if there is none at this path.
     *
     * @param last whether the walk ends here unless it is a symlink
     */
    @Nullable String read(String path, boolean last);
  }

  /** Returns a path that is known to hold no symlink. */
  public static RealPath plain(String path) {
    return new RealPath(path, Map.of(), List.of());
  }

  /** Resolves a path in the host's file system. */
  public static RealPath onHost(String base, String path) {
    if (path.length() > MAX_TEXT) {
      throw Text.invalid("path", path, "a path has at most 4095 bytes");
    }
    RealPath real = walk(base, path, RealPath::readOnHost);
    if (real == null) {
      throw Text.invalid("path", path, "its symlinks form a loop; repair them");
    }
    return real;
  }

  private static @Nullable String readOnHost(String path, boolean last) {
    Path file = PathText.toPath(path);
    try {
      return Files.isSymbolicLink(file) ? PathText.of(Files.readSymbolicLink(file)) : null;
    } catch (IOException removedMeanwhile) {
      return null;
    }
  }

  /**
   * Resolves a path as the kernel would, or returns null if its symlinks form a loop.
   *
   * @param base the real path that a relative path starts from
   */
  public static @Nullable RealPath walk(String base, String path, Links view) {
    Deque<String> rest = new ArrayDeque<>(PathText.names(path));
    String current = path.startsWith("/") ? "/" : base;
    Map<String, String> links = new LinkedHashMap<>();
    List<String> aliases = new ArrayList<>();
    int followed = 0;
    while (!rest.isEmpty()) {
      String name = rest.removeFirst();
      if (name.equals("..")) {
        current = PathText.parent(current);
        continue;
      }
      String next = PathText.child(current, name);
      String target = view.read(next, rest.isEmpty());
      if (target == null) {
        current = next;
        continue;
      }
      if (++followed > MAX_LINKS) {
        return null;
      }
      links.put(next, target);
      if (!rest.contains("..")) {
        aliases.add(rest.isEmpty() ? next : next + "/" + String.join("/", rest));
      }
      List<String> inserted = PathText.names(target);
      for (int i = inserted.size() - 1; i >= 0; i--) {
        rest.addFirst(inserted.get(i));
      }
      current = target.startsWith("/") ? "/" : current;
    }
    return new RealPath(current, links, aliases);
  }
}
