package dev.fence.conformance;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;

/** Describes a folder by other means than the product's, to compare it with what it was. */
final class Trees {
  private static final String DESCRIBE =
      """
      import hashlib, os, stat, sys
      first = {}
      def visit(path):
          s = os.lstat(path)
          mode, holds, attributes = s.st_mode, '', []
          # Its owner can read what a command has closed to everybody.
          if not stat.S_ISLNK(mode) and mode & 0o500 != 0o500:
              os.chmod(path, stat.S_IMODE(mode) | 0o500)
          if stat.S_ISLNK(mode):
              holds = os.readlink(path)
          elif stat.S_ISREG(mode):
              holds = hashlib.md5(open(path, 'rb').read()).hexdigest()
          if hasattr(os, 'listxattr') and not stat.S_ISLNK(mode):
              attributes = sorted((n, os.getxattr(path, n)) for n in os.listxattr(path))
          time = s.st_mtime_ns
          same = first.setdefault(s.st_ino, path)
          print(ascii(os.fsdecode(path))[1:-1], end='\\t')
          print(oct(mode), s.st_uid, s.st_gid, holds, attributes, 0 if stat.S_ISDIR(mode) else time, end='\\t')
          print(time, same, 0 if stat.S_ISDIR(mode) or sys.argv[2] == 'false' else s.st_nlink)
          if stat.S_ISDIR(mode):
              for name in sorted(os.listdir(path)):
                  visit(path + b'/' + name)
          if not stat.S_ISLNK(mode) and mode & 0o500 != 0o500:
              os.chmod(path, stat.S_IMODE(mode))
      os.chdir(sys.argv[1])
      visit(b'.')
      """;

  private Trees() {}

  /**
   * Returns all that an undo restores, by path. Before the tab is what makes a change, and after it
   * a folder's time and which names are one file.
   */
  static Map<String, String> describe(Path folder) throws IOException, InterruptedException {
    return describe(folder, false);
  }

  /** Adds the counts of links, which a journal raises for as long as it holds a file. */
  static Map<String, String> describeWithLinkCounts(Path folder)
      throws IOException, InterruptedException {
    return describe(folder, true);
  }

  private static Map<String, String> describe(Path folder, boolean counts)
      throws IOException, InterruptedException {
    Map<String, String> tree = new TreeMap<>();
    for (String line :
        TestHost.run(Conformance.python(DESCRIBE, folder, counts)).lines().toList()) {
      String[] parts = line.split("\t", 2);
      tree.put(parts[0], parts[1]);
    }
    return tree;
  }
}
