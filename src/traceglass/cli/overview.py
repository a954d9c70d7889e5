"""The list of verbs. It loads no library and no verb, so that `--help` answers at once."""

import os

_FOLDER = os.path.join(os.path.dirname(__file__), "verbs")
_GROUPS = {
    "Look at a trace": "view summary diagnose query",
    "Analyse": "tree frames loops parallel plot",
    "Hand on and guard": "report export import compare check fleet",
    "Record": "record capture top gst-plugin",
    "Instruction traces": "profile annotate diverge tracevis",
    "Get started": "demo doctor completion",
}
_HEAD = """Usage: traceglass VERB [OPTIONS]

Record, read, show and explain performance traces.

  traceglass demo
  traceglass view trace.json.gz
  traceglass diagnose trace.json.gz
  traceglass record -- python app.py
"""
_FOOT = """
`traceglass VERB --help` gives the options of a verb, with examples.
--include-dir, --cmake-dir and --pkgconfig-dir print where the C and C++
recorder is, and --version prints the version."""


def verb_modules() -> dict[str, str]:
    """Each verb's module in `verbs`. A trailing underscore lets a verb be called `import`."""
    files = sorted(os.listdir(_FOLDER))
    modules = [name[:-3] for name in files if name.endswith(".py") and name[0] != "_"]
    return {module.rstrip("_").replace("_", "-"): module for module in modules}


def _purpose(module: str) -> str:
    """The first line of the help of the function, or the group of them, that has this name."""
    with open(f"{_FOLDER}/{module}.py", encoding="utf-8") as file:
        source = file.read()
    start = max(source.find(f"\ndef {module}("), source.find(f"\n{module} = "))
    return source[start:].split('"""')[1].partition("\n")[0]


def overview() -> str:
    left = verb_modules()
    lines = [_HEAD]
    for title, verbs in [*_GROUPS.items(), ("More", " ".join(left))]:
        if found := [verb for verb in verbs.split() if verb in left]:
            lines += [title, *(f"  {verb:<11} {_purpose(left.pop(verb))}" for verb in found), ""]
    return "\n".join(lines) + _FOOT
