"""Freezing what a run is to produce before anything runs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from judges.digests import digest
from judges.errors import UserError
from judges.experiment.frozen import FrozenTask
from judges.experiment.grants import require_trust
from judges.experiment.identity import changed_evaluators
from judges.experiment.selection import Start, select, select_stored
from judges.experiment.settings import Agent, Experiment
from judges.experiment.setup import Setup
from judges.experiment.work import checkpoints_of
from judges.judge import Judge, RubricChoice, settings_of, with_members
from judges.ledger.bodies import (
    Body,
    ContractBody,
    GivenWork,
    Item,
)
from judges.ledger.copying import copy_blobs
from judges.ledger.records import Record, to_json
from judges.ledger.storage import Ledger
from judges.models import ModelSpec
from judges.programs.claude_code import ClaudeCode
from judges.snapshots import load_snapshot
from judges.strategies import ClaudeGoal, CodexGoal, ModelJudge, SelfEval
from judges.tasks import Task
from judges.truth import freeze


@dataclass
class Manifest:
    tasks: dict[str, FrozenTask] = field(default_factory=dict)
    items: list[Item] = field(default_factory=list)
    sources: list[Task] = field(default_factory=list)
    """The task folders that it was planned from, if it was."""
    left_out: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, ledger: Ledger) -> "Manifest":
        tasks = map(FrozenTask.from_record, ledger.records(ContractBody))
        return cls({task.name: task for task in tasks}, [record.data for record in ledger.records(Item)])

    @property
    def has_checks(self) -> bool:
        return any(task.contract for task in self.tasks.values())

    @property
    def private_folders(self) -> list[Path]:
        """The folders that hold its tasks' hidden files, solutions and later history."""
        return list(dict.fromkeys(folder for task in self.sources for folder in task.private_folders))

    def of_items(self, items: list[Item]) -> "Manifest":
        names = {item.task for item in items}
        return Manifest({name: task for name, task in self.tasks.items() if name in names}, items)

    def copy_blobs(self, source: Ledger, ledger: Ledger) -> None:
        for record in self.records():
            copy_blobs(record, source, ledger)

    def records(self) -> Iterator[Record[Body]]:
        yield from (task.to_record() for task in self.tasks.values())
        yield from (self.tasks[item.task].item_record(item) for item in self.items)


def plan_experiment(
    experiment: Experiment, setup: Setup, ledger: Ledger, scratch: Path, earlier: Ledger | None = None
) -> Manifest:
    """Freeze the experiment's tasks or logs into the ledger's blobs, and write no record yet."""
    if folder := experiment.logs or experiment.checkpoints:
        with Ledger(folder) as source:
            manifest = _plan_stored(experiment, setup, source, ledger)
    else:
        chosen, left_out = select(experiment, scratch)
        manifest = _plan_tasks(chosen, setup, experiment.repeats, ledger, earlier)
        manifest.left_out = left_out
    check_feasible(manifest, setup)
    return manifest


def _plan_stored(experiment: Experiment, setup: Setup, source: Ledger, ledger: Ledger) -> Manifest:
    whole = Manifest.read(source)
    if experiment.logs and whole.has_checks:
        raise UserError(f"{experiment.logs}: was not made by `judges import`; to judge its work again, use checkpoints")
    manifest = whole.of_items(select_stored(experiment, whole.tasks, whole.items))
    if manifest.has_checks:
        require_trust(experiment.checkpoints, tasks=manifest.tasks.values(), trusted=experiment.trust)
    elif setup.design == "loop":
        raise UserError(f'{source.path}: holds imported logs, which cannot be steered; use design = "paired"')
    manifest.copy_blobs(source, ledger)
    if manifest.has_checks:
        agent = digest(to_json(setup.description.agents[""]))
        manifest.items = list(checkpoints_of(source, ledger, manifest.tasks, manifest.items, experiment.agent, agent))
    for task in manifest.tasks.values() if setup.design == "loop" else ():
        if task.contract and (changed := changed_evaluators(task.contract)):
            raise UserError(f"task {task.name}: the evaluator {changed[0]} has changed since; run from its folder")
    manifest.items = [each for item in manifest.items for each in _repeated(item, experiment.repeats)]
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
    before = {record.data.task: record for record in earlier.records(ContractBody)} if earlier else {}
    agents = {label: digest(to_json(agent)) for label, agent in setup.description.agents.items()}
    for task, starts in chosen:
        contract = freeze(task, ledger)
        choices: tuple[RubricChoice, ...] = ("specific", "none", "vague") if task.vague_rubric else ("specific", "none")
        briefs = {str(choice): task.brief(choice) for choice in choices}
        lineage = _lineage(before.get(task.id), contract.digest)
        frozen = FrozenTask(
            task.id, contract.digest, briefs, contract, task.tags, task.split, task.impossible, *lineage
        )
        manifest.tasks[task.id] = frozen
        manifest.sources.append(task)
        for case in starts:
            first = _first_turn(case, frozen, ledger)
            for label, agent in agents.items():
                for repeat in range(1, repeats + 1):
                    parts = [contract.digest, label, agent, first.case, first.messages, repeat]
                    key = digest([*parts, to_json(first.given)] if first.given else parts)
                    name = f"{first.case or '(from scratch)'}#{repeat}"
                    item = replace(first, key=key, name=name, work=first.case or name, repeat=repeat, agent=label)
                    manifest.items.append(item)
    return manifest


def _first_turn(case: Start, task: FrozenTask, ledger: Ledger) -> Item:
    """An item for this start, with no name or key yet."""
    if case is None:
        return Item("", task.name, "", "")
    item = Item("", task.name, "", "", case=case.name, kind=case.kind, shows_in=case.shows_in)
    if (recorded := case.recorded) is None:
        return replace(item, messages=ledger.put_transcript(case.messages))
    assert task.contract is not None
    work = recorded.snapshot(load_snapshot(task.contract.workspace, ledger), ledger)
    given = GivenWork(work.digest, "end" if recorded.finished else "cut_off", recorded.agent)
    return replace(item, messages=ledger.put_transcript(recorded.transcript(task.briefs["none"].render())), given=given)


def _lineage(before: Record[ContractBody] | None, contract: str) -> tuple[int, str | None]:
    if before is None:
        return 1, None
    if before.contract == contract:
        return before.data.revision, before.data.supersedes
    return before.data.revision + 1, before.contract


def copy_manifest(source: Ledger, ledger: Ledger, only: Sequence[str] = ()) -> Manifest:
    manifest = Manifest.read(source)
    if unknown := set(only) - manifest.tasks.keys():
        raise UserError(f"{source.path}: has no task {min(unknown)!r}")
    if only:
        manifest = manifest.of_items([item for item in manifest.items if item.task in only])
    manifest.copy_blobs(source, ledger)
    return manifest


def check_feasible(manifest: Manifest, setup: Setup) -> None:
    """Refuse, before anything is spent, what would only fail episode by episode."""
    needs_agent = setup.design == "loop" or any(item.messages is None for item in manifest.items)
    for agent in setup.agents.values():
        if needs_agent and agent.model is None and not agent.is_own:
            raise UserError("agent: needs a model, for the loop design and for tasks that have no case")
        if agent.program:
            _check_provider(f"agent: {agent.program}", agent.load_program().providers, agent.model)
        for task in manifest.tasks.values():
            if agent.is_own and agent.command and task.contract and task.contract.environment.in_container:
                raise UserError(f'task {task.name}: runs in a container, where a command needs program = "command"')
            if agent.rubric not in task.briefs:
                raise UserError(f"task {task.name}: the agent is to get a vague rubric, and there is none")
        for name, top in setup.judges.items():
            for judge in with_members(top):
                if "conversation" in judge.sees and (agent.is_own or agent.model is None):
                    raise UserError(
                        f"judge {name}: continues the agent's conversation, so it needs the built-in agent or a program"
                    )
                if isinstance(judge, ModelJudge) and not (settings_of(judge).model or agent.model):
                    raise UserError(f"judge {name}: needs a model, and neither it nor the agent has one")
                _check_programs(name, judge, agent)
                for task in manifest.tasks.values():
                    _check_task(name, judge, task, agent)


def _check_programs(name: str, judge: Judge, agent: Agent) -> None:
    if isinstance(judge, ClaudeGoal):
        _check_provider(f"judge {name}: claude-code", ClaudeCode.providers, judge.model or agent.model)
    if isinstance(judge, CodexGoal) and agent.program != "codex":
        raise UserError(f'judge {name}: Codex judges only its own conversation, so it needs program = "codex"')
    if isinstance(judge, SelfEval) and agent.program and judge.context == "shared" and not judge.tools:
        raise UserError(f"judge {name}: a program runs its own tools, so they cannot be turned off for its audit")


def _check_provider(who: str, providers: Sequence[str], model: ModelSpec | None) -> None:
    if model and model.provider not in providers:
        wanted = " or ".join(f"{provider}:" for provider in providers)
        raise UserError(f"{who} cannot call {model.model}; give it a model that starts with {wanted}")


def _check_task(name: str, judge: Judge, task: FrozenTask, agent: Agent) -> None:
    where, settings = f"judge {name}, task {task.name}", settings_of(judge)
    if task.contract is None and (missing := set(judge.sees) - {"transcript"}):
        raise UserError(f"{where}: an imported log has only a transcript, and no {' or '.join(sorted(missing))}")
    if (settings.rubric or agent.rubric) not in task.briefs:
        raise UserError(f"{where}: there is no {settings.rubric} rubric")
