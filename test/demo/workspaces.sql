-- The first incident, after Sourcegraph's lookup of a batch's workspaces.  The
-- newest batch starts after 592,596 older rows, and the planner, expecting its
-- rows to be spread evenly, walks the primary key to find the first 50.
-- The data is synthetic.

CREATE TABLE repo AS
SELECT n AS id, format('team-%s/service-%s', n % 300, n) AS name,
       CASE WHEN n % 250 = 0 THEN date '2021-06-01' END AS deleted_at
FROM generate_series(1, 30000) n;
ALTER TABLE repo ADD PRIMARY KEY (id);

CREATE TABLE batch_spec_workspaces AS
SELECT n::bigint AS id,
       least(n / 293 + 1, 2022) + (n > 592596)::int AS batch_spec_id,
       n * 31 % 30000 + 1 AS repo_id,
       rpad('steps for workspace ' || n, 240, '.') AS steps
FROM generate_series(1, 640720) n;
ALTER TABLE batch_spec_workspaces ADD PRIMARY KEY (id);

\set workspaces_lookup 'SELECT w.*, r.name\nFROM batch_spec_workspaces w JOIN repo r ON r.id = w.repo_id\nWHERE w.batch_spec_id = 2023 AND r.deleted_at IS NULL\nORDER BY w.id LIMIT 50'
