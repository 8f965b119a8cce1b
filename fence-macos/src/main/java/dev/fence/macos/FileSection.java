package dev.fence.macos;

import dev.fence.rules.file.Devices;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.Glob;
import dev.fence.rules.file.PathRule;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * The part of a profile that says what {@link FileRules} says. Each deny carries its own
 * exceptions, so that all grants can come first and all denies after them.
 */
final class FileSection {
  private static final String READ = "file-read* file-clone process-exec";
  private static final String WRITE = "file-write* file-link";
  private static final String READ_WRITE = READ + " " + WRITE;
  private static final String MOVE = "file-write-create file-write-unlink";
  private static final Filter TERMINAL = Filter.regex("^/dev/ttys[0-9]+$");

  /** By number, since macOS 14.2 compiles no profile that has the name. */
  private static final Filter TIOCSTI = new Filter("(ioctl-command 2147578994)");

  /** Where bash 3.2, which is also /bin/sh, keeps here-documents whatever TMPDIR says. */
  private static final String HERE_DOCUMENTS = "/private/var/tmp";

  /** The first four lead to descriptors that are open already; every program opens the others. */
  private static final List<String> MAC_DEVICES =
      List.of(
          "/dev/fd",
          "/dev/stdin",
          "/dev/stdout",
          "/dev/stderr",
          "/dev/dtracehelper",
          "/dev/autofs_nowait");

  private final FileRules files;
  private final Survey survey;
  private final CommandFolder scratch;
  private final ProfileText profile;
  private final BuiltInRules builtIns;
  private final List<Filter> hiddenByGlob;

  FileSection(ProfileText profile, FileRules files, Survey survey, CommandFolder scratch) {
    this.profile = profile;
    this.files = files;
    this.survey = survey;
    this.scratch = scratch;
    builtIns = new BuiltInRules(profile, files.protectedPaths().active(), survey);
    hiddenByGlob = globDenies();
  }

  void write() {
    profile.heading("Files that are granted");
    profile.denyAll("file-link file-clone");
    if (files.readsByDefault()) {
      profile.allow(READ, Filter.subpath("/"));
    } else {
      // The loader opens the root folder before any program starts.
      profile.allow("file-read*", Filter.literal("/"));
      profile.allow(READ, PathFilters.granted(files.systemPaths()));
      profile.allow(READ, PathFilters.granted(files.readGrants()));
    }
    profile.allow(WRITE, PathFilters.granted(files.writeGrants()));
    writeHereDocuments();
    writeDevices();

    profile.heading("Files that are denied");
    profile.deny(READ_WRITE, hidden());
    profile.deny(WRITE, readOnly());

    profile.heading("Built-in protections");
    profile.deny(WRITE, PathFilters.trees(files.pinned().stream().map(PathRule::base).toList()));
    profile.deny(WRITE, PathFilters.trees(survey.linkTargets()));
    profile.deny(WRITE, builtIns.unwritable());

    writeTempSpace();
    writeMoves();
    writeClones();

    profile.heading("Names and sizes are never hidden, but a hidden symlink leads nowhere");
    profile.allow("file-read-metadata", Filter.subpath("/"));
    profile.deny("file-read-metadata", hiddenByGlob.stream().map(Filter.SYMLINK::and).toList());
  }

  /** Bash first asks whether the folder is writable. That permission creates nothing in it. */
  private void writeHereDocuments() {
    if (!files.checkWrite(RealPath.plain(HERE_DOCUMENTS), FileRules.Shape.OTHER).explicit()) {
      profile.allow("file-write-data", Filter.literal(HERE_DOCUMENTS));
      profile.allow(
          "file-read* file-write*",
          Filter.regex("^" + HERE_DOCUMENTS + "/sh-thd-[0-9]+$").and(Filter.REGULAR_FILE));
    }
  }

  private void writeDevices() {
    Devices devices = files.devices();
    Filter all = Filter.of("prefix", "/dev/");
    List<Filter> open = new ArrayList<>(PathFilters.exactly(Devices.MINIMAL));
    open.addAll(PathFilters.trees(MAC_DEVICES));
    open.addAll(PathFilters.granted(devices.allowed()));
    profile.heading("Devices");
    if (devices.terminals()) {
      profile.allowAll("pseudo-tty");
      open.add(Filter.literal("/dev/ptmx"));
      // The kernel issues this extension for the terminals that the command itself made.
      open.add(TERMINAL.and(Filter.of("extension", "com.apple.sandbox.pty")));
    }
    profile.deny(READ_WRITE, all);
    profile.allow("file-read* file-write* file-ioctl", devices.host() ? List.of(all) : open);
    // For a terminal that the command was started on. It cannot open any other.
    profile.allow("file-ioctl", TERMINAL);
    profile.deny("file-ioctl", TIOCSTI);
  }

  /** Returns what a read deny covers, which is unwritable too. */
  List<Filter> hidden() {
    List<Filter> filters = new ArrayList<>(hiddenByGlob);
    for (PathRule deny : files.readDenies()) {
      if (deny.glob() == null) {
        Filter reopened = PathFilters.grantedBelow(deny.base(), files.readGrants());
        filters.add(Filter.anyOf(PathFilters.trees(starts(deny))).except(reopened));
      }
    }
    return filters;
  }

  /** A glob yields only to a grant that names the very file. */
  private List<Filter> globDenies() {
    List<PathRule> globs = files.readDenies().stream().filter(d -> d.glob() != null).toList();
    if (globs.isEmpty()) {
      return List.of();
    }
    List<String> named =
        files.readGrants().stream().filter(g -> g.glob() == null).map(PathRule::base).toList();
    Filter grantedFiles =
        profile.define("granted-by-name", PathFilters.exactly(named)).except(Filter.FOLDER);
    return covered(globs).stream().map(glob -> glob.except(grantedFiles)).toList();
  }

  /** Returns what a write deny covers. */
  List<Filter> readOnly() {
    return covered(files.writeDenies());
  }

  private List<Filter> covered(List<PathRule> denies) {
    List<Filter> filters = new ArrayList<>();
    for (PathRule deny : denies) {
      Glob glob = deny.glob();
      filters.addAll(
          glob == null
              ? PathFilters.trees(starts(deny))
              : PathFilters.glob(starts(deny), glob.names(), GlobTranslator.WIDE));
    }
    return filters;
  }

  private Set<String> starts(PathRule deny) {
    Set<String> starts = new LinkedHashSet<>();
    starts.add(deny.base());
    starts.add(survey.onDisk().getOrDefault(deny.base(), deny.base()));
    if (deny.everywhere()) {
      starts.addAll(files.writableRoots());
    }
    return starts;
  }

  private void writeTempSpace() {
    profile.heading("Temp space: this command's, and no other command's");
    profile.deny(READ_WRITE, scratch.ofEveryCommand());
    profile.allow(READ_WRITE, PathFilters.trees(scratch.writable()));
    profile.allow(READ, PathFilters.trees(List.of(scratch.programs())));
    for (PathRule deny : files.readDenies()) {
      Glob glob = deny.glob();
      if (glob != null && deny.everywhere()) {
        // Or else moving a folder here would uncover what it holds.
        profile.deny(
            READ_WRITE, PathFilters.glob(scratch.writable(), glob.names(), GlobTranslator.WIDE));
      }
    }
  }

  /**
   * Rules go by path, so whoever moves a folder or a symlink on the way to a denied path escapes
   * them. The kernel checks a move as the removal of one name and the creation of another.
   */
  private void writeMoves() {
    Set<String> fixed = new TreeSet<>();
    Set<String> ends = new TreeSet<>(survey.guarded());
    ends.addAll(survey.linkTargets());
    ends.addAll(builtIns.inGitDirectories());
    Stream.of(files.writeDenies(), files.readDenies(), files.pinned())
        .flatMap(List::stream)
        .forEach(
            rule -> {
              fixed.add(rule.base());
              fixed.addAll(rule.links().keySet());
            });
    fixed.addAll(survey.onDisk().values());
    fixed.addAll(scratch.roots());
    ends.addAll(fixed);
    ends.forEach(path -> fixed.addAll(PathFilters.above(path)));
    fixed.removeIf(
        path -> files.writableRoots().stream().noneMatch(root -> PathText.isWithin(path, root)));
    fixed.addAll(scratch.writable());

    Filter temp = Filter.anyOf(PathFilters.trees(scratch.writable()));
    profile.heading("What leads to a denied path stays where it is");
    profile.deny(MOVE, PathFilters.exactly(fixed));
    profile.deny(
        "file-write-create", builtIns.uncreatable().stream().map(f -> f.except(temp)).toList());
    profile.deny("file-write-unlink", builtIns.immovable().except(temp));
  }

  /** Cloning a folder copies all that it holds, after one check of the folder. */
  private void writeClones() {
    Set<String> holders = new TreeSet<>(scratch.roots());
    Set<String> searched = new TreeSet<>();
    for (PathRule deny : files.readDenies()) {
      if (deny.glob() == null) {
        starts(deny).forEach(start -> holders.add(PathText.parent(start)));
      } else {
        searched.addAll(starts(deny));
        searched.addAll(deny.everywhere() ? scratch.writable() : List.of());
      }
    }
    holders.addAll(searched);
    List.copyOf(holders).forEach(folder -> holders.addAll(PathFilters.above(folder)));
    holders.add("/");
    profile.heading("No folder is cloned that may hold a hidden path");
    profile.deny("file-clone", PathFilters.exactly(holders));
    profile.deny(
        "file-clone", PathFilters.trees(searched).stream().map(Filter.FOLDER::and).toList());
  }
}
