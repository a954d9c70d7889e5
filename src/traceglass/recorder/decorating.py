"""`tg.span` as a decorator. Each wrapper is the same kind of function as the one that it wraps."""

import functools
import sys
import types
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any

from traceglass._recorder import Span
from traceglass.recorder.blocks import ASYNC_GENERATOR, COROUTINE, GENERATOR

_AWAITABLE_GENERATOR = 0x100

_Function = Callable[..., Any]
_NewSpan = Callable[[], Span]


def decorate(span: Span, name: str | None, function: Any) -> Any:
    if isinstance(function, staticmethod | classmethod):
        return type(function)(decorate(span, name, function.__func__))
    if isinstance(function, type) or not callable(function):
        raise TypeError(f"a span decorates a function, not {function!r}")

    inner = function
    while isinstance(inner, functools.partial):
        inner = inner.func
    own_name = getattr(inner, "__qualname__", type(inner).__qualname__)
    code = getattr(inner, "__code__", None) or getattr(type(inner).__call__, "__code__", None)
    flags = code.co_flags if code else 0
    # Behind other decorators, the place to point at is the function that the user wrote.
    source = getattr(getattr(inner, "__wrapped__", None), "__code__", code)
    # When all calls are traced, one span of that name is enough.
    replaces_calls = name in (None, own_name) and inner is function and source is code
    new_span = span._copy_for(own_name if name is None else name, source, replaces_calls)._copy

    wrap = next((wrap for flag, wrap in _WRAPPERS.items() if flags & flag), _wrap_function)
    wrapper = functools.wraps(function)(wrap(function, new_span))
    return types.coroutine(wrapper) if flags & _AWAITABLE_GENERATOR else wrapper


def _wrap_function(function: _Function, new_span: _NewSpan) -> _Function:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        with new_span():
            return function(*args, **kwargs)

    return wrapper


def _wrap_coroutine(function: _Function, new_span: _NewSpan) -> _Function:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        with new_span():
            return await function(*args, **kwargs)

    return wrapper


class _Stretches:
    """A generator with a span around each stretch that it runs."""

    def __init__(self, generator: Generator[Any, Any, Any], span: Span) -> None:
        self._generator = generator
        self._span = span

    def __iter__(self) -> "_Stretches":
        return self

    def send(self, value: Any = None) -> Any:
        with self._span:
            return self._generator.send(value)

    __next__ = send

    def throw(self, *exception: Any) -> Any:
        with self._span:
            return self._generator.throw(*exception)

    def close(self) -> None:
        with self._span:
            self._generator.close()


def _wrap_generator(function: _Function, new_span: _NewSpan) -> _Function:
    def wrapper(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        stretches: Any = _Stretches(function(*args, **kwargs), new_span())
        return (yield from stretches)

    return wrapper


def _wrap_async_generator(function: _Function, new_span: _NewSpan) -> _Function:
    async def wrapper(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        generator = function(*args, **kwargs)
        # The event loop closes the wrapper. If it knew both, it would close this one twice at once.
        hooks = sys.get_asyncgen_hooks()
        sys.set_asyncgen_hooks(None, lambda _: None)
        step = generator.asend(None)
        sys.set_asyncgen_hooks(*hooks)
        while True:
            try:
                with new_span():
                    value = await step
            except StopAsyncIteration:
                return
            try:
                step = generator.asend((yield value))
            except GeneratorExit:
                with new_span():
                    await generator.aclose()
                raise
            except BaseException as error:
                step = generator.athrow(error)

    return wrapper


_WRAPPERS = {
    COROUTINE: _wrap_coroutine,
    GENERATOR: _wrap_generator,
    ASYNC_GENERATOR: _wrap_async_generator,
}
