/* Opens the files below "tree" from several threads. Usage: opener THREADS OPENS r|w */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static long threads, opens;
static int flags;

static void *run(void *first) {
  for (long i = (long)first; i < opens; i += threads) {
    char path[64];
    snprintf(path, sizeof path, "tree/d%ld/f%ld.txt", i % 5000 / 50, i % 5000);
    int fd = open(path, flags);
    if (fd < 0) exit(1);
    close(fd);
  }
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t all[64];
  if (argc != 4) return 2;
  threads = atol(argv[1]);
  opens = atol(argv[2]);
  flags = argv[3][0] == 'w' ? O_WRONLY : O_RDONLY;
  for (long i = 0; i < threads; i++) pthread_create(&all[i], NULL, run, (void *)i);
  for (long i = 0; i < threads; i++) pthread_join(all[i], NULL);
}
