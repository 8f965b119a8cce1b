/*
 * Prints what the broker's table, the file given, says of each line of the input: the rights of a
 * path, with a spelling that led to it after a tab, or with a second argument whether a program is plain.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../main/c/broker.h"

void fail(const char *step) {
  perror(step);
  exit(1);
}

static unsigned rights_of(char *line) {
  static struct place place;
  strcpy(place.path, strsep(&line, "\t"));
  place.aliases_length = line ? strlen(strcpy(place.aliases, line)) + 1 : 0;
  return plain_place_rights(&place);
}

int main(int argc, char **argv) {
  static char table[1 << 16], line[PATH_MAX];
  FILE *file = argc >= 2 ? fopen(argv[1], "r") : NULL;
  if (!file) fail("open the table");
  plain_load(table, fread(table, 1, sizeof table, file));
  while (fgets(line, sizeof line, stdin)) {
    line[strcspn(line, "\n")] = '\0';
    printf("%u\n", argc > 2 ? plain_program(line) : rights_of(line));
  }
}
