-- Compares est_bytes and est_speedup with what the advised indexes really take and
-- save.  Each case is run once, advised alone, built, measured and rolled back.

SET client_min_messages = warning;
\ir estimates_data.sql
CREATE EXTENSION pg_idxadvise;

CREATE FUNCTION pages(statement text) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    run jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) ' || statement INTO run;
    RETURN (run #>> '{0,Plan,Shared Hit Blocks}')::numeric + (run #>> '{0,Plan,Shared Read Blocks}')::numeric;
END $$;

-- Of the table's indexes, those of its partitions included.
CREATE FUNCTION index_bytes(root regclass) RETURNS numeric
RETURN coalesce((SELECT sum(pg_indexes_size(relid)) FROM pg_partition_tree(root)), pg_indexes_size(root));

-- A row for each index advised.  The gain is that of all of them together.
CREATE FUNCTION compare(statement text)
RETURNS TABLE (index text, btree boolean, est_bytes numeric, real_bytes numeric, est_gain numeric, real_gain numeric)
LANGUAGE plpgsql AS $$
DECLARE
    advice idx_advice_index[];
    item idx_advice_index;
    sizes numeric[];
    before numeric;
    gain numeric;
BEGIN
    PERFORM idx_advice_reset();
    before := pages(statement);
    advice := ARRAY(SELECT a FROM idx_advice() a);
    FOREACH item IN ARRAY advice LOOP
        real_bytes := index_bytes(item.table_name);
        EXECUTE replace(item.ddl, 'INDEX CONCURRENTLY', 'INDEX');
        sizes := sizes || index_bytes(item.table_name) - real_bytes;
        IF item.caveat ~ 'ANALYZE' THEN
            EXECUTE format('ANALYZE %s', item.table_name);
        END IF;
        IF NOT item.ready THEN
            PERFORM set_config('random_page_cost', substring(item.caveat FROM '<= ([0-9.]+)'), true);
        END IF;
    END LOOP;

    -- The first run after a build also reads the index's metapage and the catalogs.
    PERFORM pages(statement);
    gain := before / pages(statement);
    RETURN QUERY
        SELECT substring(ddl FROM ' ON public\.(.*)'), ddl !~ ' USING ', a.est_bytes::numeric, sizes[ordinality],
               est_speedup, gain
        FROM unnest(advice) WITH ORDINALITY a;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
END $$;

CREATE FUNCTION factor(a numeric, b numeric) RETURNS numeric RETURN greatest(a / b, b / a);

CREATE TABLE results AS SELECT name, c.* FROM cases LEFT JOIN compare(statement) c ON true;

SELECT name AS "case", coalesce(index, 'no advice') AS index,
       round(est_bytes / 1024) AS "est kB", round(real_bytes / 1024) AS "real kB",
       est_gain AS "est gain", round(real_gain, 1) AS "real gain",
       concat_ws(', ', CASE WHEN factor(est_bytes, real_bytes) > 1.5 THEN 'size' END,
                       CASE WHEN factor(est_gain, real_gain) > 3 THEN 'gain' END) AS missed
FROM results;

SELECT estimate, bound AS "within", count(*) FILTER (WHERE factor <= bound) || ' of ' || count(*) AS count,
       round(avg((factor <= bound)::int), 2) AS share, aim,
       round(percentile_disc(0.5) WITHIN GROUP (ORDER BY factor), 2) AS "median factor",
       round(max(factor), 2) AS worst
FROM (SELECT CASE WHEN btree THEN 'size of B-trees' ELSE 'size of other indexes' END, 1.5,
             CASE WHEN btree THEN 0.9 END, factor(est_bytes, real_bytes)
      FROM results WHERE index IS NOT NULL
      UNION ALL
      SELECT 'gain in pages', 3, 0.8, max(factor(est_gain, real_gain))
      FROM results WHERE index IS NOT NULL GROUP BY name) factors (estimate, bound, aim, factor)
GROUP BY estimate, bound, aim ORDER BY estimate;
