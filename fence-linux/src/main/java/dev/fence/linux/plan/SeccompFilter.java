package dev.fence.linux.plan;

import static dev.fence.linux.kernel.Syscall.*;
import static dev.fence.linux.plan.Bpf.ALLOW;
import static dev.fence.linux.plan.Bpf.NOTIFY;
import static dev.fence.linux.plan.Bpf.errno;
import static dev.fence.linux.plan.Bpf.hasAny;
import static dev.fence.linux.plan.Bpf.is;
import static dev.fence.linux.plan.Bpf.isNot;
import static dev.fence.linux.plan.Bpf.masked;
import static dev.fence.linux.plan.Bpf.upperHalfIs;
import static java.util.Objects.requireNonNull;

import dev.fence.linux.kernel.Arch;
import dev.fence.linux.kernel.Entropy;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Ioctl;
import dev.fence.linux.kernel.Landlock;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.kernel.Syscall;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The table of system calls and their verdicts. A call that is not in it is allowed. */
public final class SeccompFilter {
  /** Calls that make or enter namespaces and mounts. */
  public static final Set<Syscall> NESTING =
      Set.of(
          SETNS,
          MOUNT,
          UMOUNT2,
          PIVOT_ROOT,
          CHROOT,
          OPEN_TREE,
          OPEN_TREE_ATTR,
          MOVE_MOUNT,
          FSOPEN,
          FSCONFIG,
          FSMOUNT,
          FSPICK,
          MOUNT_SETATTR);

  /** The secret with which the launcher sends the listener from under the filter. */
  public static final long COOKIE = Entropy.next();

  private static final Map<List<Object>, byte[]> COMPILED = new ConcurrentHashMap<>();

  /** The one request of ptrace that the supervisor may allow. */
  public static final int PTRACE_ATTACH = 16;

  private static final int PTRACE_CONT = 7;
  private static final int PTRACE_GETREGS = 12;
  private static final int PTRACE_DETACH = 17;
  private static final int PTRACE_GETREGSET = 0x4204;
  private static final int OPENS_FOR_WRITING = Fs.O_ACCMODE | Fs.O_CREAT | Fs.O_TRUNC;

  private static final int R_OK_OR_W_OK = 6;

  /** Stands in a compiled filter for the id after the launcher's, and is more than any real id. */
  private static final int FIRST_OWN_ID = 1 << 30;

  private final Map<Syscall, List<Bpf.Clause>> table = new EnumMap<>(Syscall.class);
  private final int forbid;

  private SeccompFilter(Set<Trap> traps) {
    forbid = traps.contains(Trap.FORBIDDEN) ? NOTIFY : errno(Errno.EPERM);
  }

  /** Returns the filter for a command that the process with this id starts. */
  public static byte[] forThisHost(
      HostCapabilities host, boolean nesting, Set<Trap> traps, int launcher) {
    byte[] shared = Bpf.withBound(compiled(host, nesting, traps), FIRST_OWN_ID - 1, launcher);
    return Bpf.withBound(
        Bpf.withBound(shared, FIRST_OWN_ID, launcher + 1), 1 - FIRST_OWN_ID, -launcher);
  }

  private static byte[] compiled(HostCapabilities host, boolean nesting, Set<Trap> traps) {
    return COMPILED.computeIfAbsent(
        List.of(
            host.namespaces(),
            host.copiesDescriptors(),
            host.landlockAbi(),
            nesting,
            Set.copyOf(traps)),
        key -> Bpf.compile(requireNonNull(Arch.HOST), table(host, nesting, traps)));
  }

  static Map<Syscall, List<Bpf.Clause>> table(
      HostCapabilities host, boolean nesting, Set<Trap> traps) {
    SeccompFilter filter = new SeccompFilter(traps);
    filter.when(SENDMSG, ALLOW, is(3, (int) COOKIE), upperHalfIs(3, (int) (COOKIE >>> 32)));
    if (!traps.isEmpty()) {
      filter.leakChecks();
    }
    filter.dangerousCalls();
    filter.namespaces(nesting, traps.isEmpty());
    filter.socketKinds(host);
    if (!traps.isEmpty()) {
      // An undumpable process cannot be supervised. With debuggers refused, it loses little.
      filter.when(PRCTL, errno(0), is(0, Proc.PR_SET_DUMPABLE), is(1, 0));
    }
    traps.forEach(trap -> filter.trap(trap, host, traps));
    return filter.table;
  }

  /** A sanitizer stops its own threads and reads their registers. All but the attach need one. */
  private void leakChecks() {
    when(PTRACE, NOTIFY, is(0, PTRACE_ATTACH), upperHalfIs(0, 0));
    for (int request : List.of(PTRACE_CONT, PTRACE_GETREGS, PTRACE_GETREGSET, PTRACE_DETACH)) {
      when(PTRACE, ALLOW, is(0, request), upperHalfIs(0, 0));
    }
  }

  private void dangerousCalls() {
    always(forbid, PTRACE, PROCESS_VM_READV, PROCESS_VM_WRITEV, PIDFD_GETFD);
    always(forbid, BPF, PERF_EVENT_OPEN, USERFAULTFD, FANOTIFY_INIT, OPEN_BY_HANDLE_AT, USELIB);
    always(forbid, KEYCTL, ADD_KEY, REQUEST_KEY);
    always(forbid, REBOOT, KEXEC_LOAD, KEXEC_FILE_LOAD, INIT_MODULE, FINIT_MODULE, DELETE_MODULE);
    always(forbid, SWAPON, SWAPOFF, ACCT, QUOTACTL, QUOTACTL_FD, SYSLOG, VHANGUP, IOPL, IOPERM);
    always(forbid, SETTIMEOFDAY, CLOCK_SETTIME);
    when(IOCTL, forbid, is(1, Ioctl.TIOCSTI));
    when(IOCTL, forbid, is(1, Ioctl.TIOCLINUX));
    Ioctl.SUBVOLUMES.forEach(
        request -> when(IOCTL, forbid, masked(1, Ioctl.KIND_AND_NUMBER, request)));
    // What these do is in memory, which a filter cannot read. Programs probe and fall back.
    always(errno(Errno.ENOSYS), CLONE3, IO_URING_SETUP, IO_URING_ENTER, IO_URING_REGISTER);
  }

  private void namespaces(boolean nesting, boolean unsupervised) {
    if (nesting) {
      always(unsupervised ? ALLOW : NOTIFY, MOUNT, FSOPEN);
      return;
    }
    NESTING.forEach(call -> when(call, forbid));
    always(forbid, SETHOSTNAME, SETDOMAINNAME);
    when(UNSHARE, forbid, hasAny(0, Proc.CLONE_NAMESPACES | Proc.CLONE_NEWTIME));
    when(CLONE, forbid, hasAny(0, Proc.CLONE_NAMESPACES));
  }

  private void socketKinds(HostCapabilities host) {
    when(
        SOCKET, host.namespaces() || host.copiesDescriptors() ? ALLOW : NOTIFY, is(0, Net.AF_UNIX));
    when(SOCKET, ALLOW, is(0, Net.AF_NETLINK), is(2, Net.NETLINK_ROUTE));
    int inet = host.namespaces() ? ALLOW : NOTIFY;
    for (int family : List.of(Net.AF_INET, Net.AF_INET6)) {
      Bpf.Test stream = masked(1, Net.SOCK_TYPE_MASK, Net.SOCK_STREAM);
      Bpf.Test datagram = masked(1, Net.SOCK_TYPE_MASK, Net.SOCK_DGRAM);
      when(SOCKET, inet, is(0, family), stream, is(2, 0));
      when(SOCKET, inet, is(0, family), stream, is(2, Net.IPPROTO_TCP));
      when(SOCKET, inet, is(0, family), datagram, is(2, 0));
      when(SOCKET, inet, is(0, family), datagram, is(2, Net.IPPROTO_UDP));
      when(SOCKET, errno(Errno.EPROTONOSUPPORT), is(0, family));
    }
    when(SOCKET, errno(Errno.EAFNOSUPPORT));
    when(SOCKETPAIR, errno(Errno.EAFNOSUPPORT), isNot(0, Net.AF_UNIX));
    // TCP Fast Open connects without connect().
    when(SENDTO, errno(Errno.EOPNOTSUPP), hasAny(3, Net.MSG_FASTOPEN));
    when(SENDMSG, errno(Errno.EOPNOTSUPP), hasAny(2, Net.MSG_FASTOPEN));
    when(SENDMMSG, errno(Errno.EOPNOTSUPP), hasAny(3, Net.MSG_FASTOPEN));
    if (!host.namespaces()) {
      // Joining a group sends a packet out of the machine.
      refuseOptions(Net.IPPROTO_IP, Net.IP_ADD_MEMBERSHIP, Net.IP_ADD_SOURCE_MEMBERSHIP);
      refuseOptions(Net.IPPROTO_IP, Net.MCAST_JOIN_GROUP, Net.MCAST_JOIN_SOURCE_GROUP);
      refuseOptions(Net.IPPROTO_IPV6, Net.IPV6_ADD_MEMBERSHIP, Net.IPV6_JOIN_ANYCAST);
      refuseOptions(Net.IPPROTO_IPV6, Net.MCAST_JOIN_GROUP, Net.MCAST_JOIN_SOURCE_GROUP);
    }
  }

  private void refuseOptions(int level, int... names) {
    for (int name : names) {
      when(SETSOCKOPT, errno(Errno.ENODEV), is(1, level), is(2, name));
    }
  }

  private void trap(Trap trap, HostCapabilities host, Set<Trap> all) {
    switch (trap) {
      case EXEC -> always(NOTIFY, EXECVE, EXECVEAT);
      case READS -> always(NOTIFY, OPEN, OPENAT);
      case WRITES -> {
        if (!all.contains(Trap.READS)) {
          when(OPEN, NOTIFY, hasAny(1, OPENS_FOR_WRITING));
          when(OPENAT, NOTIFY, hasAny(2, OPENS_FOR_WRITING));
        }
        always(NOTIFY, OPENAT2, CREAT, TRUNCATE, MKDIR, MKDIRAT, MKNOD, MKNODAT, UNLINK, UNLINKAT);
        always(NOTIFY, RMDIR, RENAME, RENAMEAT, RENAMEAT2, LINK, LINKAT, SYMLINK, SYMLINKAT, BIND);
        if (!all.contains(Trap.EXEC)) {
          always(
              NOTIFY, EXECVE, EXECVEAT); // The broker may still have the program open for writing.
        }
        // The broker would act outside a ruleset of the program's own, which would silently not
        // hold.
        always(
            errno(Errno.EOPNOTSUPP),
            Syscall.LANDLOCK_CREATE_RULESET,
            Syscall.LANDLOCK_RESTRICT_SELF);
      }
      case ACCESS -> {
        when(Syscall.ACCESS, NOTIFY, hasAny(1, R_OK_OR_W_OK));
        when(Syscall.FACCESSAT, NOTIFY, hasAny(2, R_OK_OR_W_OK));
        when(Syscall.FACCESSAT2, NOTIFY, hasAny(2, R_OK_OR_W_OK));
      }
      case METADATA -> {
        always(NOTIFY, CHMOD, FCHMOD, FCHMODAT, FCHMODAT2, CHOWN, LCHOWN, FCHOWN, FCHOWNAT);
        always(NOTIFY, UTIME, UTIMES, FUTIMESAT, UTIMENSAT, FILE_SETATTR);
        always(NOTIFY, SETXATTR, LSETXATTR, FSETXATTR, SETXATTRAT);
        always(NOTIFY, REMOVEXATTR, LREMOVEXATTR, FREMOVEXATTR, REMOVEXATTRAT);
        Ioctl.FILE_ATTRIBUTES.forEach(request -> when(IOCTL, NOTIFY, is(1, request)));
      }
      case SOCKETS -> {
        when(SENDTO, ALLOW, is(4, 0), upperHalfIs(4, 0));
        always(NOTIFY, CONNECT, BIND, LISTEN, SENDTO, SENDMSG, SENDMMSG);
      }
      case SENDERS -> senderOfAnswers();
      case SESSION -> session(host);
      case PROCESSES -> otherProcesses(host, all.contains(Trap.FORBIDDEN));
      case LISTINGS -> always(NOTIFY, GETDENTS, GETDENTS64);
      case FORBIDDEN, GUARDED_READS -> {}
    }
  }

  /** Without port 53, a resolver has to be told that its answer came from there. */
  private void senderOfAnswers() {
    when(RECVFROM, ALLOW, is(4, 0), upperHalfIs(4, 0));
    // Those who ask for this flag expect descriptors, and so are no resolvers.
    when(RECVMSG, ALLOW, hasAny(2, Net.MSG_CMSG_CLOEXEC));
    always(NOTIFY, RECVFROM, RECVMSG, RECVMMSG);
  }

  private void session(HostCapabilities host) {
    keepMark();
    if (!host.namespaces()) {
      // The session's signal scope holds its launchers too, which no command is to end.
      when(KILL, NOTIFY, isNot(0, 0));
    }
  }

  private void keepMark() {
    // This limit means nothing to the kernel any more, and marks the sandbox's processes.
    when(SETRLIMIT, errno(Errno.EPERM), is(0, Proc.RLIMIT_LOCKS));
    when(PRLIMIT64, ALLOW, is(2, 0), upperHalfIs(2, 0), is(0, 0));
    when(PRLIMIT64, errno(Errno.EPERM), is(1, Proc.RLIMIT_LOCKS));
  }

  private void otherProcesses(HostCapabilities host, boolean reports) {
    keepMark();
    if (host.landlockAbi() < Landlock.ABI_SCOPES) {
      when(KILL, NOTIFY, isNot(0, 0));
    } else if (reports) {
      // Landlock refuses the signal anyway, and a trapped kill can fail with EINTR. So only the
      // processes and groups with lower ids than the command's are trapped, to report them.
      when(KILL, NOTIFY, isNot(0, 0), Bpf.lessThan(0, FIRST_OWN_ID));
      when(KILL, NOTIFY, Bpf.atLeast(0, 1 - FIRST_OWN_ID));
    }
    for (Syscall call :
        List.of(PRLIMIT64, SCHED_SETPARAM, SCHED_SETSCHEDULER, SCHED_SETAFFINITY, SCHED_SETATTR)) {
      when(call, NOTIFY, isNot(0, 0));
    }
    // The launcher may lead the command's session, and a member of its group could signal it.
    when(
        SETPGID,
        errno(Errno.EPERM),
        Bpf.atLeast(1, FIRST_OWN_ID - 1),
        Bpf.lessThan(1, FIRST_OWN_ID));
    always(NOTIFY, SETPRIORITY, IOPRIO_SET);
    always(NOTIFY, SHMGET, SHMAT, SHMCTL, SEMGET, SEMOP, SEMTIMEDOP, SEMCTL);
    always(NOTIFY, MSGGET, MSGSND, MSGRCV, MSGCTL);
    always(forbid, MQ_OPEN, MQ_UNLINK);
    // The broker opens a terminal by its name, which is what programs fall back to.
    when(IOCTL, errno(Errno.ENOSYS), is(1, Ioctl.TIOCGPTPEER));
    if (host.landlockAbi() < Landlock.ABI_SCOPES) {
      always(NOTIFY, TKILL, TGKILL, RT_SIGQUEUEINFO, RT_TGSIGQUEUEINFO, PIDFD_SEND_SIGNAL);
      when(FCNTL, NOTIFY, is(1, Fs.F_SETOWN));
      when(FCNTL, NOTIFY, is(1, Fs.F_SETOWN_EX));
      when(IOCTL, NOTIFY, is(1, Ioctl.FIOSETOWN));
      when(IOCTL, NOTIFY, is(1, Ioctl.SIOCSPGRP));
    }
  }

  private void always(int verdict, Syscall... calls) {
    for (Syscall call : calls) {
      when(call, verdict);
    }
  }

  private void when(Syscall call, int verdict, Bpf.Test... tests) {
    table
        .computeIfAbsent(call, key -> new ArrayList<>())
        .add(new Bpf.Clause(verdict, List.of(tests)));
  }
}
