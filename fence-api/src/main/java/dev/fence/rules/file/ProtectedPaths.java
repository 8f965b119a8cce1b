package dev.fence.rules.file;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.text.PathText;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Applies the {@link BuiltIn} protections. They hold in every folder but those that a command of
 * this sandbox created, so that cloning and installing work. Thread-safe.
 */
public final class ProtectedPaths {
  private static final String GIT = ".git";

  private static final String IDEA = ".idea";

  /** What projects commit in .idea, and what starts no program. All else there is protected. */
  private static final Pattern INERT_IN_IDEA =
      Pattern.compile(
          "(misc|modules|vcs|encodings|compiler|jarRepositories|kotlinc|uiDesigner|sqldialects)\\.xml"
              + "|.*\\.iml|icon.*\\.(svg|png)|\\.gitignore|\\.name|codeStyleSettings\\.xml"
              + "|codeStyles|inspectionProfiles|dictionaries|copyright|scopes|libraries");

  private record Entry(List<String> names, BuiltIn builtIn) {}

  private final Set<BuiltIn> active = EnumSet.allOf(BuiltIn.class);
  private final Map<String, List<Entry>> byFirstName = new HashMap<>();

  private final CreatedPaths created = new CreatedPaths();
  private final PathClaims claims = new PathClaims();

  /** The folders that have lost a protected path. They never count as made by a command. */
  private final NavigableSet<String> emptied = new ConcurrentSkipListSet<>();

  private final String directory;
  private final @Nullable String privateHome;

  ProtectedPaths(Settings settings, PathContext around) {
    directory = around.directory();
    List<String> named = settings.list(Key.PRIVATE_HOME);
    privateHome = named.isEmpty() ? null : around.resolve(named.get(0)).path();
    settings.list(Key.ALLOW_PROTECTED).forEach(id -> active.remove(BuiltIn.named(id)));
    if (settings.flag(Key.ALLOW_GIT_CONFIG)) {
      active.remove(BuiltIn.GIT_CONFIG);
    }
    for (BuiltIn builtIn : active) {
      for (String path : builtIn.paths()) {
        List<String> names = PathText.names(path);
        byFirstName
            .computeIfAbsent(names.get(0), name -> new ArrayList<>())
            .add(new Entry(names, builtIn));
      }
    }
  }

  /** Returns the protections that the policy has not lifted. */
  public Set<BuiltIn> active() {
    return Collections.unmodifiableSet(active);
  }

  /** Returns the record of what commands made: the top of each tree, and each first name. */
  public CreatedPaths created() {
    return created;
  }

  /** Returns the changes that are under way. */
  public PathClaims claims() {
    return claims;
  }

  /** Returns whether a protected path can start with this name. */
  public boolean isFirstName(String name) {
    return name.equals(GIT)
        || byFirstName.containsKey(name)
        || BuiltIn.IN_GIT_DIRECTORY.containsKey(name);
  }

  /**
   * Returns the protection that covers a path.
   *
   * @param shape what is, or will be, at the path
   * @param fresh a folder to count as created, if any
   */
  @Nullable BuiltIn covering(String path, FileRules.Shape shape, @Nullable String fresh) {
    List<String> names = PathText.names(path);
    int first = firstProtected(names, shape, fresh);
    if (first >= 0) {
      return startingAt(names, first, shape, path);
    }
    // Through a symlink, the host would find other hooks where it kept its own.
    boolean diverts =
        shape == FileRules.Shape.SYMLINK
            && (emptied.contains(path) || !emptied.subSet(path + "/", path + "0").isEmpty());
    return diverts ? active.iterator().next() : null;
  }

  /** Returns the index of the name at which a protection starts, or -1. */
  private int firstProtected(List<String> names, FileRules.Shape shape, @Nullable String fresh) {
    String path = join(names, names.size());
    if (isInPrivateHome(path)) {
      return -1;
    }
    for (int i = 0; i < names.size() && !names.get(i).equals("node_modules"); i++) {
      BuiltIn builtIn = startingAt(names, i, shape, path);
      if (builtIn != null && active.contains(builtIn) && !isCommandMade(names, i, fresh)) {
        return i;
      }
    }
    return -1;
  }

  /**
   * Returns the folder that a protected path belongs to: the one with {@code .bashrc} or {@code
   * .git} in it, or the git directory of a bare repository or a linked worktree.
   */
  Optional<String> holderOf(String path, FileRules.Shape shape) {
    List<String> names = PathText.names(path);
    int first = firstProtected(names, shape, null);
    if (first < 0) {
      return Optional.empty();
    }
    int git = names.subList(0, first).lastIndexOf(GIT);
    boolean ofWorktree = git >= 0 && first == git + 3 && names.get(git + 1).equals("worktrees");
    return Optional.of(join(names, git < 0 || ofWorktree ? first : git));
  }

  /** Records that a protected path in this folder is about to be removed. */
  public void noteEmptied(String holder) {
    emptied.add(holder);
  }

  private boolean isEmptied(String folder) {
    for (String at = folder; at.length() > 1 && !emptied.isEmpty(); at = PathText.parent(at)) {
      if (emptied.contains(at)) {
        return true;
      }
    }
    return false;
  }

  /**
   * Returns whether a protected name is in a tree that a command made. The host may have put it
   * there since, as {@code git init} does, so what exists of it has to be a command's too.
   */
  private boolean isCommandMade(List<String> names, int i, @Nullable String fresh) {
    String folder = join(names, i);
    if (isEmptied(folder)) {
      return false;
    }
    if (fresh != null && PathText.isWithin(folder, fresh)) {
      return true;
    }
    int git =
        BuiltIn.IN_GIT_DIRECTORY.containsKey(names.get(i))
            ? names.subList(0, i).lastIndexOf(GIT)
            : -1;
    return created.contains(folder)
        && !isPlantedByHost(join(names, i + 1))
        && (git < 0 || !isPlantedByHost(join(names, git + 1)));
  }

  private boolean isPlantedByHost(String path) {
    return created.contains(path)
        && !created.containsItself(path)
        && Files.exists(PathText.toPath(path), LinkOption.NOFOLLOW_LINKS);
  }

  /** Nothing unconfined obeys the files there, but for those of a project that lies in it. */
  private boolean isInPrivateHome(String path) {
    return privateHome != null
        && PathText.isWithin(path, privateHome)
        && !(PathText.isWithin(directory, privateHome) && PathText.isWithin(path, directory));
  }

  private @Nullable BuiltIn startingAt(
      List<String> names, int i, FileRules.Shape shape, String path) {
    String name = names.get(i);
    int left = names.size() - i;
    if (name.equals(IDEA) && isInertInIdea(names, i, shape, path)) {
      return null;
    }
    for (Entry entry : byFirstName.getOrDefault(name, List.of())) {
      int shared = Math.min(left, entry.names().size());
      // A symlink in place of .claude would supply a .claude/settings.json.
      if (names.subList(i, i + shared).equals(entry.names().subList(0, shared))
          && (shared == entry.names().size() || shape == FileRules.Shape.SYMLINK)) {
        return entry.builtIn();
      }
    }
    if (left == 1 && name.equals(GIT)) {
      // As a file or symlink, .git says where git finds both hooks and configuration.
      // In a bare repository, a folder of that name would be taken in its place.
      boolean folder = isFolder(path, shape) && !isBareRepository(join(names, i));
      BuiltIn guard = active.contains(BuiltIn.GIT_HOOKS) ? BuiltIn.GIT_HOOKS : BuiltIn.GIT_CONFIG;
      return folder ? null : guard;
    }
    BuiltIn inGit = BuiltIn.IN_GIT_DIRECTORY.get(name);
    return inGit != null && isGitDirectory(names, i) ? inGit : null;
  }

  private static boolean isFolder(String path, FileRules.Shape shape) {
    return shape == FileRules.Shape.FOLDER
        || (shape == FileRules.Shape.OTHER && Files.isDirectory(PathText.toPath(path)));
  }

  private static boolean isInertInIdea(
      List<String> names, int i, FileRules.Shape shape, String path) {
    if (shape == FileRules.Shape.SYMLINK
        || Files.isSymbolicLink(PathText.toPath(join(names, i + 1)))) {
      return false;
    }
    return i + 1 == names.size()
        ? isFolder(path, shape)
        : INERT_IN_IDEA.matcher(names.get(i + 1)).matches();
  }

  /** Returns whether the first names of a path lead to a git directory. */
  private static boolean isGitDirectory(List<String> names, int count) {
    int git = names.subList(0, count).lastIndexOf(GIT);
    if (git < 0) {
      return isBareRepository(join(names, count));
    }
    // Judged by name alone, since a command could take HEAD away for a moment.
    List<String> below = names.subList(git + 1, count);
    return below.isEmpty()
        || (below.size() > 1
            && List.of("modules", "worktrees").contains(below.get(0))
            && Collections.disjoint(below.subList(2, below.size()), List.of("refs", "logs")));
  }

  private static boolean isBareRepository(String folder) {
    return exists(folder, "objects") && (exists(folder, "HEAD") || exists(folder, "refs"));
  }

  /** Returns the protected paths that exist at the top of a folder, as they are spelt. */
  public Map<String, BuiltIn> existingIn(String folder) {
    Map<String, BuiltIn> found = new TreeMap<>();
    if (!Files.isDirectory(PathText.toPath(folder))) {
      return found;
    }
    List<String> candidates = new ArrayList<>();
    byFirstName.forEach(
        (first, entries) -> {
          if (exists(folder, first)) {
            entries.forEach(entry -> candidates.add(String.join("/", entry.names())));
          }
        });
    candidates.addAll(BuiltIn.IN_GIT_DIRECTORY.keySet());
    if (exists(folder, IDEA)) {
      Stream.of("workspace.xml", "runConfigurations")
          .forEach(name -> candidates.add(IDEA + "/" + name));
    }
    if (exists(folder, GIT)) {
      candidates.add(GIT);
      BuiltIn.IN_GIT_DIRECTORY.keySet().forEach(name -> candidates.add(GIT + "/" + name));
    }
    for (String candidate : candidates) {
      String path = PathText.child(folder, candidate);
      BuiltIn builtIn = exists(folder, candidate) ? coveringOnceSettled(path) : null;
      if (builtIn != null) {
        found.put(path, builtIn);
      }
    }
    return found;
  }

  /**
   * A file that a command is putting in its own tree is there a moment before it is known as its.
   */
  private @Nullable BuiltIn coveringOnceSettled(String path) {
    if (!created.contains(path)) {
      return covering(path, FileRules.Shape.OTHER, null);
    }
    try (PathClaims.Claim claim = claims.tryClaim(path)) {
      return claim == null ? null : covering(path, FileRules.Shape.OTHER, null);
    }
  }

  private static boolean exists(String folder, String name) {
    return Files.exists(PathText.toPath(PathText.child(folder, name)));
  }

  private static String join(List<String> names, int count) {
    return "/" + String.join("/", names.subList(0, count));
  }
}
