package dev.fence.linux.supervisor;

import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import dev.fence.linux.process.TrappedCall;
import dev.fence.policy.Verdict;
import java.util.HashSet;
import java.util.Set;

/** Confines System V IPC to the objects that the command made, where no namespace does that. */
final class SysvIpc implements AutoCloseable {
  private static final int IPC_CREAT = 0x200;
  private static final int IPC_EXCL = 0x400;
  private static final int IPC_RMID = 0;

  /** IPC_RMID, IPC_SET, IPC_STAT and the semaphore operations. Others take an index, not an id. */
  private static final Set<Integer> BY_ID = Set.of(0, 1, 2);

  private static final int GETPID = 11;
  private static final int SETALL = 17;
  private static final int IPC_64 = 0x100;

  /** An object, by the call that controls its kind. */
  private record Owned(Syscall control, int id) {}

  private final Set<Owned> owned = new HashSet<>();

  synchronized long handle(TrappedCall call) {
    return switch (call.syscall) {
      case SHMGET -> get(call, Syscall.SHMCTL, 2);
      case SEMGET -> get(call, Syscall.SEMCTL, 2);
      case MSGGET -> get(call, Syscall.MSGCTL, 1);
      case SHMAT -> use(call, Syscall.SHMCTL);
      case SEMOP, SEMTIMEDOP -> use(call, Syscall.SEMCTL);
      case MSGSND, MSGRCV -> use(call, Syscall.MSGCTL);
      default -> {
        boolean semaphore = call.syscall == Syscall.SEMCTL;
        int operation = call.intArg(semaphore ? 2 : 1) & ~IPC_64;
        boolean byId =
            BY_ID.contains(operation) || (semaphore && operation >= GETPID && operation <= SETALL);
        yield byId ? use(call, call.syscall) : -Errno.EINVAL;
      }
    };
  }

  private long get(TrappedCall call, Syscall control, int flagsAt) {
    int flags = call.intArg(flagsAt);
    boolean creates = call.intArg(0) == 0 || (flags & IPC_CREAT) != 0;
    if (creates) {
      long id = getWith(call, flagsAt, flags | IPC_EXCL);
      if (id >= 0) {
        owned.add(new Owned(control, (int) id));
      }
      if (id != -Errno.EEXIST || (flags & IPC_EXCL) != 0) {
        return id;
      }
    }
    long id = getWith(call, flagsAt, flags & ~IPC_CREAT);
    return id < 0 || owned.contains(new Owned(control, (int) id)) ? id : refuse(call);
  }

  private static long getWith(TrappedCall call, int flagsAt, int flags) {
    return Sys.call(call.syscall, call.intArg(0), flagsAt == 1 ? flags : call.arg(1), flags, 0);
  }

  private long use(TrappedCall call, Syscall control) {
    return owned.contains(new Owned(control, call.intArg(0))) ? TrappedCall.PROCEED : refuse(call);
  }

  private static long refuse(TrappedCall call) {
    Verdict verdict =
        Verdict.forbid("default (other processes)", "the object is not this command's");
    return call.refuse(
        Violation.Kind.CALL, "call", call.syscall.kernelName(), verdict, Errno.EACCES);
  }

  /** Removes the objects, as the end of an IPC namespace would. */
  @Override
  public synchronized void close() {
    owned.forEach(object -> Sys.call(object.control, object.id, IPC_RMID, IPC_RMID, 0));
  }
}
