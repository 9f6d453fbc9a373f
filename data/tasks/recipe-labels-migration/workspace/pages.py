import re


def labels_of(text):
    """The labels shown under a recipe. The editor only lets ASCII through."""
    pieces = (piece.strip(" ").lower() for piece in re.split("[,;]", text or ""))
    return sorted({piece for piece in pieces if piece})


def recipe_page(db, recipe_id):
    title, text = db.execute("SELECT title, label_text FROM recipes WHERE id = ?", (recipe_id,)).fetchone()
    return f"{title}\n{' / '.join(labels_of(text))}"
