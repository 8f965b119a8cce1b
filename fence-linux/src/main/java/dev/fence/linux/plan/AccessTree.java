package dev.fence.linux.plan;

import static java.util.Objects.requireNonNull;

import dev.fence.text.PathText;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** The paths at which access changes. Each holds down to the next. */
public final class AccessTree {
  private final NavigableMap<String, Access> points = new TreeMap<>();

  AccessTree(Access root) {
    points.put("/", root);
  }

  /** Returns the access to a path. */
  public Access at(String path) {
    return requireNonNull(points.get(pointOf(path)));
  }

  /** Returns the access that a path would have if it were no point itself. */
  Access above(String path) {
    return at(PathText.parent(path));
  }

  String pointOf(String path) {
    String at = path;
    while (!points.containsKey(at)) {
      at = PathText.parent(at);
    }
    return at;
  }

  void put(String path, Access access) {
    points.put(path, access);
  }

  void remove(String path) {
    points.remove(path);
  }

  /** Returns the points strictly below a folder, parents first. */
  NavigableMap<String, Access> below(String folder) {
    String prefix = PathText.child(folder, "");
    return points.subMap(prefix, false, prefix.substring(0, prefix.length() - 1) + "0", false);
  }

  /** Drops the points that change nothing. */
  void simplify(Set<String> kept) {
    for (String path : List.copyOf(below("/").keySet())) {
      if (at(path) == above(path) && !kept.contains(path)) {
        points.remove(path);
      }
    }
  }
}
