\echo Use "ALTER EXTENSION pg_idxadvise UPDATE TO '1.1'" to load this file. \quit

-- Columns are added last and functions are replaced, never dropped, so that
-- users' views and grants survive the update.
