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

static pid_t parent_of(pid_t pid) {
  char text[512];
  snprintf(text, sizeof text, "/proc/%d/stat", pid);
  FILE *stat = fopen(text, "re");
  if (!stat) return 0;
  text[fread(text, 1, sizeof text - 1, stat)] = '\0';
  fclose(stat);
  const char *after_name = strrchr(text, ')');
  pid_t parent = 0;
  return after_name && sscanf(after_name, ") %*c %d", &parent) == 1 ? parent : 0;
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

/* Also reaps the command into *status, unless it is given as 0. */
void tree_kill(pid_t command, int *status) {
  for (;;) {
    int reaped_status;
    pid_t pid = waitpid(-1, &reaped_status, WNOHANG | __WALL);
    if (pid < 0 && errno == ECHILD) return;
    if (pid > 0) {
      if (pid == command) *status = reaped_status;
      continue;
    }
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
