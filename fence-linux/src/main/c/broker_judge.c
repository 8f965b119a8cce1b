/* Takes a request from its paths to its result: resolve, ask unless it is plain, perform. */
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "broker.h"

static bool only_reads(const struct request *r) {
  return r->operation == OP_OPEN && !(r->flags & (O_ACCMODE | O_CREAT | O_TRUNC));
}

/* Whether the kernel alone would refuse the call if it changed. The flags of openat2 could. */
static bool may_continue(const struct worker *w) {
  const struct request *r = &w->request;
  if (r->operation == OP_EXEC || r->operation == OP_ACCESS) return true;
  return only_reads(r) && !(broker_mode & GUARDS_READS) && w->call.data.nr != SYS_openat2;
}

static unsigned rights_needed(const struct request *r) {
  switch (r->operation) {
    case OP_OPEN:
      if (only_reads(r)) return broker_mode & JUDGES_READS ? MAY_READ : 0;
      return r->flags & UNNAMED_FILE ? MAY_CHANGE : MAY_WRITE;
    case OP_ACCESS: return (r->mode & R_OK ? MAY_READ : 0) | (r->mode & W_OK ? MAY_WRITE : 0);
    case OP_EXEC: return broker_mode & JUDGES_READS ? MAY_READ : 0;
    default: return MAY_CHANGE;
  }
}

/* A rule may know a program by the path given, by its real one, or by argv[0] without a login shell's dash. */
static bool is_plain_exec(const struct worker *w) {
  const struct place *place = &w->places[0];
  if (w->call.data.nr != SYS_execve || (broker_mode & NESTING) || place->marks || place->path[0] != '/') return false;
  uint64_t address;
  char own_name[PATH_MAX];
  return plain_program(w->request.paths[0].text) && plain_program(place->path) &&
         caller_read(w, w->call.data.args[1], &address, sizeof address) == 0 &&
         caller_string(w, address, own_name, sizeof own_name) == 0 && plain_program(own_name + (*own_name == '-'));
}

/*
 * Calls that make or move a folder, or a link of either kind, are never plain: they change what
 * other paths mean, and the JVM keeps them apart from the calls that they could mislead.
 */
static bool is_plain(const struct worker *w, unsigned rights) {
  const struct request *r = &w->request;
  const struct place *place = &w->places[0];
  switch (r->operation) {
    case OP_MKDIR:
      if (place->state != NO_PARENT || (rights & HIDES_HOST)) return false;
      break;
    case OP_SYMLINK:
    case OP_RENAME:
    case OP_LINK:
    case OP_BIND: return false;
    case OP_EXEC:
      if ((broker_mode & JUDGES_EXECS) && !is_plain_exec(w)) return false;
      break;
    default:
      if (place->state == PRESENT ? S_ISLNK(place->status.stx_mode) : rights & HIDES_HOST) return false;
  }
  return !(rights_needed(r) & ~rights);
}

/* For a call that is trapped only to be reported, and then the quickest way to let it go. */
static bool is_plain_by_text(struct worker *w) {
  const struct path_argument *path = &w->request.paths[0];
  const char *text = path->text + (strncmp(path->text, "./", 2) == 0 ? 2 : 0);
  char whole[2 * PATH_MAX + 2];
  long length = *text == '/' ? 0 : caller_descriptor_name(w, path->folder, whole, PATH_MAX);
  if (length < 0 || path->lookup == DESCRIPTOR || (broker_mode & NESTING)) return false;
  if (length > 1) whole[length++] = '/';
  strcpy(whole + length, text);
  unsigned rights = *whole == '/' && is_normal(whole) ? plain_rights(whole) : READ_BY_BROKER;
  if ((rights_needed(&w->request) & ~rights) || (rights & (READ_BY_BROKER | HIDES_HOST))) return false;
  if (path->lookup == NO_FOLLOW && !strchr(text, '/')) return true;
  int probe = open_with(AT_FDCWD, whole, O_PATH, 0, RESOLVE_NO_SYMLINKS);
  if (probe >= 0) close(probe);
  return probe != -ELOOP;
}

/* Opens a plain path without a look at its last name, unless that turns out to be special. */
static long try_plain_open(struct worker *w, struct place *place) {
  const struct request *r = &w->request;
  if ((place->marks & IN_PROC) || (r->flags & (O_PATH | UNNAMED_FILE)) || may_continue(w)) return START_OVER;
  unsigned rights = plain_place_rights(place);
  if (rights_needed(r) & ~rights) return START_OVER;
  long result = perform_plain_open(w, place);
  bool hidden = result == -ENOENT && (rights & HIDES_HOST);
  return hidden || result == -ELOOP || result == -EXDEV ? START_OVER : result;
}

static long decide(struct worker *w) {
  const struct request *r = &w->request;
  const struct place *first = &w->places[0];
  if (r->operation == OP_REACH) {
    forward(w, OP_REACH);
    return 0;
  }
  for (int i = 0; i < r->count; i++) {
    if (!w->places[i].path[0]) return perform(w); /* Only to have the kernel's error. */
  }
  if (r->operation == OP_EXEC && first->state != PRESENT) return -ENOENT; /* a search of PATH */
  if (r->operation == OP_MKDIR && first->state == PRESENT) return -EEXIST; /* as for each file that npm unpacks */

  unsigned rights = plain_place_rights(first);
  if (!is_plain(w, rights)) {
    long verdict = ask(w);
    if (verdict == OPEN_FOR_READING) return perform_open_for_reading(w);
    if (verdict != PERFORM) return verdict;
    if (!is_waiting(w->call.id)) return -EINTR;
    for (int i = 0; i < r->count && w->outcome_wanted; i++) {
      if (!place_is_unchanged(&w->places[i])) return START_OVER;
    }
  }
  return may_continue(w) && !(only_reads(r) && (rights & READ_BY_BROKER)) ? CONTINUE : perform(w);
}

static long attempt(struct worker *w) {
  const struct request *r = &w->request;
  bool opens = r->operation == OP_OPEN;
  long result = 0;
  int walked = 0;
  for (; walked < r->count && result == 0; walked++) {
    result = walk(w, &r->paths[walked], &w->places[walked], opens ? try_plain_open : NULL);
  }
  /* The kernel looks for the source's folder first, and for the source of a link as well. */
  enum place_state source = w->places[0].state;
  if (walked == 2 && result < 0 && w->places[0].path[0] && (r->operation == OP_LINK ? source != PRESENT : source == NO_PARENT)) {
    result = -ENOENT;
  }
  /* No descriptor that the shortcut returns is 0, which is the launcher's own. */
  if (result == 0) result = decide(w);
  tell_outcome(w, result);
  while (walked > 0) place_close(&w->places[--walked]);
  return result;
}

long judge(struct worker *w) {
  const struct request *r = &w->request;
  if (r->operation == OP_EXEC) await_handovers();
  bool needs_real_name = r->operation == OP_EXEC && (broker_mode & JUDGES_EXECS);
  if (may_continue(w) && !needs_real_name && (!rights_needed(r) || is_plain_by_text(w))) return CONTINUE;
  for (;;) {
    long result = attempt(w);
    if (result == -EINTR && w->interruption) return -w->interruption;
    if (result != START_OVER && result != -EINTR) return result;
    if (!is_waiting(w->call.id)) return -EINTR;
  }
}
