/* What the broker's files share. Question.java and PlainPaths.java hold the JVM's side. */
#ifndef FENCE_BROKER_H
#define FENCE_BROKER_H

#include <errno.h>
#include <limits.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "launcher.h"

/* A handler returns the call's result, a negated errno, or one of these. */
#define CONTINUE LONG_MIN        /* The kernel carries out the call. */
#define FORWARD (LONG_MIN + 1)   /* The JVM answers it. */
#define START_OVER (LONG_MIN + 2) /* What was judged has changed. */
#define UNREADABLE (LONG_MIN + 3) /* The caller's memory is closed to us. */
#define PERFORM (LONG_MIN + 4)   /* The JVM's verdict that the broker may act. */
#define OPEN_FOR_READING (LONG_MIN + 5) /* The same, but the file gets no right to write. */

/* The bit that O_TMPFILE adds to O_DIRECTORY. */
#define UNNAMED_FILE (O_TMPFILE & ~O_DIRECTORY)

static inline long or_errno(long result) { return result < 0 ? -errno : result; }

/* The value of ITEM_BROKER. */
enum broker_mode {
  GUARDS_READS = 1, /* The kernel cannot hold the read rules, so no open may continue. */
  JUDGES_READS = 2,
  JUDGES_EXECS = 4,
  NESTING = 8,        /* A caller may have a root, mounts and user ids of its own. */
  INTERRUPTIBLE = 16, /* Before Linux 5.19, a signal can end the wait for an answer. */
};
extern unsigned broker_mode;
extern int broker_listener;

enum operation {
  OP_OTHER,
  OP_OPEN,
  OP_TRUNCATE,
  OP_MKDIR,
  OP_MKNOD,
  OP_SYMLINK,
  OP_REMOVE,
  OP_RENAME,
  OP_LINK,
  OP_CHMOD,
  OP_CHOWN,
  OP_TOUCH,
  OP_SETXATTR,
  OP_REMOVEXATTR,
  OP_SETATTR,
  OP_BIND,
  OP_EXEC,
  OP_ACCESS,
  OP_REACH,      /* connect or send, to a Unix socket's path */
  OP_UNREADABLE,
};

/* What a path in a call means. */
enum lookup {
  FOLLOW,     /* the file, after a symlink in the last place */
  NO_FOLLOW,  /* the file or symlink */
  ENTRY,      /* the name in its folder */
  DESCRIPTOR, /* no path, but the open file itself */
};

struct path_argument {
  int folder;
  enum lookup lookup;
  char text[PATH_MAX];
};

enum { MAX_VALUE = 65536 };

/* A call with all its arguments copied, so that the caller can change nothing that is judged. */
struct request {
  enum operation operation;
  int count;
  struct path_argument paths[2];
  unsigned flags;
  unsigned mode;
  uint64_t resolve;
  int64_t number; /* a length, a device, or an ioctl request */
  uid_t owner;
  gid_t group;
  bool times_given;
  struct timespec times[2];
  char text[PATH_MAX]; /* what a symlink is to hold, or the name of an attribute */
  size_t size;
  char value[MAX_VALUE];
};

enum place_state { NO_PARENT, ABSENT, PRESENT };

enum place_mark {
  IN_PROC = 1,
  FOREIGN = 2,  /* on a mount that the sandbox does not show under this name */
  UNLINKED = 4, /* the path is the one that it last had */
  VIA_SELF = 8, /* reached through /proc/self */
};

/* Where a path leads. Its descriptors only name a file, as those of O_PATH do, or are -1. */
struct place {
  int parent;
  int file;
  char last[NAME_MAX + 2]; /* with the trailing slash, if the path had one */
  enum place_state state;
  unsigned marks;
  int held_flags; /* of the caller's descriptor that the path named, or -1 */
  struct statx folder;
  struct statx status;
  char path[PATH_MAX + NAME_MAX + 2];
  size_t aliases_length;
  char aliases[4 * PATH_MAX]; /* the spellings that led to a symlink, each ended by NUL */
};

enum { CACHED_THREADS = 8, CACHED_MOUNTS = 8 };

/* One thread of the broker, and the call that it serves. */
struct worker {
  struct worker *next;
  pthread_t thread;
  _Atomic pid_t serving; /* the calling thread, or 0 */
  _Atomic uint64_t call_id;
  uint64_t call_id_at_last_tick;
  _Atomic int interruption; /* the errno with which to give up a blocked call, or 0 */
  bool own_umask;
  int channel; /* to its thread in the JVM, or -1 */
  bool outcome_wanted;
  int socket; /* the one to bind, or -1 */
  struct { pid_t id; int folder; int status; int handle; } threads[CACHED_THREADS];
  struct { uint64_t id; unsigned marks; } mounts[CACHED_MOUNTS];
  struct seccomp_notif call;
  struct request request;
  struct place places[2];
};

/* broker.c. Only an open may be interrupted: a handover that was would give the caller descriptor 0. */
void allow_interruption(bool allowed);

/* broker_caller.c: the process that made a call. */
extern int proc_folder;
extern int own_descriptors; /* /proc/self/fd */
struct decimal { char text[24]; };
struct decimal decimal(long number);
long caller_read(const struct worker *w, uint64_t address, void *into, size_t size);
long caller_string(const struct worker *w, uint64_t address, char *into, size_t size);
/* Opens an entry of the calling thread's folder in /proc. */
int caller_open(struct worker *w, const char *entry, int flags);
/* Returns a descriptor of one of the caller's files, or of its working directory. */
int caller_descriptor(struct worker *w, int fd);
long caller_descriptor_name(struct worker *w, int fd, char *into, size_t size);
long caller_status(struct worker *w, const char *label, int base);
/* Returns whether its process has no other thread. */
bool caller_is_alone(struct worker *w);
int caller_terminal(struct worker *w, int flags);
long caller_id(struct worker *w, const char *map, unsigned id);
void caller_forget(struct worker *w);
/* Returns the errno for a call whose thread has a signal to handle, or 0. */
int caller_interruption(pid_t thread);
long read_text(int folder, const char *name, char *into, size_t size);
/* Returns the number after a label such as "\nUmask:", or -1. */
long labelled(const char *text, const char *label, int base);

/* broker_decode.c */
long decode(struct worker *w);

/* broker_walk.c */
typedef long (*shortcut)(struct worker *w, struct place *place);
/* Returns 0, an error, or what the shortcut returned if that was not START_OVER. */
long walk(struct worker *w, const struct path_argument *path, struct place *place, shortcut tried);
/* Returns whether a path holds "..". */
bool climbs(const char *path);
int open_with(int folder, const char *path, uint64_t flags, uint64_t mode, uint64_t resolve);

/* broker_place.c */
long place_status(int folder, const char *name, struct statx *status);
bool same_file(const struct statx *a, const struct statx *b);
/* Returns whether a path leads to a file, with no symlink on the way. */
bool leads_to(const char *path, const struct statx *file);
long name_of(int fd, char *into);
/* Sets the path and marks of a place from its parent and last name, or else from its file. */
long place_describe(struct worker *w, struct place *place);
bool place_is_unchanged(const struct place *place);
/* Returns whether a folder of /proc is about the launcher. */
bool is_about_us(int folder);
void place_close(struct place *place);

/*
 * broker_plain.c: the paths that need no question. READ_BY_BROKER is set where the command's own
 * Landlock layer knows only the entries of the launch, and HIDES_HOST where a missing file is reported.
 */
enum plain_right { MAY_READ = 1, MAY_WRITE = 2, MAY_CHANGE = 4, READ_BY_BROKER = 8, HIDES_HOST = 16 };
void plain_load(const char *table, size_t size);
/* Returns whether a path is spelt as the table needs it, with no empty name, "." or "..". */
bool is_normal(const char *path);
unsigned plain_rights(const char *path);
unsigned plain_place_rights(const struct place *place);
/* Returns whether no command rule could concern a program by the last name of this path. */
bool plain_program(const char *path);

/* broker_ask.c: the JVM. */
extern int broker_channel;
void forward(struct worker *w, enum operation operation);
long ask(struct worker *w);
void tell_outcome(struct worker *w, long result);

/* broker_judge.c */
long judge(struct worker *w);

/* broker_perform.c */
long perform(struct worker *w);
long perform_open_for_reading(struct worker *w);
long perform_plain_open(struct worker *w, struct place *place);

/* broker_cpu.c. A caller that is held has to be released before its call ends. */
bool cpu_hold(struct worker *w);
void cpu_release(const struct worker *w);

/* broker_reply.c */
bool is_waiting(uint64_t call_id);
void reply(struct worker *w, long result);
/* Answers a restarted call as it was answered before. Returns whether it was one. */
bool replay(struct worker *w);
/* Waits until the broker has closed the files that it has handed over. */
void await_handovers(void);

#endif
