/*
 * The table of paths and programs that are plainly allowed, which PlainPaths.java derives from the
 * rules. It refuses nothing: about any other the JVM is asked. So it may err only towards asking, and
 * it does for every name that some disk could take for another.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "broker.h"

/* An entry is a kind, a byte of rights and two strings. */
enum kind {
  ZONE = 1,  /* A path has these rights, down to the next zone. */
  LAST_NAME, /* A path whose last name fits the text loses these rights. */
  ANY_NAME,  /* So does a path below the second string, if any name or run of names below that fits. */
  PROGRAM,   /* An exec is asked about if a name of the program fits the text. */
};
enum { AT_START = 0x40, AT_END = 0x80 }; /* beside the rights: where in a name the text must be */

struct entry {
  enum kind kind;
  unsigned rights;
  const char *text, *base;
  size_t length, base_length;
  const struct entry *next; /* in its chain of names */
};

/* Whole names are chained by the length of the first. Chain 0 has the texts that are parts of names. */
enum { CHAINS = 32 };

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static char *strings;
static struct entry *zones, *names;
static const struct entry *chains[CHAINS], *programs;
static size_t zone_mask;

static size_t chain_for(size_t length) { return 1 + length % (CHAINS - 1); }

static bool is_whole(const struct entry *entry) { return (entry->rights & AT_START) && (entry->rights & AT_END); }

static uint32_t hash_more(uint32_t hash, char c) { return (hash ^ (uint8_t)(c | 0x20)) * 16777619; }

static const char *parse(const char *at, struct entry *entry) {
  entry->kind = (enum kind)at[0];
  entry->rights = (uint8_t)at[1];
  entry->length = strlen(entry->text = at + 2);
  entry->base_length = strlen(entry->base = entry->text + entry->length + 1);
  return entry->base + entry->base_length + 1;
}

void plain_load(const char *table, size_t size) {
  pthread_rwlock_wrlock(&lock);
  free(strings);
  free(zones);
  free(names);
  if (!(strings = calloc(1, size + 4))) fail("allocate");
  memcpy(strings, table, size);
  struct entry entry;
  size_t count = 1;
  for (const char *at = strings; at < strings + size; at = parse(at, &entry)) count++;
  for (zone_mask = 1; zone_mask < 2 * count;) zone_mask = zone_mask * 2 + 1;
  zones = calloc(zone_mask + 1, sizeof *zones);
  names = calloc(count, sizeof *names);
  if (!zones || !names) fail("allocate");
  memset(chains, 0, sizeof chains);
  programs = NULL;
  struct entry *name = names;
  for (const char *at = strings; at < strings + size;) {
    at = parse(at, &entry);
    if (entry.kind != ZONE) {
      const struct entry **chain = entry.kind == PROGRAM ? &programs : &chains[is_whole(&entry) ? chain_for(strcspn(entry.text, "/")) : 0];
      entry.next = *chain;
      *name = entry;
      *chain = name++;
      continue;
    }
    uint32_t hash = 0;
    for (size_t i = 0; i < entry.length; i++) hash = hash_more(hash, entry.text[i]);
    while (zones[hash & zone_mask].kind) hash++;
    zones[hash & zone_mask] = entry;
  }
  pthread_rwlock_unlock(&lock);
}

/* Also tells how much of the path the zone has vouched for. */
static unsigned zone_rights(const char *path, size_t *known) {
  unsigned rights = 0;
  uint32_t hash = 0;
  for (size_t length = 1; path[length - 1]; length++) {
    hash = hash_more(hash, path[length - 1]);
    if (length > 1 && path[length] && path[length] != '/') continue;
    for (uint32_t slot = hash; zones[slot & zone_mask].kind; slot++) {
      const struct entry *zone = &zones[slot & zone_mask];
      if (zone->length != length || strncasecmp(zone->text, path, length) != 0) continue;
      if (memcmp(zone->text, path, length) != 0) return 0;
      rights = zone->rights;
      *known = length;
    }
  }
  return rights;
}

static bool fits(const struct entry *entry, const char *name, size_t length) {
  if (is_whole(entry)) {
    return strncasecmp(name, entry->text, entry->length) == 0 && (!name[entry->length] || name[entry->length] == '/');
  }
  if (length < entry->length) return false;
  size_t first = entry->rights & AT_END ? length - entry->length : 0;
  size_t last = entry->rights & AT_START ? 0 : length - entry->length;
  for (size_t at = first; at <= last; at++) {
    if (strncasecmp(name + at, entry->text, entry->length) == 0) return true;
  }
  return false;
}

static unsigned rights_lost_by_name(const struct entry *entry, const char *path, const char *name, size_t length) {
  unsigned lost = 0;
  for (; entry; entry = entry->next) {
    if (entry->kind == LAST_NAME && name[length]) continue;
    if ((size_t)(name - path) > entry->base_length && fits(entry, name, length) &&
        strncasecmp(path, entry->base, entry->base_length) == 0) {
      lost |= entry->rights;
    }
  }
  return lost;
}

static unsigned rights_lost_by_names(const char *path) {
  unsigned lost = 0;
  for (const char *name = path + 1; *name;) {
    size_t length = strcspn(name, "/");
    lost |= rights_lost_by_name(chains[0], path, name, length);
    lost |= rights_lost_by_name(chains[chain_for(length)], path, name, length);
    name += length + (name[length] == '/');
  }
  return lost;
}

static bool is_ascii(const char *text) {
  while (*text && isascii(*text)) text++;
  return !*text;
}

bool is_normal(const char *path) { return !strstr(path, "//") && !strstr(path, "/./") && !strstr(path, "/.."); }

unsigned plain_rights(const char *path) {
  pthread_rwlock_rdlock(&lock);
  size_t known = 0;
  unsigned rights = zone_rights(path, &known);
  rights &= is_ascii(path + known) ? ~rights_lost_by_names(path) : READ_BY_BROKER;
  pthread_rwlock_unlock(&lock);
  return rights;
}

unsigned plain_place_rights(const struct place *place) {
  if (place->path[0] != '/') return MAY_READ | MAY_WRITE | MAY_CHANGE; /* None of the host's files. */
  if (place->marks & (FOREIGN | UNLINKED)) return 0;
  unsigned rights = plain_rights(place->path);
  pthread_rwlock_rdlock(&lock);
  for (size_t at = 0; at < place->aliases_length; at += strlen(place->aliases + at) + 1) {
    const char *alias = place->aliases + at;
    rights &= is_ascii(alias) && is_normal(alias) ? ~rights_lost_by_names(alias) : READ_BY_BROKER;
  }
  pthread_rwlock_unlock(&lock);
  return rights;
}

bool plain_program(const char *path) {
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  size_t length = strlen(name);
  pthread_rwlock_rdlock(&lock);
  const struct entry *entry = programs;
  while (entry && !fits(entry, name, length)) entry = entry->next;
  pthread_rwlock_unlock(&lock);
  return length > 0 && !entry;
}
