package dev.fence.linux.supervisor.file;

import dev.fence.linux.plan.FileBoundary;
import dev.fence.rules.command.GitCheckout;
import dev.fence.rules.file.BuiltIn;
import dev.fence.rules.file.Devices;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.Glob;
import dev.fence.rules.file.PathRule;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import java.io.ByteArrayOutputStream;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Derives from the rules the table by which the broker allows most calls without a question, in the
 * form that broker_plain.c reads. The table refuses nothing, so leaving a path out only costs time.
 *
 * <p>Between the paths that literal rules name, all paths fare alike: those are the zones. Globs
 * and built-in protections go by names, so a path with a name that one of them needs is left out.
 */
public final class PlainPaths {
  private static final int ZONE = 1;
  private static final int LAST_NAME = 2;
  private static final int ANY_NAME = 3;
  private static final int PROGRAM = 4;

  private static final int MAY_READ = 1;
  private static final int MAY_WRITE = 2;
  private static final int MAY_CHANGE = 4;
  private static final int READ_BY_BROKER = 8;
  private static final int HIDES_HOST = 16;
  private static final int AT_START = 0x40;
  private static final int AT_END = 0x80;
  private static final int WRITES = MAY_WRITE | MAY_CHANGE;

  /** What in a glob's name may stand for other text, or is not matched as it is written. */
  private static final Pattern WILDCARD = Pattern.compile("[*?]|\\\\.?|\\[.*", Pattern.DOTALL);

  private final ByteArrayOutputStream table = new ByteArrayOutputStream();
  private final Set<String> written = new HashSet<>();
  private final FileRules files;
  private final FileBoundary boundary;
  private final @Nullable String tempFolder;
  private final Set<String> readGrants;
  private final Set<String> writeGrants;
  private final Set<String> readDenies;
  private final Set<String> writeDenies;
  private final Set<String> systemPaths;
  private final Set<String> observed;
  private final Set<String> brokerFolders;

  /**
   * Prepares a table.
   *
   * @param observed the folders in which every change is to be asked about
   * @param brokerFolders those that the broker may read whole, and the command entry by entry
   */
  public PlainPaths(
      FileRules files,
      FileBoundary boundary,
      @Nullable String tempFolder,
      Set<String> observed,
      Set<String> brokerFolders) {
    this.files = files;
    this.boundary = boundary;
    this.tempFolder = tempFolder;
    this.observed = observed;
    this.brokerFolders = brokerFolders;
    readGrants = literals(files.readGrants());
    writeGrants = literals(files.writeGrants());
    readDenies = literals(files.readDenies());
    writeDenies = literals(files.writeDenies());
    writeDenies.addAll(literals(files.pinned()));
    systemPaths = literals(files.systemPaths());
  }

  private static Set<String> literals(List<PathRule> rules) {
    Set<String> bases = new HashSet<>();
    for (PathRule rule : rules) {
      if (rule.glob() == null) {
        bases.add(rule.base());
      }
    }
    return bases;
  }

  /**
   * Returns the table.
   *
   * @param programs the names of those whose execs are to be asked about, with {@code *} for any
   *     text
   */
  public byte[] toBytes(Collection<String> programs) {
    Set<String> zones = new HashSet<>(List.of("/", "/dev", "/proc", "/sys"));
    for (Collection<String> paths :
        List.of(
            FileRules.TEMP_ROOTS,
            Devices.MINIMAL,
            boundary.points(),
            readGrants,
            readDenies,
            writeDenies,
            systemPaths,
            observed,
            brokerFolders)) {
      zones.addAll(paths);
    }
    for (String zone : List.copyOf(zones)) {
      zones.add(tempEntry(zone));
    }
    if (tempFolder != null) {
      zones.add(tempFolder);
    }
    for (String zone : zones) {
      add(ZONE, rights(zone), zone, "");
    }
    addDenies(files.readDenies(), MAY_READ | WRITES);
    addDenies(files.writeDenies(), WRITES);
    addDenies(files.pinned(), WRITES);
    addBuiltIns();
    programs.forEach(name -> addPattern(PROGRAM, 0, name, ""));
    return table.toByteArray();
  }

  /** Returns the entry of a temp folder that holds a path, or else the path. */
  private static String tempEntry(String path) {
    String root = FileRules.tempRootOf(path);
    int slash = root == null ? -1 : path.indexOf('/', root.length() + 1);
    return slash < 0 ? path : path.substring(0, slash);
  }

  private int rights(String zone) {
    if (tempFolder != null && PathText.isWithin(zone, tempFolder)) {
      return MAY_READ | WRITES;
    }
    String root = FileRules.tempRootOf(zone);
    int hides =
        root != null && boundary.isPrivate(root) && !boundary.isShown(zone) ? HIDES_HOST : 0;
    if (root != null && hides != 0 && (zone.equals(root) || !boundary.showsHost(tempEntry(zone)))) {
      return hides | (files.checkOwnTemp(zone, root, true).allowed() ? MAY_READ | WRITES : 0);
    }
    int deny = longest(readDenies, zone);
    boolean unopposed = deny == 0 || longest(readGrants, zone) > deny;
    boolean writes = unopposed && longest(writeDenies, zone) == 0;
    if (zone.equals("/dev") || Devices.governs(zone)) {
      boolean anyones = Devices.MINIMAL.contains(zone) && !zone.equals("/dev/tty");
      return anyones && writes ? MAY_READ | MAY_WRITE : 0;
    }
    boolean granted =
        files.readsByDefault()
            || longest(readGrants, zone) > 0
            || (deny == 0 && (longest(systemPaths, zone) > 0 || PathText.isWithin(zone, "/proc")));
    if (!unopposed || !granted || !files.checkRead(RealPath.plain(zone)).allowed()) {
      return 0;
    }
    writes &=
        longest(writeGrants, zone) > 0
            && longest(observed, zone) == 0
            && boundary.isWritable(zone)
            && !PathText.isWithin(zone, "/proc");
    boolean byBroker = longest(brokerFolders, zone) > 0 && !boundary.isWritable(zone);
    return hides | MAY_READ | (writes ? WRITES : 0) | (byBroker ? READ_BY_BROKER : 0);
  }

  /** Returns the length of the longest of these paths that covers another, or 0. */
  private static int longest(Set<String> bases, String path) {
    for (String at = path; !bases.isEmpty(); at = PathText.parent(at)) {
      if (bases.contains(at)) {
        return at.length();
      }
      if (at.length() == 1) {
        break;
      }
    }
    return 0;
  }

  /**
   * A file with a deny's last name is asked about in any folder, if the command could rename that
   * folder into place. No other file can become a denied one by a move that has been allowed.
   */
  private void addDenies(List<PathRule> denies, int rights) {
    for (PathRule deny : denies) {
      Glob glob = deny.glob();
      String base = deny.base();
      if (glob == null) {
        if (base.length() > 1 && couldBeMovedTo(PathText.parent(base))) {
          addName(LAST_NAME, WRITES, PathText.name(base));
        }
        continue;
      }
      String last = glob.names().get(glob.names().size() - 1);
      addPattern(ANY_NAME, rights, last, deny.everywhere() || base.equals("/") ? "" : base);
      if (!fitsMostNames(glob) && (glob.names().size() > 1 || couldBeMovedTo(base))) {
        addPattern(LAST_NAME, WRITES, last, "");
      }
    }
  }

  private boolean couldBeMovedTo(String folder) {
    return boundary.isWritable(PathText.parent(folder));
  }

  private static boolean fitsMostNames(Glob glob) {
    return WILDCARD
        .splitAsStream(glob.names().get(glob.names().size() - 1))
        .allMatch(stretch -> stretch.length() < 2);
  }

  /**
   * Returns whether a file could be made in a folder, with no question, while a move takes that
   * folder to where the file is denied. That is so for a glob such as {@code keys/*}, whose last
   * name is asked about only below its base.
   */
  static boolean couldMissAFile(FileRules files, String from, String to) {
    return Stream.concat(files.readDenies().stream(), files.writeDenies().stream())
        .anyMatch(
            deny -> {
              Glob glob = deny.glob();
              String base = deny.base();
              return glob != null
                  && !deny.everywhere()
                  && !PathText.isWithin(from, base)
                  && fitsMostNames(glob)
                  && (PathText.isWithin(base, to)
                      || (PathText.isWithin(to, base)
                          && glob.mayMatchBelow(PathText.names(to.substring(base.length())))));
            });
  }

  private void addBuiltIns() {
    addName(LAST_NAME, WRITES, ".git");
    GitCheckout.FIRST_STEPS.forEach(name -> addName(LAST_NAME, MAY_WRITE, name));
    BuiltIn.IN_GIT_DIRECTORY.keySet().forEach(name -> addName(ANY_NAME, WRITES, name));
    for (BuiltIn builtIn : files.protectedPaths().active()) {
      for (String path : builtIn.paths()) {
        addName(ANY_NAME, WRITES, path);
        if (path.contains("/")) {
          PathText.names(path).forEach(name -> addName(LAST_NAME, WRITES, name));
        }
      }
    }
  }

  private void addName(int kind, int rights, String name) {
    add(kind, rights | AT_START | AT_END, name, "");
  }

  /** Every name that a pattern matches holds its longest stretch of plain text. */
  private void addPattern(int kind, int rights, String pattern, String base) {
    String[] stretches = WILDCARD.split(pattern, -1);
    int best = 0;
    for (int i = 1; i < stretches.length; i++) {
      best = stretches[i].length() > stretches[best].length() ? i : best;
    }
    add(
        kind,
        rights | (best == 0 ? AT_START : 0) | (best == stretches.length - 1 ? AT_END : 0),
        stretches[best],
        base);
  }

  private void add(int kind, int rights, String text, String base) {
    String strings = text + '\0' + base + '\0';
    if (kind == ZONE || written.add(kind + " " + rights + " " + strings)) {
      table.write(kind);
      table.write(rights);
      table.writeBytes(PathText.encode(strings));
    }
  }
}
