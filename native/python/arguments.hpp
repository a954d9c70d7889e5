// Python values as a record's typed arguments.
#pragma once

#include <forward_list>
#include <vector>

#include "python.hpp"

namespace tgpy {

// Borrows from the values, which must outlive it.
class Arguments {
 public:
  // `keys` is a tuple of str, or null. False means that an exception is set.
  bool add(PyObject* keys, PyObject* const* values);
  void add_name(PyObject* name) { push(tg_rt_as_name(text("", name))); }

  const tg_rt_arg* data() const { return many_.empty() ? few_ : many_.data(); }
  size_t size() const { return size_; }

 private:
  bool add_value(const char* key, PyObject* value);
  tg_rt_arg text(const char* key, PyObject* value);
  tg_rt_arg kept(const char* key, int type, std::string text);
  void push(tg_rt_arg argument);

  size_t size_ = 0;
  tg_rt_arg few_[8];
  std::vector<tg_rt_arg> many_;
  std::forward_list<std::string> texts_;
};

}  // namespace tgpy
