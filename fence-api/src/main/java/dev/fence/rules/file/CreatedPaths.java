package dev.fence.rules.file;

import dev.fence.text.PathText;
import java.util.Map;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Predicate;

/**
 * Remembers what the commands of one sandbox created. A name may pass to a file of the host's, so
 * each record comes with a test of whether a path still holds the very file. Thread-safe.
 */
public final class CreatedPaths {
  private static final int FEW = 1024;

  private record Entry(Predicate<String> isSameFile, boolean withContent) {}

  private final ConcurrentNavigableMap<String, Entry> entries = new ConcurrentSkipListMap<>();
  private int notesUntilPruning = FEW;

  /** Records that a command made a file or folder. */
  public void note(String path, Predicate<String> isSameFile) {
    add(path, new Entry(isSameFile, false));
  }

  /** Records that commands made a folder and all in it, for a backend that sees no single act. */
  public void noteWithContent(String path, Predicate<String> isSameFile) {
    add(path, new Entry(isSameFile, true));
  }

  private void add(String path, Entry entry) {
    entries.put(path, entry);
    if (isPruningDue()) {
      entries.entrySet().removeIf(kept -> !kept.getValue().isSameFile.test(kept.getKey()));
    }
  }

  private synchronized boolean isPruningDue() {
    if (--notesUntilPruning > 0) {
      return false;
    }
    notesUntilPruning = Math.max(FEW, entries.size() / 2);
    return true;
  }

  /** Follows a rename. */
  public void moved(String from, String to) {
    for (Map.Entry<String, Entry> below :
        Map.copyOf(entries.subMap(from + "/", from + "0")).entrySet()) {
      entries.remove(below.getKey());
      entries.put(to + below.getKey().substring(from.length()), below.getValue());
    }
    Entry itself = entries.remove(from);
    if (itself != null) {
      entries.put(to, itself);
    }
  }

  /** Returns whether a path is, or lies in, something that a command made. */
  public boolean contains(String path) {
    return isWithin(path, entry -> true);
  }

  /** Returns whether a command made the very file at a path. */
  boolean containsItself(String path) {
    Entry entry = entries.get(path);
    return (entry != null && entry.isSameFile.test(path)) || isWithin(path, Entry::withContent);
  }

  private boolean isWithin(String path, Predicate<Entry> counts) {
    for (String at = path; at.length() > 1 && !entries.isEmpty(); at = PathText.parent(at)) {
      Entry entry = entries.get(at);
      if (entry != null && counts.test(entry) && entry.isSameFile.test(at)) {
        return true;
      }
    }
    return false;
  }

  int size() {
    return entries.size();
  }
}
