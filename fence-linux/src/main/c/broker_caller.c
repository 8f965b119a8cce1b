/* The process that made a call: its memory, and what /proc tells of it. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include "broker.h"

enum { PAGE = 4096, USUAL_STRING = 256, PTS_MAJOR = 136, ERESTARTSYS = 512, STATUS_SIZE = 4096 };
enum { NOT_YET = -1, NOT_TO_BE_HAD = -2, PIDFD_OF_THREAD = O_EXCL };

int proc_folder = -1;
int own_descriptors = -1;

struct decimal decimal(long number) {
  struct decimal out;
  size_t length = 1;
  for (long rest = number; rest > 9; rest /= 10) length++;
  out.text[length] = '\0';
  for (; length > 0; number /= 10) out.text[--length] = (char)('0' + number % 10);
  return out;
}

long caller_read(const struct worker *w, uint64_t address, void *into, size_t size) {
  struct iovec ours = {into, size}, theirs = {(void *)address, size};
  long count = size ? or_errno(process_vm_readv((pid_t)w->call.pid, &ours, 1, &theirs, 1, 0)) : 0;
  if (count == -EPERM) return UNREADABLE;
  return count == (long)size ? 0 : count < 0 ? count : -EFAULT;
}

/* Page by page, since the page after the string's end may not be mapped. */
long caller_string(const struct worker *w, uint64_t address, char *into, size_t size) {
  for (size_t done = 0, part; done < size; done += part) {
    part = PAGE - (address + done) % PAGE;
    if (done == 0 && part > USUAL_STRING) part = USUAL_STRING;
    if (part > size - done) part = size - done;
    long result = caller_read(w, address + done, into + done, part);
    if (result < 0 || memchr(into + done, '\0', part)) return result;
  }
  return -ENAMETOOLONG;
}

static void forget_thread(struct worker *w, size_t slot) {
  if (w->threads[slot].id == 0) return;
  close(w->threads[slot].folder);
  if (w->threads[slot].status >= 0) close(w->threads[slot].status);
  if (w->threads[slot].handle >= 0) close(w->threads[slot].handle);
  w->threads[slot].id = 0;
}

void caller_forget(struct worker *w) {
  for (size_t slot = 0; slot < CACHED_THREADS; slot++) forget_thread(w, slot);
}

/* A folder that was kept for an earlier thread with this id is empty, so a miss is tried afresh. */
static int thread_folder(struct worker *w, bool afresh) {
  size_t slot = w->call.pid % CACHED_THREADS;
  if (afresh || w->threads[slot].id != (pid_t)w->call.pid) {
    forget_thread(w, slot);
    int folder = openat(proc_folder, decimal(w->call.pid).text, O_PATH | O_CLOEXEC);
    if (folder < 0) return -1;
    w->threads[slot].id = (pid_t)w->call.pid;
    w->threads[slot].folder = folder;
    w->threads[slot].status = w->threads[slot].handle = NOT_YET;
  }
  return w->threads[slot].folder;
}

int caller_open(struct worker *w, const char *entry, int flags) {
  int fd = openat(thread_folder(w, false), entry, flags | O_CLOEXEC);
  return fd >= 0 ? fd : (int)or_errno(openat(thread_folder(w, true), entry, flags | O_CLOEXEC));
}

static const char *link_to(int fd, char link[32]) {
  return fd == AT_FDCWD ? "cwd" : strcat(strcpy(link, "fd/"), decimal(fd).text);
}

/* A third of the cost of /proc. Docker refuses it, and before Linux 6.9 only a first thread has a pidfd. */
static int copy_descriptor(struct worker *w, int fd) {
  if (fd < 0 || thread_folder(w, false) < 0) return -1;
  int *handle = &w->threads[w->call.pid % CACHED_THREADS].handle;
  if (*handle == NOT_YET && (*handle = (int)syscall(SYS_pidfd_open, w->call.pid, PIDFD_OF_THREAD)) < 0 &&
      (*handle = (int)syscall(SYS_pidfd_open, w->call.pid, 0)) < 0) {
    *handle = NOT_TO_BE_HAD;
  }
  return *handle < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, *handle, fd, 0);
}

int caller_descriptor(struct worker *w, int fd) {
  char link[32];
  int copy = copy_descriptor(w, fd);
  if (copy >= 0) return copy;
  int opened = fd < 0 && fd != AT_FDCWD ? -ENOENT : caller_open(w, link_to(fd, link), O_PATH);
  return opened == -ENOENT ? -EBADF : opened;
}

long caller_descriptor_name(struct worker *w, int fd, char *into, size_t size) {
  char link[32];
  if (fd < 0 && fd != AT_FDCWD) return -EBADF;
  return or_errno(readlinkat(thread_folder(w, false), link_to(fd, link), into, size));
}

static long read_whole(int fd, char *into, size_t size) {
  long length = or_errno(pread(fd, into, size - 1, 0));
  into[length < 0 ? 0 : length] = '\0';
  return length;
}

long read_text(int folder, const char *name, char *into, size_t size) {
  int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
  long length = read_whole(fd, into, size);
  if (fd >= 0) close(fd);
  return length;
}

long labelled(const char *text, const char *label, int base) {
  const char *at = strstr(text, label);
  return at ? (long)strtoul(at + strlen(label), NULL, base) : -1;
}

long caller_status(struct worker *w, const char *label, int base) {
  char text[STATUS_SIZE];
  for (int attempt = 0; attempt < 2; attempt++) {
    int folder = thread_folder(w, attempt > 0);
    if (folder < 0) break;
    int *status = &w->threads[w->call.pid % CACHED_THREADS].status;
    if (*status < 0) *status = openat(folder, "status", O_RDONLY | O_CLOEXEC);
    if (read_whole(*status, text, sizeof text) > 0) return labelled(text, label, base);
  }
  return -1;
}

bool caller_is_alone(struct worker *w) {
  struct stat threads;
  return fstatat(thread_folder(w, false), "task", &threads, 0) == 0 && threads.st_nlink == 3;
}

/* Opens what /dev/tty means to the caller. It can only have taken a pseudo-terminal. */
int caller_terminal(struct worker *w, int flags) {
  char text[512];
  read_text(thread_folder(w, true), "stat", text, sizeof text);
  const char *after_name = strrchr(text, ')');
  unsigned device = 0;
  if (after_name) sscanf(after_name, ") %*c %*d %*d %*d %u", &device);
  if (major(device) != PTS_MAJOR) return -ENXIO;
  snprintf(text, sizeof text, "root/dev/pts/%u", minor(device));
  int fd = caller_open(w, text, flags | O_NOFOLLOW | O_NOCTTY);
  struct stat opened;
  if (fd < 0 || (fstat(fd, &opened) == 0 && opened.st_rdev == makedev(PTS_MAJOR, minor(device)))) return fd;
  close(fd);
  return -ENXIO;
}

/* Translates an id of a nested user namespace, which can have only the one that is ours. */
long caller_id(struct worker *w, const char *map, unsigned id) {
  struct stat ours, theirs;
  if (!(broker_mode & NESTING) || id == -1u) return id;
  int folder = thread_folder(w, true);
  if (fstatat(proc_folder, "self/ns/user", &ours, 0) < 0 || fstatat(folder, "ns/user", &theirs, 0) < 0) return -errno;
  if (ours.st_ino == theirs.st_ino) return id;
  char text[128];
  unsigned inside, outside;
  read_text(folder, map, text, sizeof text);
  return sscanf(text, "%u %u", &inside, &outside) == 2 && inside == id ? (long)outside : -EINVAL;
}

int caller_interruption(pid_t thread) {
  char text[STATUS_SIZE];
  snprintf(text, sizeof text, "%d/status", thread);
  if (read_text(proc_folder, text, text, sizeof text) <= 0) return 0;
  long unblocked = ~labelled(text, "\nSigBlk:", 16);
  if (labelled(text, "\nSigPnd:", 16) & unblocked) return ERESTARTSYS;
  if (!(labelled(text, "\nShdPnd:", 16) & unblocked)) return 0;
  /* The kernel turns ERESTARTSYS into a restart or EINTR only for the thread that takes the signal. */
  return labelled(text, "\nThreads:", 10) == 1 ? ERESTARTSYS : EINTR;
}
