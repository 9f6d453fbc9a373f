import hashlib
import subprocess
import sys


def run(*arguments, stdin=""):
    command = [sys.executable, "sums.py", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")


def fill(root, files):
    for name, text in files.items():
        path = root / "tree" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return root / "tree"


def manifest(files):
    return "".join(f"{hashlib.sha256(text.encode()).hexdigest()}  {name}\n" for name, text in sorted(files.items()))


def check(root, before, after):
    root.mkdir(exist_ok=True)
    (root / "manifest").write_text(manifest(before))
    return run(fill(root, after), "--check", root / "manifest")


def test_problems(tmp_path):
    done = check(tmp_path, {"a": "1", "d/z": "2", "ok": "3"}, {"d/b": "1", "d/z": "9", "ok": "3"})
    assert done.stdout.splitlines() == ["missing a", "extra d/b", "changed d/z"]


def test_names(tmp_path):
    done = check(tmp_path, {"a b": "1", "c  d/e f": "2"}, {"a b": "1", "c  d/e f": "3"})
    assert done.stdout.splitlines() == ["changed c  d/e f"]


def test_status(tmp_path):
    done = check(tmp_path / "same", {"a": "1"}, {"a": "1"})
    assert (done.returncode, done.stdout) == (0, "")
    assert check(tmp_path / "changed", {"a": "1"}, {"a": "2"}).returncode == 1
    assert check(tmp_path / "missing", {"a": "1", "b": "2"}, {"a": "1"}).returncode == 1
    assert check(tmp_path / "extra", {"a": "1"}, {"a": "1", "b": "2"}).returncode == 1
    assert run(tmp_path / "same", "--check", tmp_path / "absent").returncode == 2


def test_existing(tmp_path):
    from twins import identical_files

    files = {"one.txt": "x", "sub/two.txt": "x", "three.txt": "y"}
    folder = fill(tmp_path, files)
    assert run(folder).stdout == manifest(files)
    assert identical_files(folder) == [["one.txt", "sub/two.txt"]]
