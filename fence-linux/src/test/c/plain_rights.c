/* Prints the rights that the broker's table, the file given, has for each line of the input. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../main/c/broker.h"

void fail(const char *step) {
  perror(step);
  exit(1);
}

int main(int argc, char **argv) {
  static char table[1 << 16], line[PATH_MAX];
  FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
  if (!file) fail("open the table");
  plain_load(table, fread(table, 1, sizeof table, file));
  while (fgets(line, sizeof line, stdin)) {
    line[strcspn(line, "\n")] = '\0';
    printf("%u\n", plain_rights(line));
  }
}
