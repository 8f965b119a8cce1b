package dev.fence.cli;

import dev.fence.Result;
import dev.fence.SandboxException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;

/** The exit codes, which follow those of {@code timeout} and {@code env}, and our own failures. */
final class Exit {
  static final int OK = 0;
  static final int NO = 1;

  /** The only code that every agent takes for a hook's refusal. */
  static final int BLOCKED = 2;

  static final int TIMEOUT = 124;
  static final int FAILURE = 125;
  static final int DENIED = 126;
  static final int NOT_FOUND = 127;

  private Exit() {}

  static int of(Result result) {
    return result.timedOut() ? TIMEOUT : result.exitCode();
  }

  static int of(SandboxException failure) {
    return switch (failure.reason()) {
      case PROGRAM_NOT_FOUND -> NOT_FOUND;
      case PROGRAM_NOT_EXECUTABLE -> DENIED;
      default -> FAILURE;
    };
  }

  static SandboxException usage(String message) {
    return new SandboxException(SandboxException.Reason.INVALID_INPUT, message);
  }

  static SandboxException invalid(String what, String value, String remedy) {
    return usage("Invalid " + what + " " + Console.quoted(value) + ": " + remedy);
  }

  static SandboxException cannotWrite(String file, IOException cause) {
    String why = cause instanceof FileSystemException e ? e.getReason() : cause.getMessage();
    if (cause instanceof NoSuchFileException) {
      why = "its folder does not exist";
    } else if (cause instanceof AccessDeniedException) {
      why = "permission denied";
    }
    return new SandboxException(
        SandboxException.Reason.FAILED,
        "Cannot write " + Console.quoted(file) + ": " + why + ". Choose another file.",
        cause);
  }
}
