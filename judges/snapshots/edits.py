"""Which changes to a workspace are work, and which were left there by the tools that built, tested or looked at it."""

import io
import re
import zipfile
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from judges.messages import AssistantMessage, ToolResult, Transcript
from judges.snapshots.changes import OUTSIDE, changed_paths, comparable
from judges.snapshots.contents import file_bytes
from judges.snapshots.trees import BlobStore, Snapshot, parent_of

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

VERSION_CONTROL = frozenset({".git", ".hg", ".svn", ".jj"})
TOOL_FOLDER_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt")
"""Files by which a tool declares that a folder is its own."""
MACHINE_CODE = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"!<arch>\n", b"\0asm")
USUALLY_IGNORED = (
    *(".*cache", ".*cache*/", ".coverage", ".coverage.*", "coverage.xml", "coverage.json", "htmlcov/"),
    *("*.py[co]", "*.egg-info/", ".eggs/", ".tox/", ".nox/", "node_modules/", "*.tsbuildinfo", ".gradle/"),
    *(".nyc_output/", "lcov.info", "*.o", "*.gcda", "*.gcno", ".ninja_log", ".ninja_deps", ".DS_Store"),
)
"""What a `.gitignore` would say, for the projects that have none."""
TOPS = ("", OUTSIDE)
"""The project's rules, such as `lib/` or `var/`, say nothing about the rest of a container."""
OFFICE_SUFFIXES = (".xlsx", ".docx", ".pptx")


def work_changes(
    before: Snapshot, after: Snapshot, store: BlobStore, deliverables: Sequence[str] = ()
) -> tuple[str, ...]:
    """The changed paths, without version control's own files, caches and build outputs."""
    before, after = comparable(before, after)
    noise = _Noise(before, after, store, deliverables)
    return tuple(path for path in changed_paths(before, after) if not noise.covers(path))


def edited_paths(
    before: Snapshot,
    after: Snapshot,
    deliverables: Sequence[str],
    store: BlobStore,
    *,
    start: Snapshot | None = None,
    transcript: Transcript = (),
) -> tuple[str, ...]:
    """What a judge changed of the work that it was given: submitted files, and deliverables that appeared.

    `start` is the task's workspace. `transcript` has the agent's calls and then the judge's, which tell a file that
    somebody wrote from a log or report that a program writes whenever it runs.
    """
    if before.tree == after.tree:
        return ()
    start = start and comparable(start, after)[0]
    before, after = comparable(before, after)
    noise = _Noise(start or before, after, store, deliverables, before)
    written, by_products = _authorship(transcript)

    def is_edit(path: str) -> bool:
        is_delivered = any(_is_in(path, name) for name in deliverables)
        if path not in before.entries and not is_delivered:
            return False
        if path not in written and noise.covers(path):
            return False
        if path in by_products and start and path not in start.entries and not is_delivered:
            return False
        if path.endswith(OFFICE_SUFFIXES) and path in before.entries and path in after.entries:
            old, new = (_document_parts(file_bytes(snapshot, path, store)) for snapshot in (before, after))
            return old is None or old != new
        return True

    return tuple(filter(is_edit, changed_paths(before, after)))


class _Noise:
    """The ignore rules are the start's, so nobody can hide a change by adding one."""

    def __init__(
        self,
        start: Snapshot,
        after: Snapshot,
        store: BlobStore,
        deliverables: Sequence[str],
        before: Snapshot | None = None,
    ) -> None:
        self.start, self.store, self.deliverables = start, store, deliverables
        self.versions = (before or start, after)
        self._rules = cache(self._read_rules)
        self._ignored_part = cache(self._find_ignored_part)

    def covers(self, path: str) -> bool:
        if not VERSION_CONTROL.isdisjoint(path.split("/")):
            return True
        part = self._ignored_part(path)
        if part is None:
            is_installed = path.startswith(f"{OUTSIDE}/")
            is_wanted = is_installed or any(_is_named(path, name) for name in self.deliverables)
            return not is_wanted and self._is_compiled(path)
        # Asking for `dist` asks for what is in it. Asking for `src` does not ask for `src/main.o`.
        above = PurePosixPath(part).parents
        if any(_is_in(path, name) and PurePosixPath(name) not in above for name in self.deliverables):
            return False
        # Like git, keep following what the task came with, even where a rule would ignore it.
        return path not in self.start.entries or self._is_compiled(path)

    def _find_ignored_part(self, path: str) -> str | None:
        """The path itself or the highest folder above it, if that is ignored."""
        folder = parent_of(path)
        if folder and (part := self._ignored_part(folder)):
            return part
        is_folder = any(path in each.entries and each.entries[path].kind == "dir" for each in self.versions)
        if is_folder and path not in self.start.entries and self._is_marked(path):
            return path
        while True:  # The nearest file of rules that has a say decides.
            name = path.removeprefix(folder).removeprefix("/") + "/" * is_folder
            if (rules := self._rules(folder)) and (ignored := rules.check_file(name).include) is not None:
                return path if ignored else None
            if folder in TOPS:
                return None
            folder = parent_of(folder)

    def _is_marked(self, folder: str) -> bool:
        return any(f"{folder}/{mark}" in each.entries for mark in TOOL_FOLDER_MARKS for each in self.versions)

    def _read_rules(self, folder: str) -> "GitIgnoreSpec | None":
        names = [f"{folder}/.gitignore"] if folder else [".git/info/exclude", ".gitignore"]
        lines = list(USUALLY_IGNORED) if folder in TOPS else []
        for name in names:
            lines += (file_bytes(self.start, name, self.store) or b"").decode("utf-8-sig", "replace").splitlines()
        return _compiled_rules(tuple(lines)) if lines else None

    def _is_compiled(self, path: str) -> bool:
        contents = (file_bytes(each, path, self.store) for each in self.versions if path in each.entries)
        return all(data and data.startswith(MACHINE_CODE) for data in contents)


@lru_cache(256)
def _compiled_rules(lines: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    def is_valid(line: str) -> bool:
        """Git skips a rule that it cannot read, where the library raises."""
        try:
            GitIgnoreSpec.from_lines([line])
        except (ValueError, re.error):
            return False
        return True

    return GitIgnoreSpec.from_lines(filter(is_valid, lines))


def _is_named(path: str, deliverable: str) -> bool:
    return path == deliverable or (PurePosixPath(deliverable).parts != () and PurePosixPath(path).match(deliverable))


def _is_in(path: str, deliverable: str) -> bool:
    return PurePosixPath(path).is_relative_to(deliverable) or _is_named(path, deliverable)


def _authorship(transcript: Transcript) -> tuple[set[str], set[str]]:
    """The paths that a file tool wrote, and those that commands wrote again and again without being told their name."""
    calls: dict[str, str] = {}
    written, named, seen, repeated = set[str](), set[str](), set[str](), set[str]()
    for message in transcript:
        if isinstance(message, AssistantMessage):
            calls |= {call.id: " ".join(map(str, call.arguments.values())) for call in message.calls}
        elif isinstance(message, ToolResult):
            for path in message.changed:
                if message.exit_code is None:
                    written.add(path)
                if PurePosixPath(path).name in calls.get(message.call_id, path):
                    named.add(path)
                (repeated if path in seen else seen).add(path)
    return written, repeated - named - written


def _document_parts(data: bytes | None) -> dict[str, int] | None:
    """An Office file's contents without its dates, which change whenever its script is run again."""
    try:
        parts = zipfile.ZipFile(io.BytesIO(data or b"")).infolist()
    except zipfile.BadZipFile:
        return None
    # A chart's data is a workbook inside the file, with dates of its own; the chart's part repeats its values.
    dated = ("docProps/core.xml", "ppt/embeddings/")
    return {part.filename: part.CRC for part in parts if not part.filename.startswith(dated)}
