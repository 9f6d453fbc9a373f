"""Judges by kind, and building one from its settings."""

import inspect
import pkgutil
from typing import Any, cast, get_args

from pydantic import ValidationError

from judges.errors import UserError, explain
from judges.judge import Judge, Sight, with_members
from judges.strategies import Cascade, Claim, Critic, Grader, Observer, Panel, Prover, SelfEval, VisibleCheck
from judges.strategies.baselines import BlindRetry
from judges.strategies.vendors import ClaudeGoal, CodexGoal

KINDS: dict[str, type] = {
    "self_eval": SelfEval,
    "observer": Observer,
    "grader": Grader,
    "critic": Critic,
    "prover": Prover,
    "claude_goal": ClaudeGoal,
    "codex_goal": CodexGoal,
    "cascade": Cascade,
    "panel": Panel,
    "claim": Claim,
    "visible_check": VisibleCheck,
    "blind_retry": BlindRetry,
}
FREE_KINDS = ("claim", "visible_check", "blind_retry")
"""Those that call no model."""


def is_bundled(judge: Judge) -> bool:
    """Whether its `judge` method is ours, so that it calls models only through its view."""
    return str(getattr(judge.judge, "__module__", "")).startswith("judges.")


def import_object(path: str, where: str) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except Exception as error:
        raise UserError(f"{where}: cannot load {path}: {type(error).__name__}: {error}") from error


def judge_class(kind: str, where: str) -> type:
    judge_type = import_object(kind, where) if ":" in kind else KINDS.get(kind.strip().lower().replace("-", "_"))
    if judge_type is None:
        raise UserError(f"{where}: unknown kind {kind!r}; use one of {', '.join(KINDS)}, or module:Class")
    if not inspect.isclass(judge_type) or not callable(getattr(judge_type, "judge", None)):
        raise UserError(f"{where}: {kind} is not a class with a judge method")
    return judge_type


def build_judge(kind: str, options: dict[str, Any], where: str) -> Judge:
    judge_type = judge_class(kind, where)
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
