-- The report, which must fit an 80-column terminal.
\i sql/include/setup.sql
\i sql/include/shop.sql

-- Estimates and times are hidden, and so is the name of the database.
CREATE VIEW report AS
SELECT regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(
           string_agg(line, E'\n'), 'database [^ ]+,', 'database D,'),
           '(?<=about )[0-9.,]+|[0-9.,]+(?= ms)', 'N', 'g'),
           '(?<=runs from )[^.]+', 'T to T'), '(?<=statements touched )[^.]+', 'N pages'),
           '(?<=[0-9a-f]{8} )[ 0-9,kMB]+%', ' FIGURES', 'g') AS text
FROM idx_advice_report() line;
TABLE report;

CREATE INDEX by_shop ON orders (shop_id);
SET pg_idxadvise.min_rows = 100;
CALL run('SELECT * FROM orders WHERE shop_id = 7 ORDER BY total LIMIT 5',
         'SELECT * FROM orders WHERE customer_id = 7', 'SELECT * FROM orders WHERE customer_id = 8',
         'SELECT * FROM orders WHERE total = ANY (ARRAY[id])');
TABLE report;
SELECT count(*) FROM idx_advice_report(max_indexes => 1) line WHERE line ~ 'CREATE INDEX';

-- Long names, long words, wide characters and control characters.
CREATE TABLE a_table_whose_name_is_as_long_as_the_server_allows_names_to_be AS
SELECT shop_id AS a_column_whose_name_is_as_long_as_the_server_allows_names_to_be, total AS "合計 金額", notes
FROM orders;
VACUUM ANALYZE a_table_whose_name_is_as_long_as_the_server_allows_names_to_be;
CALL forget();
CALL run(format($$WITH filler AS (SELECT %L, %L, %s)
    SELECT * FROM a_table_whose_name_is_as_long_as_the_server_allows_names_to_be
    WHERE a_column_whose_name_is_as_long_as_the_server_allows_names_to_be = 7 ORDER BY "合計 金額" LIMIT 5$$,
    E'\e[2J\t' || chr(27) || repeat('語', 60), repeat('x', 100), repeat('null, ', 90) || 1));
SELECT max(length(regexp_replace(line, '[語合計金額]', '..', 'g'))) <= 78, bool_or(line ~ '[[:cntrl:]]'),
       bool_or(line ~ '^ +\.\.\.$')
FROM idx_advice_report() line;

-- The DDL runs as the report wraps it.
SELECT substring(string_agg(line, E'\n') FROM 'CREATE INDEX.*;') FROM idx_advice_report() line \gexec
SELECT verdict FROM idx_advice_why();

-- That is a success, and reads as one.
SELECT line FROM idx_advice_report() line WHERE line ~ 'index now|without';

-- Many statements for one index are cut short.
CALL forget();
SELECT array_agg(format('SELECT id AS c%s FROM orders WHERE total = 7', n)) AS many FROM generate_series(1, 9) n \gset
CALL run(VARIADIC :'many');
SELECT count(*) FILTER (WHERE line ~ 'SELECT id'), max(btrim(line)) FILTER (WHERE line ~ 'others')
FROM idx_advice_report() line;

-- Statements that differ only after a long list are told apart.
CALL forget();
CALL run('SELECT orders.id, orders.shop_id, orders.customer_id, orders.total, orders.notes FROM orders
          WHERE customer_id IN (1, 2, 3, 4, 5, 6, 7, 8, 9) AND total > 0');
SELECT idx_advice_document() #>> '{advice,0,statements,0,excerpt}';

-- A heading has all of the definition.
CREATE TABLE jobs AS
SELECT n AS id, n % 50 AS queue, n % 97 <> 0 AS done, repeat('.', 200) AS body FROM generate_series(1, 30000) n;
VACUUM ANALYZE jobs;
CALL forget();
CALL run('SELECT * FROM jobs WHERE NOT done ORDER BY id LIMIT 5', 'SELECT sum(total) FROM orders WHERE shop_id < 9');
SELECT a ->> 'heading' FROM jsonb_array_elements(idx_advice_document() -> 'advice') a ORDER BY 1;

-- Each of two indexes for an OR saves all once the other exists, but the running total has it once.
CREATE TABLE people AS
SELECT n AS mail, -n AS phone, repeat('.', 200) AS body FROM generate_series(1, 20000) n;
VACUUM ANALYZE people;
CALL forget();
CALL run('SELECT * FROM people WHERE mail = 7 OR phone = -9');
CREATE FUNCTION totals(document jsonb) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT concat_ws(' | ', rank, proof_verdict, round(pages_saved / (document -> 'recorded_pages')::numeric, 1),
                     round(running_pages_saved / (document -> 'recorded_pages')::numeric, 1),
                     running_bytes = sum(coalesce(index_bytes, est_bytes)) OVER (ORDER BY rank))
    FROM jsonb_to_recordset(document -> 'advice') AS (rank int, proof_verdict text, pages_saved numeric,
         running_pages_saved numeric, running_bytes bigint, index_bytes bigint, est_bytes bigint)
$$;
SELECT totals(idx_advice_document());
SET client_min_messages = warning;
SELECT totals(idx_advice_document(prove => true));

-- One of them alone saves nothing, and whoever chooses so is told.
SELECT ARRAY[advice_id] AS mail FROM idx_advice() WHERE index_columns = 'mail' \gset
SELECT totals(idx_advice_document(only_ids => :'mail'));
SELECT totals(idx_advice_document(prove => true, skip_ids => :'mail'));
SELECT idx_advice_document(skip_ids => '{absent}');
SELECT idx_advice_document(only_ids => '{}');
SELECT idx_advice_document(only_ids => '{NULL}');

\i sql/include/teardown.sql
