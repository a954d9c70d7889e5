"""Reads from the bytecode whether a `with` block can suspend, which decides its span's track."""

import dis
from itertools import pairwise
from types import CodeType

AWAITS = 1
YIELDS = 2
IS_MANUAL = 4  # `__enter__` was called by hand, so the span may end anywhere

GENERATOR, COROUTINE, ASYNC_GENERATOR = 0x20, 0x80, 0x200


def traits(code: CodeType, offset: int) -> int:
    """Those of the block that the instruction at `offset` enters."""
    instructions = list(dis.get_instructions(code))
    index = max(i for i, each in enumerate(instructions) if each.offset <= offset)
    is_with = instructions[index].opname in ("SETUP_WITH", "BEFORE_WITH") or (
        instructions[index - 1].opname == "LOAD_SPECIAL"
    )
    if not is_with:
        return IS_MANUAL | _suspension(code, delegates=True)

    found = 0
    for before, each in pairwise(instructions):
        if each.opname in ("YIELD_VALUE", "YIELD_FROM") and _is_inside(
            code, each.offset, instructions[index], instructions[index + 1]
        ):
            found |= _suspension(code, each.opname == "YIELD_FROM" or before.opname == "SEND")
    return found


def _suspension(code: CodeType, delegates: bool) -> int:
    if code.co_flags & GENERATOR:
        return YIELDS
    if code.co_flags & (COROUTINE | ASYNC_GENERATOR):
        return AWAITS if delegates else YIELDS
    return 0


def _is_inside(code: CodeType, offset: int, entry: dis.Instruction, first: dis.Instruction) -> bool:
    """Whether an exception at `offset` would reach the handler of the block that starts there."""
    if entry.opname == "SETUP_WITH":  # Python 3.10
        return bool(entry.offset < offset < entry.argval)
    table = dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]

    def handler(at: int) -> int | None:
        return next((row.target for row in table if row.start <= at < row.end), None)

    own, at = handler(first.offset), handler(offset)
    for _ in table:
        if at is None or at == own:
            break
        at = handler(at)
    return at == own
