-- Dismissed indexes, and the ids of advice.  t-all/320_dump_and_drop.pl has dumps.
\i sql/include/setup.sql
\i sql/include/shop.sql
\set advice 'SELECT brief(ddl) FROM idx_advice() ORDER BY 1'
\set why 'SELECT verdict, detail FROM idx_advice_why() ORDER BY 1, 2'
\set listed 'SELECT table_name, ddl, reason, dismissed_at <= now() FROM idx_advice_dismissals()'
CREATE ROLE regress_keeper;
CREATE ROLE regress_visitor;
GRANT USAGE ON SCHEMA app TO regress_keeper, regress_visitor;
ALTER TABLE orders OWNER TO regress_keeper;

-- An id depends on the index alone, not on its name or on the other advice.
CALL run('SELECT * FROM orders WHERE shop_id = 2 AND courier_id = 3');
SELECT advice_id, brief(ddl) FROM idx_advice();
CALL run('SELECT * FROM orders WHERE shop_id = 2 AND courier_id = 3', 'SELECT * FROM orders WHERE total = 7');
CREATE TABLE orders_shop_id_courier_id_idx ();
SELECT advice_id, brief(ddl) FROM idx_advice();

-- Nothing is created until something is dismissed, and that takes a privilege.
:listed;
SELECT idx_advice_undismiss('CREATE INDEX ON orders (total)');
SET ROLE regress_keeper;
SELECT idx_advice_dismiss('CREATE INDEX ON orders (total)');
RESET ROLE;
SELECT count(*) FROM pg_namespace WHERE nspname = 'idxadvise';

-- The budget goes to the next index, and no near copy takes the place of the first.
SELECT brief(ddl) FROM idx_advice(1);
SELECT idx_advice_dismiss(ddl, 'it''s going away') FROM idx_advice(1);
SELECT brief(ddl) FROM idx_advice(1);
:advice;
SELECT verdict, replace(detail, current_user, 'ME') FROM idx_advice_why() ORDER BY 1;

-- It outlasts the evidence.  However it is typed it is one index, and the last reason stands.
CALL forget();
CALL run('SELECT * FROM orders WHERE shop_id = 2 AND courier_id = 3');
SET ROLE regress_keeper;
SELECT idx_advice_dismiss(E'create index "Mine" on APP.Orders using btree\r\n(courier_id asc, "shop_id");', 'too big');
RESET ROLE;
:listed;
:why;

-- Only the table's owner decides, and anyone may look.
SET ROLE regress_visitor;
SELECT idx_advice_dismiss('CREATE INDEX ON orders (total)');
SELECT idx_advice_undismiss(ddl) FROM idx_advice_dismissals();
:listed;
RESET ROLE;
SELECT idx_advice_undismiss(ddl) FROM idx_advice_dismissals();
:advice;

-- An index that does far better is another index.
CALL forget();
CALL run('SELECT * FROM orders WHERE shop_id = 2 ORDER BY total LIMIT 3');
SELECT idx_advice_dismiss('CREATE INDEX ON orders (shop_id)');
:advice;

-- Other kinds of index, and the arms of an OR.
CALL forget();
ALTER TABLE orders ADD state text, ADD tags int[];
UPDATE orders SET state = CASE WHEN id % 200 = 0 THEN 'new' ELSE 'done' END, tags = ARRAY[total];
VACUUM FULL ANALYZE orders;
CALL forget();
CALL run($$SELECT * FROM orders WHERE state <> 'done' ORDER BY due LIMIT 3$$,
         $$SELECT * FROM orders WHERE tags @> '{7}'$$,
         $$SELECT * FROM orders WHERE customer_id = 7 OR placed_at = '2020-02-02'$$,
         $$SELECT * FROM customers WHERE lower(email) = 'user7@example.org'$$);
:advice;
SELECT count(idx_advice_dismiss(ddl)) FROM idx_advice();
:advice;
SELECT verdict, count(*) FROM idx_advice_why() GROUP BY 1;

-- One that no longer fits its table does no harm.
ALTER TABLE orders DROP tags;
CALL run('SELECT * FROM orders WHERE total = 7');
:advice;

-- Code on the table of dismissals runs as its owner, not as the caller.
ALTER TABLE idxadvise.dismissals OWNER TO regress_keeper;
CREATE FUNCTION who() RETURNS trigger LANGUAGE plpgsql
AS $$BEGIN NEW.reason := current_user; RETURN NEW; END$$;
CREATE TRIGGER who BEFORE INSERT ON idxadvise.dismissals FOR EACH ROW EXECUTE FUNCTION who();
SELECT idx_advice_dismiss('CREATE INDEX ON orders (due)');
SELECT reason, current_user = session_user FROM idx_advice_dismissals() WHERE ddl LIKE '%(due)';

CREATE TABLE events (day int) PARTITION BY RANGE (day);
CREATE TABLE events_1 PARTITION OF events DEFAULT;
SELECT idx_advice_dismiss('CREATE INDEX ON events_1 (day)');
SELECT idx_advice_dismiss('CREATE INDEX ON orders (nothing)');
SELECT idx_advice_dismiss('DROP TABLE orders');
SELECT idx_advice_dismiss(NULL);

DROP SCHEMA idxadvise CASCADE;
\i sql/include/teardown.sql
DROP ROLE regress_keeper, regress_visitor;
