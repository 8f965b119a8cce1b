/*
 * A pseudo-terminal for the command, relayed to our standard streams. The command never holds the
 * outer terminal, so it cannot type into it or leave it in a strange mode.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#include "launcher.h"

static int master = -1;
static int slave = -1;
static int drained[2];
static pthread_t keyboard;
static bool has_keyboard;
static pthread_mutex_t screen = PTHREAD_MUTEX_INITIALIZER; /* held while it is lent */
static bool alternate_screen;                             /* whether the command shows that */
static enum { NOT_LENT, IN_LINE, ON_OTHER_SCREEN, OVER_LAST_LINES } lent;
static bool adopted;
static bool suspended; /* The shell has the outer terminal. */
static bool must_restore;
static struct termios outer_mode;
static enum following following;
static _Atomic time_t suspend_key_time;

/* A background job, or one end of a pipeline, must not take the keyboard. */
bool terminal_is_ours(void) { return isatty(1) && tcgetpgrp(0) == getpgrp(); }

void terminal_resize(int columns, int rows) {
  struct winsize size = {.ws_col = (unsigned short)columns, .ws_row = (unsigned short)rows};
  if (master >= 0) ioctl(master, TIOCSWINSZ, &size);
}

bool terminal_follow_size(void) {
  static struct winsize last;
  struct winsize size;
  if (adopted && ioctl(0, TIOCGWINSZ, &size) == 0 &&
      (size.ws_col != last.ws_col || size.ws_row != last.ws_row)) {
    last = size;
    ioctl(master, TIOCSWINSZ, &size);
  }
  return adopted;
}

bool terminal_open(bool adopt) {
  const struct item *asked = plan_next(ITEM_TERMINAL, NULL);
  if (!asked && !adopt) return false;
  adopted = adopt;
  master = must(open("/dev/ptmx", O_RDWR | O_NOCTTY | O_CLOEXEC), "make a terminal");
  must(unlockpt(master), "unlock the terminal");
  slave = must(ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC), "open the terminal");
  must(pipe2(drained, O_CLOEXEC), "make a pipe");
  int number = 0;
  must(ioctl(master, TIOCGPTN, &number), "name the terminal");
  control_send((struct message){.type = MSG_TERMINAL, .a = number}, -1);
  if (asked) terminal_resize((int)(asked->value >> 16), (int)(asked->value & 0xffff));
  /* If the outer one is raw already, another relay has it, and will restore it. */
  must_restore = adopt && tcgetattr(0, &outer_mode) == 0 && (outer_mode.c_lflag & ICANON);
  if (must_restore) tcsetattr(slave, TCSANOW, &outer_mode);
  terminal_follow_size();
  if (adopt) EACH(wish, ITEM_ADOPT_TERMINAL) following = (enum following)wish->value;
  /* Ctrl-Z stops a group only if its parent is in the same session, as a shell would be. */
  if (following) {
    setsid();
    must(ioctl(slave, TIOCSCTTY, 0), "take the terminal");
  }
  return true;
}

int terminal_stream(int fd) { return slave >= 0 && (!adopted || isatty(fd)) ? slave : fd; }

void terminal_attach(void) {
  must(following ? setpgid(0, 0) : setsid(), "start a process group");
  if (slave < 0) return;
  signal(SIGTTOU, SIG_IGN); /* It is reset before the exec. */
  must(following ? tcsetpgrp(slave, getpid()) : ioctl(slave, TIOCSCTTY, 0), "take the terminal");
  for (int fd = 0; fd < 3; fd++) must(dup2(terminal_stream(fd), fd), "attach the terminal");
}

static void follow_screens(const char *text, size_t count) {
  const char *end = text + count;
  for (const char *at = text; (at = memmem(at, (size_t)(end - at), "\033[?1049", 7));) {
    at += 7;
    if (at < end && (*at == 'h' || *at == 'l')) alternate_screen = *at == 'h';
  }
}

/* Ctrl-Z, also as the extended keyboard protocols of kitty and xterm send it. */
static bool has_suspend_key(const char *keys, size_t count) {
  return memchr(keys, CSUSP, count) || memmem(keys, count, "[122;5", 6) || memmem(keys, count, ";5;122~", 7);
}

/* Copies until the source ends. Returns the last byte. */
static char copy(int from, int to) {
  char buffer[8192];
  char last = '\n';
  for (ssize_t count; (count = read(from, buffer, sizeof buffer)) > 0;) {
    last = buffer[count - 1];
    if (from == master) {
      pthread_mutex_lock(&screen);
      follow_screens(buffer, (size_t)count);
    } else if (has_suspend_key(buffer, (size_t)count)) {
      suspend_key_time = time(NULL);
    }
    for (ssize_t done = 0, written; done < count; done += written) {
      written = write(to, buffer + done, (size_t)(count - done));
      if (written < 0) break; /* Keep reading, so that the writer is never stuck. */
    }
    if (from == master) pthread_mutex_unlock(&screen);
  }
  return last;
}

static void *relay_keyboard(void *unused) {
  /* Ctrl-D ends a line that has begun, and only then the input. */
  size_t presses = copy(0, master) == '\n' ? 1 : 2;
  return write(master, "\4\4", presses) < 0 ? NULL : unused;
}

static void *relay_screen(void *unused) {
  copy(master, 1);
  close(drained[1]);
  return unused;
}

static void take_keyboard(void) {
  if (must_restore) {
    struct termios raw = outer_mode;
    cfmakeraw(&raw);
    tcsetattr(0, TCSADRAIN, &raw);
  }
  has_keyboard = pthread_create(&keyboard, NULL, relay_keyboard, NULL) == 0;
}

static void release_keyboard(void) {
  if (has_keyboard && pthread_cancel(keyboard) == 0) pthread_join(keyboard, NULL);
  has_keyboard = false;
}

void terminal_start_relay(void) {
  take_keyboard();
  pthread_t thread;
  if (pthread_create(&thread, NULL, relay_screen, NULL) != 0) close(drained[1]);
}

bool terminal_suspend(int signal) {
  enum { KEY_SECONDS = 5, DRAIN_MICROS = 10 * 1000, DRAIN_ROUNDS = 50 };
  bool by_key = time(NULL) - suspend_key_time <= KEY_SECONDS;
  if (!following || !has_keyboard || (signal != SIGTSTP && signal != SIGSTOP) || (following == STOP_BY_KEY && !by_key)) {
    return false;
  }
  suspend_key_time = 0;
  release_keyboard();
  /* What the command wrote to leave the screen comes before the shell's prompt. */
  struct pollfd unrelayed = {.fd = master, .events = POLLIN};
  int rounds = 0;
  do usleep(DRAIN_MICROS);
  while (poll(&unrelayed, 1, 0) > 0 && ++rounds < DRAIN_ROUNDS);
  if (must_restore) tcsetattr(0, TCSANOW, &outer_mode);
  suspended = true;
  return true;
}

void terminal_resume(void) {
  if (suspended) take_keyboard();
  suspended = false;
}

/* A program draws everything anew only if the size has really changed. */
static void force_redraw(void) {
  enum { NOTICE_MICROS = 50 * 1000 };
  struct winsize size;
  if (ioctl(master, TIOCGWINSZ, &size) < 0 || size.ws_col < 2) return;
  terminal_resize(size.ws_col - 1, size.ws_row);
  usleep(NOTICE_MICROS);
  ioctl(master, TIOCSWINSZ, &size);
}

/* The alternate screen leaves the main one as it was. Nothing does that for the alternate one. */
static void lend_screen(void) {
  struct termios inner;
  bool draws = tcgetattr(master, &inner) == 0 && !(inner.c_lflag & ICANON);
  lent = alternate_screen ? OVER_LAST_LINES : draws ? ON_OTHER_SCREEN : IN_LINE;
  if (lent == OVER_LAST_LINES) dprintf(1, "\0337\033[m\033[999;1H\033[2A\033[J");
  if (lent == ON_OTHER_SCREEN) dprintf(1, "\033[?1049h\033[m\033[H\033[J");
}

void terminal_lend(bool lend) {
  if (!adopted || suspended || slave < 0 || lend == (lent != NOT_LENT)) return;
  if (lend) {
    release_keyboard();
    pthread_mutex_lock(&screen);
    lend_screen();
    /* What was typed for the command must not be taken for an answer. */
    if (must_restore) tcsetattr(0, TCSAFLUSH, &outer_mode);
    return;
  }
  if (lent == OVER_LAST_LINES) dprintf(1, "\033[999;1H\033[2A\033[J\0338");
  if (lent == ON_OTHER_SCREEN) dprintf(1, "\033[?1049l");
  take_keyboard();
  pthread_mutex_unlock(&screen);
  if (lent == OVER_LAST_LINES) force_redraw();
  lent = NOT_LENT;
}

void terminal_finish(bool drain) {
  enum { LAST_WORDS_MILLIS = 200 };
  if (master < 0) return;
  terminal_lend(false);
  /* Held until now, because reading the master fails whenever nobody has the other end open. */
  close(slave);
  slave = -1;
  struct pollfd fds[] = {{.fd = drained[0], .events = POLLIN}, {.fd = control_fd, .events = POLLIN}};
  while (poll(fds, drain ? 2 : 1, drain ? -1 : LAST_WORDS_MILLIS) > 0 && !fds[0].revents) {
    struct message message;
    int unused;
    drain = control_receive(&message, &unused) ;
  }
  if (must_restore && !suspended) tcsetattr(0, TCSANOW, &outer_mode);
}

void terminal_leave_to_jobs(void) {
  terminal_lend(false);
  release_keyboard();
  terminal_finish(false);
  must_restore = false;
}
