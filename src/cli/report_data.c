/*
 * Has the server put the extension's results together as one JSON document, and
 * take it apart again as rows, so that every format shows the same figures.
 */
#include "cli/client.h"

#include "cli/messages.h"
#include "cli/report.h"
#include "cli/text.h"

#define ADVICE_SQL                                                                                 \
	"SELECT coalesce(jsonb_agg(to_jsonb(a) - 'ordinality' || jsonb_build_object('rank',"           \
	" ordinality) ORDER BY ordinality), '[]') FROM " EXT "idx_advice" LIMITS " WITH ORDINALITY a"

#define DDL_SQL "SELECT ddl FROM jsonb_to_recordset($1::jsonb) AS a (ddl text)"

/* Adds the proofs of one index to those in $1. */
#define PROVE_SQL                                                                                  \
	"SELECT $1::jsonb || coalesce(jsonb_agg(to_jsonb(p) || jsonb_build_object('ddl', $2::text)),"  \
	" '[]') FROM " EXT "idx_advice_prove($2::text) p"

/*
 * From the limits, the advice ($3), the proofs ($4) and the report on drops ($5).  Rows and pages
 * are those of one run of each statement.  A scan names its table as the DDL does, less the schema
 * public.
 */
#define DOCUMENT_SQL                                                                               \
	"WITH advice AS (SELECT a, (a ->> 'rank')::int AS rank, a ->> 'ddl' AS ddl"                    \
	"   FROM jsonb_array_elements($3::jsonb) a),"                                                  \
	" proofs AS (SELECT DISTINCT ON (ddl, statement_id) p ->> 'ddl' AS ddl,"                       \
	"     (p ->> 'statement_id')::int8 AS statement_id, p - 'ddl' - 'statement_id' AS proof"       \
	"   FROM jsonb_array_elements($4::jsonb) p"                                                    \
	"   ORDER BY ddl, statement_id, (p ->> 'pages_after')::int8 DESC NULLS LAST),"                 \
	" statements AS MATERIALIZED (SELECT statement_id, min(query) AS query,"                       \
	"     greatest(sum(calls), 1) AS calls, sum(total_ms) AS total_ms, sum(pages) AS pages"        \
	"   FROM " EXT "idx_advice_statements GROUP BY statement_id),"                                 \
	" served AS (SELECT rank, ddl, id::int8 AS statement_id"                                       \
	"   FROM advice, jsonb_array_elements_text(a -> 'statements') id),"                            \
	" scanned AS (SELECT rank, round(sum((rows_kept + rows_removed) / calls)) AS rows_read,"       \
	"     round(sum(rows_kept / calls)) AS rows_kept"                                              \
	"   FROM served JOIN statements USING (statement_id)"                                          \
	"     JOIN " EXT "idx_advice_scans USING (statement_id)"                                       \
	"   WHERE strpos(replace(ddl, ' ON public.', ' ON '), ' ON ' || table_name || ' ') > 0"        \
	"   GROUP BY rank),"                                                                           \
	" listed AS (SELECT rank, sum(pages / calls) AS pages,"                                        \
	"     sum((proof ->> 'pages_before')::int8) FILTER (WHERE proof ->> 'pages_after' <> '')"      \
	"       AS proved_before, sum((proof ->> 'pages_after')::int8) AS proved_after,"               \
	"     max((proof ->> 'index_bytes')::int8) AS index_bytes,"                                    \
	"     jsonb_agg(jsonb_build_object('statement_id', statement_id, 'query', query,"              \
	"       'calls', calls, 'total_ms', total_ms, 'pages', pages, 'proof', proof)"                 \
	"       ORDER BY total_ms DESC, statement_id) AS statements"                                   \
	"   FROM served JOIN statements USING (statement_id) LEFT JOIN proofs USING (ddl, "            \
	"statement_id)"                                                                                \
	"   GROUP BY rank),"                                                                           \
	" slowed AS (SELECT rank, jsonb_agg(jsonb_build_object('statement_id', statement_id,"          \
	"     'query', query, 'proof', proof) ORDER BY statement_id) AS slows"                         \
	"   FROM proofs JOIN advice USING (ddl) JOIN statements USING (statement_id)"                  \
	"   WHERE proof ->> 'status' = 'slower' GROUP BY rank)"                                        \
	" SELECT jsonb_pretty(jsonb_build_object('version', '" IDXADVISE_VERSION "',"                  \
	"   'database', current_database(), 'generated_at', date_trunc('second', now()),"              \
	"   'advice', (SELECT coalesce(jsonb_agg(a || jsonb_build_object("                             \
	"       'statements', coalesce(l.statements, '[]'), 'rows_read', rows_read,"                   \
	"       'rows_kept', rows_kept, 'proved', proved_after IS NOT NULL,"                           \
	"       'pages_before', coalesce(proved_before, round(pages)),"                                \
	"       'pages_after', coalesce(proved_after,"                                                 \
	"         ceil(pages / nullif((a ->> 'est_speedup')::numeric, 0))),"                           \
	"       'index_bytes', index_bytes, 'slows', coalesce(slows, '[]'))"                           \
	"       ORDER BY rank), '[]')"                                                                 \
	"     FROM advice LEFT JOIN scanned USING (rank) LEFT JOIN listed l USING (rank)"              \
	"       LEFT JOIN slowed USING (rank)),"                                                       \
	"   'drops', $5::jsonb -> 'drops', 'drops_waiting', $5::jsonb -> 'waiting',"                   \
	"   'drops_notice', $5::jsonb -> 'notice', 'drops_warnings', $5::jsonb -> 'warnings',"         \
	"   'unadvised', (SELECT coalesce(jsonb_agg(w), '[]') FROM " EXT "idx_advice_why" LIMITS " w"  \
	"     WHERE statement_id NOT IN (SELECT statement_id FROM served))))"

#define HEADER_SQL                                                                                 \
	"SELECT database, to_char(generated_at, 'YYYY-MM-DD HH24:MI TZ') AS generated_at"              \
	" FROM jsonb_to_record($1::jsonb) AS r (database text, generated_at timestamptz)"

#define ADVICE_ROWS_SQL                                                                            \
	"SELECT *, pg_size_pretty(coalesce(index_bytes, est_bytes)) AS size,"                          \
	"   array_to_string(replaces, ', ') AS replaced"                                               \
	" FROM jsonb_to_recordset($1::jsonb -> 'advice') AS a (rank int, table_name text,"             \
	"   index_columns text, reason text, calls int8, est_saved_ms numeric, est_bytes int8,"        \
	"   index_bytes int8, replaces text[], ready bool, caveat text, ddl text, rows_read numeric,"  \
	"   rows_kept numeric, pages_before numeric, pages_after numeric, proved bool)"

/* Of each index's list that $2 names. */
#define STATEMENT_ROWS_SQL                                                                         \
	"SELECT a -> 'rank' AS rank, query, calls, total_ms, p.*"                                      \
	" FROM jsonb_array_elements($1::jsonb -> 'advice') a,"                                         \
	"   jsonb_to_recordset(a -> $2::text) AS s (query text, calls int8, total_ms float8,"          \
	"     proof jsonb),"                                                                           \
	"   jsonb_populate_record(NULL::" EXT "idx_advice_proof, proof) p"

#define UNADVISED_ROWS_SQL                                                                         \
	"SELECT * FROM jsonb_to_recordset($1::jsonb -> 'unadvised')"                                   \
	" AS u (query text, verdict text, detail text)"

/* One transaction each, so that only one table's writers wait at a time. */
static const char *
prove_each(Server *server, const char *advice)
{
	const char *proofs = "[]";
	PGresult *indexes = query(server, DDL_SQL, advice);

	/* Here they limit how long writers wait. */
	use_timeouts(server, true);
	foreach_row (index, indexes)
	{
		say("Proving %d of %d: %s", index.number + 1, PQntuples(indexes),
			visible(text_of(index, "ddl")));
		proofs = query_text(server, PROVE_SQL, proofs, text_of(index, "ddl"));
	}
	use_timeouts(server, false);
	return proofs;
}

Report
report_collect(const Cluster *cluster, const Options *options)
{
	Server *server = cluster->primary;
	const char *advice = query_text(server, ADVICE_SQL, options->max_indexes, options->max_size);
	Drops drops = drops_collect(cluster);
	const char *proofs = options->prove ? prove_each(server, advice) : "[]";
	Report report = {query_text(server, DOCUMENT_SQL, options->max_indexes, options->max_size,
								advice, proofs, drops.json)};

	report.header.result = query(server, HEADER_SQL, report.json);
	report.advice = query(server, ADVICE_ROWS_SQL, report.json);
	report.statements = query(server, STATEMENT_ROWS_SQL, report.json, "statements");
	report.slowed = query(server, STATEMENT_ROWS_SQL, report.json, "slows");
	report.drops = drops;
	report.unadvised = query(server, UNADVISED_ROWS_SQL, report.json);
	return report;
}
