/*
 * The least that a seccomp supervisor can cost: it receives the calls that a sandbox would trap, and
 * lets each go on without a look at it. Usage: passer reads|writes PROGRAM [ARGUMENT...]
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stddef.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Spelt out, because the build machine's headers may be older than the kernel. */
#define IOCTL_NOTIF_SET_FLAGS 0x40082104
enum { NOTIF_SYNC_WAKE_UP = 1 };

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(verdict) BPF_STMT(BPF_RET | BPF_K, verdict)
#define RETURN_IF(test, value, verdict) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, 1), RETURN(verdict)
#define RETURN_UNLESS(test, value, verdict) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 1, 0), RETURN(verdict)
#define TRAP(call) RETURN_IF(BPF_JEQ, SYS_##call, SECCOMP_RET_USER_NOTIF)

static int listener;
static sem_t installed;

static void *pass(void *unused) {
  sem_wait(&installed);
  ioctl(listener, IOCTL_NOTIF_SET_FLAGS, NOTIF_SYNC_WAKE_UP);
  for (;;) {
    struct seccomp_notif call = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0) continue;
    struct seccomp_notif_resp answer = {.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
  }
  return unused;
}

int main(int argc, char **argv) {
  if (argc < 3) return 2;
  unsigned for_reads = strcmp(argv[1], "reads") == 0 ? SECCOMP_RET_USER_NOTIF : SECCOMP_RET_ALLOW;
  struct sock_filter steps[] = {
      LOAD(nr),
      TRAP(mkdirat), TRAP(unlinkat), TRAP(utimensat), TRAP(fchmod), TRAP(fchmodat),
      RETURN_UNLESS(BPF_JEQ, SYS_openat, SECCOMP_RET_ALLOW),
      LOAD(args[2]),
      RETURN_IF(BPF_JSET, O_ACCMODE | O_CREAT | O_TRUNC, SECCOMP_RET_USER_NOTIF),
      RETURN(for_reads),
  };
  struct sock_fprog filter = {.len = sizeof steps / sizeof *steps, .filter = steps};
  pthread_t supervisor;
  sem_init(&installed, 0, 0);
  pthread_create(&supervisor, NULL, pass, NULL);
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  unsigned flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
  if ((listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter)) < 0) err(1, "seccomp");
  sem_post(&installed);
  if (fork() == 0) {
    execvp(argv[2], argv + 2);
    err(1, "%s", argv[2]);
  }
  int status;
  return wait(&status) < 0 || status != 0;
}
