/*
 * Edits session_preload_libraries for a database or a role.
 *
 * Such a setting replaces the server's list, so it starts as a copy of that.
 * An empty element would make every connection fail, so each is written by
 * itself, and a list with nothing of its own left is reset.
 */
#include "config/watch.h"

#include "access/xlog.h"
#include "catalog/pg_authid.h"
#include "commands/dbcommands.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/varlena.h"

#include "config/settings.h"
#include "guard/gucs.h"
#include "store/evidence.h"

#define SETTING "session_preload_libraries"

/* By rising precedence.  The command line shows only where no other list hides it. */
#define SETTINGS_SQL                                                                               \
	"SELECT * FROM ((SELECT 0::oid, 0::oid, setting, 1 FROM pg_file_settings"                      \
	"   WHERE lower(name) = '" SETTING "' ORDER BY seqno DESC LIMIT 1)"                            \
	" UNION ALL SELECT 0, 0, setting, 2 FROM pg_settings"                                          \
	"   WHERE name = '" SETTING "' AND source = 'command line'"                                    \
	" UNION ALL SELECT setrole, setdatabase, substr(entry, strpos(entry, '=') + 1), 3"             \
	"   FROM pg_db_role_setting, unnest(setconfig) entry WHERE starts_with(entry, '" SETTING "=')" \
	") s (role, database, list, rank) ORDER BY role, database, rank"

/* One value of the setting.  InvalidOid stands for every role, or every database. */
typedef struct Preload
{
	Oid role;
	Oid database;
	Strings libraries;
} Preload;

/* The library can be named with a directory or a suffix, as in $libdir/pg_idxadvise.so. */
static bool
is_ours(const char *library)
{
	const char *file = last_dir_separator(library) ? last_dir_separator(library) + 1 : library;

	return strcmp(file, LIBRARY_NAME) == 0 || strcmp(file, LIBRARY_NAME DLSUFFIX) == 0;
}

/* A value that the server could not parse loads nothing. */
static Strings
parse_list(const char *text)
{
	Strings libraries = {0};
	List *names;

	if (text != NULL && SplitDirectoriesString(pstrdup(text), ',', &names))
		foreach_ptr (const char, each, names)
			strings_add(&libraries, each);
	return libraries;
}

static Strings
without_ours(Strings libraries)
{
	Strings others = {0};

	for (int i = 0; i < libraries.count; i++)
		if (!is_ours(libraries.items[i]) && *libraries.items[i] != '\0')
			strings_add(&others, libraries.items[i]);
	return others;
}

static bool
has_ours(Strings libraries)
{
	for (int i = 0; i < libraries.count; i++)
		if (is_ours(libraries.items[i]))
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

	int level = guard_fix_deparsing();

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

	foreach_ptr (Preload, preload, preloads)
		if (preload->role == role && preload->database == database)
			found = preload;
	return found;
}

/* What a connection loads.  InvalidOid stands for a role or database with no list of its own. */
static Strings
loaded_by(const List *preloads, Oid role, Oid database)
{
	const Oid owners[][2] = {
		{role, database}, {role, InvalidOid}, {InvalidOid, database}, {InvalidOid, InvalidOid}};

	for (size_t i = 0; i < lengthof(owners); i++)
	{
		const Preload *preload = find(preloads, owners[i][0], owners[i][1]);

		if (preload != NULL)
			return preload->libraries;
	}
	return (Strings){0};
}

/* Each library is quoted by itself: one literal with commas would name one file. */
static char *
list_sql(Strings libraries)
{
	StringInfoData sql;

	initStringInfo(&sql);
	for (int i = 0; i < libraries.count; i++)
		appendStringInfo(&sql, "%s%s", i > 0 ? ", " : "", quote_literal_cstr(libraries.items[i]));
	return sql.data;
}

static const char *
of_role(Oid role)
{
	return psprintf("of role %s", quote_identifier(GetUserNameFromId(role, false)));
}

static const char *
to_database(Oid database)
{
	return psprintf("to database %s", quote_identifier(get_database_name(database)));
}

/* A role's new list hides those of the databases, whose libraries may be needed there. */
static void
warn_of_hidden_lists(const List *preloads, Oid role, Strings libraries)
{
	foreach_ptr (const Preload, preload, preloads)
	{
		Strings hidden = without_ours(preload->libraries);

		if (!OidIsValid(preload->role) && OidIsValid(preload->database) &&
			find(preloads, role, preload->database) == NULL && !strings_within(&hidden, &libraries))
			ereport(
				WARNING,
				errmsg("in database \"%s\", role \"%s\" no longer loads that database's list: %s",
					   get_database_name(preload->database), GetUserNameFromId(role, false),
					   list_sql(preload->libraries)),
				errhint("Give it both with ALTER ROLE ... IN DATABASE ... SET " SETTING "."));
	}
}

/* Of one role's databases, or of one database's roles, those where "watched" is not the case. */
static const char *
exceptions(const List *preloads, Oid role, Oid database, bool watched)
{
	const char *text = "";
	List *seen = list_make1_oid(InvalidOid);

	foreach_ptr (const Preload, preload, preloads)
	{
		Oid other = OidIsValid(role) ? preload->database : preload->role;

		if (list_member_oid(seen, other) ||
			watched == has_ours(OidIsValid(role) ? loaded_by(preloads, role, other)
												 : loaded_by(preloads, other, database)))
			continue;
		text = psprintf("%s%s %s", text, *text == '\0' ? ", except those" : " or",
						OidIsValid(role) ? to_database(other) : of_role(other));
		seen = lappend_oid(seen, other);
	}
	return text;
}

/* Reads the settings again, because a list of higher precedence may hide the new one. */
static const char *
describe_outcome(Oid role, Oid database, bool enable)
{
	List *preloads = run_as_superuser(SETTINGS_SQL);
	const char *who = OidIsValid(role) ? of_role(role) : to_database(database);
	bool everyone = has_ours(parse_list(shared_preload_libraries_string));

	if (enable)
		return psprintf("new connections %s are watched%s; open ones are not, until they reconnect",
						who, everyone ? "" : exceptions(preloads, role, database, true));
	if (everyone || has_ours(loaded_by(preloads, role, database)))
		return psprintf(
			"new connections %s are still watched: the server's configuration loads the library",
			who);
	return psprintf("new connections %s are no longer watched%s", who,
					exceptions(preloads, role, database, false));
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
	Oid database = OidIsValid(role) ? InvalidOid : MyDatabaseId;
	Strings inherited = loaded_by(preloads, InvalidOid, InvalidOid);
	Strings current = loaded_by(preloads, role, database);
	Strings libraries = without_ours(current);

	if (enable)
	{
		/* Better an error here than at every login, if dynamic_library_path does not find it. */
		load_file(LIBRARY_NAME, false);
		strings_add(&libraries, LIBRARY_NAME);
	}

	bool needless =
		libraries.count == 0 || (!enable && strcmp(list_sql(libraries), list_sql(inherited)) == 0);

	/* A list without this library is someone else's, even an empty one. */
	if (enable || has_ours(current))
	{
		run_as_superuser(
			needless ? psprintf("ALTER %s RESET " SETTING, target)
					 : psprintf("ALTER %s SET " SETTING " = %s", target, list_sql(libraries)));
		if (OidIsValid(role) && !needless && find(preloads, role, InvalidOid) == NULL)
			warn_of_hidden_lists(preloads, role, libraries);
	}
	return describe_outcome(role, database, enable);
}

/* For each role, its list for this database overrides its list for all databases. */
Watched
who_is_watched(void)
{
	List *preloads = run_as_superuser(SETTINGS_SQL);
	Watched watched = {.everyone = has_ours(parse_list(shared_preload_libraries_string))};

	watched.database = watched.everyone;
	foreach_ptr (const Preload, preload, watched.everyone ? NIL : preloads)
	{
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
