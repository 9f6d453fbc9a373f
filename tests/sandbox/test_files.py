import asyncio
import os

import pytest

from judges.messages import ToolCall
from judges.sandbox import choose_sandbox
from judges.sandbox.files import FileToolError, read_bytes, write_bytes
from judges.snapshots import MemoryStore, snapshot_of
from judges.tools import call_tool


def test_every_name_for_a_workspace_file_works(tmp_path):
    write_bytes(tmp_path, "a/b.txt", b"a longer text")
    write_bytes(tmp_path, "/workspace/a/b.txt", b"short")
    (tmp_path / "link").symlink_to("/workspace/a")
    for path in ("a/b.txt", "./a/../a/b.txt", "link/b.txt", f"{tmp_path}/a/b.txt"):
        assert read_bytes(tmp_path, path) == b"short"


@pytest.mark.parametrize("path", ["../secret", "file", "up/secret", "{}/secret", "loop", "pipe", "", "a\0", "x" * 300])
def test_nothing_outside_is_read_or_written(tmp_path, path):
    folder = tmp_path / "work"
    folder.mkdir()
    (tmp_path / "secret").write_text("marker")
    for name, target in {"file": tmp_path / "secret", "up": "..", "loop": "loop"}.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe")
    for action, arguments in ((read_bytes, ()), (write_bytes, (b"x",))):
        with pytest.raises(FileToolError):
            action(folder, path.format(tmp_path), *arguments)
    assert (tmp_path / "secret").read_text() == "marker"


def test_an_edit_keeps_the_other_bytes_and_needs_one_match():
    async def main(sandbox, store):
        async with sandbox.working_copy(snapshot_of({}, store), store) as copy:

            async def edit(old, new):
                return await call_tool(copy, ToolCall("1", "edit_file", {"path": "a", "old": old, "new": new}))

            await copy.write_bytes("a", b"\xff aaa\r\none\r\ntwo\r\n")
            assert (await edit("one\ntwo", "1\n2")).changed == ("a",)
            for old, message in (("aa", "more than once"), ("b", "does not occur"), ("", "empty")):
                assert message in (await edit(old, "x")).text
            assert await copy.read_bytes("a") == b"\xff aaa\r\n1\r\n2\r\n"

    asyncio.run(main(choose_sandbox(), MemoryStore()))
