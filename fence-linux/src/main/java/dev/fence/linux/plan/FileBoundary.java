package dev.fence.linux.plan;

import dev.fence.Protection;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Listing;
import dev.fence.rules.Rules;
import dev.fence.rules.file.Devices;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.Glob;
import dev.fence.rules.file.PathRule;
import dev.fence.rules.file.RealPath;
import dev.fence.text.HostEnvironment;
import dev.fence.text.PathText;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The part of the file rules that the kernel can hold for one command, and what that leaves to the
 * supervisor. The kernel knows only paths that exist. Making this walks no tree.
 */
public final class FileBoundary {
  /** bubblewrap's cost per mount grows with their number. */
  private static final int MOUNT_BUDGET = 32;

  private final Rules rules;
  private final FileRules files;
  private final HostCapabilities host;
  private final List<String> shown = new ArrayList<>();
  private final Set<String> widened = new HashSet<>();
  private final PathProbes probes = new PathProbes();
  private final List<RealPath> needed;
  private final SplitFolders split = new SplitFolders();
  final AccessTree tree;
  final Set<String> privateTemp = new TreeSet<>();
  final Set<String> sharedTemp = new TreeSet<>();
  final Map<String, String> links = new TreeMap<>();
  final List<String> writeRoots = new ArrayList<>();

  /** The rule, if any, for which the kernel lets more be written than the policy does. */
  @Nullable String writesWidenedBy;

  /** The rule, if any, for which the kernel lets more be read than the policy does. */
  @Nullable String readsWidenedBy;

  /** A rule, if any, that hides a path which exists. The host may replace it, as editors do. */
  @Nullable String hiddenBy;

  /** A rule, if any, that hides a path which does not exist yet. */
  @Nullable String absentHiddenBy;

  /** Whether a hidden path lies in a writable folder, where a command could move it. */
  boolean hidesInWritable;

  /** Whether the writable mounts are wider than the grants, which Landlock then holds. */
  boolean mountsMerged;

  /**
   * Plans the boundary.
   *
   * @param needed the command's directory and program, which a private temp folder must show
   */
  public FileBoundary(Rules rules, HostCapabilities host, List<RealPath> needed) {
    this.rules = rules;
    this.files = rules.files();
    this.host = host;
    this.needed = needed;
    tree = new AccessTree(policyAccess("/"));
    shown.add(files.context().directory());
    for (RealPath path : needed) {
      links.putAll(path.links());
      if (!FileRules.TEMP_ROOTS.contains(path.path())) {
        shown.add(path.path());
      }
    }
    // Rules start from the real home folder, and the command from the spelling in HOME.
    RealPath home = RealPath.onHost("/", HostEnvironment.home());
    if (home.path().equals(files.context().home())) {
      links.putAll(home.links());
    }
    FileRules.TEMP_ROOTS.forEach(this::planTemp);
    shown.stream().filter(this::isInPrivateTemp).forEach(this::addPoint);
    for (List<PathRule> grants :
        List.of(files.systemPaths(), files.readGrants(), files.socketGrants())) {
      for (PathRule grant : grants) {
        links.putAll(grant.links());
        if (grant.glob() == null) {
          addPoint(grant.base());
        }
      }
    }
    // Before widening, to know where that is needed, and after, for what it has uncovered.
    files.readDenies().forEach(this::addReadDeny);
    files.writeGrants().forEach(grant -> widen(grant, Access.WRITE));
    files.readGrants().forEach(grant -> widen(grant, Access.READ));
    files.readDenies().forEach(this::addReadDeny);
    Stream.concat(files.writeDenies().stream(), files.pinned().stream())
        .filter(deny -> deny.glob() == null && tree.at(deny.base()) == Access.WRITE)
        .filter(deny -> !sharedTemp.contains(deny.base()) && isAnchor(deny.base()))
        .forEach(deny -> tree.put(deny.base(), Access.READ));
    files.readDenies().forEach(this::classifyReadDeny);
    tree.simplify(Set.copyOf(FileRules.TEMP_ROOTS));
    writeRoots.addAll(tree.at("/") == Access.WRITE ? List.of("/") : List.of());
    tree.below("/").forEach(this::noteWriteRoot);
    if (host.namespaces() && host.listener()) {
      fitMountBudget();
    }
    if (!host.namespaces()) {
      split.plan(tree);
      if (split.grantedWhole != null) {
        readsWidenedBy =
            "a hidden path in "
                + split.grantedWhole
                + ", which has too many entries or cannot be listed";
      }
    }
  }

  private void noteWriteRoot(String path, Access access) {
    if (access == Access.WRITE) {
      writeRoots.add(path);
    }
  }

  private void planTemp(String root) {
    Fs.Status status = probes.status(root);
    if (status == null || !status.isFolder()) {
      return;
    }
    Access access = policyAccess(root);
    boolean granted = access != Access.NONE && files.isGrantedInTemp(root, root);
    if (access == Access.WRITE && (granted || !host.namespaces())) {
      tree.put(root, Access.WRITE);
    } else if (!host.namespaces() || granted || (access != Access.NONE && shown.contains(root))) {
      share(root);
    } else {
      privateTemp.add(root);
      tree.put(root, Access.NONE);
    }
  }

  private void share(String root) {
    privateTemp.remove(root);
    sharedTemp.add(root);
    tree.put(root, Access.WRITE);
    if (policyAccess(root) == Access.NONE) {
      readsWidenedBy = "the shared " + root;
    }
  }

  private Access policyAccess(String path) {
    RealPath real = RealPath.plain(path);
    if (files.checkWrite(real, FileRules.Shape.OTHER).allowed()) {
      return Access.WRITE;
    }
    return files.checkRead(real).allowed() ? Access.READ : Access.NONE;
  }

  private boolean isInPrivateTemp(String path) {
    String root = FileRules.tempRootOf(path);
    return root != null && privateTemp.contains(root);
  }

  /** Returns whether mounts and Landlock rules can be tied to a path. */
  private boolean isAnchor(String path) {
    return !isKernelMade(path) && anchor(path) != null;
  }

  private static boolean isKernelMade(String path) {
    return path.equals("/dev") || Devices.governs(path) || PathText.isWithin(path, "/proc");
  }

  /** An earlier command may have put a symlink where a grant did not exist yet. */
  private Fs.@Nullable Status anchor(String path) {
    Fs.Status status = probes.status(path);
    return status == null || status.isSymlink() ? null : status;
  }

  private void addPoint(String path) {
    if (!FileRules.TEMP_ROOTS.contains(path) && isAnchor(path)) {
      tree.put(path, policyAccess(path));
    }
  }

  /** Returns whether the kernel could hold a deny if its path existed. */
  private boolean isPlain(PathRule deny) {
    String base = deny.base();
    return deny.glob() == null
        && !isKernelMade(base)
        && !sharedTemp.contains(base)
        && !widened.contains(base);
  }

  private void addReadDeny(PathRule deny) {
    String base = deny.base();
    if (!isPlain(deny)) {
      if (deny.everywhere() || showsAnythingIn(base)) {
        readsWidenedBy = deny.label();
      }
    } else if (tree.at(base) != Access.NONE) {
      addPoint(base);
    }
  }

  /** Notes what it takes to keep a plain deny when the host or the command changes its path. */
  private void classifyReadDeny(PathRule deny) {
    String base = deny.base();
    if (!isPlain(deny) || FileRules.TEMP_ROOTS.contains(base)) {
      return;
    }
    if (!host.namespaces() && !deny.links().isEmpty()) {
      // Landlock can take nothing back, and the link may come to lead to a file that it was given.
      readsWidenedBy = deny.label() + ", which leads through a symlink";
    }
    if (tree.above(base) == Access.NONE) {
      return;
    }
    boolean exists = isAnchor(base);
    if (exists) {
      hiddenBy = deny.label();
    } else {
      absentHiddenBy = deny.label();
    }
    boolean inWritable = isBelowWritable(base);
    hidesInWritable |= inWritable;
    if (inWritable && !(exists && host.namespaces())) {
      readsWidenedBy = deny.label();
    } else if (host.nests(rules) && (host.listener() || !exists)) {
      // A mask that follows would not reach a mount namespace that the command has made.
      readsWidenedBy = deny.label() + " and allowNestedSandboxes()";
    } else if (files.readDeniesInAnyCase().contains(deny)) {
      readsWidenedBy = deny.label() + ", on a disk that may ignore case";
    }
    if (!host.namespaces() && !inWritable) {
      tree.put(base, Access.NONE);
    }
  }

  /** A private temp folder ends the search, since it is another file system. */
  private boolean isBelowWritable(String path) {
    for (String at = path; at.length() > 1 && !privateTemp.contains(at); at = PathText.parent(at)) {
      if (tree.above(at) == Access.WRITE) {
        return true;
      }
    }
    return false;
  }

  static boolean isFolder(String path) {
    Fs.Status status = Fs.linkStatus(path);
    return status == null || status.isFolder();
  }

  /** Opens the nearest existing folder for a grant that the kernel cannot be told about. */
  private void widen(PathRule grant, Access wanted) {
    String base = grant.base();
    Glob glob = grant.glob();
    if (glob != null && wanted == Access.WRITE && !isAboveHome(base)) {
      for (String path : List.copyOf(tree.below(base).keySet())) {
        if (tree.at(path) == Access.READ
            && glob.mayMatchBelow(PathText.names(path.substring(base.length())))) {
          writesWidenedBy = grant.label();
          tree.put(path, Access.WRITE);
        }
      }
    }
    if (!wanted.exceeds(tree.at(base)) || (grant.glob() == null && isAnchor(base))) {
      return;
    }
    if (grant.glob() == null && (wanted == Access.READ || policyAccess(base) != wanted)) {
      return;
    }
    String folder = probes.nearest(base);
    if (wanted == Access.WRITE
        && files.isCreatedForTheRun(grant)
        && !folder.equals(base)
        && isFolder(folder)) {
      tree.put(base, Access.WRITE);
      return;
    }
    if (!isAnchor(folder) || !isFolder(folder) || (wanted == Access.WRITE && isAboveHome(folder))) {
      return;
    }
    if (policyAccess(folder) == Access.NONE) {
      readsWidenedBy = grant.label();
    }
    if (wanted == Access.WRITE) {
      writesWidenedBy = grant.label();
    }
    if (privateTemp.contains(folder)) {
      share(folder);
    } else {
      widened.add(folder);
      tree.put(folder, wanted);
    }
  }

  private boolean isAboveHome(String folder) {
    String home = files.context().home();
    return folder.equals("/")
        || (!folder.equals(home)
            && PathText.isWithin(home, folder)
            && !FileRules.TEMP_ROOTS.contains(folder)
            && !PathText.isWithin(folder, files.context().directory()));
  }

  private void fitMountBudget() {
    if (tree.below("/").size() <= MOUNT_BUDGET || !rules.wants(Protection.FILE_READS)) {
      return;
    }
    mergeGrants();
    List<String> masks = new ArrayList<>();
    for (String path : tree.below("/").keySet()) {
      boolean supervised = tree.at(path) == Access.NONE || rules.wants(Protection.PROTECTED_PATHS);
      if (tree.above(path).exceeds(tree.at(path))
          && supervised
          && !FileRules.TEMP_ROOTS.contains(path)) {
        masks.add(path);
      }
    }
    masks.sort(
        Comparator.comparing((String path) -> !isFolder(path)).thenComparing(String::length));
    for (String path : masks.subList(Math.min(MOUNT_BUDGET, masks.size()), masks.size())) {
      if (tree.at(path) == Access.NONE) {
        readsWidenedBy = "more than " + MOUNT_BUDGET + " denied paths";
      }
      tree.remove(path);
    }
  }

  /** Replaces crowds of granted paths by a mount of the deepest folder that holds them. */
  private void mergeGrants() {
    NavigableMap<String, List<String>> byFolder = new TreeMap<>();
    for (String path : tree.below("/").keySet()) {
      if (tree.at(path).exceeds(tree.above(path))) {
        for (String at = PathText.parent(path); at.length() > 1; at = PathText.parent(at)) {
          byFolder.computeIfAbsent(at, folder -> new ArrayList<>()).add(path);
        }
      }
    }
    for (Map.Entry<String, List<String>> crowd : byFolder.descendingMap().entrySet()) {
      String folder = crowd.getKey();
      List<String> grants =
          crowd.getValue().stream().filter(p -> tree.pointOf(p).equals(p)).toList();
      boolean writes = grants.stream().anyMatch(path -> tree.at(path) == Access.WRITE);
      // Landlock can stand in for the mounts only outside what it has to leave writable.
      boolean held = host.usesLandlock(rules) || !writes;
      if (grants.size() <= MOUNT_BUDGET
          || !held
          || FileRules.TEMP_ROOTS.contains(folder)
          || !isAnchor(folder)
          || tree.at(folder) == Access.WRITE) {
        continue;
      }
      if (writes && isInPrivateTemp(folder)) {
        writesWidenedBy = "more than " + MOUNT_BUDGET + " granted paths in a temp folder";
      }
      if (policyAccess(folder) == Access.NONE) {
        readsWidenedBy = "more than " + MOUNT_BUDGET + " granted paths";
      }
      mountsMerged |= writes;
      grants.forEach(tree::remove);
      tree.put(folder, writes ? Access.WRITE : Access.READ);
    }
  }

  /** Returns whether planning again would come to the same. */
  @SuppressWarnings("ReferenceEquality") // Comparing them in depth would cost more than it saves.
  boolean isStillRightFor(Rules otherRules, HostCapabilities otherHost, List<RealPath> others) {
    boolean same =
        otherRules.settings() == rules.settings()
            && otherRules.waived().equals(rules.waived())
            && otherHost == host
            && others.size() == needed.size();
    for (int i = 0; same && i < needed.size(); i++) {
      same =
          others.get(i).links().equals(needed.get(i).links())
              && showAlike(others.get(i).path(), needed.get(i).path());
    }
    return same && probes.stillHold() && split.stillHolds();
  }

  /** Only a temp folder has to be told what a command needs. */
  private static boolean showAlike(String one, String other) {
    return one.equals(other)
        || (FileRules.tempRootOf(one) == null && FileRules.tempRootOf(other) == null);
  }

  /** Returns whether {@link #addTempFolder} changes nothing, so that commands can share this. */
  boolean holdsEveryTempFolder() {
    return isPrivate("/tmp")
        || (FileRules.TEMP_ROOTS.stream().allMatch(this::isWritable)
            && FileRules.TEMP_ROOTS.contains(System.getProperty("java.io.tmpdir")));
  }

  /** Grants the folder that {@code TMPDIR} names. */
  public void addTempFolder(String folder) {
    if (tree.at(folder) != Access.WRITE) {
      tree.put(folder, Access.WRITE);
      writeRoots.add(folder);
    }
  }

  /** Returns the paths at which the kernel's access changes. */
  public Set<String> points() {
    return Collections.unmodifiableSet(tree.below("/").keySet());
  }

  /** Returns whether the kernel shows the host's file at a path. */
  public boolean isShown(String path) {
    return tree.at(path) != Access.NONE;
  }

  /** Returns whether the kernel lets a path be written. */
  public boolean isWritable(String path) {
    return tree.at(path) == Access.WRITE;
  }

  boolean hidesPaths() {
    return hiddenBy != null || absentHiddenBy != null;
  }

  /** Returns whether the kernel lets a path, or anything below it, be read. */
  public boolean showsAnythingIn(String path) {
    return isShown(path)
        || !tree.below(path).isEmpty()
        || PathText.isWithin(path, "/proc")
        || Devices.governs(path);
  }

  /** Returns what was at each path where a mount or a Landlock rule gives more access. */
  public Map<String, Fs.Status> grantedFiles() {
    Map<String, Fs.Status> granted = new HashMap<>();
    tree.below("/")
        .forEach(
            (path, access) -> {
              Fs.Status status = access.exceeds(tree.above(path)) ? anchor(path) : null;
              if (status != null) {
                granted.put(path, status);
              }
            });
    return granted;
  }

  /** Returns the paths in writable folders that a mount makes read-only. */
  public List<String> protectedByMounts() {
    return tree.below("/").keySet().stream()
        .filter(path -> tree.at(path) == Access.READ && tree.above(path) == Access.WRITE)
        .toList();
  }

  /** Returns the folders that Landlock is given entry by entry, with the entries that they had. */
  public Map<String, Listing> splitFolders() {
    return split.listings();
  }

  /** Returns a time before which every entry of {@link #splitFolders} was made. */
  public Instant listedAt() {
    return split.listedAt;
  }

  /** Returns whether a temp folder is a new file system that only this command sees. */
  public boolean isPrivate(String tempRoot) {
    return privateTemp.contains(tempRoot);
  }

  /** Returns whether a temp folder is the host's, in which the command may only add entries. */
  public boolean isShared(String tempRoot) {
    return sharedTemp.contains(tempRoot);
  }

  /** Returns whether an entry of a private temp folder leads to something of the host's. */
  public boolean showsHost(String entry) {
    return tree.pointOf(entry).equals(entry)
        || !tree.below(entry).isEmpty()
        || shown.stream().anyMatch(path -> PathText.isWithin(path, entry));
  }
}
