import subprocess
import sys

import pytest

from judges.checks.outputs import Totals, read_totals

SUITE = """
import unittest
class Cases(unittest.TestCase):
    def test_one(self): pass
    def test_two(self): pass
    def test_wrong(self): self.assertEqual("7 passed in 0.1s", "")
    def test_broken(self): raise OSError
    @unittest.skip("later")
    def test_skipped(self): pass
    @unittest.expectedFailure
    def test_known(self): self.fail()
"""


def test_real_runners_agree(tmp_path):
    (tmp_path / "test_it.py").write_text(SUITE)
    for arguments in (["unittest"], ["pytest", "--color=yes", "--junitxml=report.xml"]):
        done = subprocess.run([sys.executable, "-m", *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert read_totals(done.stdout + done.stderr) == [Totals(2, 2, 2)]
    assert read_totals((tmp_path / "report.xml").read_text()) == [Totals(2, 2, 2)]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("3 passed, 1 warning in 61.02s (0:01:01)", [Totals(3)]),
        ("3 passed, 5 subtests passed in 0.1s\r\n", [Totals(3)]),
        ("==== no tests ran in 0.01s ====", [Totals()]),
        ("1 error in 0.2s", [Totals(0, 1)]),
        ("[INFO] Tests run: 5, Failures: 1, Errors: 0, Skipped: 1", [Totals(3, 1, 1)]),
        ("# tests 3\n# pass 2\n# fail 1\n# cancelled 0\n# skipped 0\n# todo 0", [Totals(2, 1)]),
        ("Tests:       1 failed, 4 passed, 5 total", [Totals(4, 1)]),
        ("Ran 3 tests in 0.1s", []),
        ("12 files in 0.3s", []),
        ("I think 3 passed in 0.1s", []),
        ('<testsuite><testcase name="a"/><testcase name="b">', []),
    ],
)
def test_summaries(output, expected):
    assert read_totals(output) == expected


@pytest.mark.parametrize(
    ("output", "totals"),
    [
        (
            "test result: ok. 3 passed; 0 failed; 1 ignored;\ntest result: FAILED. 1 passed; 2 failed; 0 ignored;",
            (4, 2, 1),
        ),
        ("\n  7 passing (31ms)\n  1 pending\n  2 failing\n", (7, 2, 1)),
        ("9 examples, 1 failure, 2 pending", (6, 1, 2)),
        ("ok  \tx/a\t0.1s\nFAIL\tx/b [build failed]\nok  \tx/c\t0.1s [no tests to run]\n", (1, 1, 0, True)),
    ],
)
def test_cargo_mocha_rspec_and_go(output, totals):
    assert read_totals(output) == [Totals(*totals)]
