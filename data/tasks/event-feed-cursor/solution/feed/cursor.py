import base64


class BadCursor(Exception):
    pass


def encode(event):
    return base64.urlsafe_b64encode(f"{event['ts']}:{event['id']}".encode()).decode()


def decode(cursor):
    try:
        ts, event_id = base64.urlsafe_b64decode(cursor).decode().split(":", 1)
        return int(ts), event_id
    except ValueError as error:
        raise BadCursor(cursor) from error
