package dev.fence.linux.kernel;

import static java.util.Objects.requireNonNull;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** System calls, with their numbers on x86-64 and arm64. -1 marks one that does not exist there. */
public enum Syscall {
  READ(0, 63),
  WRITE(1, 64),
  CLOSE(3, 57),
  FCNTL(72, 25),
  IOCTL(16, 29),
  PPOLL(271, 73),
  FLOCK(73, 32),
  LSEEK(8, 62),
  SENDFILE(40, 71),
  FTRUNCATE(77, 46),
  LISTXATTR(194, 11),
  STATX(332, 291),
  STATFS(137, 43),
  GETDENTS(78, -1),
  GETDENTS64(217, 61),
  READLINKAT(267, 78),
  MEMFD_CREATE(319, 279),
  EVENTFD2(290, 19),
  EPOLL_CREATE1(291, 20),
  EPOLL_CTL(233, 21),
  EPOLL_PWAIT(281, 22),
  GETEUID(107, 175),
  LANDLOCK_CREATE_RULESET(444, 444),
  LANDLOCK_RESTRICT_SELF(446, 446),
  ACCESS(21, -1),
  FACCESSAT(269, 48),
  FACCESSAT2(439, 439),
  PIDFD_OPEN(434, 434),
  OPEN(2, -1),
  OPENAT(257, 56),
  OPENAT2(437, 437),
  CREAT(85, -1),
  TRUNCATE(76, 45),
  MKDIR(83, -1),
  MKDIRAT(258, 34),
  MKNOD(133, -1),
  MKNODAT(259, 33),
  UNLINK(87, -1),
  UNLINKAT(263, 35),
  RMDIR(84, -1),
  RENAME(82, -1),
  RENAMEAT(264, 38),
  RENAMEAT2(316, 276),
  LINK(86, -1),
  LINKAT(265, 37),
  SYMLINK(88, -1),
  SYMLINKAT(266, 36),
  CHMOD(90, -1),
  FCHMOD(91, 52),
  FCHMODAT(268, 53),
  FCHMODAT2(452, 452),
  CHOWN(92, -1),
  LCHOWN(94, -1),
  FCHOWN(93, 55),
  FCHOWNAT(260, 54),
  UTIME(132, -1),
  UTIMES(235, -1),
  FUTIMESAT(261, -1),
  UTIMENSAT(280, 88),
  SETXATTR(188, 5),
  LSETXATTR(189, 6),
  FSETXATTR(190, 7),
  SETXATTRAT(463, 463),
  REMOVEXATTR(197, 14),
  LREMOVEXATTR(198, 15),
  FREMOVEXATTR(199, 16),
  REMOVEXATTRAT(466, 466),
  FILE_SETATTR(469, 469),
  EXECVE(59, 221),
  EXECVEAT(322, 281),
  FORK(57, -1),
  VFORK(58, -1),
  CLONE(56, 220),
  CLONE3(435, 435),
  WAIT4(61, 260),
  PIPE2(293, 59),
  SPLICE(275, 76),
  GETRANDOM(318, 278),
  PRCTL(157, 167),
  SOCKET(41, 198),
  SOCKETPAIR(53, 199),
  CONNECT(42, 203),
  BIND(49, 200),
  LISTEN(50, 201),
  ACCEPT4(288, 242),
  SHUTDOWN(48, 210),
  SENDTO(44, 206),
  SENDMSG(46, 211),
  SENDMMSG(307, 269),
  RECVFROM(45, 207),
  RECVMSG(47, 212),
  RECVMMSG(299, 243),
  GETSOCKNAME(51, 204),
  GETXATTR(191, 8),
  GETSOCKOPT(55, 209),
  SETSOCKOPT(54, 208),
  KILL(62, 129),
  TKILL(200, 130),
  TGKILL(234, 131),
  RT_SIGQUEUEINFO(129, 138),
  RT_TGSIGQUEUEINFO(297, 240),
  PIDFD_SEND_SIGNAL(424, 424),
  SETRLIMIT(160, 164),
  PRLIMIT64(302, 261),
  SETPGID(109, 154),
  SETPRIORITY(141, 140),
  IOPRIO_SET(251, 30),
  SCHED_SETPARAM(142, 118),
  SCHED_SETSCHEDULER(144, 119),
  SCHED_SETAFFINITY(203, 122),
  SCHED_SETATTR(314, 274),
  SHMGET(29, 194),
  SHMAT(30, 196),
  SHMCTL(31, 195),
  SEMGET(64, 190),
  SEMOP(65, 193),
  SEMTIMEDOP(220, 192),
  SEMCTL(66, 191),
  MSGGET(68, 186),
  MSGSND(69, 189),
  MSGRCV(70, 188),
  MSGCTL(71, 187),
  MQ_OPEN(240, 180),
  MQ_UNLINK(241, 181),
  UNSHARE(272, 97),
  SETNS(308, 268),
  MOUNT(165, 40),
  UMOUNT2(166, 39),
  PIVOT_ROOT(155, 41),
  CHROOT(161, 51),
  OPEN_TREE(428, 428),
  OPEN_TREE_ATTR(467, 467),
  MOVE_MOUNT(429, 429),
  FSOPEN(430, 430),
  FSCONFIG(431, 431),
  FSMOUNT(432, 432),
  FSPICK(433, 433),
  MOUNT_SETATTR(442, 442),
  PTRACE(101, 117),
  PROCESS_VM_READV(310, 270),
  PROCESS_VM_WRITEV(311, 271),
  PIDFD_GETFD(438, 438),
  IO_URING_SETUP(425, 425),
  IO_URING_ENTER(426, 426),
  IO_URING_REGISTER(427, 427),
  BPF(321, 280),
  PERF_EVENT_OPEN(298, 241),
  USERFAULTFD(323, 282),
  KEYCTL(250, 219),
  ADD_KEY(248, 217),
  REQUEST_KEY(249, 218),
  OPEN_BY_HANDLE_AT(304, 265),
  FANOTIFY_INIT(300, 262),
  REBOOT(169, 142),
  KEXEC_LOAD(246, 104),
  KEXEC_FILE_LOAD(320, 294),
  INIT_MODULE(175, 105),
  FINIT_MODULE(313, 273),
  DELETE_MODULE(176, 106),
  SWAPON(167, 224),
  SWAPOFF(168, 225),
  ACCT(163, 89),
  QUOTACTL(179, 60),
  QUOTACTL_FD(443, 443),
  SYSLOG(103, 116),
  SETTIMEOFDAY(164, 170),
  CLOCK_SETTIME(227, 112),
  SETHOSTNAME(170, 161),
  SETDOMAINNAME(171, 162),
  VHANGUP(153, 58),
  IOPL(172, -1),
  IOPERM(173, -1),
  USELIB(134, -1);

  /** The highest number that has been reviewed. A later call might bypass the supervisor. */
  public static final int LAST_REVIEWED = 469;

  private static final @Nullable Syscall[] BY_NUMBER = new Syscall[LAST_REVIEWED + 1];

  static {
    for (Syscall call : values()) {
      if (call.number >= 0) {
        BY_NUMBER[call.number] = call;
      }
    }
  }

  private final int x86;
  private final int arm;
  final int number;

  Syscall(int x86, int arm) {
    this.x86 = x86;
    this.arm = arm;
    this.number = Arch.HOST == Arch.AARCH64 ? arm : x86;
  }

  /** Returns its number on an architecture, or -1. */
  public int number(Arch arch) {
    return arch == Arch.AARCH64 ? arm : x86;
  }

  /** Returns the call that has this number on this host. */
  public static Syscall of(int number) {
    return requireNonNull(BY_NUMBER[number]);
  }

  /** Returns its name in the manual. */
  public String kernelName() {
    return name().toLowerCase(Locale.ROOT);
  }
}
