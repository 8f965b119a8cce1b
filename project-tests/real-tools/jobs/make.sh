# shellcheck shell=bash
# job: make with gcc, in parallel, and AddressSanitizer
# template: code
# tools: make gcc
# fast: yes

prepare() {
  put a.c 'int main(void) { return 0; }'
  put leak.c '#include <stdlib.h>' 'int main(void) { for (int i = 0; i < 9; i++) malloc(7); }'
  put Makefile 'CFLAGS = -w -fsanitize=address' 'all: a leak'
}

job() {
  make -s -j2
  ./a
  ./leak 2>&1 | grep -o 'detected memory leaks'
}
