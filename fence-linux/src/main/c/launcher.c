/*
 * Does what a JVM cannot do between fork and exec. It knows no policy, and guarantees that:
 *  - the command runs only after every step of the plan has succeeded;
 *  - a failed step is reported as such, and never looks like an exit of the command;
 *  - the command inherits no descriptor but its standard streams and those of the plan, and no session of the host;
 *  - no process of the tree outlives the connection to the JVM, nor, outside a session, the command.
 *
 * With a wrapper (bubblewrap) it runs twice: outside, to prepare, and again inside, as process 1.
 */
#include "launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE_POLL_MILLIS = 200, GRACE_MILLIS = 2000, GRACE_POLL_MILLIS = 5 };

/* The numbers that the first run passes to the second. */
enum { CONTROL, PLAN, SELF, STDIN, STDOUT, STDERR, LEFTOVERS, ADOPT_TERMINAL, HANDED_OVER };

static int inheritable(int fd) { return must(fcntl(fd, F_DUPFD, 3), "duplicate a descriptor"); }

static int file_with(const struct item *content) {
  int file = must(memfd_create("copy", 0), "copy a file");
  if (pwrite(file, content->data, content->length, 0) != (ssize_t)content->length) fail("copy a file");
  return file;
}

static _Noreturn void exec_wrapper(int plan_fd, bool adopt_terminal) {
  int numbers[HANDED_OVER] = {
      [CONTROL] = inheritable(control_fd),
      [PLAN] = inheritable(plan_fd),
      [SELF] = must(open("/proc/self/exe", O_PATH), "open the launcher"),
      [STDIN] = inheritable(0),
      [STDOUT] = inheritable(1),
      [STDERR] = inheritable(2),
      [ADOPT_TERMINAL] = adopt_terminal,
  };
  numbers[LEFTOVERS] = leftovers_open();

  /* The wrapper outlives the command's use of the streams, and its complaints are not output. */
  int null = must(open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null");
  int log = must(memfd_create("wrapper-log", MFD_CLOEXEC), "make the wrapper's log");
  must(dup2(null, 0), "redirect the wrapper");
  must(dup2(null, 1), "redirect the wrapper");
  must(dup2(log, 2), "redirect the wrapper");
  control_hand_over(MSG_WRAPPER_LOG, log);

  char **argv = plan_strings(ITEM_WRAPPER_ARG, 0, HANDED_OVER + 2);
  char **end = argv;
  EACH(argument, ITEM_WRAPPER_ARG) {
    if (argument->value) must(asprintf(end, "%d", file_with(argument)), "allocate");
    end++;
  }
  must(asprintf(end++, "/proc/self/fd/%d", numbers[SELF]), "allocate");
  *end++ = "inside";
  for (int i = 0; i < HANDED_OVER; i++) must(asprintf(end++, "%d", numbers[i]), "allocate");
  execv(argv[0], argv);
  fail("execute the wrapper");
}

static bool start_outside(void) {
  confine_close_inherited();
  must(fcntl(control_fd, F_SETFD, FD_CLOEXEC), "keep the connection from the command");
  struct message message;
  int plan_fd;
  if (!control_receive(&message, &plan_fd) || message.type != MSG_PLAN) _exit(125);
  plan_load(plan_fd);
  bool adopt_terminal = plan_next(ITEM_ADOPT_TERMINAL, NULL) && terminal_is_ours();
  /* Out of the JVM's process group, so that its Ctrl-C cannot end us before the tree. */
  must(setsid(), "leave the session");
  if (plan_next(ITEM_OWN_NETWORK, NULL)) network_unshare();
  EACH(first, ITEM_JOIN) session_join(first->data);
  if (plan_next(ITEM_WRAPPER_ARG, NULL)) exec_wrapper(plan_fd, adopt_terminal);
  close(plan_fd);
  leftovers_adopt(leftovers_open());
  return adopt_terminal;
}

static bool resume_inside(char **args) {
  int numbers[HANDED_OVER];
  for (int i = 0; i < HANDED_OVER; i++) numbers[i] = atoi(args[i]);
  control_fd = numbers[CONTROL];
  must(fcntl(control_fd, F_SETFD, FD_CLOEXEC), "keep the connection from the command");
  plan_load(numbers[PLAN]);
  for (int i = 0; i < 3; i++) must(dup2(numbers[STDIN + i], i), "restore the streams");
  for (int i = PLAN; i <= STDERR; i++) close(numbers[i]);
  leftovers_adopt(numbers[LEFTOVERS]);
  if (!plan_next(ITEM_OWN_NETWORK, NULL)) network_listen();
  confine_seal_devices();
  return numbers[ADOPT_TERMINAL];
}

static int watch_signals(void) {
  sigset_t watched;
  sigemptyset(&watched);
  sigaddset(&watched, SIGCHLD);
  /* Process 1 is deaf to its namespace only for signals that it neither handles nor blocks. */
  if (getpid() != 1) {
    sigaddset(&watched, SIGTERM);
    sigaddset(&watched, SIGINT);
    sigaddset(&watched, SIGHUP);
  }
  signal(SIGCHLD, SIG_DFL);
  signal(SIGPIPE, SIG_IGN);
  must(sigprocmask(SIG_SETMASK, &watched, NULL), "block signals");
  return must(signalfd(-1, &watched, SFD_CLOEXEC), "watch signals");
}

static pid_t start_command(void) {
  int executed[2];
  must(pipe2(executed, O_CLOEXEC), "make a pipe");
  pid_t command = broker_start_command();
  close(executed[1]);
  descriptors_release();
  char ignored;
  while (read(executed[0], &ignored, 1) < 0 && errno == EINTR) continue;
  close(executed[0]);
  control_send((struct message){.type = MSG_STARTED}, -1);
  return command;
}

static void release_streams(void) {
  for (int fd = 0; fd < 3; fd++) dup2(control_fd, fd);
}

enum ending { RUNNING, EXITED, KILLED };

static bool terminating;
static bool stopped_by_jvm;
/* The CONT that ends a suspension is passed on beside MSG_RESUME. Coming late, it would undo the next stop. */
static int resumptions_due;

/* The command is 0 once it has ended. */
static enum ending obey(pid_t command) {
  struct message message;
  int attached;
  if (!control_receive(&message, &attached)) return KILLED;
  switch (message.type) {
    case MSG_SIGNAL:
      if (message.a == SIGCONT && !stopped_by_jvm && resumptions_due > 0) {
        resumptions_due--;
      } else if (command && (message.a != SIGWINCH || !terminal_follow_size())) {
        if (message.a == SIGSTOP || message.a == SIGCONT) stopped_by_jvm = message.a == SIGSTOP;
        kill(message.b ? -command : command, message.a);
      }
      return RUNNING;
    case MSG_TERMINATE:
      terminating = true;
      tree_terminate();
      return RUNNING;
    case MSG_LEND_TERMINAL:
      terminal_lend(message.a);
      control_send(message, -1);
      return RUNNING;
    case MSG_RESUME:
      if (message.a) terminal_resume();
      if (command) kill(-command, SIGCONT);
      return RUNNING;
    case MSG_RESIZE:
      terminal_resize(message.a, (int)message.b);
      return RUNNING;
    case MSG_RULES:
      broker_replace_rules(attached);
      return RUNNING;
    case MSG_SOCKET:
      network_make_socket(message.a);
      return RUNNING;
    default:
      return KILLED;
  }
}

static void follow_stop(pid_t command, int signal) {
  if (!stopped_by_jvm && terminal_suspend(signal)) {
    resumptions_due++;
    control_send((struct message){.type = MSG_STOPPED}, -1);
  } else if (signal == SIGTSTP) {
    kill(-command, SIGCONT); /* as where no shell is in control, and the kernel drops that signal */
  }
}

static enum ending reap(int signals, pid_t command, int *status) {
  struct signalfd_siginfo info;
  if (read(signals, &info, sizeof info) == sizeof info && info.ssi_signo != SIGCHLD) return KILLED;
  int reaped_status;
  for (pid_t pid; (pid = waitpid(-1, &reaped_status, WNOHANG | WUNTRACED | __WALL)) > 0;) {
    if (pid == command && WIFSTOPPED(reaped_status)) {
      follow_stop(command, WSTOPSIG(reaped_status));
    } else if (pid == command) {
      *status = reaped_status;
      return EXITED;
    }
  }
  return RUNNING;
}

static enum ending supervise(int signals, pid_t command, int *status) {
  enum ending ending = RUNNING;
  while (ending == RUNNING) {
    struct pollfd fds[] = {{.fd = signals, .events = POLLIN}, {.fd = control_fd, .events = POLLIN}};
    if (poll(fds, 2, terminal_follow_size() ? SIZE_POLL_MILLIS : -1) <= 0) continue;
    ending = fds[1].revents ? obey(command) : reap(signals, command, status);
  }
  return ending;
}

/* A shell dies of TERM at once, while the program that it started is still cleaning up. */
static void grant_grace(void) {
  for (int waited = 0; waited < GRACE_MILLIS && tree_lives(); waited += GRACE_POLL_MILLIS) {
    struct pollfd control = {.fd = control_fd, .events = POLLIN};
    if (poll(&control, 1, GRACE_POLL_MILLIS) > 0 && obey(0) == KILLED) return;
  }
}

/* The jobs that a session's command leaves in the background stay ours. */
static void await_jobs(int signals) {
  int unused;
  enum ending ending = RUNNING;
  while (ending != KILLED && tree_lives()) {
    struct pollfd fds[] = {{.fd = signals, .events = POLLIN}, {.fd = control_fd, .events = POLLIN}};
    if (poll(fds, 2, -1) > 0) ending = fds[1].revents ? obey(0) : reap(signals, 0, &unused);
  }
}

static bool report(enum message_type type, int status) {
  struct rusage usage;
  getrusage(RUSAGE_CHILDREN, &usage);
  int64_t seconds = usage.ru_utime.tv_sec + usage.ru_stime.tv_sec;
  return control_send(
      (struct message){
          .type = type,
          .a = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
          .b = seconds * 1000000 + usage.ru_utime.tv_usec + usage.ru_stime.tv_usec,
          .c = (int64_t)usage.ru_maxrss * 1024,
      },
      -1);
}

int main(int argc, char **argv) {
  bool adopt_terminal;
  if (argc == 2 && strcmp(argv[1], "true") == 0) return 0; /* the command of a trial launch */
  if (argc > 4 && strcmp(argv[1], "enter") == 0) visitor_enter(argc - 2, argv + 2);
  follow_if_asked(argc, argv);
  if (argc == 2 + HANDED_OVER && strcmp(argv[1], "inside") == 0) {
    adopt_terminal = resume_inside(argv + 2);
  } else if (argc == 1) {
    adopt_terminal = start_outside();
  } else {
    return 125;
  }

  if (plan_next(ITEM_SESSION, NULL)) session_serve();
  const struct item *in_session = plan_next(ITEM_KEEP_JOBS, NULL);
  if (in_session) adopt_terminal = in_session->value;

  prctl(PR_SET_NAME, "fence-launcher");
  /* The command has our user id, and must not reach our memory or descriptors through /proc. */
  must(prctl(PR_SET_DUMPABLE, 0), "become undumpable");
  must(prctl(PR_SET_CHILD_SUBREAPER, 1), "become the reaper");
  confine_drop_capabilities();
  control_hand_over(MSG_ROOT, must(open("/", O_PATH | O_CLOEXEC), "open the root"));
  descriptors_receive();
  EACH(folder, ITEM_FOLDER) mkdir(folder->data, 0700); /* A session has it already. */
  int signals = watch_signals();
  bool has_terminal = terminal_open(adopt_terminal);

  pid_t command = start_command();
  if (has_terminal) {
    terminal_start_relay();
  } else {
    release_streams();
  }

  int status = SIGKILL;
  enum ending ending = supervise(signals, command, &status);
  if (ending == EXITED && terminating) {
    grant_grace();
  } else if (ending == EXITED && in_session && tree_lives()) {
    terminal_leave_to_jobs();
    if (report(MSG_JOBS_REMAIN, status)) await_jobs(signals);
  }
  tree_kill(ending == EXITED ? 0 : command, &status);
  terminal_finish(ending == EXITED);
  if (!report(MSG_EXITED, status)) leftovers_remove();
  _exit(0);
}
