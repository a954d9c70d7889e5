// record PATH BLOCKS THREADS: has easy_profiler write frames of 100 blocks, nested four deep.
#include <easy/profiler.h>

#include <string>
#include <thread>
#include <vector>

static void frame() {
  EASY_BLOCK("Frame");
  for (int system = 0; system < 3; ++system) {
    EASY_BLOCK("System", profiler::colors::Blue);
    for (int entity = 0; entity < 8; ++entity) {
      EASY_BLOCK("Entity", profiler::colors::Green);
      for (int part = 0; part < 3; ++part) {
        EASY_BLOCK("Part", profiler::colors::Amber);
      }
    }
  }
}

int main(int, char** argv) {
  const long threads = std::stol(argv[3]), frames = std::stol(argv[2]) / 100 / threads;
  EASY_PROFILER_ENABLE;
  std::vector<std::thread> running;
  for (long i = 0; i < threads; ++i) {
    running.emplace_back([frames] {
      for (long done = 0; done < frames; ++done) frame();
    });
  }
  for (std::thread& thread : running) thread.join();
  return profiler::dumpBlocksToFile(argv[1]) == 0;
}
