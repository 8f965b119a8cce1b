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

union descriptors {
  struct cmsghdr header;
  char space[CMSG_SPACE(2 * sizeof(int))];
};

bool send_with(int socket, struct iovec *parts, size_t count, const int *fds, size_t fd_count) {
  union descriptors extra;
  struct msghdr header = {.msg_iov = parts, .msg_iovlen = count};
  if (fd_count > 0) {
    memset(&extra, 0, sizeof extra);
    extra.header.cmsg_level = SOL_SOCKET;
    extra.header.cmsg_type = SCM_RIGHTS;
    extra.header.cmsg_len = CMSG_LEN(fd_count * sizeof *fds);
    memcpy(CMSG_DATA(&extra.header), fds, fd_count * sizeof *fds);
    header.msg_control = &extra;
    header.msg_controllen = sizeof extra;
  }
  /* The filter traps sendmsg, but lets it pass with this secret in an argument that it has not. */
  while (syscall(SYS_sendmsg, socket, &header, MSG_NOSIGNAL, control_cookie) < 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

ssize_t receive_with(int socket, void *into, size_t size, int *fd) {
  union descriptors extra;
  struct iovec part = {.iov_base = into, .iov_len = size};
  struct msghdr header = {
      .msg_iov = &part, .msg_iovlen = 1, .msg_control = &extra, .msg_controllen = sizeof extra};
  ssize_t received;
  do received = recvmsg(socket, &header, MSG_CMSG_CLOEXEC);
  while (received < 0 && errno == EINTR);
  *fd = -1;
  if (received > 0 && header.msg_controllen > 0) memcpy(fd, CMSG_DATA(&extra.header), sizeof *fd);
  return received;
}

bool control_send(struct message message, int fd) {
  return send_with(control_fd, &(struct iovec){&message, sizeof message}, 1, &fd, fd >= 0);
}

void control_hand_over(enum message_type type, int fd) {
  if (!control_send((struct message){.type = type}, fd)) fail("hand over a descriptor");
  if (fd >= 0) close(fd);
}

bool control_receive(struct message *message, int *fd) {
  return receive_with(control_fd, message, sizeof *message, fd) == sizeof *message;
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
