-- A profile and a workload, written by hand, give advice for a table that has no rows.
\i sql/include/setup.sql

CREATE ROLE regress_hosted;
GRANT USAGE ON SCHEMA app TO regress_hosted;
CREATE TABLE orders (id int, owner int, placed date);
GRANT SELECT ON orders TO regress_hosted;

SELECT idx_advice_import('{"format": 1, "records": [], "source": {"name": "the shop"}, "profiles": [
  {"schema": "app", "name": "orders", "pages": 5000, "relpages": 5000, "reltuples": 900000,
   "columns": [{"attname": "owner", "avg_width": 4, "n_distinct": 90000, "correlation": null},
               {"attname": "placed", "avg_width": 4, "n_distinct": 9000}]}]}');

SELECT * FROM idx_advice_import_workload('[
  {"query": "SELECT * FROM orders WHERE owner = $1", "role": "regress_hosted", "parameters": ["17"],
   "calls": 12, "plan": {"Node Type": "Seq Scan", "Relation Name": "orders", "Filter": "(owner = 17)",
                         "Actual Rows": 8, "Actual Loops": 1, "Rows Removed by Filter": 899992}},
  {"query": "SELECT * FROM orders WHERE placed = date $1", "role": "regress_hosted",
   "counters": {"calls": 3, "blocks": 15000, "rows": 270}},
  {"query": "COMMIT", "role": "regress_hosted"},
  {"query": "SELECT * FROM invoices", "role": "regress_hosted"}]');

SELECT brief(ddl), calls, reason, caveat FROM idx_advice() ORDER BY 1;

\i sql/include/teardown.sql
DROP ROLE regress_hosted;
