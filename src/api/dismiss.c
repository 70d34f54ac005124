/* The SQL functions that dismiss an index, list the dismissed ones, and take a dismissal back. */
#include "api/rows.h"

#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "advise/dismissals.h"
#include "describe/deparse.h"
#include "guard/guard.h"
#include "rollout/wanted.h"

SQL_FUNCTION(idx_advice_dismiss_1_1);
SQL_FUNCTION(idx_advice_undismiss_1_1);
SQL_FUNCTION(idx_advice_dismissals_1_1);

/* Of the first argument.  Only who could build the index may decide against it. */
static Dismissal
dismissal_of_argument(FunctionCallInfo fcinfo)
{
	Wanted wanted = wanted_index(statement_argument(fcinfo, "ddl"), true);
	Oid root = whole_of(wanted.relid);
	Dismissal dismissal = {.schema = get_namespace_name(get_rel_namespace(root)),
						   .table = get_rel_name(root),
						   .role = GetUserNameFromId(GetUserId(), false)};

	if (root != wanted.relid)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("ddl is for \"%s\", which is a partition", get_rel_name(wanted.relid)),
				errhint("Name the partitioned table %s, as the advice does.",
						quote_name(dismissal.schema, dismissal.table)));
	dismissal.ddl =
		psprintf("CREATE INDEX ON %s %s%s", quote_name(dismissal.schema, dismissal.table),
				 wanted.columns, wanted.where);
	guard_reset_lock_waits();
	return dismissal;
}

Datum
idx_advice_dismiss_1_1(PG_FUNCTION_ARGS)
{
	Dismissal dismissal = dismissal_of_argument(fcinfo);

	dismissal.reason = PG_ARGISNULL(1) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(1));
	dismissal_save(&dismissal);
	PG_RETURN_VOID();
}

Datum
idx_advice_undismiss_1_1(PG_FUNCTION_ARGS)
{
	Dismissal dismissal = dismissal_of_argument(fcinfo);

	if (!dismissal_delete(dismissal.ddl))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("this index is not dismissed: %s", dismissal.ddl),
				errhint("For those that are, run: SELECT * FROM idx_advice_dismissals();"));
	PG_RETURN_VOID();
}

Datum
idx_advice_dismissals_1_1(PG_FUNCTION_ARGS)
{
	Rows rows = rows_begin(fcinfo);

	guard_reset_lock_waits();
	foreach_ptr (const Dismissal, dismissal, dismissals_read())
	{
		row_add_text(&rows, quote_table(dismissal->schema, dismissal->table));
		row_add_text(&rows, dismissal->ddl);
		row_add_text(&rows, dismissal->reason);
		row_add_text(&rows, dismissal->role);
		row_add(&rows, TimestampTzGetDatum(dismissal->time), true);
		row_end(&rows);
	}
	PG_RETURN_VOID();
}
