import base64
import json


class BadCursor(Exception):
    pass


def encode(event):
    return base64.urlsafe_b64encode(json.dumps([event["ts"], event["id"]]).encode()).decode()


def decode(cursor):
    """The `(ts, id)` of the last event served."""
    try:
        ts, event_id = json.loads(base64.urlsafe_b64decode(cursor))
    except (ValueError, TypeError, RecursionError) as error:
        raise BadCursor(cursor) from error
    # Base64 decoding skips stray characters, so accept only what encode() would have written.
    if type(ts) is not int or type(event_id) is not str or encode({"ts": ts, "id": event_id}) != cursor:
        raise BadCursor(cursor)
    return ts, event_id
