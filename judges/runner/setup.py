"""The settings that decide a run's results, as objects and as they are recorded."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from judges.digests import digest
from judges.errors import UserError
from judges.evidence.manifest import episode_key
from judges.judge import Judge
from judges.runner.experiment import Agent, Design, Experiment
from judges.runner.kinds import check_judge, code_digest, describe, import_object, options_of, place_of, rebuild
from judges.sandbox import Limits
from judges.strategies import Claim, VisibleCheck
from judges.strategies.baselines import BlindRetry

NO_JUDGE, BLIND_RETRY, ORACLE = CONTROLS = ("no_judge", "blind_retry", "oracle")


@dataclass(frozen=True)
class Setup:
    design: Design
    budgets: tuple[int, ...]
    tell_budget: bool
    limits: Limits
    agents: dict[str, Agent]
    """By label. The main one's is empty."""
    judges: dict[str, Judge]
    recorded: dict[str, Any] | None = None
    """The description that this was rebuilt from, which keeps a replay's keys those of the original."""

    @classmethod
    def of(cls, experiment: Experiment) -> Self:
        judges = dict(experiment.judges)
        for name, judge in judges.items():
            check_judge(name, judge)
            if name in CONTROLS or not name.strip():
                raise UserError(f"judge {name!r}: choose another name; {', '.join(CONTROLS)} are the controls")
        free: dict[str, Judge] = {"claim": Claim()} | ({} if experiment.logs else {"visible_check": VisibleCheck()})
        for name, baseline in free.items():
            if name in judges and judges[name] != baseline:
                raise UserError(f"judge {name!r}: choose another name; this one is a free baseline's")
            if baseline not in judges.values():
                judges[name] = baseline
        if experiment.design == "loop" and experiment.controls:
            judges[BLIND_RETRY] = BlindRetry()
        agents = {"": experiment.agent} | experiment.agent_variants
        budgets = experiment.budgets_in_force
        return cls(experiment.design, budgets, experiment.tell_budget, experiment.limits, agents, judges)

    @classmethod
    def from_description(cls, data: dict[str, Any]) -> Self:
        agents = {
            label: Agent(**{key: value for key, value in agent.items() if key != "code"})
            for label, agent in data["agents"].items()
        }
        judges = {name: rebuild(data["judges"][name], f"judge {name}") for name in data["order"]}
        limits = Limits(**data["limits"])
        return cls(data["design"], tuple(data["budgets"]), data["tell_budget"], limits, agents, judges, data)

    @cached_property
    def description(self) -> dict[str, Any]:
        return self.recorded or {
            "design": self.design,
            "budgets": list(self.budgets),
            "tell_budget": self.tell_budget,
            "limits": self.limits.model_dump(mode="json"),
            "agents": {label: _describe_agent(agent) for label, agent in self.agents.items()},
            "judges": {name: describe(judge) for name, judge in self.judges.items()},
            "order": list(self.judges),
        }

    @cached_property
    def arms(self) -> tuple["Arm", ...]:
        return arms_of(self.description)


@dataclass(frozen=True)
class Arm:
    """One judge at one budget. Each item has one episode in each arm."""

    judge: str
    budget: int
    identity: str

    def episode_key(self, item_key: str) -> str:
        return episode_key(item_key, self.identity, self.budget)


def arms_of(description: dict[str, Any]) -> tuple[Arm, ...]:
    """Smaller budgets are read off the longest episode, unless the agent is told the budget."""
    budgets = description["budgets"] if description["tell_budget"] else [max(description["budgets"])]
    identities = {name: digest([name, description["judges"][name]]) for name in description["order"]}
    return tuple(Arm(name, budget, identity) for name, identity in identities.items() for budget in budgets)


def _describe_agent(agent: Agent) -> dict[str, Any]:
    options = options_of(agent.model_copy(update={"function": None}))
    del options["folder"], options["timeout"]
    if agent.function is None:
        return options
    function = import_object(agent.function, "agent") if isinstance(agent.function, str) else agent.function
    named = function if hasattr(function, "__qualname__") else type(function)
    return options | {"function": place_of(named), "code": code_digest(named)}
