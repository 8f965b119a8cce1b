/* The sandbox's network namespace, and the sockets that the JVM needs in it. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "launcher.h"

static void write_file(const char *path, const char *text) {
  int fd = must(open(path, O_WRONLY | O_CLOEXEC), path);
  must(write(fd, text, strlen(text)), path);
  close(fd);
}

static void map_to_itself(const char *path, unsigned id) {
  char line[40];
  snprintf(line, sizeof line, "%u %u 1", id, id);
  write_file(path, line);
}

static void add_address(int fd, unsigned char alias, struct sockaddr_in address) {
  struct ifreq request = {0};
  snprintf(request.ifr_name, sizeof request.ifr_name, "lo:%u", alias);
  memcpy(&request.ifr_addr, &address, sizeof address);
  must(ioctl(fd, SIOCSIFADDR, &request), "add an address to loopback");
  address.sin_addr.s_addr = INADDR_BROADCAST;
  memcpy(&request.ifr_netmask, &address, sizeof address);
  must(ioctl(fd, SIOCSIFNETMASK, &request), "add an address to loopback");
}

/* Adds fe80::1, unless the host has no IPv6. */
static void add_link_local_address(void) {
  struct {
    struct in6_addr address;
    uint32_t prefix_length;
    int interface;
  } request = {{.s6_addr = {0xfe, 0x80, [15] = 1}}, 64, 1}; /* struct in6_ifreq */
  int fd = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (fd < 0) return;
  ioctl(fd, SIOCSIFADDR, &request);
  close(fd);
}

static void configure_loopback(void) {
  int fd = must(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "make a socket");
  struct ifreq request = {.ifr_name = "lo"};
  request.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING;
  must(ioctl(fd, SIOCSIFFLAGS, &request), "bring up loopback");
  unsigned char alias = 0;
  EACH(server, ITEM_DNS) {
    struct sockaddr_in address;
    memcpy(&address, server->data, sizeof address);
    if (ntohl(address.sin_addr.s_addr) >> 24 != IN_LOOPBACKNET) add_address(fd, alias++, address);
  }
  /* For AI_ADDRCONFIG, glibc counts a family only if it has an address beside 127.0.0.1 and ::1. */
  struct sockaddr_in second = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK + 1)};
  if (alias == 0) add_address(fd, alias, second);
  close(fd);
  add_link_local_address();
}

/* bubblewrap could make the namespace, but would leave us no right to bind port 53 in it. */
void network_unshare(void) {
  uid_t uid = geteuid();
  gid_t gid = getegid();
  must(unshare(CLONE_NEWNET | (uid == 0 ? 0 : CLONE_NEWUSER)), "make a network namespace");
  if (uid != 0) {
    write_file("/proc/self/setgroups", "deny");
    map_to_itself("/proc/self/uid_map", uid);
    map_to_itself("/proc/self/gid_map", gid);
  }
  configure_loopback();
  network_listen();
}

static int bound(int type, const void *address, const char *step) {
  int fd = must(socket(AF_INET, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), step);
  must(bind(fd, address, sizeof(struct sockaddr_in)), step);
  return fd;
}

void network_listen(void) {
  EACH(port, ITEM_PROXY_PORT) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port->value),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = bound(SOCK_STREAM, &address, "bind the proxy port");
    must(listen(fd, 4096), "listen on the proxy port");
    control_hand_over(MSG_PROXY_SOCKET, fd);
  }
  EACH(server, ITEM_DNS) {
    control_hand_over(MSG_DNS_SOCKET, bound(SOCK_DGRAM, server->data, "bind the name server"));
  }
}

void network_make_socket(int family) {
  int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  control_send((struct message){.type = MSG_SOCKET}, fd);
  if (fd >= 0) close(fd);
}
