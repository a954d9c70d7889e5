// GST_TRACERS="traceglass(measures=proctime+framerate,filter=^enc,period=500ms,file=run.tgr)"
#pragma once

#include <glib.h>

#include <algorithm>
#include <string>
#include <vector>

#include "records.hpp"

namespace traceglass::tracer {

using namespace gst_records;

inline std::vector<std::string> split(const char* text, const char* separators) {
  std::vector<std::string> parts;
  gchar** pieces = g_strsplit_set(text ? text : "", separators, 0);
  for (gchar** piece = pieces; *piece; ++piece) {
    if (*g_strstrip(*piece)) parts.emplace_back(*piece);
  }
  g_strfreev(pieces);
  return parts;
}

class Settings {
 public:
  uint32_t measures = kAllMeasures;
  int64_t period = 1'000'000'000;
  std::string file;
  std::vector<std::string> complaints;  // a bad setting keeps its default

  // The variables can hold the commas and brackets that GStreamer's own syntax cannot.
  void read(const char* parameters) {
    set("measures", g_getenv("TRACEGLASS_GST_MEASURES"));
    set("filter", g_getenv("TRACEGLASS_GST_FILTER"));
    set("period", g_getenv("TRACEGLASS_GST_PERIOD"));
    for (const std::string& each : split(parameters, ",")) {
      size_t equals = each.find('=');
      if (equals == each.npos) {
        set("measures", each.c_str());
      } else {
        std::string value = each.substr(equals + 1);
        if (value.size() > 1 && value.front() == '"' && value.back() == '"') {
          value = value.substr(1, value.size() - 2);
        }
        set(each.substr(0, equals), value.c_str());
      }
    }
  }

  bool wants(uint32_t any) const { return measures & any; }
  bool is_filtered() const { return !filters_.empty(); }
  bool selects(const std::string& name) const {
    return filters_.empty() || std::any_of(filters_.begin(), filters_.end(), [&](GRegex* filter) {
             return g_utf8_validate(name.c_str(), -1, nullptr) &&
                    g_regex_match(filter, name.c_str(), GRegexMatchFlags{}, nullptr);
           });
  }

 private:
  void set(const std::string& key, const char* value) {
    if (!value || !*value) return;
    if (key == "measures") {
      for (const std::string& name : split(value, "+,")) add_measure(name);
    } else if (key == "filter") {
      add_filter(value);
    } else if (key == "period") {
      set_period(value);
    } else if (key == "file") {
      file = value;
    } else {
      complain(key, "is no option; there are measures, filter, period and file");
    }
  }

  void add_measure(const std::string& name) {
    auto found = std::find(std::begin(kMeasureNames), std::end(kMeasureNames), name);
    if (found == std::end(kMeasureNames)) {
      std::string known;
      for (std::string_view each : kMeasureNames) known.append(" ").append(each);
      return complain(name, "is no measure; there are" + known);
    }
    measures = chosen_ |= 1u << (found - std::begin(kMeasureNames));
  }

  void add_filter(const char* pattern) {
    GRegex* filter = g_utf8_validate(pattern, -1, nullptr)
                         ? g_regex_new(pattern, GRegexCompileFlags{}, GRegexMatchFlags{}, nullptr)
                         : nullptr;
    filter ? filters_.push_back(filter) : complain(pattern, "is no regular expression");
  }

  void set_period(const char* text) {
    char* rest = nullptr;
    double number = g_ascii_strtod(text, &rest);
    std::string_view unit = rest;
    double seconds = unit == "ms" ? number / 1000 : unit == "s" || unit.empty() ? number : 0;
    if (!(seconds >= 0.01 && seconds <= 3600)) {
      return complain(text, "is no period; give 10ms to 3600s");
    }
    period = static_cast<int64_t>(seconds * 1e9);
  }

  void complain(const std::string& given, const std::string& why) {
    complaints.push_back("A setting of the tracer was ignored: '" + given + "' " + why);
  }

  uint32_t chosen_ = 0;
  std::vector<GRegex*> filters_;
};

// Like all of the tracer's state it is never destroyed, since threads may stream on during exit.
inline Settings& settings = *new Settings;

}  // namespace traceglass::tracer
