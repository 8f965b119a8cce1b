/* Copies a call's arguments into a request, and refuses what the kernel would before it looks. */
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/openat2.h>
#include <stddef.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "broker.h"

/* Spelt out, because the build machine's headers may be older than the kernel. */
enum {
  NR_FCHMODAT2 = 452,
  NR_SETXATTRAT = 463,
  NR_REMOVEXATTRAT = 466,
  NR_FILE_SETATTR = 469,
  KERNEL_LARGEFILE = 0100000 | 0400000, /* One is O_NOFOLLOW, by the architecture. */
  OPEN_FLAGS = O_ACCMODE | O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_APPEND | O_NONBLOCK | O_SYNC |
               O_ASYNC | O_DIRECT | O_NOATIME | O_CLOEXEC | O_PATH | O_TMPFILE | KERNEL_LARGEFILE,
  RESOLVE_FLAGS = 0x3f,
  LOOKUP_FLAGS = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH,
  MAX_STRUCT = 4096,
};

#define ARG(n) (w->call.data.args[n])
#define TRY(step)                 \
  do {                            \
    long failure = (step);        \
    if (failure < 0) return failure; \
  } while (0)

static long add_path(struct worker *w, int folder, uint64_t address, enum lookup lookup) {
  struct path_argument *path = &w->request.paths[w->request.count++];
  path->folder = folder;
  path->lookup = lookup;
  path->text[0] = '\0';
  return lookup == DESCRIPTOR ? 0 : caller_string(w, address, path->text, sizeof path->text);
}

static long at(struct worker *w, enum operation operation, int folder, uint64_t address, enum lookup lookup) {
  w->request.operation = operation;
  return add_path(w, folder, address, lookup);
}

/* For a call that takes a descriptor first. AT_FDCWD is none. */
static long on_descriptor(struct worker *w, enum operation operation) {
  return (int)ARG(0) < 0 ? -EBADF : at(w, operation, (int)ARG(0), 0, DESCRIPTOR);
}

/* For a call that takes a folder and a path first, and AT_ flags. */
static long flagged(struct worker *w, enum operation operation, unsigned flags) {
  if (flags & ~(unsigned)LOOKUP_FLAGS) return -EINVAL;
  enum lookup lookup = flags & AT_SYMLINK_NOFOLLOW ? NO_FOLLOW : FOLLOW;
  TRY(at(w, operation, (int)ARG(0), ARG(1), !ARG(1) && (flags & AT_EMPTY_PATH) ? DESCRIPTOR : lookup));
  if (!w->request.paths[0].text[0] && (flags & AT_EMPTY_PATH)) w->request.paths[0].lookup = DESCRIPTOR;
  return 0;
}

static long opening(struct worker *w, int folder, uint64_t address, uint64_t flags, uint64_t mode) {
  struct request *r = &w->request;
  r->flags = (unsigned)flags & OPEN_FLAGS;
  r->mode = r->flags & (O_CREAT | UNNAMED_FILE) ? mode & 07777 : 0;
  if ((r->flags & UNNAMED_FILE) && ((r->flags & (O_TMPFILE | O_CREAT)) != O_TMPFILE || !(r->flags & O_ACCMODE))) return -EINVAL;
  if ((r->flags & O_CREAT) && (r->flags & O_DIRECTORY)) return -EINVAL;
  bool exclusive = (r->flags & O_CREAT) && (r->flags & O_EXCL);
  return at(w, OP_OPEN, folder, address, exclusive || (r->flags & O_NOFOLLOW) ? NO_FOLLOW : FOLLOW);
}

/* Reads a struct that may have grown, whose further fields must then be zero. */
static long extensible(struct worker *w, uint64_t address, uint64_t size, void *into, size_t known) {
  if (size < known) return -EINVAL;
  if (size > MAX_STRUCT) return -E2BIG;
  TRY(caller_read(w, address, w->request.value, size));
  for (size_t i = known; i < size; i++) {
    if (w->request.value[i]) return -E2BIG;
  }
  memmove(into, w->request.value, known);
  return 0;
}

static long opening_by_struct(struct worker *w) {
  struct open_how how;
  TRY(extensible(w, ARG(2), ARG(3), &how, sizeof how));
  bool creates = how.flags & (O_CREAT | UNNAMED_FILE);
  if ((how.flags & ~(uint64_t)OPEN_FLAGS) || (how.resolve & ~(uint64_t)RESOLVE_FLAGS) ||
      (how.mode & ~(uint64_t)(creates ? 07777 : 0)) ||
      ((how.resolve & RESOLVE_BENEATH) && (how.resolve & RESOLVE_IN_ROOT)) ||
      ((how.flags & O_PATH) && (how.flags & ~(uint64_t)(O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)))) {
    return -EINVAL;
  }
  w->request.resolve = how.resolve;
  return opening(w, (int)ARG(0), ARG(1), how.flags, how.mode);
}

static long making(struct worker *w, enum operation operation, int folder, int first) {
  w->request.mode = (uint16_t)ARG(first + 1);
  w->request.number = (unsigned)ARG(first + 2);
  return at(w, operation, folder, ARG(first), ENTRY);
}

static long symlinking(struct worker *w, int folder, uint64_t address) {
  TRY(caller_string(w, ARG(0), w->request.text, sizeof w->request.text));
  return w->request.text[0] ? at(w, OP_SYMLINK, folder, address, ENTRY) : -ENOENT;
}

static long renaming(struct worker *w, unsigned flags) {
  if ((flags & ~(unsigned)(RENAME_NOREPLACE | RENAME_EXCHANGE | RENAME_WHITEOUT)) ||
      ((flags & RENAME_EXCHANGE) && flags != RENAME_EXCHANGE)) {
    return -EINVAL;
  }
  w->request.flags = flags;
  TRY(at(w, OP_RENAME, (int)ARG(0), ARG(1), ENTRY));
  return add_path(w, (int)ARG(2), ARG(3), ENTRY);
}

static long owning(struct worker *w, int first) {
  long owner = caller_id(w, "uid_map", (unsigned)ARG(first));
  long group = caller_id(w, "gid_map", (unsigned)ARG(first + 1));
  w->request.owner = (uid_t)owner;
  w->request.group = (gid_t)group;
  return owner < 0 ? owner : group < 0 ? group : 0;
}

static long timing(struct worker *w, uint64_t address, size_t size) {
  w->request.times_given = address != 0;
  return address ? caller_read(w, address, w->request.times, size) : 0;
}

static long attribute_name(struct worker *w, uint64_t address) {
  long result = caller_string(w, address, w->request.text, XATTR_NAME_MAX + 1);
  return result == -ENAMETOOLONG || (result == 0 && !w->request.text[0]) ? -ERANGE : result;
}

static long attribute(struct worker *w, uint64_t name, uint64_t value, uint64_t size, uint64_t flags) {
  TRY(attribute_name(w, name));
  w->request.size = size;
  w->request.flags = (unsigned)flags;
  return size > MAX_VALUE ? -E2BIG : caller_read(w, value, w->request.value, size);
}

static long controlling(struct worker *w) {
  unsigned request = (unsigned)ARG(1);
  if (_IOC_TYPE(request) != 'f' && _IOC_TYPE(request) != 'v') return FORWARD;
  /* The arguments of verity and encryption point to more, which is not copied. */
  if (_IOC_SIZE(request) != sizeof(long) && request != FS_IOC_FSSETXATTR) return -EOPNOTSUPP;
  w->request.number = request;
  w->request.size = request == FS_IOC_FSSETXATTR ? sizeof(struct fsxattr) : sizeof(int);
  TRY(caller_read(w, ARG(2), w->request.value, w->request.size));
  return on_descriptor(w, OP_SETATTR);
}

/* Only an address that is a path concerns the broker. */
static long addressing(struct worker *w, enum operation operation, uint64_t address, unsigned length) {
  struct sockaddr_un name = {0};
  if (length <= offsetof(struct sockaddr_un, sun_path) || length > sizeof name) return FORWARD;
  if (caller_read(w, address, &name, length) < 0 || name.sun_family != AF_UNIX || !name.sun_path[0]) return FORWARD;
  struct path_argument *path = &w->request.paths[w->request.count++];
  w->request.operation = operation;
  path->folder = AT_FDCWD;
  path->lookup = operation == OP_BIND ? ENTRY : FOLLOW;
  memcpy(path->text, name.sun_path, sizeof name.sun_path);
  path->text[sizeof name.sun_path] = '\0';
  return 0;
}

static long sending(struct worker *w) {
  struct msghdr first;
  if (caller_read(w, ARG(1), &first, sizeof first) < 0) return FORWARD;
  return addressing(w, OP_REACH, (uint64_t)first.msg_name, first.msg_namelen);
}

static long accessing(struct worker *w, uint64_t mode) {
  w->request.mode = (unsigned)mode;
  return mode & ~(uint64_t)(R_OK | W_OK | X_OK) ? CONTINUE : 0;
}

/* ListingCalls.java judges the folders that are not plainly readable. */
static long listing(struct worker *w) {
  char *folder = w->request.text;
  long length = caller_descriptor_name(w, (int)ARG(0), folder, PATH_MAX - 1);
  if (length <= 0) return FORWARD;
  folder[length] = '\0';
  return *folder == '/' && (plain_rights(folder) & MAY_READ) ? CONTINUE : FORWARD;
}

#ifdef SYS_open
static long timing_in_micros(struct worker *w, uint64_t address) {
  TRY(timing(w, address, sizeof w->request.times));
  for (int i = 0; address && i < 2; i++) {
    if ((unsigned long)w->request.times[i].tv_nsec >= 1000000) return -EINVAL;
    w->request.times[i].tv_nsec *= 1000;
  }
  return 0;
}

/* The calls that arm64 never had. */
static long decode_old(struct worker *w) {
  struct request *r = &w->request;
  switch (w->call.data.nr) {
    case SYS_open: return ARG(1) & O_PATH ? CONTINUE : opening(w, AT_FDCWD, ARG(0), ARG(1), ARG(2));
    case SYS_getdents: return listing(w);
    case SYS_creat: return opening(w, AT_FDCWD, ARG(0), O_WRONLY | O_CREAT | O_TRUNC, ARG(1));
    case SYS_mkdir: return making(w, OP_MKDIR, AT_FDCWD, 0);
    case SYS_mknod: return making(w, OP_MKNOD, AT_FDCWD, 0);
    case SYS_symlink: return symlinking(w, AT_FDCWD, ARG(1));
    case SYS_rmdir:
      r->flags = AT_REMOVEDIR;
      return at(w, OP_REMOVE, AT_FDCWD, ARG(0), ENTRY);
    case SYS_unlink: return at(w, OP_REMOVE, AT_FDCWD, ARG(0), ENTRY);
    case SYS_rename:
      TRY(at(w, OP_RENAME, AT_FDCWD, ARG(0), ENTRY));
      return add_path(w, AT_FDCWD, ARG(1), ENTRY);
    case SYS_link:
      TRY(at(w, OP_LINK, AT_FDCWD, ARG(0), NO_FOLLOW));
      return add_path(w, AT_FDCWD, ARG(1), ENTRY);
    case SYS_chmod:
      r->mode = (uint16_t)ARG(1);
      return at(w, OP_CHMOD, AT_FDCWD, ARG(0), FOLLOW);
    case SYS_chown:
    case SYS_lchown:
      TRY(owning(w, 1));
      return at(w, OP_CHOWN, AT_FDCWD, ARG(0), w->call.data.nr == SYS_chown ? FOLLOW : NO_FOLLOW);
    case SYS_utime:
      TRY(timing(w, ARG(1), sizeof r->times[0])); /* two numbers of seconds */
      r->times[1] = (struct timespec){.tv_sec = r->times[0].tv_nsec};
      r->times[0].tv_nsec = 0;
      return at(w, OP_TOUCH, AT_FDCWD, ARG(0), FOLLOW);
    case SYS_utimes:
      TRY(timing_in_micros(w, ARG(1)));
      return at(w, OP_TOUCH, AT_FDCWD, ARG(0), FOLLOW);
    case SYS_futimesat:
      TRY(timing_in_micros(w, ARG(2)));
      return ARG(1) ? flagged(w, OP_TOUCH, 0) : on_descriptor(w, OP_TOUCH);
    case SYS_access:
      TRY(accessing(w, (unsigned)ARG(1)));
      return at(w, OP_ACCESS, AT_FDCWD, ARG(0), FOLLOW);
    default: return FORWARD;
  }
}
#else
#define decode_old(w) FORWARD
#endif

static long decode_attributes(struct worker *w) {
  struct request *r = &w->request;
  int number = w->call.data.nr;
  switch (number) {
    case SYS_setxattr:
    case SYS_lsetxattr:
      TRY(attribute(w, ARG(1), ARG(2), ARG(3), ARG(4)));
      return at(w, OP_SETXATTR, AT_FDCWD, ARG(0), number == SYS_setxattr ? FOLLOW : NO_FOLLOW);
    case SYS_fsetxattr:
      TRY(attribute(w, ARG(1), ARG(2), ARG(3), ARG(4)));
      return on_descriptor(w, OP_SETXATTR);
    case NR_SETXATTRAT: {
      struct { uint64_t value; uint32_t size, flags; } given;
      TRY(extensible(w, ARG(4), ARG(5), &given, sizeof given));
      TRY(attribute(w, ARG(3), given.value, given.size, given.flags));
      return flagged(w, OP_SETXATTR, (unsigned)ARG(2));
    }
    case SYS_removexattr:
    case SYS_lremovexattr:
      TRY(attribute_name(w, ARG(1)));
      return at(w, OP_REMOVEXATTR, AT_FDCWD, ARG(0), number == SYS_removexattr ? FOLLOW : NO_FOLLOW);
    case SYS_fremovexattr:
      TRY(attribute_name(w, ARG(1)));
      return on_descriptor(w, OP_REMOVEXATTR);
    case NR_REMOVEXATTRAT:
      TRY(attribute_name(w, ARG(3)));
      return flagged(w, OP_REMOVEXATTR, (unsigned)ARG(2));
    case NR_FILE_SETATTR:
      r->number = 0;
      r->size = 24; /* struct file_attr */
      TRY(extensible(w, ARG(2), ARG(3), r->value, r->size));
      return flagged(w, OP_SETATTR, (unsigned)ARG(4));
    case SYS_ioctl: return controlling(w);
    default: return decode_old(w);
  }
}

long decode(struct worker *w) {
  struct request *r = &w->request;
  r->operation = OP_OTHER;
  r->count = 0;
  r->flags = r->mode = 0;
  r->resolve = 0;
  switch (w->call.data.nr) {
    case SYS_openat: return ARG(2) & O_PATH ? CONTINUE : opening(w, (int)ARG(0), ARG(1), ARG(2), ARG(3));
    case SYS_getdents64: return listing(w);
    case SYS_openat2: return opening_by_struct(w);
    case SYS_truncate:
      r->number = (int64_t)ARG(1);
      return r->number < 0 ? -EINVAL : at(w, OP_TRUNCATE, AT_FDCWD, ARG(0), FOLLOW);
    case SYS_mkdirat: return making(w, OP_MKDIR, (int)ARG(0), 1);
    case SYS_mknodat: return making(w, OP_MKNOD, (int)ARG(0), 1);
    case SYS_symlinkat: return symlinking(w, (int)ARG(1), ARG(2));
    case SYS_unlinkat:
      r->flags = (unsigned)ARG(2);
      return r->flags & ~(unsigned)AT_REMOVEDIR ? -EINVAL : at(w, OP_REMOVE, (int)ARG(0), ARG(1), ENTRY);
    case SYS_renameat: return renaming(w, 0);
    case SYS_renameat2: return renaming(w, (unsigned)ARG(4));
    case SYS_linkat: {
      unsigned flags = (unsigned)ARG(4);
      if (flags & ~(unsigned)(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH)) return -EINVAL;
      TRY(flagged(w, OP_LINK, (flags & AT_EMPTY_PATH) | (flags & AT_SYMLINK_FOLLOW ? 0 : AT_SYMLINK_NOFOLLOW)));
      return add_path(w, (int)ARG(2), ARG(3), ENTRY);
    }
    case SYS_fchmod:
      r->mode = (uint16_t)ARG(1);
      return on_descriptor(w, OP_CHMOD);
    case SYS_fchmodat:
    case NR_FCHMODAT2:
      r->mode = (uint16_t)ARG(2);
      return flagged(w, OP_CHMOD, w->call.data.nr == SYS_fchmodat ? 0 : (unsigned)ARG(3));
    case SYS_fchown:
      TRY(owning(w, 1));
      return on_descriptor(w, OP_CHOWN);
    case SYS_fchownat:
      TRY(owning(w, 2));
      return flagged(w, OP_CHOWN, (unsigned)ARG(4));
    case SYS_utimensat:
      TRY(timing(w, ARG(2), sizeof r->times));
      if (ARG(1)) return flagged(w, OP_TOUCH, (unsigned)ARG(3));
      return (int)ARG(0) == AT_FDCWD ? -EFAULT : (unsigned)ARG(3) ? -EINVAL : on_descriptor(w, OP_TOUCH);
    case SYS_faccessat:
    case SYS_faccessat2:
      TRY(accessing(w, (unsigned)ARG(2)));
      return flagged(w, OP_ACCESS, w->call.data.nr == SYS_faccessat ? 0 : (unsigned)ARG(3) & ~(unsigned)AT_EACCESS);
    case SYS_execve: return at(w, OP_EXEC, AT_FDCWD, ARG(0), FOLLOW);
    case SYS_execveat: return flagged(w, OP_EXEC, (unsigned)ARG(4) & LOOKUP_FLAGS);
    case SYS_bind: return addressing(w, OP_BIND, ARG(1), (unsigned)ARG(2));
    case SYS_connect: return addressing(w, OP_REACH, ARG(1), (unsigned)ARG(2));
    case SYS_sendto: return addressing(w, OP_REACH, ARG(4), (unsigned)ARG(5));
    case SYS_sendmsg:
    case SYS_sendmmsg: return sending(w);
    default: return decode_attributes(w);
  }
}
