/* Lets one program hold several scenarios, chosen by its first argument. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
#define SCENARIO(name) \
  if (argc > 1 && strcmp(argv[1], #name) == 0) return name(argv + 2), 0

/* Tells the test that a step is done, and waits for its answer. */
static inline void wait_for_test(void) {
  puts("ready");
  fflush(stdout);
  getchar();
}
