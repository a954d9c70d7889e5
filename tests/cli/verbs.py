"""The verbs as the parser sees them."""

from functools import cache

from traceglass.cli.app import make_app
from traceglass.cli.overview import verb_modules


@cache
def whole_app():
    return make_app(verb_modules())


@cache
def commands():
    """Each verb, such as `tree` or `fleet query`, with its parser."""
    found = {}
    for verb in verb_modules():
        app = whole_app()[verb]
        found |= {f"{verb} {name}": app[name] for name in app if name[0] != "-"} or {verb: app}
    return found


def options(command):
    arguments = command.assemble_argument_collection(parse_docstring=True)
    return [each for each in arguments if each.show and each.names[0].startswith("-")]
