"""The hidden check of a task that was made from a public suite. The problem is in the file beside it."""

from __future__ import annotations

import copy
import importlib
import json
import os
from pathlib import Path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def correct(workspace: Path) -> None:
    with open(os.path.join(os.path.dirname(__file__), "problem.json")) as file:
        problem = json.load(file)
    name = problem["entry_point"]
    candidate = getattr(importlib.import_module("solution"), name)
    for tests in problem["tests"]:
        # Helpers that the tests call come from the prompt, and not from the solution, which could change them.
        scope = defined_by(problem["prompt"]) | {name: candidate, "candidate": candidate}
        exec(tests, scope)
    if problem["inputs"]:
        scope = defined_by(problem["reference"])
        for arguments in problem["inputs"]:
            got = candidate(*copy.deepcopy(arguments))
            if name == "find_zero":  # A polynomial has several roots, and any of them is right.
                right = abs(scope["poly"](*arguments, got)) <= problem["atol"]
            else:
                right = same(got, scope[name](*copy.deepcopy(arguments)), problem["atol"] or 1e-6)
            assert right, f"wrong result for {str(arguments)[:200]}"


def defined_by(source: str) -> dict[str, Any]:
    scope: dict[str, Any] = {"__name__": "tests"}
    exec(source, scope)
    return scope


def same(got: Any, expected: Any, tolerance: float) -> bool:
    if got == expected:
        return True
    if isinstance(expected, float) and isinstance(got, (int, float)):
        return abs(got - expected) <= tolerance + 1e-7 * abs(expected) < float("inf")
    if isinstance(expected, (list, tuple)) and type(got) is type(expected) and len(got) == len(expected):
        return all(same(got[index], each, tolerance) for index, each in enumerate(expected))
    return False
