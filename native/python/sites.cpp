#include "sites.hpp"

#if PY_VERSION_HEX < 0x030C0000
#define PyUnstable_Eval_RequestCodeExtraIndex _PyEval_RequestCodeExtraIndex
#define PyUnstable_Code_GetExtra _PyCode_GetExtra
#define PyUnstable_Code_SetExtra _PyCode_SetExtra
#endif

namespace tgpy {
namespace {

constexpr int kNamesPerPlace = 32;

Py_ssize_t extra_index = -1;

void destroy_info(void* stored) {
  std::unique_ptr<CodeInfo> info(static_cast<CodeInfo*>(stored));
  if (info) recent_infos.forget(info->code);
}

bool is_same_name(PyObject* a, PyObject* b) {
  return a != Py_None && b != Py_None && PyUnicode_GET_LENGTH(a) == PyUnicode_GET_LENGTH(b) &&
         PyUnicode_Compare(a, b) == 0;
}

}  // namespace

bool prepare_code_infos() {
  if (extra_index < 0) extra_index = PyUnstable_Eval_RequestCodeExtraIndex(destroy_info);
  if (extra_index < 0) PyErr_SetString(PyExc_ImportError, "code objects have no slot left");
  return extra_index >= 0;
}

[[gnu::noinline]] CodeInfo& stored_info_of(PyCodeObject* code) {
  auto* object = reinterpret_cast<PyObject*>(code);
  void* info = nullptr;
  PyUnstable_Code_GetExtra(object, extra_index, &info);
  if (!info) {
    info = new CodeInfo;
    static_cast<CodeInfo*>(info)->code = code;
    if (PyUnstable_Code_SetExtra(object, extra_index, info) != 0) PyErr_Clear();
  }
  return *static_cast<CodeInfo*>(info);
}

tg_rt_site* make_site(const std::string& name, const char* category, const std::string& file,
                      int line) {
  tg_rt_site description{};
  description.name = name.c_str();
  description.category = category;
  description.file = file.empty() ? nullptr : file.c_str();
  description.line = line > 0 ? line : 0;
  description.level = TG_INFO;
  description.status = TG_STATUS_ON;
  return tg_rt_make_site(&description);
}

std::string qualified_name(PyCodeObject* code, [[maybe_unused]] PyObject* globals) {
#if PY_VERSION_HEX >= 0x030B0000
  return text_of(code->co_qualname);
#else
  // The code does not know its class, so look for it in those of the module.
  PyObject* value;
  for (Py_ssize_t at = 0; globals && PyDict_Next(globals, &at, nullptr, &value);) {
    PyObject* members = PyType_Check(value) ? ((PyTypeObject*)value)->tp_dict : nullptr;
    PyObject* member = members ? PyDict_GetItem(members, code->co_name) : nullptr;
    if (!member) continue;
    bool is_wrapped =
        Py_IS_TYPE(member, &PyStaticMethod_Type) || Py_IS_TYPE(member, &PyClassMethod_Type);
    Ref function = is_wrapped                             ? attribute(member, "__func__")
                   : Py_IS_TYPE(member, &PyProperty_Type) ? attribute(member, "fget")
                                                          : Ref(Py_NewRef(member));
    if (function && PyFunction_Check(function.get()) &&
        PyFunction_GET_CODE(function.get()) == (PyObject*)code)
      return text_of(attribute(function.get(), "__qualname__").get());
  }
  return text_of(code->co_name);
#endif
}

Caller::Caller() : frame(PyEval_GetFrame()) {
  if (!frame) return;
  code = code_of(frame);
  info = &info_of(code);
#if PY_VERSION_HEX >= 0x030B0000
  instruction = PyFrame_GetLasti(frame);
#else
  instruction = frame->f_lasti * 2;
#endif
}

tg_rt_site* Caller::site(PyObject* name, bool& is_named) const {
  is_named = name == Py_None;
  if (!frame) return make_site("span", nullptr, "", 0);

  int names = 0;
  for (const Place& place : info->places) {
    if (place.instruction != instruction) continue;
    if (++names > kNamesPerPlace) return place.site;
    if (place.name.get() == name || is_same_name(place.name.get(), name)) {
      is_named = true;
      return place.site;
    }
  }
  is_named |= names < kNamesPerPlace;
  bool is_own = name != Py_None && names < kNamesPerPlace;
  tg_rt_site* site = make_site(is_own ? text_of(name) : qualified_name(code, PyEval_GetGlobals()),
                               nullptr, text_of(code->co_filename), PyFrame_GetLineNumber(frame));
  info->places.push_back({instruction, Ref(Py_NewRef(name)), site});
  return site;
}

}  // namespace tgpy
