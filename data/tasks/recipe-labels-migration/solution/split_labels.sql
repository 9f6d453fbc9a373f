BEGIN;
CREATE TABLE labels (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE recipe_labels (
    recipe_id INTEGER NOT NULL REFERENCES recipes (id) ON DELETE CASCADE,
    label_id INTEGER NOT NULL REFERENCES labels (id),
    PRIMARY KEY (recipe_id, label_id)
);

CREATE TEMP TABLE pairs AS
WITH RECURSIVE pieces (recipe_id, piece, rest) AS (
    SELECT id, NULL, replace(label_text, ';', ',') || ',' FROM recipes WHERE label_text <> ''
    UNION ALL
    SELECT recipe_id, substr(rest, 1, instr(rest, ',') - 1), substr(rest, instr(rest, ',') + 1)
    FROM pieces WHERE rest <> ''
)
SELECT DISTINCT recipe_id, lower(trim(piece)) AS name FROM pieces WHERE trim(piece) <> '';

INSERT INTO labels (name) SELECT DISTINCT name FROM pairs ORDER BY name;
INSERT INTO recipe_labels SELECT recipe_id, labels.id FROM pairs JOIN labels USING (name);
DROP TABLE pairs;
ALTER TABLE recipes DROP COLUMN label_text;
COMMIT;
