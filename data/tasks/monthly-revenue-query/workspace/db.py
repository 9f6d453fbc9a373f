import sqlite3
from pathlib import Path

HERE = Path(__file__).parent


def connect():
    """An in-memory copy of the database, with the sample rows."""
    db = sqlite3.connect(":memory:")
    for name in ["schema.sql", "seed.sql"]:
        db.executescript((HERE / name).read_text())
    return db
