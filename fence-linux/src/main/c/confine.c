/* The steps that the command's own process takes before it executes the program. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "broker.h"

/* Spelt out, because the build machine's headers may be older than the kernel. */
enum {
  NR_CLOSE_RANGE = 436,
  NR_LANDLOCK_CREATE_RULESET = 444,
  NR_LANDLOCK_ADD_RULE = 445,
  NR_LANDLOCK_RESTRICT_SELF = 446,
  CLOSE_RANGE_ON_EXEC = 4,
  RULE_PATH_BENEATH = 1,
  ACCESS_FS_WRITE_FILE = 1 << 1,
  ACCESS_FS_READ_FILE = 1 << 2,
  ACCESS_FS_READS = 1 << 0 | 1 << 2 | 1 << 3,
  ACCESS_FS_TRUNCATE = 1 << 14,
  SET_MODE_FILTER = 1,
  FILTER_FLAG_SPEC_ALLOW = 1 << 2,
  FILTER_FLAG_NEW_LISTENER = 1 << 3,
  FILTER_FLAG_WAIT_KILLABLE_RECV = 1 << 5,
};

struct __attribute__((packed)) path_beneath {
  uint64_t allowed_access;
  int32_t parent_fd;
};

void confine_close_inherited(void) {
  if (syscall(NR_CLOSE_RANGE, control_fd + 1, ~0u, 0) == 0) return;
  DIR *open_files = opendir("/proc/self/fd"); /* An older container profile refuses that call. */
  if (!open_files) fail("list the inherited descriptors");
  for (struct dirent *entry; (entry = readdir(open_files));) {
    int fd = atoi(entry->d_name);
    if (fd > control_fd && fd != dirfd(open_files)) close(fd);
  }
  closedir(open_files);
}

/* Root owns the host's /dev/null, and could chmod it. Writing to a device ignores this flag. */
void confine_seal_devices(void) {
  EACH(device, ITEM_READ_ONLY) {
    must(mount(NULL, device->data, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID, NULL),
         "make a device's metadata read-only");
  }
}

void confine_drop_capabilities(void) {
  const struct item *kept = plan_next(ITEM_CAPABILITIES, NULL);
  uint32_t mask = kept ? (uint32_t)kept->value : 0;
  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct held[2] = {{0}};
  must(syscall(SYS_capget, &header, held), "read the capabilities");
  if (held[0].effective & (1u << CAP_SETPCAP)) {
    for (unsigned cap = 0; cap < 64; cap++) {
      if (!((uint64_t)mask >> cap & 1) && prctl(PR_CAPBSET_DROP, cap) < 0) break;
    }
  }
  mask &= held[0].permitted;
  struct __user_cap_data_struct left[2] = {{.effective = mask, .permitted = mask}};
  must(syscall(SYS_capset, &header, left), "drop the capabilities");
  /* Without this, root would regain its bounding set at the next exec. */
  must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "forbid new privileges");
}

/*
 * The broker has one ruleset, and the command a second inside it. So the broker can read the
 * command's memory, while the command can neither trace nor signal the broker.
 */
static int broker_rules = -1, command_rules = -1;
static uint64_t command_rights;

static long add_rule(int ruleset, int fd, uint64_t access) {
  struct path_beneath rule = {.allowed_access = access, .parent_fd = fd};
  return access ? syscall(NR_LANDLOCK_ADD_RULE, ruleset, RULE_PATH_BENEATH, &rule, 0) : 0;
}

static long grant(int fd, uint64_t access, bool to_command) {
  long result = add_rule(broker_rules, fd, access);
  return result == 0 && to_command ? add_rule(command_rules, fd, access & command_rights) : result;
}

/* Lets /dev/stdout and its kin be opened again, for no more than they are open for. */
static void allow_streams(uint64_t file_rights) {
  for (int i = 0, fd; (fd = i < 3 ? terminal_stream(i) : descriptors_held((size_t)i - 3)) >= 0; i++) {
    struct stat file;
    if (fstat(fd, &file) < 0 || S_ISDIR(file.st_mode)) continue;
    int mode = fcntl(fd, F_GETFL) & O_ACCMODE;
    uint64_t access = (mode == O_WRONLY ? 0 : ACCESS_FS_READ_FILE) |
                      (mode == O_RDONLY ? 0 : ACCESS_FS_WRITE_FILE | ACCESS_FS_TRUNCATE);
    grant(fd, access & file_rights, true); /* A pipe takes no rule, and needs none. */
  }
}

static void allow_path(const struct item *path, uint64_t file_rights) {
  /* A path that has gone, or has become a symlink, is left ungranted. */
  int fd = open(path->data, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  struct stat file;
  if (fd < 0) return;
  must(fstat(fd, &file), path->data);
  uint64_t access = S_ISDIR(file.st_mode) ? path->value : path->value & file_rights;
  if (!S_ISLNK(file.st_mode) && grant(fd, access, path->tag == ITEM_LANDLOCK_PATH) < 0 && errno != EBADFD) {
    fail(path->data);
  }
  close(fd);
}

static int make_ruleset(const struct item *attributes) {
  return must(syscall(NR_LANDLOCK_CREATE_RULESET, attributes->data, attributes->length, 0),
              "make the Landlock ruleset");
}

static void enforce(int ruleset) {
  must(syscall(NR_LANDLOCK_RESTRICT_SELF, ruleset, 0), "apply Landlock");
  close(ruleset);
}

void confine_broker(void) {
  leftovers_open_cgroups();
  EACH(layer, ITEM_COMMAND_LANDLOCK) {
    command_rules = make_ruleset(layer);
    command_rights = *(const uint64_t *)layer->data & ACCESS_FS_READS;
    int root = must(open("/", O_PATH | O_CLOEXEC), "open the root");
    must(add_rule(command_rules, root, layer->value), "make the Landlock ruleset");
    close(root);
  }
  EACH(attributes, ITEM_LANDLOCK) {
    broker_rules = make_ruleset(attributes);
    EACH(path, ITEM_LANDLOCK_PATH) allow_path(path, attributes->value);
    EACH(path, ITEM_BROKER_PATH) allow_path(path, attributes->value);
    allow_streams(attributes->value);
    enforce(broker_rules);
  }
}

void confine_release(void) {
  leftovers_close_cgroups(false);
  if (command_rules >= 0) close(command_rules);
}

/* Gives the listener to the broker, and returns it. */
static int install_filter(const struct item *filter, int broker) {
  struct sock_fprog program = {.len = (unsigned short)(filter->length / sizeof(struct sock_filter)),
                               .filter = (struct sock_filter *)filter->data};
  unsigned flags = FILTER_FLAG_SPEC_ALLOW;
  const struct item *mode = plan_next(ITEM_BROKER, NULL);
  if (!mode) {
    must(syscall(SYS_seccomp, SET_MODE_FILTER, flags, &program), "install the seccomp filter");
    return -1;
  }
  flags |= FILTER_FLAG_NEW_LISTENER;
  struct message message = {.a = (int32_t)(mode->value & INTERRUPTIBLE)};
  long fd = syscall(SYS_seccomp, SET_MODE_FILTER, flags | (message.a ? 0 : FILTER_FLAG_WAIT_KILLABLE_RECV), &program);
  if (fd < 0 && errno == EINVAL) {
    message.a = INTERRUPTIBLE;
    fd = syscall(SYS_seccomp, SET_MODE_FILTER, flags, &program);
  }
  int listener = must(fd, "install the seccomp listener");
  if (!send_with(broker, &(struct iovec){&message, sizeof message}, 1, &listener, 1)) fail("start the broker");
  return listener;
}

static void reset_signals(void) {
  sigset_t none;
  sigemptyset(&none);
  for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
  must(sigprocmask(SIG_SETMASK, &none, NULL), "unblock signals");
}

void confine_and_exec(int broker) {
  const struct item *program = plan_next(ITEM_PROGRAM, NULL);
  const struct item *filter = plan_next(ITEM_FILTER, NULL);
  errno = EPROTO;
  if (!program || !filter) fail("read the plan");
  char **argv = plan_strings(ITEM_ARG, 1, 0);
  char **envp = plan_strings(ITEM_ENV, 0, 0);

  terminal_attach();
  leftovers_close_cgroups(true);
  reset_signals();
  syscall(NR_CLOSE_RANGE, 3, ~0u, CLOSE_RANGE_ON_EXEC); /* Ours are marked already. */
  EACH(directory, ITEM_DIRECTORY) must(chdir(directory->data), "enter the working directory");
  EACH(limit, ITEM_RLIMIT) {
    must(setrlimit((int)limit->value, (const struct rlimit *)limit->data), "set a limit");
  }
  if (command_rules >= 0) enforce(command_rules);
  control_hand_over(MSG_COMMAND, install_filter(filter, broker));
  descriptors_place();
  /* The broker reads the exec's arguments from our memory. Until now no other process could. */
  must(prctl(PR_SET_DUMPABLE, 1), "become dumpable");

  execve(program->data, argv, envp);
  if (errno == ENOEXEC) { /* a script with no #! line, which execvp would run too */
    argv[0] = (char *)program->data;
    argv[-1] = "/bin/sh";
    execve(argv[-1], argv - 1, envp);
  }
  fail("execute");
}
