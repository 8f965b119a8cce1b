package dev.fence.rules.file;

import static java.util.Objects.requireNonNull;

import dev.fence.text.PathText;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Path rules of one kind, indexed so that a look-up costs by the path's depth, not their number.
 */
public final class PathRules {
  /** A rule, and the length of the leading part of the path that it matched. */
  record Match(PathRule rule, int length) {}

  private final List<PathRule> all;
  private final Map<String, PathRule> literals = new HashMap<>();
  private final Map<String, List<PathRule>> globs = new HashMap<>();
  private final Map<String, PathRule> waypoints = new HashMap<>();

  /** Indexes rules. The globs that start at any depth also start in each of the roots. */
  PathRules(List<PathRule> rules, Collection<String> roots) {
    // Sorted, so that not even the rule that gets named depends on the order of writing.
    all = rules.stream().sorted(Comparator.comparing(PathRule::label)).toList();
    for (PathRule rule : all) {
      if (rule.glob() == null) {
        literals.putIfAbsent(rule.base(), rule);
      } else {
        globs.computeIfAbsent(rule.base(), base -> new ArrayList<>()).add(rule);
      }
      if (rule.everywhere()) {
        roots.forEach(root -> globs.computeIfAbsent(root, base -> new ArrayList<>()).add(rule));
      }
      addWaypoints(rule.base(), rule);
      rule.links().keySet().forEach(link -> addWaypoints(link, rule));
    }
  }

  private void addWaypoints(String path, PathRule rule) {
    String at = path;
    while (waypoints.putIfAbsent(at, rule) == null) {
      at = PathText.parent(at);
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
      PathRule rule = literals.get(at);
      if (rule != null) {
        return new Match(rule, at.length());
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
      List<PathRule> starting = globs.get(at);
      if (starting == null || at.length() < shortestBase) {
        continue;
      }
      List<String> names = PathText.names(path.substring(at.length()));
      for (PathRule rule : starting) {
        int depth = requireNonNull(rule.glob()).match(names);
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
    PathRule found = waypoints.get(path);
    String at = path;
    while (found == null && at.length() > 1) {
      at = PathText.parent(at);
      for (PathRule rule : globs.getOrDefault(at, List.of())) {
        found =
            requireNonNull(rule.glob()).namesFolder(PathText.names(path.substring(at.length())))
                ? rule
                : found;
      }
    }
    return found;
  }

  /** Returns a rule whose base is reached by way of this path. */
  @Nullable PathRule reachedThrough(String path) {
    return waypoints.get(path);
  }

  private static @Nullable Match longer(@Nullable Match first, @Nullable Match second) {
    return first == null || (second != null && second.length() > first.length()) ? second : first;
  }
}
