#include <array>
#include <stdexcept>
#include <string>
#include <traceglass.hpp>
#include <vector>

enum class Mode { slow, fast };

struct Request {
  traceglass::Span span{TG_BEGIN("request")};
};

template <class T>
T twice(T value) {
  TG_FUNCTION();
  return value + value;
}

void fail() {
  TG_SPAN("throws");
  throw std::runtime_error("");
}

int main(int, char** argv) {
  {
    TG_SPAN("before");
  }
  traceglass::Recording recording(argv[1]);
  try {
    fail();
  } catch (const std::exception&) {
  }
  {
    Request request;
    Request moved = std::move(request);
    TG_ANNOTATE(moved.span.get(), TG_ARG("ok", true));
    [] { TG_SPAN("lambda"); }();
  }
  std::vector<int> sizes{1, 2};
  std::array<float, 1> weights{{0.25f}};
  TG_SPAN("site", TG_NAME(twice(std::string("ab"))), TG_ARG("sizes", sizes),
          TG_ARG("weights", weights), TG_ARG("mode", Mode::fast), TG_ARG("empty", std::string()));
  return recording.error();
}
