/* Knows nothing of the recorder. It loads two plugins, nests their calls, and does it again. */
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenarios.h"

static void (*entries[2])(void (*)(void));
static pthread_barrier_t barrier;

static void inner(void) { entries[1](NULL); }

/* It exits after the plugins have gone. */
static void* outlive(void* unused) {
  inner();
  pthread_barrier_wait(&barrier);
  pthread_barrier_wait(&barrier);
  return unused;
}

int main(int argc, char** argv) {
  CHECK(argc == 3);
  pthread_barrier_init(&barrier, NULL, 2);
  for (int round = 0; round < 2; ++round) {
    void* plugins[2];
    for (int i = 0; i < 2; ++i) {
      CHECK(plugins[i] = dlopen(argv[1 + i], RTLD_NOW | RTLD_LOCAL));
      *(void**)&entries[i] = dlsym(plugins[i], "enter");
    }
    entries[0](inner);
    pthread_t thread;
    pthread_create(&thread, NULL, outlive, NULL);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < 2; ++i) {
      dlclose(plugins[i]);
      CHECK(!dlopen(argv[1 + i], RTLD_NOW | RTLD_NOLOAD));
    }
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
    int status;
    if (fork() == 0) _exit(0);
    CHECK(wait(&status) > 0 && status == 0);
  }
}
