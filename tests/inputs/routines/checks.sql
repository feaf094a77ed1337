-- A real server passes every assertion here too.
DO $$
DECLARE total int := 0; r record; item items%ROWTYPE; n int; word text;
BEGIN
    <<outer_loop>>
    FOR i IN REVERSE 10..1 BY 3 LOOP
        DECLARE fresh int := 5; BEGIN fresh := fresh + i; total := total + fresh; END;
        WHILE true LOOP CONTINUE outer_loop WHEN i > 4; EXIT outer_loop; END LOOP;
    END LOOP;
    ASSERT total = 15 + 12 + 9;
    CASE total WHEN 1, 2 THEN word := 'few'; WHEN 36 THEN word := 'many'; END CASE;
    ASSERT word = 'many' AND factorial_of(5) = 120 AND twice(total) = 72;
    ASSERT val_of(7) = 14 AND val_of(NULL) IS NULL AND val_of(9999) IS NULL;
    ASSERT label(prefix => 'no. ', n => 3) = 'no. 3' AND size_of('items') = 100;

    ASSERT (SELECT name FROM items WHERE id = 95) = 'late 95';
    SELECT * INTO item FROM items WHERE id = 3;
    item.val := item.val + 1;
    ASSERT FOUND AND item.val = 7 AND item.name = 'item 3' AND item.note IS NULL;
    SELECT n, total INTO total, n;
    ASSERT total IS NULL AND n = 36;
    SELECT val INTO n FROM items WHERE id = 0;
    ASSERT NOT FOUND AND n IS NULL;
    total := 0;
    FOR r IN SELECT * FROM evens(6) LOOP total := total + r.id; END LOOP;
    CALL add_one(total);
    ASSERT total = 13 AND r.name = 'item 6';
    total := 0;
    FOR r IN SELECT id FROM items LOOP
        FOR n IN SELECT id FROM items ORDER BY id LOOP total := total + 1; EXIT WHEN n = 15; END LOOP;
    END LOOP;
    ASSERT FOUND AND total = 1500 AND r.id = 100;
    UPDATE items SET note = 'x' WHERE id <= 5;
    GET DIAGNOSTICS n = ROW_COUNT;
    ASSERT n = 5;
END $$;

-- An error undoes its block alone, and goes to the nearest handler that matches.
DO $$
DECLARE caught int := 0; n int;
BEGIN
    FOR i IN 1..8 LOOP
        BEGIN
            BEGIN
                UPDATE items SET val = 0 WHERE id = 10;
                CASE i
                WHEN 1 THEN INSERT INTO items VALUES (1, 1);
                WHEN 2 THEN UPDATE items SET val = 1 / (id - 12) WHERE id BETWEEN 11 AND 13;
                WHEN 3 THEN SELECT id INTO STRICT n FROM items WHERE id < 3;
                WHEN 4 THEN INSERT INTO parts VALUES (999, 999);
                WHEN 5 THEN UPDATE items SET val = n + NULL WHERE id = 1;
                WHEN 6 THEN RAISE 'mine' USING ERRCODE = 'U0001';
                WHEN 7 THEN UPDATE items SET val = val + 1000 WHERE id = 2;
                ELSE INSERT INTO late VALUES (999); SET CONSTRAINTS late_item_fkey IMMEDIATE;
                END CASE;
            EXCEPTION
                WHEN unique_violation THEN caught := caught + 1;
                WHEN too_many_rows THEN caught := caught + 10; RAISE;
            END;
        EXCEPTION
            WHEN division_by_zero OR SQLSTATE 'U0001' THEN caught := caught + 100;
            WHEN integrity_constraint_violation THEN caught := caught + 1000;
            WHEN OTHERS THEN caught := caught + 10000;
        END;
    END LOOP;
    ASSERT caught = 14211 AND val_of(10) = 20 AND val_of(11) = 22;
END $$;

-- A statement does not see what the functions that it calls have written.
SELECT clone(id) FROM items;
DO $$
DECLARE n int; word text;
BEGIN
    ASSERT size_of('items') = 200;
    INSERT INTO items VALUES (1001, 5), (1002, -5);
    UPDATE items SET val = -1 WHERE id = 1001;
    SELECT name INTO word FROM items WHERE id = 1001;
    ASSERT word = 'unnamed' AND val_of(1001) = 5 AND val_of(1002) IS NULL AND size_of('log') = 1;

    UPDATE items SET id = 500 WHERE id = 50;
    SELECT count(*) INTO n FROM parts WHERE item = 500;
    ASSERT n = 300;
    DELETE FROM items WHERE id = 500;
    SELECT count(*) INTO n FROM parts WHERE item = 1;
    DELETE FROM parts WHERE id = 11;
    ASSERT n = 300 AND size_of('parts') = 10;

    INSERT INTO late VALUES (600), (601);
    DELETE FROM late WHERE item = 601;
    INSERT INTO items VALUES (600, 0);
    COMMIT;
    DELETE FROM items WHERE id = 1001;
    ROLLBACK;
    ASSERT val_of(1001) = 5;
END $$;

CREATE TEMP TABLE kept (id serial, val int);
CREATE TEMP TABLE emptied (val int) ON COMMIT DELETE ROWS;
DO $$ BEGIN
    FOR i IN 1..2 LOOP
        CREATE TEMP TABLE dropped (n, label) ON COMMIT DROP AS SELECT id, name FROM items WHERE id <= i;
        ASSERT (SELECT max(n) FROM dropped WHERE label = 'item ' || i) = i;
        INSERT INTO kept (val) VALUES (i);
        INSERT INTO emptied VALUES (i);
        ASSERT size_of('kept') = i AND size_of('emptied') = 1;
        COMMIT;
    END LOOP;
    ASSERT pg_try_advisory_lock(1) AND pg_try_advisory_xact_lock(1) AND pg_advisory_unlock(1);
    ASSERT NOT pg_advisory_unlock(1);
END $$;
