/*
 * Questions to the JVM. Each worker that asks has a channel and a thread of its own there, so that
 * a slow answer holds up no other. Calls that the JVM answers itself share the broker's channel.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "broker.h"

int broker_channel = -1;

struct identity {
  uint64_t device, inode, mount;
  int64_t born;
  uint32_t mode, links;
};

struct told_place {
  struct identity identity; /* of the file, or of its folder if it is absent */
  uint32_t state, marks;
  int32_t held_flags;
  uint32_t text_length; /* of the path and the aliases, which follow the question */
};

struct question {
  struct seccomp_notif call;
  uint32_t operation, flags, count, mode;
  struct told_place places[2];
};

static struct identity identity_of(const struct statx *file) {
  return (struct identity){
      .device = (uint64_t)file->stx_dev_minor << 32 | file->stx_dev_major,
      .inode = file->stx_ino,
      .mount = file->stx_mnt_id,
      .born = file->stx_mask & STATX_BTIME ? file->stx_btime.tv_sec * 1000000000 + file->stx_btime.tv_nsec : 0,
      .mode = file->stx_mode,
      .links = file->stx_nlink,
  };
}

static bool send_question(struct worker *w, int channel, enum operation operation, int attached) {
  const struct request *r = &w->request;
  uint32_t count = operation == r->operation ? (uint32_t)r->count : 0;
  struct question question = {.call = w->call, .operation = operation, .flags = r->flags, .count = count, .mode = r->mode};
  struct iovec parts[5] = {{&question, sizeof question}};
  for (uint32_t i = 0; i < count; i++) {
    struct place *place = &w->places[i];
    parts[1 + 2 * i] = (struct iovec){place->path, strlen(place->path) + 1};
    parts[2 + 2 * i] = (struct iovec){place->aliases, place->aliases_length};
    question.places[i] = (struct told_place){
        .identity = identity_of(place->state == PRESENT ? &place->status : &place->folder),
        .state = place->state,
        .marks = place->marks,
        .held_flags = place->held_flags,
        .text_length = (uint32_t)(parts[1 + 2 * i].iov_len + place->aliases_length),
    };
  }
  /* The JVM knows the caller by another id. The kernel translates that of a file's owner. */
  int files[] = {eventfd(0, EFD_CLOEXEC), attached};
  bool sent = fcntl(files[0], F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, (pid_t)w->call.pid}) == 0 &&
              send_with(channel, parts, 1 + 2 * count, files, attached < 0 ? 1 : 2);
  if (files[0] >= 0) close(files[0]);
  return sent;
}

void forward(struct worker *w, enum operation operation) {
  if (!send_question(w, broker_channel, operation, operation == OP_REACH ? w->places[0].file : -1)) {
    reply(w, -EPERM);
  }
}

static bool open_channel(struct worker *w) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) return false;
  char shorter_than_a_question = 0;
  bool sent = send_with(broker_channel, &(struct iovec){&shorter_than_a_question, 1}, 1, &ends[1], 1);
  close(ends[1]);
  if (!sent) close(ends[0]);
  w->channel = sent ? ends[0] : -1;
  return sent;
}

long ask(struct worker *w) {
  struct { int64_t result, outcome_wanted; } verdict;
  if (w->channel < 0 && !open_channel(w)) return -EPERM;
  if (!send_question(w, w->channel, w->request.operation, -1) ||
      receive_with(w->channel, &verdict, sizeof verdict, &w->socket) != sizeof verdict) {
    close(w->channel);
    w->channel = -1;
    return -EPERM;
  }
  w->outcome_wanted = verdict.outcome_wanted;
  return verdict.result;
}

void tell_outcome(struct worker *w, long result) {
  if (w->socket >= 0) close(w->socket);
  w->socket = -1;
  if (!w->outcome_wanted) return;
  w->outcome_wanted = false;
  const struct place *target = &w->places[w->request.count - 1];
  struct statx made = {0};
  if (result >= 0 && w->request.operation == OP_OPEN) {
    place_status((int)result, "", &made);
  } else if (result >= 0 && target->parent >= 0) {
    place_status(target->parent, target->last, &made);
  }
  struct { int64_t result; struct identity identity; } outcome = {result, identity_of(&made)};
  send_with(w->channel, &(struct iovec){&outcome, sizeof outcome}, 1, NULL, 0);
  /* A connect takes another channel, and must not get there before the socket is known. */
  int none;
  if (w->request.operation == OP_BIND) receive_with(w->channel, &outcome, sizeof outcome, &none);
}
