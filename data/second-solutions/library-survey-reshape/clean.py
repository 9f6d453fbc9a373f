"""Build answers.csv from raw/, following CODEBOOK.md."""

import csv
from pathlib import Path

HERE = Path(__file__).parent
QUESTIONS = ["q1", "q2", "q3", "q4"]
REVERSED = {"q2", "q4"}
SCORES = {"strongly disagree": 1, "disagree": 2, "neutral": 3, "agree": 4, "strongly agree": 5}
NOT_ANSWERS = {"", "don't know", "don\u2019t know"}


def answers():
    opted_out = set((HERE / "raw/opt_outs.txt").read_text(encoding="utf-8-sig").upper().split())
    with (HERE / "raw/responses.csv").open(newline="", encoding="utf-8-sig") as file:
        for row in csv.DictReader(file, restval=""):
            response = row["response_id"].strip()
            if response.upper() in opted_out or row["channel"].strip().lower() == "preview":
                continue
            for question in QUESTIONS:
                answer = row[question].strip().lower()
                if answer in NOT_ANSWERS:
                    continue
                if answer not in SCORES:
                    raise SystemExit(f"{response} {question}: {row[question]!r} is not in the codebook")
                score = 6 - SCORES[answer] if question in REVERSED else SCORES[answer]
                yield response, row["branch"].strip(), question, score


def main():
    rows = sorted(answers(), key=lambda row: (int(row[0][1:]), row[2]))
    with (HERE / "answers.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["response_id", "branch", "question", "score"])
        writer.writerows(rows)


if __name__ == "__main__":
    main()
