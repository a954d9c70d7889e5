"""An event's fields in words: `vec=TIMER`, `gfp_flags=GFP_KERNEL|__GFP_ZERO`, `ptr=0xffff8e40`.

The words come from the C expression that its format file prints it with. A field that the
expression does anything else with shows its raw value.
"""

import ast
import operator
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from traceglass.formats.ftrace.layouts import Field, Layout, literal

# Each mask that is wholly set gives its label and is cleared; what remains is shown as a number.
MACROS = """
    CREATE MACRO stored.kernel_bits(value, masks, labels) AS list_transform(
        [list_reduce(
            list_transform(masks, lambda mask, i: {'bits': mask, 'text': labels[i]}),
            lambda done, each: IF(
                done.bits & each.bits = each.bits,
                {'bits': done.bits & ~each.bits, 'text': concat_ws('|', done.text, each.text)},
                done),
            {'bits': value, 'text': NULL::VARCHAR})],
        lambda done: coalesce(
            nullif(concat_ws('|', done.text, '0x' || lower(hex(nullif(done.bits, 0)))), ''), '0')
    )[1]"""

_MAX_FORMAT = 32_000
_TOKEN = r'"(?:[^"\\]|\\.)*"|[(){},]|[^"(){},]+'
_CONVERSION = r"%%|%([-+ #\d.*]*)[hlLzZt]*([a-zA-Z])"
_CAST = r"\(\s*[A-Za-z_][\w\s*]*\)"
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.LShift: lambda value, count: value << count % 64,
    ast.RShift: lambda value, count: value >> count % 64,
}


def _arguments(text: str) -> Iterator[str]:
    """The parts between the outermost commas, up to a bracket that closes."""
    depth, part = 0, ""
    for token in re.findall(_TOKEN, text):
        depth += (token in "({") - (token in ")}")
        if depth < 0:
            break
        if token == "," and depth == 0:
            yield part.strip()
            part = ""
        else:
            part += token
    yield part.strip()


def _evaluate(node: ast.expr) -> int:
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        return node.value
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Invert | ast.USub):
        return ~_evaluate(node.operand) + isinstance(node.op, ast.USub)
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        return _OPERATORS[type(node.op)](_evaluate(node.left), _evaluate(node.right))
    raise ValueError(node)


def _constant(text: str) -> int:
    """A constant expression of C, as a signed 64-bit number."""
    text = re.sub(r"\b(0x[\da-fA-F]+|\d+)[uUlL]+\b", r"\1", re.sub(_CAST, "", text)).strip()
    if not re.fullmatch(r"[\s\da-fA-Fx()|&+~<>-]+", text):
        raise ValueError(text)
    value = _evaluate(ast.parse(text, mode="eval").body)
    return (value + 2**63) % 2**64 - 2**63


def _labels(pairs: list[str]) -> dict[int, str]:
    labels: dict[int, str] = {}
    for pair in pairs:
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError):  # such as an enum
            value, label = _arguments(pair.removeprefix("{"))
            if label.startswith('"'):
                labels.setdefault(_constant(value), label.strip('"'))
    return labels


def _labelled(field: Field, argument: str) -> str | None:
    call = re.search(r"__print_(symbolic|flags)(?:_u64)?\(", argument)
    if not call:
        return None
    value, *pairs = _arguments(argument[call.end() :])
    labels = _labels(pairs)
    if call[1] == "symbolic":
        if not labels or not re.sub(r"[()\s]", "", value).endswith(f"REC->{field.name}"):
            return None
        cases = " ".join(f"WHEN {key} THEN {literal(label)}" for key, label in labels.items())
        return f"CASE {field.column} {cases} ELSE {field.value}::VARCHAR END"
    labels.pop(0, None)
    if not labels or ">>" in value:
        return None
    bits = f"stored.kernel_bits({field.column}, {list(labels)}::BIGINT[], "
    bits += f"[{', '.join(map(literal, labels.values()))}])"
    if field.name != "prev_state":
        return bits
    is_runnable = f"{field.column} & {sum(labels) % 2**63} = 0"
    return f"IF({field.column} = 0, 'R', IF({is_runnable}, 'R+', {bits}))"


def _wordings(layout: Layout) -> dict[str, str]:
    numbers = {field.name: field for field in layout.fields if field.column.startswith("e.n")}
    template, *arguments = _arguments(layout.print_format[:_MAX_FORMAT])
    kinds = "".join(
        "d" * flags.count("*") + kind for flags, kind in re.findall(_CONVERSION, template)
    )
    wordings: dict[str, str] = {}
    for kind, argument in zip(kinds, arguments, strict=False):
        used = set(re.findall(r"REC->(\w+)", argument))
        if len(used) == 1 and (field := numbers.get(used.pop())):
            if labelled := _labelled(field, argument):
                wordings[field.name] = labelled
            elif kind in "xXp":
                wordings.setdefault(field.name, f"'0x' || lower(hex({field.column}))")
    return wordings


def info(layout: Layout) -> str:
    """SQL for the event's line of text."""
    wordings = _wordings(layout)
    shown = {field.name: wordings.get(field.name, field.column) for field in layout.fields}
    for field in layout.fields:
        if field.type == "UBIGINT" and field.name not in wordings:
            shown[field.name] = field.value
        is_message = field.type == "VARCHAR" and field.name in ("buf", "str", "text")
        if is_message and set(shown) <= {"ip", "fmt", field.name}:
            return field.column
    parts = (
        f"{literal(' ' * (i > 0) + name + '=')}, {sql}"
        for i, (name, sql) in enumerate(shown.items())
    )
    return f"concat({', '.join(parts) or literal('')})"
