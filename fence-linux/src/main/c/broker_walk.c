/*
 * Resolves a path as the calling thread would, holding a descriptor at each step. The kernel never
 * follows a symlink for us, because it would take /proc/self to mean the launcher.
 */
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "broker.h"

enum { MAX_LINKS = 40, PROC_ROOT_INODE = 1, MOUNT_NOSYMFOLLOW = 0x2000, ROOM = 4 * PATH_MAX };

struct walk {
  struct worker *w;
  struct place *place; /* Its parent is the folder that the walk has come to. */
  uint64_t resolve;
  int root; /* where "/" and ".." stop, if that is not our own root */
  int links;
  char *rest; /* lies at the end of the room, so that a symlink's text can go before it */
  char room[ROOM];
};

int open_with(int folder, const char *path, uint64_t flags, uint64_t mode, uint64_t resolve) {
  struct open_how how = {.flags = flags | O_CLOEXEC, .mode = mode, .resolve = resolve};
  return (int)or_errno(syscall(SYS_openat2, folder, path, &how, sizeof how));
}

static long move_to(struct walk *k, int folder) {
  if (folder < 0) return folder;
  if (k->place->parent >= 0) close(k->place->parent);
  k->place->parent = folder;
  return 0;
}

static int step(const struct walk *k, const char *path, uint64_t flags) {
  int from = k->place->parent < 0 ? AT_FDCWD : k->place->parent;
  return open_with(from, path, O_PATH | flags, 0, RESOLVE_NO_SYMLINKS | (k->resolve & RESOLVE_NO_XDEV));
}

static long prepend(struct walk *k, const char *text, size_t length) {
  if (length > (size_t)(k->rest - k->room)) return -ENAMETOOLONG;
  k->rest = memcpy(k->rest - length, text, length);
  return 0;
}

bool climbs(const char *path) {
  for (const char *at = path; (at = strstr(at, "..")); at += 2) {
    if ((at == path || at[-1] == '/') && (!at[2] || at[2] == '/')) return true;
  }
  return false;
}

/* Goes to the last folder in one call, which works if there is no symlink on the way. */
static void leap(struct walk *k) {
  char *end = k->rest + strlen(k->rest);
  while (end > k->rest && end[-1] == '/') end--;
  while (end > k->rest && end[-1] != '/') end--;
  if (end == k->rest || k->root >= 0) return;
  char first = *end;
  *end = '\0';
  int folder = step(k, k->rest, O_DIRECTORY);
  *end = first;
  if (move_to(k, folder) == 0) k->rest = end;
}

static long begin_text(struct walk *k) {
  if (*k->rest == '/' && (k->resolve & RESOLVE_BENEATH)) return -EXDEV;
  leap(k);
  if (*k->rest != '/') return 0;
  return move_to(k, (int)or_errno(k->root >= 0 ? fcntl(k->root, F_DUPFD_CLOEXEC, 0) : open("/", O_PATH | O_CLOEXEC)));
}

static long climb(struct walk *k) {
  struct statx here, root;
  if (k->root >= 0 && place_status(k->place->parent, "", &here) == 0 &&
      place_status(k->root, "", &root) == 0 && same_file(&here, &root)) {
    return k->resolve & RESOLVE_BENEATH ? -EXDEV : 0;
  }
  return move_to(k, step(k, "..", 0));
}

/* A glob also holds for a symlink that has its name, so the JVM is told these spellings. */
static long note_alias(struct walk *k, const char *name) {
  struct place *place = k->place;
  char folder[PATH_MAX];
  long length = name_of(place->parent, folder);
  if (length < 0 || climbs(k->rest)) return length < 0 ? length : 0;
  size_t room = sizeof place->aliases - place->aliases_length;
  size_t needed = 1 + (size_t)snprintf(place->aliases + place->aliases_length, room, "%s/%s%s", length > 1 ? folder : "", name, k->rest);
  if (needed > room) return -ENAMETOOLONG;
  place->aliases_length += needed;
  return 0;
}

/* Our own /proc stands in for one of a nested PID namespace, in which the caller has another id. */
static long enter_self(struct walk *k, bool thread) {
  char path[64];
  long process = caller_status(k->w, "\nTgid:", 10);
  snprintf(path, sizeof path, thread ? "%ld/task/%u" : "%ld", process, k->w->call.pid);
  k->place->marks |= VIA_SELF;
  return move_to(k, (int)or_errno(openat(proc_folder, path, O_PATH | O_CLOEXEC)));
}

/* The flags count only if they are of the very file that was opened, whatever dup2 did since. */
static int flags_held(int folder, const char *name, int file) {
  char path[NAME_MAX + 16], text[256];
  struct statx status;
  snprintf(path, sizeof path, "../fdinfo/%s", name);
  if (read_text(folder, path, text, sizeof text) <= 0 || place_status(file, "", &status) < 0) return -1;
  long flags = labelled(text, "\nflags:", 8);
  bool same = labelled(text, "\nino:", 10) == (long)status.stx_ino && labelled(text, "\nmnt_id:", 10) == (long)status.stx_mnt_id;
  return same && !(flags & O_PATH) ? (int)flags : -1;
}

/* A link in a process's folder leads to an open file, whatever its text says. */
static long jump(struct walk *k, const char *name) {
  if (k->resolve & RESOLVE_NO_MAGICLINKS) return -ELOOP;
  if (k->resolve & (RESOLVE_BENEATH | RESOLVE_IN_ROOT | RESOLVE_NO_XDEV)) return -EXDEV;
  if (is_about_us(k->place->parent)) return -EACCES;
  int file = (int)or_errno(openat(k->place->parent, name, O_PATH | O_CLOEXEC));
  if (file >= 0 && !*k->rest) k->place->held_flags = flags_held(k->place->parent, name, file);
  k->place->marks &= ~(unsigned)VIA_SELF;
  return move_to(k, file);
}

static bool is_magic(int folder, const char *name) {
  int probe = open_with(folder, name, O_PATH, 0, RESOLVE_NO_MAGICLINKS);
  if (probe >= 0) close(probe);
  return probe == -ELOOP || probe == -EACCES;
}

static long follow(struct walk *k, const char *name, int link) {
  int folder = k->place->parent;
  struct statfs system;
  struct stat holder, target;
  if (++k->links > MAX_LINKS || (k->resolve & RESOLVE_NO_SYMLINKS)) return -ELOOP;
  if (fstatfs(folder, &system) < 0 || fstat(folder, &holder) < 0) return -errno;
  if (system.f_flags & MOUNT_NOSYMFOLLOW) return -ELOOP;
  if (system.f_type == PROC_SUPER_MAGIC) {
    bool thread = strcmp(name, "thread-self") == 0;
    if (holder.st_ino != PROC_ROOT_INODE) {
      if (is_magic(folder, name)) return jump(k, name);
    } else if (thread || strcmp(name, "self") == 0) {
      return enter_self(k, thread);
    }
  }
  /* The kernel knows whether fs.protected_symlinks applies. */
  if (!*k->rest && (holder.st_mode & S_ISVTX) && fstatat(folder, name, &target, 0) < 0 && errno == EACCES) return -EACCES;
  char text[PATH_MAX];
  long result = or_errno(readlinkat(link, "", text, sizeof text));
  if (result <= 0) return result < 0 ? result : -ENOENT;
  size_t length = (size_t)result;
  if ((result = note_alias(k, name)) < 0 || (result = prepend(k, text, length)) < 0) return result;
  return begin_text(k);
}

/* Names a path of which a folder is missing, since the JVM reports it if a mount hides it. */
static long end_short(struct walk *k) {
  struct place *place = k->place;
  long result = place_describe(k->w, place);
  if (result < 0 || strlen(place->path) + strlen(k->rest) >= PATH_MAX) return -ENOENT;
  strcat(place->path, k->rest);
  place->state = NO_PARENT;
  place_close(place);
  return 0;
}

static long enter(struct walk *k, const char *name) {
  if (strcmp(name, "..") == 0) return climb(k);
  struct statx status;
  int next = step(k, name, O_NOFOLLOW);
  if (next < 0) return next;
  long result = place_status(next, "", &status);
  if (result == 0 && S_ISDIR(status.stx_mode)) return move_to(k, next);
  if (result == 0) result = S_ISLNK(status.stx_mode) ? follow(k, name, next) : -ENOTDIR;
  close(next);
  return result;
}

/* The walk has come to the file itself, by a descriptor or as a folder. */
static long end_on_file(struct walk *k, bool needs_folder) {
  struct place *place = k->place;
  place->file = place->parent;
  place->parent = -1;
  place->state = PRESENT;
  long result = place_describe(k->w, place);
  if (result < 0 || S_ISDIR(place->status.stx_mode)) return result;
  /* Without its folder, there is no telling whether a file of /proc is about the launcher. */
  return needs_folder ? -ENOTDIR : (place->marks & IN_PROC) && place->held_flags < 0 ? -EACCES : 0;
}

/* Whatever anyone may read of any process. */
static bool is_public(const char *name) {
  char word[NAME_MAX + 4];
  snprintf(word, sizeof word, " %s ", name);
  return strstr(" stat statm status cmdline comm cgroup mounts mountinfo limits sched ", word);
}

static long check_proc_file(const struct place *place, const char *name) {
  struct statfs system;
  if (S_ISDIR(place->status.stx_mode)) return 0;
  if (place->status.stx_mnt_id == place->folder.stx_mnt_id) {
    return (place->marks & IN_PROC) && !is_public(name) && is_about_us(place->parent) ? -EACCES : 0;
  }
  /* A nested sandbox could have mounted such a file under another name. */
  return (broker_mode & NESTING) && fstatfs(place->file, &system) == 0 && system.f_type == PROC_SUPER_MAGIC ? -EACCES : 0;
}

/* Looks at the last name. Returns START_OVER if it was a symlink, and the walk goes on. */
static long end_on_name(struct walk *k, const char *name, enum lookup lookup) {
  struct place *place = k->place;
  long result;
  if (lookup == ENTRY) {
    result = place_status(place->parent, name, &place->status);
  } else {
    result = step(k, name, O_NOFOLLOW);
    if (result >= 0) result = place_status(place->file = (int)result, "", &place->status);
  }
  place->state = result == 0 ? PRESENT : ABSENT;
  if (result < 0 || lookup == ENTRY) return result == -ENOENT ? 0 : result;
  if (S_ISLNK(place->status.stx_mode) && (lookup == FOLLOW || *k->rest)) {
    result = follow(k, name, place->file);
    close(place->file);
    place->file = -1;
    return result < 0 ? result : START_OVER;
  }
  return *k->rest && !S_ISDIR(place->status.stx_mode) ? -ENOTDIR : check_proc_file(place, name);
}

static long walk_names(struct walk *k, enum lookup lookup, shortcut tried) {
  struct place *place = k->place;
  for (;;) {
    bool needs_folder = *k->rest == '/';
    k->rest += strspn(k->rest, "/");
    size_t length = strcspn(k->rest, "/");
    if (length > NAME_MAX) return -ENAMETOOLONG;
    char name[NAME_MAX + 1];
    *(char *)mempcpy(name, k->rest, length) = '\0';
    k->rest += length;
    bool last = !k->rest[strspn(k->rest, "/")];
    bool dots = strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
    strcat(strcpy(place->last, name), (last && *k->rest) || !length ? "/" : "");

    long result;
    if (lookup == ENTRY && last && (dots || !length)) {
      place->path[0] = '\0'; /* No call can change such an entry, and each has its own error. */
      return 0;
    } else if (!length) {
      return end_on_file(k, needs_folder);
    } else if (!last || dots) {
      int links = k->links;
      result = enter(k, name);
      if (result == -ENOENT && links == k->links) return end_short(k);
      if (result < 0) return result;
    } else {
      if ((result = place_describe(k->w, place)) < 0) return result;
      if (tried && (result = tried(k->w, place)) != START_OVER) return result;
      if (*k->rest && (k->w->request.flags & O_CREAT) && k->w->request.operation == OP_OPEN) return -EISDIR;
      if ((result = end_on_name(k, name, lookup)) != START_OVER) return result;
    }
  }
}

long walk(struct worker *w, const struct path_argument *path, struct place *place, shortcut tried) {
  struct walk k; /* Its room is too large to clear at each call. */
  k.w = w;
  k.place = place;
  k.resolve = w->request.resolve;
  k.root = -1;
  k.links = 0;
  k.rest = k.room + ROOM;
  prepend(&k, path->text, strlen(path->text) + 1);
  place->parent = place->file = place->held_flags = -1;
  place->marks = 0;
  place->aliases_length = 0;
  place->state = NO_PARENT;
  if (!*k.rest && path->lookup != DESCRIPTOR) return -ENOENT;

  bool scoped = k.resolve & (RESOLVE_BENEATH | RESOLVE_IN_ROOT);
  long result = *k.rest != '/' || scoped ? move_to(&k, caller_descriptor(w, path->folder)) : 0;
  if (result < 0) return result;
  if (path->lookup == DESCRIPTOR) return end_on_file(&k, false);
  if (scoped || (broker_mode & NESTING)) {
    k.root = scoped ? (int)or_errno(fcntl(place->parent, F_DUPFD_CLOEXEC, 0)) : caller_open(w, "root", O_PATH);
    if (k.root < 0) return k.root;
  }
  if ((result = begin_text(&k)) == 0) result = walk_names(&k, path->lookup, tried);
  if (k.root >= 0) close(k.root);
  return result;
}
