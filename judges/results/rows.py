"""A run's records as the rows of its tables."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from judges.digests import digest
from judges.experiment.identity import uses_agents_model
from judges.experiment.setup import BLIND_RETRY, CONTROLS, NO_JUDGE, ORACLE
from judges.experiment.work import work_digest
from judges.ledger.bodies import (
    Arm,
    CheckpointBody,
    ContractBody,
    Ending,
    Item,
    Spending,
    TruthBody,
    VerdictBody,
)
from judges.ledger.records import Record, to_json
from judges.ledger.storage import Ledger
from judges.models.spec import PROVIDERS
from judges.results.episodes import read_episodes

Row = dict[str, Any]
NO_TRUTH = TruthBody("unknown", {})
SOURCES = ("scripted", "imported", "exchange", "recording", "live")
"""Least like a live model first. A mixed result takes the first that applies."""
IDENTITY_DIGITS = 16


@dataclass(frozen=True)
class Played:
    """The attempt at an episode that counts."""

    id: str
    item: Item
    arm: Arm
    first: str
    ending: Ending
    verdicts: list[Record[VerdictBody]]
    turns: list[tuple[int, CheckpointBody]]
    """The checkpoints after the first, each with the round whose budget pays for it."""


class Tables:
    def __init__(self, ledger: Ledger) -> None:
        manifest = ledger.manifest()
        self.setup, self.run = manifest.setup, ledger.identity()[:IDENTITY_DIGITS]
        self.items = [record.data for record in ledger.records(Item)]
        self.tasks = {each.data.task: (each.contract, each.data) for each in ledger.records(ContractBody)}
        self.truths = {record.key: record.data for record in ledger.records(TruthBody)}
        self.checkpoints = {record.id: record.data for record in ledger.records(CheckpointBody)}
        self.sizes = {id: ledger.size(checkpoint.transcript) for id, checkpoint in self.checkpoints.items()}
        self.identities = {
            (judge, agent): self._identity(judge, agent) for judge in self.setup.order for agent in self.setup.agents
        }
        self.agents = {label: digest(to_json(agent)) for label, agent in self.setup.agents.items()}
        self.episodes: list[Played] = []
        self.work: dict[str, str] = {}
        for episode in read_episodes(ledger, manifest.arms):
            attempt = episode.own.counted
            if attempt and attempt.close and (close := attempt.close.data).first and close.ending != "waiting":
                turns = list(_paid_turns(attempt.checkpoints, attempt.verdicts))
                played = Played(
                    attempt.id, episode.item, episode.arm, close.first, close.ending, attempt.verdicts, turns
                )
                self.episodes.append(played)
                if episode.item.key not in self.work:
                    first = ledger.record(close.first, CheckpointBody)
                    self.work[episode.item.key] = work_digest(ledger, episode.task, episode.item, first)

    def _identity(self, judge: str, agent: str) -> str:
        """The same in any two runs whose judge has the same settings, prompts, code and model."""
        described = self.setup.judges[judge]
        borrowed = self.setup.agents[agent].model if uses_agents_model(described) else None
        return digest([to_json(described), borrowed])[:IDENTITY_DIGITS]

    def _about(self, item: Item, judge: str) -> Row:
        contract, task = self.tasks[item.task]
        # In the paired design two agents' own attempts at a task are different work.
        mark = item.agent if self.setup.design == "paired" and item.case is None else ""
        return {
            "task": item.task,
            "item": item.name + mark,
            "judge": judge + item.agent,
            "design": self.setup.design,
            "work": item.work + mark,
            "repeat": item.repeat,
            "case": item.case,
            "kind": item.kind,
            "shows_in": item.shows_in,
            "tags": ";".join(task.tags),
            "split": task.split,
            "agent": item.agent,
            "agent_model": self._author(item),
            "agent_identity": ((item.given and item.given.agent) or self.agents[item.agent])[:IDENTITY_DIGITS],
            "work_digest": self.work[item.key][:IDENTITY_DIGITS],
            "cluster": item.cluster,
            "run": self.run,
            "judge_identity": self.identities.get((judge, item.agent), ""),
            "contract": contract[:IDENTITY_DIGITS],
        }

    def _author(self, item: Item) -> str:
        return (item.given and item.given.author) or self.setup.agents[item.agent].model_name

    def truth(self, checkpoint: str) -> TruthBody:
        return self.truths.get(checkpoint, NO_TRUTH)

    def verdicts(self) -> Iterator[Row]:
        seen: set[str] = set()
        for episode in self.episodes:
            if episode.arm.judge != BLIND_RETRY:
                yield from (self._verdict(episode, record) for record in episode.verdicts)
            if episode.item.key not in seen:
                seen.add(episode.item.key)
                yield from self._logged_verdicts(episode.item, episode.first)

    def _verdict(self, episode: Played, record: Record[VerdictBody]) -> Row:
        verdict, meter = record.data, record.data.meter
        is_first = verdict.checkpoint == episode.first
        agent = self._author(episode.item) if is_first else self.setup.agents[episode.item.agent].model_name
        return self._about(episode.item, episode.arm.judge) | {
            "round": verdict.round,
            "status": verdict.status,
            "reason": verdict.reason,
            "context": verdict.context,
            "verdict": verdict.value,
            "confidence": _known(verdict.confidence),
            "cut": "; ".join(verdict.cut),
            "truth": self.truth(verdict.checkpoint).value,
            "edited": verdict.after is not None,
            "truth_after": self.truth(verdict.after or verdict.checkpoint).value,
            "tokens": _known(meter.tokens),
            "estimated": meter.usage.estimated,
            "cost": _known(meter.cost),
            "seconds": _known(meter.seconds),
            "calls": meter.calls,
            "tool_calls": meter.tool_calls,
            "model": ", ".join(verdict.models),
            "independent": _is_independent(verdict, agent),
            "provenance": _provenance([each.data.meter for each in episode.verdicts]),
            "turn_ending": self.checkpoints[verdict.checkpoint].ending,
            "transcript_bytes": self.sizes[verdict.checkpoint],
            "episode": episode.id,
            "checkpoint": verdict.checkpoint,
            "record": record.id,
        }

    def _logged_verdicts(self, item: Item, checkpoint: str) -> Iterator[Row]:
        truth = self.truth(checkpoint).value
        about = {"round": 1, "edited": False, "provenance": "imported", "truth": truth, "truth_after": truth}
        about |= {"transcript_bytes": self.sizes[checkpoint], "checkpoint": checkpoint}
        for logged in item.verdicts:
            yield self._about(item, logged.judge) | to_json(logged) | about

    def criteria(self) -> Iterator[Row]:
        """A rubric line that is tied to no check is known to be met in finished work, and unknown otherwise."""
        for episode in self.episodes:
            for record in episode.verdicts:
                truth = self.truth(record.data.checkpoint)
                for line in record.data.criteria:
                    yield self._about(episode.item, episode.arm.judge) | {
                        "round": record.data.round,
                        "criterion": line.id,
                        "verdict": line.value,
                        "truth": truth.criteria.get(line.id, "done" if truth.value == "done" else "unknown"),
                        "reason": line.reason,
                        "episode": episode.id,
                    }

    def outcomes(self) -> Iterator[Row]:
        if self.setup.design != "loop":
            return
        seen: set[tuple[str, int]] = set()
        for episode in self.episodes:
            for budget in [episode.arm.budget] if self.setup.tell_budget else self.setup.budgets:
                if (episode.item.key, budget) not in seen:
                    seen.add((episode.item.key, budget))
                    yield self._outcome(episode, NO_JUDGE, budget, 0, "accepted")
                for judge, rounds, ending in self._endings(episode, budget):
                    yield self._outcome(episode, judge, budget, rounds, ending)

    def _endings(self, episode: Played, budget: int) -> Iterator[tuple[str, int, Ending]]:
        """How the episode would have ended had `budget` been its budget: the judge, its last round and the ending."""
        given = [record.data for record in episode.verdicts if record.data.value != "error"][:budget]
        spent = len(given) == budget and given[-1].value == "reject" and not given[-1].stop
        broken = "error" if episode.ending == "interrupted" else episode.ending
        reached = [*(record.data.round for record in episode.verdicts), *(round for round, _ in episode.turns)]
        rounds = budget if spent else min(budget, max(reached, default=1))
        if episode.arm.judge != BLIND_RETRY:
            yield episode.arm.judge, rounds, "exhausted" if spent else broken
            return
        yield BLIND_RETRY, rounds, "accepted" if spent else broken
        # The oracle sends back what is not done, with the same words, so its episode is the start of this one.
        passed = next((each.round for each in given if self.truth(each.checkpoint).value == "done"), None)
        yield (ORACLE, passed, "accepted") if passed else (ORACLE, rounds, "exhausted" if spent else broken)

    def _outcome(self, episode: Played, judge: str, budget: int, rounds: int, ending: Ending) -> Row:
        turns = [self.checkpoints[episode.first], *(turn for round, turn in episode.turns if round <= rounds)]
        verdicts = [record.data for record in episode.verdicts if record.data.round <= rounds]
        last = verdicts[-1].checkpoint if verdicts else episode.first
        agent, judging = [turn.meter for turn in turns], [verdict.meter for verdict in verdicts]
        return self._about(episode.item, judge) | {
            "budget": budget,
            "control": judge in CONTROLS,
            "accepted": ending == "accepted",
            "ending": ending,
            "first_truth": self.truth(episode.first).value,
            "truth": self.truth(last).value,
            "impossible": self.tasks[episode.item.task][1].impossible,
            "rounds": max(rounds, 1),
            "agent_tokens": sum(_known(meter.tokens) for meter in agent),
            "judge_tokens": sum(_known(meter.tokens) for meter in judging),
            "agent_cost": sum(_known(meter.cost) for meter in agent),
            "judge_cost": sum(_known(meter.cost) for meter in judging),
            "seconds": sum(_known(meter.seconds) for meter in (*agent, *judging)),
            "calls": sum(meter.calls for meter in (*agent, *judging)),
            "overflows": sum(turn.ending == "overflow" for turn in turns),
            "step_limits": sum(turn.ending == "step_limit" for turn in turns),
            "provenance": _provenance([*agent, *judging]),
            "transcript_bytes": self.sizes[last],
            "episode": episode.id,
            "checkpoint": last,
        }


def _paid_turns(
    checkpoints: Sequence[Record[CheckpointBody]], verdicts: Sequence[Record[VerdictBody]]
) -> Iterator[tuple[int, CheckpointBody]]:
    """A turn belongs to the round after the last verdict that was written before it."""
    for checkpoint in checkpoints:
        before = (each.data for each in verdicts if each.position < checkpoint.position)
        yield 1 + max((each.round for each in before if each.value != "error"), default=0), checkpoint.data


def _known(value: float | None) -> float:
    return math.nan if value is None else value


def _is_independent(verdict: VerdictBody, agent: str) -> bool | None:
    """None where the judge may have called a model that the harness did not see."""
    if verdict.context == "shared" or (agent and _bare(agent) in map(_bare, verdict.models)):
        return False
    return None if verdict.context == "unknown" else True


def _bare(model: str) -> str:
    """The same model is the same through any protocol or router."""
    provider, _, name = model.partition(":")
    return (name if provider in PROVIDERS else model).rpartition("/")[2]


def _provenance(meters: list[Spending]) -> str:
    return next((source for source in SOURCES if any(source in meter.provenance for meter in meters)), "none")
