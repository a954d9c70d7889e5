/* `traceglass record --opencv` preloads this into every process of the run, for the builds of
 * OpenCV that have no ITT and can only write text files. It does two things:
 *
 * - It hides OPENCV_TRACE from a build that has ITT, which the collector serves at less cost.
 * - It gives each process a folder for its files, where OpenCV would have all write to the same.
 *
 * The folder's name is PID.ORIGIN.SINCE.PROGRAM: ORIGIN is CLOCK_MONOTONIC at OpenCV's time 0, and
 * lines from before OpenCV's time SINCE are those of the parent of a fork. */
#define _GNU_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum { MAX_DESCRIPTORS = 4096, NAME_BYTES = 32 };

/* By descriptor. The inode tells whether it still stands for the file. */
static struct {
  ino_t inode;
  char name[NAME_BYTES];
} files[MAX_DESCRIPTORS];

static const char main_name[] = "trace.txt";
static char root[PATH_MAX / 2], folder[PATH_MAX - 2 * NAME_BYTES];
static long long origin, search_start, search_end;
static __thread size_t inherited_bytes;

/* Not through dlsym, which may allocate: allocators read their settings with getenv. */
static char* variable(const char* name) {
  size_t size = strlen(name);
  for (char** entry = environ; entry && *entry; ++entry) {
    if (strncmp(*entry, name, size) == 0 && (*entry)[size] == '=') return *entry + size + 1;
  }
  return NULL;
}

/* Returns 1 for the library that holds `address` if its OpenCV has ITT, and 2 if not. ITT's own
 * texts would not tell: a program that links OpenCV in may have them from TBB or our recorder. */
static int look_for_itt(struct dl_phdr_info* library, size_t size, void* address) {
  static const char sign[] = "OPENCV_TRACE_ITT_ENABLE";
  int is_caller = 0;
  (void)size;
  for (int i = 0; i < library->dlpi_phnum; ++i) {
    const ElfW(Phdr)* part = &library->dlpi_phdr[i];
    is_caller |= part->p_type == PT_LOAD &&
                 (uintptr_t)address - (library->dlpi_addr + part->p_vaddr) < part->p_memsz;
  }
  /* Backwards, because constants come after the code, which is larger. */
  for (int i = library->dlpi_phnum - 1; is_caller && i >= 0; --i) {
    const ElfW(Phdr)* part = &library->dlpi_phdr[i];
    if (part->p_type == PT_LOAD && (part->p_flags & (PF_R | PF_W)) == PF_R &&
        memmem((void*)(library->dlpi_addr + part->p_vaddr), part->p_filesz, sign, sizeof sign - 1))
      return 1;
  }
  return is_caller ? 2 : 0;
}

static int prefers_itt(void) {
  const char* value = variable("TRACEGLASS_OPENCV_PREFER_ITT");
  return value && *value == '1';
}

static long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

EXPORTED char* getenv(const char* name) {
  if (strcmp(name, "OPENCV_TRACE") != 0 || !prefers_itt()) return variable(name);
  search_start = now();
  int has_itt = dl_iterate_phdr(look_for_itt, __builtin_return_address(0)) == 1;
  search_end = now();
  return has_itt ? NULL : variable(name);
}

/* OpenCV starts its clock, reads OPENCV_TRACE unless an older release already has, and opens the
 * main file. */
static long long when_clock_started(void) {
  long long time = now();
  return time - search_end < 10000000 ? time - (search_end - search_start) : time;
}

static void make_folder(long long since) {
  snprintf(folder, sizeof folder, "%s/%d.%lld.%lld.%.100s", root, getpid(), origin, since,
           program_invocation_short_name);
  mkdir(folder, 0700);
}

static const char* path_in_folder(char* path, const char* name) {
  snprintf(path, PATH_MAX, "%s/%.*s", folder, NAME_BYTES, name);
  return path;
}

static void remember(int fd, const char* name) {
  struct stat status;
  if (fd >= MAX_DESCRIPTORS || fstat(fd, &status) != 0) return;
  files[fd].inode = status.st_ino;
  if (name != files[fd].name) snprintf(files[fd].name, NAME_BYTES, "%s", name);
}

/* The parent goes on adding locations, under numbers that the child will give to others. */
static void before_fork(void) {
  char path[PATH_MAX];
  struct stat status;
  int saved = errno;
  inherited_bytes = stat(path_in_folder(path, main_name), &status) == 0 ? status.st_size : 0;
  errno = saved;
}

/* The child's streams go on in files of its own. It has inherited the numbers of the locations, so
 * its main file starts as a copy. */
static void after_fork_in_child(void) {
  char path[PATH_MAX];
  int saved = errno, locations = open(path_in_folder(path, main_name), O_RDONLY | O_CLOEXEC);
  make_folder(now() - origin);
  for (int fd = 0; fd < MAX_DESCRIPTORS; ++fd) {
    struct stat status;
    if (!files[fd].inode || fstat(fd, &status) != 0 || status.st_ino != files[fd].inode) continue;
    int own = open(path_in_folder(path, files[fd].name), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (own < 0) continue;
    if (strcmp(files[fd].name, main_name) == 0) sendfile(own, locations, NULL, inherited_bytes);
    dup2(own, fd);
    close(own);
    remember(fd, files[fd].name);
  }
  if (locations >= 0) close(locations);
  errno = saved;
}

typedef FILE* (*Opener)(const char* path, const char* mode);
static Opener real_fopen, real_fopen64;

/* Once, and early: dlsym clears what dlerror has to tell, and waits for any dlopen in progress. */
static __attribute__((constructor)) void find_openers(void) {
  if (real_fopen) return;
  *(void**)&real_fopen64 = dlsym(RTLD_NEXT, "fopen64");
  *(void**)&real_fopen = dlsym(RTLD_NEXT, "fopen");
}

static FILE* open_file(Opener real, const char* path, const char* mode) {
  const char* shared = path && mode && *mode == 'w' ? variable("TRACEGLASS_OPENCV_FOLDER") : NULL;
  size_t size = shared ? strlen(shared) : 0;
  if (!size || size >= sizeof root || strncmp(path, shared, size) != 0 || path[size] != '/')
    return real(path, mode);

  const char* name = path + size + 1;
  if (strcmp(name, main_name) == 0) {
    if (!origin) pthread_atfork(before_fork, NULL, after_fork_in_child);
    origin = when_clock_started();
    memcpy(root, shared, size + 1);
    make_folder(0);
  }
  char own[PATH_MAX];
  FILE* file = real(origin ? path_in_folder(own, name) : path, mode);
  if (file) remember(fileno(file), name);
  return file;
}

/* Another library's constructor may come before ours. */
EXPORTED FILE* fopen(const char* path, const char* mode) {
  find_openers();
  return open_file(real_fopen, path, mode);
}

EXPORTED FILE* fopen64(const char* path, const char* mode) {
  find_openers();
  return open_file(real_fopen64, path, mode);
}
