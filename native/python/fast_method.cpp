#include "fast_method.hpp"

namespace tgpy {
namespace {

struct Method {
  PyObject ob_base;
  vectorcallfunc call;
  PyObject* (*function)(PyObject*);
  PyTypeObject* owner;
  PyObject* self;  // null until it is bound
};

PyTypeObject method_type;
Method* free_methods[64];
size_t free_count = 0;

PyObject* refuse(const Method* method) {
  return PyErr_Format(PyExc_TypeError, "this is a method of %s", method->owner->tp_name);
}

PyObject* call(PyObject* object, PyObject* const* arguments, size_t count, PyObject*) {
  auto* method = reinterpret_cast<Method*>(object);
  PyObject* self = method->self ? method->self : PyVectorcall_NARGS(count) ? arguments[0] : nullptr;
  return self && Py_IS_TYPE(self, method->owner) ? method->function(self) : refuse(method);
}

PyObject* make(PyObject* (*function)(PyObject*), PyTypeObject* owner, PyObject* self) {
  Method* method = free_count ? free_methods[--free_count]
                              : static_cast<Method*>(PyObject_Malloc(sizeof(Method)));
  if (!method) return PyErr_NoMemory();
  *method = {{}, call, function, owner, Py_XNewRef(self)};
  return PyObject_Init(&method->ob_base, &method_type);
}

PyObject* bind(PyObject* object, PyObject* self, PyObject*) {
  auto* method = reinterpret_cast<Method*>(object);
  return self && !method->self ? make(method->function, method->owner, self) : Py_NewRef(object);
}

void destroy(PyObject* object) {
  auto* method = reinterpret_cast<Method*>(object);
  Py_XDECREF(method->self);
  if (free_count < std::size(free_methods)) {
    free_methods[free_count++] = method;
  } else {
    PyObject_Free(method);
  }
}

}  // namespace

bool add_fast_method(PyTypeObject* type, const char* name, PyObject* (*function)(PyObject*)) {
  if (!method_type.tp_name) {
    describe_callable(method_type, "traceglass._recorder.Method", sizeof(Method));
    method_type.tp_descr_get = bind;
    method_type.tp_dealloc = destroy;
  }
  Ref method(PyType_Ready(&method_type) == 0 ? make(function, type, nullptr) : nullptr);
  if (!method || PyDict_SetItemString(type->tp_dict, name, method.get()) != 0) return false;
  PyType_Modified(type);
  return true;
}

}  // namespace tgpy
