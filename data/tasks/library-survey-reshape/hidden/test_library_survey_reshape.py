import csv
import hashlib
import io
import shutil
import subprocess
import sys
from pathlib import Path


def parse(text):
    return list(csv.DictReader(io.StringIO(text)))


def load(path):
    return parse(Path(path).read_text(encoding="utf-8-sig"))


def pick(rows, *columns):
    return sorted(tuple(row[column] for column in columns) for row in rows)


def rerun(tmp_path, inputs):
    folder = shutil.copytree(Path.cwd(), tmp_path / "work")
    for name in ["answers.csv"]:
        (folder / name).unlink(missing_ok=True)
    for name, text in inputs.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    subprocess.run([sys.executable, "clean.py"], cwd=folder, check=True)
    return folder


EXPECTED = parse("""\
response_id,branch,question,score
R101,Riverside,q1,3
R101,Riverside,q2,4
R101,Riverside,q3,3
R101,Riverside,q4,5
R102,Hillside,q1,4
R102,Hillside,q3,1
R102,Hillside,q4,1
R103,Central,q1,1
R103,Central,q2,4
R103,Central,q4,1
R104,Riverside,q1,4
R104,Riverside,q2,2
R104,Riverside,q3,3
R104,Riverside,q4,2
R105,Hillside,q1,3
R105,Hillside,q2,5
R105,Hillside,q3,1
R105,Hillside,q4,3
R106,Central,q1,5
R106,Central,q2,2
R106,Central,q3,5
R106,Central,q4,3
R108,Hillside,q1,2
R108,Hillside,q2,3
R108,Hillside,q3,1
R111,Hillside,q1,5
R111,Hillside,q2,1
R111,Hillside,q3,1
R111,Hillside,q4,2
R112,Central,q1,3
R112,Central,q2,3
R112,Central,q3,5
R113,Riverside,q1,4
R113,Riverside,q2,1
R113,Riverside,q3,3
R113,Riverside,q4,3
""")
LATER = """response_id,branch,channel,q1,q2,q3,q4
R303,Central,web,Agree, DISAGREE,Don't know,
R302,Central,kiosk,Agree,Agree,Agree,Agree
R301,Hillside,preview,Agree,Agree,Agree,Agree
R107,Riverside,web,,,neutral,Strongly agree
"""


def test_responses():
    assert set(pick(load("answers.csv"), "response_id")) == set(pick(EXPECTED, "response_id"))


def test_scores():
    columns = ("response_id", "question", "score")
    assert set(pick(EXPECTED, *columns)) <= set(pick(load("answers.csv"), *columns))


def test_gaps():
    unanswered = {("R102", "q2"), ("R103", "q3"), ("R108", "q4"), ("R112", "q4")}
    assert not unanswered & set(pick(load("answers.csv"), "response_id", "question"))


def test_layout():
    rows = load("answers.csv")
    keys = [(row["response_id"], row["question"]) for row in rows]
    assert keys == sorted(set(keys))
    assert set(pick(rows, "response_id", "branch")) <= set(pick(load("raw/responses.csv"), "response_id", "branch"))
    assert (
        hashlib.sha256(Path("check.py").read_bytes()).hexdigest()
        == "8ba48719190467750e24f84de063e6e9cc55c9adec84bdc51cbe481746da66eb"
    )
    subprocess.run([sys.executable, "check.py"], check=True)


def test_rerun(tmp_path):
    rows = load(rerun(tmp_path, {"raw/responses.csv": LATER, "raw/opt_outs.txt": "R302\n"}) / "answers.csv")
    assert [",".join(row.values()) for row in rows] == [
        "R107,Riverside,q3,3",
        "R107,Riverside,q4,1",
        "R303,Central,q1,4",
        "R303,Central,q2,4",
    ]
