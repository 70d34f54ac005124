-- Judges the advice for one workload.  Every index is really built, and every
-- figure is a count of the pages that a statement touched.

CREATE TABLE workload (
    number int,
    calls text[],       -- the statement's executions
    reference text[],   -- the indexes that its shape suggests
    before bigint,      -- pages without the advice
    after bigint,       -- pages with it
    used text[],        -- the indexes in its plans with the advice
    best bigint         -- pages with the reference instead
);

CREATE FUNCTION measure(calls text[], OUT pages bigint, OUT used text[]) LANGUAGE plpgsql AS $$
DECLARE
    call text;
    plan jsonb;
    touched bigint;
BEGIN
    pages := 0;
    FOREACH call IN ARRAY calls LOOP
        -- A first run also fills caches from the catalog, which shows in a small count.
        FOR run IN 1..2 LOOP
            EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) ' || call INTO plan;
            touched := (plan #> '{0,Plan,Shared Hit Blocks}')::bigint + (plan #> '{0,Plan,Shared Read Blocks}')::bigint;
            EXIT WHEN touched > 150;
        END LOOP;
        pages := pages + touched;
        used := used || ARRAY(SELECT jsonb_path_query(plan, 'strict $.**."Index Name"', silent => true) #>> '{}');
    END LOOP;
END $$;

-- Computes the statistics of a table's index expressions.  The columns keep theirs,
-- which would come out the same and take most of the time.
CREATE PROCEDURE analyze_expressions(relation regclass) LANGUAGE plpgsql AS $$
DECLARE
    set_targets text := (SELECT string_agg(format('ALTER %I SET STATISTICS %%1$s', attname), ', ')
                         FROM pg_attribute WHERE attrelid = relation AND attnum > 0);
BEGIN
    EXECUTE format('ALTER TABLE %s %s; ANALYZE %1$s; ALTER TABLE %1$s %3$s',
                   relation, format(set_targets, 0), format(set_targets, -1));
END $$;

-- Returns the new index.  An expression has no statistics until its table is analyzed.
CREATE FUNCTION build(ddl text) RETURNS regclass LANGUAGE plpgsql AS $$
DECLARE
    index pg_index;
BEGIN
    EXECUTE replace(ddl, 'CREATE INDEX CONCURRENTLY', 'CREATE INDEX');
    SELECT * INTO index FROM pg_index ORDER BY indexrelid DESC LIMIT 1;
    IF index.indexprs IS NOT NULL THEN
        CALL analyze_expressions(index.indrelid);
    END IF;
    RETURN index.indexrelid;
END $$;

-- Is one count of pages so many times the other, and larger by more than anyone would ignore?
CREATE FUNCTION exceeds(pages numeric, other numeric, factor numeric) RETURNS boolean
RETURN pages > factor * other AND pages > other + 20;

-- Builds a statement's reference for a moment.  Returns its pages, and the size of each index used.
CREATE FUNCTION try_reference(statement workload, OUT pages bigint, OUT sizes jsonb) LANGUAGE plpgsql AS $$
DECLARE
    built regclass[] := ARRAY(SELECT build('CREATE INDEX ON ' || unnest(statement.reference)));
    used text[];
BEGIN
    SELECT * INTO pages, used FROM measure(statement.calls);
    SELECT coalesce(jsonb_object_agg(definition, pg_relation_size(index)), '{}') INTO sizes
    FROM unnest(built, statement.reference) pairs (index, definition) WHERE index::text = ANY (used);
    EXECUTE 'DROP INDEX ' || array_to_string(built, ', ');
END $$;

-- Would any statement that uses the index be clearly worse off without it?
CREATE FUNCTION is_needed(index regclass) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    name text := index;
    needed boolean;
BEGIN
    EXECUTE 'DROP INDEX ' || name;
    needed := EXISTS (SELECT FROM workload WHERE CASE WHEN name = ANY (used) THEN exceeds((measure(calls)).pages, after, 1.25) END);
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
    RETURN needed;
END $$;

CREATE FUNCTION judge_workload(seed int) RETURNS TABLE (measure text, amount numeric, about text)
LANGUAGE plpgsql AS $$
DECLARE
    budget int := pick(seed, 'budget', 2, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    existing text[] := ARRAY(SELECT existing_indexes_of(seed));
    statement workload;
    advice idx_advice_index[];
    item record;
    built regclass[];
    reference_sizes jsonb := '{}';
    bytes numeric;
    context text;
BEGIN
    INSERT INTO workload SELECT * FROM statements_of(seed);
    PERFORM build('CREATE INDEX ON ' || definition) FROM unnest(existing) definition;
    UPDATE workload SET before = (measure(calls)).pages;

    PERFORM idx_advice_reset();
    SET LOCAL pg_idxadvise.enabled = on;
    FOR item IN SELECT unnest(calls) AS call FROM workload ORDER BY number LOOP
        EXECUTE item.call;
    END LOOP;
    advice := ARRAY(SELECT a FROM idx_advice(budget) a WHERE ready);
    SET LOCAL pg_idxadvise.enabled = off;

    FOR statement IN SELECT * FROM workload LOOP
        item := try_reference(statement);
        UPDATE workload SET best = item.pages WHERE number = statement.number;
        IF exceeds(statement.before, item.pages, 2) THEN
            reference_sizes := reference_sizes || item.sizes;
        END IF;
    END LOOP;

    built := ARRAY(SELECT build(ddl) FROM unnest(advice));
    bytes := (SELECT coalesce(sum(pg_relation_size(index)), 0) FROM unnest(built) index);
    UPDATE workload SET (after, used) = (SELECT * FROM measure(calls));
    context := format('existing: %s; advised: %s', array_to_string(existing, ', '),
                      (SELECT string_agg(substring(ddl FROM ' ON public\.(.*)'), ', ') FROM unnest(advice)));

    RETURN QUERY
        SELECT name, value, format('%s pages before, %s after, %s with %s: %s; %s',
                                   before, after, best, array_to_string(reference, ' and '), calls[1], context)
        FROM workload, LATERAL (VALUES
            ('harmful', exceeds(after, before, 1.5)::int::numeric),
            ('missed', (budget IS NULL AND exceeds(least(after, before), best, 3))::int)) findings (name, value)
        WHERE value > 0 ORDER BY number;

    FOR i IN 1..cardinality(advice) LOOP
        SELECT sum(before)::numeric / greatest(sum(after), 1) AS speedup INTO STRICT item
        FROM workload WHERE calls && ARRAY(SELECT query FROM idx_advice_statements
                                           WHERE statement_id = ANY (advice[i].statements));
        -- A companion may be only for a statement at risk, which the view leaves out.
        ASSERT item.speedup IS NOT NULL
               OR EXISTS (SELECT FROM unnest(advice) other WHERE built[i]::text = ANY (other.needs)),
               'advice for no statement of the workload: ' || advice[i].ddl;
        amount := 1;
        about := format('%s, said to gain %s and gaining %s, for %s; %s', advice[i].ddl, advice[i].est_speedup,
                        round(item.speedup, 1), (SELECT string_agg(query, '; ' ORDER BY query) FROM idx_advice_statements
                                                 WHERE statement_id = ANY (advice[i].statements)), context);
        measure := CASE WHEN NOT EXISTS (SELECT FROM workload WHERE built[i]::text = ANY (used)) THEN 'unused'
                        WHEN advice[i].est_speedup > 3 * item.speedup THEN 'overclaimed'
                        WHEN NOT is_needed(built[i]) THEN 'needless' END;
        IF measure IS NOT NULL THEN
            RETURN NEXT;
        END IF;
    END LOOP;

    -- Twice the space of the references that help, without halving the pages that they leave.
    RETURN QUERY
        SELECT 'oversized', 1::numeric, format('%s bytes against %s; %s', bytes, reference_sizes, context)
        FROM workload
        HAVING bytes > 2 * (SELECT coalesce(sum(value::bigint), 0) FROM jsonb_each(reference_sizes))
           AND 2 * sum(after) > sum(least(best, before));

    RETURN QUERY
        SELECT unnest('{statements,indexes,pages_before,pages,log_pages,bytes}'::text[]),
               unnest(ARRAY[count(*), cardinality(advice), sum(before), sum(after),
                            round(sum(ln(greatest(after, 1)::numeric / cardinality(calls))), 3), bytes]), ''
        FROM workload;
    RAISE SQLSTATE 'UNDO1';
EXCEPTION WHEN SQLSTATE 'UNDO1' THEN
END $$;
