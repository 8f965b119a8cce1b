package dev.fence.linux.launcher;

import dev.fence.SandboxException;
import dev.fence.linux.kernel.Errno;
import dev.fence.spi.Launch;
import dev.fence.text.Text;

/** A step of the launcher that failed. */
public record LaunchFailure(Launch launch, String step, int errno) {
  public SandboxException toException() {
    Errno cause = new Errno(errno);
    if (!step.equals("execute")) {
      String message =
          "The sandbox could not be set up: cannot "
              + (step.startsWith("/") ? "use " : "")
              + Text.printable(step);
      return new SandboxException(
          SandboxException.Reason.FAILED, message + ": " + cause.getMessage(), cause);
    }
    String advice =
        switch (errno) {
          case Errno.ENOENT ->
              " Its interpreter or dynamic loader is missing, or hidden by the policy.";
          case Errno.EACCES ->
              " The policy may refuse it, or hide its interpreter or dynamic loader.";
          case Errno.EPERM -> " The supervisor could not read the process's memory.";
          default -> "";
        };
    return new SandboxException(
        errno == Errno.ENOENT
            ? SandboxException.Reason.PROGRAM_NOT_FOUND
            : SandboxException.Reason.PROGRAM_NOT_EXECUTABLE,
        "Cannot execute "
            + Text.quoted(launch.program())
            + ": "
            + cause.getMessage()
            + "."
            + advice,
        cause);
  }
}
