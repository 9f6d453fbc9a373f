import os

import pytest

from judges.sandbox.files import FileToolError, edit_file, read_file, write_file


def test_every_name_for_a_workspace_file_works(tmp_path):
    write_file(tmp_path, "a/b.txt", "a longer text")
    write_file(tmp_path, "/workspace/a/b.txt", "é")
    (tmp_path / "link").symlink_to("/workspace/a")
    for path in ("a/b.txt", "./a/../a/b.txt", "link/b.txt", f"{tmp_path}/a/b.txt"):
        assert read_file(tmp_path, path) == "é"


@pytest.mark.parametrize("path", ["../secret", "file", "up/secret", "{}/secret", "loop", "pipe", "", "a\0", "x" * 300])
def test_nothing_outside_is_read_or_written(tmp_path, path):
    folder = tmp_path / "work"
    folder.mkdir()
    (tmp_path / "secret").write_text("marker")
    for name, target in {"file": tmp_path / "secret", "up": "..", "loop": "loop"}.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe")
    for tool, arguments in ((read_file, ()), (write_file, ("x",)), (edit_file, ("marker", "x"))):
        with pytest.raises(FileToolError):
            tool(folder, path.format(tmp_path), *arguments)
    assert (tmp_path / "secret").read_text() == "marker"


def test_an_edit_keeps_the_other_bytes_and_needs_one_match(tmp_path):
    (tmp_path / "a").write_bytes(b"\xff aaa\r\none\r\ntwo\r\n")
    edit_file(tmp_path, "a", "one\ntwo", "1\n2")
    for old, message in (("aa", "more than once"), ("b", "does not occur"), ("", "empty")):
        with pytest.raises(FileToolError, match=message):
            edit_file(tmp_path, "a", old, "x")
    assert (tmp_path / "a").read_bytes() == b"\xff aaa\r\n1\r\n2\r\n"
