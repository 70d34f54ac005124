-- pg_trgm folds case by the database's locale, which is C here, and not by a key's collation.
\i sql/include/setup.sql

CREATE COLLATION turkish (provider = icu, locale = 'tr');
CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE towns AS
SELECT code AS plain, code COLLATE "POSIX" AS posix, code COLLATE turkish AS local,
       code COLLATE caseless AS loose, repeat('.', 300) AS notes
FROM (SELECT left(md5(n::text), 12) FROM generate_series(1, 6000) n UNION ALL SELECT 'ISPARTA') codes (code);
VACUUM ANALYZE towns;

-- Installing pg_trgm would not help, so it is not suggested.
SELECT advise($$SELECT * FROM towns WHERE local ILIKE '%ısparta%'$$);
SELECT detail FROM idx_advice_why();

CREATE EXTENSION pg_trgm;
CREATE EXTENSION citext;
SELECT condition, advise('SELECT * FROM towns WHERE ' || condition)
FROM unnest(ARRAY[
    $$local ILIKE '%ısparta%'$$, $$local ~* 'ısparta'$$, $$local ~ '(?i)ısparta'$$, $$local ~ 'ISPARTA'$$,
    $$plain COLLATE turkish ILIKE '%ısparta%'$$, $$upper(local) ILIKE '%ısparta%'$$,
    $$local::citext::text ILIKE '%ısparta%'$$, $$loose % 'isparta'$$,
    -- These are safe.
    $$plain ILIKE '%isparta%'$$, $$posix ~* 'isparta'$$, $$local COLLATE "C" ILIKE '%isparta%'$$,
    $$local = 'ISPARTA'$$, $$local LIKE 'ISPAR%'$$
]) condition;

-- The index would be right for this statement, and wrong for an ILIKE that comes later.
SELECT advise($$SELECT * FROM towns WHERE local LIKE '%SPARTA%'$$);
SELECT caveat FROM idx_advice();

-- Once that is known to come, only the B-tree is left.
SELECT advise($$SELECT * FROM towns WHERE local LIKE '%SPARTA%'$$, $$SELECT * FROM towns WHERE local ILIKE '%ısparta%'$$,
              $$SELECT * FROM towns WHERE local = 'ISPARTA'$$);

-- A proof shows the harm.
SET client_min_messages = warning;
CALL forget();
CALL run($$SELECT plain FROM towns WHERE local ILIKE '%ısparta%'$$);
SELECT status, detail FROM idx_advice_prove('CREATE INDEX ON towns USING gin (local gin_trgm_ops)');

\i sql/include/teardown.sql
