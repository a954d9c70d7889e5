// The traceglass recorder for C++11 and later: all of traceglass.h, plus owners for spans and
// recordings.
#ifndef TRACEGLASS_HPP
#define TRACEGLASS_HPP

#include "traceglass.h"

namespace traceglass {
inline namespace TG_RT_NAMESPACE {

// Owns a span from TG_BEGIN, so that it can be a member or be returned. Ends it when destroyed.
class Span {
 public:
  Span() noexcept : span_() {}
  explicit Span(tg_span span) noexcept : span_(span) {}
  Span(Span&& other) noexcept : span_(other.span_) { other.span_ = tg_span(); }
  Span& operator=(Span&& other) noexcept {
    if (this != &other) {
      end();
      span_ = other.span_;
      other.span_ = tg_span();
    }
    return *this;
  }
  ~Span() { end(); }

  void end() noexcept { TG_END(span_); }
  // For TG_ANNOTATE and TG_NEXT.
  tg_span& get() noexcept { return span_; }

 private:
  tg_span span_;
};

// Records to a file for as long as it lives.
class Recording {
 public:
  explicit Recording(const char* path) noexcept : error_(tg_start(path)) {}
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() {
    if (error_ == 0) tg_stop();
  }

  // 0, or the errno value that kept the recording from starting.
  int error() const noexcept { return error_; }

 private:
  int error_;
};

}  // namespace TG_RT_NAMESPACE
}  // namespace traceglass

#endif
