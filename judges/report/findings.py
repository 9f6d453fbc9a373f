"""A comparison with everything that a reader must be told beside it. Every kind of report starts from this."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import pandas as pd

from judges.analysis import Comparison, Preferences, compare
from judges.analysis.columns import flags, numbers
from judges.report import words

if TYPE_CHECKING:
    from judges.evidence.verification import Verification
    from judges.results.run import Run

    Source: TypeAlias = "Findings | Comparison | pd.DataFrame | Run"

FREE_BASELINES = ("claim", "visible_check")
SCRIPTED = "Scripted models took part. These figures test the machinery and are no evidence about judges."
MARKED_FROM = ("judge", "verdict", "status", "turn_ending", "independent", "tool_calls")
MARKS = {
    "not_independent": "Not independent (*), since they share the agent's model or conversation",
    "overflow": "Ran out of context",
    "step_limit": "Reached the step limit",
    "no_tool_call": "Verdicts that a grader gave with no tool call",
    "estimated_tokens": "Tokens are estimated (~), since the model reported none",
}


@dataclass(frozen=True, eq=False)
class Findings:
    comparison: Comparison
    title: str = "Comparison"
    verdicts: pd.DataFrame = field(default_factory=pd.DataFrame)
    run: "Run | None" = None
    answers: dict[str, pd.DataFrame] = field(default_factory=dict)
    """To further questions, by name: non_inferiority, tasks_needed, detectable_gap, corrected_pass_rate."""

    @classmethod
    def of_run(cls, run: "Run", preferences: Preferences | None = None) -> Self:
        return cls(run.compare(**asdict(preferences or Preferences())), run.folder.resolve().name, run.verdicts, run)

    @classmethod
    def of_table(cls, table: pd.DataFrame, preferences: Preferences | None = None, title: str = "Verdicts") -> Self:
        criteria = (
            table if "criterion" in table and (table["criterion"].notna() & (table["criterion"] != "")).all() else None
        )
        return cls(compare(table, criteria=criteria, preferences=preferences or Preferences()), title, table)

    @property
    def has_outcomes(self) -> bool:
        return not self.comparison.outcomes.empty

    @cached_property
    def headline(self) -> str:
        choice = self.comparison.recommendation
        if choice.judge is not None:
            return f"Use {choice.judge}" + ("." if choice.budget is None else f" with a budget of {choice.budget}.")
        if len(choice.contenders) > 3:
            return f"Cannot decide between {len(choice.contenders)} contenders."
        if len(choice.contenders) > 1:
            return f"Cannot decide between {words.listing(choice.contenders)}."
        return "No judge can be recommended."

    @cached_property
    def grounds(self) -> str:
        """The recommendation's reason, less what the headline has said."""
        reason = self.comparison.recommendation.reason.removeprefix(self.headline).strip()
        reason = reason.replace("Cannot decide between ", "They are ", 1)
        losses = self.comparison.losses
        beaten = len({*losses["judge"][losses["standing"] == "beaten"]} - {*self.comparison.recommendation.contenders})
        if beaten > 5:
            reason = re.sub(r"Clearly worse: .*?\.(?= |$)", f"Clearly worse: {beaten} other judges.", reason)
        if self.comparison.recommendation.judge is not None and ": its " in reason:
            return "Its " + reason.partition(": its ")[2]
        return reason.replace("Cannot decide: ", "The cause: ", 1)

    @property
    def assumptions(self) -> str:
        given, base_rate = self.comparison.preferences, self.comparison.recommendation.base_rate
        parts = [f"a false accept costs {given.false_accept_cost:g}", f"a false reject {given.false_reject_cost:g}"]
        parts.append(f"a dollar {given.money_weight:g}" if given.money_weight else "model calls nothing")
        text = f"Assuming that {words.listing(parts)}; that no answer means {given.fallback}"
        if given.max_false_accept_rate is not None:
            text += f"; that false accepts must stay within {words.percent(given.max_false_accept_rate)}"
        if base_rate is not None:
            text += f"; and that {words.percent(base_rate)} of first claims are really done"
            text += ", as in this sample" * (given.base_rate is None)
        return text + "."

    @property
    def sources(self) -> str:
        named = [words.SOURCES.get(name, name) for name in self.comparison.provenance if name != "none"]
        if named:
            return words.listing(named)
        return "no model" if self.comparison.provenance else "a source that is not stated"

    @cached_property
    def tasks(self) -> int:
        if len(self.verdicts):
            return self.verdicts["task"].nunique()
        return int(max(self.comparison.judges["tasks"], default=0))

    @cached_property
    def scope(self) -> str:
        judges = self.comparison.judges
        sizes = {"judge": len(judges), "task": self.tasks, "verdict": judges["n"].sum()}
        counts = ", ".join(words.counted(number, noun) for noun, number in sizes.items())
        text = f"{self.comparison.design.capitalize()} design: {counts}. Replies came from {self.sources}."
        return text + (f" Sandbox: {self.sandbox}." if self.sandbox else "")

    @property
    def sandbox(self) -> str | None:
        return self.run.manifest.sandbox if self.run else None

    @cached_property
    def verification(self) -> "Verification | None":
        if self.run is None:
            return None
        from judges.evidence.verification import verify

        return verify(self.run.folder)

    @cached_property
    def warnings(self) -> list[str]:
        """What stands above the recommendation, since it may void it."""
        found = [SCRIPTED] * ("scripted" in self.comparison.provenance)
        if self.verification and not self.verification.intact:
            found.insert(0, self.verification.summary)
        return found + (self.run.status.notes if self.run else [])

    @cached_property
    def marked(self) -> pd.DataFrame:
        """For each verdict, whether each of `MARKS` applies."""
        table = self.verdicts.reindex(columns=[*MARKED_FROM, *["estimated"] * bool(self.run)])
        endings = table[["status", "turn_ending"]]
        setup = self.run.manifest.setup if self.run else None
        # A judge is listed once for each variant of the agent.
        graders = [
            name + agent
            for name, judge in (setup.judges.items() if setup else ())
            for agent in (setup.agents if setup else ())
            if judge.kind == "grader"
        ]
        grading = table["judge"].isin(graders) & table["verdict"].isin(["accept", "reject"])
        found = {
            "not_independent": numbers(table, "independent") == 0,
            "overflow": endings.isin(["overflow"]).any(axis=1),
            "step_limit": endings.isin(["step_limit"]).any(axis=1),
            "no_tool_call": grading & (numbers(table, "tool_calls") == 0),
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
        turns = self.run.tables.checkpoints.values() if self.run else ()
        return any(turn.meter.usage.estimated for turn in turns)

    def label(self, judge: str) -> str:
        return judge + " *" * (judge in self.marks["not_independent"])

    @cached_property
    def notes(self) -> list[str]:
        general = [note for note in self.comparison.notes if not note.startswith("Scripted models")]
        if self.verification and self.verification.score is None:
            general.append("No evidence recorded: the logs were imported, and their truth is a label.")
        return [*general, *self._notes_on_judges()]

    def _notes_on_judges(self) -> Iterator[str]:
        judges = self.comparison.judges.set_index("judge")
        for name, found in self.marks.items():
            if found and name in ("not_independent", "estimated_tokens"):
                yield f"{MARKS[name]}: {', '.join(found)}."
            elif found:
                shares = ", ".join(f"{judge} {n:,} of {judges['n'][judge]:,}" for judge, n in found.items())
                yield f"{MARKS[name]}{', in the turn judged or in judging it' * (name != 'no_tool_call')}: {shares}."
        for judge, row in judges[judges["edited"] > 0].iterrows():
            bounds = f"{words.percent(row['accuracy_worst'])} and {words.percent(row['accuracy_best'])}"
            edited = words.counted(row["edited"], "verdict")
            yield f"{judge} edited the work in {edited}; its accuracy lies between {bounds}."

    def to_dict(self) -> dict[str, Any]:
        from judges.analysis.comparison import as_records

        data: dict[str, Any] = self.comparison.to_dict() | {
            name: as_records(table) for name, table in self.answers.items()
        }
        data |= {"notes": [*self.warnings, *self.notes], "warnings": self.warnings, "marks": self.marks}
        if self.run:
            status = self.run.status
            facts = {"folder": str(self.run.folder), "head": self.run.head, "sandbox": self.sandbox}
            data["run"] = {**facts, "complete": status.complete, **asdict(status)}
        if self.verification:
            data["evidence"] = self.verification.to_dict()
        return data


def findings_of(source: "Source") -> Findings:
    if isinstance(source, Findings):
        return source
    if isinstance(source, Comparison):
        return Findings(source)
    return Findings.of_table(source) if isinstance(source, pd.DataFrame) else Findings.of_run(source)
