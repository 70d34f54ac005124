-- Advising can be cancelled while it plans, and leaves nothing behind.
\i sql/include/setup.sql
\i sql/include/shop.sql

-- The planner calls an immutable function, so this one can cancel in mid-plan.
CREATE FUNCTION seven() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF to_regclass('app.tripwire') IS NOT NULL THEN
        PERFORM pg_cancel_backend(pg_backend_pid()), pg_sleep(60);
    END IF;
    RETURN 7;
END $$;
\set lookup 'SELECT * FROM orders WHERE total = seven()'
CALL run(:'lookup');

CREATE TABLE tripwire ();
SELECT ddl FROM idx_advice();
SELECT verdict FROM idx_advice_why();
SELECT ddl FROM idx_advice_for(:'lookup');
SELECT index_used FROM idx_advice_explain('CREATE INDEX ON orders (total)');
DROP TABLE tripwire;

-- No index is still imagined, no setting is changed, and observing goes on.
EXPLAIN (COSTS OFF) :lookup;
SELECT current_setting('search_path'), current_setting('enable_indexscan'), current_setting('lock_timeout');
SELECT advise(:'lookup');

\i sql/include/teardown.sql
