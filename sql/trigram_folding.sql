-- pg_trgm folds case by the database's locale, which is C here, and not by a key's collation.
\i sql/include/setup.sql

-- This one folds İ to i.
CREATE COLLATION wide (locale = 'C.UTF-8');
CREATE TABLE towns AS
SELECT code AS plain, code COLLATE "POSIX" AS posix, code COLLATE wide AS local,
       repeat('.', 300) AS notes
FROM (SELECT left(md5(n::text), 12) FROM generate_series(1, 6000) n UNION ALL SELECT 'İSPARTA') codes (code);
VACUUM ANALYZE towns;

-- Installing pg_trgm would not help, so it is not suggested.
SELECT advise($$SELECT * FROM towns WHERE local ILIKE '%isparta%'$$);
SELECT detail FROM idx_advice_why();

CREATE EXTENSION pg_trgm;
CREATE EXTENSION citext;
SELECT condition, advise('SELECT * FROM towns WHERE ' || condition)
FROM unnest(ARRAY[
    $$local ILIKE '%isparta%'$$, $$local ~* 'isparta'$$, $$local ~ '(?i)isparta'$$, $$local ~ 'İSPARTA'$$,
    $$plain COLLATE wide ILIKE '%isparta%'$$, $$upper(local) ILIKE '%isparta%'$$,
    $$local::citext::text ILIKE '%isparta%'$$,
    -- These are safe.
    $$plain ILIKE '%isparta%'$$, $$posix ~* 'isparta'$$, $$local COLLATE "C" ILIKE '%isparta%'$$,
    $$local = 'İSPARTA'$$, $$local LIKE 'İSPAR%'$$
]) condition;

-- The index would be right for this statement, and wrong for an ILIKE that comes later.
SELECT advise($$SELECT * FROM towns WHERE local LIKE '%SPARTA%'$$);
SELECT caveat FROM idx_advice();

-- Once that is known to come, only the B-tree is left.
SELECT advise($$SELECT * FROM towns WHERE local LIKE '%SPARTA%'$$, $$SELECT * FROM towns WHERE local ILIKE '%isparta%'$$,
              $$SELECT * FROM towns WHERE local = 'İSPARTA'$$);

-- A proof shows the harm.
SET client_min_messages = warning;
CALL forget();
CALL run($$SELECT plain FROM towns WHERE local ILIKE '%isparta%'$$);
SELECT status, detail FROM idx_advice_prove('CREATE INDEX ON towns USING gin (local gin_trgm_ops)');

\i sql/include/teardown.sql
