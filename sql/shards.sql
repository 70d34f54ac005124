-- Shards count for their table.  A small catalog and a worker's canned replies stand in for Citus.
\i sql/include/setup.sql
SET client_min_messages = warning;
SET pg_idxadvise.unused_after = 0;
SET allow_system_table_mods = on;
CREATE TABLE pg_catalog.pg_dist_local_group AS SELECT 0 AS groupid;
CREATE TABLE pg_catalog.pg_dist_node (groupid int, nodename text, nodeport int, noderole text, isactive bool, hasmetadata bool);
CREATE TABLE pg_catalog.pg_dist_shard (logicalrelid regclass, shardid bigint);
CREATE INDEX pg_dist_shard_logical_relid_index ON pg_dist_shard (logicalrelid);
CREATE INDEX pg_dist_shard_shardid_index ON pg_dist_shard (shardid);
CREATE TABLE replies (subject text, success bool, reply text);
CREATE FUNCTION pg_catalog.run_command_on_workers(command text)
RETURNS TABLE (nodename text, nodeport int, success bool, result text) LANGUAGE plpgsql AS $$
BEGIN
    IF command ~ 'pg_extension' THEN
        EXECUTE command INTO result;
        RETURN QUERY SELECT 'far', 5432, true, result;
    END IF;
    RETURN QUERY SELECT 'far', 5432, r.success, reply FROM app.replies r WHERE command ~ subject;
END $$;
GRANT SELECT ON pg_dist_node, replies TO PUBLIC;

CREATE PROCEDURE make(name text, suffix text, rows int) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TABLE %I (id int CONSTRAINT %I PRIMARY KEY, batch int, site int, note text)',
                   name || suffix, name || '_pkey' || suffix);
    EXECUTE format('INSERT INTO %I SELECT g, g / 1000, g %% 997, md5(g::text) FROM generate_series(1, %s) g',
                   name || suffix, rows);
    EXECUTE format('CREATE INDEX %I ON %I (site)', name || '_site' || suffix, name || suffix);
    EXECUTE format('ANALYZE %I', name || suffix);
END $$;
CALL make('items', '', 0);
INSERT INTO pg_dist_shard VALUES ('items', 101), ('items', 102);
-- Citus makes each of its tables depend on it.
INSERT INTO pg_depend
SELECT 'pg_class'::regclass, 'items'::regclass, 0, 'pg_extension'::regclass, oid, 0, 'n'
FROM pg_extension WHERE extname = 'plpgsql';

-- This server plays the worker first.  It has a table of its own, and never lists a shard's index.
UPDATE pg_dist_local_group SET groupid = 1;
CALL make('items', '_102', 20000);
CALL make('own', '', 20000);
CALL run('SELECT * FROM app.items_102 items WHERE batch = 19 ORDER BY id LIMIT 3', 'SELECT * FROM own WHERE note = ''x''');
SELECT index_name FROM idx_advice_drops() WHERE index_name::text !~ 'pg_dist';
INSERT INTO replies SELECT s, true, idx_advice_shards(s) FROM unnest('{evidence,profiles,indexes}'::text[]) s;
SELECT count(*) FROM items_102 WHERE site = 7;
INSERT INTO replies VALUES ('once scanned', true, idx_advice_shards('indexes'));
SELECT pg_relation_size('items_site_102') AS far_bytes \gset
SELECT idx_advice_shards('gossip');
CALL forget();
DROP TABLE items_102;
DROP INDEX own_site;

-- Now it is the coordinator, and holds the other shard.  items_7 only looks like one.
UPDATE pg_dist_local_group SET groupid = 0;
CALL make('items', '_101', 20000);
CREATE TABLE items_7 AS TABLE items_101;
CALL run('SELECT * FROM app."items_101" items WHERE batch = 18 ORDER BY id LIMIT 3',
         'SELECT * FROM app.items_7 WHERE note = ''app.items_101''');
-- Only this connection had loaded the library on the worker, and the coordinator says so.
SELECT query, calls FROM idx_advice_statements ORDER BY calls;
UPDATE replies SET reply = reply::jsonb - 'unwatched';
SELECT table_name, index_name, loops FROM idx_advice_scans ORDER BY loops;
SELECT ddl, caveat FROM idx_advice() ORDER BY 1;
SELECT verdict, detail FROM idx_advice_why() ORDER BY 2;
SELECT index_columns FROM idx_advice_for('SELECT * FROM items WHERE note = ''x''');

-- The index is as large as both shards make it.
CREATE INDEX one_shard ON items_101 (batch, id);
SELECT round(est_bytes / pg_relation_size('one_shard')::numeric) FROM idx_advice() WHERE table_name = 'items'::regclass;
DROP INDEX one_shard;

-- What cannot work says so.
SELECT FROM idx_advice_prove('CREATE INDEX ON items (batch, id)');
SELECT a ->> 'proof_summary' FROM jsonb_array_elements(idx_advice_document(prove => true) -> 'advice') a
WHERE (a -> 'distributed')::bool;
RESET client_min_messages;
SELECT FROM idx_advice_outcomes();
SELECT FROM idx_advice_remedies() WHERE table_name = 'items'::regclass;
SET client_min_messages = warning;

-- A role sees none of another's statements, whatever a worker sends.
CREATE ROLE regress_shards;
GRANT USAGE ON SCHEMA app TO regress_shards;
SET ROLE regress_shards;
SELECT count(*) FROM idx_advice_statements;
RESET ROLE;

-- An index is unused only if no shard has scanned it.
SELECT index_name, reason, bytes = :far_bytes + pg_relation_size('items_site_101'), ddl FROM idx_advice_drops();
DELETE FROM replies WHERE subject = 'indexes';
UPDATE replies SET subject = 'indexes' WHERE subject = 'once scanned';
SELECT index_name FROM idx_advice_drops();

-- A shard or a worker that is missing is an error.
UPDATE replies SET reply = reply::jsonb - 'shards' WHERE subject = 'indexes';
SELECT index_name FROM idx_advice_drops();
UPDATE replies SET success = false, reply = 'connection lost';
SELECT index_name FROM idx_advice_drops();
SELECT ddl FROM idx_advice();
INSERT INTO pg_dist_node VALUES (1, 'far', 5432, 'primary', false, true);
SELECT index_name FROM idx_advice_drops();
TRUNCATE replies, pg_dist_node;

-- Citus shortens a long name with a hash.
CALL forget();
\set long longlonglonglonglonglonglonglonglonglonglonglonglonglonglong
SELECT left(:'long', 50) || '_' || lpad(to_hex(hashname(:'long')), 8, '0') || '_103' AS shard \gset
CREATE TABLE :long (LIKE items);
CREATE TABLE :shard AS TABLE items_101;
INSERT INTO pg_dist_shard VALUES (:'long', 103);
CALL run('SELECT * FROM app.' || :'shard' || ' t WHERE site = 7');
SELECT query FROM idx_advice_statements;
SELECT table_name, index_columns FROM idx_advice();

DROP FUNCTION pg_catalog.run_command_on_workers;
DROP TABLE pg_dist_local_group, pg_dist_node, pg_dist_shard;
DROP OWNED BY regress_shards;
DROP ROLE regress_shards;
\i sql/include/teardown.sql
