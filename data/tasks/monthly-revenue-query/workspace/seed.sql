INSERT INTO orders VALUES
    (1, '2026-01-08 10:15:00', 'shipped'), (2, '2026-01-21 16:40:00', 'shipped'),
    (3, '2026-01-30 09:05:00', 'cancelled'), (4, '2026-02-11 12:00:00', 'paid');
INSERT INTO order_lines VALUES
    (1, 'KETTLE', 1, 3900), (1, 'MUG', 4, 650), (2, 'TEAPOT', 1, 2400), (3, 'MUG', 2, 650), (4, 'TRAY', 2, 1500);
INSERT INTO refunds VALUES (1, 1, '2026-02-02 11:00:00', 650), (2, 4, '2026-03-03 14:30:00', 1500);
