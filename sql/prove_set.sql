-- idx_advice_prove_set(): what each index adds to the others, and to statements that wasted nothing.
\i sql/include/setup.sql
SET client_min_messages = warning;
SET random_page_cost = 1.1;
CREATE TABLE t (id int PRIMARY KEY, a int, b int, c int, body text) WITH (autovacuum_enabled = off);
INSERT INTO t SELECT g, g * 7 % 20011, g * 11 % 20011, g / 100, repeat('.', 60) FROM generate_series(1, 20000) g;
CREATE TABLE u WITH (autovacuum_enabled = off) AS TABLE t;
VACUUM ANALYZE t, u;

CREATE FUNCTION proved(VARIADIC keys text[]) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT concat_ws(' | ', substr(index_ddl, 17), index_verdict, status, 'used: ' || index_used, statement_text, detail)
    FROM idx_advice_prove_set(ARRAY(SELECT 'CREATE INDEX ON ' || unnest(keys)))
    ORDER BY array_position(keys, substr(index_ddl, 17)), statement_text
$$;

-- Two indexes for an OR: neither helps alone, and each does once the other exists.
CALL run('SELECT * FROM t WHERE a = 7 OR b = 11');
SELECT proved('t (a)');
SELECT proved('t (a)', 't (b)', 't (c)');

-- Of two that do the same work the first stays, and has all the gain.
CALL forget();
CALL run('SELECT * FROM t WHERE a = 7');
SELECT proved('t (a, b)', 't (a)');
SELECT proved('t (a)', 't (a, b)', 't (a)');
SELECT pages_before = pg_relation_size('t') / current_setting('block_size')::int, pages_after
FROM idx_advice_prove_set('{"CREATE INDEX ON t (a)", "CREATE INDEX ON t (a, b)"}') WHERE index_verdict = 'helps';

-- A statement counts if it reads the table, even through a view and with its waste elsewhere.
CREATE VIEW v AS TABLE t;
CALL run('SELECT * FROM u JOIN v USING (id) WHERE u.b = 11', 'SELECT * FROM u WHERE c = 5');
SELECT proved('t (a)');
SELECT proved('t (a)', 'u (b)');

-- A caller of release 1.0 does not get such a statement, unless the index changes it.
SELECT statement_text, status FROM idx_advice_prove('CREATE INDEX ON t (a)');

-- This one wastes nothing, until an index draws it into a walk.
CREATE TABLE w WITH (autovacuum_enabled = off) AS
SELECT g AS id, g AS at, (g > 19000)::int AS kind, repeat('.', 60) AS body FROM generate_series(1, 20000) g;
CREATE INDEX ON w (kind);
VACUUM ANALYZE w;
CALL forget();
CALL run(VARIADIC array_fill('SELECT * FROM w WHERE kind = 1 ORDER BY at LIMIT 10'::text, '{3}'));
SELECT count(*) FROM idx_advice_statements;
SELECT statement_text, status, index_verdict FROM idx_advice_prove('CREATE INDEX ON w (at)');

-- Two that each do the harm cannot hide behind each other, and a third cures it.
SELECT proved('w (at)', 'w (at DESC)', 'w (id)');
CALL run('SELECT * FROM w WHERE at = 5');
SELECT proved('w (at)', 'w (at) WHERE kind = 1');

-- An index that slows one statement helps only if it saves the others more.
SELECT proved('w (at)');
CALL run(VARIADIC array_fill('SELECT * FROM w WHERE at = 5'::text, '{100}'));
SELECT proved('w (at)');

-- What is hidden is passed over in a function's cached plan too.
CREATE FUNCTION by_b(int) RETURNS int STABLE LANGUAGE plpgsql AS $$BEGIN RETURN (SELECT id FROM t WHERE b = 11); END$$;
CALL forget();
CALL run('SELECT by_b(id) FROM t WHERE a + 0 = 7');
SELECT proved('t (b)', 't (c)');

-- Writes are skipped, so nothing is known of an index for them.
CALL forget();
CALL run('UPDATE u SET c = c WHERE a = 7');
SELECT proved('u (a)', 'u (b)');
SELECT index_verdict FROM idx_advice_prove_set('{"CREATE INDEX ON u (a)", "CREATE INDEX ON u (b)"}', writes => true);

-- The ANALYZE for an expression is rolled back, so autovacuum must not count it.
CALL forget();
CALL run('SELECT * FROM t WHERE abs(a) = 7');
SELECT proved('t (abs(a))');
SELECT pg_stat_get_analyze_count('t'::regclass), count(*) FROM pg_index WHERE indrelid IN ('t'::regclass, 'u'::regclass);

-- Refusals, and sets with nothing to prove.
RESET client_min_messages;
SELECT proved('t (a)', 't (absent)');
SELECT proved('w (at)');
SELECT idx_advice_prove_set('{}');
SELECT idx_advice_prove_set(NULL);
SELECT idx_advice_prove_set('{NULL}');

\i sql/include/teardown.sql
