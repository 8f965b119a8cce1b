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
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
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
  private final PathRules writeDenies;
  private final PathRules readGrants;
  private final PathRules readDenies;
  private final PathRules systemPaths;
  private final PathRules sockets;
  private final PathRules pinned;
  private final Set<String> roots = new TreeSet<>();
  private final ProtectedPaths protectedPaths;
  private final Devices devices;

  public FileRules(Settings settings, PathContext around) {
    this.around = around;
    boolean strict = settings.flag(Key.STRICT_DENY_READ);
    readsByDefault = !strict && !settings.flag(Key.DEFAULT_DENY_READ);
    allSockets = settings.flag(Key.ALLOW_ALL_UNIX_SOCKETS);
    protectedPaths = new ProtectedPaths(settings);
    devices = new Devices(settings, around);

    List<PathRule> writable = resolve("allowWrite", settings, Key.ALLOW_WRITE);
    if (settings.flag(Key.ALLOW_GIT_WORKTREE)) {
      Stream.concat(Stream.of(around.directory()), writable.stream().map(PathRule::base))
          .flatMap(folder -> GitWorktree.commonDirectory(folder).stream())
          .toList()
          .forEach(common -> writable.add(PathRule.literal("allowGitWorktree()", common)));
    }
    writable.forEach(rule -> roots.add(rule.base()));
    List<PathRule> readable = new ArrayList<>(writable);
    readable.addAll(resolve("allowRead", settings, Key.ALLOW_READ));
    readable.addAll(resolve("allowExecute", settings, Key.ALLOW_EXECUTE));

    writeGrants = new PathRules(writable, List.of());
    readGrants = new PathRules(readable, List.of());
    writeDenies = new PathRules(resolve("denyWrite", settings, Key.DENY_WRITE), roots);
    readDenies = new PathRules(resolve("denyRead", settings, Key.DENY_READ), roots);
    systemPaths =
        new PathRules(readsByDefault || strict ? List.of() : SystemPaths.rules(), List.of());
    sockets =
        new PathRules(resolve("allowUnixSocket", settings, Key.ALLOW_UNIX_SOCKETS), List.of());
    pinned = new PathRules(resolvePinned(), List.of());
  }

  private List<PathRule> resolve(String verb, Settings settings, Key key) {
    return PathRule.resolve(verb, settings.list(key), around);
  }

  /** The protected paths that are known by place, labelled with the id of their protection. */
  private List<PathRule> resolvePinned() {
    List<PathRule> rules = new ArrayList<>();
    if (protectedPaths.active().contains(BuiltIn.POLICY_FILE)) {
      around.policyFiles().forEach(f -> rules.add(PathRule.literal(BuiltIn.POLICY_FILE.id(), f)));
    }
    for (String root : roots) {
      protectedPaths.existingIn(root).forEach((p, by) -> rules.add(PathRule.literal(by.id(), p)));
    }
    return rules;
  }

  /** Judges reading, listing or executing. */
  public Verdict checkRead(RealPath target) {
    String path = target.path();
    PathRules.Match deny = readDenies.literal(path);
    // A glob that starts above a denied folder was not written to open that folder.
    PathRules.Match grant = readGrants.any(path, deny == null ? 0 : deny.length());
    if (deny != null && (grant == null || grant.length() <= deny.length())) {
      return denied(deny);
    }
    PathRules.Match globDeny = globMatch(readDenies, target);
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
    PathRules.Match deny = writeDenies.literal(path);
    deny = deny != null ? deny : globMatch(writeDenies, target);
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

  /** A symlink on the way to a denied path decides what the host finds there. */
  private @Nullable Verdict checkDiversion(String path) {
    PathRule rule = writeDenies.divertedBy(path);
    rule = rule != null ? rule : readDenies.divertedBy(path);
    if (rule != null) {
      return denied(new PathRules.Match(rule, 0));
    }
    rule = pinned.reachedThrough(path);
    return rule == null ? null : BuiltIn.named(rule.label()).verdict();
  }

  private @Nullable Verdict checkBuiltIns(RealPath target, Shape shape, @Nullable String fresh) {
    PathRules.Match known = pinned.literal(target.path());
    if (known != null) {
      return BuiltIn.named(known.rule().label()).verdict();
    }
    BuiltIn builtIn = protectedPaths.covering(target.path(), shape, fresh);
    for (String alias : target.aliases()) {
      builtIn = builtIn != null ? builtIn : protectedPaths.covering(alias, shape, fresh);
    }
    return builtIn == null ? null : builtIn.verdict();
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
    for (PathRules denies : write ? List.of(writeDenies, readDenies) : List.of(readDenies)) {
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
    PathRules.Match deny = writeDenies.any(path);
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
    return writeDenies.all();
  }

  /** Returns the read grants, those that a write grant implies included. */
  public List<PathRule> readGrants() {
    return readGrants.all();
  }

  /** Returns the read denies. */
  public List<PathRule> readDenies() {
    return readDenies.all();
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
    return pinned.all();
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
