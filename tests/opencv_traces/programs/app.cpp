// An application with OpenCV's macros and the recorder's. With an argument, it has children.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <opencv2/core.hpp>
#include <opencv2/core/utils/trace.hpp>

#ifdef WITH_RECORDER
#include <traceglass.h>
#endif

static void tick() {
  CV_TRACE_FUNCTION();
  usleep(2000);
}

static void only_in_child() { CV_TRACE_FUNCTION(); }
static void only_in_parent() { CV_TRACE_FUNCTION(); }

static void work(int ticks) {
  CV_TRACE_FUNCTION();
  for (int i = 0; i < ticks; ++i) tick();
}

// Each half waits for the other, so that a worker must take one.
static void work_in_parallel() {
  CV_TRACE_REGION("rows, \"both\"");
  std::atomic<int> started(0);
  cv::setNumThreads(2);
  cv::parallel_for_({0, 2}, [&](const cv::Range&) {
    ++started;
    for (int i = 0; i < 5000 && started < 2; ++i) usleep(1000);
  });
}

int main(int count, char** arguments) {
#ifdef WITH_RECORDER
  TG_SPAN("recorder's");
#endif
  work(5);
  if (count == 1) return work_in_parallel(), 0;
  const pid_t forked = fork();
  if (forked == 0) return work(3), only_in_child(), 0;
  only_in_parent();
  waitpid(forked, nullptr, 0);
  return std::system(arguments[0]);
}
