"""The settings that decide a run's results, as objects and as they are recorded."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from judges.digests import digest
from judges.errors import UserError
from judges.experiment.identity import change_in, describe, describe_agent, rebuild
from judges.experiment.kinds import check_judge
from judges.experiment.settings import Agent, Design, Experiment, Solutions
from judges.judge import Judge
from judges.ledger.bodies import Arm, SetupDescription
from judges.ledger.records import to_json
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
    recorded: SetupDescription | None = None
    """The description that this was rebuilt from, which keeps a replay's keys those of the original."""
    private: tuple[Path, ...] = ()
    """The runs and files, task folders aside, that hold this experiment's hidden checks."""

    @classmethod
    def of(cls, experiment: Experiment, *runs: Path) -> Self:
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
        name, count = Counter(name + label for name in judges for label in agents).most_common(1)[0]
        if count > 1:
            raise UserError(f"judge {name!r}: two pairs of a judge and an agent variant get this name; rename one")
        cases = experiment.cases
        sources = [cases.problems, cases.solutions] if isinstance(cases, Solutions) else [experiment.checkpoints]
        private = (*runs, *filter(None, sources))
        shared = experiment.design, experiment.budgets_in_force, experiment.tell_budget, experiment.limits
        return cls(*shared, agents, judges, private=private)

    @classmethod
    def from_description(cls, data: SetupDescription) -> Self:
        agents = {
            label: Agent(
                **{key: value for key, value in to_json(agent).items() if key not in ("code", "program_version")}
            )
            for label, agent in data.agents.items()
        }
        judges = {name: rebuild(data.judges[name], f"judge {name}") for name in data.order}
        return cls(data.design, data.budgets, data.tell_budget, Limits(**data.limits), agents, judges, data)

    @cached_property
    def description(self) -> SetupDescription:
        return self.recorded or SetupDescription(
            design=self.design,
            budgets=self.budgets,
            tell_budget=self.tell_budget,
            limits=self.limits.model_dump(mode="json"),
            agents={label: describe_agent(agent, self.private) for label, agent in self.agents.items()},
            judges={name: describe(judge) for name, judge in self.judges.items()},
            order=tuple(self.judges),
        )

    @cached_property
    def changes(self) -> dict[str, str]:
        """By name, how a rebuilt judge's code differs from the recorded one's."""
        recorded = self.recorded.judges if self.recorded else {}
        found = {name: change_in(judge, describe(self.judges[name])) for name, judge in recorded.items()}
        return {name: change for name, change in found.items() if change}

    @cached_property
    def arms(self) -> tuple[Arm, ...]:
        """Smaller budgets are read off the longest episode, unless the agent is told the budget."""
        budgets = self.budgets if self.tell_budget else [max(self.budgets)]
        identities = {name: digest([name, to_json(self.description.judges[name])]) for name in self.judges}
        return tuple(Arm(name, budget, identity) for name, identity in identities.items() for budget in budgets)
