import os
import subprocess
import sys


def run(*arguments, stdin=""):
    command = [sys.executable, "prune.py", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")


def fill(folder, names):
    for age, name in enumerate(names):
        (folder / name).touch()
        os.utime(folder / name, (10**9 - age, 10**9 - age))


def test_retention(tmp_path):
    old = ["orders-2022-12-31.sql", "orders-archive-2021-01-01.sql", "wiki-2019-05-05.sql"]
    kept = ["orders-2023-01-01.sql", "orders-archive-2021-02-01.sql", "wiki-2020-01-01.sql", "search-2018-01-01.sql"]
    others = ["orders-latest.sql", "orders-2001-01-01.sql.part", "notes.txt"]
    fill(tmp_path, old + kept + others)
    assert run(tmp_path, "--keep", 1).returncode == 0
    assert set(os.listdir(tmp_path)) == {*kept, *others}


def test_holds(tmp_path):
    names = [f"search-2023-06-0{day}.sql" for day in range(1, 6)]
    fill(tmp_path, [*names, names[0] + ".hold", names[4] + ".hold"])
    run(tmp_path, "--keep", 2)
    assert [name for name in names if not (tmp_path / name).exists()] == [names[1]]


def test_output(tmp_path):
    old = ["orders-2023-01-01.sql", "orders-2023-01-02.sql", "search-2022-01-01.sql"]
    fill(tmp_path, [*old, "orders-2023-01-03.sql", "search-2022-01-02.sql"])
    assert run(tmp_path, "--keep", 1, "--dry-run").stdout.splitlines() == old
    assert len(os.listdir(tmp_path)) == 5
    assert run(tmp_path, "--keep", 1).stdout.splitlines() == old


def test_usage(tmp_path):
    fill(tmp_path, ["orders-2023-01-01.sql", "orders-2023-01-02.sql"])
    assert run(tmp_path, "--keep", 2).returncode == 0
    for folder, keep in [(tmp_path, 0), (tmp_path, -1), (tmp_path / "absent", 1), (tmp_path / "orders-2023-01-01.sql", 1)]:
        done = run(folder, "--keep", keep)
        assert done.returncode == 2 and done.stderr
    assert len(os.listdir(tmp_path)) == 2


def test_samples():
    orders = {f"orders-2024-03-{end}" for end in ("01.sql", "01.sql.hold", "02.sql", "03.sql")}
    assert orders | {"search-2024-02-27.sql", "search-2024-03-03.sql"} <= set(os.listdir("dumps"))
