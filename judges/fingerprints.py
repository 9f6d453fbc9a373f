"""Digests of a user's code, so that edited code never inherits the old code's results."""

import contextlib
import inspect
from typing import Any

from judges.digests import digest


def import_path(thing: Any) -> str:
    return f"{thing.__module__}:{thing.__qualname__}"


def code_digest(thing: Any) -> str:
    """Of a function's or class's source."""
    with contextlib.suppress(OSError, TypeError):
        return digest(inspect.getsource(thing))[:16]
    # A class made in a notebook has no source file.
    parts = vars(thing).values() if inspect.isclass(thing) else [thing]
    return digest([_compiled(part.__code__) if inspect.isfunction(part) else _constant(part) for part in parts])[:16]


def _compiled(code: Any) -> list[Any]:
    constants = [_compiled(value) if inspect.iscode(value) else _constant(value) for value in code.co_consts]
    return [code.co_code.hex(), code.co_names, constants]


def _constant(value: Any) -> str:
    if isinstance(value, frozenset):
        return repr(sorted(map(repr, value)))
    return repr(value) if isinstance(value, str | int | float | tuple) else ""
