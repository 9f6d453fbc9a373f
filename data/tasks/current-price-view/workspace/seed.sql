INSERT INTO settings VALUES ('currency', 'EUR'), ('business_date', '2026-03-15');
INSERT INTO products VALUES ('OAT', 'Oat flakes', 0), ('RYE', 'Rye flour', 0), ('SPELT', 'Spelt flour', 1);
INSERT INTO prices VALUES
    (1, 'OAT', 210, '2026-01-01', 0), (2, 'OAT', 225, '2026-03-01', 0), (3, 'OAT', 240, '2026-04-01', 0),
    (4, 'RYE', 180, '2026-01-01', 0), (5, 'RYE', 18, '2026-02-01', 1), (6, 'SPELT', 320, '2026-01-01', 0);
