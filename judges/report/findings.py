"""A comparison with everything that a reader must be told beside it. Every kind of report starts from this."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import pandas as pd

from judges.analysis import Comparison, Preferences, Recommendation, compare
from judges.analysis.columns import flags, numbers
from judges.analysis.comparison import SCRIPTED, as_records
from judges.errors import UserError
from judges.report import words
from judges.report.layout import records

if TYPE_CHECKING:
    from judges.evidence.verification import Verification
    from judges.ledger.bodies import JudgeDescription
    from judges.results.run import Run

    Source: TypeAlias = "Findings | Comparison | pd.DataFrame | Run | Sequence[Run]"

FREE_BASELINES = ("claim", "visible_check")
CONTROL_KINDS = ("no_judge", "blind_retry", "oracle")
MARKS = {
    "not_independent": "Not independent (*), since they share the agent's model or conversation",
    "overflow": "Ran out of context, in the turn judged or in judging it",
    "step_limit": "Reached the step limit, in the turn judged or in judging it",
    "no_tool_call": "Verdicts that a grader gave with no tool call",
    "cut": "Evidence was cut to fit the judge's window",
    "estimated_tokens": "Tokens are estimated (~), since the model reported none",
}
LEGEND = ("not_independent", "estimated_tokens")
"""The marks that stand in the tables as a sign."""


@dataclass(frozen=True, eq=False)
class Findings:
    """What every kind of report is made from."""

    comparison: Comparison
    title: str = "Comparison"
    runs: dict[str, "Run"] = field(default_factory=dict)
    """By their value in the tables' `run` column, which for several runs is a label. The first is the baseline."""
    answers: dict[str, pd.DataFrame] = field(default_factory=dict)
    """To further questions, by name: non_inferiority, tasks_needed, detectable_gap, corrected_pass_rate."""

    @classmethod
    def of_run(cls, run: "Run", preferences: Preferences | None = None) -> Self:
        """One run, under these preferences."""
        comparison = run.compare(**asdict(preferences or Preferences()))
        return cls(comparison, run.folder.resolve().name, {run.tables.run: run})

    @classmethod
    def of_runs(cls, runs: Sequence["Run"], preferences: Preferences | None = None) -> Self:
        """Runs side by side. The first is the baseline."""
        if len(runs) == 1:
            return cls.of_run(runs[0], preferences)
        labelled = dict(zip(_labels(runs), runs, strict=True))
        return cls(compare(labelled, preferences=preferences or Preferences()), words.listing(labelled), labelled)

    @classmethod
    def of_table(cls, table: pd.DataFrame, preferences: Preferences | None = None, title: str = "Verdicts") -> Self:
        """A table of verdicts. If every row names a criterion, they are also read as gradings of rubric lines."""
        graded = "criterion" in table and (table["criterion"].notna() & (table["criterion"] != "")).all()
        return cls(compare(table, criteria=table if graded else None, preferences=preferences or Preferences()), title)

    @property
    def verdicts(self) -> pd.DataFrame:
        """As they were scored, with the tuned variants."""
        return self.comparison.verdicts

    @property
    def has_outcomes(self) -> bool:
        """Whether judges are compared on what became of the work, as in the loop design."""
        return not self.comparison.outcomes.empty

    @cached_property
    def judges(self) -> list[str]:
        """Every judge and control, in the order of the leading table."""
        table = (
            self.comparison.outcomes.sort_values(["control", "judge"]) if self.has_outcomes else self.comparison.judges
        )
        return list(table["judge"].unique())

    @cached_property
    def rows(self) -> dict[str, list[words.Row]]:
        """Each judge's figures: a row for each budget in the loop design, and otherwise one."""
        table = self.comparison.outcomes.sort_values("budget") if self.has_outcomes else self.comparison.judges
        rows: dict[str, list[words.Row]] = {judge: [] for judge in self.judges}
        for row in records(table):
            rows[row["judge"]].append(row)
        return rows

    @cached_property
    def controls(self) -> dict[str, str]:
        """Which of `CONTROL_KINDS` each control is. A sweep or a second run adds to the end of its name."""
        outcomes = self.comparison.outcomes
        names = outcomes["judge"][outcomes["control"].astype(bool)].unique()
        return {name: next((kind for kind in CONTROL_KINDS if name.startswith(kind)), name) for name in names}

    @cached_property
    def baselines(self) -> set[str]:
        """The free baselines, under whatever name a sweep or a second run gave them."""
        kinds = {name: judge.kind for name, judge in self.descriptions.items() if judge.kind in FREE_BASELINES}
        return {*FREE_BASELINES, *(name for name, kind in kinds.items() if name.startswith(kind))}

    @cached_property
    def tuned(self) -> dict[str, str]:
        """For each tuned variant, the judge whose confidences it uses."""
        judges = self.comparison.judges
        return {name: source for name, source in zip(judges["judge"], judges["tuned_from"], strict=True) if source}

    @cached_property
    def confident(self) -> pd.DataFrame:
        """The rates of the judges that gave confidences, without their tuned variants."""
        judges = self.comparison.judges
        return judges[(judges["confidences"] > 0) & (judges["tuned_from"] == "")]

    @cached_property
    def descriptions(self) -> dict[str, "JudgeDescription"]:
        """The recorded settings of each judge that a run asked."""
        by_identity = {
            identity: run.manifest.setup.judges[judge]
            for run in self.runs.values()
            for (judge, _), identity in run.tables.identities.items()
        }
        named = self.verdicts.reindex(columns=["judge", "judge_identity"]).drop_duplicates() if self.runs else None
        pairs = () if named is None else named.itertuples(index=False)
        return {judge: by_identity[identity] for judge, identity in pairs if identity in by_identity}

    @property
    def assumptions(self) -> str:
        """The costs and the base rate behind the recommendation."""
        return assumptions_of(self.comparison.preferences, self.comparison.recommendation)

    @property
    def sources(self) -> str:
        """A sentence on where the replies came from."""
        named = [words.SOURCES.get(name, name) for name in self.comparison.provenance if name != "none"]
        if named:
            return f"Replies came from {words.listing(named)}."
        return "No model was called." if self.comparison.provenance else "The source of the verdicts is not stated."

    @cached_property
    def tasks(self) -> int:
        """How many were judged."""
        return self.verdicts["task"].nunique()

    @cached_property
    def verdict_count(self) -> int:
        """Those that judges gave. A tuned variant gives none of its own."""
        judges = self.comparison.judges
        return int(judges["n"][judges["tuned_from"] == ""].sum())

    @cached_property
    def scope(self) -> str:
        """What was compared, on how much, and where."""
        sizes = {
            "judge": len(self.comparison.judges) - len(self.tuned),
            "task": self.tasks,
            "verdict": self.verdict_count,
        }
        counts = ", ".join(words.counted(number, noun) for noun, number in sizes.items())
        text = f"{self.comparison.design.capitalize()} design: {counts}. {self.sources}"
        sandboxes = sorted({run.manifest.sandbox for run in self.runs.values() if run.manifest.sandbox})
        return text + (f" Sandbox: {words.listing(sandboxes)}." if sandboxes else "")

    @cached_property
    def verifications(self) -> dict[str, "Verification"]:
        """For each run, whether its record is intact, and its evidence score."""
        if not self.runs:
            return {}
        from judges.evidence.verification import verify

        return {label: verify(run.folder) for label, run in self.runs.items()}

    def of(self, label: str, text: str) -> str:
        """A sentence about one run, which names it if there are several."""
        return f"{label}: {text}" if len(self.runs) > 1 else text

    @cached_property
    def warnings(self) -> list[str]:
        """What stands beside the recommendation, since it may void it."""
        found = [self.of(label, each.summary) for label, each in self.verifications.items() if not each.intact]
        found += [SCRIPTED] * ("scripted" in self.comparison.provenance)
        return found + [self.of(label, text) for label, run in self.runs.items() for text in run.status.warnings]

    @cached_property
    def marked(self) -> pd.DataFrame:
        """For each verdict, whether each of `MARKS` applies."""
        columns = ["judge", "verdict", "status", "turn_ending", "independent", "tool_calls", "cut"]
        table = self.verdicts.reindex(columns=[*columns, *["estimated"] * bool(self.runs)])
        endings = table[["status", "turn_ending"]]
        graders = [name for name, judge in self.descriptions.items() if judge.kind == "grader"]
        grading = table["judge"].isin(graders) & table["verdict"].isin(["accept", "reject"])
        found = {
            "not_independent": numbers(table, "independent") == 0,
            "overflow": endings.isin(["overflow"]).any(axis=1),
            "step_limit": endings.isin(["step_limit"]).any(axis=1),
            "no_tool_call": grading & (numbers(table, "tool_calls") == 0),
            "cut": table["cut"].notna() & (table["cut"] != ""),
            "estimated_tokens": flags(table, "estimated"),
        }
        return pd.DataFrame(found, table.index)

    @cached_property
    def marks(self) -> dict[str, dict[str, int]]:
        """For each of `MARKS`, the judges that it concerns and how many of their verdicts."""
        judges = self.verdicts.reindex(columns=["judge"])["judge"]
        return {name: dict(sorted(Counter(map(str, judges[self.marked[name]])).items())) for name in MARKS}

    @cached_property
    def agent_tokens_estimated(self) -> bool:
        """Whether the agent's model left out its usage in any turn."""
        return any(turn.meter.usage.estimated for run in self.runs.values() for turn in run.tables.checkpoints.values())

    def label(self, judge: str) -> str:
        """The name, marked if the judge is not independent or is a control."""
        return judge + " *" * (judge in self.marks["not_independent"]) + " (control)" * (judge in self.controls)

    @cached_property
    def notes(self) -> list[str]:
        """What a reader should know, short of a warning."""
        found = [self.of(label, text) for label, run in self.runs.items() for text in run.status.remarks]
        found += [note for note in self.comparison.notes if note != SCRIPTED]
        unobserved = "No evidence recorded: the logs were imported, and any truth is a label."
        found += [self.of(label, unobserved) for label, each in self.verifications.items() if each.score is None]
        return [*found, *self._notes_on_judges(), *self._legend()]

    def _notes_on_judges(self) -> Iterator[str]:
        judges = self.comparison.judges.set_index("judge").drop(list(self.tuned))
        for name, marked in self.marks.items():
            shares = [
                f"{judge} {n:,} of {judges['n'][judge]:,}" for judge, n in marked.items() if judge in judges.index
            ]
            if shares and name not in LEGEND:
                yield f"{MARKS[name]}: {', '.join(shares)}."
        for judge, row in judges[judges["edited"] > 0].iterrows():
            bounds = f"{words.percent(row['accuracy_worst'])} and {words.percent(row['accuracy_best'])}"
            edited = words.counted(row["edited"], "verdict")
            yield f"{judge} edited the work in {edited}; its accuracy lies between {bounds}."

    def _legend(self) -> Iterator[str]:
        for name in LEGEND:
            if judges := [judge for judge in self.marks[name] if judge not in self.tuned]:
                yield f"{MARKS[name]}: {', '.join(judges)}."

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON. One run's facts are under `run` and `evidence`; those of several are under `runs`."""
        data = self.comparison.to_dict() | {name: as_records(table) for name, table in self.answers.items()}
        data |= {"notes": [*self.warnings, *self.notes], "warnings": self.warnings, "marks": self.marks}
        facts = {}
        for label, run in self.runs.items():
            status = {"complete": run.status.complete, **asdict(run.status)}
            about = {"folder": str(run.folder), "head": run.head, "sandbox": run.manifest.sandbox}
            facts[label] = {"run": about | status, "evidence": self.verifications[label].to_dict()}
        return data | ({"runs": facts} if len(facts) > 1 else next(iter(facts.values()), {}))


def _labels(runs: Sequence["Run"]) -> list[str]:
    """As much of the end of each folder's path as tells them apart."""
    if not runs:
        raise UserError("give at least one run")
    folders = [run.folder.resolve() for run in runs]
    for run, folder in zip(runs, folders, strict=True):
        if folders.count(folder) > 1:
            raise UserError(f"{run.folder}: is given twice")
        if run.verdicts.empty:
            raise UserError(f"{run.folder}: has no verdicts to set beside another run's")
    endings = (["/".join(folder.parts[-depth:]) for folder in folders] for depth in count(1))
    return next(labels for labels in endings if len(set(labels)) == len(labels))


def assumptions_of(given: Preferences, choice: Recommendation) -> str:
    """The costs and the base rate behind a recommendation, as a sentence."""
    parts = [f"a false accept costs {given.false_accept_cost:g}", f"a false reject {given.false_reject_cost:g}"]
    parts.append(f"a dollar {given.money_weight:g}" if given.money_weight else "model calls nothing")
    text = f"Assuming that {words.listing(parts)}; that no answer means {given.fallback}"
    if given.max_false_accept_rate is not None:
        text += f"; that false accepts must stay within {words.percent(given.max_false_accept_rate)}"
    if choice.base_rate is not None:
        text += f"; and that {words.percent(choice.base_rate)} of first claims are really done"
        text += ", as in this sample" * (given.base_rate is None)
    return text + "."


def findings_of(source: "Source") -> Findings:
    """Whatever a report can be made from, under the default preferences unless it carries its own."""
    if isinstance(source, Findings):
        return source
    if isinstance(source, Comparison):
        return Findings(source)
    if isinstance(source, pd.DataFrame):
        return Findings.of_table(source)
    return Findings.of_runs(source if isinstance(source, Sequence) else [source])
