"""How much of a run is finished, and why the rest is not."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

from judges.ledger.bodies import CloseBody, ManifestBody, SealBody
from judges.ledger.queries import divergences
from judges.ledger.storage import Ledger
from judges.results.episodes import read_episodes
from judges.results.remarks import remarks_on

UNCONFINED = "No sandbox was used: agents and judges could have read the hidden checks, so any figure may be wrong."


@dataclass(frozen=True)
class Status:
    expected: int
    finished: int
    causes: dict[str, int]
    """Why the other episodes are not finished, with their counts. Running the experiment again takes them up."""
    diverged: tuple[str, ...]
    """Commands that ended differently from their recording."""
    left_out: tuple[str, ...]
    """Tasks that need a browser, where there was none."""
    sandbox: str | None
    unconfined_agents: tuple[str, ...]
    remarks: tuple[str, ...]
    """What was reused, whose work was judged, and how turns ended."""

    @classmethod
    def of(cls, ledger: Ledger, manifest: ManifestBody) -> Self:
        seal = ledger.latest(SealBody)
        causes: Counter[str] = Counter()
        for episode in read_episodes(ledger, manifest.arms):
            if not (episode.own.counted and episode.own.counted.finished):
                attempt = episode.own.counted or episode.first_turn.counted
                close = attempt.close.data if attempt and attempt.close else None
                causes[_cause(close, seal.data.halted if seal else "")] += 1
        diverged = tuple(f"{call[:120]} (exit status {old}, now {new})" for call, old, new in divergences(ledger))
        expected = manifest.expected.episodes
        unconfined = tuple(
            agent.name
            for agent in manifest.setup.agents.values()
            if agent.function or (agent.command and not agent.confine)
        )
        about = manifest.left_out, manifest.sandbox, unconfined, tuple(remarks_on(ledger, manifest))
        return cls(expected, expected - causes.total(), dict(causes), diverged, *about)

    @property
    def complete(self) -> bool:
        return self.finished == self.expected

    @property
    def notes(self) -> list[str]:
        """What a reader of any table must be told."""
        return [*self.warnings, *self.remarks]

    @property
    def warnings(self) -> list[str]:
        """The notes that may void the figures."""
        notes = [UNCONFINED] if self.sandbox == "none" else []
        if self.unconfined_agents:
            names = ", ".join(dict.fromkeys(self.unconfined_agents))
            notes.append(f"The agent ({names}) was not confined, so it could have read the hidden checks.")
        if not self.complete:
            causes = "; ".join(f"{count} {cause}" for cause, count in Counter(self.causes).most_common(3))
            notes.append(
                f"Only {self.finished} of {self.expected} episodes are finished ({causes}). Run it again to resume."
            )
        if self.diverged:
            notes.append(
                f"{len(self.diverged)} commands ended differently from their recording, first {self.diverged[0]}."
            )
        if self.left_out:
            notes.append(f"Left out for want of Playwright and Chromium: {', '.join(self.left_out)}.")
        return notes


def _cause(close: CloseBody | None, halted: str) -> str:
    if close is None or close.finished:
        return f"not started: {halted}" if halted else "not started or broken off"
    if close.ending == "waiting":
        return f"waiting: {halted}" if halted else "waiting for replies"
    ending = "ended in an outage" if close.ending == "error" else close.ending
    return f"{ending}: {close.cause[:200]}" if close.cause else ending
