/* Runs statements so that Ctrl-C cancels them in the server, and reads their results. */
#include "cli/client.h"

#include <poll.h>

#include "common/string.h"

#include "cli/interrupts.h"
#include "cli/messages.h"
#include "cli/server.h"

/* Often enough for a progress bar to look alive. */
#define TICK_MS 200

#define CANCEL_MESSAGE_BYTES 256

/* Should the request fail, the next tick sends another. */
static void
cancel(PGconn *connection)
{
	PGcancel *request = PQgetCancel(connection);
	char problem[CANCEL_MESSAGE_BYTES];

	if (request != NULL)
		PQcancel(request, problem, sizeof(problem));
	PQfreeCancel(request);
}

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
		else if (interrupts_received() > 1)
			fail("The statement may still be running in the server.", "interrupted again");
		else if (interrupts_received() > 0)
			cancel(connection);
		else if (tick != NULL)
			tick(argument);
	}
	return PQgetResult(connection);
}

/* Returns the result, good or bad, or NULL if the connection is lost.  The ticker may be NULL. */
PGresult *
execute(Server *server, const char *sql, int nvalues, const char *const *values, Ticker tick,
		void *argument)
{
	PGresult *first = NULL;

	interrupts_hold();
	if (PQsendQueryParams(server->connection, sql, nvalues, NULL, values, NULL, NULL, 0))
		for (PGresult *result; (result = next_result(server->connection, tick, argument)) != NULL;)
		{
			/* A commit can fail after the rows have come. */
			bool counts = first == NULL || succeeded(first);

			PQclear(counts ? first : result);
			first = counts ? result : first;
		}
	interrupts_release();
	return first;
}

bool
succeeded(const PGresult *result)
{
	return PQresultStatus(result) == PGRES_TUPLES_OK || PQresultStatus(result) == PGRES_COMMAND_OK;
}

/* The result may be NULL. */
void
fail_with(const Server *server, const PGresult *result)
{
	const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
	const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
	bool lost = server->schema != NULL && PQstatus(server->connection) == CONNECTION_BAD;
	char *cause = pg_strdup(message ? message : PQerrorMessage(server->connection));

	pg_strip_crlf(cause);
	if (interrupts_received() > 0)
		fail(NULL, "interrupted");
	fail(PQresultErrorField(result, PG_DIAG_MESSAGE_HINT), "%s%s%s%s%s", server->label,
		 lost ? "lost the connection to the server: " : "", cause, detail ? ": " : "",
		 detail ? detail : "");
}

PGresult *
query_or_fail(Server *server, const char *const *sql_and_values, int count)
{
	const char *rest = sql_and_values[0];
	StringInfoData sql;

	initStringInfo(&sql);
	for (const char *mark; (mark = strstr(rest, EXT)) != NULL; rest = mark + strlen(EXT))
		appendStringInfo(&sql, "%.*s%s.", (int) (mark - rest), rest, server->schema);
	appendStringInfoString(&sql, rest);

	PGresult *result = execute(server, sql.data, count - 1, sql_and_values + 1, NULL, NULL);

	if (!succeeded(result))
		fail_with(server, result);
	pfree(sql.data);
	return result;
}

static char *
checked(const Server *server, char *escaped)
{
	if (escaped == NULL)
		fail_with(server, NULL);
	return escaped;
}

char *
quoted_name(const Server *server, const char *name)
{
	return checked(server, PQescapeIdentifier(server->connection, name, strlen(name)));
}

char *
quoted_literal(const Server *server, const char *text)
{
	return checked(server, PQescapeLiteral(server->connection, text, strlen(text)));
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

bool
has(Row row, const char *column)
{
	return text_of(row, column)[0] != '\0';
}
