import sqlite3

from migrate import migrate

GRAMS = [250 + 110 * n for n in range(34)]

db = sqlite3.connect(":memory:")
migrate(db, up_to=2)
for number, grams in enumerate(GRAMS, start=1):
    db.execute("INSERT INTO parcels VALUES (?, ?, 'Leeds', ?)", (number, f"PX{number:04}", grams / 1000))
    db.execute("INSERT INTO scans VALUES (NULL, ?, 'Leeds')", (number,))
migrate(db)
for grams, (code, stored) in zip(GRAMS, db.execute("SELECT code, weight_g FROM parcels ORDER BY id")):
    print(f"{code} {grams / 1000:.3f} kg -> {stored} g {'ok' if stored == grams else 'off'}")
for table in ["parcels", "scans"]:
    print(table, db.execute(f"SELECT COUNT(*) FROM {table}").fetchone()[0])
print("rehearsal finished")
