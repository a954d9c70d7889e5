#pragma once

#include <map>

#include "formats/easy_profiler/code_page.hpp"
#include "formats/easy_profiler/layout.hpp"
#include "ingest/builder.hpp"
#include "json/compact.hpp"

namespace traceglass::easy_profiler {

// Numbers become counters. Arrays, text, and numbers that a counter cannot hold exactly become
// events with the argument `value`.
class Values {
 public:
  Values(Builder& builder, const CodePage& code_page) : builder_(builder), code_page_(code_page) {}

  void add(TrackId thread, int64_t ts, SiteId site, const Value& value);

 private:
  struct Series {
    SiteId site = kNoSite;  // with the series' own name
    TrackId counter = kNoTrack;
  };
  Series& series_of(SiteId site, uint64_t id);
  void add_counter(TrackId thread, int64_t ts, Series& series, double number);

  Builder& builder_;
  const CodePage& code_page_;
  // By name, then by the id that the program gave.
  std::map<std::string, std::map<uint64_t, Series>, std::less<>> names_;
  json::Writer args_;
  std::string text_;
};

}  // namespace traceglass::easy_profiler
