"""Where a library has the same method, the results are the same."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from judges.analysis import differences, judge_rates, non_inferiority
from judges.analysis.intervals import Ratio, Term, estimate
from judges.analysis.significance import holm, sign_flip
from tests.analysis.samples import simulated


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("abstaining", [0, 0.2])
@pytest.mark.parametrize("errors", [(0.3, 0.1), (1, 0), (0.9, 0.8)])
def test_summaries_match_scikit_learn(errors, abstaining):
    verdicts = simulated({"a": errors}, items=3)
    verdicts.loc[verdicts.sample(frac=abstaining, random_state=0).index, "verdict"] = "abstain"
    truth, said = verdicts["truth"].map({"done": "accept", "not_done": "reject"}), verdicts["verdict"]
    row = judge_rates(verdicts).iloc[0]
    scores = {
        "accuracy": metrics.accuracy_score,
        "balanced_accuracy": metrics.balanced_accuracy_score,
        "mcc": metrics.matthews_corrcoef,
        "kappa": metrics.cohen_kappa_score,
    }
    assert row[list(scores)].tolist() == pytest.approx([score(truth, said) for score in scores.values()])
    cells = metrics.confusion_matrix(truth, said, labels=["accept", "reject"]).ravel().tolist()
    assert row[["true_accept", "false_reject", "false_accept", "true_reject"]].tolist() == cells


@pytest.mark.parametrize("tasks", [12, 80, 3000])
def test_one_item_a_task_is_mcnemar_with_holm(tasks):
    verdicts = simulated({"a": (0.2, 0.2), "b": (0.25, 0.2), "c": (0.4, 0.3)}, tasks, items=1)
    verdicts["right"] = (verdicts["verdict"] == "accept") == (verdicts["truth"] == "done")
    right = verdicts.pivot(index="task", columns="judge", values="right")
    found = differences(verdicts).query("measure == 'accuracy'")
    expected = []
    for pair in found.itertuples():
        cells = metrics.confusion_matrix(right[pair.first], right[pair.second], labels=[True, False])
        assert (pair.first_only, pair.second_only) == (cells[0, 1], cells[1, 0])
        expected.append(mcnemar(cells, exact=True).pvalue)
    assert found["p"].tolist() == pytest.approx(expected)
    assert found["p_holm"].tolist() == pytest.approx(multipletests(expected, method="holm")[1])


def permuted(values, resamples=np.inf):
    options = {"permutation_type": "samples", "vectorized": True, "n_resamples": resamples, "rng": 0}
    return stats.permutation_test((values,), np.sum, **options).pvalue


@pytest.mark.parametrize("seed", range(8))
def test_the_sign_flip_test_matches_scipy(seed):
    random = np.random.default_rng(seed)
    whole, fractions = random.integers(-4, 8, 11).astype(float), random.normal(0.5, 1, 11)
    assert sign_flip(whole) == sign_flip(whole / 7) == pytest.approx(permuted(whole))
    assert sign_flip(fractions) == pytest.approx(permuted(fractions), abs=0.01)


def test_the_normal_limit_is_close():
    values = np.random.default_rng(0).integers(-5, 6, 700).astype(float)
    assert sign_flip(values) == pytest.approx(permuted(values, 4000), abs=0.03)


def test_holm_skips_tests_that_were_not_made():
    assert holm(np.array([0.04, np.nan, 0.01])).tolist() == pytest.approx([0.04, np.nan, 0.02], nan_ok=True)


def test_equal_tasks_give_scipys_t_interval_on_the_padded_means():
    counts = np.random.default_rng(0).integers(0, 6, 30)
    interval = estimate([Term(Ratio(counts, np.full(30, 5)))]).interval()
    expected = stats.ttest_1samp([*counts / 5, 0, 0, 1, 1], 0).confidence_interval()
    assert np.ravel(interval) == pytest.approx(expected)


def test_unequal_tasks_give_statsmodels_clustered_error():
    random = np.random.default_rng(0)
    task = np.repeat(np.arange(2000), random.integers(1, 9, 2000))
    events = (random.random(len(task)) < random.random(2000)[task]).astype(float)
    fit = OLS(events, np.ones(len(task))).fit(cov_type="cluster", cov_kwds={"groups": task})
    ours = estimate([Term(Ratio(np.bincount(task, events), np.bincount(task)))])
    assert ours.value == pytest.approx(fit.params)
    assert ours.error == pytest.approx(fit.bse, rel=0.01)


def test_non_inferiority_is_a_one_sided_t_test():
    verdicts = simulated({"cheap": (0.2, 0.1), "dear": (0.1, 0.1)})
    verdicts["right"] = (verdicts["verdict"] == "accept") == (verdicts["truth"] == "done")
    means = verdicts.pivot_table("right", "task", "judge")
    expected = stats.ttest_1samp([*(means["dear"] - means["cheap"]), -1, 1], 0.1, alternative="less")
    row = non_inferiority(verdicts, 0.1).iloc[0]
    assert [row["p"], row["bound"]] == pytest.approx([expected.pvalue, expected.confidence_interval().high])
