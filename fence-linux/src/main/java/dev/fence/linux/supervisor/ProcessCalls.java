package dev.fence.linux.supervisor;

import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.kernel.Syscall;
import dev.fence.linux.plan.SeccompFilter;
import dev.fence.linux.process.ProcessTree;
import dev.fence.linux.process.TrappedCall;
import dev.fence.policy.Verdict;
import java.nio.ByteBuffer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Keeps signals, priorities and limits from reaching outside processes that no namespace hides. */
final class ProcessCalls {
  private static final int F_OWNER_PGRP = 2;
  private static final Pattern PROC_FOLDER = Pattern.compile("/proc/(\\d{1,9})");

  private final ProcessTree members;

  ProcessCalls(ProcessTree members) {
    this.members = members;
  }

  long handle(TrappedCall call) {
    return switch (call.syscall) {
      case KILL ->
          call.intArg(0) == -1
              ? refuse(call, "every process")
              : processOrGroup(call, call.intArg(0));
      case SETPRIORITY -> byKind(call, call.intArg(0));
      case IOPRIO_SET -> byKind(call, call.intArg(0) - 1);
      case PIDFD_SEND_SIGNAL -> {
        int pid = (int) Proc.number(Fs.read(call.proc("fdinfo/" + call.intArg(0))), "Pid:");
        Matcher folder =
            PROC_FOLDER.matcher(
                String.valueOf(
                    Fs.readLink(Fs.AT_FDCWD, call.proc("fd/" + call.intArg(0))).target()));
        pid = folder.matches() ? Integer.parseInt(folder.group(1)) : pid;
        yield pid == 0 ? -Errno.EBADF : process(call, pid);
      }
      case FCNTL -> {
        if (call.intArg(1) == Fs.F_SETOWN) {
          yield processOrGroup(call, call.intArg(2));
        }
        ByteBuffer owner = call.struct(call.arg(2), 8);
        yield processOrGroup(
            call, owner.getInt(0) == F_OWNER_PGRP ? -owner.getInt(4) : owner.getInt(4));
      }
      case IOCTL -> processOrGroup(call, call.struct(call.arg(2), 4).getInt());
      default -> process(call, call.intArg(0));
    };
  }

  /**
   * Returns whether a ptrace is a sanitizer's leak check, whose helper attaches to the threads of
   * its parent. The filter lets it do no more than stop them and read their registers.
   */
  boolean attachesToParent(TrappedCall call) {
    Proc.Stat caller = call.arg(0) == SeccompFilter.PTRACE_ATTACH ? Proc.stat(call.thread) : null;
    if (caller == null || caller.parent() == members.launcher()) {
      return false;
    }
    String threads = "/proc/" + caller.parent() + "/task/";
    // The last id on the line is the one that the caller knows.
    Pattern target = Pattern.compile("(?m)^NSpid:.*\\t" + call.intArg(1) + "$");
    return Fs.list(threads).stream()
        .anyMatch(thread -> target.matcher(Fs.read(threads + thread + "/status")).find());
  }

  /** Handles a target given as PRIO_PROCESS, PRIO_PGRP or PRIO_USER, and an id. */
  private long byKind(TrappedCall call, int kind) {
    return switch (kind) {
      case 0 -> process(call, call.intArg(1));
      case 1 -> call.intArg(1) < 0 ? -Errno.ESRCH : processOrGroup(call, -call.intArg(1));
      default -> refuse(call, "every process of a user");
    };
  }

  /** Id 0 is the caller or its group, which lies in a session that began inside the sandbox. */
  private long processOrGroup(TrappedCall call, int id) {
    if (id >= 0) {
      return process(call, id);
    }
    if (members.kin().isMarked(-id)
        || members.kin().living().stream().anyMatch(pid -> isInGroup(pid, -id))) {
      return TrappedCall.PROCEED;
    }
    return Proc.all().stream().anyMatch(pid -> isInGroup(pid, -id))
        ? refuse(call, "group " + -id)
        : -Errno.ESRCH;
  }

  private static boolean isInGroup(int pid, int group) {
    Proc.Stat stat = Proc.stat(pid);
    return stat != null && stat.group() == group;
  }

  private long process(TrappedCall call, int pid) {
    if (pid == 0 || members.kin().isMarked(pid)) {
      return TrappedCall.PROCEED;
    }
    return Fs.status("/proc/" + pid) == null ? -Errno.ESRCH : refuse(call, "process " + pid);
  }

  private static long refuse(TrappedCall call, String whom) {
    if (call.syscall == Syscall.KILL && call.intArg(1) == 0) {
      return -Errno.EPERM; // It only asks whether the process lives, and this says that it does.
    }
    Verdict verdict =
        Verdict.forbid("default (other processes)", "it names " + whom + ", outside the sandbox");
    return call.refuse(
        Violation.Kind.CALL, "call", call.syscall.kernelName(), verdict, Errno.EPERM);
  }
}
