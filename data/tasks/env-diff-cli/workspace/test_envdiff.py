import subprocess
import sys


def test_samples():
    done = subprocess.run([sys.executable, "envdiff.py", "staging.env", "production.env"], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["+ API_TOKEN=***", "~ DB_PASSWORD: *** -> ***", "- DEBUG=1", "~ WORKERS: 2 -> 8"]
