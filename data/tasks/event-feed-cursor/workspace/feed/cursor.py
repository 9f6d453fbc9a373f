import base64


class BadCursor(Exception):
    pass


def encode(event):
    return base64.urlsafe_b64encode(str(event["ts"]).encode()).decode()


def decode(cursor):
    try:
        return int(base64.urlsafe_b64decode(cursor).decode())
    except ValueError as error:
        raise BadCursor(cursor) from error
