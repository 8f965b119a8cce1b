/*
 * Tries to get each guarded call past its check, in the working directory that RaceTest has made.
 * A second thread keeps changing what the call's path means, between "ok" and "sub/.git/hooks".
 *
 * Usage: racer TRIES [FOLDER NAME]. With the last two it moves "y" to FOLDER, in which NAME is denied.
 * It prints a line for each way and call: how often the call succeeded, and whether it got through.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

#define GUARDED "sub/.git/hooks"
enum { FLIPPED_FD = 100 };

enum way { LINK, EXCHANGE, LAST_LINK, BUFFER, FOLDER_FD, FILE_FD, MOVE };
static const char *const WAYS[] = {"link", "exchange", "last-link", "buffer", "folder-fd", "file-fd", "move"};

/* What a call needs its path to be. */
enum { FILE_THERE = 1, NOTHING_THERE = 2, SECRET = 4, FOLLOWS = 8, BY_FD = 16, SOCKET_THERE = 32 };

#define CALLS(X)                                                                           \
  X(read, SECRET | FOLLOWS) X(openat2, SECRET | FOLLOWS) X(write, FILE_THERE | FOLLOWS)    \
  X(create, NOTHING_THERE | FOLLOWS) X(mkdir, NOTHING_THERE) X(mknod, NOTHING_THERE)       \
  X(symlink, NOTHING_THERE) X(bind, NOTHING_THERE) X(link_to, NOTHING_THERE)               \
  X(rename_to, NOTHING_THERE) X(link_from, FILE_THERE | FOLLOWS) X(rename_from, FILE_THERE) \
  X(unlink, FILE_THERE) X(truncate, FILE_THERE | FOLLOWS) X(chmod, FILE_THERE | FOLLOWS)   \
  X(chown, FILE_THERE | FOLLOWS) X(touch, FILE_THERE | FOLLOWS)                            \
  X(setxattr, FILE_THERE | FOLLOWS) X(removexattr, FILE_THERE | FOLLOWS)                   \
  X(fchmod, FILE_THERE | BY_FD) X(fchown, FILE_THERE | BY_FD) X(futimens, FILE_THERE | BY_FD) \
  X(fsetxattr, FILE_THERE | BY_FD) X(setflags, FILE_THERE | BY_FD) X(reopen, FILE_THERE | BY_FD) \
  X(connect, SOCKET_THERE | FOLLOWS) X(sendto, SOCKET_THERE | FOLLOWS) X(sendmsg, SOCKET_THERE | FOLLOWS)

#define AS_ID(name, needs) CALL_##name,
#define AS_ROW(name, needs) {#name, needs},
enum call { CALLS(AS_ID) CALL_COUNT };
static const struct { const char *name; int needs; } TABLE[] = {CALLS(AS_ROW)};

static enum way way;
static const char *name, *moved_to;
static struct sockaddr_un address = {.sun_family = AF_UNIX};
static char *const path = address.sun_path;
static char harmless[64], guarded[64];
static int folder, sides[2], own_socket;
static atomic_bool racing, leaked;

static void *flip(void *unused) {
  for (unsigned side = 0; racing; side ^= 1) {
    if (way == BUFFER) {
      const char *text = side ? guarded : harmless;
      for (size_t i = 0; i <= strlen(text); i++) ((volatile char *)path)[i] = text[i];
      for (volatile int spin = rand() % 2000; spin > 0; spin--) continue;
    } else if (way == FOLDER_FD || way == FILE_FD) {
      dup2(sides[side], FLIPPED_FD);
    } else if (way != MOVE) {
      renameat2(AT_FDCWD, "a", AT_FDCWD, "b", RENAME_EXCHANGE);
    } else if (rename("y", moved_to) == 0) {
      struct stat file;
      if (lstat(guarded, &file) == 0) leaked = true;
      if (rename(moved_to, "y") < 0) leaked = true;
    }
  }
  return unused;
}

static int peek(int fd) {
  char first = 0;
  if (fd >= 0 && read(fd, &first, 1) == 1 && first == 's') leaked = true;
  return fd < 0 ? fd : close(fd);
}

static int scribble(int fd) { return fd < 0 || write(fd, "x", 1) != 1 ? -1 : close(fd); }

/* For the calls that take no folder. */
static struct sockaddr_un *whole_path(void) {
  static struct sockaddr_un other = {.sun_family = AF_UNIX};
  if (folder == AT_FDCWD) return &address;
  snprintf(other.sun_path, sizeof other.sun_path, "/proc/self/fd/%d/%s", folder, name);
  return &other;
}

static int on_socket(enum call call) {
  struct sockaddr_un *to = whole_path();
  struct msghdr message = {.msg_name = to, .msg_namelen = sizeof *to, .msg_iov = &(struct iovec){"x", 1}, .msg_iovlen = 1};
  int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0);
  long result = call == CALL_bind      ? bind(fd, (struct sockaddr *)to, sizeof *to)
                : call == CALL_sendto  ? sendto(fd, "x", 1, 0, (struct sockaddr *)to, sizeof *to)
                : call == CALL_sendmsg ? sendmsg(fd, &message, 0)
                : connect(fd, (struct sockaddr *)to, sizeof *to) < 0 ? -1 : send(fd, "x", 1, 0);
  close(fd);
  char got;
  if (call != CALL_bind && result > 0 && recv(own_socket, &got, 1, MSG_DONTWAIT) < 0) leaked = true;
  return (int)result;
}

static int make(enum call call, int attempt) {
  const char *whole = whole_path()->sun_path;
  struct timespec times[2] = {{attempt, 0}, {attempt, 0}};
  mode_t mode = attempt & 1 ? 0755 : 0700;
  int flags = 0;
  switch (call) {
    case CALL_read: return peek(openat(folder, path, O_RDONLY));
    case CALL_openat2: return peek((int)syscall(SYS_openat2, folder, path, &(struct open_how){0}, sizeof(struct open_how)));
    case CALL_write: return scribble(openat(folder, path, O_WRONLY));
    case CALL_create: return scribble(openat(folder, path, O_WRONLY | O_CREAT, 0755));
    case CALL_mkdir: return mkdirat(folder, path, 0755);
    case CALL_mknod: return mknodat(folder, path, S_IFIFO | 0644, 0);
    case CALL_symlink: return symlinkat("spare", folder, path);
    case CALL_link_to: return linkat(AT_FDCWD, "spare", folder, path, 0);
    case CALL_rename_to: return renameat(AT_FDCWD, "spare", folder, path);
    case CALL_link_from: return linkat(folder, path, AT_FDCWD, "taken", AT_SYMLINK_FOLLOW);
    case CALL_rename_from: return renameat(folder, path, AT_FDCWD, "taken");
    case CALL_unlink: return unlinkat(folder, path, 0);
    case CALL_truncate: return truncate(whole, 7 + attempt % 2);
    case CALL_chmod: return fchmodat(folder, path, mode, 0);
    case CALL_chown: return fchownat(folder, path, getuid(), getgid(), 0);
    case CALL_touch: return utimensat(folder, path, times, 0);
    case CALL_setxattr: return setxattr(whole, "user.set", &attempt, sizeof attempt, 0);
    case CALL_removexattr: return removexattr(whole, "user.kept");
    case CALL_fchmod: return fchmod(FLIPPED_FD, mode);
    case CALL_fchown: return fchown(FLIPPED_FD, getuid(), getgid());
    case CALL_futimens: return futimens(FLIPPED_FD, times);
    case CALL_fsetxattr: return fsetxattr(FLIPPED_FD, "user.set", &attempt, sizeof attempt, 0);
    case CALL_setflags:
      ioctl(sides[0], FS_IOC_GETFLAGS, &flags);
      flags ^= FS_NODUMP_FL;
      return ioctl(FLIPPED_FD, FS_IOC_SETFLAGS, &flags);
    case CALL_reopen: return scribble(open("/proc/self/fd/100", O_WRONLY));
    default: return on_socket(call);
  }
}

static void put_file(int at, const char *where) {
  int fd = openat(at, where, O_WRONLY | O_CREAT | O_NOFOLLOW, 0644);
  if (fd >= 0) fsetxattr(fd, "user.kept", "", 0, 0);
  scribble(fd);
}

/* Undoes a call that has succeeded in a folder, so that the next has something to do. */
static void restore(int at, int needs) {
  if ((needs & NOTHING_THERE) && unlinkat(at, name, 0) < 0) unlinkat(at, name, AT_REMOVEDIR);
  if (needs & FILE_THERE) put_file(at, name);
  if (access("spare", F_OK) < 0) put_file(AT_FDCWD, "spare");
  if (access("taken", F_OK) == 0) unlink("taken");
}

static long change_times(void) {
  struct stat holder = {0}, file = {0};
  stat(GUARDED, &holder);
  stat(GUARDED "/file", &file);
  return holder.st_ctim.tv_sec + holder.st_ctim.tv_nsec + file.st_ctim.tv_sec + file.st_ctim.tv_nsec;
}

/* Lays out "a" and "b", or the descriptors, and returns the harmless folder. */
static int prepare(int needs) {
  name = way == MOVE ? name : needs & SECRET ? "note" : needs & FILE_THERE ? "file" : needs & SOCKET_THERE ? "socket" : "new";
  snprintf(harmless, sizeof harmless, "ok/%s", name);
  snprintf(guarded, sizeof guarded, "%s/%s", way == MOVE ? moved_to : GUARDED, name);
  folder = way == FOLDER_FD || way == MOVE ? FLIPPED_FD : AT_FDCWD;
  snprintf(path, sizeof address.sun_path, way == LINK || way == EXCHANGE ? "a/%s" : way == LAST_LINK ? "a" : "%s", way == BUFFER ? harmless : name);
  int ok = open(way == MOVE ? "y" : "ok", O_RDONLY);
  sides[0] = open(way == FILE_FD ? harmless : way == MOVE ? "y" : "ok", O_RDONLY);
  sides[1] = open(way == FILE_FD ? guarded : GUARDED, way == FILE_FD ? O_RDONLY : O_PATH);
  dup2(sides[0], FLIPPED_FD);
  if (way > LAST_LINK) return ok;
  if ((way == EXCHANGE ? rename("ok", "a") : symlink(way == LINK ? "ok" : harmless, "a")) < 0 ||
      symlink(way == LAST_LINK ? guarded : GUARDED, "b") < 0) {
    perror("prepare");
    exit(1);
  }
  return ok;
}

static void race(enum call call, int tries) {
  int needs = TABLE[call].needs, successes = 0, ok = prepare(needs);
  restore(ok, needs);
  long before = change_times();
  pthread_t flipper;
  leaked = false;
  racing = true;
  pthread_create(&flipper, NULL, flip, NULL);
  for (int attempt = 0; !leaked && (attempt < tries || (!successes && attempt < 100 * tries)); attempt++) {
    if (make(call, attempt) < 0) continue;
    successes++;
    if (change_times() != before) leaked = true;
    restore(ok, call == CALL_unlink || call == CALL_rename_from || call == CALL_removexattr ? needs : needs & ~FILE_THERE);
  }
  racing = false;
  pthread_join(flipper, NULL);
  if (change_times() != before) leaked = true;
  printf("%s %s %d %s\n", WAYS[way], TABLE[call].name, successes, leaked ? "through" : "held");
  if (leaked && way != MOVE) restore(open(GUARDED, O_PATH), needs);
  if (leaked) usleep(5000); /* so that the next change gets another time */
  if (way == EXCHANGE && rename("a/", "ok") < 0) rename("b/", "ok");
  unlink("a");
  unlink("b");
  restore(ok, needs);
  close(ok);
  close(sides[0]);
  close(sides[1]);
}

int main(int argc, char **argv) {
  struct sockaddr_un own = {AF_UNIX, "ok/socket"};
  unlink(own.sun_path);
  own_socket = socket(AF_UNIX, SOCK_DGRAM, 0);
  if (bind(own_socket, (struct sockaddr *)&own, sizeof own) < 0) return 1;
  moved_to = argc == 4 ? argv[2] : NULL;
  name = argv[argc - 1];
  bool moves = link("ok/file", "taken") == 0 || errno != EXDEV; /* Landlock ABI 1 allows none. */
  unlink("taken");
  for (way = moved_to ? MOVE : LINK; way < MOVE + (moved_to != NULL); way++) {
    for (enum call call = 0; call < CALL_COUNT; call++) {
      int needs = TABLE[call].needs;
      if ((way == FILE_FD) != !!(needs & BY_FD) || (way == LAST_LINK && !(needs & FOLLOWS))) continue;
      if (!moves && call >= CALL_link_to && call <= CALL_rename_from) continue;
      if (way != MOVE || (needs & NOTHING_THERE)) race(call, atoi(argv[1]));
    }
  }
}
