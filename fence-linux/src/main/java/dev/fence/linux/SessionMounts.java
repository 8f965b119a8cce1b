package dev.fence.linux;

import dev.fence.SandboxException;
import dev.fence.linux.kernel.Entropy;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.launcher.LaunchPlan;
import dev.fence.linux.launcher.SessionProcess;
import dev.fence.linux.plan.HostCapabilities;
import dev.fence.linux.plan.JoiningArguments;
import dev.fence.rules.file.FileRules;
import dev.fence.spi.Launch;
import dev.fence.task.Cleanup;
import dev.fence.text.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Gives each command of a session the mounts that it would get alone. Mounts cannot be widened, so
 * when a grant or a change on the host calls for others, a new session process is started with
 * those. Commands that still run keep theirs. Not thread-safe.
 */
final class SessionMounts implements AutoCloseable {
  /**
   * A set of mounts.
   *
   * @param inodes of the paths in the arguments: a mount ends when the host replaces its path
   */
  record Layout(List<String> arguments, List<Long> inodes) {
    static Layout of(List<String> arguments) {
      List<Long> inodes = new ArrayList<>();
      String last = "";
      for (String word : arguments) {
        if (word.startsWith("/") && !word.equals(last)) {
          Fs.Status status = Fs.linkStatus(word);
          inodes.add(status == null ? 0 : status.inode() ^ status.born());
          last = word;
        }
      }
      return new Layout(arguments, inodes);
    }
  }

  private final HostCapabilities host;
  private final SessionProcess first;
  private final Layout firstLayout;
  private final List<String> privateTemp;
  private @Nullable SessionProcess latest;
  private @Nullable Layout latestLayout;

  SessionMounts(HostCapabilities host, SessionProcess first, Planner firstPlanner) {
    this.host = host;
    this.first = first;
    firstLayout = firstPlanner.layout();
    privateTemp = firstPlanner.privateTempRoots();
  }

  /** Returns the process from which to fork a command that was planned so. */
  SessionProcess processFor(Launch launch, Planner planner, List<String> cgroups) {
    Layout wanted = planner.layout();
    if (latest == null && wanted.equals(firstLayout)) {
      return first;
    }
    if (latest == null || !wanted.equals(latestLayout) || latest.hasEnded()) {
      SessionProcess started = start(launch, planner, wanted.arguments, cgroups);
      close();
      latest = started;
      latestLayout = wanted;
    }
    return latest;
  }

  private SessionProcess start(
      Launch launch, Planner planner, List<String> arguments, List<String> cgroups) {
    LaunchPlan plan = new LaunchPlan();
    plan.add(LaunchPlan.Tag.SESSION, 0);
    plan.add(LaunchPlan.Tag.JOIN, Integer.toString(first.pid()));
    cgroups.forEach(folder -> plan.add(LaunchPlan.Tag.CGROUP, folder));
    try (Cleanup stages = new Cleanup()) {
      Map<String, String> staged = new LinkedHashMap<>();
      for (String temp :
          planner.privateTempRoots().stream().filter(privateTemp::contains).toList()) {
        String stage = TempFolders.create(Entropy.next());
        stages.add(() -> Fs.removeFolder(Fs.AT_FDCWD, stage));
        staged.put(temp, stage);
        plan.add(LaunchPlan.Tag.SESSION_TEMP, temp);
        plan.add(LaunchPlan.Tag.STAGE, stage);
      }
      arguments.stream()
          .filter(path -> staged.containsKey(FileRules.tempRootOf(path)))
          .forEach(this::requireNoSymlink);
      planner.addMounts(plan, JoiningArguments.later(arguments, host, staged));
      return new SessionProcess(launch, plan, message -> {});
    }
  }

  /** bubblewrap would follow a command's symlink while it makes the mount point. */
  private void requireNoSymlink(String mountPoint) {
    int fd = Fs.locate(first.root(), mountPoint);
    Sys.close(fd);
    if (fd == -Errno.ELOOP) {
      throw new SandboxException(
          SandboxException.Reason.FAILED,
          "Cannot show "
              + Text.quoted(mountPoint)
              + ", since the session has a symlink of its own there. Open a new session.");
    }
  }

  @Override
  public void close() {
    if (latest != null) {
      latest.close();
    }
  }
}
