"""Expected failures. Each message names the file, the place, the cause and what to do."""


class TraceglassError(Exception):
    """The base of every error that traceglass raises on purpose."""


class UsageError(TraceglassError):
    """An option or an argument is wrong."""


class InputError(TraceglassError):
    """A trace cannot be read at all. One that is merely damaged gives diagnostics instead."""


class StoreError(TraceglassError):
    """A store cannot be written, is damaged, or comes from a newer version."""


class QueryError(TraceglassError):
    """SQL failed or was refused."""
