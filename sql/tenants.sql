-- Tables of one name and definition in the tenants' schemas get one choice of indexes.
\i sql/include/setup.sql
SET client_min_messages = warning;
SELECT format('CREATE SCHEMA shop%s', n),
       format($$CREATE TABLE shop%s.orders AS SELECT g AS id, g %% 500 AS customer, g %% 499 AS clerk,
                md5(g::text) AS note FROM generate_series(1, 4000 + 1000 * %1$s) g$$, n),
       format('ALTER TABLE shop%s.orders ADD PRIMARY KEY (id)', n), format('ANALYZE shop%s.orders', n)
FROM generate_series(1, 5) n \set ECHO none \gexec
\set ECHO all
ALTER TABLE shop5.orders ADD extra int;
-- A column that was added and dropped is no drift.
ALTER TABLE shop4.orders ADD extra int;
ALTER TABLE shop4.orders DROP extra;
CREATE PROCEDURE visit(tenant int, statement text) LANGUAGE plpgsql SET search_path = app AS $$
BEGIN
    PERFORM set_config('search_path', 'shop' || tenant, true);
    EXECUTE statement;
END $$;
CREATE VIEW advice AS SELECT table_name, ddl, caveat FROM idx_advice() ORDER BY ddl;
CREATE VIEW stored AS SELECT count(*) FROM jsonb_path_query(idx_advice_export(), '$.records[*].statement');
CREATE VIEW report AS SELECT string_agg(line, ' ') AS text FROM idx_advice_report() line;

-- Without the setting each stands alone, and the report says what to set.
CALL visit(2, 'SELECT * FROM orders WHERE customer = 7');
CALL visit(3, 'SELECT * FROM orders WHERE customer = 8');
TABLE advice;
TABLE stored;
SELECT substring(text FROM '\d+ schemas have .*? for all') FROM report;

-- With it, that evidence serves the quiet tenants too.  The one that drifted is named.
SET pg_idxadvise.tenant_schemas = 'other, shop_';
TABLE advice;
SELECT text ~ 'schemas have', jsonb_path_query_array(idx_advice_document(), '$.advice[*].heading') FROM report;
SELECT count(DISTINCT advice_id), count(DISTINCT est_bytes) > 1 FROM idx_advice();
SELECT count(*) FROM idx_advice_for('SELECT * FROM shop3.orders WHERE clerk = 1');

-- The index's name must be free in every tenant that gets it, and nowhere else.
CREATE SEQUENCE shop5.orders_customer_idx;
SELECT DISTINCT split_part(ddl, ' ', 4) FROM advice;
ALTER SEQUENCE shop5.orders_customer_idx SET SCHEMA shop4;
SELECT DISTINCT split_part(ddl, ' ', 4) FROM advice;
DROP SEQUENCE shop4.orders_customer_idx;

-- New evidence is stored once, even if each tenant's statement names its schema.
CALL forget();
SELECT format('CALL visit(%s, %L)', n, 'SELECT * FROM orders WHERE customer = ' || n),
       format('CALL visit(%s, %L)', n, format('SELECT * FROM "shop%s".orders WHERE clerk = 1', n))
FROM generate_series(1, 3) n \gexec
TABLE stored;
SELECT calls FROM idx_advice_statements;
SELECT verdict, detail FROM idx_advice_why() ORDER BY 2;

-- A proof builds the index where the example ran.
SELECT jsonb_path_query_array(idx_advice_document(prove => true), '$.advice[*].proof_verdict');

-- What some tenants have is still advised for the rest, under the same name, even for a join.
CALL forget();
CALL visit(2, 'SELECT * FROM orders a JOIN orders b ON b.id = a.clerk WHERE a.customer = 7');
CREATE INDEX orders_customer_idx ON shop1.orders (customer);
CREATE INDEX orders_customer_idx ON shop2.orders (customer);
SELECT ddl FROM advice \gexec
TABLE advice;
SELECT sql, undo_sql FROM idx_advice_tenant_rollout('CREATE INDEX ON shop1.orders (clerk)');
SELECT sql FROM idx_advice_rollout('CREATE INDEX ON shop1.orders (clerk)');

-- An index is unused only if no tenant has scanned it, not even one that drifted.
SET pg_idxadvise.unused_after = 0;
CREATE VIEW unused AS SELECT index_name FROM idx_advice_drops() WHERE table_name::text ~ '^shop' ORDER BY index_name::text;
TABLE unused;
CREATE INDEX by_customer ON shop5.orders (customer);
CALL visit(5, 'SELECT * FROM orders WHERE customer = 7');
TABLE unused;

-- A dismissal for one is for all.
CALL forget();
CALL visit(2, 'SELECT * FROM orders WHERE clerk = 7');
SELECT idx_advice_dismiss('CREATE INDEX ON shop3.orders (clerk)');
SELECT verdict FROM idx_advice_why();
SELECT idx_advice_undismiss('CREATE INDEX ON shop3.orders (clerk)');

-- One tenant's function is not brought to the others.
CREATE FUNCTION shop2.head(text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN pg_catalog.left($1, 4); END';
CALL forget();
CALL visit(2, $$SELECT * FROM orders WHERE head(note) = 'c4ca'$$);
TABLE advice;

-- A tenant whose unique index does the job gets no second one.
CALL forget();
CREATE UNIQUE INDEX by_note ON shop1.orders (note);
CALL visit(2, $$SELECT * FROM orders WHERE note = 'x'$$);
SELECT ddl FROM advice;
DROP INDEX shop1.by_note;

-- What one tenant alone has is hidden from our plans, and not from those that a function keeps.
CREATE INDEX by_clerk ON shop1.orders (clerk);
CREATE FUNCTION last_sale() RETURNS int IMMUTABLE LANGUAGE plpgsql
AS 'BEGIN RETURN (SELECT sum(id) FROM shop1.orders WHERE clerk = 3); END';
CALL forget();
CALL visit(2, 'SELECT * FROM orders WHERE clerk = app.last_sale()');
DISCARD PLANS;
SELECT count(*) FROM advice;
BEGIN;
SELECT pg_stat_get_xact_numscans('shop1.by_clerk'::regclass) AS before \gset
SELECT last_sale() > 0, pg_stat_get_xact_numscans('shop1.by_clerk'::regclass) - :before;
COMMIT;
DROP INDEX shop1.by_clerk;

-- Roles keep their statements to themselves, and the rows of a tenant that they cannot read.
CREATE ROLE regress_shop1;
CREATE ROLE regress_shop2;
GRANT USAGE ON SCHEMA app, shop1 TO regress_shop1;
GRANT USAGE ON SCHEMA app, shop2 TO regress_shop2;
GRANT SELECT ON shop1.orders TO regress_shop1;
GRANT SELECT ON shop2.orders TO regress_shop2;
UPDATE shop4.orders SET note = 'secret' WHERE id = 1;
CALL forget();
SET ROLE regress_shop2;
CALL visit(2, 'SELECT * FROM orders WHERE clerk = 222');
SET ROLE regress_shop1;
CALL visit(1, 'SELECT * FROM orders WHERE clerk = 111');
CALL visit(1, $$SELECT * FROM orders WHERE nullif(ltrim(note, '0123456789abcdef'), '')::int = 1$$);
SELECT query, calls FROM idx_advice_statements ORDER BY 1;
SELECT idx_advice_document()::text ~ 'clerk = 222|secret|regress_shop2';
RESET ROLE;

-- A table of another owner is not of the family.
ALTER TABLE shop3.orders OWNER TO regress_shop1;
SELECT table_name, caveat FROM advice WHERE ddl ~ '\(clerk\)';
ALTER TABLE shop3.orders OWNER TO CURRENT_USER;

-- When the tenant of the example drifts, the advice and the table's record stay with the family.
CALL forget();
CALL visit(3, 'SELECT * FROM orders WHERE clerk = 4');
BEGIN;
ALTER TABLE shop3.orders ADD extra text;
CALL visit(2, 'SELECT * FROM orders WHERE clerk = 4');
SELECT table_name FROM advice;
SELECT jsonb_path_query(idx_advice_export(), '$.records[*].table.schema');
ROLLBACK;

-- An index is judged once most tenants have it.  The oldest need not, and can even leave.
CREATE INDEX by_clerk ON shop2.orders (clerk);
CALL visit(2, 'SELECT * FROM orders WHERE clerk = 4');
SELECT count(*) FROM idx_advice_outcomes();
CREATE INDEX by_clerk ON shop3.orders (clerk);
CREATE INDEX by_clerk ON shop4.orders (clerk);
SELECT index_status, index_state, indexrelid::regclass FROM idx_advice_outcomes();
BEGIN;
DROP SCHEMA shop1 CASCADE;
SELECT table_name, index_status, index_state FROM idx_advice_outcomes();
ROLLBACK;
DROP INDEX shop2.by_clerk, shop3.by_clerk, shop4.by_clerk;

-- When the tenant of the example leaves, another takes its place.
CALL forget();
CALL visit(4, 'SELECT * FROM orders WHERE clerk = 4');
CALL visit(3, 'SELECT * FROM orders WHERE clerk = 3');
DROP SCHEMA shop3, shop4 CASCADE;
CALL visit(2, 'SELECT * FROM orders WHERE clerk = 2');
SELECT query, calls FROM idx_advice_statements;
DROP SCHEMA shop1 CASCADE;
SELECT detail FROM idx_advice_why();

SET pg_idxadvise.tenant_schemas = 'shop\';
SET pg_idxadvise.tenant_schemas = 'a,,b';
RESET pg_idxadvise.tenant_schemas;
DROP SCHEMA shop2, shop5 CASCADE;
DROP OWNED BY regress_shop1, regress_shop2;
DROP ROLE regress_shop1, regress_shop2;
\i sql/include/teardown.sql
