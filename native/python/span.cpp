// tg.span. A span goes on its thread's stack, or its task's, unless it may still be open when the
// spans around it end. Then it takes a spare track.
#include "span.hpp"

#include <algorithm>
#include <utility>

#include "calls.hpp"
#include "fast_method.hpp"
#include "sites.hpp"
#include "thread.hpp"

namespace tgpy {
namespace {

// The traits of traceglass/recorder/blocks.py.
enum : long { kAwaits = 1, kYields = 2, kIsManual = 4 };

constexpr Py_ssize_t kInlineValues = 4;

struct Entry {
  const void* owner = nullptr;  // the task or thread that entered; null marks a free entry
  tg_span span{};
  std::shared_ptr<AsyncTrack> track;
};

struct Span {
  PyObject ob_base;
  PyObject* name;    // a str or None
  PyObject* keys;    // a tuple or null
  PyObject* packed;  // a tuple of the values, if `values` is too short for them
  PyObject* values[kInlineValues];
  tg_rt_site* site;  // a decorator's; otherwise the place that enters decides
  Entry first;
  std::vector<Entry> later;  // for one object that is entered again before it is left

  Py_ssize_t inline_count() const { return keys && !packed ? PyTuple_GET_SIZE(keys) : 0; }
  PyObject* const* arguments() const { return packed ? &PyTuple_GET_ITEM(packed, 0) : values; }
};

PyTypeObject span_type;
Span* free_spans[64];
size_t free_count = 0;

Span* as_span(PyObject* object) { return reinterpret_cast<Span*>(object); }

PyObject* make_span(PyObject* name, PyObject* keys, PyObject* const* values, tg_rt_site* site) {
  Py_ssize_t count = keys ? PyTuple_GET_SIZE(keys) : 0;
  Ref packed(count > kInlineValues ? PyTuple_New(count) : nullptr);
  if (count > kInlineValues && !packed) return nullptr;
  Span* self;
  if (free_count) {
    self = free_spans[--free_count];
    PyObject_Init(&self->ob_base, &span_type);
  } else {
    if (!(self = PyObject_GC_New(Span, &span_type))) return nullptr;
    new (&self->first) Entry;
    new (&self->later) std::vector<Entry>;
  }
  self->name = Py_NewRef(name);
  self->keys = Py_XNewRef(keys);
  self->packed = packed.release();
  self->site = site;
  auto** slots = const_cast<PyObject**>(self->arguments());
  for (Py_ssize_t i = 0; i < count; ++i) slots[i] = Py_NewRef(values[i]);
  if (keys) PyObject_GC_Track(self);
  return &self->ob_base;
}

int traverse(PyObject* object, visitproc visit, void* arg) {
  Span* self = as_span(object);
  Py_VISIT(self->packed);
  for (Py_ssize_t i = 0; i < self->inline_count(); ++i) Py_VISIT(self->values[i]);
  return 0;
}

void destroy(PyObject* object) {
  Span* self = as_span(object);
  if (self->keys) {
    PyObject_GC_UnTrack(object);
    for (Py_ssize_t i = 0; i < self->inline_count(); ++i) Py_DECREF(self->values[i]);
    Py_XDECREF(self->packed);
    Py_DECREF(self->keys);
  }
  Py_DECREF(self->name);
  if (!self->first.owner && self->later.empty() && free_count < std::size(free_spans)) {
    free_spans[free_count++] = self;
    return;
  }
  std::destroy_at(&self->first);
  std::destroy_at(&self->later);
  PyObject_GC_Del(object);
}

// What can happen inside the block that the caller is entering; -1 with an exception set.
long block_traits(const Caller& caller) {
  for (const Block& block : caller.info->blocks)
    if (block.instruction == caller.instruction) return block.traits;
  Untraced untraced;
  Ref offset(PyLong_FromLong(caller.instruction));
  Ref result = offset
                   ? call_helper("traceglass.recorder.blocks", "traits", caller.code, offset.get())
                   : nullptr;
  if (!result) return forgive_error() ? kAwaits | kYields : -1;
  return caller.info->blocks.emplace_back(Block{caller.instruction, PyLong_AsLong(result.get())})
      .traits;
}

// As with contextlib.contextmanager, whose generator yields just once, to a `with` block.
bool serves_with_statement(PyFrameObject* frame) {
  Ref back(reinterpret_cast<PyObject*>(PyFrame_GetBack(frame)));
  if (!back) return false;
  PyObject* name = code_of(reinterpret_cast<PyFrameObject*>(back.get()))->co_name;
  return PyUnicode_CompareWithASCIIString(name, "__enter__") == 0 ||
         PyUnicode_CompareWithASCIIString(name, "__aenter__") == 0;
}

bool needs_spare_track(const Caller& caller, long traits, bool is_in_task) {
  if ((traits & kAwaits) && !is_in_task) return true;
  if (traits & kYields) return is_tracing_calls || !serves_with_statement(caller.frame);
  return (traits & kIsManual) && is_tracing_calls;
}

const void* current_owner(Thread& thread) {
  const AsyncTrack* task = thread.task(PyThreadState_Get()).get();
  return task ? static_cast<const void*>(task) : &thread;
}

bool begin(Span* self, Entry& entry) {
  Caller caller;
  bool is_named = true;
  tg_rt_site* site = self->site ? self->site : caller.site(self->name, is_named);
  bool may_outlast = caller.frame && (can_suspend(caller.code) || is_tracing_calls);
  long traits = may_outlast ? block_traits(caller) : 0;
  Arguments arguments;
  if (traits < 0 || (self->keys && !arguments.add(self->keys, self->arguments()))) return false;
  if (!is_named) arguments.add_name(self->name);

  Thread& thread = Thread::current();
  thread.keep_names();
  const auto& task = thread.task(PyThreadState_Get());
  entry.owner = task ? static_cast<const void*>(task.get()) : &thread;
  if (!site) return true;
  bool is_apart = traits && needs_spare_track(caller, traits, task != nullptr);
  if (is_apart || task) {
    entry.track = is_apart ? spare_track() : task;
    entry.track->begin_span(self, site, arguments);
  } else {
    entry.span = arguments.size() ? tg_rt_begin_with(site, arguments.data(), arguments.size())
                                  : tg_rt_begin(site);
  }
  return true;
}

PyObject* enter(PyObject* object) {
  Span* self = as_span(object);
  if (is_recording() || self->first.owner) {
    Entry entry;
    if (!is_recording()) {
      entry.owner = current_owner(Thread::current());
    } else if (!begin(self, entry)) {
      return nullptr;
    }
    (self->first.owner ? self->later.emplace_back() : self->first) = std::move(entry);
  }
  return Py_NewRef(object);
}

// The latest entry of this task or thread, or else the latest of all.
Entry take_shared_entry(Span* self) {
  const void* owner = current_owner(Thread::current());
  std::vector<Entry>& later = self->later;
  if (later.empty()) return std::exchange(self->first, {});
  auto found = std::find_if(later.rbegin(), later.rend(),
                            [&](const Entry& entry) { return entry.owner == owner; });
  if (found == later.rend() && self->first.owner == owner) {
    Entry taken = std::exchange(self->first, std::move(later.front()));
    later.erase(later.begin());
    return taken;
  }
  if (found == later.rend()) found = later.rbegin();
  Entry taken = std::move(*found);
  later.erase(std::next(found).base());
  return taken;
}

PyObject* leave(PyObject* object) {
  Span* self = as_span(object);
  if (!self->first.owner) Py_RETURN_NONE;
  Entry entry = self->later.empty() ? std::exchange(self->first, {}) : take_shared_entry(self);
  if (entry.track) entry.track->end(self);
  if (entry.span.token) tg_rt_end(entry.span);
  Py_RETURN_NONE;
}

PyObject* decorate(PyObject* span, PyObject* function) {
  return call_helper("traceglass.recorder.decorating", "decorate", span, as_span(span)->name,
                     function)
      .release();
}

PyObject* call(PyObject* self, PyObject* arguments, PyObject* keywords) {
  if (PyTuple_GET_SIZE(arguments) == 1 && !keywords)
    return decorate(self, PyTuple_GET_ITEM(arguments, 0));
  PyErr_SetString(PyExc_TypeError, "a span decorates one function");
  return nullptr;
}

PyObject* copy(PyObject* object, PyObject*) {
  Span* self = as_span(object);
  return make_span(self->name, self->keys, self->arguments(), self->site);
}

PyObject* copy_for(PyObject* object, PyObject* arguments) {
  PyObject *name, *code;
  int replaces_calls;
  if (!PyArg_ParseTuple(arguments, "UOp", &name, &code, &replaces_calls)) return nullptr;
  auto* source = PyCode_Check(code) ? reinterpret_cast<PyCodeObject*>(code) : nullptr;
  if (source && replaces_calls) info_of(source).has_own_span = true;
  tg_rt_site* site = make_site(text_of(name), nullptr, source ? text_of(source->co_filename) : "",
                               source ? source->co_firstlineno : 0);
  return make_span(name, as_span(object)->keys, as_span(object)->arguments(), site);
}

// span(name="decode", frame=7): takes the name out of the keywords.
PyObject* span_from_keywords(PyObject* keys, PyObject* const* values) {
  PyObject* name = Py_None;
  Ref other_keys(PyList_New(0));
  std::vector<PyObject*> other_values;
  for (Py_ssize_t i = 0; other_keys && i < PyTuple_GET_SIZE(keys); ++i) {
    PyObject* key = PyTuple_GET_ITEM(keys, i);
    if (PyUnicode_CompareWithASCIIString(key, "name") == 0 && PyUnicode_Check(values[i])) {
      name = values[i];
    } else {
      if (PyList_Append(other_keys.get(), key) != 0) return nullptr;
      other_values.push_back(values[i]);
    }
  }
  Ref tuple(other_keys ? PyList_AsTuple(other_keys.get()) : nullptr);
  return tuple ? make_span(name, tuple.get(), other_values.data(), nullptr) : nullptr;
}

PyObject* span(PyObject*, PyObject* const* arguments, Py_ssize_t count, PyObject* keys) {
  if (count == 0)
    return keys ? span_from_keywords(keys, arguments) : make_span(Py_None, {}, {}, nullptr);
  if (count > 1)
    return PyErr_Format(PyExc_TypeError, "span() takes a name, and then only keyword arguments");
  PyObject* first = arguments[0];
  if (PyUnicode_Check(first) || first == Py_None)
    return make_span(first, keys, arguments + 1, nullptr);
  if (!PyCallable_Check(first) && !Py_IS_TYPE(first, &PyClassMethod_Type))
    return PyErr_Format(PyExc_TypeError, "a span's name must be a str, not %s",
                        Py_TYPE(first)->tp_name);
  Ref nameless(make_span(Py_None, keys, arguments + 1, nullptr));
  return nameless ? decorate(nameless.get(), first) : nullptr;
}

PyMethodDef methods[] = {
    {"_copy", copy, METH_NOARGS, nullptr}, {"_copy_for", copy_for, METH_VARARGS, nullptr}, {}};

PyMethodDef functions[] = {
    {"span", as_method(span), METH_FASTCALL | METH_KEYWORDS,
     "span(name=None, /, **args)\n--\n\n"
     "Time a `with` block, or each call of a decorated function.\n\n"
     "The name defaults to the function's. Keywords become the span's arguments."},
    {}};

}  // namespace

bool add_span(PyObject* module) {
  if (!span_type.tp_name) {
    Py_SET_REFCNT(&span_type, 1);
    span_type.tp_name = "traceglass._recorder.Span";
    span_type.tp_basicsize = sizeof(Span);
    span_type.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC;
    span_type.tp_dealloc = destroy;
    span_type.tp_traverse = traverse;
    span_type.tp_call = call;
    span_type.tp_methods = methods;
  }
  return PyModule_AddType(module, &span_type) == 0 &&
         add_fast_method(&span_type, "__enter__", enter) &&
         add_fast_method(&span_type, "__exit__", leave) &&
         PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace tgpy
