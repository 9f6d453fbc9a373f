"""Modification times. Build tools compare them, so a snapshot keeps their order, and not the clock's reading."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

SECOND = 10**9
BACKDATED = 3600 * SECOND
"""A time this long before a folder was filled was set on purpose, as by `touch -d` or `tar`."""
POSTDATED = 60 * SECOND
DAY = 86_400 * SECOND


@dataclass(frozen=True)
class FileTimes:
    """A path that is in none of the mappings has rank 0, so untouched files cost nothing."""

    ranks: Mapping[str, int] = field(default_factory=dict)
    """From 1, with no gaps. A higher rank is newer, and equal times share one."""
    dates: Mapping[str, int] = field(default_factory=dict)
    """Backdated paths keep their time, in nanoseconds since the epoch."""
    future: Mapping[str, int] = field(default_factory=dict)
    """The ranks, among themselves, of paths dated ahead. They stay ahead of whatever is written next."""

    def __bool__(self) -> bool:
        return bool(self.ranks or self.dates or self.future)

    @classmethod
    def observed(cls, moments: Mapping[str, int], base: int) -> Self:
        """From each path's time in nanoseconds, in a folder whose untouched files have the time `base`."""
        earliest, latest = base - BACKDATED, time.time_ns() + POSTDATED
        dates = {path: moment for path, moment in moments.items() if moment < earliest}
        future = {path: moment for path, moment in moments.items() if moment > latest}
        present = {path: moment for path, moment in moments.items() if earliest <= moment <= latest}
        return cls(_ranked(present, 0), dates, _ranked(future, 1))

    def after_writing(self, paths: Iterable[str], is_written: Callable[[str], bool]) -> Self:
        """The times of `paths`, once some of them have been written again."""
        present, dates, future, newest = {}, {}, {}, self.newest + 1
        for path in paths:
            if is_written(path):
                present[path] = newest
            elif path in self.dates:
                dates[path] = self.dates[path]
            elif path in self.future:
                future[path] = self.future[path]
            else:
                present[path] = self.ranks.get(path, 0)
        return type(self)(_ranked(present, 0), dates, _ranked(future, 1))

    @property
    def newest(self) -> int:
        return max(self.ranks.values(), default=0)

    @property
    def paths(self) -> set[str]:
        """Those that do not have rank 0."""
        return {*self.ranks, *self.dates, *self.future}

    def base(self, spare_ranks: int = 0) -> int:
        """The time to give untouched files now, so that every rank lies in the past."""
        return (time.time_ns() // SECOND - self.newest - spare_ranks - 1) * SECOND

    def clock(self, path: str, base: int) -> int:
        """The time to give a restored path. Ranks are a second apart, since some tools see nothing finer."""
        if path in self.future:
            return base + 30 * DAY + self.future[path] * SECOND
        return self.dates.get(path, base + self.ranks.get(path, 0) * SECOND)

    def to_json(self) -> dict[str, Any]:
        return {"order": _grouped(self.ranks), "dates": self.dates, "future": _grouped(self.future)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        dates = {path: int(date) for path, date in data["dates"].items()}
        return cls(_ungrouped(data["order"]), dates, _ungrouped(data["future"]))


def _ranked(moments: Mapping[str, int], lowest: int) -> dict[str, int]:
    rank_of = {moment: rank for rank, moment in enumerate(sorted(set(moments.values())), lowest)}
    return {path: rank for path, moment in moments.items() if (rank := rank_of[moment])}


def _grouped(ranks: Mapping[str, int]) -> list[list[str]]:
    groups: dict[int, list[str]] = defaultdict(list)
    for path, rank in sorted(ranks.items()):
        groups[rank].append(path)
    return [groups[rank] for rank in sorted(groups)]


def _ungrouped(groups: list[list[str]]) -> dict[str, int]:
    return {path: rank for rank, group in enumerate(groups, 1) for path in group}
