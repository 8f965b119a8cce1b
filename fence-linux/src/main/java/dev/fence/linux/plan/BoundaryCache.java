package dev.fence.linux.plan;

import dev.fence.rules.Rules;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.RealPath;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;

/** Gives a command the boundary of the one before, while the host looks the same. Thread-safe. */
public final class BoundaryCache {
  /** Both ends are weak, so this keeps nothing alive. */
  private static final Map<FileRules, Reference<FileBoundary>> LAST =
      Collections.synchronizedMap(new WeakHashMap<>());

  private BoundaryCache() {}

  /** Returns the boundary that {@link FileBoundary}'s constructor would make now. */
  public static FileBoundary plan(Rules rules, HostCapabilities host, List<RealPath> needed) {
    Reference<FileBoundary> last = LAST.get(rules.files());
    FileBoundary boundary = last == null ? null : last.get();
    if (boundary == null || !boundary.isStillRightFor(rules, host, needed)) {
      boundary = new FileBoundary(rules, host, needed);
      if (boundary.holdsEveryTempFolder()) {
        LAST.put(rules.files(), new WeakReference<>(boundary));
      }
    }
    return boundary;
  }
}
