/*
 * Reads a host's pg_stat_statements.
 *
 * The library counts for all databases, whichever has the view.  Hosts often create it only in
 * "postgres", so that is where we look next.
 */
#include "cli/client.h"

#include "cli/capture/counters.h"
#include "cli/common/connect.h"
#include "cli/common/json.h"
#include "cli/logs/statements.h"

#define VIEW_SCHEMA_SQL                                                                            \
	"SELECT extnamespace::regnamespace, string_to_array(extversion, '.')::int[] >= '{1, 9}'"       \
	" FROM pg_extension WHERE extname = 'pg_stat_statements'"

/* The view that has it came with version 1.9. */
#define RESET_SQL "SELECT to_json(stats_reset) #>> '{}' FROM %s.pg_stat_statements_info"

/* Before version 1.8 of the view the time is total_time.  From 1.11 each row has its own start. */
#define COUNTERS_SQL                                                                               \
	"SELECT query, queryid IS NULL AS hidden, json_build_object('role', pg_get_userbyid(userid),"  \
	"   'queryid', queryid::text, 'toplevel', j -> 'toplevel', 'since', extract(epoch FROM"        \
	"     coalesce(j ->> 'stats_since', $2)::timestamptz)::float8,"                                \
	"   'counters', json_build_object('calls', calls, 'rows', rows,"                               \
	"     'total_ms', coalesce(j -> 'total_exec_time', j -> 'total_time'),"                        \
	"     'blocks', shared_blks_hit + shared_blks_read)) AS members"                               \
	" FROM %s.pg_stat_statements s, to_jsonb(s) j"                                                 \
	" WHERE dbid = (SELECT oid FROM pg_database WHERE datname = $1) AND calls > 0"                 \
	" ORDER BY query, userid, calls"

/* Returns the rows or the error, or NULL if this connection's database lacks the view. */
static PGresult *
read_view(Server *server, const char *database)
{
	PGresult *schema = query(server, VIEW_SCHEMA_SQL);

	if (PQntuples(schema) == 0)
		return NULL;

	const char *name = PQgetvalue(schema, 0, 0);
	PGresult *reset = strcmp(PQgetvalue(schema, 0, 1), "t") == 0
						  ? execute(server, psprintf(RESET_SQL, name), 0, NULL)
						  : NULL;
	const char *values[] = {
		database, succeeded(reset) && !PQgetisnull(reset, 0, 0) ? PQgetvalue(reset, 0, 0) : NULL};

	return execute(server, psprintf(COUNTERS_SQL, name), lengthof(values), values);
}

static PGresult *
find_counters(Server *host)
{
	const char *database = PQdb(host->connection);
	PGresult *rows = read_view(host, database);

	if (rows != NULL)
		return rows;

	Server other = {connect_again(host, "postgres"), .label = host->label,
					.timeouts = host->timeouts};

	if (PQstatus(other.connection) == CONNECTION_OK)
		rows = read_view(&other, database);
	PQfinish(other.connection);
	return rows;
}

/* Appends workload entries, with commas between.  Returns false if the view cannot be read. */
bool
counters_capture(Server *host, bool no_values, StringInfo entries, Words *gaps)
{
	PGresult *rows = find_counters(host);
	int hidden = 0;

	if (!succeeded(rows))
	{
		const char *cause = PQresultErrorField(rows, PG_DIAG_MESSAGE_PRIMARY);

		words_add(gaps, psprintf("pg_stat_statements could not be read: %s",
								 cause ? cause : "the database lacks that extension"));
		return false;
	}
	foreach_row (row, rows)
	{
		Span sql = text_span(text_of(row, "query"));

		hidden += is_true(row, "hidden");

		/* Other commands are not normalised, and one can hold a password. */
		if (!is_query(sql))
			continue;
		appendStringInfo(entries, "%s\n{\"query\": ", entries->len > 0 ? "," : "");
		json_put_string(entries, no_values ? without_values(sql) : sql);
		appendStringInfo(entries, ", \"statement_id\": " INT64_FORMAT ", %s", statement_id_of(sql),
						 text_of(row, "members") + strlen("{"));
		scratch_reset();
	}
	if (hidden > 0)
		words_add(gaps, psprintf("pg_stat_statements hides %s of other roles from this login; it "
								 "needs pg_monitor",
								 counted(hidden, "statement", "statements")));
	return true;
}
