/*
 * The command "check": runs a test suite, and lists the indexes that it lacks.
 *
 * Test tables are too small to waste many rows, so the suite's role records every filtered
 * scan for a while, and idx_advice_missing() judges those scans without statistics.
 *
 * A pass must mean something.  So the command fails if it saw no statement, or if the store
 * evicted records that may have been findings.
 */
#include "cli/client.h"

#include <spawn.h>

#include "cli/check/check.h"
#include "cli/check/ignore.h"
#include "cli/check/role_settings.h"
#include "cli/common/extension.h"
#include "cli/common/files.h"
#include "cli/common/interrupts.h"
#include "cli/common/messages.h"
#include "cli/common/pooler.h"
#include "cli/common/text.h"

/* A server process adds its last counts as it exits, a moment after its client has. */
#define EXIT_WAIT_MS 3000
#define EXIT_POLL_MS 20

#define STATEMENTS_SHOWN 5

#define STATE_SQL                                                                                  \
	"SELECT extract(epoch FROM clock_timestamp()) AS now, statements_checked AS seen, evictions"   \
	" FROM " EXT "idx_advice_info"

#define CONNECTIONS_SQL                                                                            \
	"SELECT FROM pg_stat_activity WHERE usename = $1::text AND backend_type = 'client backend'"    \
	" AND backend_start >= to_timestamp($2::float8)"

/*
 * A row for each statement of each finding.  The views show only this database, so the text comes
 * from the export.  Parallel test runners have a database each: their findings count once.
 */
#define FINDINGS_SQL                                                                               \
	"WITH missing AS (SELECT * FROM " EXT "idx_advice_missing(to_timestamp($1::float8))),"         \
	" texts AS MATERIALIZED (SELECT DISTINCT ON (database, id) database,"                          \
	"     (r #>> '{statement,statement_id}')::int8 AS id, r #>> '{statement,query}' AS query"      \
	"   FROM (SELECT DISTINCT database FROM missing) d,"                                           \
	"     jsonb_array_elements(" EXT "idx_advice_export(database) -> 'records') r"                 \
	"   ORDER BY database, id, (r ->> 'last_seen')::int8 DESC)"                                    \
	" SELECT format('%s (%s)', table_name, index_columns) AS finding,"                             \
	"   string_agg(DISTINCT database, ', ') AS databases, min(ddl) AS ddl, min(query) AS query,"   \
	"   row_number() OVER (finding ORDER BY id) AS position, count(*) OVER finding AS statements"  \
	" FROM missing CROSS JOIN unnest(statements) id LEFT JOIN texts USING (database, id)"          \
	" GROUP BY table_name, index_columns, id"                                                      \
	" WINDOW finding AS (PARTITION BY table_name, index_columns) ORDER BY 1, position"

/* NOLINTNEXTLINE(readability-redundant-declaration): only some systems' headers have it */
extern char **environ;

/* Returns how the command failed, or NULL. */
static const char *
run_command(char *const *command)
{
	pid_t child;

	errno = posix_spawnp(&child, command[0], NULL, NULL, command, environ);
	if (errno != 0)
		return psprintf("could not be run: %m");

	int status = interrupts_wait_for(child);

	return status != 0 ? psprintf("failed: %s", wait_result_to_str(status)) : NULL;
}

/* Waits a little for the suite's server processes to exit, and so to add their last counts. */
static void
await_exits(Server *server, const char *role, const char *since)
{
	for (int waited = 0;
		 waited < EXIT_WAIT_MS && PQntuples(query(server, CONNECTIONS_SQL, role, since)) > 0;
		 waited += EXIT_POLL_MS)
		pg_usleep(EXIT_POLL_MS * 1000L);
}

/* Adds one row of FINDINGS_SQL.  A finding's first row opens it, and its last row closes it. */
static void
put_statement(StringInfo text, Row row)
{
	double position = number_of(row, "position");
	double statements = number_of(row, "statements");

	if (position == 1)
		appendStringInfo(text, "\n%s %s\n  Database:\n    %s\n  Needed by:\n",
						 painted(stdout, RED, "Missing index:"),
						 painted(stdout, BOLD, visible(text_of(row, "finding"))),
						 visible(text_of(row, "databases")));
	if (position <= STATEMENTS_SHOWN)
		appendStringInfo(text, "%s\n", indented(text_of(row, "query"), "    "));
	if (position == statements && statements > STATEMENTS_SHOWN)
		appendStringInfo(text, "    and %s\n",
						 counted(statements - STATEMENTS_SHOWN, "other", "others"));
	if (position == statements)
		appendStringInfo(text, "  Fix:\n    %s;\n", visible(text_of(row, "ddl")));
}

typedef struct FindingCount
{
	int missing;
	int accepted;
} FindingCount;

static FindingCount
print_findings(Server *server, const char *since, Accepted *ignored)
{
	FindingCount tally = {0};
	StringInfoData text;

	initStringInfo(&text);
	foreach_row (row, query(server, FINDINGS_SQL, since))
	{
		bool accepted = ignore_accepts(ignored, text_of(row, "finding"));

		if (number_of(row, "position") == 1 && accepted)
			tally.accepted++;
		else if (number_of(row, "position") == 1)
			tally.missing++;
		if (!accepted)
			put_statement(&text, row);
	}
	print_result(psprintf("%s%s", text.data, text.len > 0 ? "\n" : ""));
	return tally;
}

/*
 * Checks that this connection may do the job, and keeps its own statements from being
 * recorded as the suite's.  Returns the suite's role.
 */
static const char *
prepare(Server *server, const char *role)
{
	Row session = {query(server, "SELECT current_setting('is_superuser')::bool AS superuser,"
								 " session_user AS role")};

	if (!is_true(session, "superuser"))
		fail("Connect as a superuser with -U, and name the suite's role with --role.",
			 "check changes a role's settings, which only a superuser may do");
	session_require_own(server, "check");
	query(server, "SET " PROGRAM ".enabled = off");

	return role ? role : text_of(session, "role");
}

int
check_run(const Options *options)
{
	Accepted *ignored = options->ignore ? ignore_read(options->ignore) : NULL;
	Server *server = server_open(options);
	const char *role = prepare(server, options->role);
	Row before = {query(server, STATE_SQL)};

	role_settings_change(server, role);

	const char *program = options->operands.items[0];
	const char *failure = run_command(options->operands.items);
	bool restored = role_settings_restore();

	interrupts_release();
	if (failure != NULL)
		complain(strpbrk(program, " =")
					 ? "No shell runs the command. For one, write: -- sh -c 'COMMAND'"
					 : NULL,
				 "\"%s\" %s", program, failure);
	if (PQstatus(server->connection) != CONNECTION_OK)
		fail("If the suite drops the database that check connects to, name another with -d.",
			 "lost the connection to the server while the command ran");
	await_exits(server, role, text_of(before, "now"));

	Row after = {query(server, STATE_SQL)};
	double seen = number_of(after, "seen") - number_of(before, "seen");
	FindingCount tally = print_findings(server, text_of(before, "now"), ignored);

	if (failure != NULL || !restored)
		return EXIT_TROUBLE;
	if (seen <= 0 && tally.missing == 0)
		fail(psprintf("The suite must open new connections to this server as role \"%s\", with "
					  "" PROGRAM ".enabled on. Name another role with --role, and restart any "
					  "connection pool.",
					  role),
			 "no statement was seen while the command ran");
	if (number_of(after, "evictions") > number_of(before, "evictions") && tally.missing == 0)
		fail("Make room with idx_advice_reset(), or raise " PROGRAM ".store_size and restart.",
			 "the store ran out of room while the command ran, so findings may have been lost");
	for (const Accepted *entry = ignored; entry != NULL; entry = entry->next)
		if (!entry->matched)
			warn_that(NULL, "line %d of \"%s\" matched no finding: %s", entry->number,
					  options->ignore, entry->line);
	say(PROGRAM ": %s in %s%s.",
		tally.missing ? counted(tally.missing, "missing index", "missing indexes")
					  : "no missing index",
		counted(seen, "statement", "statements"),
		tally.accepted ? psprintf(", apart from %d accepted", tally.accepted) : "");
	return tally.missing > 0 ? EXIT_MISSING_INDEX : EXIT_SUCCESS;
}
