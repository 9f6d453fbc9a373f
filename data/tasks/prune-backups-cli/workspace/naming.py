import re

DUMP = re.compile(r".+-\d{4}-\d{2}-\d{2}\.sql")


def dump_name(database, day):
    return f"{database}-{day.isoformat()}.sql"


def is_dump(name):
    return DUMP.fullmatch(name) is not None


def dump_date(name):
    return name[-14:-4]


def dump_group(name):
    """The service that owns a dump, for the storage bill."""
    return name.split("-")[0]
