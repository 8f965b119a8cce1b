package dev.fence.linux.supervisor;

import dev.fence.Violation;
import dev.fence.linux.kernel.Fs;
import dev.fence.rules.file.FileRules;
import dev.fence.spi.Refusal;
import dev.fence.text.PathText;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Tells which of an audited command's acts are on its own temp files. An audit opens the host's
 * temp folders, where the real policy would have given the command some of its own. Thread-safe.
 */
final class FileAudit {
  private final Set<String> ownEntries = ConcurrentHashMap.newKeySet();

  /** Is asked before the act is performed. */
  boolean isOwnTemp(Refusal refusal) {
    String path = refusal.target();
    String root = FileRules.tempRootOf(path);
    if (root == null || refusal.verdict().explicit()) {
      return false;
    }
    if (root.equals(path)) {
      return true;
    }
    String entry = PathText.child(root, PathText.names(path.substring(root.length())).get(0));
    if (refusal.kind() == Violation.Kind.WRITE && Fs.linkStatus(entry) == null) {
      ownEntries.add(entry);
    }
    return ownEntries.contains(entry);
  }
}
