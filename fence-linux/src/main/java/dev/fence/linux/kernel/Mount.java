package dev.fence.linux.kernel;

import dev.fence.text.PathText;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One line of mountinfo.
 *
 * @param root the folder of its file system that it shows
 * @param point where it shows it
 * @param options those of the file system
 */
public record Mount(
    long id, String device, String root, String point, String type, String options) {
  private static final Pattern ESCAPE = Pattern.compile("\\\\([0-7]{3})");

  /** Returns the mounts that a process sees, given as its id or {@code self}. */
  public static List<Mount> of(String process) {
    List<Mount> mounts = new ArrayList<>();
    for (String line : Fs.read("/proc/" + process + "/mountinfo").split("\n", -1)) {
      List<String> fields = List.of(line.split(" ", -1));
      int dash = fields.indexOf("-");
      if (dash >= 6) {
        mounts.add(
            new Mount(
                Long.parseLong(fields.get(0)),
                fields.get(2),
                unescape(fields.get(3)),
                unescape(fields.get(4)),
                fields.get(dash + 1),
                fields.get(dash + 3)));
      }
    }
    return mounts;
  }

  private static String unescape(String field) {
    return ESCAPE
        .matcher(field)
        .replaceAll(
            m -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(m.group(1), 8))));
  }

  /** Returns where in the file system a path at or below the mount point lies. */
  public String toFileSystem(String path) {
    return rebase(path, point, root);
  }

  /** Returns where this mount shows a path of its file system, which lies within its root. */
  public String fromFileSystem(String path) {
    return rebase(path, root, point);
  }

  private static String rebase(String path, String from, String to) {
    String rest = String.join("/", PathText.names(path.substring(from.length())));
    return rest.isEmpty() ? to : PathText.child(to, rest);
  }
}
