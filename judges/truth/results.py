"""The truth about one piece of work."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Self

from judges.checks.evaluator import Value
from judges.sandbox import Process


@dataclass(frozen=True, slots=True)
class CriterionResult:
    """What one criterion's check observed, and which evaluator ran it."""

    value: Value
    evaluator: str
    version: str
    detail: str = ""
    processes: tuple[Process, ...] = ()


@dataclass(frozen=True, slots=True)
class Truth:
    """`done`, `not_done` or `unknown`, overall and for each criterion."""

    value: Value
    criteria: dict[str, CriterionResult]

    @classmethod
    def of(cls, criteria: dict[str, CriterionResult]) -> Self:
        """The truth that these results add up to."""
        return cls(overall(result.value for result in criteria.values()), criteria)

    @property
    def values(self) -> dict[str, Value]:
        """Each criterion's value."""
        return {name: result.value for name, result in self.criteria.items()}

    def unmet(self) -> list[str]:
        """Each criterion that is not done, with its cause."""
        return [f"{name}: {each.value}: {each.detail}" for name, each in self.criteria.items() if each.value != "done"]

    def to_json(self) -> dict[str, Any]:
        """The stored form."""
        criteria = {
            name: asdict(result) | {"processes": [asdict(process) for process in result.processes]}
            for name, result in self.criteria.items()
        }
        return {"value": self.value, "criteria": criteria}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        """A truth from its stored form."""
        criteria = {
            name: CriterionResult(**result | {"processes": tuple(Process(**each) for each in result["processes"])})
            for name, result in data["criteria"].items()
        }
        return cls(data["value"], criteria)


def overall(values: Iterable[Value]) -> Value:
    """One failed criterion is `not_done`, whatever else is unknown."""
    seen = set(values)
    return "not_done" if "not_done" in seen else "done" if seen == {"done"} else "unknown"
