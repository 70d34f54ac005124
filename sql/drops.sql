-- idx_advice_drops(): what it lists, what it never lists, and its statements.
\pset format unaligned
\pset tuples_only on
CREATE EXTENSION pg_idxadvise;
CREATE SCHEMA retire;
SET search_path = retire, public;
SET pg_idxadvise.unused_after = 0;
CREATE VIEW drops AS
SELECT d.* FROM idx_advice_drops() d JOIN pg_class c ON c.oid = table_name
WHERE relnamespace = 'retire'::regnamespace ORDER BY index_name::text;
CREATE VIEW listed AS SELECT index_name, reason, covered_by FROM drops;
CREATE VIEW covered AS SELECT * FROM listed WHERE reason <> 'unused';

-- Prefixes, directions and included columns.  Each names a cover that stays.
CREATE TABLE t (a int, b int, c int, s text, flag boolean);
CREATE INDEX a ON t (a);
CREATE INDEX a_b ON t (a, b);
CREATE INDEX a_b_c ON t (a, b, c);
CREATE INDEX a_b_c_again ON t (a, b, c);
CREATE INDEX a_b_backwards ON t (a DESC, b DESC);
CREATE INDEX a_with_c ON t (a) INCLUDE (c);
CREATE INDEX stays_mixed ON t (a, b DESC);
CREATE INDEX stays_nulls ON t (a NULLS FIRST);
CREATE INDEX stays_with_s ON t (a) INCLUDE (s);
CREATE INDEX stays_b ON t (b);
TABLE covered;

-- The statements drop the indexes and bring them back.
CREATE TABLE saved AS SELECT ddl, restore_ddl FROM drops WHERE index_name::text IN ('a', 'a_with_c');
SELECT ddl FROM saved \gexec
SELECT count(*) FROM covered;
SELECT restore_ddl FROM saved \gexec
SELECT count(*) FROM covered;
CREATE TABLE u (LIKE t);
DROP TABLE t, saved;

-- Methods, classes, collations, expressions and predicates.
CREATE INDEX s ON u (s);
CREATE INDEX s_pattern ON u (s text_pattern_ops);
CREATE INDEX s_posix ON u (s COLLATE "POSIX");
CREATE INDEX s_hash ON u USING hash (s);
CREATE INDEX s_upper ON u (upper(s));
CREATE INDEX s_lower_a ON u (lower(s), a);
CREATE INDEX goes_lower ON u (lower(s));
CREATE INDEX a_all ON u (a);
CREATE INDEX a_over_5 ON u (a) WHERE b > 5;
CREATE INDEX a_from_5 ON u (a) WHERE b >= 5;
CREATE INDEX a_over_6 ON u (a) WHERE b > 6;
CREATE INDEX a_either ON u (a) WHERE b = 1 OR c = 2;
CREATE INDEX a_other_either ON u (a) WHERE b = 1 OR c = 3;
CREATE INDEX a_both ON u (a) WHERE b = 1 AND c = 2;
CREATE INDEX a_like ON u (a) WHERE s LIKE 'x%';
CREATE INDEX a_other_like ON u (a) WHERE s LIKE 'y%';
CREATE INDEX a_below_b ON u (a) WHERE a < b;
CREATE INDEX a_below_c ON u (a) WHERE a < c;
CREATE INDEX a_flagged_b ON u (a, b) WHERE flag;
CREATE INDEX goes_flagged ON u (a) WHERE flag = true;
TABLE covered;
DROP TABLE u;

-- Options make another index of all but a B-tree.  A cast is not its column.
CREATE TABLE o (a int, words tsvector, email varchar);
CREATE INDEX loose ON o (a) WITH (fillfactor = 50);
CREATE INDEX goes_packed ON o (a);
CREATE INDEX coarse ON o USING brin (a);
CREATE INDEX fine ON o USING brin (a) WITH (pages_per_range = 1, autosummarize = on);
CREATE INDEX goes_fine ON o USING brin (a) WITH (autosummarize = on, pages_per_range = 1);
CREATE INDEX short ON o USING gist (words tsvector_ops (siglen = 4));
CREATE INDEX long ON o USING gist (words tsvector_ops (siglen = 400));
CREATE UNIQUE INDEX as_text ON o ((email::text));
CREATE UNIQUE INDEX arbiter ON o (email);
TABLE covered;
SET quote_all_identifiers = on;
SELECT restore_ddl FROM drops WHERE index_name = 'goes_fine'::regclass;
RESET quote_all_identifiers;
SELECT ddl FROM drops WHERE reason <> 'unused' \gexec
INSERT INTO o (email) VALUES ('a') ON CONFLICT (email) DO NOTHING;
DROP TABLE o;

-- What enforces or identifies something stays, used or not.
CREATE TABLE k (id int, code int NOT NULL, later int, span int4range, other int);
INSERT INTO k VALUES (1, 1);
CREATE UNIQUE INDEX goes_id_unique ON k (id);
CREATE INDEX goes_id ON k (id);
ALTER TABLE k ADD PRIMARY KEY (id), ADD UNIQUE (id, code), ADD UNIQUE (later) DEFERRABLE,
    ADD EXCLUDE USING gist (span WITH &&);
CREATE UNIQUE INDEX not_deferred ON k (later);
CREATE UNIQUE INDEX referenced ON k (code);
CREATE TABLE refers (code int REFERENCES k (code));
CREATE UNIQUE INDEX identity ON k (code);
ALTER TABLE k REPLICA IDENTITY USING INDEX identity;
CREATE UNIQUE INDEX narrow ON k (other);
CREATE UNIQUE INDEX one_null ON k (other) NULLS NOT DISTINCT;
CREATE INDEX clustered ON k (other, id);
ALTER TABLE k CLUSTER ON clustered;
TABLE listed;
DROP INDEX goes_id, goes_id_unique;

-- Of a foreign key's supports one stays, and it is one that finds every row.
CREATE TABLE child (parent int REFERENCES k, x int, y int);
INSERT INTO child VALUES (1);
CREATE INDEX parent_x ON child (parent, x);
CREATE INDEX parent_y ON child (parent, y);
CREATE INDEX parent_some ON child (parent) WHERE x > 0;
CREATE INDEX x_parent ON child (x, parent);
TABLE listed;
DROP TABLE child, refers, k;

-- Another collation is no support, nor is an invalid index; without nulls is.
CREATE TABLE codes (code text PRIMARY KEY);
CREATE TABLE coded (code text REFERENCES codes, x int);
INSERT INTO coded VALUES (NULL, 0);
CREATE INDEX stays_support ON coded (code) WHERE code IS NOT NULL;
CREATE INDEX in_bytes ON coded (code COLLATE "POSIX");
CREATE INDEX CONCURRENTLY unbuilt ON coded (code, (1 / x));
TABLE listed;
DROP TABLE coded, codes;

-- Unused until scanned.  Of two duplicates, the one in use stays.
CREATE TABLE w AS SELECT g AS a, g % 2 AS b FROM generate_series(1, 5000) g;
CREATE INDEX older ON w (a);
SELECT index_name, reason, bytes = pg_relation_size(index_name), unused_since <= now() FROM drops;
CREATE INDEX newer ON w (a);
SELECT count(*) FROM w WHERE a = 7;
SELECT index_name, reason, covered_by, unused_since FROM drops;
DROP INDEX older;
TABLE listed;
SET track_counts = off;
TABLE listed;
RESET track_counts;

-- An invalid index is listed, and covers nothing.
CREATE INDEX CONCURRENTLY broken ON w (a, (1 / b));
TABLE listed;
DROP TABLE w;

-- A partitioned index counts once, with the bytes and scans of its parts.
CREATE TABLE p (k int, a int, b int) PARTITION BY LIST (k);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2);
INSERT INTO p SELECT 1 + g % 2, g, g FROM generate_series(1, 5000) g;
CREATE INDEX p_a ON p (a);
CREATE INDEX p_a_b ON p (a, b);
CREATE INDEX p_b ON p (b);
CREATE INDEX only_p1_a ON p1 (a);
CREATE INDEX only_p2_b_k ON p2 (b, k);
TABLE listed;
SELECT bytes = pg_relation_size('p1_a_idx') + pg_relation_size('p2_a_idx'), restore_ddl
FROM drops WHERE index_name = 'p_a'::regclass;
SELECT count(*) FROM p WHERE k = 1 AND b = 8;
SELECT ddl FROM drops \gexec

-- One that is partly built is left to its rollout.
CREATE INDEX p_k ON ONLY p (k);
CREATE INDEX p1_k ON p1 (k);
TABLE covered;
ALTER INDEX p_k ATTACH PARTITION p1_k;
CREATE INDEX p2_k ON p2 (k);
CREATE INDEX p2_k_a ON p2 (k, a);
TABLE listed;
DROP TABLE p;

-- So is one whose parts are all a level further down.  With no part, it is a leftover.
CREATE TABLE r (k int, a int) PARTITION BY LIST (k);
CREATE TABLE r1 PARTITION OF r FOR VALUES IN (1) PARTITION BY LIST (a);
CREATE TABLE r2 PARTITION OF r FOR VALUES IN (2) PARTITION BY LIST (a);
CREATE TABLE r11 PARTITION OF r1 DEFAULT;
CREATE TABLE r21 PARTITION OF r2 DEFAULT;
SELECT sql FROM idx_advice_rollout('CREATE INDEX ON r (a)', 2) WHERE batch = 1 \gexec
TABLE listed;
CREATE INDEX begun ON ONLY r (k);
TABLE listed;

SET client_min_messages = warning;
DROP SCHEMA retire CASCADE;
DROP EXTENSION pg_idxadvise;
