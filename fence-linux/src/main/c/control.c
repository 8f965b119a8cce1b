/* The connection to the JVM: fixed-size messages, each with at most one descriptor. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "launcher.h"

int control_fd = 3;
uint64_t control_cookie;

union one_descriptor {
  struct cmsghdr header;
  char space[CMSG_SPACE(sizeof(int))];
};

bool control_send(struct message message, int fd) {
  union one_descriptor extra;
  struct iovec part = {.iov_base = &message, .iov_len = sizeof message};
  struct msghdr header = {.msg_iov = &part, .msg_iovlen = 1};
  if (fd >= 0) {
    memset(&extra, 0, sizeof extra);
    extra.header.cmsg_level = SOL_SOCKET;
    extra.header.cmsg_type = SCM_RIGHTS;
    extra.header.cmsg_len = CMSG_LEN(sizeof fd);
    memcpy(CMSG_DATA(&extra.header), &fd, sizeof fd);
    header.msg_control = &extra;
    header.msg_controllen = sizeof extra;
  }
  /* The filter traps sendmsg, but lets it pass with this secret in an argument that it has not. */
  return syscall(SYS_sendmsg, control_fd, &header, MSG_NOSIGNAL, control_cookie) >= 0;
}

void control_hand_over(enum message_type type, int fd) {
  if (!control_send((struct message){.type = type}, fd)) fail("hand over a descriptor");
  if (fd >= 0) close(fd);
}

bool control_receive(struct message *message, int *fd) {
  union one_descriptor extra;
  struct iovec part = {.iov_base = message, .iov_len = sizeof *message};
  struct msghdr header = {
      .msg_iov = &part, .msg_iovlen = 1, .msg_control = &extra, .msg_controllen = sizeof extra};
  *fd = -1;
  if (recvmsg(control_fd, &header, MSG_CMSG_CLOEXEC) != sizeof *message) return false;
  if (header.msg_controllen > 0) memcpy(fd, CMSG_DATA(&extra.header), sizeof *fd);
  return true;
}

void fail(const char *step) {
  struct message message = {.type = MSG_FAILED, .a = errno};
  snprintf(message.text, sizeof message.text, "%s", step);
  if (!control_send(message, -1)) leftovers_remove();
  _exit(125);
}

int must(long result, const char *step) {
  if (result < 0) fail(step);
  return (int)result;
}
