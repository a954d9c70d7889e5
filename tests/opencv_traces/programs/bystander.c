/* Prints what the preloaded library must leave as it is. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/* As in a program that links in both TBB and an OpenCV that has no ITT. */
const char of_another_library[] = "INTEL_LIBITTNOTIFY64";

int main(void) {
  dlopen("/no/such/library.so", RTLD_NOW);
  FILE* file = fopen("/dev/null", "r");
  printf("%d %d %d\n", file != NULL, dlerror() != NULL, getenv("OPENCV_TRACE") != NULL);
}
