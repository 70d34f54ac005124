/*
 * Has the server take the report's document apart again as rows.
 *
 * The client computes no figure and parses no JSON.  Every format lays out these rows, so
 * all of them show the same run of the advice.
 */
#include "cli/client.h"

#include "cli/common/advice.h"
#include "cli/common/extension.h"
#include "cli/common/messages.h"
#include "cli/report/document.h"

/* What --format json prints: the document $1 without its text, and the report on drops $2. */
#define JSON_SQL                                                                                   \
	"SELECT jsonb_pretty($1::jsonb - 'lines' || jsonb_build_object('drops', d -> 'drops',"         \
	"   'drops_waiting', d -> 'waiting', 'drops_notice', d -> 'notice',"                           \
	"   'drops_warnings', d -> 'warnings')) FROM CAST($2 AS jsonb) d"

#define LINES_SQL "SELECT jsonb_array_elements_text($1::jsonb -> 'lines') AS line"

/* Each of these takes the document as $1, and the first takes it with its drops. */
#define HEADER_SQL                                                                                 \
	"SELECT database, to_char(generated_at, 'YYYY-MM-DD HH24:MI TZ') AS generated_at,"             \
	"   extract(epoch FROM period_end)::int8 AS period_end, wasteful_statements, recorded_pages,"  \
	"   database_share, jsonb_array_length(advice) AS indexes, jsonb_array_length(drops) AS "      \
	"drops,"                                                                                       \
	"   jsonb_array_length(remedies) AS remedies, jsonb_array_length(jsonb_path_query_array("      \
	"     outcomes, '$[*] ? (@.index_state == \"vanished\")')) AS vanished,"                       \
	"   jsonb_array_length(jsonb_path_query_array(outcomes,"                                       \
	"     '$[*] ? (@.index_state == \"present\" && @.index_status == \"slower\")')) AS slower"     \
	" FROM jsonb_to_record($1::jsonb) AS r (database text, generated_at timestamptz,"              \
	"   period_end timestamptz, wasteful_statements int, recorded_pages numeric,"                  \
	"   database_share float4, advice jsonb, remedies jsonb, outcomes jsonb, drops jsonb)"

#define OUTCOME_ROWS_SQL                                                                           \
	"SELECT *, 'outcomes' || ordinality AS owner"                                                  \
	" FROM ROWS FROM (jsonb_to_recordset($1::jsonb -> 'outcomes') AS (table_name text,"            \
	"   index_name text, ddl text, index_state text, index_status text, pages_saved numeric,"      \
	"   summary text)) WITH ORDINALITY"

/*
 * The list that $2 names, "statements" or "slows", of every index, remedy and outcome.  The
 * figures before and after are a proof's, or else the statement's own.
 */
#define STATEMENT_ROWS_SQL                                                                         \
	"SELECT part || a.ordinality AS owner, s.statement_id, coalesce(excerpt, query) AS excerpt,"   \
	"   calls, total_ms, is_new, calls_before, calls_after, p.*"                                   \
	" FROM unnest('{advice, remedies, outcomes}'::text[]) part,"                                   \
	"   jsonb_array_elements($1::jsonb -> part) WITH ORDINALITY a (item),"                         \
	"   jsonb_array_elements(item -> $2::text) statement,"                                         \
	"   jsonb_to_record(statement) AS s (statement_id int8, query text, excerpt text, calls int8," \
	"     total_ms float8, is_new bool, calls_before int8, calls_after int8, proof jsonb),"        \
	"   jsonb_to_record(coalesce(proof, statement)) AS p (status text, index_used bool,"           \
	"     pages_before numeric, pages_after numeric, ms_before float8, ms_after float8, detail "   \
	"text)"

#define UNADVISED_ROWS_SQL                                                                         \
	"SELECT coalesce(excerpt, query) AS excerpt, verdict, detail, solved"                          \
	" FROM jsonb_to_recordset($1::jsonb -> 'unadvised')"                                           \
	"   AS u (query text, excerpt text, verdict text, detail text, solved bool)"

/* Advises once.  The drops come first, so that a standby's failure wastes no proof. */
Report
report_collect(const Cluster *cluster, const Options *options, bool with_lines)
{
	Server *server = cluster->primary;
	Report report = {.drops = drops_collect(cluster)};
	const char *document = advice_document(server, options, with_lines);

	if (!with_lines && server_release(server) < RELEASE(1, 1))
		warn_that(hint_to_update(server),
				  "this release of the extension gives no figures of rows and pages");
	report.json = query_text(server, JSON_SQL, document, report.drops.json);
	report.lines = with_lines ? query(server, LINES_SQL, document) : NULL;
	report.header = query(server, HEADER_SQL, report.json);
	report.summary = summary_rows(server, document);
	report.advice = index_rows(server, document);
	report.remedies = remedy_rows(server, document);
	report.outcomes = query(server, OUTCOME_ROWS_SQL, document);
	report.statements = query(server, STATEMENT_ROWS_SQL, document, "statements");
	report.slowed = query(server, STATEMENT_ROWS_SQL, document, "slows");
	report.unadvised = query(server, UNADVISED_ROWS_SQL, document);
	return report;
}
