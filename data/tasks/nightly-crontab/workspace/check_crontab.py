import re
from pathlib import Path

jobs = 0
for line in Path("crontab").read_text().splitlines():
    if line.strip() and not re.match(r"\s*#|\w+\s*=", line):
        assert re.match(r"\s*([\w*/,-]+\s+){5}\S", line), f"not a job: {line}"
        jobs += 1
print(f"crontab loads: {jobs} jobs")
