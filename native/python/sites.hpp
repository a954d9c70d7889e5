// What is worked out once for each code object, and kept on it.
#pragma once

#include <vector>

#include "python.hpp"
#include "recent.hpp"

namespace tgpy {

// One name at one instruction that calls span, instant, counter or frame.
struct Place {
  int instruction;
  Ref name;
  tg_rt_site* site;
};

struct Block {
  int instruction;
  long traits;  // of traceglass/recorder/blocks.py
};

struct CodeInfo {
  const PyCodeObject* code = nullptr;
  uint64_t tracing = 0;        // the run of call tracing for which `site` was chosen
  tg_rt_site* site = nullptr;  // null if the filters leave the function out
  bool has_own_span = false;   // a decorator records it under the same name
  bool may_rename = false;     // its thread or process may have a new name afterwards
  std::vector<Place> places;
  std::vector<Block> blocks;
};

bool prepare_code_infos();
CodeInfo& stored_info_of(PyCodeObject* code);

inline Recent<CodeInfo> recent_infos;

inline CodeInfo& info_of(PyCodeObject* code) {
  CodeInfo* info = recent_infos.find(code);
  return info ? *info : recent_infos.keep(code, stored_info_of(code));
}

tg_rt_site* make_site(const std::string& name, const char* category, const std::string& file,
                      int line);

// "Class.method". `globals` are those of the code's module.
std::string qualified_name(PyCodeObject* code, PyObject* globals);

// The instruction that is calling into this module.
class Caller {
 public:
  Caller();

  // The site for `name` here; None stands for the function's name. A place that keeps making up
  // names gets no site for each: then `is_named` is cleared, and the record must carry the name.
  tg_rt_site* site(PyObject* name, bool& is_named) const;

  PyFrameObject* frame = nullptr;  // null, as are the others, if no Python code is running
  PyCodeObject* code = nullptr;
  CodeInfo* info = nullptr;
  int instruction = 0;
};

}  // namespace tgpy
