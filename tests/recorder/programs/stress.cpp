// Everything at once, for the sanitizers: threads come and go while another works the controls.
#include <atomic>
#include <string>
#include <thread>
#include <traceglass.hpp>
#include <vector>

void work(tg_span parent) {
  TG_THREAD("worker");
  for (int i = 0; i < 3000; ++i) {
    TG_SPAN("outer");
    {
      TG_SPAN("inner", TG_PARENT(parent), TG_ARG("i", std::to_string(i)));
    }
    {
      TG_SPAN("switched");
    }
    TG_COUNTER("i", i);
    if (i % 100 == 0) TG_FRAME("frame");
  }
}

int main(int, char** argv) {
  const std::string path = argv[1];
  std::atomic<bool> done{false};
  std::thread controls([&] {
    for (int i = 0; !done; ++i) {
      tg_configure("ring", i % 2 ? "256KB" : nullptr);
      tg_start((path + ".busy").c_str());
      tg_set_site_status("switched", i % 3 ? TG_STATUS_ON : TG_STATUS_OFF);
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      tg_configure("max_depth", i % 4 ? nullptr : "1");
      tg_snapshot((path + ".snapshot").c_str());
      tg_set_enabled(i % 5);
      tg_stop();
    }
  });
  std::vector<std::thread> workers;
  for (int i = 0; i < 12; ++i) {
    TG_SPAN("spawn");
    workers.emplace_back(work, tg_current_span());
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  for (auto& worker : workers) worker.join();
  done = true;
  controls.join();

  for (const char* setting : {"ring", "max_depth", "sites"}) tg_configure(setting, nullptr);
  traceglass::Recording recording(path.c_str());
  std::thread last(work, tg_span());
  work(tg_span());
  last.join();
}
