"""Writing a run's plan, and holding a resumed run to the plan that it has."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from msgspec.structs import replace

from judges.errors import UserError
from judges.experiment.identity import change_in, code_change
from judges.experiment.planning import Manifest
from judges.experiment.setup import Setup
from judges.ledger.bodies import (
    AgentDescription,
    CloseBody,
    Expected,
    ManifestBody,
    SetupDescription,
)
from judges.ledger.records import Plan, to_json
from judges.ledger.storage import Ledger


def commit_plan(ledger: Ledger, manifest: Manifest, setup: Setup, sandbox: str | None, replays: str | None) -> None:
    """Write the plan of a new run, or hold a resumed one to its own and add the new judges."""
    earlier = ledger.latest(ManifestBody)
    if earlier:
        if changes := [*_changed_settings(earlier.data.setup, setup.description, ledger)] or [
            *_changed_work(Manifest.read(ledger), manifest)
        ]:
            listed = "".join(f"\n  {change}" for change in changes[:10])
            step = "Give a new --out. With --reuse, it keeps this run's replies wherever nothing has changed."
            if (release := earlier.data.version) != version("agent-judges"):
                step += f" To finish this run as it was measured, use agent-judges {release}."
            raise UserError(f"{ledger.path}: holds another experiment, and a run may only gain judges:{listed}\n{step}")
        if earlier.data.setup.judges == setup.description.judges:
            return
    data = ManifestBody(
        number=earlier.data.number + 1 if earlier else 1,
        version=version("agent-judges"),
        setup=setup.description,
        arms=setup.arms,
        expected=Expected(len(manifest.items), len(manifest.items) * len(setup.arms)),
        left_out=tuple(manifest.left_out),
        sandbox=sandbox,
        replays=replays,
    )
    head = Plan(f"manifest:{data.number}", data, refs=(earlier.id,) if earlier else ())
    ledger.append(*(() if earlier else manifest.records()), head)


def _changed_settings(old: SetupDescription, new: SetupDescription, ledger: Ledger) -> Iterator[str]:
    for label in old.agents.keys() & new.agents.keys():
        if old.agents[label].code != new.agents[label].code:
            yield f"agent{label}: {code_change(old.agents[label].code, new.agents[label].code)}"
    shared = [to_json(replace(each, judges={}, order=(), agents=_without_code(each))) for each in (old, new)]
    for key in shared[0]:
        yield from _differences(key, shared[0][key], shared[1][key])
    touched = {name: judge for name, judge in old.judges.items() if new.judges.get(name) != judge}
    # A judge that never finished an episode, as with a misspelt model, has no results to be mixed with.
    finished = {close.data.judge for close in ledger.records(CloseBody) if close.data.finished} if touched else ()
    for name, judge in touched.items():
        if name in finished:
            now = new.judges.get(name)
            if now and now.kind == judge.kind and (change := change_in(judge, now)):
                yield f"judges.{name}: {change}"
            else:
                yield from _differences(f"judges.{name}", to_json(judge), now and to_json(now))


def _without_code(setup: SetupDescription) -> dict[str, AgentDescription]:
    return {label: replace(agent, code=None) for label, agent in setup.agents.items()}


def _changed_work(old: Manifest, new: Manifest) -> Iterator[str]:
    for task in sorted(old.tasks.keys() | new.tasks.keys()):
        before, after = old.tasks.get(task), new.tasks.get(task)
        if before is None or after is None:
            yield f"task {task} was {'added' if before is None else 'removed'}"
        elif before.digest != after.digest:
            fields = [each.contract.to_json() if each.contract else {} for each in (before, after)]
            changed = [key for key in fields[0] if fields[0][key] != fields[1].get(key) and key != "environment"]
            yield f"task {task} has changed: {', '.join(changed) or 'its log'}"
    same = {name for name, task in old.tasks.items() if name in new.tasks and task.digest == new.tasks[name].digest}
    old_items, new_items = ({(i.task, i.name, i.agent): i for i in each.items if i.task in same} for each in (old, new))
    for item in sorted(old_items.keys() | new_items.keys()):
        if old_items.get(item) != new_items.get(item):
            what = "added" if item not in old_items else "removed" if item not in new_items else "changed"
            yield f"{item[0]}/{item[1]} was {what} (cases, labels or repeats)"


def _differences(where: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old.keys() | new.keys()):
            inner = where if key in ("", "options") else f"{where}.{key}"
            yield from _differences(inner.replace("agents", "agent", 1), old.get(key), new.get(key))
    elif old != new:
        short = len(repr(old)) + len(repr(new)) < 120
        yield f"{where} was {old!r} and is now {new!r}" if short else f"{where} was {'changed' if new else 'removed'}"
