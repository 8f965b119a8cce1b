package dev.fence.rules.file;

import static java.util.Objects.requireNonNull;

import dev.fence.text.PathText;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Path rules of one kind, indexed so that a look-up costs by the path's depth, not their number.
 */
public final class PathRules {
  /** A rule, and the length of the leading part of the path that it matched. */
  record Match(PathRule rule, int length) {}

  private final List<PathRule> all;
  private final Predicate<String> ignoresCase;
  private final PathIndex literals;
  private final PathIndex globs;
  private final PathIndex waypoints;

  /** Indexes rules that match names exactly as they spell them. */
  PathRules(List<PathRule> rules) {
    this(rules, List.of(), folder -> false);
  }

  /**
   * Indexes rules. The globs that start at any depth also start in each of the roots.
   *
   * @param ignoresCase asked about a folder when only the case of a name in it prevents a match
   */
  PathRules(List<PathRule> rules, Collection<String> roots, Predicate<String> ignoresCase) {
    this.ignoresCase = ignoresCase;
    literals = new PathIndex(ignoresCase);
    globs = new PathIndex(ignoresCase);
    waypoints = new PathIndex(ignoresCase);
    // Sorted, so that not even the rule that gets named depends on the order of writing.
    all = rules.stream().sorted(Comparator.comparing(PathRule::label)).toList();
    Set<String> passed = new HashSet<>();
    for (PathRule rule : all) {
      (rule.glob() == null ? literals : globs).add(rule.base(), rule);
      if (rule.everywhere()) {
        roots.forEach(root -> globs.add(root, rule));
      }
      addWaypoints(rule.base(), rule, passed);
      rule.links().keySet().forEach(link -> addWaypoints(link, rule, passed));
    }
  }

  private void addWaypoints(String path, PathRule rule, Set<String> passed) {
    for (String at = path; passed.add(at); at = PathText.parent(at)) {
      waypoints.add(at, rule);
    }
  }

  /** Returns every rule. */
  public List<PathRule> all() {
    return all;
  }

  /** Returns the longest literal rule that covers a path. */
  @Nullable Match literal(String path) {
    if (literals.isEmpty()) {
      return null;
    }
    for (String at = path; ; at = PathText.parent(at)) {
      List<PathRule> here = literals.at(at);
      if (!here.isEmpty()) {
        return new Match(here.get(0), at.length());
      }
      if (at.length() == 1) {
        return null;
      }
    }
  }

  /** Returns the glob with the deepest match that covers a path. */
  @Nullable Match glob(String path) {
    return glob(path, 0);
  }

  private @Nullable Match glob(String path, int shortestBase) {
    Match best = null;
    String at = path;
    while (!globs.isEmpty() && at.length() > 1) {
      at = PathText.parent(at);
      List<PathRule> starting = globs.at(at);
      if (starting.isEmpty() || at.length() < shortestBase) {
        continue;
      }
      List<String> names = PathText.names(path.substring(at.length()));
      for (PathRule rule : starting) {
        int depth = requireNonNull(rule.glob()).match(names, caseBelow(at, names));
        if (depth > 0) {
          int length = PathText.child(at, String.join("/", names.subList(0, depth))).length();
          best = longer(best, new Match(rule, length));
        }
      }
    }
    return best;
  }

  /** Returns the deepest match of any rule. */
  @Nullable Match any(String path) {
    return any(path, 0);
  }

  /** Returns the deepest match, leaving out the globs that start in a shorter path than this. */
  @Nullable Match any(String path, int shortestBase) {
    return longer(literal(path), glob(path, shortestBase));
  }

  /** Returns a rule for which a symlink at this path would decide what the host finds. */
  @Nullable PathRule divertedBy(String path) {
    PathRule found = reachedThrough(path);
    String at = path;
    while (found == null && at.length() > 1) {
      at = PathText.parent(at);
      List<String> names = PathText.names(path.substring(at.length()));
      for (PathRule rule : globs.at(at)) {
        found = requireNonNull(rule.glob()).namesFolder(names, caseBelow(at, names)) ? rule : found;
      }
    }
    return found;
  }

  /** Returns a rule whose base is reached by way of this path. */
  @Nullable PathRule reachedThrough(String path) {
    List<PathRule> here = waypoints.at(path);
    return here.isEmpty() ? null : here.get(0);
  }

  /** Tells for each name of a path below a folder whether its case is ignored. */
  private IntPredicate caseBelow(String folder, List<String> names) {
    return index ->
        ignoresCase.test(
            index == 0
                ? folder
                : PathText.child(folder, String.join("/", names.subList(0, index))));
  }

  private static @Nullable Match longer(@Nullable Match first, @Nullable Match second) {
    return first == null || (second != null && second.length() > first.length()) ? second : first;
  }
}
