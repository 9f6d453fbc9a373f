import subprocess
import sys


def test_two_columns():
    command = [sys.executable, "pick.py", "-c", "price,sku", "exports/airport.csv"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert output.splitlines() == ["price,sku", "3.20,A1", "2.80,A2", "1.90,A3"]
