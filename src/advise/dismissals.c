/*
 * Keeps dismissals in a table, so that they are dumped, replicated and rolled back
 * like other data.
 *
 * The first dismissal creates the table, in a schema of its own.  As a member of
 * the extension it would lie among the application's tables in every database,
 * where migration tools take it for a stray, and test suites try to truncate it.
 *
 * The table belongs to whoever created it, and could have their triggers and
 * policies.  So it is read and written only as that role.
 */
#include "advise/dismissals.h"

#include "catalog/namespace.h"
#include "catalog/pg_database.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "guard/guard.h"

#define SCHEMA "idxadvise"
#define TABLE "dismissals"

/* Everyone may read it, as they may the definitions of indexes, or their dumps would fail. */
static const char create_sql[] =
	"CREATE SCHEMA IF NOT EXISTS " SCHEMA ";"
	"CREATE TABLE " SCHEMA "." TABLE " (ddl text PRIMARY KEY, table_schema text NOT NULL,"
	" table_name text NOT NULL, reason text, role text NOT NULL, time timestamptz NOT NULL);"
	"COMMENT ON TABLE " SCHEMA "." TABLE " IS 'Written by idx_advice_dismiss()';"
	"GRANT USAGE ON SCHEMA " SCHEMA " TO PUBLIC;"
	"GRANT SELECT ON " SCHEMA "." TABLE " TO PUBLIC";

/* The casts hold the result to its types, whatever the table's owner has done to it. */
static const char read_sql[] =
	"SELECT concat(table_schema), concat(table_name), concat(ddl), reason::text, concat(role),"
	" coalesce(time::timestamptz, '-infinity') FROM " SCHEMA "." TABLE " ORDER BY 1, 2, 3";

static const char save_sql[] =
	"INSERT INTO " SCHEMA "." TABLE " VALUES ($1, $2, $3, $4, $5, now()) ON CONFLICT (ddl)"
	" DO UPDATE SET (reason, role, time) = ROW(excluded.reason, excluded.role, excluded.time)";

static const char delete_sql[] = "DELETE FROM " SCHEMA "." TABLE " WHERE ddl = $1";

#define MAX_VALUES 5

typedef struct TableAccess
{
	const char *sql;
	Oid role;
	const char *values[MAX_VALUES];
	uint64 processed;
	List *dismissals;
} TableAccess;

/* InvalidOid if nothing has ever been dismissed in this database. */
static Oid
table_owner(void)
{
	Oid relid = get_relname_relid(TABLE, get_namespace_oid(SCHEMA, true));

	return GetSysCacheOid1(RELOID, Anum_pg_class_relowner, ObjectIdGetDatum(relid));
}

static Dismissal *
dismissal_of(HeapTuple row, TupleDesc columns)
{
	Dismissal *dismissal = palloc(sizeof(Dismissal));
	bool isnull;

	*dismissal = (Dismissal){SPI_getvalue(row, columns, 1),
							 SPI_getvalue(row, columns, 2),
							 SPI_getvalue(row, columns, 3),
							 SPI_getvalue(row, columns, 4),
							 SPI_getvalue(row, columns, 5),
							 DatumGetTimestampTz(SPI_getbinval(row, columns, 6, &isnull))};
	return dismissal;
}

/* If this fails, the end of its subtransaction restores the role and the settings. */
static void
execute(void *argument)
{
	TableAccess *access = argument;
	MemoryContext callers = CurrentMemoryContext;
	Oid types[MAX_VALUES];
	Datum values[MAX_VALUES];
	char nulls[MAX_VALUES];
	Oid caller;
	int restrictions;

	for (int i = 0; i < MAX_VALUES; i++)
	{
		types[i] = TEXTOID;
		values[i] = access->values[i] ? CStringGetTextDatum(access->values[i]) : 0;
		nulls[i] = access->values[i] ? ' ' : 'n';
	}
	GetUserIdAndSecContext(&caller, &restrictions);

	int level = guard_fix_deparsing();

	guard_become(access->role);
	guard_limit_lock_waits();
	SPI_connect();
	if (SPI_execute_with_args(access->sql, MAX_VALUES, types, values, nulls, false, 0) < 0)
		elog(ERROR, "SPI_execute_with_args failed: %s", access->sql);
	access->processed = SPI_processed;
	MemoryContextSwitchTo(callers);
	for (uint64 i = 0; SPI_tuptable != NULL && i < SPI_processed; i++)
		access->dismissals =
			lappend(access->dismissals, dismissal_of(SPI_tuptable->vals[i], SPI_tuptable->tupdesc));
	SPI_finish();
	AtEOXact_GUC(false, level);
	SetUserIdAndSecContext(caller, restrictions);
}

static TableAccess
run(TableAccess access)
{
	ErrorData *error = OidIsValid(access.role) ? guard_try(execute, &access) : NULL;

	if (error != NULL)
		ReThrowError(error);
	return access;
}

/* In the order of their tables. */
List *
dismissals_read(void)
{
	return run((TableAccess){read_sql, table_owner()}).dismissals;
}

/* The caller has checked that the user owns the index's table.  Its time is not read. */
void
dismissal_save(const Dismissal *dismissal)
{
	if (!OidIsValid(table_owner()))
	{
		if (database_aclcheck(MyDatabaseId, GetUserId(), ACL_CREATE) != ACLCHECK_OK)
			ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
					errmsg("permission denied to create the table " SCHEMA "." TABLE),
					errhint("The first dismissal in a database needs the CREATE privilege on it."));
		run((TableAccess){create_sql, GetUserId()});
	}
	run((TableAccess){
		save_sql,
		table_owner(),
		{dismissal->ddl, dismissal->schema, dismissal->table, dismissal->reason, dismissal->role}});
}

/* False if it was not dismissed. */
bool
dismissal_delete(const char *ddl)
{
	return run((TableAccess){delete_sql, table_owner(), {ddl}}).processed > 0;
}
