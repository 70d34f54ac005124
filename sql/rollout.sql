-- idx_advice_rollout() on tables that are not partitioned.  \gexec prints each step as it runs it.
\pset format unaligned
\pset tuples_only on
CREATE EXTENSION pg_idxadvise;
CREATE SCHEMA roll;
SET search_path = roll, public;
CREATE TABLE t (id int, owner int, name text, tags int[], words tsvector);
INSERT INTO t SELECT g, g % 10, 'Name ' || g FROM generate_series(1, 100) g;

-- One build, however many batches are offered; and once built, nothing.
SELECT batch, step, sql FROM idx_advice_rollout('CREATE INDEX ON t (owner)', 3);
SELECT sql FROM idx_advice_rollout('CREATE INDEX ON t (owner)') \gexec
SELECT batch, step, sql FROM idx_advice_rollout('CREATE INDEX another_name ON t (owner ASC) WITH (fillfactor = 50)');
SELECT batch, step, sql FROM idx_advice_rollout('CREATE INDEX ON t (owner) WHERE true');

-- DDL as people paste it.
SELECT sql FROM unnest(ARRAY[
    'create index on T (ID);',
    E'-- for the list page\r\nCreate Index Concurrently If Not Exists By_Id\r\n  ON /* ; */ t (id); -- done\r\n',
    'CREATE INDEX ON ONLY t USING btree (owner DESC)']) ddl, idx_advice_rollout(ddl);

-- Every clause survives, under any search path, and is recognised afterwards.
CREATE FUNCTION shout(text) RETURNS text IMMUTABLE RETURN upper($1);
CREATE TABLE definitions AS SELECT unnest(ARRAY[
    'CREATE UNIQUE INDEX ON t (id DESC NULLS LAST) INCLUDE (name) NULLS NOT DISTINCT WITH (fillfactor = 70, deduplicate_items) TABLESPACE pg_default',
    'CREATE INDEX ON t (name COLLATE "POSIX" text_pattern_ops, (id + 1)) WHERE owner IN (1, 2) OR name > ''it''''s''',
    'CREATE INDEX ON t USING gist (words tsvector_ops (siglen = 100))',
    'CREATE INDEX ON t USING gin (tags)',
    E'CREATE INDEX "two\nlines" ON t (shout(name)) WHERE name <> ''a\nb\\''']) AS ddl;
CREATE TABLE steps AS SELECT sql FROM definitions, idx_advice_rollout(ddl);
SET search_path = '';
SELECT sql FROM roll.steps \gexec
SET search_path = roll, public;
SELECT sql FROM definitions, idx_advice_rollout(ddl);

-- A different predicate makes a different index, as do a cast and the options of a GiST or GIN.
SELECT sql FROM unnest(ARRAY[
    'CREATE INDEX ON t (owner) WHERE id > 5',
    'CREATE INDEX ON t ((owner::oid))',
    'CREATE INDEX ON t ((name::varchar COLLATE "POSIX"))',
    'CREATE INDEX ON t USING gist (words tsvector_ops (siglen = 200))',
    'CREATE INDEX ON t USING gin (tags) WITH (fastupdate = off)']) ddl, idx_advice_rollout(ddl) \gexec

-- What the server finds immutable only after inlining.
SELECT sql FROM idx_advice_rollout('CREATE INDEX ON t ((id || name))') \gexec

-- An expression index that was built but not analyzed.
CREATE INDEX ON t (lower(name));
SELECT sql FROM idx_advice_rollout('CREATE INDEX ON t (lower(name))') \gexec
SELECT sql FROM idx_advice_rollout('CREATE INDEX ON t (lower(name))');

-- A failed build's leftover is found by its definition or by its name.
\set VERBOSITY terse
CREATE UNIQUE INDEX CONCURRENTLY failed ON t (owner);
\set VERBOSITY default
SELECT sql FROM idx_advice_rollout('CREATE UNIQUE INDEX ON t (owner)');
SELECT sql FROM idx_advice_rollout('CREATE UNIQUE INDEX failed ON t (owner, id)') \gexec
SELECT count(*) FROM pg_index WHERE indrelid = 't'::regclass AND NOT indisvalid;

CREATE MATERIALIZED VIEW totals AS SELECT owner, count(*) FROM t GROUP BY 1;
SELECT sql FROM idx_advice_rollout('CREATE INDEX ON totals (owner)') \gexec

-- A step's parts.  Its rerun_sql can run twice, and its undo_sql leaves the work to do again.
CREATE TABLE parts AS SELECT * FROM idx_advice_rollout('CREATE INDEX "by name" ON t (upper(name))');
SELECT action, on_table, on_index, undo_sql FROM parts ORDER BY step;
SELECT unnest(rerun_sql) FROM parts, generate_series(1, 2) run ORDER BY run, step \gexec
SELECT undo_sql FROM parts \gexec
SELECT action FROM idx_advice_rollout('CREATE INDEX "by name" ON t (upper(name))');

-- An invalid index that a view names cannot be dropped, so the rollout builds beside it.
CREATE INDEX named ON t (id, name);
UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'named'::regclass;
SELECT action, on_index FROM idx_advice_rollout('CREATE INDEX ON t (id, name)');
CREATE VIEW names_it AS SELECT 'named'::regclass;
SELECT action, on_index FROM idx_advice_rollout('CREATE INDEX ON t (id, name)');

-- Refusals.
CREATE VIEW v AS SELECT * FROM t;
SELECT idx_advice_rollout(NULL);
SELECT idx_advice_rollout(' -- nothing');
SELECT idx_advice_rollout('DROP TABLE t');
SELECT idx_advice_rollout('CREATE INDEX ON t (id); DROP TABLE t');
SELECT idx_advice_rollout('CREATE INDEX ON t (id');
SELECT idx_advice_rollout('CREATE INDEX ON t (id)', 0);
SELECT idx_advice_rollout('CREATE INDEX ON t (id)', NULL);
SELECT idx_advice_rollout('CREATE INDEX ON absent (id)');
SELECT idx_advice_rollout('CREATE INDEX ON t (absent)');
SELECT idx_advice_rollout('CREATE INDEX ON v (id)');
SELECT idx_advice_rollout('CREATE INDEX ON pg_class (relpages)');
SELECT idx_advice_rollout('CREATE INDEX ON t ((t IS NULL))');
SELECT idx_advice_rollout('CREATE INDEX ON t (id) WHERE tableoid > 0');
SELECT idx_advice_rollout('CREATE INDEX ON t ((name || now()))');
SELECT idx_advice_rollout('CREATE INDEX ON t (id) WITH (filfactor = 70)');
SELECT idx_advice_rollout('CREATE INDEX ON t (id) TABLESPACE absent');
SELECT idx_advice_rollout('CREATE INDEX IF NOT EXISTS t_owner_idx ON t (id)');
SELECT count(*) FROM t;

SET client_min_messages = warning;
DROP SCHEMA roll CASCADE;
DROP EXTENSION pg_idxadvise;
