/*
 * Asks the server for the report's document, and has it taken apart again as rows.
 *
 * The client computes no figure and parses no JSON.  Every format lays out these rows, so
 * all of them show the same run of the advice.
 */
#include "cli/client.h"

#include "cli/common/connect.h"
#include "cli/common/messages.h"
#include "cli/common/release_1_0.h"
#include "cli/report/document.h"

#define DOCUMENT_SQL                                                                               \
	"SELECT " EXT                                                                                  \
	"idx_advice_document($1::pg_catalog.int4, $2::pg_catalog.text, $3::pg_catalog.bool)"

/* What --format json prints: the document $1 without its text, and the report on drops $2. */
#define JSON_SQL                                                                                   \
	"SELECT jsonb_pretty($1::jsonb - 'lines' || jsonb_build_object('drops', d -> 'drops',"         \
	"   'drops_waiting', d -> 'waiting', 'drops_notice', d -> 'notice',"                           \
	"   'drops_warnings', d -> 'warnings')) FROM CAST($2 AS jsonb) d"

#define LINES_SQL "SELECT jsonb_array_elements_text($1::jsonb -> 'lines') AS line"

/* Each of these takes the document as $1. */
#define HEADER_SQL                                                                                 \
	"SELECT database, to_char(generated_at, 'YYYY-MM-DD HH24:MI TZ') AS generated_at"              \
	" FROM jsonb_to_record($1::jsonb) AS r (database text, generated_at timestamptz)"

#define ADVICE_ROWS_SQL                                                                            \
	"SELECT *, pg_size_pretty(coalesce(index_bytes, est_bytes)) AS size,"                          \
	"   array_to_string(replaces, ', ') AS replaced, array_to_string(needs, ', ') AS needed"       \
	" FROM jsonb_to_recordset($1::jsonb -> 'advice') AS a (rank int, table_name text,"             \
	"   index_columns text, reason text, calls int8, est_saved_ms numeric, est_bytes int8,"        \
	"   index_bytes int8, replaces text[], ready bool, caveat text, ddl text, rows_read numeric,"  \
	"   rows_kept numeric, pages_before numeric, pages_after numeric, proved bool,"                \
	"   est_own_pages int8, needs text[])"

/* The list that $2 names, "statements" or "slows", of every index. */
#define STATEMENT_ROWS_SQL                                                                         \
	"SELECT a -> 'rank' AS rank, query, calls, total_ms, p.*"                                      \
	" FROM jsonb_array_elements($1::jsonb -> 'advice') a,"                                         \
	"   jsonb_to_recordset(a -> $2::text) AS s (query text, calls int8, total_ms float8,"          \
	"     proof jsonb),"                                                                           \
	"   jsonb_populate_record(NULL::" EXT "idx_advice_proof, proof) p"

#define UNADVISED_ROWS_SQL                                                                         \
	"SELECT * FROM jsonb_to_recordset($1::jsonb -> 'unadvised')"                                   \
	" AS u (query text, verdict text, detail text)"

/*
 * The text qualifies names just as psql would show them, so it is made under the role's search
 * path.  The role's timeouts stay on for proofs, where they limit how long writers wait.
 */
static const char *
fetch_document(Server *server, const Options *options, bool with_lines)
{
	const char *prove = options->prove ? "true" : "false";
	bool current = server_release(server) >= RELEASE(1, 1);
	const char *result = NULL;

	server->roles_timeouts = options->prove;
	server->roles_search_path = true;
	if (current)
		result = query_text(server, DOCUMENT_SQL, options->max_indexes, options->max_size, prove);
	else if (with_lines)
		result = query_text(server, LINES_1_0_SQL, options->max_indexes, options->max_size);
	else
		warn_that(hint_to_update(server),
				  "this release of the extension gives no figures of rows and pages");
	server->roles_search_path = false;
	if (!current)
		result = query_text(server, DOCUMENT_1_0_SQL, options->max_indexes, options->max_size,
							prove, result);
	server->roles_timeouts = false;
	return result;
}

/* Advises once.  The drops come first, so that a standby's failure wastes no proof. */
Report
report_collect(const Cluster *cluster, const Options *options, bool with_lines)
{
	Server *server = cluster->primary;
	Report report = {.drops = drops_collect(cluster)};
	const char *document = fetch_document(server, options, with_lines);

	report.json = query_text(server, JSON_SQL, document, report.drops.json);
	report.lines = with_lines ? query(server, LINES_SQL, document) : NULL;
	report.header.result = query(server, HEADER_SQL, document);
	report.advice = query(server, ADVICE_ROWS_SQL, document);
	report.statements = query(server, STATEMENT_ROWS_SQL, document, "statements");
	report.slowed = query(server, STATEMENT_ROWS_SQL, document, "slows");
	report.unadvised = query(server, UNADVISED_ROWS_SQL, document);
	return report;
}
