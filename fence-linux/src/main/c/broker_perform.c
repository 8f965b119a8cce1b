/* Performs a request on the descriptors that were judged. No path of the caller's is walked again. */
#include <fcntl.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "broker.h"

enum { NR_FILE_SETATTR = 469, TTY_MAJOR = 5 };

struct own_path { char text[40]; };

/* For the calls that take no O_PATH descriptor. */
static struct own_path path_of(int fd) {
  struct own_path path;
  strcat(strcpy(path.text, "/proc/self/fd/"), decimal(fd).text);
  return path;
}

/* Returns the mode to pass, so that the caller's umask has its usual effect. */
static long creation_mode(struct worker *w, int folder, unsigned mode) {
  long mask = caller_status(w, "\nUmask:", 8);
  if (mask < 0) return -ESRCH;
  if (w->own_umask) {
    umask((mode_t)mask);
    return mode;
  }
  /* A default ACL takes the umask's place. */
  bool inherits = getxattr(path_of(folder).text, "system.posix_acl_default", NULL, 0) > 0;
  return inherits ? mode : mode & ~(unsigned)mask;
}

static long open_entry(struct worker *w, struct place *place, unsigned flags, uint64_t resolve) {
  long mode = flags & (O_CREAT | UNNAMED_FILE) ? creation_mode(w, place->parent, w->request.mode) : 0;
  if (mode < 0) return mode;
  bool may_block = !(flags & O_NONBLOCK) && (flags & (O_CREAT | O_EXCL)) != (O_CREAT | O_EXCL);
  if (may_block) allow_interruption(true);
  long result = open_with(place->parent, place->last, flags | O_NOCTTY, (uint64_t)mode, RESOLVE_NO_SYMLINKS | resolve);
  if (may_block) allow_interruption(false);
  return result;
}

long perform_plain_open(struct worker *w, struct place *place) {
  return open_entry(w, place, w->request.flags, RESOLVE_NO_XDEV);
}

static long reopen(int file, unsigned flags, long mode) {
  allow_interruption(true);
  long result = or_errno(openat(own_descriptors, decimal(file).text, (int)(flags & ~(unsigned)O_NOFOLLOW) | O_NOCTTY | O_CLOEXEC, mode));
  allow_interruption(false);
  return result;
}

static long open_file(struct worker *w, struct place *place) {
  unsigned flags = w->request.flags;
  unsigned type = place->status.stx_mode;
  if (place->state == ABSENT && (flags & O_CREAT)) {
    /* Exclusive, so that a file which has appeared meanwhile is judged as what it is. */
    long result = open_entry(w, place, flags | O_EXCL, 0);
    return result == -EEXIST && !(flags & O_EXCL) ? START_OVER : result;
  }
  if (place->state != PRESENT) return -ENOENT;
  if (flags & O_PATH) {
    /* Such a descriptor cannot be handed over. One for reading serves as well, where it can be had. */
    if ((flags & O_DIRECTORY) && !S_ISDIR(type)) return -ENOTDIR;
    long result = S_ISDIR(type) || S_ISREG(type) ? reopen(place->file, O_RDONLY, 0) : -EACCES;
    return result == -EACCES ? -ENOSYS : result;
  }
  if ((flags & O_CREAT) && (flags & O_EXCL)) return -EEXIST;
  if ((flags & O_DIRECTORY) && !S_ISDIR(type)) return -ENOTDIR;
  if (S_ISLNK(type)) return -ELOOP;
  if ((flags & O_CREAT) && S_ISDIR(type)) return -EISDIR;
  if (S_ISCHR(type) && place->status.stx_rdev_major == TTY_MAJOR && place->status.stx_rdev_minor == 0) {
    return caller_terminal(w, (int)(flags & ~(unsigned)O_CREAT));
  }
  /* By its name, since the kernel finds the terminals' folder beside it. */
  if (S_ISCHR(type) && place->status.stx_rdev_major == TTY_MAJOR && place->parent >= 0) {
    return open_entry(w, place, flags & ~(unsigned)O_CREAT, 0);
  }
  long mode = flags & UNNAMED_FILE ? creation_mode(w, place->file, w->request.mode) : 0;
  return mode < 0 ? mode : reopen(place->file, flags & ~(unsigned)O_CREAT, mode);
}

long perform_open_for_reading(struct worker *w) { return reopen(w->places[0].file, O_RDONLY, 0); }

static long truncate_file(struct worker *w, int file) {
  pid_t caller = (pid_t)w->call.pid;
  struct rlimit limit;
  struct stat status;
  if (prlimit(caller, RLIMIT_FSIZE, NULL, &limit) < 0 || fstat(file, &status) < 0) return -errno;
  if (S_ISREG(status.st_mode) && w->request.number > status.st_size && (rlim_t)w->request.number > limit.rlim_cur) {
    syscall(SYS_tkill, caller, SIGXFSZ);
    return -EFBIG;
  }
  return or_errno(truncate(path_of(file).text, w->request.number));
}

static long set_attributes(struct request *r, const struct place *place) {
  if (!r->number) return or_errno(syscall(NR_FILE_SETATTR, own_descriptors, decimal(place->file).text, r->value, r->size, 0));
  if (!S_ISREG(place->status.stx_mode) && !S_ISDIR(place->status.stx_mode)) return -ENOTTY;
  long fd = reopen(place->file, O_RDONLY | O_NONBLOCK, 0);
  if (fd < 0) return fd;
  long result = or_errno(ioctl((int)fd, (unsigned long)r->number, r->value));
  close((int)fd);
  return result;
}

/* Returns whether a path names only the folders above a place, and enters the one where it starts. */
static bool enter_start_of(const char *path, const struct place *place) {
  struct sockaddr_un address;
  char folder[sizeof address.sun_path + 2], way_up[3 * sizeof folder] = ".";
  if (strlen(path) > sizeof address.sun_path || climbs(path)) return false;
  for (const char *at = path; *path != '/' && strchr(at, '/'); at = strchr(at, '/') + 1) {
    if (*at != '/' && strncmp(at, "./", 2) != 0) strcat(way_up, "/..");
  }
  strcpy(mempcpy(folder, path, strlen(path) - strlen(place->last)), ".");
  return fchdir(place->parent) == 0 && chdir(way_up) == 0 && leads_to(folder, &place->folder);
}

/*
 * There is no bindat, and a socket tells everyone the path by which it was bound. So the caller's
 * own spelling is used if it names only the folders above the socket, which the JVM keeps in place
 * until it hears the outcome. Otherwise the real path is, or at least the last name.
 */
static long bind_socket(struct worker *w, const struct place *place) {
  static pthread_mutex_t directory_lock = PTHREAD_MUTEX_INITIALIZER;
  if (place->state == PRESENT) return -EADDRINUSE;
  if (strchr(place->last, '/')) return -ENOENT;
  struct stat socket_file;
  long mode = fstat(w->socket, &socket_file) < 0 ? -errno : creation_mode(w, place->parent, socket_file.st_mode & 07777);
  if (mode < 0) return mode;
  fchmod(w->socket, (mode_t)mode); /* The file gets the socket's own mode. */

  const char *spellings[] = {w->request.paths[0].text, place->path, place->last};
  long result = -ENAMETOOLONG;
  if (!w->own_umask) pthread_mutex_lock(&directory_lock);
  for (size_t i = 0; i < 3; i++) {
    if (!enter_start_of(spellings[i], place)) continue;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(spellings[i]);
    memcpy(address.sun_path, spellings[i], length);
    result = or_errno(bind(w->socket, (struct sockaddr *)&address, (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length)));
    break;
  }
  if (chdir("/") < 0) fail("leave a folder");
  if (!w->own_umask) pthread_mutex_unlock(&directory_lock);
  return result;
}

static long rename_entry(const struct request *r, struct place *from, struct place *to) {
  /* With a trailing slash the kernel insists on a folder, as which it was judged. */
  for (struct place *moved = from; moved <= (r->flags & RENAME_EXCHANGE ? to : from); moved++) {
    if (from->path[0] && to->path[0] && moved->state == PRESENT && S_ISDIR(moved->status.stx_mode) && !strchr(moved->last, '/')) {
      strcat(moved->last, "/");
    }
  }
  return or_errno(renameat2(from->parent, from->last, to->parent, to->last, r->flags));
}

static long change_entry(struct worker *w, struct place *place) {
  struct request *r = &w->request;
  long mode;
  switch (r->operation) {
    case OP_MKDIR:
      mode = creation_mode(w, place->parent, r->mode);
      return mode < 0 ? mode : or_errno(mkdirat(place->parent, place->last, (mode_t)mode));
    case OP_MKNOD:
      mode = creation_mode(w, place->parent, r->mode);
      return mode < 0 ? mode : or_errno(syscall(SYS_mknodat, place->parent, place->last, mode, r->number));
    case OP_SYMLINK: return or_errno(symlinkat(r->text, place->parent, place->last));
    case OP_REMOVE: return or_errno(unlinkat(place->parent, place->last, (int)r->flags));
    case OP_BIND: return place->path[0] ? bind_socket(w, place) : -EADDRINUSE;
    case OP_RENAME: return place[1].parent < 0 ? -ENOENT : rename_entry(r, place, place + 1);
    default: return -ENOSYS;
  }
}

static long change_file(struct worker *w, struct place *place) {
  struct request *r = &w->request;
  int file = place->file;
  switch (r->operation) {
    case OP_TRUNCATE: return truncate_file(w, file);
    case OP_LINK:
      if (place[1].parent < 0) return -ENOENT;
      return or_errno(linkat(own_descriptors, decimal(file).text, place[1].parent, place[1].last, AT_SYMLINK_FOLLOW));
    case OP_CHMOD:
      if (S_ISLNK(place->status.stx_mode)) return -EOPNOTSUPP;
      return or_errno(syscall(SYS_fchmodat, own_descriptors, decimal(file).text, r->mode));
    case OP_CHOWN:
      /* An id that a user namespace does not map is invalid there. fakeroot expects the usual error. */
      return fchownat(file, "", r->owner, r->group, AT_EMPTY_PATH) == 0 ? 0 : errno == EINVAL ? -EPERM : -errno;
    case OP_TOUCH: return or_errno(utimensat(file, "", r->times_given ? r->times : NULL, AT_EMPTY_PATH));
    case OP_SETXATTR: return or_errno(setxattr(path_of(file).text, r->text, r->value, r->size, (int)r->flags));
    case OP_REMOVEXATTR: return or_errno(removexattr(path_of(file).text, r->text));
    case OP_SETATTR: return set_attributes(r, place);
    default: return -ENOSYS;
  }
}

long perform(struct worker *w) {
  struct place *place = &w->places[0];
  if (w->request.operation == OP_OPEN) return open_file(w, place);
  if (w->request.paths[0].lookup == ENTRY) return place->parent < 0 ? -ENOENT : change_entry(w, place);
  return place->file < 0 ? -ENOENT : change_file(w, place);
}
