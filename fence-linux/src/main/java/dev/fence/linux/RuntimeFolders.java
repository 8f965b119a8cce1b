package dev.fence.linux;

import dev.fence.linux.launcher.LaunchPlan;
import dev.fence.policy.Key;
import dev.fence.rules.Rules;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.PathRule;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Moves the folders in which programs keep their sockets into the command's temp space. The host's
 * cannot be written, and the host's clients would trust a server that they found there.
 */
record RuntimeFolders(Rules rules, String tempFolder) {
  void addTo(LaunchPlan plan, Map<String, String> environment) {
    String runtime = environment.get("XDG_RUNTIME_DIR");
    if (runtime != null && !isWanted(runtime)) {
      String own = PathText.child(tempFolder, ".runtime");
      plan.add(LaunchPlan.Tag.FOLDER, own);
      environment.put("XDG_RUNTIME_DIR", own);
    }
    String tmux = environment.get("TMUX_TMPDIR");
    if ((tmux != null || !tempFolder.equals("/tmp"))
        && !isWanted((tmux == null ? "/tmp" : tmux) + "/tmux-")) {
      environment.put("TMUX_TMPDIR", tempFolder);
    }
  }

  /** Returns whether the policy opens something of the host's under a path that starts thus. */
  private boolean isWanted(String start) {
    FileRules files = rules.files();
    RealPath real = RealPath.onHost("/", start);
    return rules.settings().flag(Key.ALLOW_ALL_UNIX_SOCKETS)
        || files.checkWrite(real, FileRules.Shape.OTHER).allowed()
        || Stream.concat(files.socketGrants().stream(), files.readGrants().stream())
            .map(PathRule::base)
            .anyMatch(base -> base.startsWith(real.path()));
  }
}
