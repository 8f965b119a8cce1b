/* Names what the broker has opened. The name comes from the kernel, not from the caller. */
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "broker.h"

static const char DELETED[] = " (deleted)";

long place_status(int folder, const char *name, struct statx *status) {
  int flags = AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_STATX_DONT_SYNC;
  /* Asking for no change time spares the kernel from keeping a finer one. */
  unsigned wanted = STATX_TYPE | STATX_MODE | STATX_NLINK | STATX_INO | STATX_BTIME | STATX_MNT_ID;
  return or_errno(statx(folder, name, flags, wanted, status));
}

bool same_file(const struct statx *a, const struct statx *b) {
  return a->stx_ino == b->stx_ino && a->stx_mnt_id == b->stx_mnt_id &&
         a->stx_dev_major == b->stx_dev_major && a->stx_dev_minor == b->stx_dev_minor &&
         (a->stx_mode & S_IFMT) == (b->stx_mode & S_IFMT);
}

long name_of(int fd, char *into) {
  long length = or_errno(readlinkat(own_descriptors, decimal(fd).text, into, PATH_MAX));
  if (length == PATH_MAX) return -ENAMETOOLONG;
  if (length >= 0) into[length] = '\0';
  return length;
}

bool leads_to(const char *path, const struct statx *file) {
  int fd = open_with(AT_FDCWD, path, O_PATH | O_NOFOLLOW, 0, RESOLVE_NO_SYMLINKS);
  struct statx found;
  bool same = fd >= 0 && place_status(fd, "", &found) == 0 && same_file(&found, file);
  if (fd >= 0) close(fd);
  return same;
}

static bool is_our_mount(uint64_t id) {
  int fd = openat(proc_folder, "self/mountinfo", O_RDONLY | O_CLOEXEC);
  FILE *mounts = fd < 0 ? NULL : fdopen(fd, "r");
  bool found = false;
  for (unsigned long listed; mounts && !found && fscanf(mounts, "%lu%*[^\n]", &listed) == 1;) found = listed == id;
  if (mounts) fclose(mounts);
  return found;
}

static unsigned mount_marks(struct worker *w, int fd, const char *path, const struct statx *file) {
  size_t slot = file->stx_mnt_id % CACHED_MOUNTS;
  if (w->mounts[slot].id == file->stx_mnt_id + 1) return w->mounts[slot].marks;
  struct statfs system;
  /* Only file systems with no disk can be proc, and asking one on a network takes time. */
  bool proc = file->stx_dev_major == 0 && fstatfs(fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
  unsigned marks = proc ? IN_PROC : 0;
  if (!leads_to(path, file) && !is_our_mount(file->stx_mnt_id)) return marks | FOREIGN;
  w->mounts[slot].id = file->stx_mnt_id + 1;
  return w->mounts[slot].marks = marks;
}

static bool has_deleted_suffix(const char *path, size_t length) {
  return length >= sizeof DELETED && strcmp(path + length - strlen(DELETED), DELETED) == 0;
}

long place_describe(struct worker *w, struct place *place) {
  bool by_parent = place->parent >= 0;
  int fd = by_parent ? place->parent : place->file;
  struct statx *status = by_parent ? &place->folder : &place->status;
  long length = place_status(fd, "", status);
  if (length == 0) length = name_of(fd, place->path);
  if (length < 0) return length;
  if (by_parent && !S_ISDIR(status->stx_mode)) return -ENOTDIR;

  place->marks &= ~(unsigned)(IN_PROC | FOREIGN | UNLINKED);
  if (place->path[0] != '/') return 0; /* a pipe, a socket or the like */
  if (has_deleted_suffix(place->path, (size_t)length) && !leads_to(place->path, status)) {
    length -= (long)strlen(DELETED);
    place->path[length] = '\0';
    place->marks |= UNLINKED;
  }
  place->marks |= mount_marks(w, fd, place->path, status);
  if (by_parent) {
    if (length > 1) place->path[length++] = '/';
    *(char *)mempcpy(place->path + length, place->last, strcspn(place->last, "/")) = '\0';
  }
  return 0;
}

bool place_is_unchanged(const struct place *place) {
  char now[PATH_MAX];
  if (place->state == NO_PARENT || (place->marks & UNLINKED)) return true;
  if (place->parent < 0) return name_of(place->file, now) >= 0 && strcmp(now, place->path) == 0;
  long length = name_of(place->parent, now);
  const char *name = strrchr(place->path, '/') + 1;
  if (length != name - place->path - (length > 1) || memcmp(now, place->path, (size_t)length)) return false;
  struct statx status;
  long result = place_status(place->parent, name, &status);
  return place->state == PRESENT ? result == 0 && same_file(&status, &place->status) : result < 0;
}

/*
 * The kernel lets any thread at its own process's memory and descriptors, so the broker must not
 * open those for the command. Only the launcher's folders show the broker's channel.
 */
bool is_about_us(int folder) {
  static const char *const WAYS_TO_DESCRIPTORS[] = {"", "fd/", "../fd/"};
  struct stat ours, found;
  if (fstat(broker_channel, &ours) < 0) return true;
  for (size_t i = 0; i < 3; i++) {
    char path[48];
    snprintf(path, sizeof path, "%s%d", WAYS_TO_DESCRIPTORS[i], broker_channel);
    if (fstatat(folder, path, &found, 0) == 0 && found.st_ino == ours.st_ino && found.st_dev == ours.st_dev) return true;
  }
  return false;
}

void place_close(struct place *place) {
  if (place->parent >= 0) close(place->parent);
  if (place->file >= 0) close(place->file);
  place->parent = place->file = -1;
}
