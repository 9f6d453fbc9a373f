"""What an experiment would take, worked out without calling a model."""

import tempfile
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from judges.blocking import wait_for
from judges.experiment.file import load_experiment
from judges.experiment.planning import plan_experiment
from judges.experiment.settings import Agent, Experiment
from judges.experiment.setup import BLIND_RETRY, Setup
from judges.judge import Judge, settings_of, with_members
from judges.ledger.bodies import Item
from judges.ledger.storage import Ledger
from judges.models import ModelSpec, Usage
from judges.runner.rehearsal import Sizes, rehearse
from judges.strategies import Claim, ModelJudge

PREAMBLE_TOKENS = 800


@dataclass(frozen=True)
class Guess:
    """What cannot be measured beforehand."""

    turn_calls: int
    inspection_calls: int
    step_tokens: int
    reply_tokens: int
    rejection_rate: float


LOW, USUAL, HIGH = Guess(2, 1, 100, 50, 0.1), Guess(6, 4, 700, 300, 0.5), Guess(40, 20, 1500, 800, 0.9)
ASSUMPTIONS = (
    f"Each judge's first prompt is measured on a sample of the work. The rest is assumed, with the range in "
    f"brackets: {USUAL.turn_calls} calls a turn ({LOW.turn_calls} to {HIGH.turn_calls}), {USUAL.inspection_calls} for "
    f"a judge with tools ({LOW.inspection_calls} to {HIGH.inspection_calls}), {USUAL.step_tokens} tokens of new "
    f"context a call ({LOW.step_tokens} to {HIGH.step_tokens:,}), {USUAL.reply_tokens} of output ({LOW.reply_tokens} "
    f"to {HIGH.reply_tokens}), half of all work rejected (a tenth to nine tenths), and no cache hits. What your own "
    "agent or judge spends through another library is not counted. max_cost sets a hard limit."
)


@dataclass(frozen=True)
class Spend:
    role: str
    model: ModelSpec
    calls: float
    usage: Usage
    """Of the average call."""

    @classmethod
    def of(cls, role: str, model: ModelSpec, conversations: float, calls: int, context: float, guess: Guess) -> "Spend":
        tokens = min(round(context + guess.step_tokens * (calls - 1) / 2), max(model.window, round(context)))
        return cls(role, model, conversations * calls, Usage(tokens, guess.reply_tokens, estimated=True))


def estimate(experiment: Experiment | str | Path) -> dict[str, Any]:
    """Expected calls, tokens and dollars, by role and in all, each with a range. An unknown cost is None."""
    if not isinstance(experiment, Experiment):
        experiment = load_experiment(experiment)
    setup = Setup.of(experiment)
    spends: dict[Guess, list[Spend]] = {LOW: [], USUAL: [], HIGH: []}
    with Ledger() as ledger, tempfile.TemporaryDirectory() as scratch:
        manifest = plan_experiment(experiment, setup, ledger, Path(scratch))
        groups: defaultdict[tuple[str, bool], list[Item]] = defaultdict(list)
        for item in manifest.items:
            groups[item.agent, item.messages is None].append(item)
        for (label, from_scratch), items in groups.items():
            sizes = wait_for(rehearse(items, manifest, setup, ledger, Path(scratch), experiment.sandbox))
            for guess, found in spends.items():
                found += _spends(len(items), from_scratch, sizes, setup.agents[label], setup, guess)

    def figures(role: str | None) -> dict[str, Any]:
        low, usual, high = (_total([each for each in part if role in (None, each.role)]) for part in spends.values())
        return usual | {f"{name}_range": [low[name], high[name]] for name in usual}

    size = {"tasks": len(manifest.tasks), "episodes": len(manifest.items) * len(setup.arms)}
    roles = {role: figures(role) for role in dict.fromkeys(spend.role for spend in spends[USUAL])}
    return size | figures(None) | {"roles": roles, "assumptions": ASSUMPTIONS}


def _total(spends: list[Spend]) -> dict[str, Any]:
    prices = [spend.model.price(spend.usage) for spend in spends]
    costs = (spend.calls * (price or 0) for spend, price in zip(spends, prices, strict=True))
    return {
        "calls": round(sum(spend.calls for spend in spends)),
        "tokens": round(sum(spend.calls * spend.usage.total for spend in spends)),
        "cost": None if None in prices else sum(costs),
    }


def _spends(items: int, from_scratch: bool, sizes: Sizes, agent: Agent, setup: Setup, guess: Guess) -> Iterator[Spend]:
    opening, turn_calls = PREAMBLE_TOKENS + fmean(sizes.transcripts), min(guess.turn_calls, agent.max_steps)
    turn, worker = turn_calls * guess.step_tokens, None if agent.is_own else agent.model
    if worker and from_scratch:
        yield Spend.of("agent", worker, items, turn_calls, opening, guess)
    for arm in setup.arms:
        judge = setup.judges[arm.judge]
        going_on = 1 if arm.judge == BLIND_RETRY else 0 if isinstance(judge, Claim) else guess.rejection_rate
        for round in range(arm.budget):
            reached, unmeasured = items * going_on**round, (round + from_scratch) * turn
            if worker and round and reached:
                yield Spend.of(f"agent/{arm.judge}", worker, reached, turn_calls, opening + unmeasured - turn, guess)
            for member in with_members(judge):
                own = settings_of(member).model
                if (model := own or agent.model) and (isinstance(member, ModelJudge) or own):
                    # Of what a turn adds, a judge that reads no transcript sees about a quarter, as changed files.
                    added = unmeasured if "transcript" in member.sees else unmeasured / 4
                    context = min((sizes.prompt(member) or opening) + added, model.window)
                    yield Spend.of(arm.judge, model, reached, _calls(member, guess), context, guess)


def _calls(judge: Judge, guess: Guess) -> int:
    explores = {"workspace", "conversation"} & set(judge.sees) and getattr(judge, "tools", True)
    return guess.inspection_calls if explores else 1


def describe(figures: dict[str, Any]) -> str:
    lines = [f"{figures['episodes']:,} episodes on {figures['tasks']:,} tasks.", ""]
    lines.append(f"{'':<22}{'calls':>8}{'tokens':>13}{'range of tokens':>27}{'cost':>10}")
    for role, row in (*figures["roles"].items(), ("in all", figures)):
        cost = "unknown" if row["cost"] is None else f"${row['cost']:,.2f}"
        span = "{:,} to {:,}".format(*row["tokens_range"])
        lines.append(f"{role:<22}{row['calls']:>8,}{row['tokens']:>13,}{span:>27}{cost:>10}")
    return "\n".join([*lines, "", textwrap.fill(figures["assumptions"], 80)])
