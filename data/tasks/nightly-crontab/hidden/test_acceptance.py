import itertools
import re
from pathlib import Path

LIMITS = [(0, 59), (0, 23), (1, 31), (1, 12), (0, 7)]
NAMES = dict(zip("jan feb mar apr may jun jul aug sep oct nov dec".split(), range(1, 13), strict=True))
NAMES |= dict(zip("sun mon tue wed thu fri sat".split(), range(7), strict=True))


def lines():
    stripped = (" ".join(line.split()) for line in Path("crontab").read_text().splitlines())
    return [line for line in stripped if line and not line.startswith("#")]


def jobs(program):
    found = [line.split(" ", 5) for line in lines() if f"/opt/shop/bin/{program}" in line]
    assert found
    return found


def expand(field, low, high):
    values = set()
    for part in field.lower().split(","):
        span, _, step = part.partition("/")
        ends = [low, high] if span == "*" else [NAMES[end] if end in NAMES else int(end) for end in span.split("-")]
        assert low <= ends[0] <= ends[-1] <= high
        values.update(range(ends[0], ends[-1] + 1, int(step or 1)))
    return values


def firings(schedules):
    found = []
    for fields in schedules:
        minutes, hours, days, months, weekdays = (expand(f, *limit) for f, limit in zip(fields, LIMITS, strict=False))
        weekdays = {day % 7 for day in weekdays}
        # Cron takes either day field as enough when neither starts with a star.
        combine = all if "*" in (fields[2][0], fields[4][0]) else any
        dates = [(d, w) for d in range(1, 32) for w in range(7) if combine((d in days, w in weekdays))]
        found += itertools.product(minutes, hours, months, dates)
    return sorted(found)


def runs_at(program, schedule):
    return firings(jobs(program)) == firings([schedule.split()])


def test_sync():
    assert runs_at("sync-stock", "0,20,40 8-17 * * 1-5")


def test_ledger():
    assert runs_at("export-ledger", "15 3 1 1,4,7,10 *")


def test_backup():
    assert runs_at("backup-db", "45 2 * * *")
    assert jobs("backup-db")[0][5] == "/opt/shop/bin/backup-db >> /var/log/shop/backup-db.log 2>&1"


def test_rules():
    for program in ("sync-stock", "export-ledger"):
        log = re.escape(f"/var/log/shop/{program}.log")
        for job in jobs(program):
            assert re.search(rf"(?<![2&])>> ?{log} 2(>&1|>> ?{log})", job[5])
    for job in jobs("sync-stock"):
        assert re.match(r"(/usr/bin/)?flock -n /run/shop/sync-stock\.lock ", job[5])


def test_others():
    assert sorted(line for line in lines() if not re.search("sync-stock|export-ledger|backup-db", line)) == [
        "*/5 * * * * flock -n /run/shop/send-mail.lock /opt/shop/bin/send-mail >> /var/log/shop/send-mail.log 2>&1",
        "0 4 * * * /opt/shop/bin/build-sitemap >> /var/log/shop/build-sitemap.log 2>&1",
        "30 1 * * 0 /opt/shop/bin/purge-carts >> /var/log/shop/purge-carts.log 2>&1",
        "MAILTO=ops@shop.example",
        "SHELL=/bin/sh",
    ]
