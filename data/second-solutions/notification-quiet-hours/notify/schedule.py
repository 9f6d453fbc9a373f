from datetime import UTC, datetime, timedelta, timezone

from notify.kinds import KINDS


def send_time(account, kind, now):
    """When to send, in UTC: `now`, or the end of the account's quiet hours."""
    if account.quiet is None or KINDS[kind]["urgent"]:
        return now
    start, end = account.quiet
    local = now.astimezone(timezone(timedelta(minutes=account.offset_minutes)))
    clock = local.time()
    quiet = start <= clock < end if start <= end else (clock >= start or clock < end)
    if not quiet:
        return now
    day = local.date() if clock < end else local.date() + timedelta(days=1)
    return datetime.combine(day, end, local.tzinfo).astimezone(UTC)


def envelope(account, kind, now):
    return {"to": account.id, "channel": KINDS[kind]["channel"], "send_at": send_time(account, kind, now)}
