/*
 * The broker: threads that receive every call that the filter traps. It guarantees that:
 *  - a guarded file call is performed here, on copies of its arguments and on what was judged;
 *  - it does so with the command's mounts, user, capabilities and Landlock rules;
 *  - a call that blocks holds up only its caller.
 *
 * They are threads of the launcher because Yama lets only an ancestor read a process's memory, and
 * only the reaper stays one. Landlock applies by thread, so the first of them confines itself, and
 * then starts the command and the others.
 */
#include "broker.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
  INTERRUPT = SIGURG,
  MAX_WORKERS = 1024,
  STACK_SIZE = 256 << 10,
  TICK_MICROS = 2000,
  MAX_DOUBLINGS = 9,
  TICKS_PER_SIGNAL_CHECK = 5,
  /* How many of the last 32 calls must have come from another thread than the one before. */
  SWITCHES_WHEN_CONTENDED = 6,
  NOTIF_SYNC_WAKE_UP = 1,
};
#define IOCTL_NOTIF_SET_FLAGS 0x40082104

unsigned broker_mode;
int broker_listener = -1;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct worker *workers;
static _Atomic int worker_count; /* without the resting ones */
static _Atomic int receiving;
static _Atomic int opening;
static _Atomic unsigned long received;
static _Atomic uint32_t switches;
static _Atomic pid_t last_caller;
static _Atomic bool monitor_sleeps;
static sem_t monitor_alarm;
static int resting;
static sem_t recall;
static int cores;

static void *work(void *worker);

static bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_SIZE);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  errno = pthread_create(thread, &attributes, run, argument);
  return errno == 0;
}

static bool add_worker(int limit) {
  pthread_mutex_lock(&lock);
  bool started = worker_count < limit && resting > 0;
  struct worker *w = worker_count < limit && !started ? calloc(1, sizeof *w) : NULL;
  if (started) {
    resting--;
    sem_post(&recall);
  } else if ((started = w && start_thread(&w->thread, work, w))) {
    w->next = workers;
    workers = w;
  } else {
    free(w);
  }
  worker_count += started;
  receiving += started;
  pthread_mutex_unlock(&lock);
  return started;
}

/* A few spare workers wait to be recalled, which keeps their threads in the JVM too. */
static bool rest(void) {
  pthread_mutex_lock(&lock);
  bool rests = resting < cores;
  resting += rests;
  worker_count -= rests;
  pthread_mutex_unlock(&lock);
  while (rests && sem_wait(&recall) < 0) continue;
  return rests;
}

static void retire(struct worker *w) {
  pthread_mutex_lock(&lock);
  struct worker **link = &workers;
  while (*link != w) link = &(*link)->next;
  *link = w->next;
  worker_count--;
  pthread_mutex_unlock(&lock);
  caller_forget(w);
  if (w->channel >= 0) close(w->channel);
  free(w);
}

static bool is_contended(void) { return __builtin_popcount(switches) >= SWITCHES_WHEN_CONTENDED; }

/* Returns false when no process is left. */
static bool receive(struct worker *w) {
  for (;;) {
    memset(&w->call, 0, sizeof w->call);
    if (ioctl(broker_listener, SECCOMP_IOCTL_NOTIF_RECV, &w->call) == 0) break;
    struct pollfd listener = {.fd = broker_listener, .events = POLLIN};
    if (poll(&listener, 1, 0) > 0 && (listener.revents & (POLLHUP | POLLNVAL))) return false;
  }
  pid_t caller = (pid_t)w->call.pid;
  w->interruption = 0;
  w->call_id = w->call.id;
  received++;
  switches = switches << 1 | (atomic_exchange(&last_caller, caller) != caller);
  if (--receiving == 0 && is_contended() && worker_count < cores) add_worker(cores);
  if (monitor_sleeps && atomic_exchange(&monitor_sleeps, false)) sem_post(&monitor_alarm);
  return true;
}

/* A restarted call must find the outcome of its first attempt, which may still be under way. */
static void await_earlier_attempt(pid_t caller) {
  for (bool busy = true; busy;) {
    busy = false;
    pthread_mutex_lock(&lock);
    for (struct worker *other = workers; other; other = other->next) busy |= other->serving == caller;
    pthread_mutex_unlock(&lock);
    if (busy) usleep(50);
  }
}

static void serve(struct worker *w) {
  if (broker_mode & INTERRUPTIBLE) await_earlier_attempt((pid_t)w->call.pid);
  w->serving = (pid_t)w->call.pid;
  long result = decode(w);
  /* Once a call has been abandoned, its buffers may hold the path of another. */
  if ((broker_mode & INTERRUPTIBLE) && result == 0 && (!is_waiting(w->call.id) || replay(w))) return;
  if (result == 0) result = judge(w);
  if (result == FORWARD || result == UNREADABLE) {
    forward(w, result == FORWARD ? OP_OTHER : OP_UNREADABLE);
  } else if (w->request.operation != OP_REACH || result != 0) {
    reply(w, result);
  }
}

static void *work(void *worker) {
  struct worker *w = worker;
  w->channel = w->socket = -1;
  w->own_umask = unshare(CLONE_FS) == 0; /* Docker refuses that. */
  while (receive(w)) {
    serve(w);
    w->serving = 0;
    /* Each call wakes every thread that waits for one, so a spare one slows a lone caller. */
    int wanted = is_contended() ? cores : 1;
    int waiting = receiving;
    while (waiting < wanted && !atomic_compare_exchange_weak(&receiving, &waiting, waiting + 1)) continue;
    if (waiting >= wanted && !rest()) break;
  }
  retire(w);
  return NULL;
}

/* The caller of a blocked open, as of a FIFO, cannot take its signals while it waits for us. */
static void interrupt_blocked_calls(void) {
  pthread_mutex_lock(&lock);
  for (struct worker *w = workers; w; w = w->next) {
    uint64_t id = w->call_id;
    pid_t caller = w->serving;
    if (caller && id == w->call_id_at_last_tick) {
      int error = is_waiting(id) ? caller_interruption(caller) : EINTR;
      if (error && id == w->call_id) {
        w->interruption = error;
        pthread_kill(w->thread, INTERRUPT);
      }
    }
    w->call_id_at_last_tick = id;
  }
  pthread_mutex_unlock(&lock);
}

/*
 * An open may wait for a call that has yet to come, and is relieved at once. Other workers may only
 * be short of CPU, so each doubles the wait: it would also cost the JVM a thread.
 */
static unsigned ticks_of_patience(void) {
  int others = worker_count - opening;
  return 1u << (others < 1 ? 0 : others > MAX_DOUBLINGS ? MAX_DOUBLINGS : others - 1);
}

/* Adds a thread whenever all have been stuck for a while. */
static _Noreturn void monitor(void) {
  for (unsigned tick = 0, stuck = 0;; tick++) {
    unsigned long before = received;
    usleep(TICK_MICROS);
    stuck = received == before && receiving == 0 ? stuck + 1 : 0;
    if (stuck >= ticks_of_patience()) add_worker(MAX_WORKERS);
    if (tick % TICKS_PER_SIGNAL_CHECK == 0) interrupt_blocked_calls();
    if (received != before) continue;
    monitor_sleeps = true;
    if (receiving == worker_count) sem_wait(&monitor_alarm);
    monitor_sleeps = false;
  }
}

static void ignore(int signal) { (void)signal; }

static void mask_interrupt(int how) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, INTERRUPT);
  pthread_sigmask(how, &one, NULL);
}

void allow_interruption(bool allowed) {
  opening += allowed ? 1 : -1;
  mask_interrupt(allowed ? SIG_UNBLOCK : SIG_BLOCK);
}

static int handover[2];
static pid_t command;
static sem_t forked;

static void *listen_to_command(void *unused) {
  struct message message;
  receive_with(handover[0], &message, sizeof message, &broker_listener);
  close(handover[0]);
  if (broker_listener < 0) return unused;
  if (message.a) broker_mode |= INTERRUPTIBLE;
  ioctl(broker_listener, IOCTL_NOTIF_SET_FLAGS, NOTIF_SYNC_WAKE_UP); /* from Linux 6.6 */
  umask(0);
  if (!add_worker(1)) fail("start the broker");
  monitor();
}

/* This thread ends at once, which makes the command a child of the main one, where it is sought. */
static void *begin(void *unused) {
  bool brokers = broker_channel >= 0;
  must(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, handover), "make a socket pair");
  confine_broker();
  command = must(fork(), "fork");
  if (command == 0) {
    if (brokers) close(broker_channel);
    close(handover[0]);
    confine_and_exec(handover[1]);
  }
  close(handover[1]);
  confine_release();
  sigset_t all; /* The threads that follow inherit this, so that no signal cuts a handover short. */
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, NULL);
  pthread_t thread;
  if (brokers && !start_thread(&thread, listen_to_command, NULL)) fail("start the broker");
  sem_post(&forked);
  return unused;
}

pid_t broker_start_command(void) {
  const struct item *broker = plan_next(ITEM_BROKER, NULL);
  if (broker) {
    int ends[2];
    must(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), "make a socket pair");
    broker_channel = ends[0];
    control_hand_over(MSG_BROKER, ends[1]);
    broker_mode = (unsigned)broker->value;
    plain_load(broker->data, broker->length);
    proc_folder = must(open("/proc", O_PATH | O_CLOEXEC), "open /proc");
    own_descriptors = must(openat(proc_folder, "self/fd", O_PATH | O_CLOEXEC), "open /proc/self");
  }
  cpu_set_t usable;
  cores = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
  sigaction(INTERRUPT, &(struct sigaction){.sa_handler = ignore}, NULL);
  mask_interrupt(SIG_BLOCK);
  signal(SIGXFSZ, SIG_IGN);

  sem_init(&forked, 0, 0);
  sem_init(&recall, 0, 0);
  sem_init(&monitor_alarm, 0, 0);
  pthread_t thread;
  if (!start_thread(&thread, begin, NULL)) fail("start the broker");
  while (sem_wait(&forked) < 0) continue;
  return command;
}

void broker_replace_rules(int file) {
  struct stat status;
  must(fstat(file, &status), "read the rules");
  char *table = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
  if (table == MAP_FAILED) fail("read the rules");
  plain_load(table, (size_t)status.st_size);
  munmap(table, (size_t)status.st_size);
  close(file);
}
