\set ECHO none
-- Closes a test that setup.sql opened.
SET client_min_messages = warning;
CALL forget();
DROP SCHEMA app CASCADE;
DROP EXTENSION pg_idxadvise;
