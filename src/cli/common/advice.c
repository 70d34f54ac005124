/*
 * Asks the server for one run of the advice, as a document.
 *
 * The options that choose among the advice are passed on here and nowhere else, so a migration
 * holds what a report with the same options shows.
 */
#include "cli/client.h"

#include "cli/common/advice.h"
#include "cli/common/extension.h"
#include "cli/common/messages.h"
#include "cli/common/release_1_0.h"

/* The period, $6, is set in the same statement, so that an error leaves no transaction open. */
#define DOCUMENT_SQL                                                                               \
	"SELECT " EXT "idx_advice_document($1::pg_catalog.int4, $2::pg_catalog.text,"                  \
	"   $3::pg_catalog.bool, pg_catalog.string_to_array($4, ','),"                                 \
	"   pg_catalog.string_to_array($5, ','), $7::pg_catalog.bool, $8::pg_catalog.bool)"            \
	" FROM (SELECT pg_catalog.count(pg_catalog.set_config('" PROGRAM ".max_age', $6, true))"       \
	"   WHERE $6::pg_catalog.text IS NOT NULL) period (settings) WHERE settings IS NOT NULL"

#define SECONDS_OF_DURATION_SQL "SELECT ceil(extract(epoch FROM $1::interval))"
#define SECONDS_SINCE_DATE_SQL "SELECT ceil(extract(epoch FROM now() - $1::timestamptz))"

/* The columns that indexes and remedies both have. */
#define SHARED_COLUMNS                                                                             \
	"rank int, advice_id text, heading text, table_name text, reason text, is_new bool,"           \
	" pages_saved numeric, pages_before numeric, pages_after numeric, proved bool,"                \
	" proof_verdict text, proof_summary text, index_bytes int8"

#define INDEX_ROWS_SQL                                                                             \
	"SELECT *, rank::text AS label, 'advice' || rank AS owner, coalesce(index_bytes, est_bytes) "  \
	"AS bytes,"                                                                                    \
	"   pg_size_pretty(coalesce(index_bytes, est_bytes)) AS size,"                                 \
	"   pg_size_pretty(running_bytes) AS running_size,"                                            \
	"   array_to_string(replaces, ', ') AS replaced, array_to_string(needs, ', ') AS needed"       \
	" FROM jsonb_to_recordset($1::jsonb -> 'advice') AS a (" SHARED_COLUMNS ","                    \
	"   index_columns text, calls int8, est_saved_ms numeric, est_bytes int8, replaces text[],"    \
	"   ready bool, caveat text, ddl text, rows_read numeric, rows_kept numeric, needs text[],"    \
	"   running_bytes int8, running_share float8, tenants jsonb, distributed bool)"

#define REMEDY_ROWS_SQL                                                                            \
	"SELECT *, 'R' || rank AS label, 'remedies' || rank AS owner, true AS ready,"                  \
	"   pg_size_pretty(index_bytes) AS size, NULL AS running_size, NULL AS running_share,"         \
	"   array_to_string(commands, ';' || chr(10)) AS script"                                       \
	" FROM jsonb_to_recordset($1::jsonb -> 'remedies') AS r (" SHARED_COLUMNS ", kind text,"       \
	"   commands text[], query text, condition_before text, condition_after text,"                 \
	"   est_speedup numeric, blocks bool)"

#define SUMMARY_ROWS_SQL "SELECT jsonb_array_elements_text($1::jsonb -> 'summary') AS sentence"

/* Returns the ids of a repeatable option with commas between them, or NULL if there are none. */
static const char *
id_list(const Words *ids)
{
	return ids->count > 0 ? words_joined(ids, ",") : NULL;
}

/* Returns the seconds that --since reaches back.  To the server, a bare number would be those. */
static const char *
seconds_since(Server *server, const char *since)
{
	size_t digits = strspn(since, "0123456789");
	PGresult *result = try_query(
		server, since[digits] == '-' ? SECONDS_SINCE_DATE_SQL : SECONDS_OF_DURATION_SQL, since);

	if (PQstatus(server->connection) != CONNECTION_OK)
		fail_with(server, result);

	double seconds = succeeded(result) ? strtod(PQgetvalue(result, 0, 0), NULL) : 0;

	if (seconds <= 0 || since[digits] == '\0' || (since[digits] == '-' && digits != strlen("2030")))
		fail_usage("--since needs a duration such as 7d or 12h, or a past date such as 2025-01-31, "
				   "not \"%s\"",
				   since);
	return psprintf("%.0f", Min(seconds, PG_INT32_MAX));
}

/* Release 1.0 has no function for the document, which is put together from its others. */
static const char *
old_document(Server *server, const Options *options, bool with_lines)
{
	const char *option = options->only.count > 0   ? "--only"
						 : options->skip.count > 0 ? "--skip"
						 : options->since          ? "--since"
						 : options->proved         ? "--proved"
						 : options->remedies       ? "--remedies"
												   : NULL;

	if (option != NULL)
		fail(hint_to_update(server), "%s needs release 1.1 of the extension", option);
	server->roles_search_path = true;

	const char *lines =
		with_lines ? query_text(server, LINES_1_0_SQL, options->max_indexes, options->max_size)
				   : NULL;

	server->roles_search_path = false;
	server->roles_timeouts = options->prove;

	const char *document = query_text(server, DOCUMENT_1_0_SQL, options->max_indexes,
									  options->max_size, as_bool(options->prove), lines);

	server->roles_timeouts = false;
	return document;
}

/*
 * The text qualifies names just as psql would show them, so it is made under the role's search
 * path.  The role's timeouts stay on for proofs, where they limit how long writers wait.
 */
const char *
advice_document(Server *server, const Options *options, bool with_lines)
{
	if (server_release(server) < RELEASE(1, 1))
		return old_document(server, options, with_lines);

	const char *max_age = options->since ? seconds_since(server, options->since) : NULL;
	bool prove = options->prove || options->proved;

	server->roles_timeouts = prove;
	server->roles_search_path = true;

	/* --proved leaves alone what will not be shipped, which could stand in for what will. */
	const char *document =
		query_text(server, DOCUMENT_SQL, options->max_indexes, options->max_size, as_bool(prove),
				   id_list(&options->only), id_list(&options->skip), max_age,
				   as_bool(options->prove || options->include_not_ready),
				   as_bool(options->prove || options->remedies));

	server->roles_timeouts = server->roles_search_path = false;
	return document;
}

PGresult *
summary_rows(Server *server, const char *document)
{
	return query(server, SUMMARY_ROWS_SQL, document);
}

PGresult *
index_rows(Server *server, const char *document)
{
	return query(server, INDEX_ROWS_SQL, document);
}

PGresult *
remedy_rows(Server *server, const char *document)
{
	return query(server, REMEDY_ROWS_SQL, document);
}
