/*
 * Two small jobs with which the JVM keeps a running sandbox in step with the host. Each runs in a
 * process of its own outside the sandbox, and knows no policy. HostWatcher.java and LateMounts.java
 * hold the other side.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/nsfs.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "launcher.h"

/* Spelt out, because the build machine's headers may be older than the kernel. */
enum {
  NR_OPEN_TREE = 428,
  NR_MOVE_MOUNT = 429,
  NR_FSOPEN = 430,
  NR_FSCONFIG = 431,
  NR_FSMOUNT = 432,
  NR_OPENAT2 = 437,
  NR_MOUNT_SETATTR = 442,
  TREE_CLONE = 1,
  WHOLE_TREE = 0x8000,
  FROM_AND_TO_DESCRIPTORS = 0x4 | 0x40,
  CONFIG_SET_STRING = 1,
  CONFIG_CREATE = 6,
  READ_ONLY_NOSUID_NODEV = 1 | 2 | 4,
  NO_SYMLINKS = 4,
};

enum { JVM = 3, NAMESPACE = 3 };

/* The exit code is the errno. */
static int or_exit(long result) {
  if (result < 0) _exit(errno);
  return (int)result;
}

/*
 * Sends a byte once it watches, and then answers each byte that it gets as soon as an entry of one
 * of the folders has come or gone. The first byte says whether all of them could be watched.
 *
 * This uses dnotify. Closing an inotify instance takes milliseconds, and a user has only 128.
 */
static _Noreturn void watch(char **folders) {
  sigset_t changed;
  sigemptyset(&changed);
  sigaddset(&changed, SIGIO);
  or_exit(sigprocmask(SIG_BLOCK, &changed, NULL));
  int signals = or_exit(signalfd(-1, &changed, 0));
  char complete = 1;
  for (; *folders; folders++) {
    int fd = open(*folders, O_RDONLY | O_DIRECTORY);
    if (fd < 0 || fcntl(fd, F_NOTIFY, DN_CREATE | DN_DELETE | DN_RENAME | DN_MULTISHOT) < 0) {
      complete = 0;
    }
  }
  for (char asked; write(JVM, &complete, 1) == 1 && read(JVM, &asked, 1) == 1;) {
    struct pollfd fds[] = {{.fd = signals, .events = POLLIN}, {.fd = JVM, .events = POLLIN}};
    while (poll(fds, 2, -1) < 0) continue;
    struct signalfd_siginfo info;
    if (fds[1].revents) break;
    or_exit(read(signals, &info, sizeof info));
  }
  _exit(0);
}

/* A command may have put a symlink anywhere that it can write. */
static int locate(int folder, const char *path) {
  uint64_t how[3] = {O_PATH, 0, NO_SYMLINKS};
  return or_exit(syscall(NR_OPENAT2, folder, path, how, sizeof how));
}

static int empty_folder(void) {
  int tmpfs = or_exit(syscall(NR_FSOPEN, "tmpfs", 0));
  or_exit(syscall(NR_FSCONFIG, tmpfs, CONFIG_SET_STRING, "mode", "0111", 0));
  or_exit(syscall(NR_FSCONFIG, tmpfs, CONFIG_CREATE, NULL, NULL, 0));
  return or_exit(syscall(NR_FSMOUNT, tmpfs, 0, READ_ONLY_NOSUID_NODEV));
}

static int read_only_copy(const char *path) {
  unsigned whole = AT_EMPTY_PATH | WHOLE_TREE;
  int copy = or_exit(syscall(NR_OPEN_TREE, locate(AT_FDCWD, path), "", TREE_CLONE | whole));
  uint64_t attributes[4] = {READ_ONLY_NOSUID_NODEV, 0, MS_PRIVATE, 0};
  or_exit(syscall(NR_MOUNT_SETATTR, copy, "", whole, attributes, sizeof attributes));
  return copy;
}

/* The arguments are those of LateMounts.mount. */
static _Noreturn void mount_inside(const char *source, const char *folder, const char *name,
                                   const char *stale_inode) {
  /* EINVAL says that we are in that user namespace already, as root is. */
  if (setns(or_exit(ioctl(NAMESPACE, NS_GET_USERNS)), CLONE_NEWUSER) < 0 && errno != EINVAL) {
    _exit(errno);
  }
  /* Mounts can be made or copied only from within a namespace that we may administer. */
  or_exit(unshare(CLONE_NEWNS));
  int tree = *source ? read_only_copy(source) : empty_folder();
  or_exit(setns(NAMESPACE, CLONE_NEWNS));
  or_exit(fchdir(locate(AT_FDCWD, folder)));
  /* Nothing can be mounted on a deleted file. The inode shows that no mask is taken away. */
  struct stat there;
  if (*stale_inode && lstat(name, &there) == 0 && there.st_ino == strtoull(stale_inode, NULL, 10)) {
    or_exit(umount2(name, MNT_DETACH | UMOUNT_NOFOLLOW));
  }
  or_exit(syscall(NR_MOVE_MOUNT, tree, "", locate(AT_FDCWD, name), "", FROM_AND_TO_DESCRIPTORS));
  _exit(0);
}

void follow_if_asked(int argc, char **argv) {
  bool watches = argc >= 2 && strcmp(argv[1], "watch") == 0;
  if (!watches && !(argc == 6 && strcmp(argv[1], "mount") == 0)) return;
  prctl(PR_SET_NAME, "fence-follower");
  confine_close_inherited();
  setsid(); /* A Ctrl-C is meant for the command. */
  if (watches) watch(argv + 2);
  mount_inside(argv[2], argv[3], argv[4], argv[5]);
}
