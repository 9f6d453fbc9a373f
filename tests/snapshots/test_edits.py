import random

import pytest

from judges.messages import AssistantMessage, ToolCall, ToolResult
from judges.snapshots import apply_patch, diff, edited_paths, restore, take_snapshot, texts_of, work_changes
from tests.snapshots.helpers import AUTHOR, files, sh

PROGRAM = b"\x7fELF\0"
START = {
    ".gitignore": "out/\n*.log\n!kept.log\n[\n[z-a]\n!\n\\",
    "main.c": "1",
    "forced.log": "1",
    "docs/.gitignore": "/html\n",
}


def edits(store, path, old, new, deliverables=(), **more):
    start = files(store, START)
    before, after = (files(store, START | ({} if data is None else {path: data})) for data in (old, new))
    return edited_paths(before, after, deliverables, store, start=start, **more), diff(
        start, after, store, deliverables
    )


@pytest.mark.parametrize(
    "path",
    [
        *("out/a.txt", "src/run.log", "docs/html/index.html", "main.o", ".coverage", "node_modules/.cache/x"),
        *(".git/index", "lib/.hg/dirstate", "a.egg-info/PKG-INFO", ".eslintcache", "src/a.pyc"),
        "(container)/root/.cache/pip/a",
    ],
)
def test_outputs_and_caches_are_no_edit_and_not_in_a_diff(store, path):
    assert edits(store, path, "1", "2", ["src", "."]) == edits(store, path, None, "2", ["src"]) == ((), "")


def test_compiled_programs_and_folders_that_a_tool_marks_are_outputs(store):
    assert edits(store, "prog", PROGRAM + b"1", PROGRAM + b"2") == ((), "")
    built = files(store, START | {"target/CACHEDIR.TAG": "", "target/debug/a.d": "1"})
    assert work_changes(files(store, START), built, store) == ()


@pytest.mark.parametrize(
    ("path", "old", "deliverables"),
    [
        *((path, "1", ()) for path in ("main.c", "helper.c", "forced.log", "kept.log", "html/a", "build/a", ".env")),
        ("data.db", b"\0", ()),
        ("(container)/srv/out/a", "1", ()),
        ("(container)/usr/bin/tool", PROGRAM, ()),
        ("prog", PROGRAM, ["prog"]),
        ("out/report.csv", "1", ["out"]),
        ("out/report.csv", None, ["out/*.csv"]),
        ("run.log", None, ["run.log"]),
    ],
)
def test_real_edits_count(store, path, old, deliverables):
    edited, shown = edits(store, path, old, old + b"2" if isinstance(old, bytes) else "2", deliverables)
    assert edited == (path,) and f"+++ b/{path}" in shown


def test_a_new_rule_or_mark_hides_nothing_that_the_task_came_with(store):
    before = files(store, {"src/a": "1"})
    after = files(store, {".gitignore": "*", "src/CACHEDIR.TAG": "", "src/a": "2", "src/b": "2"})
    assert work_changes(before, after, store) == (".gitignore", "src/CACHEDIR.TAG", "src/a", "src/b")


def calls(path, *commands):
    for number, command in enumerate(commands):
        name, arguments, status = ("bash", {"command": command}, 0) if command else ("write_file", {"path": path}, None)
        yield AssistantMessage("", (ToolCall(str(number), name, arguments),))
        yield ToolResult(str(number), name, "", status, changed=(path,))


@pytest.mark.parametrize(
    ("path", "commands", "is_edit"),
    [
        ("results.txt", ("make test", "make test"), False),
        ("results.txt", ("make test", "sed -i s/1/2/ results.txt"), True),
        ("helper.c", ("cat > helper.c", "make format"), True),
        ("helper.c", ("make format",), True),
        ("main.c", ("make format", "make format"), True),
        ("out/settings", (None,), True),
    ],
)
def test_the_transcript_tells_what_somebody_wrote(store, path, commands, is_edit):
    assert bool(edits(store, path, "1", "2", transcript=tuple(calls(path, *commands)))[0]) == is_edit


def test_git_status_in_a_repository_that_the_agent_made_leaves_the_digest(store, folder, tmp_path):
    sh(folder, f"git init -q; {AUTHOR}; echo 1 > a; git add a; git commit -qm a; echo 2 > b; git add -N b")
    given = restore(take_snapshot(folder, store), store, tmp_path / "copy")
    assert sh(tmp_path / "copy", "git diff-files --name-only") == "b\n"
    assert sh(tmp_path / "copy", "git status -s") == " A b\n"
    assert take_snapshot(tmp_path / "copy", store, previous=given) == given


def test_changes_to_an_image_show_as_edits_and_removals(store):
    originals = {"(image)/files/(container)/etc/a": "1\n", "(image)/files/b": "2\n", "(image)/owners.json": "{}"}
    work = files(store, originals | {"(container)/etc/a": "3\n"})
    assert diff(files(store, {}), work, store) == (
        "--- a/b\n+++ /dev/null\n@@ -1 +0,0 @@\n-2\n"
        "--- a/(container)/etc/a\n+++ b/(container)/etc/a\n@@ -1 +1 @@\n-1\n+3\n"
    )
    assert list(texts_of(work, store)) == ["(container)/etc/a"]


@pytest.mark.parametrize("lines", [5, 3000])
def test_a_diff_applies_whatever_its_size(store, lines):
    chance = random.Random(lines)
    words = ["same\n", "diff --git a/0 b/0\n", "-- x\n", "dos\r\n", "\n", "é\n", *(f"{n}\n" for n in range(99))]
    before, after = (
        files(store, {name: "".join(chance.choices(words, k=lines)) + chance.choice(["", "end"]) for name in names})
        for names in ("abcdefghijkl", "bcdefghijklm")
    )
    assert apply_patch(before, diff(before, after, store), store).tree == after.digest
