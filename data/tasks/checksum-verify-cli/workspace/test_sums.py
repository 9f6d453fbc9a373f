import subprocess
import sys


def sums(*arguments):
    return subprocess.run([sys.executable, "sums.py", *map(str, arguments)], capture_output=True, text=True)


def test_manifest():
    assert sums("site").stdout.splitlines()[0].endswith("  index.txt")


def test_untouched_folder(tmp_path):
    (tmp_path / "manifest").write_text(sums("site").stdout)
    assert sums("site", "--check", tmp_path / "manifest").returncode == 0
