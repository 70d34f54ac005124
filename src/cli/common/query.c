/*
 * Runs statements, and reads their results by column name.
 *
 * Every statement is sent asynchronously, so that Ctrl-C can cancel it in the server and a
 * progress bar can be drawn meanwhile.  Each query gets a transaction of its own that starts
 * with SET LOCAL, which leaves no setting behind on a pooled connection.
 */
#include "cli/client.h"

#include <poll.h>

#include "common/string.h"

#include "cli/common/interrupts.h"
#include "cli/common/messages.h"
#include "cli/common/query.h"
#include "cli/common/text.h"

/* Often enough for a progress bar to look alive. */
#define TICK_MS 200

#define CANCEL_MESSAGE_BYTES 256

#define STILL_RUNNING "The statement may still be running in the server."

/*
 * Asks the server to cancel the statement.  Should the request fail, the next tick sends
 * another.
 */
static void
cancel(PGconn *connection)
{
	PGcancel *request = PQgetCancel(connection);
	char problem[CANCEL_MESSAGE_BYTES];

	if (request != NULL)
		PQcancel(request, problem, sizeof(problem));
	PQfreeCancel(request);
}

/*
 * Waits for a result.  Meanwhile it cancels the statement after an interrupt, or else calls
 * the ticker.
 */
static PGresult *
next_result(PGconn *connection, Ticker tick, void *argument)
{
	while (PQisBusy(connection))
	{
		struct pollfd socket = {.fd = PQsocket(connection), .events = POLLIN};

		if (poll(&socket, 1, TICK_MS) > 0)
		{
			if (!PQconsumeInput(connection))
				break;
		}
		else if (interrupted())
			cancel(connection);
		else if (tick != NULL)
			tick(argument);
	}
	return PQgetResult(connection);
}

/*
 * Reads all results of what was just sent.  Returns the first that is an error, or else the
 * last.
 */
static PGresult *
await_result(Server *server, bool sent, Ticker tick, void *argument)
{
	PGresult *kept = NULL;

	for (PGresult *result; sent && (result = next_result(server->connection, tick, argument));)
	{
		/* A commit can fail after the rows have come. */
		bool counts = kept == NULL || succeeded(kept);

		PQclear(counts ? kept : result);
		kept = counts ? result : kept;
	}
	return kept;
}

/*
 * Sends the SQL as it is, with no transaction and none of the client's settings around it.  Returns
 * the result, good or bad, or NULL if the connection is lost.  The ticker may be NULL.
 */
PGresult *
execute_alone(Server *server, const char *sql, Ticker tick, void *argument)
{
	interrupts_hold(STILL_RUNNING);

	PGresult *result = await_result(server, PQsendQuery(server->connection, sql), tick, argument);

	interrupts_release();
	return result;
}

/*
 * Returns the SET commands, LOCAL or SESSION, that our statements need.  The search path
 * keeps a user's objects from standing in for the catalog's, and the extension deparses
 * constants for standard strings.
 */
char *
settings_sql(const Server *server, const char *scope)
{
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(&sql, "SET %s standard_conforming_strings = on;", scope);
	if (!server->roles_search_path)
		appendStringInfo(&sql, " SET %s search_path = pg_catalog, pg_temp;", scope);
	if (!server->roles_timeouts)
		foreach_row (timeout, server->timeouts)
			appendStringInfo(&sql, " SET %s %s = 0;", scope, text_of(timeout, "name"));
	return sql.data;
}

static PGresult *
try_to_begin(Server *server)
{
	char *settings = settings_sql(server, "LOCAL");
	char *sql = psprintf("BEGIN; %s", settings);
	PGresult *result = execute_alone(server, sql, NULL, NULL);

	pfree(settings);
	pfree(sql);
	return result;
}

/* Queries then share one transaction, until one of them is COMMIT. */
void
transaction_begin(Server *server)
{
	PQclear(required(server, try_to_begin(server)));
}

/* Commits after a good result, and returns that result unless the commit fails. */
static PGresult *
end_transaction(Server *server, PGresult *result)
{
	if (PQstatus(server->connection) != CONNECTION_OK)
		return result;

	PGresult *end = execute_alone(server, succeeded(result) ? "COMMIT" : "ROLLBACK", NULL, NULL);
	bool spoiled = succeeded(result) && !succeeded(end);

	PQclear(spoiled ? result : end);
	return spoiled ? end : result;
}

/* Runs one statement with the client's settings.  The result is as that of execute_alone. */
PGresult *
execute(Server *server, const char *sql, int nvalues, const char *const *values)
{
	PGconn *connection = server->connection;
	bool own_transaction = PQtransactionStatus(connection) == PQTRANS_IDLE;

	interrupts_hold(STILL_RUNNING);

	PGresult *result = own_transaction ? try_to_begin(server) : NULL;

	if (!own_transaction || succeeded(result))
	{
		PQclear(result);
		result = await_result(
			server, PQsendQueryParams(connection, sql, nvalues, NULL, values, NULL, NULL, 0), NULL,
			NULL);
	}
	if (own_transaction)
		result = end_transaction(server, result);
	interrupts_release();
	return result;
}

bool
succeeded(const PGresult *result)
{
	return PQresultStatus(result) == PGRES_TUPLES_OK || PQresultStatus(result) == PGRES_COMMAND_OK;
}

bool
failed_with(const PGresult *result, const char *sqlstate)
{
	const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);

	return state != NULL && strcmp(state, sqlstate) == 0;
}

/* Exits with the result's error, or with the connection's if the result is NULL. */
void
fail_with(const Server *server, const PGresult *result)
{
	const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
	const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
	bool lost = server->schema != NULL && PQstatus(server->connection) == CONNECTION_BAD;
	char *cause = pg_strdup(message ? message : PQerrorMessage(server->connection));

	pg_strip_crlf(cause);
	fail(PQresultErrorField(result, PG_DIAG_MESSAGE_HINT), "%s%s%s%s%s", server->label,
		 lost ? "lost the connection to the server: " : "", cause, detail ? ": " : "",
		 detail ? detail : "");
}

/* Returns the result, or exits with its error. */
PGresult *
required(const Server *server, PGresult *result)
{
	if (!succeeded(result))
		fail_with(server, result);
	return result;
}

/*
 * Serves the macro query(): the first string is the SQL, in which EXT becomes the
 * extension's schema.
 */
PGresult *
execute_list(Server *server, const char *const *sql_and_values, int count)
{
	const char *sql = sql_and_values[0];

	if (server->schema != NULL)
		sql = replaced(sql, EXT, psprintf("%s.", server->schema));
	return execute(server, sql, count - 1, sql_and_values + 1);
}

const char *
text_of(Row row, const char *column)
{
	const char *text = PQgetvalue(row.result, row.number, PQfnumber(row.result, column));

	if (text == NULL)
		fail(NULL, "the server's answer lacks \"%s\"", column);
	return text;
}

double
number_of(Row row, const char *column)
{
	return strtod(text_of(row, column), NULL);
}

bool
is_true(Row row, const char *column)
{
	return text_of(row, column)[0] == 't';
}

/* Is the column neither null nor empty? */
bool
has(Row row, const char *column)
{
	return text_of(row, column)[0] != '\0';
}

/* The elements of an array of text, as rows with the column "item". */
PGresult *
items_of(Server *server, Row row, const char *column)
{
	return query(server, "SELECT unnest($1::text[]) AS item", text_of(row, column));
}
