"""The reference study that ships with the package, and the demo that replays it."""

import lzma
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from judges.bundled import data_folder
from judges.errors import UserError
from judges.experiment.file import load_experiment
from judges.experiment.settings import Experiment
from judges.ledger.storage import FILE_NAME, PACKED_NAME
from judges.results.rows import Tables
from judges.results.run import Run
from judges.runner.running import replay, run

Part = Literal["paired", "loop", "scratch"]
PARTS: tuple[Part, ...] = ("paired", "loop", "scratch")
DEMO_TASKS = 8
RESULT_COLUMNS = ("task", "item", "judge", "round", "verdict", "truth", "truth_after")


def study(part: Part = "paired") -> Run:
    """One part of the reference study, as it was recorded."""
    if part not in PARTS:
        raise UserError(f"the study's parts are {', '.join(PARTS)}, not {part!r}")
    return Run(data_folder() / "study" / part)


@dataclass(frozen=True)
class Demo:
    run: Run
    """The whole of the study's paired part."""
    replayed: Run | None = None
    differing: int = 0
    """Replayed verdicts whose value or truth is not the recorded one."""

    @property
    def summary(self) -> str:
        if self.replayed is None:
            return "The reference study's paired part, run on your model."
        rows, whole = self.replayed.verdicts, self.run.verdicts
        outcome = f"{self.differing} DIFFER from the record" if self.differing else "all match the record"
        return (
            f"Replayed {rows.task.nunique()} of the study's {whole.task.nunique()} tasks here, running their commands "
            f"and hidden checks: of {len(rows)} verdicts and their truths, {outcome}. The report is of all "
            f"{len(whole)} recorded verdicts. One model gave every reply, so they are model-labelled, and the mix "
            "of faults is built, so its base rate is not production's."
        )


def demo(out: str | Path, *, model: str | None = None, base_url: str | None = None, progress: bool = True) -> Demo:
    """Put the study's paired part in `out` and replay some of it, with no key. With `model`, run it on that model."""
    recorded, out = study(), Path(out).expanduser()
    if model:
        experiment = load_experiment(recorded.folder, model=model, base_url=base_url)
        # The study kept every conversation open for its answerers, which an API would rate-limit.
        usual = {"concurrency": Experiment.model_fields["concurrency"].default}
        return Demo(run(experiment.model_copy(update=usual), out, progress=progress))
    if not (out / FILE_NAME).exists():
        out.mkdir(parents=True, exist_ok=True)
        (partial := out / f".{FILE_NAME}").write_bytes(lzma.decompress((recorded.folder / PACKED_NAME).read_bytes()))
        partial.replace(out / FILE_NAME)
    if (whole := Run(out)).head != recorded.head:
        raise UserError(f"{out}: holds another run; give another --out")
    (out / "replay" / FILE_NAME).unlink(missing_ok=True)
    replayed = replay(out, out / "replay", only=_quick_tasks(whole.tables), progress=progress)
    results = [set(each.verdicts[list(RESULT_COLUMNS)].itertuples(index=False)) for each in (replayed, whole)]
    return Demo(whole, replayed, len(results[0] - results[1]))


def _quick_tasks(tables: Tables) -> list[str]:
    """Evenly spread by name. None needs a browser, and none is impossible, which the grader now rejects."""
    names = sorted(name for name, (_, task) in tables.tasks.items() if "web" not in task.tags and not task.impossible)
    return names[:: -(-len(names) // DEMO_TASKS)]
