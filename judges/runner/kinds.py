"""Judges by kind: building one from its settings, and the settings that identify one."""

import contextlib
import dataclasses
import inspect
import pkgutil
from collections.abc import Iterator
from typing import Any, cast, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from judges.digests import digest
from judges.errors import UserError, explain
from judges.judge import Judge, Sight
from judges.models import ModelSpec
from judges.prompts import Prompted
from judges.strategies import Cascade, Claim, Critic, Grader, Observer, Panel, Prover, SelfEval, VisibleCheck
from judges.strategies.baselines import BlindRetry

KINDS: dict[str, type] = {
    "self_eval": SelfEval,
    "observer": Observer,
    "grader": Grader,
    "critic": Critic,
    "prover": Prover,
    "cascade": Cascade,
    "panel": Panel,
    "claim": Claim,
    "visible_check": VisibleCheck,
    "blind_retry": BlindRetry,
}


def import_object(place: str, where: str) -> Any:
    try:
        return pkgutil.resolve_name(place)
    except Exception as error:
        raise UserError(f"{where}: cannot load {place}: {type(error).__name__}: {error}") from error


def build_judge(kind: str, options: dict[str, Any], where: str) -> Judge:
    judge_type = import_object(kind, where) if ":" in kind else KINDS.get(kind.strip().lower().replace("-", "_"))
    if judge_type is None:
        raise UserError(f"{where}: unknown kind {kind!r}; use one of {', '.join(KINDS)}, or module:Class")
    if not inspect.isclass(judge_type) or not callable(getattr(judge_type, "judge", None)):
        raise UserError(f"{where}: {kind} is not a class with a judge method")
    try:
        return cast(Judge, judge_type(**options))
    except ValidationError as error:
        raise explain(error, where) from None
    except (TypeError, ValueError) as error:
        raise UserError(f"{where}: {error}") from error


def check_judge(name: str, judge: Any) -> None:
    for each in with_members(judge):
        if inspect.isclass(each) or not callable(getattr(each, "judge", None)):
            raise UserError(f"judge {name}: {each!r} is not an object with a judge method")
    for each in with_members(judge):
        sees = getattr(each, "sees", None)
        if sees is None or isinstance(sees, str) or not set(sees) <= set(get_args(Sight)):
            raise UserError(f"judge {name}: `sees` must be a tuple drawn from {get_args(Sight)}")


def with_members(judge: Judge) -> Iterator[Judge]:
    yield judge
    for member in getattr(judge, "members", {}).values():
        yield from with_members(member)


def own_model(judge: Judge) -> ModelSpec | None:
    model = getattr(judge, "model", None)
    return ModelSpec(model=model) if isinstance(model, str) else model


def describe(judge: Judge) -> dict[str, Any]:
    """Everything that can change this judge's verdicts. `rebuild` reverses it."""
    judge_type = type(judge)
    kind = next((name for name, known in KINDS.items() if known is judge_type), None)
    if kind:
        return {"kind": kind, "options": options_of(judge)}
    return {"kind": place_of(judge_type), "options": options_of(judge), "code": code_digest(judge_type)}


def rebuild(description: dict[str, Any], where: str) -> Judge:
    options = dict(description["options"])
    if isinstance(options.get("model"), dict):
        options["model"] = ModelSpec(**options["model"])
    if "members" in options:
        options["members"] = {name: rebuild(member, where) for name, member in options["members"]}
    return build_judge(description["kind"], options, where)


def options_of(thing: Any) -> dict[str, Any]:
    if isinstance(thing, BaseModel):
        values = dict(thing)
    elif dataclasses.is_dataclass(thing):
        values = {field.name: getattr(thing, field.name) for field in dataclasses.fields(thing) if field.init}
    else:
        accepted = inspect.signature(type(thing)).parameters
        values = {name: value for name, value in vars(thing).items() if name in accepted}
    if isinstance(thing, Prompted):
        values["prompts"] = thing.prompt_texts()
    if "members" in values:  # As pairs, because their order counts.
        values["members"] = [[name, describe(member)] for name, member in values["members"].items()]
    return {name: _plain(value) for name, value in values.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, ModelSpec):
        return value.identity()
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=repr)
    return to_jsonable_python(value, fallback=_unrecordable)


def _unrecordable(value: Any) -> str:
    return f"{place_of(value)} {code_digest(value)}" if inspect.isroutine(value) else place_of(type(value))


def place_of(thing: Any) -> str:
    return f"{thing.__module__}:{thing.__qualname__}"


def code_digest(thing: Any) -> str:
    """Of a function's or class's source, so that edited code never inherits the old code's results."""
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
