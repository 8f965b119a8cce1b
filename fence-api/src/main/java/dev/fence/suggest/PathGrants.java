package dev.fence.suggest;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.Glob;
import dev.fence.rules.file.PathContext;
import dev.fence.text.PathText;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Gathers refused paths into a few grants, for either reading or writing. */
final class PathGrants {
  /** With this many grants in one folder, the folder is what the command needs. */
  private static final int MANY = 5;

  /** The folders in a home that many programs share. */
  private static final List<String> SHARED_IN_HOME =
      List.of(
          ".cache",
          ".config",
          ".local",
          ".local/share",
          ".local/state",
          "Library",
          "Library/Caches",
          "Library/Application Support");

  private static final Pattern SHARED =
      Pattern.compile(
          "(/private)?/(usr(/local|/src)?|var(/tmp|/lib|/log|/cache|/folders)?|tmp|etc|run|dev(/shm)?"
              + "|opt|srv|mnt|media|root|private|Volumes|(home|Users)(/[^/]+)?)");

  private final Key key;
  private final PathContext around;
  private final OffLimits offLimits;

  /** Takes back what a grant adds for credentials, and nothing that the policy gave before. */
  private final Key secretsDeny;

  /** Each path to grant, and whether it is a folder. */
  private final NavigableMap<String, Boolean> chosen = new TreeMap<>();

  PathGrants(Key key, FileRules files, OffLimits offLimits) {
    this.key = key;
    around = files.context();
    secretsDeny = files.readsByDefault() ? Key.DENY_WRITE : Key.DENY_READ;
    this.offLimits = offLimits;
  }

  /** Adds a refused path, which is or would be a folder or not. */
  void add(String path, boolean folder) {
    if (!permitted(path, folder)) {
      return;
    }
    for (String candidate : candidates(path, folder)) {
      if (isGrantable(candidate)) {
        chosen.put(candidate, true);
        return;
      }
    }
    if (!folder || (!exists(path) && PathText.isWithin(PathText.parent(path), around.home()))) {
      chosen.put(path, folder);
    }
  }

  /** Returns the folders that could stand for a path, the best first. */
  private List<String> candidates(String path, boolean folder) {
    String own = folder ? path : PathText.parent(path);
    String top = around.directory();
    boolean inProject = !isShared(top) && PathText.isWithin(own, top);
    boolean inToolFolder = own.startsWith(PathText.child(around.home(), "."));
    List<String> candidates = new ArrayList<>(List.of(own));
    int git = (own + "/").indexOf("/.git/");
    if (git > 0 && !inProject) {
      // A commit that may take one lock goes on to write objects and references.
      return List.of(own.substring(0, git) + "/.git");
    }
    if (inProject || inToolFolder) {
      top = inProject ? top : around.home();
      for (String at = PathText.parent(own); at.length() > top.length(); at = PathText.parent(at)) {
        candidates.add(0, at);
      }
    } else {
      // Some tools try the deepest folder first, and what they need is the top of what is new.
      for (String at = PathText.parent(own); !exists(at); at = PathText.parent(at)) {
        candidates.add(0, at);
      }
    }
    return candidates;
  }

  private boolean permitted(String path, boolean folder) {
    return key == Key.ALLOW_READ
        ? offLimits.mayRead(path)
        : offLimits.mayWrite(path, folder ? FileRules.Shape.FOLDER : FileRules.Shape.OTHER);
  }

  private boolean isGrantable(String folder) {
    return !isShared(folder)
        && permitted(folder, true)
        && offLimits.secretsIn(folder).isEmpty()
        && (key == Key.ALLOW_READ || offLimits.codeIn(folder).isEmpty());
  }

  private boolean isShared(String folder) {
    String home = around.home();
    return PathText.isWithin(home, folder)
        || SHARED.matcher(folder).matches()
        || SHARED_IN_HOME.stream().anyMatch(name -> PathText.child(home, name).equals(folder));
  }

  /** Returns one set of settings for each grant. */
  List<Settings> grants() {
    while (mergeSiblings()) {
      dropNested();
    }
    dropNested();
    List<Settings> grants = new ArrayList<>();
    chosen.forEach((path, folder) -> grants.add(grant(path, folder)));
    return grants;
  }

  /** Returns whether a grant covers a path. */
  boolean covers(String path) {
    return chosen.keySet().stream().anyMatch(granted -> PathText.isWithin(path, granted));
  }

  /** Merges the deepest folder that has many grants at any depth below it. */
  private boolean mergeSiblings() {
    Map<String, Integer> counts = new HashMap<>();
    for (String path : chosen.keySet()) {
      for (String at = PathText.parent(path); at.length() > 1; at = PathText.parent(at)) {
        counts.merge(at, 1, Integer::sum);
      }
    }
    return counts.keySet().stream()
        .filter(at -> counts.getOrDefault(at, 0) >= MANY && !chosen.containsKey(at))
        .sorted(Comparator.comparing(String::length).reversed())
        .filter(this::isGrantable)
        .findFirst()
        .map(folder -> chosen.put(folder, true) == null)
        .orElse(false);
  }

  private void dropNested() {
    for (String path : List.copyOf(chosen.keySet())) {
      // '0' follows '/'.
      chosen.subMap(path + "/", path + "0").clear();
    }
  }

  private Settings grant(String path, boolean folder) {
    Settings grant =
        CheckedSettings.EMPTY.with(key, spell(path) + (folder && !exists(path) ? "/**" : ""));
    // A command that makes ~/.config has not yet said what it wants in there.
    return grant
        .with(secretsDeny, offLimits.secretsIn(path).stream().map(this::spell).toList())
        .with(Key.DENY_WRITE, offLimits.codeIn(path).stream().map(this::spell).toList());
  }

  /** Spells a path so that the policy also suits another user and another checkout. */
  private String spell(String path) {
    if (!isShared(around.directory()) && PathText.isWithin(path, around.directory())) {
      return "." + escapedRest(path, around.directory());
    }
    if (around.home().length() > 1 && PathText.isWithin(path, around.home())) {
      return "~" + escapedRest(path, around.home());
    }
    return Glob.escape(path);
  }

  private static String escapedRest(String path, String folder) {
    return path.equals(folder) ? "" : Glob.escape(path.substring(folder.length()));
  }

  private static boolean exists(String path) {
    return Files.exists(PathText.toPath(path));
  }
}
