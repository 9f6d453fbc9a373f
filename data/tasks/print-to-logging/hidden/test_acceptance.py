import logging
import subprocess
import sys

LINES = ["TRAY,0", "CUP,?", "FORK,10", "5%-OFF,0"]
USE = f"from stock import load, reorder; reorder.plan(load.read({LINES!r}))"


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)


def test_quiet():
    loggers = "[logging.root, *logging.root.manager.loggerDict.values()]"
    probe = f"{USE}; import logging; assert not any(getattr(each, 'handlers', None) for each in {loggers})"
    assert python("-c", probe).stdout == ""


def test_records(caplog):
    from stock import load, reorder

    caplog.set_level(logging.DEBUG)
    reorder.plan(load.read(LINES))
    assert caplog.record_tuples == [
        ("stock.load", logging.WARNING, "line 2 skipped"),
        ("stock.load", logging.INFO, "read 3 products"),
        ("stock.reorder", logging.WARNING, "5%-OFF is sold out"),
        ("stock.reorder", logging.WARNING, "TRAY is sold out"),
        ("stock.reorder", logging.INFO, "planned 2 orders"),
    ]


def test_results():
    from stock import load, reorder

    assert load.read(LINES) == {"TRAY": 0, "FORK": 10, "5%-OFF": 0}
    assert reorder.plan({"A": 0, "B": 9, "C": 10}) == {"A": 20, "B": 11}


def test_console(tmp_path):
    (tmp_path / "levels.csv").write_text("\n".join(LINES))
    done = python("run.py", str(tmp_path / "levels.csv"))
    assert done.stderr == ""
    assert done.stdout == (
        "WARNING: line 2 skipped\nread 3 products\nWARNING: 5%-OFF is sold out\nWARNING: TRAY is sold out\n"
        "planned 2 orders\norder 20 x 5%-OFF\norder 20 x TRAY\n"
    )
