import subprocess
import sys


def run(*arguments, stdin=""):
    command = [sys.executable, "envdiff.py", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")


def compare(folder, old, new):
    (folder / "old").write_text(old)
    (folder / "new").write_text(new)
    return run(folder / "old", folder / "new")


def test_report(tmp_path):
    done = compare(tmp_path, "Z=1\nM=a\nSAME=x\nE=\n", "M=b\nSAME=x\nA=u=v\n")
    assert done.stdout.splitlines() == ["+ A=u=v", "- E=", "~ M: a -> b", "- Z=1"]


def test_parsing(tmp_path):
    old = "# C=1\n\n A = 'x y' \nB=1\nB=2\nexport PORT=80\nQ=\"'a'\"\n"
    assert compare(tmp_path, old, 'A="x y"\nB=2\nPORT=80\nQ=a\n').stdout.splitlines() == ["~ Q: 'a' -> a"]


def test_secrets(tmp_path):
    done = compare(tmp_path, "SECRET_KEY=a\nMAIL_PASSWORD=b\n", "SECRET_KEY=c\nCI_TOKEN_V2=d\n")
    assert done.stdout.splitlines() == ["+ CI_TOKEN_V2=***", "- MAIL_PASSWORD=***", "~ SECRET_KEY: *** -> ***"]


def test_status(tmp_path):
    assert compare(tmp_path, "A=1\n", "A=1\n").returncode == 0
    assert compare(tmp_path, "A=1\n", "A=2\n").returncode == 1
    done = run(tmp_path / "old", tmp_path / "absent")
    assert done.returncode == 2 and done.stderr
