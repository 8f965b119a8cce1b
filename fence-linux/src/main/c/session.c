/*
 * The process that holds a session open. It runs no command itself: for each one it forks a
 * launcher, which has a connection and a plan of its own.
 *
 * Under bubblewrap the session's first such process is process 1. When the mounts have to change,
 * another is started with the new ones. It joins the first one's other namespaces and temp folders.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher.h"

/* Spelt out, because the build machine's headers may be older than the kernel. */
enum {
  NR_OPEN_TREE = 428,
  NR_MOVE_MOUNT = 429,
  NR_CREATE_RULESET = 444,
  NR_ADD_RULE = 445,
  NR_RESTRICT_SELF = 446,
  TREE_CLONE = 1,
  MOVE_FROM_DESCRIPTOR = 4,
  PATH_BENEATH = 1,
  FS_REFER = 1 << 13,
  SCOPE_SIGNAL = 1 << 1,
};

/* JoiningArguments.java names these to bubblewrap. */
enum { PID_NAMESPACE_FD = 60, USER_NAMESPACE_FD };

enum { FAREWELL_MILLIS = 500 };

static int open_namespace(const char *process, const char *kind) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%s/ns/%s", process, kind);
  return must(open(path, O_RDONLY | O_CLOEXEC), "find the session's namespaces");
}

/* Entering a namespace takes the capabilities that only the user namespace that owns it gives. */
static void enter(int namespace) {
  int owner = must(ioctl(namespace, NS_GET_USERNS), "find the session's user namespace");
  struct stat wanted, current;
  must(fstat(owner, &wanted) | stat("/proc/self/ns/user", &current), "compare user namespaces");
  if (wanted.st_ino != current.st_ino) must(setns(owner, 0), "join the session's user namespace");
  must(setns(namespace, 0), "join the session's namespaces");
  close(owner);
}

/* A mount of another namespace cannot be bound, but a copy of it can be carried over. */
static void stage_temp_folders(int theirs) {
  must(unshare(CLONE_NEWNS), "make a mount namespace");
  must(mount(NULL, "/", NULL, MS_SLAVE | MS_REC, NULL), "keep mounts from the host");
  int ours = open_namespace("self", "mnt");
  const struct item *stage = NULL;
  EACH(temp, ITEM_SESSION_TEMP) {
    stage = plan_next(ITEM_STAGE, stage);
    must(setns(theirs, 0), "join the session's mounts");
    int copy = must(syscall(NR_OPEN_TREE, AT_FDCWD, temp->data, TREE_CLONE | O_CLOEXEC), temp->data);
    must(setns(ours, 0), "leave the session's mounts");
    must(syscall(NR_MOVE_MOUNT, copy, "", AT_FDCWD, stage->data, MOVE_FROM_DESCRIPTOR), stage->data);
  }
}

void session_join(const char *first) {
  must(dup2(open_namespace(first, "pid"), PID_NAMESPACE_FD), "keep a namespace");
  must(dup2(open_namespace(first, "user"), USER_NAMESPACE_FD), "keep a namespace");
  int mounts = open_namespace(first, "mnt");
  int ipc = open_namespace(first, "ipc");
  enter(open_namespace(first, "net"));
  enter(ipc);
  stage_temp_folders(mounts);
}

/* One scope around all commands lets them signal each other, and nothing outside. */
static void scope_signals(void) {
  /* Every layer forbids moves between folders, unless it grants them. */
  uint64_t attributes[] = {FS_REFER, 0, SCOPE_SIGNAL};
  int ruleset = must(syscall(NR_CREATE_RULESET, attributes, sizeof attributes, 0), "scope signals");
  int root = must(open("/", O_PATH | O_CLOEXEC), "open the root");
  uint64_t everywhere[] = {FS_REFER, (uint64_t)root};
  must(syscall(NR_ADD_RULE, ruleset, PATH_BENEATH, everywhere, 0), "scope signals");
  must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "forbid new privileges");
  must(syscall(NR_RESTRICT_SELF, ruleset, 0), "scope signals");
  close(root);
  close(ruleset);
}

static int receive(enum message_type expected) {
  struct message message;
  int fd;
  if (!control_receive(&message, &fd)) _exit(125);
  errno = EMFILE;
  if (message.type != (int32_t)expected || fd < 0) fail("receive a descriptor");
  return fd;
}

static void become_launcher(int connection) {
  if (dup3(connection, control_fd, O_CLOEXEC) < 0) _exit(125);
  close(connection);
  must(setsid(), "leave the session"); /* A signal to its group must reach no other launcher. */
  for (int stream = 0; stream < 3; stream++) {
    int fd = receive(MSG_STREAM);
    must(dup2(fd, stream), "take the streams");
    close(fd);
  }
  int plan_fd = receive(MSG_PLAN);
  plan_load(plan_fd);
  close(plan_fd);
}

static _Noreturn void end_session(void) {
  /* The launchers are ending too, and may have a terminal to restore. */
  for (int waited = 0; waited < FAREWELL_MILLIS && waitpid(-1, NULL, WNOHANG) >= 0; waited++) {
    usleep(1000);
  }
  int unused;
  tree_kill(0, &unused);
  if (!control_send((struct message){.type = MSG_EXITED}, -1)) leftovers_remove();
  _exit(0);
}

void session_serve(void) {
  bool joined = plan_next(ITEM_JOIN, NULL);
  if (joined) {
    close(PID_NAMESPACE_FD);
    close(USER_NAMESPACE_FD);
  }
  prctl(PR_SET_NAME, "fence-session");
  must(prctl(PR_SET_DUMPABLE, 0), "become undumpable");
  must(prctl(PR_SET_CHILD_SUBREAPER, 1), "become the reaper");
  if (plan_next(ITEM_SESSION, NULL)->value) scope_signals();
  signal(SIGCHLD, SIG_IGN); /* The kernel reaps. */
  control_hand_over(MSG_ROOT, must(open("/", O_PATH | O_CLOEXEC), "open the root"));

  struct message message;
  for (int fd; control_receive(&message, &fd);) {
    if (message.type == MSG_SOCKET) {
      network_make_socket(message.a);
    } else if (fd >= 0 && fork() == 0) {
      become_launcher(fd);
      return;
    }
    if (fd >= 0) close(fd);
  }
  if (joined) _exit(0); /* Its launchers pass to process 1. */
  end_session();
}
