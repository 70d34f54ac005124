-- The examples that a statement keeps, and the statements that are kept for being at risk.
\i sql/include/setup.sql
\i sql/include/shop.sql
CREATE FUNCTION exported(path jsonpath) RETURNS SETOF text
BEGIN ATOMIC SELECT found #>> '{}' FROM jsonb_path_query(idx_advice_export(), path) found; END;
-- Runs a statement once for each number, which takes the place of its %s.
CREATE PROCEDURE run_each(statement text, first int, last int) LANGUAGE plpgsql AS $$
BEGIN
    FOR n IN first..last LOOP
        EXECUTE format(statement, n);
    END LOOP;
END $$;
\set others 'SELECT exported(''$.records.statement.other_examples.query'')'

-- Three different values are kept.  Comments, spacing and case are no difference.
CALL run('SELECT FROM orders WHERE total = 1', 'select  FROM orders WHERE total = 1 /* again */',
         'SELECT FROM orders WHERE total = 2', 'SELECT FROM orders WHERE total = 3',
         'SELECT FROM orders WHERE total = 4');
SELECT query, calls FROM idx_advice_statements;
:others;

-- They survive an export, where each must have its text.
CALL forget();
CALL run('SELECT FROM orders WHERE total = 1', 'SELECT FROM orders WHERE total = 2');
SELECT idx_advice_export() AS saved \gset
CALL forget();
SELECT idx_advice_import(:'saved');
:others;
SELECT idx_advice_import(jsonb_set(:'saved', '{records}', jsonb_path_query_array(:'saved', '$.records ? (exists(@.statement))'))
                         #- '{records,0,statement,other_examples,0,query}');

-- An example that gives way to a worse one stays among the others.
CALL forget();
CALL run('SELECT FROM orders WHERE total < 9000', 'SELECT FROM orders WHERE total < 10');
SELECT query FROM idx_advice_statements;
:others;

-- Parameters count as values, in a generic plan too.
CALL forget();
SET plan_cache_mode = force_generic_plan;
PREPARE noted (text) AS SELECT FROM orders WHERE notes = $1;
EXECUTE noted('a');
EXECUTE noted('a');
EXECUTE noted('b');
RESET plan_cache_mode;
SELECT exported('strict $.**.parameters[*].value');

-- Of large ones fewer are kept, and none with keep_values off.
CALL forget();
CALL run_each(format('SELECT FROM orders WHERE notes = %L', repeat('x', 10000) || '%s'), 1, 3);
SELECT count(*) FROM exported('$.records.statement.other_examples[*]');
CALL forget();
CALL run('SET pg_idxadvise.keep_values = off', 'SELECT FROM orders WHERE total = 1', 'SELECT FROM orders WHERE total = 2');
SELECT calls, (SELECT count(*) FROM exported('$.records.statement.other_examples[*]')) FROM idx_advice_statements;

-- A function's variables become parameters, wherever its statement stands.
CREATE FUNCTION in_plpgsql(wanted int) RETURNS void LANGUAGE plpgsql AS $$
<<outer_block>>
DECLARE
    "The Shop" int := 7;
    found_rows bigint;
    one record;
    customer customers := (5, 'five', 55, '');
BEGIN
    SELECT count(*) INTO found_rows FROM orders WHERE total = wanted AND shop_id = outer_block."The Shop";
    FOR one IN SELECT id FROM orders WHERE customer_id = customer.id LOOP
    END LOOP;
    found_rows := (SELECT count(*) FROM orders WHERE courier_id = $1);
    IF EXISTS (SELECT FROM orders WHERE total = -wanted) THEN
    END IF;
END $$;
CREATE FUNCTION in_sql(customer customers, wanted int) RETURNS bigint LANGUAGE sql
AS 'SELECT 1; SELECT count(*) FROM orders WHERE customer_id = customer.id AND total > in_sql.wanted';
CALL forget();
SELECT in_plpgsql(3), in_sql((5, 'five', 55, ''), 3);
SELECT exported('$.records.statement.example.query') ORDER BY 1;
SELECT exported('$.records.statement.example ? (@.query like_regex "shop_id").parameters ? (exists(@.type))');
SELECT verdict, count(*), bool_or(detail ~ 'not planned') FROM idx_advice_why() GROUP BY 1 ORDER BY 1;
SELECT status, count(*), bool_or(index_used) FROM idx_advice_prove('CREATE INDEX ON orders (customer_id)') GROUP BY 1 ORDER BY 1;

-- The constants of a key make variants.  Past eight, only the keys that all share are left.
CALL forget();
CALL run_each($$SELECT FROM customers WHERE left(email, %s) = 'x' AND right(email, 3) = 'org'$$, 1, 2);
SELECT count(*) FROM idx_advice_scans;
CALL run_each($$SELECT FROM customers WHERE left(email, %s) = 'x' AND right(email, 3) = 'org'$$, 3, 20);
SELECT loops FROM idx_advice_scans;
SELECT exported('$.records.statement ? (@.keys_vary == true).scans.terms.name');

-- A sort for few rows, a min or max, and a join are at risk, though they waste too little.
CREATE INDEX ON orders (customer_id);
CALL forget();
SELECT id FROM orders WHERE customer_id = 7 ORDER BY due DESC LIMIT 1;
SELECT max(total) FROM orders WHERE customer_id = 7;
SELECT count(email) FROM orders o JOIN customers c ON c.id = o.total WHERE customer_id = 7;
SELECT exported('$.at_risk.statement.query') ORDER BY 1;
SELECT scan #>> '{terms,0,name}', scan #>> '{order,0,name}', scan -> 'limited', scan -> 'rows_read', scan -> 'rows_wanted'
FROM jsonb_path_query(idx_advice_export(), '$.at_risk.statement ? (@.query like_regex "LIMIT").scans[*]') scan;

-- They show nowhere else, and an import keeps them apart.
SELECT idx_advice_export() AS saved \gset
CALL forget();
SELECT idx_advice_import(:'saved');
SELECT jsonb_array_length(e -> 'records'), jsonb_array_length(e -> 'at_risk'), (SELECT count(*) FROM idx_advice_statements),
       (SELECT count(*) FROM idx_advice_why()), (SELECT count(*) FROM idx_advice_missing())
FROM idx_advice_export() e;

-- So is a walk along an index that stops early, if it has a filter that another index could search.
CALL forget();
SELECT count(*) FROM (SELECT * FROM orders WHERE total > 0 ORDER BY id LIMIT 1) filtered;
SELECT count(*) FROM (SELECT * FROM orders ORDER BY id LIMIT 1) unfiltered;
SELECT exported('$.at_risk.statement.query');

-- Lookups are not at risk.
CALL forget();
CALL run('SELECT * FROM orders WHERE id = 7', 'SELECT * FROM orders WHERE customer_id = 7 AND total > 0',
         'SELECT email FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.id = 7');
SELECT idx_advice_export() ? 'at_risk';

-- Their calls are sampled, and scaled.
CALL run_each('SELECT id FROM orders WHERE customer_id = %s ORDER BY due LIMIT 1', 1, 1000);
SELECT calls::int BETWEEN 1000 - 128 AND 1000 FROM exported('$.at_risk.calls') calls;
SELECT exported('$.at_risk.statement.other_examples.size()');

\i sql/include/teardown.sql
