/* The caller's descriptors, beyond the standard streams, that the command gets under their own numbers. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "launcher.h"

static struct kept { int held, number; } *kept;
static size_t count;

void descriptors_receive(void) {
  const struct item *announced = plan_next(ITEM_DESCRIPTORS, NULL);
  if (!announced) return;
  if (!(kept = calloc(announced->value, sizeof *kept))) fail("allocate");
  for (; count < announced->value; count++) {
    struct message message;
    errno = EPROTO;
    if (!control_receive(&message, &kept[count].held) || message.type != MSG_DESCRIPTOR || kept[count].held < 0) {
      fail("receive a descriptor");
    }
    kept[count].number = message.a;
  }
}

int descriptors_held(size_t index) { return index < count ? kept[index].held : -1; }

void descriptors_place(void) {
  int above = 0;
  for (size_t i = 0; i < count; i++) above = kept[i].number < above ? above : kept[i].number + 1;
  for (size_t i = 0; i < count; i++) kept[i].held = must(fcntl(kept[i].held, F_DUPFD_CLOEXEC, above), "keep a descriptor");
  for (size_t i = 0; i < count; i++) {
    /* What has that number now must stay open until the exec, which the launcher learns of by its closing. */
    int moved = fcntl(kept[i].number, F_DUPFD_CLOEXEC, above);
    if (kept[i].number == control_fd) control_fd = must(moved, "keep a descriptor");
    must(dup2(kept[i].held, kept[i].number), "keep a descriptor");
  }
}

void descriptors_release(void) {
  while (count > 0) close(kept[--count].held);
}
