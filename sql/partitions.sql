-- Partitions get one index, on their root; inheritance children get their own.
\i sql/include/setup.sql

-- The second founding incident, in small: the index ends one column too soon.
CREATE TABLE tags (namespace_id bigint, repository_id bigint, id bigint, manifest_id bigint, name text)
PARTITION BY HASH (namespace_id);
\set ECHO none
SELECT format('CREATE TABLE tags_%1$s PARTITION OF tags FOR VALUES WITH (MODULUS 8, REMAINDER %1$s)', n)
FROM generate_series(0, 7) n \gexec
\set ECHO all
INSERT INTO tags SELECT m / 50, m / 10, m * 6 + patch, m, format('1.%s.%s', m % 10, patch)
FROM generate_series(100, 2099) m, generate_series(0, 5) patch;
INSERT INTO tags SELECT 1, 7, n, n % 6 + 70, 'pipeline-' || n FROM generate_series(1, 17000) n;
ALTER TABLE tags ADD PRIMARY KEY (namespace_id, repository_id, id);
CREATE INDEX tags_by_manifest ON tags (namespace_id, repository_id, manifest_id);
VACUUM ANALYZE tags;
CALL forget();
\set lookup 'SELECT * FROM tags WHERE name = ''pipeline-9002'' AND manifest_id = 72 AND repository_id = 7 AND namespace_id = 1'
:lookup;
SELECT table_name, index_columns, replaces, ready, caveat FROM idx_advice();
SELECT ddl FROM idx_advice() \gexec
SELECT plan_uses(:'lookup', 'tags_namespace_id_repository_id_manifest_id_name_idx');
SELECT ddl FROM idx_advice();

-- Two levels, and a partition whose columns lie in another order.
CREATE TABLE events (year int, region int, device_id int, notes text) PARTITION BY LIST (year);
CREATE TABLE events_2023 (notes text, gone int, device_id int, region int, year int);
ALTER TABLE events_2023 DROP gone;
ALTER TABLE events ATTACH PARTITION events_2023 FOR VALUES IN (2023);
CREATE TABLE events_2024 PARTITION OF events FOR VALUES IN (2024) PARTITION BY LIST (region);
CREATE TABLE events_2024_0 PARTITION OF events_2024 FOR VALUES IN (0);
CREATE TABLE events_2024_rest PARTITION OF events_2024 DEFAULT;
CREATE TABLE events_2025 PARTITION OF events FOR VALUES IN (2025);
INSERT INTO events SELECT 2023 + n % 2, n % 3, n * 7919 % 3001, repeat('.', 100)
FROM generate_series(1, 18000) n;
VACUUM ANALYZE events;
SELECT advise('SELECT * FROM events WHERE device_id = 7');
SELECT advise('SELECT * FROM events WHERE year = 2023 AND device_id = 7');
SELECT advise('SELECT * FROM events WHERE year = (SELECT 2024) AND device_id = 7');
SELECT advise('SELECT * FROM events_2024_rest WHERE device_id = 7');
SELECT advise('UPDATE events SET notes = NULL WHERE device_id = 7');
SELECT advise('SELECT * FROM events ORDER BY device_id LIMIT 5');
SELECT advise('SELECT max(device_id) FROM events');

-- Pruning alone finds these rows.
SELECT advise('SELECT * FROM events WHERE year = 2024 AND region = 0');

-- A thousand rows wasted count, even if no one partition wastes them.
CREATE TABLE thin (id int, owner_id int, notes text) PARTITION BY HASH (id);
\set ECHO none
SELECT format('CREATE TABLE thin_%1$s PARTITION OF thin FOR VALUES WITH (MODULUS 8, REMAINDER %1$s)', n)
FROM generate_series(0, 7) n \gexec
\set ECHO all
INSERT INTO thin SELECT n, n * 7919 % 3001, repeat('.', 500) FROM generate_series(1, 6000) n;
VACUUM ANALYZE thin;
SELECT advise('SELECT * FROM thin WHERE owner_id = 7');

-- An index on a parent does not reach its children, and the empty parent needs none.
CREATE TABLE logs (host_id int, line text);
CREATE TABLE logs_old () INHERITS (logs);
CREATE TABLE logs_new (level int) INHERITS (logs);
INSERT INTO logs_old SELECT n * 7919 % 3001, repeat('.', 100) FROM generate_series(1, 8000) n;
INSERT INTO logs_new SELECT * FROM logs_old;
VACUUM ANALYZE logs, logs_old, logs_new;
SELECT advise('SELECT * FROM logs WHERE host_id = 7');
CREATE INDEX ON logs_old (host_id);
SELECT advise('DELETE FROM logs WHERE host_id = 7');

-- Partitions that were made ahead of time, empty or nearly so, do not make the full one small.
CREATE TABLE days (day int, host_id int, line text) PARTITION BY LIST (day);
DO $$ BEGIN
    FOR n IN 0 .. 60 LOOP
        EXECUTE format('CREATE TABLE day_%s PARTITION OF days FOR VALUES IN (%s)', n, n);
    END LOOP;
END $$;
INSERT INTO days SELECT 0, n, repeat('.', 100) FROM generate_series(1, 20000) n;
VACUUM ANALYZE days;
SELECT advise('SELECT * FROM days WHERE host_id = 7');
SELECT est_speedup > 50 FROM idx_advice();
INSERT INTO days SELECT n, n FROM generate_series(1, 60) n;
VACUUM ANALYZE days;
SELECT advise('SELECT * FROM days WHERE host_id = 7');
-- The 60 pages of the small ones will still be read
CALL forget();
CALL run('SELECT * FROM days WHERE host_id = 7');
SELECT est_speedup BETWEEN 5 AND 8 FROM idx_advice();

\i sql/include/teardown.sql
