"""What an experiment would take, worked out without calling a model."""

import tempfile
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from judges.experiment.file import load_experiment
from judges.experiment.planning import Manifest, plan_experiment
from judges.experiment.settings import Experiment
from judges.experiment.setup import BLIND_RETRY, Setup
from judges.judge import Judge, settings_of, with_members
from judges.ledger.storage import Ledger
from judges.models import ModelSpec, Usage, estimate_tokens
from judges.strategies import Claim, ModelJudge

TURN_CALLS = 6
INSPECTION_CALLS = 4
STEP_TOKENS = 700
REPLY_TOKENS = 300
PREAMBLE_TOKENS = 800
REJECTION_RATE = 0.5
ASSUMPTIONS = (
    f"An estimate for the whole experiment: {TURN_CALLS} calls a turn, {INSPECTION_CALLS} for a judge with tools, "
    f"{STEP_TOKENS} tokens of new context and {REPLY_TOKENS} of output a call, no cache hits, and half of all work "
    "rejected. Long tasks take many times more; max_cost sets a hard limit."
)


@dataclass(frozen=True)
class Spend:
    role: str
    model: ModelSpec
    conversations: float
    calls: int
    context: float
    """Tokens before the first call."""

    @property
    def usage(self) -> Usage:
        """Of the average call."""
        return Usage(round(self.context + STEP_TOKENS * (self.calls - 1) / 2), REPLY_TOKENS, estimated=True)


def estimate(experiment: Experiment | str | Path) -> dict[str, Any]:
    """Expected calls, tokens and dollars, by role and in all. A cost is None where a price is unknown."""
    if not isinstance(experiment, Experiment):
        experiment = load_experiment(experiment)
    setup = Setup.of(experiment)
    with Ledger() as ledger, tempfile.TemporaryDirectory() as scratch:
        manifest = plan_experiment(experiment, setup, ledger, Path(scratch))
        spends = list(_spends(manifest, setup, ledger))
    roles = defaultdict(list)
    for spend in spends:
        roles[spend.role].append(spend)
    size = {"tasks": len(manifest.tasks), "episodes": len(manifest.items) * len(setup.arms)}
    by_role = {role: _total(parts) for role, parts in roles.items()}
    return size | _total(spends) | {"roles": by_role, "assumptions": ASSUMPTIONS}


def _total(spends: list[Spend]) -> dict[str, Any]:
    calls = [spend.conversations * spend.calls for spend in spends]
    prices = [spend.model.price(spend.usage) for spend in spends]
    cost = None if None in prices else sum(count * (price or 0) for count, price in zip(calls, prices, strict=True))
    tokens = sum(count * spend.usage.total for count, spend in zip(calls, spends, strict=True))
    return {"calls": round(sum(calls)), "tokens": round(tokens), "cost": cost}


def _spends(manifest: Manifest, setup: Setup, ledger: Ledger) -> Iterator[Spend]:
    briefs = fmean(estimate_tokens(task.briefs["specific"].render()) for task in manifest.tasks.values())
    opening, turn = PREAMBLE_TOKENS + briefs, TURN_CALLS * STEP_TOKENS
    for label, agent in setup.agents.items():
        items = [item for item in manifest.items if item.agent == label]
        first = fmean(estimate_tokens(ledger.get(each.messages).decode()) if each.messages else turn for each in items)
        worker = None if agent.is_own else agent.model
        if worker and (from_scratch := sum(item.messages is None for item in items)):
            yield Spend("agent", worker, from_scratch, TURN_CALLS, opening)
        for arm in setup.arms:
            judge = setup.judges[arm.judge]
            going_on = 1 if arm.judge == BLIND_RETRY else 0 if isinstance(judge, Claim) else REJECTION_RATE
            for round in range(arm.budget):
                reached, history = len(items) * going_on**round, first + round * turn
                if worker and round and reached:
                    yield Spend(f"agent/{arm.judge}", worker, reached, TURN_CALLS, opening + history - turn)
                for member in with_members(judge):
                    model = settings_of(member).model or agent.model
                    if model and (isinstance(member, ModelJudge) or settings_of(member).model):
                        context = opening + history * ("transcript" in member.sees)
                        yield Spend(arm.judge, model, reached, _calls(member), context)


def _calls(judge: Judge) -> int:
    explores = {"workspace", "conversation"} & set(judge.sees) and getattr(judge, "tools", True)
    return INSPECTION_CALLS if explores else 1


def describe(figures: dict[str, Any]) -> str:
    lines = [f"{figures['episodes']:,} episodes on {figures['tasks']:,} tasks.", ""]
    lines.append(f"{'':<36}{'calls':>10}{'tokens':>14}{'cost':>12}")
    for role, row in (*figures["roles"].items(), ("in all", figures)):
        cost = "unknown" if row["cost"] is None else f"${row['cost']:,.2f}"
        lines.append(f"{role:<36}{row['calls']:>10,}{row['tokens']:>14,}{cost:>12}")
    return "\n".join([*lines, "", textwrap.fill(figures["assumptions"], 80)])
