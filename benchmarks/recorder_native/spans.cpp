// Usage: spans flat|nested THREADS SPANS_PER_THREAD [PATH]
// Prints the wall-clock nanoseconds per span of one thread, and the peak memory in KiB.
// Without PATH, recording stays off.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "contender.hpp"

namespace {

inline void work() { asm volatile(""); }

void flat(long spans) {
  for (long i = 0; i < spans; ++i) {
    SPAN("leaf");
    work();
  }
}

// Three of every four spans have another inside.
void nested(long spans) {
  for (long i = 0; i < spans / 4; ++i) {
    SPAN("frame");
    {
      SPAN("update");
      {
        SPAN("physics");
        {
          SPAN("collide");
          work();
        }
      }
    }
  }
}

long peak_memory_kb() {
  std::ifstream status("/proc/self/status");
  std::string word;
  long kb = 0;
  while (status >> word && word != "VmHWM:") continue;
  status >> kb;
  return kb;
}

}  // namespace

int main(int argc, char** argv) {
  auto* shape = std::string(argv[1]) == "flat" ? flat : nested;
  const long spans = std::atol(argv[3]);
  const char* path = argc > 4 ? argv[4] : nullptr;
  if (path) start(path);

  std::vector<std::thread> threads(std::atoi(argv[2]));
  auto began = std::chrono::steady_clock::now();
  for (auto& thread : threads) thread = std::thread(shape, spans);
  for (auto& thread : threads) thread.join();
  std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - began;

  if (path) finish(path);
  std::printf("%f %ld\n", elapsed.count() / static_cast<double>(spans), peak_memory_kb());
}
