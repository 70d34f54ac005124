/*
 * All that the client does for a database that has release 1.0's script or library.
 *
 * These queries give what 1.0 has the shape that later releases return.  What it lacks is
 * null.
 */
#ifndef IDXADVISE_CLI_COMMON_RELEASE_1_0_H
#define IDXADVISE_CLI_COMMON_RELEASE_1_0_H

#include "cli/common/cluster.h"

#define NAME_PATTERN "((?:U&)?\"(?:[^\"]|\"\")*\"|[^ \".]+)"

/* The steps for the DDL $1 in $2 batches.  Only the one that creates the index can be undone. */
#define STEPS_1_0_SQL                                                                              \
	"SELECT batch, sql, NULL AS action, NULL AS on_table, NULL AS on_index,"                       \
	"   ARRAY[sql] AS rerun_sql, CASE WHEN strpos(sql, m[1]) > 0"                                  \
	"     THEN concat('DROP INDEX ', m[2], 'IF EXISTS ', m[4], '.', m[3]) END AS undo_sql"         \
	" FROM " EXT "idx_advice_rollout($1::text, $2::int4), regexp_match($1::text,"                  \
	"   '^(CREATE INDEX (CONCURRENTLY )?" NAME_PATTERN " ON )" NAME_PATTERN "') m"                 \
	" ORDER BY batch, step"

#define LINES_1_0_SQL                                                                              \
	"SELECT pg_catalog.jsonb_agg(line) FROM " EXT "idx_advice_report" LIMITS " line"

/* From the limits, whether to prove ($3) and the lines of text ($4). */
#define DOCUMENT_1_0_SQL                                                                           \
	"WITH advice AS (SELECT * FROM " EXT "idx_advice" LIMITS " WITH ORDINALITY),"                  \
	" proofs AS MATERIALIZED (SELECT ordinality, statement_id, to_jsonb(p) AS proof"               \
	"   FROM advice, " EXT "idx_advice_prove(ddl) p WHERE $3::bool),"                              \
	" statements AS MATERIALIZED (SELECT statement_id, min(query) AS query, sum(calls) AS calls,"  \
	"   sum(total_ms) AS total_ms, sum(pages) AS pages FROM " EXT                                  \
	"idx_advice_statements GROUP BY 1)"                                                            \
	" SELECT jsonb_build_object('version', '" IDXADVISE_VERSION                                    \
	"', 'database', current_database(),"                                                           \
	"   'generated_at', date_trunc('second', now()), 'lines', $4::jsonb,"                          \
	"   'summary', ARRAY(SELECT CASE count(*) WHEN 0 THEN 'No index' WHEN 1 THEN '1 index'"        \
	"     ELSE count(*) || ' indexes' END || ' advised.' FROM advice),"                            \
	"   'advice', ARRAY(SELECT to_jsonb(a) - 'ordinality' || jsonb_build_object('rank', "          \
	"ordinality,"                                                                                  \
	"       'heading', format('%s (%s)', table_name, index_columns),"                              \
	"       'rows_read', NULL, 'rows_kept', NULL, 'pages_before', NULL, 'pages_after', NULL,"      \
	"       'proved', false, 'index_bytes', (SELECT max((proof ->> 'index_bytes')::int8)"          \
	"         FROM proofs WHERE ordinality = a.ordinality),"                                       \
	"       'statements', ARRAY(SELECT to_jsonb(s) || jsonb_build_object('proof', (SELECT proof"   \
	"           FROM proofs WHERE (ordinality, statement_id) = (a.ordinality, s.statement_id) "    \
	"LIMIT 1))"                                                                                    \
	"         FROM statements s WHERE statement_id = ANY (a.statements) ORDER BY total_ms DESC),"  \
	"       'slows', ARRAY(SELECT to_jsonb(s) || jsonb_build_object('proof', proof)"               \
	"         FROM proofs JOIN statements s USING (statement_id)"                                  \
	"         WHERE ordinality = a.ordinality AND proof ->> 'status' = 'slower'))"                 \
	"     FROM advice a ORDER BY ordinality),"                                                     \
	"   'unadvised', ARRAY(SELECT to_jsonb(w) FROM " EXT "idx_advice_why" LIMITS " w"              \
	"     WHERE statement_id NOT IN (SELECT unnest(a.statements) FROM advice a)))"

/* Version 1.0 calls an index unused from the moment that it is built. */
#define DROPS_1_0_SQL                                                                              \
	"SELECT coalesce(jsonb_agg(to_jsonb(d) || jsonb_build_object('restore_steps',"                 \
	" ARRAY[restore_ddl])), '[]') FROM " EXT "idx_advice_drops() d WHERE reason <> 'unused'"

#define DROP_REPORT_1_0_SQL                                                                        \
	"SELECT jsonb_build_object('drops', $1::jsonb, 'waiting', '[]'::jsonb, 'warnings',"            \
	" '[]'::jsonb, 'notice', 'unused indexes are listed only with version 1.1 of the extension"    \
	" and of its library; after installing it, run ALTER EXTENSION " PROGRAM " UPDATE')"

#endif
