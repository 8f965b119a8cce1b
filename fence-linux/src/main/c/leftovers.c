/*
 * The cgroups and the temp folder that the JVM made for the command. Their parent folders are opened
 * outside the sandbox, where they are writable, as a run of descriptors in the order of the plan.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "launcher.h"

enum { FIRST_FD = 64, MAX_DEPTH = 256, MAX_CGROUPS = 8 };

static const enum item_tag KINDS[] = {ITEM_CGROUP, ITEM_TEMP_FOLDER};
static int first = -1;
static int members[MAX_CGROUPS];
static size_t cgroup_count;

static const char *name_of(const struct item *folder) { return strrchr(folder->data, '/') + 1; }

int leftovers_open(void) {
  int next = FIRST_FD;
  for (size_t kind = 0; kind < 2; kind++) {
    EACH(folder, KINDS[kind]) {
      char *parent = strndup(folder->data, (size_t)(name_of(folder) - folder->data));
      int fd = must(parent ? open(parent, O_PATH | O_CLOEXEC) : -1, folder->data);
      must(dup2(fd, next++), folder->data);
      close(fd);
      free(parent);
    }
  }
  return FIRST_FD;
}

void leftovers_adopt(int first_fd) {
  int fd = first = first_fd;
  for (size_t kind = 0; kind < 2; kind++) {
    EACH(folder, KINDS[kind]) must(fcntl(fd++, F_SETFD, FD_CLOEXEC), folder->data);
  }
}

void leftovers_open_cgroups(void) {
  int parent = first;
  EACH(cgroup, ITEM_CGROUP) {
    int folder = must(openat(parent++, name_of(cgroup), O_PATH | O_CLOEXEC), "find the cgroup");
    errno = E2BIG;
    if (cgroup_count == MAX_CGROUPS) fail("open the cgroup");
    members[cgroup_count++] = must(openat(folder, "cgroup.procs", O_WRONLY | O_CLOEXEC), "open the cgroup");
    close(folder);
  }
}

void leftovers_close_cgroups(bool join) {
  for (size_t i = 0; i < cgroup_count; i++) {
    if (join) must(write(members[i], "0", 1), "join the cgroup");
    close(members[i]);
  }
}

static void remove_tree(int parent, const char *name, int depth) {
  if (unlinkat(parent, name, 0) == 0 || depth > MAX_DEPTH) return;
  int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  DIR *entries = fd < 0 ? NULL : fdopendir(fd);
  if (entries) {
    fchmod(fd, S_IRWXU);
    for (struct dirent *entry; (entry = readdir(entries));) {
      if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
        remove_tree(fd, entry->d_name, depth + 1);
      }
    }
    closedir(entries);
  }
  unlinkat(parent, name, AT_REMOVEDIR);
}

void leftovers_remove(void) {
  int parent = first;
  if (parent < 0) return;
  EACH(cgroup, ITEM_CGROUP) unlinkat(parent++, name_of(cgroup), AT_REMOVEDIR);
  EACH(folder, ITEM_TEMP_FOLDER) remove_tree(parent++, name_of(folder), 0);
}
