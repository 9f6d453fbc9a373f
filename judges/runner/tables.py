"""A run's records as rows. Only the latest attempt at each episode counts."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from judges.evidence.ledger import Ledger, LedgerError
from judges.runner.items import Item
from judges.runner.setup import BLIND_RETRY, CONTROLS, NO_JUDGE, ORACLE, Arm, arms_of
from judges.strategies.prover import NOT_PROBED

Row = dict[str, Any]
NO_TRUTH: Row = {"value": "unknown", "criteria": {}}
SOURCES = ("scripted", "imported", "exchange", "recording", "live")
"""Least like a live model first. A mixed result takes the first that applies."""


@dataclass(frozen=True)
class Step:
    """A checkpoint or a verdict, with the round whose budget pays for it."""

    id: str
    kind: str
    round: int
    body: Row


@dataclass
class Episode:
    id: str
    item: Item
    arm: Arm
    first: str
    ending: str
    steps: list[Step] = field(default_factory=list)

    @property
    def verdicts(self) -> list[Step]:
        return [step for step in self.steps if step.kind == "verdict"]


def current_manifest(ledger: Ledger) -> Row:
    manifest = ledger.latest("manifest")
    if manifest is None:
        raise LedgerError(f"{ledger.path}: holds no run yet")
    return manifest.body


def latest_closes(ledger: Ledger) -> dict[str, Row]:
    """By key, with the attempt's id."""
    return {record.key: record.body | {"attempt": record.attempt} for record in ledger.records("close")}


class Tables:
    def __init__(self, ledger: Ledger) -> None:
        self.setup = current_manifest(ledger)["setup"]
        self.items = [Item.from_record(record) for record in ledger.records("item")]
        about = ("tags", "split", "impossible")
        self.tasks = {each.body["task"]: {key: each.body[key] for key in about} for each in ledger.records("contract")}
        self.truths = {record.key: record.body for record in ledger.records("truth")}
        self.checkpoints: dict[str, Row] = {}
        closes, arms = latest_closes(ledger), arms_of(self.setup)
        self.episodes: dict[str, Episode] = {}
        for item in self.items:
            for arm in arms:
                close = closes.get(arm.episode_key(item.key))
                if close and close["ending"] != "waiting":
                    episode = Episode(close["attempt"], item, arm, close["first"], close["ending"])
                    self.episodes[episode.id] = episode
        rounds: dict[str, int] = defaultdict(lambda: 1)
        for record in ledger.records(("checkpoint", "verdict")):
            if record.kind == "checkpoint":
                self.checkpoints[record.id] = record.body
            if owner := self.episodes.get(record.attempt):
                round = record.body.get("round", rounds[owner.id])
                owner.steps.append(Step(record.id, record.kind, round, record.body))
                if record.kind == "verdict" and record.body["value"] != "error":
                    rounds[owner.id] = round + 1

    def _about(self, item: Item, judge: str) -> Row:
        task = self.tasks[item.task]
        names = {"task": item.task, "item": item.name, "judge": judge + item.agent, "design": self.setup["design"]}
        case = {name: getattr(item, name) for name in ("work", "repeat", "case", "kind", "shows_in")}
        return names | case | {"tags": ";".join(task["tags"]), "split": task["split"]}

    def _truth(self, checkpoint: str) -> Row:
        return self.truths.get(checkpoint, NO_TRUTH)

    def verdicts(self) -> Iterator[Row]:
        seen: set[str] = set()
        for episode in self.episodes.values():
            item = episode.item
            agent = (self.setup["agents"][item.agent]["model"] or {}).get("model", "")
            for step in episode.verdicts if episode.arm.judge != BLIND_RETRY else ():
                body, meter = step.body, step.body["meter"]
                checkpoint, models = body["checkpoint"], body["models"]
                yield self._about(item, episode.arm.judge) | {
                    **{name: body[name] for name in ("round", "status", "reason", "context")},
                    "verdict": body["value"],
                    "truth": self._truth(checkpoint)["value"],
                    "edited": body["after"] is not None,
                    "truth_after": self._truth(body["after"] or checkpoint)["value"],
                    "tokens": _tokens(meter),
                    "estimated": meter["usage"]["estimated"],
                    "cost": _known(meter["cost"]),
                    "seconds": _known(meter["seconds"]),
                    "calls": meter["calls"],
                    "tool_calls": meter["tool_calls"],
                    "model": ", ".join(models),
                    "independent": body["context"] != "shared" and _bare(agent) not in map(_bare, models),
                    "provenance": _provenance([each.body["meter"] for each in episode.verdicts]),
                    "turn_ending": self.checkpoints[checkpoint]["ending"],
                    "episode": episode.id,
                    "checkpoint": checkpoint,
                    "record": step.id,
                }
            if item.key not in seen:
                seen.add(item.key)
                yield from self._logged_verdicts(item, episode.first)

    def _logged_verdicts(self, item: Item, checkpoint: str) -> Iterator[Row]:
        truth = self._truth(checkpoint)["value"]
        for logged in item.verdicts:
            row = self._about(item, logged["judge"]) | {"round": 1, "edited": False, "provenance": "imported"} | logged
            yield row | {"truth": truth, "truth_after": truth, "checkpoint": checkpoint}

    def criteria(self) -> Iterator[Row]:
        """A rubric line that is tied to no check is known to be met in finished work, and unknown otherwise."""
        for episode in self.episodes.values():
            for step in episode.verdicts:
                truth = self._truth(step.body["checkpoint"])
                for line in step.body["criteria"]:
                    yield self._about(episode.item, episode.arm.judge) | {
                        "round": step.round,
                        "criterion": line["id"],
                        "verdict": _criterion_verdict(line),
                        "truth": truth["criteria"].get(line["id"], "done" if truth["value"] == "done" else "unknown"),
                        "reason": line["reason"],
                        "episode": episode.id,
                    }

    def outcomes(self) -> Iterator[Row]:
        if self.setup["design"] != "loop":
            return
        seen: set[tuple[str, int]] = set()
        for episode in self.episodes.values():
            for budget in [episode.arm.budget] if self.setup["tell_budget"] else self.setup["budgets"]:
                if (episode.item.key, budget) not in seen:
                    seen.add((episode.item.key, budget))
                    yield self._outcome(episode, NO_JUDGE, budget, 0, "accepted")
                for judge, rounds, ending in self._endings(episode, budget):
                    yield self._outcome(episode, judge, budget, rounds, ending)

    def _endings(self, episode: Episode, budget: int) -> Iterator[tuple[str, int, str]]:
        """How the episode would have ended had `budget` been its budget: the judge, its last round and the ending."""
        given = [step for step in episode.verdicts if step.body["value"] != "error"][:budget]
        spent = len(given) == budget and given[-1].body["value"] == "reject" and not given[-1].body["stop"]
        broken = "error" if episode.ending == "interrupted" else episode.ending
        rounds = budget if spent else min(budget, max((step.round for step in episode.steps), default=1))
        if episode.arm.judge != BLIND_RETRY:
            yield episode.arm.judge, rounds, "exhausted" if spent else broken
            return
        yield BLIND_RETRY, rounds, "accepted" if spent else broken
        # The oracle sends back what is not done, with the same words, so its episode is the start of this one.
        passed = next((step.round for step in given if self._truth(step.body["checkpoint"])["value"] == "done"), None)
        yield (ORACLE, passed, "accepted") if passed else (ORACLE, rounds, "exhausted" if spent else broken)

    def _outcome(self, episode: Episode, judge: str, budget: int, rounds: int, ending: str) -> Row:
        steps = [step for step in episode.steps if step.round <= rounds]
        turns = [self.checkpoints[episode.first], *(step.body for step in steps if step.kind == "checkpoint")]
        verdicts = [step.body for step in steps if step.kind == "verdict"]
        last = verdicts[-1]["checkpoint"] if verdicts else episode.first
        agent, judging = [turn["meter"] for turn in turns], [verdict["meter"] for verdict in verdicts]
        own_agent = any("imported" in meter["provenance"] for meter in agent)
        return self._about(episode.item, judge) | {
            "budget": budget,
            "control": judge in CONTROLS,
            "accepted": ending == "accepted",
            "ending": ending,
            "first_truth": self._truth(episode.first)["value"],
            "truth": self._truth(last)["value"],
            "impossible": self.tasks[episode.item.task]["impossible"],
            "rounds": max(rounds, 1),
            "agent_tokens": math.nan if own_agent else sum(map(_tokens, agent)),
            "judge_tokens": sum(map(_tokens, judging)),
            "agent_cost": sum(_known(meter["cost"]) for meter in agent),
            "judge_cost": sum(_known(meter["cost"]) for meter in judging),
            "seconds": sum(_known(meter["seconds"]) for meter in (*agent, *judging)),
            "calls": sum(meter["calls"] for meter in (*agent, *judging)),
            "overflows": sum(turn["ending"] == "overflow" for turn in turns),
            "step_limits": sum(turn["ending"] == "step_limit" for turn in turns),
            "provenance": _provenance([*agent, *judging]),
            "episode": episode.id,
            "checkpoint": last,
        }


def _criterion_verdict(line: Row) -> str:
    return "accept" if line["met"] else "abstain" if line["reason"].lower().startswith(NOT_PROBED) else "reject"


def _tokens(meter: Row) -> int:
    return int(meter["usage"]["input"] + meter["usage"]["output"])


def _known(value: float | None) -> float:
    return math.nan if value is None else value


def _bare(model: str) -> str:
    """The same model is the same through any protocol."""
    return model.partition(":")[2]


def _provenance(meters: list[Row]) -> str:
    return next((source for source in SOURCES if any(source in meter["provenance"] for meter in meters)), "none")
