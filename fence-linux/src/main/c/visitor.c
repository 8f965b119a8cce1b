/*
 * What a session's command line runs: it stands in for a command, which the JVM starts inside the
 * session with this process's streams. It never executes anything itself.
 *
 * Usage: launcher enter PID NAME PROGRAM [ARGUMENT...], for the JVM's id and its socket's name.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "launcher.h"

static _Noreturn void give_up(const char *why) {
  dprintf(2, "fence: %s\n", why);
  _exit(125);
}

static void connect_to(pid_t jvm, const char *name) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  strncpy(address.sun_path + 1, name, sizeof address.sun_path - 2);
  socklen_t length = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1);
  control_fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);
  /* Once the session is closed, anyone may take the name, and would get our environment. */
  struct ucred peer;
  socklen_t size = sizeof peer;
  if (connect(control_fd, (struct sockaddr *)&address, length) < 0 ||
      getsockopt(control_fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 || peer.pid != jvm) {
    give_up("the session of this command line is closed or out of reach, so nothing was run");
  }
}

/* Returns a file of NUL-terminated fields: the directory, argc, the arguments, the variables. */
static int describe(int argc, char **argv) {
  char *directory = getcwd(NULL, 0);
  if (!directory) give_up("the working directory no longer exists");
  int fd = memfd_create("fence-request", 0);
  FILE *out = fdopen(fd, "w");
  if (!out) give_up(strerror(errno));
  fprintf(out, "%s%c%d%c", directory, 0, argc, 0);
  for (char **word = argv; *word; word++) fprintf(out, "%s%c", *word, 0);
  for (char **variable = environ; *variable; variable++) fprintf(out, "%s%c", *variable, 0);
  if (fflush(out) != 0) give_up(strerror(errno));
  return fd;
}

static int catch_signals(void) {
  static const int FORWARDED[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGUSR1, SIGUSR2,
                                  SIGTERM, SIGCONT, SIGTSTP, SIGWINCH};
  sigset_t caught;
  sigemptyset(&caught);
  for (size_t i = 0; i < sizeof FORWARDED / sizeof *FORWARDED; i++) {
    struct sigaction present; /* What the caller has us ignore, as nohup does, stays ignored. */
    sigaction(FORWARDED[i], NULL, &present);
    if (present.sa_handler != SIG_IGN) sigaddset(&caught, FORWARDED[i]);
  }
  sigprocmask(SIG_BLOCK, &caught, NULL);
  int fd = signalfd(-1, &caught, 0);
  if (fd < 0) give_up(strerror(errno));
  return fd;
}

static void forward(int signals) {
  struct signalfd_siginfo info;
  if (read(signals, &info, sizeof info) != sizeof info) return;
  control_send((struct message){.type = MSG_SIGNAL, .a = (int32_t)info.ssi_signo}, -1);
  if (info.ssi_signo == SIGTSTP) raise(SIGSTOP);
}

void visitor_enter(int argc, char **argv) {
  /* A closed stream's number must not pass to one of our own descriptors. */
  for (int fd = 0; fd < 3; fd++) {
    if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) give_up(strerror(errno));
  }
  int signals = catch_signals();
  connect_to(atoi(argv[0]), argv[1]);
  int request = describe(argc - 2, argv + 2);
  for (int fd = 0; fd < 3; fd++) control_send((struct message){.type = MSG_STREAM}, fd);
  control_send((struct message){.type = MSG_PLAN, .a = terminal_is_ours()}, request);
  /* Whoever writes to the command, or reads from it, is to see when it closes its end. */
  close(0);
  close(1);

  for (;;) {
    struct pollfd fds[] = {{.fd = signals, .events = POLLIN}, {.fd = control_fd, .events = POLLIN}};
    if (poll(fds, 2, -1) <= 0) continue;
    if (fds[1].revents) break;
    forward(signals);
  }
  struct message end;
  int unused;
  /* If the JVM left something unread, that is told first. */
  if (control_receive(&end, &unused) || control_receive(&end, &unused)) _exit(end.a);
  give_up("the session has been closed, or does not serve other users and sandboxed processes");
}
