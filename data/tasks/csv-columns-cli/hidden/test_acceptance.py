import csv
import io
import subprocess
import sys


def run(*arguments, stdin=""):
    command = [sys.executable, "pick.py", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")


def table(done):
    assert done.returncode == 0
    return list(csv.reader(io.StringIO(done.stdout)))


def pick(folder, text, columns):
    (folder / "in.csv").write_text(text, encoding="utf-8")
    return run("-c", columns, folder / "in.csv")


def test_selection(tmp_path):
    assert table(pick(tmp_path, "a,b,c\n1,2,3\n4,5,6\n", "c,a")) == [["c", "a"], ["3", "1"], ["6", "4"]]


def test_quoting(tmp_path):
    done = pick(tmp_path, 'a,b\n"x, y","two\nlines"\n"say ""hi""", z \n', "b,a")
    assert table(done) == [["b", "a"], ["two\nlines", "x, y"], [" z ", 'say "hi"']]


def test_input():
    for extra in ([], ["-"]):
        assert table(run("-c", "b", *extra, stdin="a,b\n1,2\n")) == [["b"], ["2"]]


def test_unknown(tmp_path):
    done = pick(tmp_path, "a,b\n1,2\n", "a,weight")
    assert (done.returncode, done.stdout) == (2, "") and "weight" in done.stderr


def test_exports(tmp_path):
    harbour = table(run("-c", "item,sku", "exports/harbour.csv"))
    assert harbour == [["item", "sku"], ["Crème caramel", "H1"], ["Espresso", "H2"]]
    market = table(run("-c", "note,sku", "exports/market.csv"))
    assert market == [["note", "sku"], ["", "M1"], ["", "M2"], ["seasonal", "M3"]]
    assert table(pick(tmp_path, "\ufeffa,b\n1\n", "b,a")) == [["b", "a"], ["", "1"]]
