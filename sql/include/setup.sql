\set ECHO none
-- Opens a test of the advice: the extension, an empty schema "app", and advise().
-- Tables stay under 30,000 rows, so that ANALYZE reads them whole and every run
-- has the same statistics.

\pset format unaligned
\pset tuples_only on
\pset fieldsep ' | '
\pset null (null)
\set SHOW_CONTEXT never

CREATE EXTENSION pg_idxadvise;
CREATE SCHEMA app;
SET search_path = app, public;
SET jit = off;

-- Runs statements, and undoes what they wrote.
CREATE PROCEDURE run(VARIADIC statements text[]) LANGUAGE plpgsql AS $$
DECLARE
    statement text;
BEGIN
    FOREACH statement IN ARRAY statements LOOP
        EXECUTE statement;
    END LOOP;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
END $$;

CREATE PROCEDURE forget() LANGUAGE sql AS 'SELECT idx_advice_reset()';

-- An index's DDL without the words that all have.
CREATE FUNCTION brief(ddl text) RETURNS text
RETURN regexp_replace(ddl, '^CREATE INDEX .*? ON (app\.)??(?!app\.)', '');

-- Whether this transaction has searched the index, or one of its partitions.  Unlike
-- EXPLAIN, this sees into functions and triggers.
CREATE FUNCTION was_used(index regclass) RETURNS boolean
RETURN (SELECT sum(pg_stat_get_xact_numscans(part)) > 0
        FROM (SELECT index UNION SELECT relid FROM pg_partition_tree(index)) parts (part));

CREATE FUNCTION plan_uses(statement text, index regclass) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || statement INTO plan;
    RETURN jsonb_path_exists(plan, '$.**."Index Name" ? (@ == $names[*])', (
        SELECT jsonb_build_object('names', jsonb_agg(relname)) FROM pg_class
        WHERE oid = index OR oid IN (SELECT relid FROM pg_partition_tree(index))));
END $$;

-- Runs statements from a clean slate, and returns a line for each index advised and
-- the verdict of each statement that gets none.  It then builds the indexes, runs
-- the statements again and rolls back.  A line starts with FAILED if an index that
-- is ready goes unused, if the waste goes on, or if any advice remains.
CREATE FUNCTION advise(VARIADIC statements text[]) RETURNS SETOF text
LANGUAGE plpgsql SET client_min_messages = warning AS $$
DECLARE
    advice idx_advice_index[];
    item idx_advice_index;
    known oid[];
    built oid[];
    pages_before numeric;
BEGIN
    CALL forget();
    CALL run(VARIADIC statements);
    advice := ARRAY(SELECT a FROM idx_advice() a ORDER BY brief(a.ddl));
    RETURN QUERY
        SELECT brief(ddl) || CASE WHEN ready THEN '' ELSE ', not ready' END
               || coalesce(', replaces ' || nullif(array_to_string(replaces, ' and '), ''), '')
        FROM unnest(advice);
    RETURN QUERY SELECT verdict FROM idx_advice_why() WHERE verdict <> 'advised' ORDER BY 1;
    IF NOT EXISTS (SELECT FROM idx_advice_statements) THEN
        RETURN NEXT 'nothing recorded';
    END IF;
    IF cardinality(advice) = 0 THEN
        RETURN;
    END IF;

    pages_before := (SELECT sum(pages) FROM idx_advice_scans);
    FOREACH item IN ARRAY advice LOOP
        known := ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = item.table_name);
        EXECUTE regexp_replace(item.ddl, '^CREATE INDEX CONCURRENTLY', 'CREATE INDEX');
        built := built || ARRAY(SELECT indexrelid FROM pg_index
                                WHERE indrelid = item.table_name AND indexrelid <> ALL (known));
        -- An expression has statistics only once its index is analyzed.
        IF item.index_columns LIKE '%(%' THEN
            EXECUTE format('ANALYZE %s', item.table_name);
        END IF;
    END LOOP;
    RETURN QUERY SELECT 'FAILED: once built, still advised: ' || brief(ddl) FROM idx_advice();
    CALL run(VARIADIC statements);
    RETURN QUERY SELECT 'FAILED: not used: ' || brief(advice[i].ddl)
                 FROM generate_subscripts(advice, 1) i
                 WHERE advice[i].ready AND NOT was_used(built[i]);
    RETURN QUERY SELECT 'FAILED: the waste goes on' FROM idx_advice_scans
                 HAVING sum(pages) >= 2 * pages_before AND true = ALL (SELECT ready FROM unnest(advice));
    RETURN QUERY SELECT 'FAILED: after another run, advised: ' || brief(ddl) FROM idx_advice();
    RAISE SQLSTATE 'UNDO1';
EXCEPTION WHEN SQLSTATE 'UNDO1' THEN
END $$;

CALL forget();
\set ECHO all
