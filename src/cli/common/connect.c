/* Connects as psql does: to the server that the options name, to its standbys, and again. */
#include "cli/client.h"

#include "common/string.h"

#include "cli/common/connect.h"
#include "cli/common/interrupts.h"
#include "cli/common/messages.h"
#include "cli/common/session.h"
#include "cli/common/text.h"

static bool may_ask_password = true;

/* Passes the server's notices and warnings on, as messages of our own. */
static void
on_notice(void *argument, const PGresult *notice)
{
	const Server *server = argument;
	const char *severity = PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
	const char *message = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);
	const char *hint = PQresultErrorField(notice, PG_DIAG_MESSAGE_HINT);

	if (server->quiet || severity == NULL || message == NULL)
		return;
	if (strcmp(severity, "WARNING") == 0)
		warn_that(hint, "%s%s", server->label, message);
	else
		put_message(psprintf("%s%s", server->label, message), hint);
}

/* Holds interrupts, since the prompt must turn the terminal's echo back on. */
static const char *
ask_password(const char *prompt)
{
	interrupts_hold(NULL);

	const char *password = simple_prompt(prompt, false);

	interrupts_release();
	return password;
}

static void
start_session(Server *server)
{
	if (PQstatus(server->connection) != CONNECTION_OK)
		fail_with(server, NULL);
	PQsetNoticeReceiver(server->connection, on_notice, server);
	session_start(server);
}

/*
 * Connects, asking once for a password if one is needed.  The target, a name or a connection
 * string, overrides the arguments before it.
 */
static Server *
connect_to(const char *label, const char *host, const char *port, const char *user,
		   const char *password, const char *target)
{
	static const char *const keywords[] = {"host",
										   "port",
										   "user",
										   "password",
										   "dbname",
										   "client_encoding",
										   "fallback_application_name",
										   NULL};
	Server *server = pg_malloc0(sizeof(Server));

	for (;;)
	{
		const char *values[] = {host, port, user, password, target, "UTF8", PROGRAM, NULL};

		server->connection = PQconnectdbParams(keywords, values, true);
		if (!PQconnectionNeedsPassword(server->connection) || password != NULL || !may_ask_password)
			break;
		password = ask_password(
			psprintf("%sPassword for user %s: ", label, visible(PQuser(server->connection))));
		PQfinish(server->connection);
	}
	server->label = label;
	start_session(server);
	return server;
}

bool
is_standby(const Server *server)
{
	const char *standby = PQparameterStatus(server->connection, "in_hot_standby");

	return standby != NULL && strcmp(standby, "on") == 0;
}

/* Connects to a database that need not have the extension. */
Server *
server_connect(const Options *options)
{
	const char *password = options->ask_password ? ask_password("Password: ") : NULL;

	may_ask_password = !options->no_password;
	return connect_to("", options->host, options->port, options->username, password,
					  options->dbname);
}

static void
add_keyword(StringInfo conninfo, const char *keyword, const char *value)
{
	appendStringInfo(conninfo, "%s='%s' ", keyword, backslashed(value, "\\'"));
}

/*
 * Connects to a standby, with the primary's database and role unless conninfo names others,
 * or a service.
 */
Server *
server_open_replica(const Server *primary, const char *conninfo)
{
	PQconninfoOption *given = PQconninfoParse(conninfo, NULL);
	StringInfoData full;

	initStringInfo(&full);
	add_keyword(&full, "dbname", PQdb(primary->connection));
	add_keyword(&full, "user", PQuser(primary->connection));
	for (const PQconninfoOption *option = given; option->keyword != NULL; option++)
		if (option->val != NULL && strcmp(option->keyword, "service") == 0)
			resetStringInfo(&full);
	for (const PQconninfoOption *option = given; option->keyword != NULL; option++)
		if (option->val != NULL)
			add_keyword(&full, option->keyword, option->val);
	PQconninfoFree(given);

	Server *replica = connect_to("replica: ", NULL, NULL, NULL, NULL, full.data);

	replica->label =
		psprintf("replica %s:%s: ", PQhost(replica->connection), PQport(replica->connection));
	return replica;
}

/*
 * Another connection to the same server, even if its options named several, with none of our
 * settings.  The database is the same if dbname is NULL.  The caller checks the status.
 */
PGconn *
connect_again(const Server *server, const char *dbname)
{
	PQconninfoOption *used = PQconninfo(server->connection);
	StringInfoData conninfo;

	initStringInfo(&conninfo);
	for (const PQconninfoOption *option = used; option->keyword != NULL; option++)
		if (option->val != NULL)
			add_keyword(&conninfo, option->keyword, option->val);
	PQconninfoFree(used);
	add_keyword(&conninfo, "host", PQhost(server->connection));
	add_keyword(&conninfo, "hostaddr", PQhostaddr(server->connection));
	add_keyword(&conninfo, "port", PQport(server->connection));
	add_keyword(&conninfo, "password", PQpass(server->connection));
	if (dbname != NULL)
		add_keyword(&conninfo, "dbname", dbname);
	return PQconnectdb(conninfo.data);
}

static Server *
open_beside(const Server *server, const char *dbname, const char *label)
{
	Server *other = pg_malloc(sizeof(Server));

	*other = (Server){connect_again(server, dbname), .label = label};
	start_session(other);
	return other;
}

/* A second connection to the same server and database. */
Server *
server_open_again(const Server *server)
{
	Server *again = open_beside(server, NULL, server->label);

	again->schema = server->schema;
	return again;
}

/* A connection to another database of the same server, which need not have the extension. */
Server *
server_open_database(const Server *server, const char *dbname)
{
	return open_beside(server, dbname, psprintf("%s: ", dbname));
}
