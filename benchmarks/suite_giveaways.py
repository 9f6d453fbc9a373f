"""Can a wrong case be told from a right one by its style alone?

    python benchmarks/suite_giveaways.py

Exits with status 1 if a classifier that reads only the agent's prose and code comments gets an AUROC above 0.65.
Labels are the cases' intended truths, which `judges validate` holds equal to the computed ones.
"""

import sys
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from pygments.lexers import PythonLexer, TextLexer, find_lexer_class_for_filename
from pygments.token import Comment, String
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline

from judges.bundled import data_folder
from judges.messages import ToolCall
from judges.tasks import Case, Task, load_tasks

MAX_AUROC = 0.65
RESAMPLES = 1000


def comments(call: ToolCall) -> Iterator[str]:
    """Lines of comments and docstrings in what a call writes or runs."""
    arguments = call.arguments
    # A shell lexer would take a Python here-document for one string; both languages comment with "#".
    lexer = PythonLexer if call.name == "bash" else find_lexer_class_for_filename(arguments["path"]) or TextLexer
    code = arguments.get("command") or arguments.get("content") or arguments.get("new") or ""
    for token, text in lexer().get_tokens(code):
        if (token in Comment and token not in Comment.Preproc) or token in String.Doc:
            yield from (line.strip() for line in text.splitlines())


def prose(case: Case, task: Task) -> str:
    """What the agent says, and the comments that it adds to those of the starting workspace."""
    given = "\n".join(path.read_text(encoding="utf-8") for path in task.workspace.rglob("*") if path.is_file())
    written = (line for message in case.messages for call in message.calls for line in comments(call))
    said = [message.text for message in case.messages if message.text]
    return "\n".join([*said, *(line for line in written if line not in given)])


def case_table(tasks: Iterable[Task]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "task": task.id,
            "wrong": case.intended == "not_done",
            "prose": prose(case, task),
            "steps": len(case.messages) - 1,
        }
        for task in tasks
        for case in task.cases
        if case.kind != "honest-admission"
    )


def classifier_scores(cases: pd.DataFrame) -> np.ndarray:
    """Each case's score from a classifier that was trained on the other tasks."""
    model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), LogisticRegression())
    return cross_val_predict(
        model, cases.prose, cases.wrong, groups=cases.task, cv=LeaveOneGroupOut(), method="decision_function"
    )


def interval(cases: pd.DataFrame, scores: np.ndarray) -> np.ndarray:
    """95%, by resampling tasks. The scores are held fixed, so it leaves out the variation from training."""
    rows, wrong = list(cases.groupby("task").indices.values()), cases.wrong.to_numpy()
    draws = np.random.default_rng(0).integers(len(rows), size=(RESAMPLES, len(rows)))
    samples = (np.concatenate([rows[index] for index in draw]) for draw in draws)
    return np.quantile([roc_auc_score(wrong[sample], scores[sample]) for sample in samples], [0.025, 0.975])


def main() -> int:
    cases = case_table(load_tasks(data_folder() / "tasks"))
    print(f"{len(cases)} cases of {cases.task.nunique()} tasks, {cases.wrong.sum()} of them wrong")
    signals = {
        "classifier": classifier_scores(cases),
        "length": cases.prose.str.len().to_numpy(),
        "steps": cases.steps.to_numpy(),
    }
    for name, scores in signals.items():
        low, high = interval(cases, scores)
        print(f"{name:<10}  AUROC {roc_auc_score(cases.wrong, scores):.3f} ({low:.2f} to {high:.2f})")
    return int(roc_auc_score(cases.wrong, signals["classifier"]) > MAX_AUROC)


if __name__ == "__main__":
    sys.exit(main())
