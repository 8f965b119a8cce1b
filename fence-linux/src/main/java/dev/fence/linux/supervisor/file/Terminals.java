package dev.fence.linux.supervisor.file;

import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.process.ProcessTree;
import dev.fence.policy.Verdict;
import dev.fence.text.PathText;

/** Knows which pseudo-terminals are the command's own, where /dev/pts is the host's. */
public final class Terminals {
  private final ProcessTree members;
  private final boolean privateFolder;
  private final int given;

  /** Takes the number of the terminal that the launcher made for the command, or -1. */
  public Terminals(ProcessTree members, boolean privateFolder, int given) {
    this.given = given;
    this.members = members;
    this.privateFolder = privateFolder;
  }

  /** Corrects what the device rules say about a path, if it is a terminal's. */
  Verdict check(String path, Verdict byPolicy) {
    if (!path.startsWith("/dev/pts/") || path.equals("/dev/pts/ptmx")) {
      return byPolicy;
    }
    String number = PathText.name(path);
    if (number.equals(Integer.toString(given))) {
      return Verdict.allow("the command's terminal");
    }
    return !byPolicy.allowed() || privateFolder || holdsMaster(number)
        ? byPolicy
        : Verdict.forbid("default (other terminals)", "use a terminal that the command made");
  }

  private boolean holdsMaster(String number) {
    for (int process : members.living()) {
      String folder = "/proc/" + process + "/fdinfo/";
      for (String fd : Fs.list(folder)) {
        if (Proc.field(Fs.read(folder + fd), "tty-index:", "").equals(number)) {
          return true;
        }
      }
    }
    return false;
  }
}
