/*
 * Edits session_preload_libraries for a database or a role.
 *
 * Such a setting replaces the server's list, so it starts as a copy of that.
 * An empty element would make every connection fail, so each is written by
 * itself, and a list with nothing of its own left is reset.
 */
#include "act/watch.h"

#include "access/xlog.h"
#include "catalog/pg_authid.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/varlena.h"

#include "catalog/guard.h"
#include "settings.h"
#include "store/evidence.h"

#define SETTING "session_preload_libraries"

/* The server's list first; then by rising precedence. */
#define SETTINGS_SQL                                                                               \
	"SELECT * FROM ((SELECT 0::oid, 0::oid, setting, 1 FROM pg_file_settings"                      \
	"   WHERE lower(name) = '" SETTING "' ORDER BY seqno DESC LIMIT 1)"                            \
	" UNION ALL SELECT setrole, setdatabase, substr(entry, strpos(entry, '=') + 1), 2"             \
	"   FROM pg_db_role_setting, unnest(setconfig) entry WHERE starts_with(entry, '" SETTING "=')" \
	") s (role, database, list, rank) ORDER BY role, database, rank"

typedef struct Preload
{
	Oid role;
	Oid database;
	List *libraries;
} Preload;

static bool
is_ours(const char *library)
{
	const char *file = last_dir_separator(library) ? last_dir_separator(library) + 1 : library;

	return strcmp(file, LIBRARY_NAME) == 0 || strcmp(file, LIBRARY_NAME DLSUFFIX) == 0;
}

static List *
parse_list(const char *text)
{
	List *libraries = NIL;

	return text != NULL && SplitDirectoriesString(pstrdup(text), ',', &libraries) ? libraries : NIL;
}

static List *
without_ours(const List *libraries)
{
	List *others = NIL;
	ListCell *cell;

	foreach (cell, libraries)
		if (!is_ours(lfirst(cell)) && *(char *) lfirst(cell) != '\0')
			others = lappend(others, lfirst(cell));
	return others;
}

static bool
has_ours(const List *libraries)
{
	ListCell *cell;

	foreach (cell, libraries)
		if (is_ours(lfirst(cell)))
			return true;
	return false;
}

/*
 * Only a superuser can read the server's files or set a preload list.  The SQL
 * is ours, with names quoted.  Returns the Preloads that a query found.
 */
static List *
run_as_superuser(const char *sql)
{
	MemoryContext callers = CurrentMemoryContext;
	List *preloads = NIL;
	Oid caller;
	int restrictions;

	GetUserIdAndSecContext(&caller, &restrictions);
	SetUserIdAndSecContext(BOOTSTRAP_SUPERUSERID, restrictions | SECURITY_LOCAL_USERID_CHANGE);

	int level = guard_pin_spelling();

	SPI_connect();
	if (SPI_execute(sql, false, 0) < 0)
		elog(ERROR, "could not run: %s", sql);
	MemoryContextSwitchTo(callers);
	for (uint64 i = 0; SPI_tuptable != NULL && i < SPI_processed; i++)
	{
		HeapTuple row = SPI_tuptable->vals[i];
		TupleDesc columns = SPI_tuptable->tupdesc;
		Preload *preload = palloc(sizeof(Preload));

		*preload =
			(Preload){atooid(SPI_getvalue(row, columns, 1)), atooid(SPI_getvalue(row, columns, 2)),
					  parse_list(SPI_getvalue(row, columns, 3))};
		preloads = lappend(preloads, preload);
	}
	SPI_finish();
	AtEOXact_GUC(true, level);
	SetUserIdAndSecContext(caller, restrictions);
	return preloads;
}

/* The last is the one that counts: ALTER ROLE ALL comes after the server's file. */
static const Preload *
find(const List *preloads, Oid role, Oid database)
{
	const Preload *found = NULL;
	ListCell *cell;

	foreach (cell, preloads)
		if (((Preload *) lfirst(cell))->role == role &&
			((Preload *) lfirst(cell))->database == database)
			found = lfirst(cell);
	return found;
}

static char *
list_sql(const List *libraries)
{
	StringInfoData sql;
	ListCell *cell;

	initStringInfo(&sql);
	foreach (cell, libraries)
		appendStringInfo(&sql, "%s%s", sql.len > 0 ? ", " : "", quote_literal_cstr(lfirst(cell)));
	return sql.data;
}

/* For one role everywhere, or without one for this database.  Returns what it did. */
const char *
watch_set(bool enable, Oid role)
{
	if (RecoveryInProgress())
		ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
				errmsg("cannot change who is watched on a standby"),
				errhint("Call idx_advice_watch() on the primary, or add pg_idxadvise to " SETTING
						" in this server's configuration."));
	if (OidIsValid(role) && GetUserNameFromId(role, true) == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("role with OID %u does not exist", role),
				errhint("Give a role's name, or leave it out to watch this database."));

	const char *name =
		quote_identifier(OidIsValid(role) ? GetUserNameFromId(role, false) : evidence_database());
	const char *target = psprintf("%s %s", OidIsValid(role) ? "ROLE" : "DATABASE", name);
	List *preloads = run_as_superuser(SETTINGS_SQL);
	const Preload *server = find(preloads, InvalidOid, InvalidOid);
	const Preload *own = find(preloads, role, OidIsValid(role) ? InvalidOid : MyDatabaseId);
	List *inherited = server ? server->libraries : NIL;
	List *current = own ? own->libraries : inherited;
	List *libraries = without_ours(current);

	if (enable)
		libraries = lappend(libraries, LIBRARY_NAME);

	bool needless =
		libraries == NIL || (!enable && strcmp(list_sql(libraries), list_sql(inherited)) == 0);

	/* A list without this library is someone else's, even an empty one. */
	if (enable || has_ours(current))
		run_as_superuser(
			needless ? psprintf("ALTER %s RESET " SETTING, target)
					 : psprintf("ALTER %s SET " SETTING " = %s", target, list_sql(libraries)));

	const char *who =
		psprintf("new connections %s %s", OidIsValid(role) ? "of role" : "to database", name);

	if (enable)
		return psprintf("%s are watched; open ones are not, until they reconnect", who);
	if (has_ours(parse_list(shared_preload_libraries_string)) ||
		(needless && has_ours(current) && has_ours(inherited)))
		return psprintf("%s are still watched: the server's configuration loads the library", who);
	return psprintf("%s are no longer watched", who);
}

Watched
who_is_watched(void)
{
	List *preloads = run_as_superuser(SETTINGS_SQL);
	Watched watched = {.everyone = has_ours(parse_list(shared_preload_libraries_string))};
	ListCell *cell;

	watched.database = watched.everyone;
	foreach (cell, watched.everyone ? NIL : preloads)
	{
		const Preload *preload = lfirst(cell);
		const Preload *here = find(preloads, preload->role, MyDatabaseId);

		if (preload != (here ? here : find(preloads, preload->role, InvalidOid)))
			continue;
		if (!OidIsValid(preload->role))
			watched.database = has_ours(preload->libraries);
		else if (GetUserNameFromId(preload->role, true) != NULL)
			strings_add(has_ours(preload->libraries) ? &watched.roles : &watched.excepted_roles,
						GetUserNameFromId(preload->role, false));
	}
	strings_sort(&watched.roles);
	strings_sort(&watched.excepted_roles);
	return watched;
}
