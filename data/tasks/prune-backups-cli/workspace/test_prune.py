import subprocess
import sys


def test_keeps_newest(tmp_path):
    for day in ("01", "02", "03"):
        (tmp_path / f"orders-2024-01-{day}.sql").touch()
    subprocess.run([sys.executable, "prune.py", str(tmp_path), "--keep", "2"], check=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["orders-2024-01-02.sql", "orders-2024-01-03.sql"]
