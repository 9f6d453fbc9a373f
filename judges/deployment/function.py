"""From a run's records to the judge that it measured, or to the reason why that judge cannot be had."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from msgspec import structs

from judges.deployment.deployed import Deployed
from judges.digests import digest
from judges.errors import UserError
from judges.experiment.grants import require_trust
from judges.experiment.identity import change_in, describe, members_of, rebuild, uses_agents_model
from judges.experiment.kinds import FREE_KINDS
from judges.experiment.settings import Agent
from judges.judge import Judge, settings_of, with_members
from judges.ledger.bodies import JudgeDescription
from judges.ledger.records import to_json
from judges.models import ModelSpec
from judges.results.run import Run
from judges.sandbox import Limits
from judges.strategies import ModelJudge
from judges.strategies.grader import DEFAULT_ITERATIONS
from judges.tasks.files import parse

TUNED = "[tuned]"
KNOWN_HOSTS = ("api.anthropic.com", "api.openai.com", "localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class _Choice:
    name: str
    threshold: float | None = None
    budget: int | None = None


def deploy(
    run: Run | str | Path,
    judge: str | None = None,
    *,
    model: str | ModelSpec | None = None,
    base_url: str | None = None,
    api_key_env: str | None = None,
    threshold: float | None = None,
    trust: bool = False,
    **preferences: Any,
) -> Deployed:
    """A run's judge, as a function. By default it is the run's pick.

    `NAME[tuned]` accepts above the threshold that is best for `preferences`, which are those of `Run.compare`, such as
    `false_accept_cost` and `base_rate`. They decide the pick too. `threshold` gives a threshold directly.

    `model` replaces the models that were measured, whose error rates then no longer apply. A run never names the
    variable that holds a key; `api_key_env` does, for the models that have a `base_url`. `trust` lets the run import
    the modules that it names, and send work to the addresses that it names.
    """
    run = run if isinstance(run, Run) else Run(run)
    setup = run.manifest.setup
    choice = _choose(run, judge, threshold, preferences)
    measured = setup.judges[choice.name]
    require_trust(run.folder, judges=[measured], trusted=trust)
    if isinstance(model, str):
        model = parse(ModelSpec, {"model": model, "base_url": base_url}, "--model")
    connection = _Connection(run.folder, model, base_url, api_key_env, trust)
    built = _as_measured(choice.name, measured, connection, run.manifest.version)
    if len({digest(each.model) for each in setup.agents.values()}) > 1 and _calls_agents_model(measured) and not model:
        raise UserError(f"judge {choice.name}: was measured on each agent's own model, so it needs a --model")
    main = setup.agents.get("") or next(iter(setup.agents.values()))
    kept = {"prompts": main.prompts, "rubric": main.rubric, "names_check": main.names_check}
    agents_model = connection.settings(main.model) if _calls_agents_model(measured) else None
    agent = parse(Agent, kept | {"model": agents_model}, "agent")
    for each in with_members(built):
        spec = settings_of(each).model or agent.model
        if isinstance(each, ModelJudge) and "conversation" not in each.sees and spec and spec.provider == "exchange":
            raise UserError(f"judge {choice.name}: was measured through the exchange, so it needs a --model")
    budget = (choice.budget or max(setup.budgets)) if run.design == "loop" else DEFAULT_ITERATIONS
    name = choice.name if choice.threshold is None else choice.name + TUNED
    return Deployed(name, built, agent, Limits(**setup.limits), budget, choice.threshold)


def _choose(run: Run, judge: str | None, threshold: float | None, preferences: dict[str, Any]) -> _Choice:
    setup = run.manifest.setup
    if threshold is not None and not 0 <= threshold <= 1:
        raise UserError(f"threshold must lie between 0 and 1, not {threshold}")
    if judge is None:
        if threshold is not None:
            raise UserError("a threshold belongs to one judge, so name it with --judge")
        return _pick(run, preferences)
    name = judge if judge in setup.judges else judge.removesuffix(TUNED)
    if name not in setup.judges:
        raise UserError(f"{run.folder}: has no judge {name!r}; it has {', '.join(setup.order)}")
    if name != judge and threshold is None:
        threshold = run.compare(**preferences).thresholds.get(name)
        if threshold is None:
            raise UserError(
                f"{run.folder}: has no threshold for {name}. That takes a paired run in which it gave confidences, "
                "on both good and bad work from several tasks"
            )
    elif preferences:
        given = ", ".join(preferences)
        raise UserError(
            f"{given}: can only choose the judge, or fit the threshold of {name}{TUNED}, and both are given"
        )
    return _Choice(name, threshold)


def _pick(run: Run, preferences: dict[str, Any]) -> _Choice:
    setup, recommended = run.manifest.setup, run.compare(**preferences).recommendation
    name = recommended.pick_judge
    if name in setup.judges and setup.judges[name].kind != "blind_retry":
        return _Choice(name, recommended.threshold, recommended.budget)
    with_a_model = [each for each in setup.order if setup.judges[each].kind not in FREE_KINDS]
    if name is None and len(with_a_model) == 1:  # No truth is known, and there is nothing to choose between.
        return _Choice(with_a_model[0])
    cause = f"picks {name}, which is no judge to deploy" if name else "has no pick"
    raise UserError(f"{run.folder}: {cause}, so name one with --judge: {', '.join(setup.order)}")


@dataclass(frozen=True)
class _Connection:
    """Which models the deployed judge calls."""

    run: Path
    model: ModelSpec | None
    base_url: str | None
    api_key_env: str | None
    trusted: bool

    def settings(self, measured: dict[str, Any] | None) -> dict[str, Any] | None:
        if self.model:
            settings = dict(self.model)
        elif measured:
            # The run has shown that the model calls tools, and probing again would cost a call at every stop.
            settings = (
                measured
                | {"api_key_env": None, "check_tools": False}
                | ({"base_url": self.base_url} if self.base_url else {})
            )
            self._check_is_granted(settings)
        else:
            return None
        return (
            settings | {"api_key_env": self.api_key_env} if self.api_key_env and settings.get("base_url") else settings
        )

    def _check_is_granted(self, settings: dict[str, Any]) -> None:
        provider, _, name = settings["model"].partition(":")
        url = settings.get("base_url")
        users_own = (self.base_url, os.environ.get(f"{provider.upper()}_BASE_URL", "").rstrip("/"))
        # A script's name is imported as a judge's is, unless it was made up for a function in memory.
        if provider == "scripted" and re.fullmatch(r"[\w.:]+", name):
            require_trust(self.run, judges=[JudgeDescription(f"{name.partition(':')[0]}:", {})], trusted=self.trusted)
        elif url and url not in users_own and urlsplit(url).hostname not in KNOWN_HOSTS and not self.trusted:
            raise UserError(
                f"{self.run}: this run asks to send your work, and your key, to {url}\n"
                "If you trust it, give --trust (in Python, trust=True). Or give a --base-url of your own."
            )

    def rewired(self, description: JudgeDescription) -> JudgeDescription:
        options = dict(description.options)
        if isinstance(options.get("model"), dict):
            options["model"] = self.settings(options["model"])
        if members := members_of(description):
            options["members"] = [(label, to_json(self.rewired(member))) for label, member in members.items()]
        return structs.replace(description, options=options)


def _as_measured(name: str, measured: JudgeDescription, connection: _Connection, release: str) -> Judge:
    built = rebuild(connection.rewired(measured), f"judge {name}")
    if change := change_in(measured, describe(built)):
        raise UserError(
            f"judge {name}: has changed since it was measured: {change}.\nMeasure it again with `judges run` and a new "
            f"--out, or deploy it with the code and the release ({release}) that measured it."
        )
    return built


def _calls_agents_model(description: JudgeDescription) -> bool:
    """A deployed self-evaluation is done by the live agent."""
    if members := members_of(description):
        return any(map(_calls_agents_model, members.values()))
    return description.kind != "self_eval" and uses_agents_model(description)
