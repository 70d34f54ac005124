/*
 * Has a role's new connections record every filtered scan, and puts its
 * settings back as they were, however the client ends.
 *
 * Only a role's own settings reach a database that does not exist yet.  Those
 * that it has for one database override them, so they change as well.
 */
#include "cli/client.h"

#include "cli/messages.h"
#include "cli/role_settings.h"

#define PRELOAD "session_preload_libraries"
#define MIN_ROWS PROGRAM ".min_rows"

/* The first key of the advisory lock, "idxa"; the second is the role. */
#define LOCK_CLASS "1768192097"

/* Advisory locks are per database, but pg_locks shows those of all. */
#define LOCK_SQL "SELECT pg_advisory_lock_shared(" LOCK_CLASS ", $1::oid::int4)"
#define OTHER_HOLDERS_SQL                                                                          \
	"SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND classid = " LOCK_CLASS               \
	" AND objid = $1::oid AND objsubid = 2 AND pid <> pg_backend_pid()"

/* Both settings for the role everywhere, null where unset, and then its overrides. */
#define SETTINGS_SQL                                                                               \
	"WITH names (name) AS (VALUES ('" PRELOAD "'), ('" MIN_ROWS "')),"                             \
	" present AS (SELECT datname, name, substr(entry, length(name) + 2) AS value"                  \
	"   FROM pg_db_role_setting LEFT JOIN pg_database d ON d.oid = setdatabase,"                   \
	"     unnest(setconfig) entry, names"                                                          \
	"   WHERE setrole = $1::oid AND starts_with(lower(entry), name || '='))"                       \
	" SELECT datname, name, value, value IS NOT NULL AS is_set FROM names"                         \
	"   LEFT JOIN (SELECT * FROM present WHERE datname IS NULL) everywhere USING (name)"           \
	" UNION ALL SELECT datname, name, value, true FROM present WHERE datname IS NOT NULL"

static Server *changed_on = NULL;
static Words undo_databases; /* empty for a setting that applies everywhere */
static Words undo_statements;

/* FROM CURRENT stores a value as it is, where SET would quote a list as one element. */
static char *
assignment(const Server *server, const char *role, Row setting, const char *value)
{
	const char *name = text_of(setting, "name");
	const char *alter = has(setting, "datname")
							? psprintf("ALTER ROLE %s IN DATABASE %s", quoted_name(server, role),
									   quoted_name(server, text_of(setting, "datname")))
							: psprintf("ALTER ROLE %s", quoted_name(server, role));

	if (value == NULL)
		return psprintf("%s RESET %s;", alter, name);
	return psprintf("SELECT pg_catalog.set_config('%s', %s, false); %s SET %s FROM CURRENT;", name,
					quoted_literal(server, value), alter, name);
}

static void
restore_at_exit(void)
{
	role_settings_restore();
}

/* A second check would take the first one's settings for the role's own, and put those back. */
static const char *
lock_role(Server *server, const char *role)
{
	PGresult *found = query(server, "SELECT oid FROM pg_roles WHERE rolname = $1::text", role);

	if (PQntuples(found) == 0)
		fail("Give --role the role that the test suite connects as.", "role \"%s\" does not exist",
			 role);

	const char *oid = PQgetvalue(found, 0, 0);

	query(server, LOCK_SQL, oid);
	foreach_row (other, query(server, OTHER_HOLDERS_SQL, oid))
		fail("Wait for it to end, or give each test suite a role of its own.",
			 "another check is running for role \"%s\", in server process %s", role,
			 text_of(other, "pid"));
	return oid;
}

/* The caller holds interrupts until it has restored the settings. */
void
role_settings_change(Server *server, const char *role)
{
	const char *oid = lock_role(server, role);
	StringInfoData changes;

	initStringInfo(&changes);
	foreach_row (setting, query(server, SETTINGS_SQL, oid))
	{
		const char *value = text_of(setting, "value");
		const char *wanted = NULL;

		words_add(&undo_databases, text_of(setting, "datname"));
		words_add(&undo_statements,
				  assignment(server, role, setting, is_true(setting, "is_set") ? value : NULL));
		if (strcmp(text_of(setting, "name"), MIN_ROWS) == 0)
			wanted = "0";
		else if (has(setting, "datname")) /* a library that is listed twice loads once */
			wanted = value[0] != '\0' ? psprintf("%s, " PROGRAM, value) : PROGRAM;
		if (wanted != NULL)
			appendStringInfoString(&changes, assignment(server, role, setting, wanted));
	}
	query(server, "BEGIN");
	query(server, "SELECT " EXT "idx_advice_watch(true, $1::oid::regrole)", oid);

	PGresult *result = PQexec(server->connection, changes.data);

	if (!succeeded(result))
		fail_with(server, result);
	changed_on = server;
	atexit(restore_at_exit);
	query(server, "COMMIT");
}

/* Not through execute(): no interrupt may cancel this. */
static bool
undo(PGconn *connection)
{
	for (int i = 0; i < undo_statements.count; i++)
	{
		const char *database = undo_databases.items[i];
		PGresult *found = PQexecParams(
			connection,
			"SELECT FROM pg_catalog.pg_database WHERE datname OPERATOR(pg_catalog.=) $1", 1, NULL,
			&database, NULL, NULL, 0);
		bool dropped = succeeded(found) && database[0] != '\0' && PQntuples(found) == 0;

		if (!dropped && !succeeded(PQexec(connection, undo_statements.items[i])))
			return false;
	}
	return true;
}

/* The suite may have ended our connection, or even dropped its database.  Returns success. */
bool
role_settings_restore(void)
{
	static const char *const refuges[] = {NULL, "postgres", "template1"};
	Server *server = changed_on;

	if (server == NULL)
		return true;
	changed_on = NULL;

	PGconn *connection = server->connection;
	bool restored = undo(connection);

	for (size_t i = 0; i < lengthof(refuges) && PQstatus(connection) != CONNECTION_OK; i++)
	{
		connection = connect_again(server, refuges[i]);
		restored = undo(connection);
	}
	if (restored)
		return true;

	StringInfoData hint;
	char *cause = pg_strdup(PQerrorMessage(connection));

	initStringInfo(&hint);
	appendStringInfoString(&hint, "As a superuser, run:");
	for (int i = 0; i < undo_statements.count; i++)
		appendStringInfo(&hint, "\n  %s", undo_statements.items[i]);
	cause[strcspn(cause, "\n")] = '\0';
	complain(hint.data, "could not restore the role's settings: %s", cause);
	return false;
}
