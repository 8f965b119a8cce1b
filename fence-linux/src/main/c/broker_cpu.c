/*
 * Keeps the handover of a file on one CPU. The kernel wakes the caller, and then the broker, on an
 * idle one. In a virtual machine that takes longer than all the rest of the call.
 *
 * The caller cannot notice. It is held only while it waits for us, only if it has no other thread
 * that could ask, and only if it may use every CPU, so that there is no choice of its own to restore.
 */
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "broker.h"

static int cpus_online;

static void count_cpus(void) { cpus_online = (int)sysconf(_SC_NPROCESSORS_ONLN); }

static bool may_use_all(pid_t thread) {
  cpu_set_t usable;
  return sched_getaffinity(thread, sizeof usable, &usable) == 0 && CPU_COUNT(&usable) == cpus_online;
}

bool cpu_hold(struct worker *w) {
  static pthread_once_t counted = PTHREAD_ONCE_INIT;
  pthread_once(&counted, count_cpus);
  pid_t caller = (pid_t)w->call.pid;
  int here = sched_getcpu();
  if ((broker_mode & INTERRUPTIBLE) || cpus_online < 2 || here < 0 || here >= CPU_SETSIZE ||
      !may_use_all(0) || !may_use_all(caller) || !caller_is_alone(w)) {
    return false;
  }
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(here, &one);
  if (sched_setaffinity(0, sizeof one, &one) < 0) return false;
  sched_setaffinity(caller, sizeof one, &one);
  return true;
}

void cpu_release(const struct worker *w) {
  pid_t caller = (pid_t)w->call.pid;
  cpu_set_t any, ours, theirs;
  memset(&any, 0xff, sizeof any);
  /* Another process may have chosen for it meanwhile. */
  if (sched_getaffinity(0, sizeof ours, &ours) == 0 && sched_getaffinity(caller, sizeof theirs, &theirs) == 0 &&
      CPU_EQUAL(&ours, &theirs)) {
    sched_setaffinity(caller, sizeof any, &any);
  }
  sched_setaffinity(0, sizeof any, &any);
}
