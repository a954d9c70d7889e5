// Written as for easy_profiler. Runs the scene argv[1], whose dumps go to argv[2] and argv[3].
#include <easy/arbitrary_value.h>
#include <easy/profiler.h>
#include <easy/reader.h>

#include <chrono>
#include <iostream>
#include <thread>

namespace {

char** paths;

void dump(int number = 0) { std::cout << profiler::dumpBlocksToFile(paths[number]) << std::endl; }

void nap(int ms) { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); }

struct Actor {
  char name[8];
  void act() const { EASY_BLOCK(name); }
};

void function() { EASY_FUNCTION(); }

void names() {
  EASY_PROFILER_ENABLE;
  function();
  const Actor actors[] = {{"ann"}, {"bob"}};
  for (const Actor& actor : actors) {
    actor.act();
    EASY_BLOCK("made " + std::string(actor.name));
    EASY_BLOCK(EASY_CONST_NAME(actor.name))
    EASY_EVENT(&actor.name[1]);
  }
  // clang-format off
  { EASY_BLOCK("red", profiler::ON, 1.5, profiler::colors::Red); EASY_BLOCK("argb", 0x80102030); }
  // clang-format on
  dump();
}

void descend(int levels) {
  EASY_BLOCK("level");
  if (levels > 1) descend(levels - 1);
}

void ends() {
  EASY_END_BLOCK;
  EASY_BLOCK("before");
  EASY_START_CAPTURE;
  {
    EASY_BLOCK("outer");
    {
      EASY_BLOCK("early");
      EASY_END_BLOCK;
      EASY_BLOCK("next");
    }
    {
      EASY_NONSCOPED_BLOCK(std::string("loose"));
    }
    {
      EASY_BLOCK("inside");
    }
    EASY_END_BLOCK;
    {
      EASY_BLOCK("short");
      EASY_NONSCOPED_BLOCK("outliving");
    }
    EASY_END_BLOCK;
    EASY_BLOCK("last");
  }
  descend(300);
  dump();
}

void statuses() {
  using namespace profiler;
  setEnabled(true);
  for (auto status : {OFF, ON, OFF_RECURSIVE, ON_WITHOUT_CHILDREN, FORCE_ON_WITHOUT_CHILDREN}) {
    auto descriptor = registerDescription(status, "id", ("s" + std::to_string(status)).c_str(),
                                          __FILE__, __LINE__, BlockType::Block, colors::Default);
    Block block(descriptor, "");
    beginBlock(block);
    {
      EASY_BLOCK("child");
    }
    {
      EASY_BLOCK("forced", FORCE_ON);
    }
  }
  dump();
}

void values() {
  EASY_PROFILER_ENABLE;
  int health[] = {10, 20};
  const double ratios[] = {0.5, 1.5, 2.5};
  for (int round = 0; round < 2; ++round) {
    for (int& each : health) {
      EASY_VALUE("health", each, profiler::colors::Gold, EASY_VIN(each));
    }
  }
  EASY_VALUE("own", 1, EASY_UNIQUE_VIN);
  EASY_VALUE("own", 2, EASY_UNIQUE_VIN);
  EASY_VALUE("shared", 1.5f, EASY_GLOBAL_VIN);
  EASY_VALUE("shared", uint8_t(200), EASY_GLOBAL_VIN);
  EASY_VALUE("hidden", 1, profiler::OFF);
  EASY_VALUE("fixed", health);
  EASY_ARRAY("some", ratios, 2);
  EASY_TEXT("literal", "hello");
  EASY_TEXT("string", std::string("there"));
  EASY_STRING("cut", "abcdef", 3);
  auto raw = profiler::registerDescription(profiler::ON, "id", "raw", "", 0,
                                           profiler::BlockType::Value, profiler::colors::Default);
  profiler::storeValue(raw, profiler::DataType::Int32, health, sizeof health, true,
                       profiler::ValueId());
  dump();
}

void dumps() {
  {
    EASY_BLOCK("unrecorded");
  }
  EASY_PROFILER_ENABLE;
  EASY_BLOCK("game loop");
  {
    EASY_BLOCK("first");
  }
  EASY_PROFILER_DISABLE;
  {
    EASY_BLOCK("paused");
  }
  EASY_PROFILER_ENABLE;
  {
    EASY_BLOCK("second");
  }
  dump();
  std::cout << profiler::isEnabled() << std::endl;
  {
    EASY_BLOCK("between");
  }
  EASY_PROFILER_ENABLE;
  EASY_LOCAL_STATIC_PTR(
      const profiler::BaseBlockDescriptor*, timed,
      profiler::registerDescription(profiler::ON, EASY_UNIQUE_LINE_ID, "timed", __FILE__, __LINE__,
                                    profiler::BlockType::Block, 0));
  auto start = profiler::now();
  profiler::storeBlock(timed, "", start, start + 1234);
  dump(1);
}

void frames() {
  using namespace profiler;
  EASY_MAIN_THREAD;
  EASY_THREAD("ignored");
  for (int ms : {30, 1}) {
    EASY_BLOCK("frame");
    EASY_BLOCK("part");
    nap(ms);
  }
  std::cout << main_thread::frameTime() << ' ' << main_thread::frameTimeLocalAvg() << ' '
            << main_thread::frameTimeLocalMax() << ' ' << this_thread::frameTime(TICKS) << ' ';
  {
    EASY_BLOCK("frame");
  }
  std::cout << (main_thread::frameTimeLocalMax(TICKS) == main_thread::frameTime(TICKS)) << ' ';
  EASY_PROFILER_ENABLE;
  EASY_SET_LOW_PRIORITY_EVENT_TRACING(true);
  EASY_EVENT_TRACING_SET_LOG("switches.log");
  std::cout << (std::string(EASY_EVENT_TRACING_LOG) == "switches.log") << ' ';
  std::vector<std::thread> workers;
  for (int i = 0; i < 4; ++i) {
    workers.emplace_back([] {
      EASY_THREAD_SCOPE("worker");
      for (int n = 0; n < 5000; ++n) {
        EASY_BLOCK("job");
        EASY_VALUE("n", n, EASY_VIN(paths[n % 2]));
        main_thread::frameTimeLocalMax();
      }
    });
  }
  for (int i = 0; i < 100; ++i) {
    EASY_BLOCK("frame");
  }
  for (auto& worker : workers) worker.join();
  dump();
}

void switches() {
  EASY_SET_EVENT_TRACING_ENABLED(true);
  EASY_PROFILER_ENABLE;
  for (int i = 0; i < 5; ++i) {
    EASY_BLOCK("nap");
    nap(20);
  }
  dump();
}

// A block for each line, and a dump for one that says so.
void listens() {
  profiler::startListen(0);
  for (std::string line; std::getline(std::cin, line);
       std::cout << profiler::isListening() << std::endl) {
    if (line == "enable") profiler::startCapture();
    if (line == "dump") profiler::dumpBlocksToFile(paths[0]);
    if (line == "unlisten") profiler::stopListen();
    EASY_BLOCK(line);
  }
}

}  // namespace

int main(int, char** argv) {
  const std::unordered_map<std::string, void (*)()> scenes = {
      {"names", names},     {"ends", ends},         {"statuses", statuses},
      {"values", values},   {"dumps", dumps},       {"frames", frames},
      {"listens", listens}, {"switches", switches}, {"nothing", [] { dump(); }}};
  paths = argv + 2;
  scenes.at(argv[1])();
}
