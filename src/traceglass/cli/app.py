from collections.abc import Iterable
from importlib import import_module

from cyclopts import App, Parameter

from traceglass import __version__
from traceglass.cli.overview import verb_modules


def make_app(verbs: Iterable[str]) -> App:
    """The parser of these verbs. Each one costs an import, so a command asks only for its own."""
    app = App(
        name="traceglass",
        version=f"traceglass {__version__}",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    modules = verb_modules()
    for verb in verbs:
        module = import_module(f"traceglass.cli.verbs.{modules[verb]}")
        app.command(getattr(module, modules[verb]), name=verb)
    return app
