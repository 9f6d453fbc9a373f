from pathlib import Path


def migrate(db, up_to=999):
    """Apply the migrations that this database has not had yet."""
    for path in sorted((Path(__file__).parent / "migrations").glob("*.sql")):
        version = int(path.name[:3])
        if db.execute("PRAGMA user_version").fetchone()[0] < version <= up_to:
            db.commit()
            db.execute("PRAGMA foreign_keys = ON")
            db.executescript(path.read_text())
            db.execute(f"PRAGMA user_version = {version}")
