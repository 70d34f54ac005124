/*
 * Refuses a connection through a transaction pooler, for the commands that need a session.
 *
 * Such a pooler lends our server process to the application between our transactions, along
 * with any setting or advisory lock that we left on it.
 */
#include "cli/client.h"

#include "cli/common/connect.h"
#include "cli/common/messages.h"
#include "cli/common/pooler.h"
#include "cli/common/session.h"

/*
 * One round tells a transaction pool that is quiet.  In a busy one, the application's
 * transactions can make a round come out right by chance, but not this many in a row.
 */
#define PROBE_ROUNDS 32

/*
 * No pooler tells its clients its mode, so we watch what it does.  A transaction pool hands out
 * either the connection that was returned last, which a second client then gets from us, or
 * another, so that ours changes.  A session pool does neither.
 */
static bool
pooler_keeps_session(Server *server)
{
	Server *other = server_open_again(server);
	int ours = backend_pid(server);
	bool kept = true;

	for (int round = 0; kept && round < PROBE_ROUNDS; round++)
		kept = backend_pid(server) == ours && backend_pid(other) != ours;
	PQfinish(other->connection);
	return kept;
}

/* Exits unless no other client can get this connection's server process while we use it. */
void
session_require_own(Server *server, const char *command)
{
	if (!session_is_direct(server) && !pooler_keeps_session(server))
		fail("Connect to the server directly, or through a pool in session mode.",
			 "%s needs a session of its own, and this connection goes through a transaction pooler",
			 command);
	session_allow_idling(server);
}
