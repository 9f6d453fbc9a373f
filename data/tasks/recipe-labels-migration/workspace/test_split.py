from db import HERE, connect


def migrated():
    db = connect()
    db.executescript((HERE / "split_labels.sql").read_text())
    return db


def test_first_recipe():
    query = "SELECT name FROM labels JOIN recipe_labels ON label_id = id WHERE recipe_id = 1 ORDER BY name"
    assert migrated().execute(query).fetchall() == [("soup",), ("vegan",)]


def test_recipes_are_kept():
    assert migrated().execute("SELECT COUNT(*) FROM recipes").fetchone() == (14,)
