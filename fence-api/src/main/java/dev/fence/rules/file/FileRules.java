package dev.fence.rules.file;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.policy.Verdict;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a path may be read, written or connected to. Paths are absolute {@link PathText}.
 * Thread-safe.
 */
public final class FileRules {
  /** The folders that programs hard-code for temp files. */
  public static final List<String> TEMP_ROOTS = List.of("/tmp", "/dev/shm");

  private static final Verdict READ_BY_DEFAULT = Verdict.allow("default (read everything)");
  private static final Verdict OWN_TEMP = Verdict.allow("default (temp space)");

  private static final Set<String> PROTECTED_NAMES = protectedNames();

  /** What is, or is about to be, at a path that is written. */
  public enum Shape {
    FOLDER,
    SYMLINK,
    /** Anything else, or whatever is there now. */
    OTHER
  }

  private final PathContext around;
  private final boolean readsByDefault;
  private final boolean allSockets;
  private final PathRules writeGrants;
  private final PathRules readGrants;
  private final PathRules systemPaths;
  private final PathRules sockets;
  private final Restrictions restrictions;
  private final Set<String> roots;
  private final LetterCase letterCase;
  private final ProtectedPaths protectedPaths;
  private final Devices devices;

  /** Shared by all the resolutions of one policy. */
  private final AtomicReference<@Nullable FileRules> newest;

  /** Where each grant led when it was first resolved, by its key and text. */
  private final Map<String, List<PathRule>> resolvedGrants;

  public FileRules(Settings settings, PathContext around) {
    this(settings, around, null);
  }

  private FileRules(Settings settings, PathContext around, @Nullable FileRules earlier) {
    resolvedGrants = new HashMap<>(earlier == null ? Map.of() : earlier.resolvedGrants);
    this.around = around;
    roots = new TreeSet<>();
    letterCase = new LetterCase();
    newest = new AtomicReference<>();
    boolean strict = settings.flag(Key.STRICT_DENY_READ);
    readsByDefault = !strict && !settings.flag(Key.DEFAULT_DENY_READ);
    allSockets = settings.flag(Key.ALLOW_ALL_UNIX_SOCKETS);
    protectedPaths =
        earlier == null ? new ProtectedPaths(settings, around) : earlier.protectedPaths;
    devices = new Devices(settings, around);

    List<PathRule> writable = resolve("allowWrite", settings, Key.ALLOW_WRITE);
    String gitFlags =
        settings.flag(Key.ALLOW_GIT_DIRECTORY) + " " + settings.flag(Key.ALLOW_GIT_WORKTREE);
    writable.addAll(
        resolvedGrants.computeIfAbsent(gitFlags, unknown -> gitGrants(settings, writable)));
    writable.forEach(rule -> roots.add(rule.base()));
    List<PathRule> readable = new ArrayList<>(writable);
    readable.addAll(resolve("allowRead", settings, Key.ALLOW_READ));
    readable.addAll(resolve("allowExecute", settings, Key.ALLOW_EXECUTE));

    writeGrants = new PathRules(writable, List.of(), letterCase::isIgnoredIn);
    readGrants = new PathRules(readable, List.of(), letterCase::isIgnoredIn);
    systemPaths = new PathRules(readsByDefault || strict ? List.of() : SystemPaths.rules());
    sockets = new PathRules(resolve("allowUnixSocket", settings, Key.ALLOW_UNIX_SOCKETS));
    restrictions =
        new Restrictions(
            settings,
            around,
            roots,
            protectedPaths,
            letterCase,
            earlier == null ? null : earlier.restrictions);
  }

  private FileRules(FileRules last, Restrictions restrictions) {
    this.restrictions = restrictions;
    around = last.around;
    resolvedGrants = last.resolvedGrants;
    readsByDefault = last.readsByDefault;
    allSockets = last.allSockets;
    writeGrants = last.writeGrants;
    readGrants = last.readGrants;
    systemPaths = last.systemPaths;
    sockets = last.sockets;
    roots = last.roots;
    letterCase = last.letterCase;
    protectedPaths = last.protectedPaths;
    devices = last.devices;
    newest = last.newest;
  }

  private List<PathRule> resolve(String verb, Settings settings, Key key) {
    List<PathRule> rules = new ArrayList<>();
    for (String text : settings.list(key)) {
      rules.addAll(
          resolvedGrants.computeIfAbsent(
              key + " " + text, unknown -> PathRule.resolve(verb, List.of(text), around)));
    }
    return rules;
  }

  private List<PathRule> gitGrants(Settings settings, List<PathRule> written) {
    List<PathRule> writable = new ArrayList<>(written);
    if (settings.flag(Key.ALLOW_GIT_DIRECTORY)) {
      GitDirectories.of(around.directory(), around.home())
          .filter(
              git ->
                  writable.stream()
                      .noneMatch(
                          rule -> rule.glob() == null && PathText.isWithin(git, rule.base())))
          .ifPresent(git -> writable.add(PathRule.literal("allowGitDirectory()", git)));
    }
    if (settings.flag(Key.ALLOW_GIT_WORKTREE)) {
      Stream.concat(Stream.of(around.directory()), writable.stream().map(PathRule::base))
          .flatMap(folder -> GitDirectories.commonDirectory(folder).stream())
          .toList()
          .forEach(common -> writable.add(PathRule.literal("allowGitWorktree()", common)));
    }

    return List.copyOf(writable.subList(written.size(), writable.size()));
  }

  /**
   * Returns the rules for settings that extend these. The grants so far stay where they led, since
   * a command may have put symlinks in their way.
   */
  public FileRules extendedTo(Settings settings, List<String> morePolicyFiles) {
    List<String> files =
        Stream.concat(around.policyFiles().stream(), morePolicyFiles.stream()).distinct().toList();
    return new FileRules(
        settings,
        new PathContext(around.directory(), around.home(), files, around.tempSpace()),
        current());
  }

  /** Returns whether one of these grants opens a path that earlier rules forbid reading. */
  public boolean reopens(Key key, String text, FileRules earlier) {
    return resolvedGrants.getOrDefault(key + " " + text, List.of()).stream()
        .anyMatch(grant -> earlier.current().checkRead(RealPath.plain(grant.base())).explicit());
  }

  /**
   * Returns these rules with their denies and protected paths where they lead now. That is the same
   * object as last time for as long as none has moved. Grants stay where they first led.
   */
  public FileRules current() {
    synchronized (newest) {
      FileRules last = Objects.requireNonNullElse(newest.get(), this);
      Restrictions now = last.restrictions.current();
      FileRules current = now == last.restrictions ? last : new FileRules(last, now);
      newest.set(current);
      return current;
    }
  }

  /** Returns the folders in which a change may make {@link #current} differ from these rules. */
  public Set<String> resolvedThrough() {
    return restrictions.seen.folders();
  }

  /** Returns the read denies on a disk that may ignore case, where one path has many names. */
  public List<PathRule> readDeniesInAnyCase() {
    return restrictions.readDeniesInAnyCase();
  }

  /** Judges reading, listing or executing. */
  public Verdict checkRead(RealPath target) {
    String path = target.path();
    PathRules.Match deny = restrictions.readDenies.literal(path);
    // A glob that starts above a denied folder was not written to open that folder.
    PathRules.Match grant = readGrants.any(path, deny == null ? 0 : deny.length());
    if (deny != null && (grant == null || grant.length() <= deny.length())) {
      return denied(deny);
    }
    PathRules.Match globDeny = globMatch(restrictions.readDenies, target);
    if (globDeny != null && !isGrantedFile(path)) {
      return denied(globDeny);
    }
    if (Devices.governs(path)) {
      return devices.check(path);
    }
    if (grant != null) {
      return Verdict.allow(grant.rule().label());
    }
    if (readsByDefault) {
      return READ_BY_DEFAULT;
    }
    if (PathText.isWithin(path, "/proc") || systemPaths.literal(path) != null) {
      return Verdict.allow("default (system paths)");
    }
    return Verdict.notGranted(
        "default (no read grant)", "add allowRead(" + Text.quoted(path) + ")");
  }

  /** A glob deny yields only to a grant that names the very file. */
  private boolean isGrantedFile(String path) {
    PathRules.Match grant = readGrants.literal(path);
    return grant != null
        && grant.length() == path.length()
        && !Files.isDirectory(PathText.toPath(path));
  }

  /** Judges creating, changing or removing one path. */
  public Verdict checkWrite(RealPath target, Shape shape) {
    return checkWrite(target, shape, null);
  }

  /**
   * Judges a write as {@link #checkWrite(RealPath, Shape)} does.
   *
   * @param fresh a folder to count as created by a command, since such a tree is being moved there
   */
  public Verdict checkWrite(RealPath target, Shape shape, @Nullable String fresh) {
    String path = target.path();
    PathRules.Match deny = restrictions.writeDenies.literal(path);
    deny = deny != null ? deny : globMatch(restrictions.writeDenies, target);
    if (deny != null) {
      return denied(deny);
    }
    Verdict read = checkRead(target);
    if (read.explicit() || Devices.governs(path)) {
      return read;
    }
    PathRules.Match grant = writeGrants.any(path);
    PathRule below =
        grant == null && shape == Shape.FOLDER ? writeGrants.reachedThrough(path) : null;
    if (below != null && !Files.exists(PathText.toPath(path), LinkOption.NOFOLLOW_LINKS)) {
      // A granted path that does not exist yet may need its parents made.
      grant = new PathRules.Match(below, 0);
    }
    if (grant == null) {
      return Verdict.notGranted(
          "default (no write grant)", "add allowWrite(" + Text.quoted(path) + ")");
    }
    Verdict guarded = shape == Shape.SYMLINK ? checkDiversion(path) : null;
    guarded = guarded != null ? guarded : checkBuiltIns(target, shape, fresh);
    return guarded != null ? guarded : Verdict.allow(grant.rule().label());
  }

  /**
   * Returns the folder that a protected path belongs to, if the path may nevertheless be removed,
   * as an old clone's may. Nothing is removed at the top of a grant, in the home folder, or in the
   * project that the command works in.
   */
  public Optional<String> removableFrom(RealPath target, Shape shape) {
    String path = target.path();
    Verdict verdict = checkWrite(target, shape);
    if (restrictions.pinned.literal(path) != null
        || restrictions.pinned.reachedThrough(path) != null
        || Stream.of(BuiltIn.values()).noneMatch(builtIn -> builtIn.verdict().equals(verdict))) {
      return Optional.empty();
    }
    return protectedPaths
        .holderOf(asProtected(path), shape)
        .filter(holder -> writeGrants.any(holder) != null && !roots.contains(holder))
        .filter(holder -> !PathText.isWithin(around.directory(), holder))
        .filter(holder -> !PathText.isWithin(around.home(), holder));
  }

  /** A symlink on the way to a denied path decides what the host finds there. */
  private @Nullable Verdict checkDiversion(String path) {
    PathRule rule = restrictions.writeDenies.divertedBy(path);
    rule = rule != null ? rule : restrictions.readDenies.divertedBy(path);
    if (rule != null) {
      return denied(new PathRules.Match(rule, 0));
    }
    rule = restrictions.pinned.reachedThrough(path);
    return rule == null ? null : BuiltIn.named(rule.label()).verdict();
  }

  private @Nullable Verdict checkBuiltIns(RealPath target, Shape shape, @Nullable String fresh) {
    PathRules.Match known = restrictions.pinned.literal(target.path());
    if (known != null) {
      return BuiltIn.named(known.rule().label()).verdict();
    }
    BuiltIn builtIn = protectedPaths.covering(asProtected(target.path()), shape, fresh);
    for (String alias : target.aliases()) {
      builtIn =
          builtIn != null ? builtIn : protectedPaths.covering(asProtected(alias), shape, fresh);
    }
    return builtIn == null ? null : builtIn.verdict();
  }

  /** Spells the names in a path that the built-in protections know as those do. */
  private String asProtected(String path) {
    return letterCase.respell(path, PROTECTED_NAMES);
  }

  private static Set<String> protectedNames() {
    Set<String> names = new HashSet<>(List.of(".git", "modules", "worktrees"));
    names.addAll(BuiltIn.IN_GIT_DIRECTORY.keySet());
    for (BuiltIn builtIn : BuiltIn.values()) {
      builtIn.paths().forEach(path -> names.addAll(PathText.names(path)));
    }
    return names;
  }

  /** A glob knows no place ahead of time, so it also holds for a symlink that has its name. */
  private static PathRules.@Nullable Match globMatch(PathRules rules, RealPath target) {
    PathRules.Match match = rules.glob(target.path());
    for (String alias : target.aliases()) {
      match = match != null ? match : rules.glob(alias);
    }
    return match;
  }

  /**
   * Judges an entry that the command made in a temp folder. A rule about that folder as a whole
   * concerns the host's entries, and one about a path inside it holds here too.
   */
  public Verdict checkOwnTemp(String path, String tempRoot, boolean write) {
    for (PathRules denies :
        write
            ? List.of(restrictions.writeDenies, restrictions.readDenies)
            : List.of(restrictions.readDenies)) {
      PathRules.Match deny = denies.any(path);
      if (deny != null && deny.length() > tempRoot.length()) {
        return denied(deny);
      }
    }
    return OWN_TEMP;
  }

  /** Judges connecting to a Unix socket that the command did not bind. */
  public Verdict checkSocket(String path) {
    PathRules.Match grant = sockets.any(path);
    if (grant != null) {
      return Verdict.allow(grant.rule().label());
    }
    if (!allSockets) {
      return Verdict.notGranted(
          "default (no outside sockets)", "add allowUnixSocket(" + Text.quoted(path) + ")");
    }
    PathRules.Match deny = restrictions.writeDenies.any(path);
    Verdict read = deny != null ? denied(deny) : checkRead(RealPath.plain(path));
    return read.explicit() ? read : Verdict.allow("allowAllUnixSockets()");
  }

  private static Verdict denied(PathRules.Match deny) {
    return Verdict.forbid(deny.rule().label(), "remove or narrow that rule");
  }

  /** Returns whether a grant names this temp folder or something in it that covers the path. */
  public boolean isGrantedInTemp(String path, String tempRoot) {
    PathRules.Match grant = readGrants.any(path);
    return grant != null && grant.length() >= tempRoot.length();
  }

  /** Returns the temp folder that holds or is this path, or null. */
  public static @Nullable String tempRootOf(String path) {
    for (String root : TEMP_ROOTS) {
      if (PathText.isWithin(path, root)) {
        return root;
      }
    }
    return null;
  }

  /**
   * Returns whether a granted folder is made before launch if it is absent. That spares opening all
   * of the home folder to the kernel for the sake of a cache that does not exist yet.
   */
  public boolean isCreatedForTheRun(PathRule grant) {
    return grant.folder()
        && grant.glob() == null
        && PathText.isWithin(grant.base(), around.home())
        && (!PathText.isWithin(grant.base(), around.directory())
            || PathText.isWithin(around.home(), around.directory()))
        && checkWrite(RealPath.plain(grant.base()), Shape.FOLDER).allowed();
  }

  /** Returns what the rules were resolved against. */
  public PathContext context() {
    return around;
  }

  /** Returns whether a path that no rule covers is readable. */
  public boolean readsByDefault() {
    return readsByDefault;
  }

  /** Returns the folders in which, beside its base, a glob that starts at any depth holds. */
  public Set<String> writableRoots() {
    return Collections.unmodifiableSet(roots);
  }

  /** Returns the write grants. */
  public List<PathRule> writeGrants() {
    return writeGrants.all();
  }

  /** Returns the write denies. */
  public List<PathRule> writeDenies() {
    return restrictions.writeDenies.all();
  }

  /** Returns the read grants, those that a write grant implies included. */
  public List<PathRule> readGrants() {
    return readGrants.all();
  }

  /** Returns the read denies. */
  public List<PathRule> readDenies() {
    return restrictions.readDenies.all();
  }

  /** Returns the system paths that are readable where no other rule decides. */
  public List<PathRule> systemPaths() {
    return systemPaths.all();
  }

  /** Returns the allowed Unix sockets. */
  public List<PathRule> socketGrants() {
    return sockets.all();
  }

  /** Returns the policy files, and the protected paths that the writable folders had at the top. */
  public List<PathRule> pinned() {
    return restrictions.pinned.all();
  }

  /** Returns the built-in protections. */
  public ProtectedPaths protectedPaths() {
    return protectedPaths;
  }

  /** Returns the device rules. */
  public Devices devices() {
    return devices;
  }
}
