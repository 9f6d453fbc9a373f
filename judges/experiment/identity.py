"""What makes two judges or two agents the same, so that a stored result may be used again."""

import dataclasses
import inspect
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec import ValidationError, convert
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from judges.checks.registry import evaluator_for, version_of
from judges.experiment.kinds import FREE_KINDS, KINDS, build_judge, import_object
from judges.experiment.settings import Agent
from judges.fingerprints import UNKNOWABLE, command_fingerprint, fingerprint, import_path
from judges.judge import Judge, settings_of
from judges.ledger.bodies import AgentDescription, JudgeDescription
from judges.ledger.records import to_json
from judges.models import ModelSpec
from judges.programs.claude_code import ClaudeCode
from judges.programs.finding import version_of as program_version
from judges.prompts import Prompted
from judges.strategies import ClaudeGoal
from judges.truth import Contract

DESCRIBED_APART = ("model", "members", "prompts")
"""Settings that are recorded in full, and that deployment may change."""


def describe(judge: Judge) -> JudgeDescription:
    """`rebuild` reverses it."""
    options, version = options_of(judge), settings_of(judge).version
    if isinstance(judge, ClaudeGoal):  # Which program it is counts, and not where that is installed.
        program = ClaudeCode(judge.program_path)
        options["program_version"] = judge.program_version or program_version(program, program.installation())
        del options["program_path"]
    if kind := next((name for name, known in KINDS.items() if known is type(judge)), None):
        return JudgeDescription(kind, options, version=version)
    # Settings count in their recorded form, which is what a rebuilt judge is given.
    held = (getattr(judge, "__pydantic_private__", None) or {}) | getattr(judge, "__dict__", {}) | options
    state = {name: value for name, value in sorted(held.items()) if name not in DESCRIBED_APART or name not in options}
    code = fingerprint(type(judge), state, version=_vouched(judge))
    return JudgeDescription(import_path(type(judge)), options, code, version)


def describe_agent(agent: Agent, private: Iterable[Path] = ()) -> AgentDescription:
    """`private` holds the tasks and runs, which are no part of an agent even where its command names them."""
    options = options_of(agent.model_copy(update={"function": None}))
    options["confine"] = agent.confine and agent.command is not None
    if agent.program:
        program = agent.load_program()
        options["program_version"] = program_version(program, program.installation())
        if ":" in agent.program:
            options["code"] = fingerprint(type(program), version=agent.version)
    if agent.command is not None:
        named_files = f"{agent.command} {shlex.quote(str(agent.program_path))}" if agent.program_path else agent.command
        options["code"] = command_fingerprint(named_files, agent.folder or Path.cwd(), private, agent.version)
    elif agent.function is not None:
        function = import_object(agent.function, "agent") if isinstance(agent.function, str) else agent.function
        named = function if hasattr(function, "__qualname__") else type(function)
        options |= {"function": import_path(named), "code": fingerprint(function, version=agent.version)}
    return convert(options, AgentDescription)


def members_of(description: JudgeDescription) -> dict[str, JudgeDescription]:
    try:
        return dict(convert(description.options.get("members", ()), list[tuple[str, JudgeDescription]]))
    except ValidationError:  # A user's judge may mean something else by that name.
        return {}


def model_of(description: JudgeDescription) -> dict[str, Any] | None:
    """The settings of a judge's own model, if it has one."""
    model = description.options.get("model")
    return model if isinstance(model, dict) and {"model", "base_url"} <= model.keys() else None


def uses_agents_model(description: JudgeDescription) -> bool:
    if members := members_of(description):
        return any(map(uses_agents_model, members.values()))
    return description.kind not in FREE_KINDS and model_of(description) is None


def rebuild(description: JudgeDescription, where: str) -> Judge:
    options = dict(description.options)
    if model := model_of(description):
        options["model"] = ModelSpec(**model)
    if members := members_of(description):
        options["members"] = {name: rebuild(member, where) for name, member in members.items()}
    return build_judge(description.kind, options, where)


def change_in(measured: JudgeDescription, now: JudgeDescription) -> str | None:
    """How a judge's code differs from what a run recorded, or None if it does not. Settings are not compared."""
    if measured.version != now.version:
        return f"it was version {measured.version} of `{measured.kind}`, and this release has version {now.version}"
    if measured.code != now.code:
        return code_change(measured.code, now.code)
    members = members_of(now)
    for name, member in members_of(measured).items():
        if name in members and (change := change_in(member, members[name])):
            return f"its member {name}: {change}"
    return None


def changed_evaluators(contract: Contract) -> list[str]:
    """The evaluators whose present version is not the one that the contract was frozen with."""
    return [
        each.check.evaluator
        for each in contract.criteria
        if version_of(evaluator_for(each.check, contract.task)) != contract.versions[each.id]
    ]


def code_change(old: str | None, new: str | None) -> str:
    if unknowable := next((code for code in (new, old) if code and code.startswith(UNKNOWABLE)), None):
        return f"it may have changed, since {unknowable.partition(': ')[2]}; give it a `version` to vouch for it"
    return "its code, something that it uses or names, or the version of Python has changed"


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
    if values.get("threshold", 0) is None:  # Left out, as it was before judges had one.
        del values["threshold"]
    if "members" in values and (members := settings_of(thing).members):  # As pairs, because their order counts.
        values["members"] = [[name, to_json(describe(member))] for name, member in members.items()]
    return {name: _plain(value, _vouched(thing)) for name, value in values.items()}


def _vouched(thing: Any) -> str | None:
    version = getattr(thing, "version", None)
    return str(version) if isinstance(version, str | int) else None


def _plain(value: Any, version: str | None) -> Any:
    if isinstance(value, ModelSpec):
        return value.identity()
    if isinstance(value, set | frozenset):
        return sorted((_plain(each, version) for each in value), key=repr)
    return to_jsonable_python(value, fallback=lambda other: fingerprint([other], version=version))
