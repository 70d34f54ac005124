-- A recipe for your own test suite: fail when a query has no index, however small
-- the test's tables.  Copy the three numbered steps.

-- 1. Before the tests: record every filtered scan, from a clean slate.
CREATE EXTENSION pg_idxadvise;
SET pg_idxadvise.min_rows = 0;
SELECT idx_advice_reset();

-- 2. Run the tests.
CREATE TABLE tiny (id int PRIMARY KEY, owner int);
INSERT INTO tiny VALUES (1, 1), (2, 2), (3, 3);
SELECT * FROM tiny WHERE id = 2;
SELECT * FROM tiny WHERE owner = 2;

-- 3. After the tests: list what lacks an index.  Your expected output has no rows.
SELECT table_name, index_columns, ddl FROM idx_advice_missing()
WHERE database = current_database() ORDER BY 1, 2;

-- With the index the list is empty, though the planner still reads three rows without it.
CREATE INDEX ON tiny (owner);
SELECT * FROM tiny WHERE owner = 2;
SELECT table_name, index_columns, ddl FROM idx_advice_missing()
WHERE database = current_database() ORDER BY 1, 2;

DROP TABLE tiny;
SELECT idx_advice_reset();
DROP EXTENSION pg_idxadvise;
