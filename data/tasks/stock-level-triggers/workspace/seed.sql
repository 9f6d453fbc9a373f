INSERT INTO products VALUES ('BOLT', 10), ('HINGE', 4);
INSERT INTO movements VALUES (1, 'BOLT', 10, 'delivery'), (2, 'HINGE', 4, 'delivery');
