/* Ends a call with its result, or with the file that was opened for it. */
#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "broker.h"

enum { KEPT_OUTCOMES = 64, KEPT_SECONDS = 1 };

/* An open file for writing that lingers here would make its execution fail with ETXTBSY. */
static pthread_rwlock_t handovers = PTHREAD_RWLOCK_INITIALIZER;

/*
 * Before Linux 5.19, a signal makes the caller give up a call that we may have performed. It comes
 * again, and a second mkdir would fail. So the result that could not be delivered is kept.
 */
static pthread_mutex_t kept_lock = PTHREAD_MUTEX_INITIALIZER;
static struct outcome {
  pid_t thread;
  uint64_t fingerprint;
  long result;
  bool is_file;
  time_t when;
} kept[KEPT_OUTCOMES];

bool is_waiting(uint64_t call_id) {
  return TEMP_FAILURE_RETRY(ioctl(broker_listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call_id)) == 0;
}

void await_handovers(void) {
  pthread_rwlock_wrlock(&handovers);
  pthread_rwlock_unlock(&handovers);
}

static uint64_t mix(uint64_t hash, const void *data, size_t size) {
  for (size_t i = 0; i < size; i++) hash = (hash ^ ((const uint8_t *)data)[i]) * 1099511628211;
  return hash;
}

/* Unused argument registers may differ when a program retries by itself, so they are left out. */
static uint64_t fingerprint(const struct worker *w) {
  const struct request *r = &w->request;
  uint64_t hash = mix(r->flags, &w->call.data, offsetof(struct seccomp_data, args[1]));
  for (int i = 0; i < r->count; i++) hash = mix(hash, r->paths[i].text, strlen(r->paths[i].text));
  return hash;
}

static void drop(struct outcome *outcome) {
  if (outcome->thread && outcome->is_file) close((int)outcome->result);
  outcome->thread = 0;
}

/* Returns whether it has kept the result. Doing any other call twice does no harm. */
static bool keep(const struct worker *w, long result, bool is_file) {
  const struct request *r = &w->request;
  bool repeatable = r->paths[r->count > 1].lookup != ENTRY && !(is_file && (r->flags & O_EXCL)) && r->operation != OP_REMOVEXATTR;
  if (!(broker_mode & INTERRUPTIBLE) || result < 0 || repeatable) return false;
  pthread_mutex_lock(&kept_lock);
  struct outcome *slot = &kept[w->call.pid % KEPT_OUTCOMES];
  drop(slot);
  *slot = (struct outcome){(pid_t)w->call.pid, fingerprint(w), result, is_file, time(NULL)};
  pthread_mutex_unlock(&kept_lock);
  return true;
}

bool replay(struct worker *w) {
  pthread_mutex_lock(&kept_lock);
  struct outcome *slot = &kept[w->call.pid % KEPT_OUTCOMES];
  if (time(NULL) > slot->when + KEPT_SECONDS) drop(slot);
  bool found = slot->thread == (pid_t)w->call.pid && slot->fingerprint == fingerprint(w);
  long result = slot->result;
  if (found) slot->thread = 0;
  pthread_mutex_unlock(&kept_lock);
  if (found) reply(w, result);
  return found;
}

/*
 * Returns what the call is still to be ended with, or CONTINUE if it has been. The end of a FIFO must
 * not linger here at all, since it would be taken for a partner, so its caller waits until it is closed.
 */
static long hand_over(struct worker *w, int file) {
  struct statx status;
  bool held = cpu_hold(w);
  bool ends_call = !held && ((w->request.flags & (O_EXCL | O_DIRECTORY)) || place_status(file, "", &status) < 0 || !S_ISFIFO(status.stx_mode));
  struct seccomp_notif_addfd request = {
      .id = w->call.id,
      .flags = ends_call ? SECCOMP_ADDFD_FLAG_SEND : 0,
      .srcfd = (uint32_t)file,
      .newfd_flags = w->request.flags & O_CLOEXEC,
  };
  pthread_rwlock_rdlock(&handovers);
  long result = or_errno(ioctl(broker_listener, SECCOMP_IOCTL_NOTIF_ADDFD, &request));
  if (held) cpu_release(w);
  bool abandoned = result == -ENOENT || result == -ESRCH;
  if (!abandoned || !keep(w, file, true)) close(file);
  pthread_rwlock_unlock(&handovers);
  return (result >= 0 && ends_call) || abandoned ? CONTINUE : result;
}

void reply(struct worker *w, long result) {
  if (result >= 0 && w->request.operation == OP_OPEN && (result = hand_over(w, (int)result)) == CONTINUE) return;
  struct seccomp_notif_resp response = {.id = w->call.id};
  if (result == CONTINUE) {
    response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  } else if (result < 0) {
    response.error = (int32_t)result;
  } else {
    response.val = result;
  }
  while (ioctl(broker_listener, SECCOMP_IOCTL_NOTIF_SEND, &response) < 0) {
    if (errno == EINTR) continue;
    keep(w, result, false);
    return;
  }
}
