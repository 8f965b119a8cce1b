package dev.fence.rules.file;

import dev.fence.text.PathText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Rules filed by path, and found by every spelling that the disk takes for that path. */
final class PathIndex {
  private record Filed(String path, PathRule rule) {}

  private final Map<String, List<Filed>> byFoldedPath = new HashMap<>();
  private final Predicate<String> ignoresCase;

  PathIndex(Predicate<String> ignoresCase) {
    this.ignoresCase = ignoresCase;
  }

  boolean isEmpty() {
    return byFoldedPath.isEmpty();
  }

  void add(String path, PathRule rule) {
    byFoldedPath
        .computeIfAbsent(PathText.fold(path), folded -> new ArrayList<>())
        .add(new Filed(path, rule));
  }

  /** Returns the rules filed under a path, in the order of filing. */
  List<PathRule> at(String path) {
    List<Filed> alike = byFoldedPath.get(PathText.fold(path));
    if (alike == null) {
      return List.of();
    }
    List<PathRule> found = new ArrayList<>(alike.size());
    for (Filed filed : alike) {
      if (isSamePlace(path, filed.path)) {
        found.add(filed.rule);
      }
    }
    return found;
  }

  private boolean isSamePlace(String first, String second) {
    String one = first;
    String other = second;
    while (!one.equals(other)) {
      boolean sameName = PathText.name(one).equals(PathText.name(other));
      one = PathText.parent(one);
      other = PathText.parent(other);
      if (!sameName && !ignoresCase.test(one)) {
        return false;
      }
    }
    return true;
  }
}
