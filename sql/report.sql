-- The report, which must fit an 80-column terminal.
\i sql/include/setup.sql
\i sql/include/shop.sql

-- Estimates and times are hidden, and so is the name of the database.
CREATE VIEW report AS
SELECT regexp_replace(regexp_replace(line, 'database [^ ]+,', 'database D,'),
                      '(?<=about )[0-9.,]+|[0-9.,]+(?= ms)', 'N', 'g') AS line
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

-- Many statements for one index are cut short.
CALL forget();
SELECT array_agg(format('SELECT id AS c%s FROM orders WHERE total = 7', n)) AS many FROM generate_series(1, 9) n \gset
CALL run(VARIADIC :'many');
SELECT count(*) FILTER (WHERE line ~ 'SELECT id'), max(btrim(line)) FILTER (WHERE line ~ 'others')
FROM idx_advice_report() line;

\i sql/include/teardown.sql
