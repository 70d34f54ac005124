/*
 * Calls this extension's functions on the workers of a Citus cluster.
 *
 * Citus's run_command_on_workers() makes the connections, as the current role, so each worker
 * applies its own rules of who may see and call what.  Every call is a transaction of its own
 * there.  A worker that does not answer is an error: a part must never pass for the whole.
 */
#include "families/citus_workers.h"

#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/guc.h"

#include "config/settings.h"
#include "guard/guard.h"

/* It also runs on the workers, under whatever search path the role has there. */
#define INSTALLED_SQL(columns)                                                                     \
	"SELECT " columns " FROM pg_catalog.pg_extension, pg_catalog.pg_namespace n"                   \
	" WHERE extname OPERATOR(pg_catalog.=) '" LIBRARY_NAME "'"                                     \
	" AND n.oid OPERATOR(pg_catalog.=) extnamespace"
#define INSTALLATION "pg_catalog.concat('version ', extversion, ' in schema ', nspname)"

#define WORKERS_SQL                                                                                \
	"SELECT nodename || ':' || nodeport, success, result FROM run_command_on_workers(%s)"

/* Citus passes over the first kind, and the second would not know its shards for what they are. */
#define UNFIT_SQL                                                                                  \
	"SELECT nodename || ':' || nodeport,"                                                          \
	" CASE WHEN isactive THEN 'it does not have Citus''s metadata' ELSE 'it is not active' END"    \
	" FROM pg_dist_node WHERE groupid <> 0 AND noderole = 'primary'"                               \
	" AND NOT (isactive AND hasmetadata) ORDER BY 1"

/* One value of a query's result, as text. */
typedef char *ResultText;

typedef struct Selecting
{
	const char *sql;
	List *rows;
} Selecting;

static void
run_query(void *argument)
{
	Selecting *selecting = argument;
	MemoryContext callers = CurrentMemoryContext;

	guard_fix_deparsing();
	SPI_connect();
	if (SPI_execute(selecting->sql, false, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not run: %s", selecting->sql);
	MemoryContextSwitchTo(callers);
	for (uint64 r = 0; r < SPI_processed; r++)
	{
		ResultText *row = palloc(sizeof(ResultText) * SPI_tuptable->tupdesc->natts);

		for (int c = 0; c < SPI_tuptable->tupdesc->natts; c++)
			row[c] = SPI_getvalue(SPI_tuptable->vals[r], SPI_tuptable->tupdesc, c + 1);
		selecting->rows = lappend(selecting->rows, row);
	}
	SPI_finish();
}

/* Each row is an array of ResultText.  The query is guarded work only so that it is no evidence. */
static List *
select_rows(const char *sql)
{
	Selecting selecting = {sql};
	ErrorData *error = guard_try_and_undo(run_query, &selecting);

	if (error != NULL)
		ReThrowError(error);
	return selecting.rows;
}

static List *
run_on_workers(const char *command)
{
	List *replies = NIL;

	foreach_ptr (ResultText, row, select_rows(psprintf(WORKERS_SQL, quote_literal_cstr(command))))
	{
		WorkerReply *reply = palloc(sizeof(WorkerReply));

		*reply = (WorkerReply){row[0], row[2] != NULL ? row[2] : ""};
		if (strcmp(row[1], "t") != 0)
			ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
					errmsg("Citus worker %s did not answer: %s", reply->worker, reply->text),
					errhint("Ask again when every worker does."));
		replies = lappend(replies, reply);
	}
	return replies;
}

/* Is this a coordinator?  Until the extension is updated from 1.0, each node stands alone. */
bool
speaks_for_workers(void)
{
	return citus_node() == CITUS_COORDINATOR &&
		   select_rows(INSTALLED_SQL("1") " AND extversion <> '1.0'") != NIL;
}

/*
 * Returns a WorkerReply from each.  The caller gives the arguments their exact types, and leaves
 * out the schema, which is added here.  On a worker without the extension anyone's function could
 * have that name, so that is ruled out first.
 */
List *
call_on_workers(const char *call)
{
	List *installed = select_rows(INSTALLED_SQL(INSTALLATION ", nspname"));

	if (installed == NIL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("extension \"" LIBRARY_NAME "\" has just been dropped"));

	const ResultText *here = linitial(installed);

	foreach_ptr (ResultText, row, select_rows(UNFIT_SQL))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("Citus worker %s cannot be asked: %s", row[0], row[1]),
				errhint("Activate it with citus_activate_node(), or remove it from the cluster."));
	foreach_ptr (const WorkerReply, reply, run_on_workers(INSTALLED_SQL(INSTALLATION)))
		if (strcmp(reply->text, here[0]) != 0)
			ereport(
				ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("Citus worker %s does not have " LIBRARY_NAME " %s", reply->worker, here[0]),
				*reply->text != '\0' ? errdetail("It has %s.", reply->text) : 0,
				errhint("Install the same release on every node. Then create or update the "
						"extension on the coordinator, after Citus's own."));
	return run_on_workers(psprintf("SELECT %s.%s", quote_identifier(here[1]), call));
}

/* The replies of idx_advice_shards(), from every worker that may hold a shard. */
List *
ask_about_shards(const char *subject)
{
	return call_on_workers(
		psprintf("idx_advice_shards(%s::pg_catalog.text)", quote_literal_cstr(subject)));
}

/*
 * Citus would copy an ALTER ROLE or ALTER DATABASE to the workers, and refuses one that is run
 * there.  This holds until AtEOXact_GUC is given the result.
 */
int
keep_ddl_local(void)
{
	int level = NewGUCNestLevel();

	if (citus_node() != CITUS_ABSENT)
		guard_set("citus.enable_ddl_propagation", "off");
	return level;
}
