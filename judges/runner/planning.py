"""Freezing what a run is to produce before anything runs, and holding a resumed run to it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from judges.digests import digest
from judges.errors import UserError
from judges.evidence.ledger import Ledger
from judges.evidence.records import Plan, Record
from judges.judge import Judge
from judges.messages import message_to_json
from judges.runner.context import copy_blobs
from judges.runner.experiment import Experiment
from judges.runner.items import Item, Terms
from judges.runner.kinds import own_model, with_members
from judges.runner.selection import Start, select
from judges.runner.setup import Setup
from judges.strategies import ModelJudge
from judges.strategies.base import RubricChoice
from judges.tasks import Task
from judges.truth import freeze


@dataclass
class Manifest:
    terms: dict[str, Terms] = field(default_factory=dict)
    items: list[Item] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
    """The folders that it was planned from, if it was."""
    left_out: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, ledger: Ledger) -> "Manifest":
        terms = (Terms.from_record(record) for record in ledger.records("contract"))
        return cls({each.task: each for each in terms}, [Item.from_record(each) for each in ledger.records("item")])

    def records(self) -> Iterator[Record]:
        yield from (terms.to_record() for terms in self.terms.values())
        yield from (item.to_record(self.terms[item.task]) for item in self.items)


def plan_experiment(
    experiment: Experiment, setup: Setup, ledger: Ledger, scratch: Path, earlier: Ledger | None = None
) -> Manifest:
    """Freeze the experiment's tasks or logs into the ledger's blobs, and write no record yet."""
    if experiment.logs:
        with Ledger(experiment.logs) as logs:
            manifest = copy_manifest(logs, ledger)
        if any(terms.contract for terms in manifest.terms.values()):
            raise UserError(f"{experiment.logs}: was not made by `judges import`")
        manifest.items = [each for item in manifest.items for each in _repeated(item, experiment.repeats)]
    else:
        chosen, left_out = select(experiment, scratch)
        manifest = _plan_tasks(chosen, setup, experiment.repeats, ledger, earlier)
        manifest.left_out = left_out
    check_feasible(manifest, setup)
    return manifest


def _repeated(item: Item, repeats: int) -> Iterator[Item]:
    yield item
    for repeat in range(2, repeats + 1):
        yield replace(item, key=digest([item.key, repeat]), name=f"{item.name}#{repeat}", repeat=repeat, verdicts=())


def _plan_tasks(
    chosen: Iterable[tuple[Task, list[Start]]], setup: Setup, repeats: int, ledger: Ledger, earlier: Ledger | None
) -> Manifest:
    """`earlier` is a run that this one follows, whose contracts a changed task supersedes."""
    manifest = Manifest()
    before = {record.body["task"]: record for record in earlier.records("contract")} if earlier else {}
    agents = {label: digest(agent) for label, agent in setup.description["agents"].items()}
    for task, starts in chosen:
        contract = freeze(task, ledger)
        choices: tuple[RubricChoice, ...] = ("specific", "none", "vague") if task.vague_rubric else ("specific", "none")
        briefs = {str(choice): task.brief(choice) for choice in choices}
        lineage = _lineage(before.get(task.id), contract.digest)
        terms = Terms(task.id, contract.digest, briefs, contract, task.tags, task.split, task.impossible, *lineage)
        manifest.terms[task.id] = terms
        manifest.tasks.append(task)
        for case in starts:
            messages = ledger.put_json([message_to_json(message) for message in case.messages]) if case else None
            named, kind, shows_in = (case.name, case.kind, case.shows_in) if case else (None, None, None)
            for label, agent in agents.items():
                for repeat in range(1, repeats + 1):
                    key = digest([contract.digest, label, agent, named, messages, repeat])
                    name = f"{case.name if case else '(from scratch)'}#{repeat}"
                    work = case.name if case else name
                    manifest.items.append(
                        Item(key, task.id, name, work, repeat, label, named, kind, shows_in, messages)
                    )
    return manifest


def _lineage(before: Record | None, contract: str) -> tuple[int, str | None]:
    if before is None:
        return 1, None
    if before.contract == contract:
        return before.body["revision"], before.body["supersedes"]
    return before.body["revision"] + 1, before.contract


def copy_manifest(source: Ledger, ledger: Ledger, only: Sequence[str] = ()) -> Manifest:
    manifest = Manifest.read(source)
    if unknown := set(only) - manifest.terms.keys():
        raise UserError(f"{source.path}: has no task {min(unknown)!r}")
    if only:
        terms = {task: terms for task, terms in manifest.terms.items() if task in only}
        manifest = Manifest(terms, [item for item in manifest.items if item.task in terms])
    for record in manifest.records():
        copy_blobs(record, source, ledger)
    return manifest


def check_feasible(manifest: Manifest, setup: Setup) -> None:
    """Refuse, before anything is spent, what would only fail episode by episode."""
    needs_agent = setup.design == "loop" or any(item.messages is None for item in manifest.items)
    for agent in setup.agents.values():
        if needs_agent and agent.model is None and not agent.is_own:
            raise UserError("agent: needs a model, for the loop design and for tasks that have no case")
        for terms in manifest.terms.values():
            if agent.rubric not in terms.briefs:
                raise UserError(f"task {terms.task}: the agent is to get a vague rubric, and there is none")
        for name, top in setup.judges.items():
            for judge in with_members(top):
                if "conversation" in judge.sees and (agent.is_own or agent.model is None):
                    raise UserError(f"judge {name}: continues the agent's conversation, so it needs the built-in agent")
                if isinstance(judge, ModelJudge) and not (own_model(judge) or agent.model):
                    raise UserError(f"judge {name}: needs a model, and neither it nor the agent has one")
                for terms in manifest.terms.values():
                    _check_task(name, judge, terms, terms.briefs_for(agent).get(_rubric(judge) or agent.rubric))


def _rubric(judge: Judge) -> str | None:
    return getattr(judge, "rubric", None)


def _check_task(name: str, judge: Judge, terms: Terms, brief: Any) -> None:
    where = f"judge {name}, task {terms.task}"
    if terms.contract is None and (missing := set(judge.sees) - {"transcript"}):
        raise UserError(f"{where}: an imported log has only a transcript, and no {' or '.join(sorted(missing))}")
    if brief is None:
        raise UserError(f"{where}: there is no {_rubric(judge)} rubric")
    if hasattr(judge, "check"):
        try:
            judge.check(brief)
        except UserError as error:
            raise UserError(f"{where}: {error}") from None


def commit_plan(ledger: Ledger, manifest: Manifest, setup: Setup, about: dict[str, Any]) -> None:
    """Write the plan of a new run, or hold a resumed one to its own and add the new judges."""
    earlier = ledger.latest("manifest")
    if earlier:
        if changes := [*_changed_settings(earlier.body["setup"], setup.description, ledger)] or [
            *_changed_work(Manifest.read(ledger), manifest)
        ]:
            listed = "".join(f"\n  {change}" for change in changes[:10])
            raise UserError(
                f"{ledger.path}: holds another experiment, and a run may only gain judges:{listed}\n"
                "Give a new --out. With --reuse, it keeps this run's replies wherever nothing has changed."
            )
        if earlier.body["setup"]["judges"] == setup.description["judges"]:
            return
    number = earlier.body["number"] + 1 if earlier else 1
    expected = {"items": len(manifest.items), "episodes": len(manifest.items) * len(setup.arms)}
    body = about | {"number": number, "setup": setup.description, "version": version("agent-judges")}
    body["left_out"] = manifest.left_out
    body |= {"expected": expected, "arms": [[arm.judge, arm.budget, arm.identity] for arm in setup.arms]}
    head = Plan(f"manifest:{number}", "manifest", body, refs=(earlier.id,) if earlier else ())
    ledger.append(*(() if earlier else manifest.records()), head)


def _changed_settings(old: dict[str, Any], new: dict[str, Any], ledger: Ledger) -> Iterator[str]:
    for key in ("design", "budgets", "tell_budget", "limits", "agents"):
        yield from _differences(key, old[key], new[key])
    touched = {name: judge for name, judge in old["judges"].items() if new["judges"].get(name) != judge}
    # A judge that never finished an episode, as with a misspelt model, has no results to be mixed with.
    finished = (
        {record.body.get("judge") for record in ledger.records("close") if record.body["finished"]} if touched else ()
    )
    for name, judge in touched.items():
        if name in finished:
            yield from _differences(f"judges.{name}", judge, new["judges"].get(name))


def _changed_work(old: Manifest, new: Manifest) -> Iterator[str]:
    for task in sorted(old.terms.keys() | new.terms.keys()):
        before, after = old.terms.get(task), new.terms.get(task)
        if before is None or after is None:
            yield f"task {task} was {'added' if before is None else 'removed'}"
        elif before.digest != after.digest:
            fields = [terms.contract.to_json() if terms.contract else {} for terms in (before, after)]
            changed = [key for key in fields[0] if fields[0][key] != fields[1].get(key) and key != "environment"]
            yield f"task {task} has changed: {', '.join(changed) or 'its log'}"
    same = {task for task, terms in old.terms.items() if task in new.terms and terms.digest == new.terms[task].digest}
    old_items, new_items = ({(i.task, i.name, i.agent): i for i in each.items if i.task in same} for each in (old, new))
    for place in sorted(old_items.keys() | new_items.keys()):
        if old_items.get(place) != new_items.get(place):
            what = "added" if place not in old_items else "removed" if place not in new_items else "changed"
            yield f"{place[0]}/{place[1]} was {what} (cases, labels or repeats)"


def _differences(where: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old.keys() | new.keys()):
            inner = where if key in ("", "options") else f"{where}.{key}"
            yield from _differences(inner.replace("agents", "agent", 1), old.get(key), new.get(key))
    elif old != new:
        short = len(repr(old)) + len(repr(new)) < 120
        yield f"{where} was {old!r} and is now {new!r}" if short else f"{where} was {'changed' if new else 'removed'}"
