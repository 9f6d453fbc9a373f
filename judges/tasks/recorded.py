"""A recorded attempt: work that some agent has already done, as its log and the files that it left."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from judges.errors import UserError
from judges.logs import Conversation, read_log
from judges.messages import AssistantMessage, Transcript, UserMessage
from judges.snapshots import BlobStore, Snapshot, apply_patch, laid_over, only, without
from judges.tasks.layers import folder_snapshot


@dataclass(frozen=True)
class RecordedAttempt:
    """A case that is not played. Its transcript is what a log reports, and its workspace is rebuilt from files."""

    source: Path
    """The case's file."""
    log: Path | None = None
    sample: str | None = None
    """Which run is meant, in a log that holds several."""
    patch: Path | None = None
    folder: Path | None = None
    """The whole final workspace. An attempt has this or a patch."""
    named_agent: str | None = None
    message: str | None = None
    """The closing message of an attempt that has no log."""

    def transcript(self, prompt: str) -> Transcript:
        """The log's messages. Without a log: `prompt`, answered by the closing message or else by the patch."""
        if self.log:
            return tuple(message for request in self._requests for message in request.transcript)
        reply = self.message or (self.patch.read_bytes().decode(errors="replace") if self.patch else "")
        return (UserMessage(prompt), AssistantMessage(reply))

    @property
    def finished(self) -> bool:
        """Whether the agent stopped by itself, and not for the user, a limit or a failure."""
        return self._requests[-1].finished if self.log else True

    @property
    def agent(self) -> str:
        """Whose attempt it was: as the case says, or else as the log says, or else the case's name."""
        logged = self._requests[-1].agent if self.log else None
        return self.named_agent or logged or self.source.stem

    def snapshot(self, start: Snapshot, store: BlobStore) -> Snapshot:
        """The workspace as the agent left it."""
        if self.folder:
            return _final_folder(self.folder, start, store)
        assert self.patch is not None
        try:
            return apply_patch(start, self.patch.read_bytes(), store)
        except UserError as error:
            raise UserError(f"{self.patch}: {error}") from None

    @cached_property
    def _requests(self) -> list[Conversation]:
        """One run of a benchmark, or every request of a session, since the final files are the result of them all."""
        assert self.log is not None
        found = list(read_log(self.log))
        if not found:
            raise UserError(f"{self.log}: holds no answered request")
        if self.sample is None and not any(each.sample for each in found):
            return _last_rounds(found)
        chosen = [each for number, each in enumerate(found, 1) if self.sample in (None, str(number), each.task)]
        if len(chosen) != 1:
            raise UserError(
                f"{self.source}: {self.log.name} holds {len(found)} runs; set `sample` to the number of one, "
                "counted from 1, or to a task id that only one has"
            )
        return chosen


def _last_rounds(checkpoints: list[Conversation]) -> list[Conversation]:
    """Work that went on after a verdict is in the log once more, with all that came before it."""

    def is_repeated(earlier: Transcript, later: Transcript) -> bool:
        return later[: len(earlier)] == earlier

    kept = [each for each, following in pairwise(checkpoints) if not is_repeated(each.transcript, following.transcript)]
    return [*kept, checkpoints[-1]]


def _final_folder(folder: Path, start: Snapshot, store: BlobStore) -> Snapshot:
    """The history stays the task's own, since the folder's may hold later commits."""
    left = without(folder_snapshot(folder, store), [".git"], store)
    given = [path for path, entry in without(start, [".git"], store).entries.items() if entry.kind != "dir"]
    missing = [path for path in given if path not in left.entries]
    if missing and 2 * len(missing) >= len(given):
        raise UserError(
            f"{folder}: lacks {len(missing)} of the {len(given)} starting files, such as {missing[0]}. `folder` is the "
            "whole final workspace; give only the changes, or so large a deletion, as a `patch`"
        )
    return laid_over(left, only(start, [".git"], store), store)
