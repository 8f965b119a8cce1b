/* The connection to the JVM: fixed-size messages, each with at most one descriptor. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "launcher.h"

int control_fd = -1;
uint64_t control_cookie;

union one_descriptor {
  struct cmsghdr header;
  char space[CMSG_SPACE(sizeof(int))];
};

void control_connect(const char *name, pid_t jvm) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  size_t length = strnlen(name, sizeof address.sun_path - 1);
  memcpy(address.sun_path + 1, name, length);
  socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
  int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  struct ucred peer;
  socklen_t peer_size = sizeof peer;
  /* Anyone can take an abstract name once the JVM has died, and a plan runs unconfined code. */
  if (fd < 0 || connect(fd, (struct sockaddr *)&address, size) < 0 ||
      getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) < 0 || peer.pid != jvm) {
    _exit(125);
  }
  control_fd = fd;
}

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
