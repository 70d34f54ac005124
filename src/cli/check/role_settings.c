/*
 * Has a role's new connections record every filtered scan, and puts its
 * settings back as they were, however the client ends.
 *
 * Only a role's own settings reach a database that does not exist yet.  Those
 * that it has for one database override them, so they change as well.
 */
#include "cli/client.h"

#include "cli/check/role_settings.h"
#include "cli/common/connect.h"
#include "cli/common/interrupts.h"
#include "cli/common/messages.h"
#include "cli/common/text.h"

#define PRELOAD "session_preload_libraries"
#define MIN_ROWS PROGRAM ".min_rows"

/* The first key of the advisory lock, "idxa"; the second is the role. */
#define LOCK_CLASS "1768192097"

/* Advisory locks are per database, but pg_locks shows those of all. */
#define LOCK_SQL "SELECT pg_advisory_lock_shared(" LOCK_CLASS ", $1::oid::int4)"
#define OTHER_HOLDERS_SQL                                                                          \
	"SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND classid = " LOCK_CLASS               \
	" AND objid = $1::oid AND objsubid = 2 AND pid <> pg_backend_pid()"

/*
 * Both settings for the role everywhere, null where unset, and then its overrides.  FROM CURRENT
 * stores a value as it is, where SET would quote a list as one element.
 */
#define SETTINGS_SQL                                                                               \
	"WITH names (name) AS (VALUES ('" PRELOAD "'), ('" MIN_ROWS "')),"                             \
	" present AS (SELECT datname, name, substr(entry, length(name) + 2) AS value"                  \
	"   FROM pg_db_role_setting LEFT JOIN pg_database d ON d.oid = setdatabase,"                   \
	"     unnest(setconfig) entry, names"                                                          \
	"   WHERE setrole = $1::oid AND starts_with(lower(entry), name || '=')),"                      \
	" settings AS (SELECT datname, name, value FROM names"                                         \
	"     LEFT JOIN (SELECT * FROM present WHERE datname IS NULL) everywhere USING (name)"         \
	"   UNION ALL SELECT * FROM present WHERE datname IS NOT NULL)"                                \
	" SELECT datname, name, value, store, CASE WHEN value IS NULL"                                 \
	"   THEN format('%s RESET %s;', target, name)"                                                 \
	"   ELSE format('BEGIN; SELECT pg_catalog.set_config(%L, %L, true); %s; COMMIT;',"             \
	"     name, value, store)"                                                                     \
	"   END AS undo"                                                                               \
	" FROM settings,"                                                                              \
	"   concat('ALTER ROLE ', $1::oid::regrole, ' IN DATABASE ' || quote_ident(datname)) target,"  \
	"   format('%s SET %s FROM CURRENT', target, name) store"

static Server *changed_on = NULL;
static Words undo_statements;

/* Lists the statements for a person to run, should the client be unable to. */
static const char *
hint_to_undo(void)
{
	return visible_lines(psprintf("To restore the role's settings, run as a superuser:\n  %s",
								  words_joined(&undo_statements, "\n  ")));
}

static void
restore_at_exit(void)
{
	role_settings_restore();
}

/*
 * Returns the role's OID, or exits if another check is running for it.  A second check would
 * take the first one's settings for the role's own, and put those back.
 */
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

/* Stores a value for the role, in a row of SETTINGS_SQL.  The caller has begun a transaction. */
static void
assign(Server *server, Row setting, const char *value)
{
	query(server, "SELECT set_config($1, $2, true)", text_of(setting, "name"), value);
	required(server, execute(server, text_of(setting, "store"), 0, NULL));
}

/* Holds interrupts.  The caller releases them once it has restored the settings. */
void
role_settings_change(Server *server, const char *role)
{
	const char *oid = lock_role(server, role);
	PGresult *settings = query(server, SETTINGS_SQL, oid);

	transaction_begin(server);
	query(server, "SELECT " EXT "idx_advice_watch(true, $1::oid::regrole)", oid);
	foreach_row (setting, settings)
	{
		const char *value = text_of(setting, "value");

		words_add(&undo_statements, text_of(setting, "undo"));
		if (strcmp(text_of(setting, "name"), MIN_ROWS) == 0)
			assign(server, setting, "0");
		else if (has(setting, "datname")) /* a library that is listed twice loads once */
			assign(server, setting, value[0] != '\0' ? psprintf("%s, " PROGRAM, value) : PROGRAM);
	}
	interrupts_hold(hint_to_undo());
	changed_on = server;
	atexit(restore_at_exit);
	query(server, "COMMIT");
}

/*
 * Not through execute(): no interrupt may cancel this.  A database or a role that the suite has
 * dropped took its settings along.  Returns the error, or NULL.
 */
static const char *
undo(PGconn *connection)
{
	for (int i = 0; i < undo_statements.count; i++)
	{
		PGresult *result = PQexec(connection, undo_statements.items[i]);
		const char *error = pg_strdup(PQerrorMessage(connection));

		if (PQtransactionStatus(connection) == PQTRANS_INERROR)
			PQclear(PQexec(connection, "ROLLBACK"));
		if (!succeeded(result) && !failed_with(result, UNDEFINED_DATABASE) &&
			!failed_with(result, UNDEFINED_OBJECT))
			return error;
	}
	return NULL;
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
	const char *cause = undo(connection);

	for (size_t i = 0; i < lengthof(refuges) && PQstatus(connection) != CONNECTION_OK; i++)
	{
		connection = connect_again(server, refuges[i]);
		cause = undo(connection);
	}
	if (cause == NULL)
		return true;
	complain(hint_to_undo(), "could not restore the role's settings: %.*s",
			 (int) strcspn(cause, "\n"), cause);
	return false;
}
