#pragma once

#include "formats/chrome_json/phases.hpp"

namespace traceglass::chrome_json {

// What a trace says about itself: M events, and the keys beside `traceEvents`.
class Metadata {
 public:
  explicit Metadata(Builder& builder) : builder_(builder) {}

  void add_event(const Deferred& event);
  void add_key(const std::string& key, std::string_view value);
  void finish();

 private:
  void keep(const std::string& key, std::string_view value, int levels);
  void read_system_trace();

  Builder& builder_;
  std::map<std::string, int64_t> first_pid_;  // by the name of an M event
  std::string system_trace_;
};

}  // namespace traceglass::chrome_json
