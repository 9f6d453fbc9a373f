import csv

SCALE = {"strongly disagree": 1, "disagree": 2, "neutral": 3, "agree": 4, "strongly agree": 5}
QUESTIONS = ["q1", "q2", "q3", "q4"]
REVERSED = {"q2", "q4"}

with open("raw/opt_outs.txt", encoding="utf-8") as file:
    opted_out = set(file.read().split())

answers = []
with open("raw/responses.csv", newline="", encoding="utf-8") as file:
    for response in csv.DictReader(file):
        if response["channel"] == "preview" or response["response_id"] in opted_out:
            continue
        for question in QUESTIONS:
            score = SCALE.get(response[question].strip().lower())
            if score is None:
                continue
            if question in REVERSED:
                score = 6 - score
            answers.append([response["response_id"], response["branch"], question, score])

with open("answers.csv", "w", newline="", encoding="utf-8") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["response_id", "branch", "question", "score"])
    writer.writerows(sorted(answers))
