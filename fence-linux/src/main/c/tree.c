/* Ends every descendant. We are their reaper, so each becomes our child when its parent dies. */
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher.h"

/* A child's id cannot be reused before we reap it, and neither can that of a group that it leads. */
static void kill_child(pid_t child) {
  if (child <= 1) return;
  kill(-child, SIGKILL);
  kill(child, SIGKILL);
}

static pid_t parent_and_state(pid_t pid, char *state) {
  char text[512];
  snprintf(text, sizeof text, "/proc/%d/stat", pid);
  FILE *stat = fopen(text, "re");
  if (!stat) return 0;
  text[fread(text, 1, sizeof text - 1, stat)] = '\0';
  fclose(stat);
  const char *after_name = strrchr(text, ')');
  pid_t parent = 0;
  return after_name && sscanf(after_name, ") %c %d", state, &parent) == 2 ? parent : 0;
}

static pid_t parent_of(pid_t pid) {
  char state;
  return parent_and_state(pid, &state);
}

static void kill_children(void) {
  FILE *list = fopen("/proc/thread-self/children", "re");
  if (list) {
    for (pid_t child; fscanf(list, "%d", &child) == 1;) kill_child(child);
    fclose(list);
    return;
  }
  DIR *all = opendir("/proc"); /* for kernels without CONFIG_PROC_CHILDREN */
  if (!all) return;
  for (struct dirent *entry; (entry = readdir(all));) {
    pid_t pid = atoi(entry->d_name);
    if (pid > 0 && parent_of(pid) == getpid()) kill_child(pid);
  }
  closedir(all);
}

static bool is_descendant(pid_t pid) {
  do pid = parent_of(pid);
  while (pid > 0 && pid != getpid());
  return pid > 0;
}

static size_t list_descendants(pid_t **list) {
  pid_t *found = *list = NULL;
  size_t count = 0;
  DIR *all = opendir("/proc");
  if (!all) return 0;
  for (struct dirent *entry; (entry = readdir(all));) {
    pid_t pid = atoi(entry->d_name);
    pid_t *more = pid > 0 && is_descendant(pid) ? realloc(found, (count + 1) * sizeof pid) : NULL;
    if (more) (found = more)[count++] = pid;
  }
  closedir(all);
  *list = found;
  return count;
}

/* All are listed before any is told, or what a handler starts to clean up would get TERM too. */
void tree_terminate(void) {
  pid_t *found;
  size_t count = list_descendants(&found);
  /* In order of age, so that a shell does not see its child die and go on to its next step. */
  for (size_t i = 0; i < count; i++) kill(found[i], SIGTERM);
  /* A stopped process runs no handler. */
  for (size_t i = 0; i < count; i++) kill(found[i], SIGCONT);
  free(found);
}

bool tree_lives(void) {
  pid_t pid;
  do pid = waitpid(-1, NULL, WNOHANG | __WALL);
  while (pid > 0);
  return pid == 0;
}

/*
 * A process that waits for a disk which never answers cannot end, and its children never become
 * ours. Once killed it runs no more code of its own, so it need not be waited for.
 */
static bool only_stuck_ones_are_left(void) {
  pid_t *found;
  size_t count = list_descendants(&found);
  bool stuck = true;
  for (size_t i = 0; i < count; i++) kill(found[i], SIGKILL);
  for (size_t i = 0; i < count; i++) {
    char state = 'Z';
    parent_and_state(found[i], &state);
    stuck &= state == 'D' || state == 'Z';
  }
  free(found);
  return stuck;
}

/* Also reaps the command into *status, unless it is given as 0. */
void tree_kill(pid_t command, int *status) {
  enum { PATIENT_ROUNDS = 100 };
  for (int idle_rounds = 0;; idle_rounds++) {
    int reaped_status;
    pid_t pid = waitpid(-1, &reaped_status, WNOHANG | __WALL);
    if (pid < 0 && errno == ECHILD) return;
    if (pid > 0) {
      if (pid == command) *status = reaped_status;
      idle_rounds = 0;
      continue;
    }
    if (idle_rounds > PATIENT_ROUNDS && idle_rounds % 10 == 0 && only_stuck_ones_are_left() && idle_rounds > PATIENT_ROUNDS + 10) return;
    if (getpid() == 1) {
      kill(-1, SIGKILL); /* Process 1 has a namespace to itself. */
    } else {
      kill_children();
    }
    /* Not a blocking wait: a listing can miss a child that was being handed to us. */
    sigset_t ended;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    sigtimedwait(&ended, NULL, &(struct timespec){.tv_nsec = 10 * 1000 * 1000});
  }
}
