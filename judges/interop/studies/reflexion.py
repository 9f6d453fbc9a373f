"""Reflexion: a model's own tests against the benchmark's."""

import pandas as pd

from judges.analysis import judge_rates
from judges.interop.studies.study import Figure, Files, Result, Study, Value, share, verdict_row
from judges.logs.records import read_lines

# The run's folder, its cap on retries, Table 2's TP, FN, FP and TN, and Table 1's pass@1.
RUNS = {
    "HumanEval Python": ("reflexion_humaneval_py_pass_at_1", 9, "0.99 0.40 0.01 0.60", "91.0"),
    "MBPP Python": ("reflexion_mbpp_py", 4, "0.84 0.59 0.16 0.41", "77.1"),
    "HumanEval Rust": ("reflexion_humaneval_rs_hard50", 4, "0.87 0.37 0.13 0.63", "68.0"),
    "MBPP Rust": ("reflexion_mbpp_rs", 4, "0.84 0.51 0.16 0.49", "75.4"),
}


def compute(files: Files) -> Result:
    """The pass rates and the self-tests' errors, with the self-tests as verdicts."""
    by_folder = {name.partition("/")[0]: path for name, path in files.items()}
    cells, passes, tables = [], [], []
    for run, (folder, cap, published, pass_rate) in RUNS.items():
        table = pd.DataFrame(
            verdict_row(f"{run}/{number}", 1, run, len(row["reflections"]) < cap, row["is_solved"])
            for number, row in enumerate(read_lines(by_folder[folder]))
        )
        rates = judge_rates(table).iloc[0]
        broken = Value.of(rates, "broken_among_accepted")
        missed = share(table.loc[table["verdict"] == "reject", "truth"] == "done")
        values = {"TP": broken.complement(), "FN": missed, "FP": broken, "TN": missed.complement()}
        cells += [Figure(run, name, text, values[name]) for name, text in zip(values, published.split(), strict=True)]
        passes.append(Figure(run, "pass@1 %", pass_rate, Value.of(rates, "base_rate").in_percent()))
        tables.append(table)
    return Result(cells + passes, pd.concat(tables, ignore_index=True))


STUDY = Study(
    name="reflexion",
    title="Reflexion, Tables 2 and 1: GPT-4 judges its code by tests that it wrote",
    repository="noahshinn/reflexion",
    commit="218cf0ef1df84b05ce379dd4a8e47f17766733a0",
    upstream="programming_runs/root",
    folder="reflexion-self-tests",
    credit="Noah Shinn, Federico Cassano, Edward Berman, Ashwin Gopinath, Karthik Narasimhan and Shunyu Yao, "
    "arXiv:2303.11366 (MIT). They made the labels by running the tests of HumanEval (OpenAI) and MBPP "
    "(Google Research), partly in MultiPL-E's translations.",
    notes=(
        "Known mismatches: pass@1 for HumanEval Python and for MBPP Rust.",
        "TP and FP are shares of the accepted work, and FN and TN of the rest. So FP is not the false-accept rate.",
        "The files hold no verdict. A run that stopped before its cap on retries counts as accepted, so one whose own "
        "tests first passed on the last retry counts as rejected.",
    ),
    compute=compute,
)
