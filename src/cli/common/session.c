/*
 * Prepares a new connection, and leaves no setting on one that is pooled.
 *
 * A transaction pooler lends a server connection to the application as soon as our
 * transaction ends.  So query.c starts each transaction with SET LOCAL, and nothing is left
 * to undo, however the client ends.  Whatever outlasts a transaction, be it a setting or an
 * advisory lock, needs a direct connection or comes after session_require_own().
 */
#include "cli/client.h"

#include "cli/common/session.h"

/* Not every major has them all.  One in PGOPTIONS or the connection string is meant for us. */
#define TIMEOUTS_SQL                                                                               \
	"SELECT name FROM pg_settings WHERE source <> 'client' AND name IN ('statement_timeout',"      \
	"   'lock_timeout', 'transaction_timeout', 'idle_session_timeout',"                            \
	"   'idle_in_transaction_session_timeout')"

#define IDLE_TIMEOUT "idle_session_timeout"

/* The server process that runs this connection's next transaction. */
int
backend_pid(Server *server)
{
	return (int) strtol(query_text(server, "SELECT pg_catalog.pg_backend_pid()"), NULL, 10);
}

/* A pooler answers the login itself, before it knows a server process, and so makes a PID up. */
bool
session_is_direct(Server *server)
{
	return backend_pid(server) == PQbackendPID(server->connection);
}

/* This timeout runs between transactions, where SET LOCAL does not reach. */
void
session_allow_idling(Server *server)
{
	foreach_row (timeout, server->timeouts)
		if (strcmp(text_of(timeout, "name"), IDLE_TIMEOUT) == 0)
			query(server, "SET " IDLE_TIMEOUT " = 0");
}

/*
 * Finds the timeouts of the server, the database and the role, which are meant for an application's
 * queries.  They would cut short a large build, or end a connection that waits for a test suite.
 */
void
session_start(Server *server)
{
	server->timeouts = query(server, TIMEOUTS_SQL);
	if (session_is_direct(server))
		session_allow_idling(server);
}

/* For statements that cannot run in a transaction.  The session must be our own. */
void
session_keep_settings(Server *server)
{
	required(server, execute_alone(server, settings_sql(server, "SESSION"), NULL, NULL));
}
