from notify.kinds import KINDS


def send_time(account, kind, now):
    return now


def envelope(account, kind, now):
    return {"to": account.id, "channel": KINDS[kind]["channel"], "send_at": send_time(account, kind, now)}
