"""Judges by kind: building one from its settings, and the settings that identify one."""

import dataclasses
import inspect
import pkgutil
from typing import Any, cast, get_args

from msgspec import convert
from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from judges.errors import UserError, explain
from judges.fingerprints import code_digest, import_path
from judges.judge import Judge, Sight, settings_of, with_members
from judges.ledger.bodies import JudgeDescription
from judges.ledger.records import to_json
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
FREE_KINDS = ("claim", "visible_check", "blind_retry")
"""Those that call no model."""


def import_object(path: str, where: str) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except Exception as error:
        raise UserError(f"{where}: cannot load {path}: {type(error).__name__}: {error}") from error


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


def describe(judge: Judge) -> JudgeDescription:
    """`rebuild` reverses it."""
    judge_type = type(judge)
    if kind := next((name for name, known in KINDS.items() if known is judge_type), None):
        return JudgeDescription(kind, options_of(judge), version=settings_of(judge).version)
    return JudgeDescription(import_path(judge_type), options_of(judge), code_digest(judge_type))


def members_of(description: JudgeDescription) -> dict[str, JudgeDescription]:
    return {name: convert(member, JudgeDescription) for name, member in description.options.get("members", ())}


def uses_agents_model(description: JudgeDescription) -> bool:
    if members := members_of(description):
        return any(map(uses_agents_model, members.values()))
    return description.kind not in FREE_KINDS and not isinstance(description.options.get("model"), dict)


def rebuild(description: JudgeDescription, where: str) -> Judge:
    options = dict(description.options)
    if isinstance(options.get("model"), dict):
        options["model"] = ModelSpec(**options["model"])
    if members := members_of(description):
        options["members"] = {name: rebuild(member, where) for name, member in members.items()}
    return build_judge(description.kind, options, where)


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
        values["members"] = [[name, to_json(describe(member))] for name, member in values["members"].items()]
    return {name: _plain(value) for name, value in values.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, ModelSpec):
        return value.identity()
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=repr)
    return to_jsonable_python(value, fallback=_unrecordable)


def _unrecordable(value: Any) -> str:
    return f"{import_path(value)} {code_digest(value)}" if inspect.isroutine(value) else import_path(type(value))
