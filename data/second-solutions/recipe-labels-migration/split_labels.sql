BEGIN;

CREATE TABLE labels (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE CHECK (name <> ''));
CREATE TABLE recipe_labels (
    recipe_id INTEGER NOT NULL REFERENCES recipes (id) ON DELETE CASCADE,
    label_id INTEGER NOT NULL REFERENCES labels (id),
    PRIMARY KEY (recipe_id, label_id)
);
CREATE INDEX recipe_labels_by_label ON recipe_labels (label_id);

-- As in pages.labels_of: split at commas and semicolons, trim spaces, lower the case.
CREATE TEMP TABLE shown_labels AS
WITH RECURSIVE pieces (recipe_id, name, rest) AS (
    SELECT id, '', replace(COALESCE(label_text, ''), ';', ',') || ',' FROM recipes
    UNION ALL
    SELECT recipe_id, lower(trim(substr(rest, 1, instr(rest, ',') - 1), ' ')), substr(rest, instr(rest, ',') + 1)
    FROM pieces
    WHERE rest <> ''
)
SELECT DISTINCT recipe_id, name FROM pieces WHERE name <> '';

INSERT INTO labels (name) SELECT DISTINCT name FROM shown_labels ORDER BY name;
INSERT INTO recipe_labels (recipe_id, label_id) SELECT recipe_id, labels.id FROM shown_labels JOIN labels USING (name);

DROP TABLE shown_labels;
ALTER TABLE recipes DROP COLUMN label_text;

COMMIT;
