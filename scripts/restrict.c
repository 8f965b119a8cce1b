/*
 * Runs a program on what looks like a less generous host, for the tests.
 *
 *   restrict docker PROGRAM...    refuses what default Docker refuses and a sandbox might want
 *   restrict listener PROGRAM...  holds the one seccomp listener that a process tree can have
 */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAMESPACES \
  (CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET)

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define FAIL(error) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (error))
#define REFUSE(call, error) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), FAIL(error)
#define ALLOW_UNLESS(call) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 1, 0), ALLOW
#define REFUSE_BITS(bits, error) BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, bits, 0, 1), FAIL(error)
#define INSTALL(filter, flags) install(filter, sizeof filter / sizeof *filter, flags)

static struct sock_filter docker[] = {
    LOAD(nr),
    REFUSE(unshare, EPERM),
    REFUSE(setns, EPERM),
    REFUSE(mount, EPERM),
    REFUSE(pidfd_getfd, EPERM),
    REFUSE(clone3, ENOSYS),
    ALLOW_UNLESS(clone),
    LOAD(args[0]),
    REFUSE_BITS(NAMESPACES, EPERM),
    ALLOW,
};

static struct sock_filter everything[] = {ALLOW};

static void die(const char *step) {
  perror(step);
  exit(125);
}

static void install(struct sock_filter *filter, unsigned short length, unsigned flags) {
  struct sock_fprog program = {length, filter};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0) die("no_new_privs");
  if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program) < 0) die("seccomp");
}

/* Root in a container has neither SYS_ADMIN nor SYS_PTRACE. */
static void keep_docker_capabilities(void) {
  const unsigned long long kept =
      1ULL << CAP_CHOWN | 1ULL << CAP_DAC_OVERRIDE | 1ULL << CAP_FOWNER | 1ULL << CAP_FSETID |
      1ULL << CAP_KILL | 1ULL << CAP_SETGID | 1ULL << CAP_SETUID | 1ULL << CAP_SETPCAP |
      1ULL << CAP_NET_BIND_SERVICE | 1ULL << CAP_NET_RAW | 1ULL << CAP_SYS_CHROOT |
      1ULL << CAP_MKNOD | 1ULL << CAP_AUDIT_WRITE | 1ULL << CAP_SETFCAP;
  for (int capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; capability++) {
    if (!(kept >> capability & 1) && prctl(PR_CAPBSET_DROP, capability) < 0) die("capabilities");
  }
}

/* A listener counts only while its descriptor is open, so a parent stays behind with it. */
static void return_in_child(void) {
  pid_t child = fork();
  if (child < 0) die("fork");
  if (child == 0) return;
  int status;
  if (waitpid(child, &status, 0) < 0) die("waitpid");
  exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

int main(int argc, char **argv) {
  if (argc > 2 && strcmp(argv[1], "docker") == 0) {
    if (geteuid() == 0) keep_docker_capabilities();
    INSTALL(docker, 0);
  } else if (argc > 2 && strcmp(argv[1], "listener") == 0) {
    INSTALL(everything, SECCOMP_FILTER_FLAG_NEW_LISTENER);
    return_in_child();
  } else {
    fputs("usage: restrict (docker | listener) PROGRAM [ARGUMENT...]\n", stderr);
    return 125;
  }
  execvp(argv[2], argv + 2);
  die(argv[2]);
}
