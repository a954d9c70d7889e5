"""Starts call tracing in each Python that has this folder on its PYTHONPATH, then steps aside.

Any Python may run this file, with or without traceglass installed. So it keeps to the oldest
syntax, and imports next to nothing that the interpreter has not loaded already.
"""

# ruff: noqa: PTH119, PTH120, UP036
# mypy: allow-untyped-defs, allow-untyped-calls

import os
import sys


def _find(name, folders=None):
    specs = (finder.find_spec(name, folders) for finder in sys.meta_path)
    return next((spec for spec in specs if spec), None)


def _load_extension(path):
    """The launcher's if it fits, or else this Python's own. Neither enters sys.modules."""
    name = "traceglass._recorder"
    if sys.version_info >= (3, 10):
        import _frozen_importlib as core
        import _frozen_importlib_external as files

        if not path.endswith(files.EXTENSION_SUFFIXES[0]):
            package = _find("traceglass")
            own = package and _find(name, package.submodule_search_locations)
            path = own and own.origin
        if path:
            loader = files.ExtensionFileLoader(name, path)
            module = loader.create_module(core.ModuleSpec(name, loader, origin=path))
            loader.exec_module(module)
            return module
    version = ".".join(str(part) for part in sys.version_info[:2])
    raise ImportError("traceglass is not installed for Python " + version)


def _program_name():
    """app.py, the module of -m, or nothing."""
    if sys.argv[:1] == ["-m"] and len(sys.orig_argv) > len(sys.argv):
        return sys.orig_argv[-len(sys.argv)]
    return "" if not sys.argv or sys.argv[0].startswith("-") else os.path.basename(sys.argv[0])


def _prepare():
    """Gives the function that starts tracing."""
    path, _, encoded_filter = os.environ.get("TRACEGLASS_PYTHON_CALLS", "").partition("\n")
    if not path:
        return None
    try:
        recorder = _load_extension(path)
    except Exception as error:
        sys.stderr.write("traceglass: " + sys.executable + " runs untraced: " + str(error) + "\n")
        return None
    if recorder.path() is None:
        return None
    if _program_name():
        recorder.name_process(_program_name())

    import atexit

    atexit.register(recorder.stop_tracing_calls)
    return lambda: recorder.trace_calls(encoded_filter)


def _step_aside():
    """Runs the sitecustomize that this one hides. If there is none, `site` expects the error."""
    folder = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    sys.path_importer_cache.pop(folder, None)
    start = _prepare()
    this_module = sys.modules.pop("sitecustomize")  # noqa: F841 - Python 2 would clear its globals
    try:
        __import__("sitecustomize")
    finally:
        if start:
            start()


_step_aside()
