import contextlib
import gzip
import json
import socket
import threading
from functools import partial
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from scipy import stats

from judges.errors import UserError
from judges.interop.studies import fetching, ice_score, reproduce, tau_bench
from tests.logs.samples import chat

CELLS = ["true_accept", "false_accept", "false_reject", "true_reject"]
NAME = "gpt-4o-airline.json"
# One task that always succeeds, and one that succeeds twice in four tries.
RUNS = json.dumps([{"task_id": n // 4, "reward": int(n < 6), "traj": chat("Go.", "Done.")} for n in range(8)]).encode()


@pytest.mark.parametrize(
    ("name", "figures", "mismatches", "judge", "cells"),
    [
        ("reflexion", 20, ["91.5", "75.7"], "MBPP Python", [242, 47, 64, 44]),
        ("devai", 24, ["44.53", "9.09"], "on GPT-Pilot", [142, 28, 21, 175]),
        ("ice-score", 32, [], "Python, no reference", [1339, 1775, 3, 103]),
    ],
)
def test_a_study_matches_but_for_its_known_mismatches(shared_data, name, figures, mismatches, judge, cells):
    result = reproduce(name, shared_data)
    assert len(result.figures) == figures
    assert result.figures.query("not matches")["printed"].tolist() == mismatches
    assert result.figures.eval("low <= recomputed <= high and low < high").all()
    assert result.judges.set_index("judge").loc[judge, CELLS].tolist() == cells
    assert str(result).count("differs") == len(mismatches)


def test_the_command(cli, shared_data):
    done = cli("reproduce", "tau-bench", "--from", shared_data / "tau-bench-airline", "--format", "json")
    assert [row["printed"] for row in json.loads(done.stdout)["figures"]] == ["0.420", "0.273", "0.220", "0.200"]


def test_correlations_from_counts_equal_scipys():
    random = np.random.default_rng(0)
    scores = random.integers(0, 5, 200)
    passed = random.random(200) < scores / 5
    table = np.array([[np.bincount(scores[passed == truth], minlength=5) for truth in (False, True)]], float)
    assert ice_score.kendall(table)[0] == pytest.approx(stats.kendalltau(scores, passed).statistic)
    assert ice_score.spearman(table)[0] == pytest.approx(stats.spearmanr(scores, passed).statistic)


@pytest.fixture
def small_study(monkeypatch):
    monkeypatch.setattr(fetching, "digests_of", lambda study: {NAME: sha256(RUNS).hexdigest()})
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@contextlib.contextmanager
def mirror_of(folder, data):
    study = tau_bench.STUDY
    path = folder / study.repository / study.commit / study.upstream / NAME
    path.parent.mkdir(parents=True)
    path.write_bytes(data)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_a_download_is_computed_from_and_kept(small_study, tmp_path):
    with mirror_of(tmp_path / "host", RUNS) as mirror:
        result = reproduce("tau-bench", mirror=mirror, cache=tmp_path / "cache")
        assert result.figures["recomputed"].tolist() == pytest.approx([0.75, 7 / 12, 0.5, 0.5])
        assert not result.figures["matches"].any()
        next((tmp_path / "host").rglob(NAME)).unlink()
        assert reproduce("tau-bench", mirror=mirror, cache=tmp_path / "cache").figures.equals(result.figures)


def test_a_changed_download_is_refused(small_study, tmp_path):
    with mirror_of(tmp_path / "host", RUNS + b" ") as mirror, pytest.raises(UserError, match="does not match"):
        reproduce("tau-bench", mirror=mirror, cache=tmp_path / "cache")


def test_with_no_network_it_says_what_it_needs(small_study, tmp_path):
    with socket.socket() as deaf, pytest.raises(UserError, match=r"sierra-research/tau-bench at commit .* --from"):
        deaf.bind(("127.0.0.1", 0))
        reproduce("tau-bench", mirror=f"http://127.0.0.1:{deaf.getsockname()[1]}", cache=tmp_path)


def test_a_folder_is_checked_too(small_study, tmp_path):
    with pytest.raises(UserError, match=f"has no {NAME}"):
        reproduce("tau-bench", tmp_path)
    (tmp_path / f"{NAME}.gz").write_bytes(gzip.compress(RUNS + b" "))
    with pytest.raises(UserError, match="differs from the published file"):
        reproduce("tau-bench", tmp_path)
    with pytest.raises(UserError, match="choose from reflexion"):
        reproduce("other", tmp_path)
