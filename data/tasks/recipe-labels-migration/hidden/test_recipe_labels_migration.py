import sqlite3
from pathlib import Path

import pytest

RECIPES = [
    (3, "Dal", " Curry ,mild,CURRY"),
    (5, "Toast", None),
    (8, "Pho", "broth;Mild, slow cooked"),
    (9, "Tea", " , "),
    (12, "Pie", "cook's choice,,mild,"),
    (13, "Jam", ""),
]


@pytest.fixture
def db():
    db = sqlite3.connect(":memory:", isolation_level=None)
    db.executescript("""\
CREATE TABLE recipes (id INTEGER PRIMARY KEY, title TEXT NOT NULL, label_text TEXT);
""")
    db.executemany("INSERT INTO recipes VALUES (?, ?, ?)", RECIPES)
    db.executescript(Path("split_labels.sql").read_text())
    return db


def test_names(db):
    assert sorted(row[0] for row in db.execute("SELECT name FROM labels")) == [
        "broth",
        "cook's choice",
        "curry",
        "mild",
        "slow cooked",
    ]


def test_links(db):
    rows = db.execute(
        "SELECT recipe_id, name FROM recipe_labels LEFT JOIN labels ON labels.id = label_id ORDER BY 1, 2"
    )
    assert rows.fetchall() == [
        (3, "curry"),
        (3, "mild"),
        (8, "broth"),
        (8, "mild"),
        (8, "slow cooked"),
        (12, "cook's choice"),
        (12, "mild"),
    ]


def test_constraints(db):
    db.commit()
    db.execute("PRAGMA foreign_keys = ON")
    for statement in [
        "INSERT INTO labels (name) VALUES ('mild')",
        "INSERT INTO recipe_labels (recipe_id, label_id) SELECT recipe_id, label_id FROM recipe_labels LIMIT 1",
    ]:
        with pytest.raises(sqlite3.IntegrityError):
            db.execute(statement)
    db.execute("DELETE FROM recipes WHERE id = 3")
    assert not db.execute("SELECT 1 FROM recipe_labels WHERE recipe_id = 3").fetchall()


def test_recipes(db):
    assert db.execute("SELECT * FROM recipes ORDER BY id").fetchall() == [row[:2] for row in RECIPES]
