/*
 * Feeds plan.c damaged plans for some seconds, under AddressSanitizer. A plan is refused, or each
 * of its items lies within it and ends in NUL. GCC has no libFuzzer, so the damage is random.
 *
 * Usage: plan_fuzzer SECONDS
 */
#include <assert.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* A heap block of the exact size, since the sanitizer cannot see a read past a file's mapping. */
static char *plan;
#define mmap(...) ((void)fd, (void *)plan)
#include "../../main/c/plan.c"

uint64_t control_cookie;
static jmp_buf refused;

void fail(const char *step) {
  assert(*step);
  longjmp(refused, 1);
}

int must(long result, const char *step) {
  if (result < 0) fail(step);
  return (int)result;
}

static size_t make_plan(char *out) {
  size_t size = 0;
  for (int left = 1 + rand() % 8; left > 0; left--) {
    struct item item = {.tag = 1 + rand() % ITEM_ADOPT_TERMINAL, .length = rand() % 40};
    memcpy(out + size, &item, sizeof item);
    memset(out + size + sizeof item, 'x', item.length);
    size += sizeof item + ((item.length + 8) & ~7u);
  }
  for (int left = rand() % 4; left > 0; left--) {
    size_t at = rand() % size;
    if (rand() % 4) {
      out[at] = (char)rand();
    } else {
      memset(out + (at & ~3u), rand() % 2 ? 0xff : 0, 4);
    }
  }
  return rand() % 2 ? size : 1 + rand() % size;
}

static bool accepts(int fd, size_t size) {
  assert(ftruncate(fd, (off_t)size) == 0);
  if (setjmp(refused)) return false;
  plan_load(fd);
  for (int tag = 1; tag <= ITEM_ADOPT_TERMINAL; tag++) {
    char **strings = plan_strings(tag, 1, 1);
    char **next = strings;
    EACH(item, tag) assert(*next++ == item->data && strlen(item->data) <= item->length);
    assert(!*next);
    free(strings - 1);
  }
  return true;
}

int main(int argc, char **argv) {
  assert(argc == 2);
  int fd = memfd_create("plan", 0);
  long runs = 0;
  long accepted = 0;
  for (time_t deadline = time(NULL) + atoi(argv[1]); time(NULL) < deadline; runs++) {
    char whole[1024] = {0};
    size_t size = make_plan(whole);
    plan = memcpy(malloc(size), whole, size);
    accepted += accepts(fd, size);
    free(plan);
  }
  assert(accepted > 0 && accepted < runs);
  printf("Done %ld runs in %s second(s), %ld accepted\n", runs, argv[1], accepted);
}
