/* The plan: a sequence of tagged items in a file that the JVM hands over. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "launcher.h"

static const char *start;
static const char *end;

static const char *following(const struct item *item) {
  return item->data + (((size_t)item->length + 8) & ~(size_t)7);
}

void plan_load(int fd) {
  struct stat file;
  must(fstat(fd, &file), "read the plan");
  const char *data = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
  if (data == MAP_FAILED) fail("read the plan");
  const char *limit = data + file.st_size;
  for (const char *at = data; at < limit; at = following((const struct item *)at)) {
    const struct item *item = (const struct item *)at;
    size_t left = (size_t)(limit - at);
    if (left <= sizeof *item || item->length >= left - sizeof *item || item->data[item->length]) {
      errno = EPROTO;
      fail("read the plan");
    }
  }
  start = data;
  end = limit;
  EACH(cookie, ITEM_COOKIE) control_cookie = cookie->value;
}

const struct item *plan_next(enum item_tag tag, const struct item *after) {
  const char *at = after ? following(after) : start;
  for (; at < end; at = following((const struct item *)at)) {
    if (((const struct item *)at)->tag == tag) return (const struct item *)at;
  }
  return NULL;
}

char **plan_strings(enum item_tag tag, size_t before, size_t after) {
  size_t count = 0;
  EACH(item, tag) count++;
  char **strings = calloc(before + count + after + 1, sizeof *strings);
  if (!strings) fail("allocate");
  char **next = strings + before;
  EACH(item, tag) *next++ = (char *)item->data;
  return strings + before;
}
