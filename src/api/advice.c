/*
 * The SQL functions that give advice.
 *
 * Each call advises anew from the evidence that the caller may see, and keeps nothing.
 * Columns are added in the order of the result types in the SQL scripts, where new ones go
 * last.
 */
#include "api/rows.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "lib/qunique.h"
#include "utils/timestamp.h"

#include "advise/advise.h"
#include "advise/advising.h"
#include "advise/missing.h"
#include "advise/summary.h"
#include "advise/verdicts.h"
#include "base/scratch.h"
#include "config/settings.h"
#include "describe/deparse.h"
#include "hypothetical/explain.h"
#include "remedies/remedies.h"
#include "report/text.h"
#include "shards/gather.h"
#include "store/visible.h"

SQL_FUNCTION(idx_advice_1_0);
SQL_FUNCTION(idx_advice_why_1_0);
SQL_FUNCTION(idx_advice_remedies_1_1);
SQL_FUNCTION(idx_advice_missing_1_0);
SQL_FUNCTION(idx_advice_for_1_0);
SQL_FUNCTION(idx_advice_explain_1_0);

static Advising *
advise_database(FunctionCallInfo fcinfo)
{
	Limits limits = limits_of(fcinfo);
	Evidence evidence = evidence_to_advise_on();

	return advise(&evidence, limits, false);
}

static int
by_id(const void *a, const void *b)
{
	return COMPARE(DatumGetInt64(*(const Datum *) a), DatumGetInt64(*(const Datum *) b));
}

/* An array of the ids in order, each once: several roles can run one statement. */
static Datum
statement_ids(const List *statements)
{
	Datum *ids = palloc(sizeof(Datum) * list_length(statements));

	foreach_ptr (Statement, statement, statements)
		ids[foreach_current_index(statement)] = Int64GetDatum(statement->statement_id);
	qsort(ids, list_length(statements), sizeof(Datum), by_id);
	return array_of(ids, (int) qunique(ids, list_length(statements), sizeof(Datum), by_id),
					INT8OID);
}

/* The Statement of each StatementInfo. */
static List *
statements_of(const List *infos)
{
	List *statements = NIL;

	foreach_ptr (StatementInfo, info, infos)
		statements = lappend(statements, info->record->statement);
	return statements;
}

static Datum
as_numeric(double value)
{
	return DirectFunctionCall1(float8_numeric, Float8GetDatum(value));
}

/*
 * Adds a row of idx_advice_index for each table that is to get the index.  Unless "measured", the
 * statement was only planned, and counts are null.
 */
static void
add_advice(Rows *rows, const Advice *advice, bool measured)
{
	Target own = {&(Tenant){advice->table->relid, .schema = advice->schema}, advice->bytes,
				  advice->replaces};
	const List *targets = advice->targets != NIL ? advice->targets : list_make1(&own);
	const char *keys = deparse_keys(advice->index.keys, advice->index.nkeys, true);
	Datum speedup = as_numeric(advice->speedup);
	Datum saved_ms = as_numeric(advice->saved_ms);
	Datum ids = statement_ids(statements_of(advice->statements));
	Scratch scratch = scratch_begin();

	foreach_ptr (const Target, target, targets)
	{
		const Tenant *tenant = target->tenant;
		Datum *replaced = palloc(sizeof(Datum) * list_length(target->replaces));

		foreach_oid (oid, target->replaces)
			replaced[foreach_current_index(oid)] = ObjectIdGetDatum(oid);
		row_add(rows, ObjectIdGetDatum(tenant->relid), true);
		row_add_text(rows, keys);
		row_add_text(rows, advice->reason);
		row_add(rows, Int64GetDatum(advice->calls), measured);
		row_add(rows, Int64GetDatum(advice->rows_removed), measured);
		row_add(rows, TimestampTzGetDatum(advice->last_seen), measured);
		row_add(rows, speedup, true);
		row_add(rows, saved_ms, measured);
		row_add_int64(rows, (int64) target->bytes);
		row_add_array(rows, replaced, list_length(target->replaces), REGCLASSOID);
		row_add(rows, BoolGetDatum(advice->ready), true);
		row_add_text(rows, advice->caveat);
		row_add(rows, ids, true);
		row_add_text(rows, target == &own ? advice->ddl
										  : advice_ddl(advice, tenant->schema, tenant->relid));
		row_add_int64(rows, (int64) rint(advice->own_pages));
		row_add_text_list(rows, needed_names(advice, tenant->schema));
		row_add_text(rows, advice->id);
		row_end(rows);
		MemoryContextReset(scratch.memory);
	}
	scratch_end(scratch);
}

static void
return_advice(FunctionCallInfo fcinfo, const Advising *advising)
{
	Rows rows = rows_begin(fcinfo);
	Scratch scratch = scratch_begin();

	foreach_ptr (Advice, advice, advising->advice)
	{
		add_advice(&rows, advice, !advising->estimated);
		MemoryContextReset(scratch.memory);
	}
	scratch_end(scratch);
}

/* An empty result looks like a fault, so a notice says why there is no advice. */
static void
explain_silence(const Advising *advising, const Evidence *evidence)
{
	if (advising->nstatements > 0)
		ereport(NOTICE,
				errmsg_plural("no index to advise for the %d wasteful statement recorded",
							  "no index to advise for the %d wasteful statements recorded",
							  advising->nstatements, advising->nstatements),
				errhint("For the reasons, run: SELECT * FROM idx_advice_why();"));
	else if (evidence->faded)
		ereport(NOTICE, errmsg("no advice: all evidence is older than pg_idxadvise.max_age"),
				errhint("Run the slow statements again, or raise that setting."));
	else if (!setting_enabled)
		ereport(NOTICE, errmsg("no advice: pg_idxadvise.enabled is off"),
				errhint("Turn it on, run the slow statements, and ask again."));
	else
		ereport(
			NOTICE, errmsg("no advice: no wasteful scan has been recorded in this database"),
			sees_every_role() ? 0 : errdetail("%s", ONLY_OWN_STATEMENTS),
			errhint("Run the slow statements in this connection, or call idx_advice_watch() and "
					"reconnect the application. A scan counts if it throws away most of its rows, "
					"and at least pg_idxadvise.min_rows."));
}

Datum
idx_advice_1_0(PG_FUNCTION_ARGS)
{
	Limits limits = limits_of(fcinfo);
	Evidence evidence = evidence_to_advise_on();
	Advising *advising = advise(&evidence, limits, false);

	withdraw_needless_advice(advising);
	return_advice(fcinfo, advising);
	if (advising->advice == NIL)
		explain_silence(advising, &evidence);
	PG_RETURN_VOID();
}

Datum
idx_advice_why_1_0(PG_FUNCTION_ARGS)
{
	Advising *advising = advise_database(fcinfo);
	Rows rows = rows_begin(fcinfo);

	give_verdicts(advising);
	add_remedies(advising);
	for (const StatementInfo *statement = advising->statements;
		 statement < advising->statements + advising->nstatements + advising->nat_risk; statement++)
	{
		if (statement->record->statement->at_risk && statement->verdict != VERDICT_HAS_REMEDY)
			continue;
		row_add_int64(&rows, statement->record->statement->statement_id);
		row_add_text(&rows, statement->record->statement->query);
		row_add_text(&rows, verdict_codes[statement->verdict]);
		row_add_text(&rows, statement->detail);
		row_end(&rows);
	}
	PG_RETURN_VOID();
}

Datum
idx_advice_remedies_1_1(PG_FUNCTION_ARGS)
{
	Evidence evidence = evidence_to_advise_on();
	Advising *advising = advise(&evidence, (Limits){INT_MAX, INFINITY}, false);
	Rows rows = rows_begin(fcinfo);

	say_not_for_shards("remedies");
	add_remedies(advising);
	foreach_ptr (const Remedy, remedy, advising->remedies)
	{
		row_add_text(&rows, remedy->kind);
		row_add(&rows, ObjectIdGetDatum(remedy->table), true);
		row_add(&rows, statement_ids(statements_of(remedy->statements)), true);
		row_add_text(&rows, remedy->reason);
		row_add_text_list(&rows, remedy->commands);
		row_add_text(&rows, remedy->query);
		row_add_text(&rows, remedy->before);
		row_add_text(&rows, remedy->after);
		row_add(&rows, as_numeric(remedy_speedup(remedy)), remedy_speedup(remedy) > 0);
		row_add(&rows, BoolGetDatum(remedy->effect == EFFECT_BLOCKING), true);
		row_end(&rows);
	}
	PG_RETURN_VOID();
}

Datum
idx_advice_missing_1_0(PG_FUNCTION_ARGS)
{
	Rows rows = rows_begin(fcinfo);

	api_begin();

	TimestampTz since = PG_ARGISNULL(0) ? DT_NOBEGIN : PG_GETARG_TIMESTAMPTZ(0);
	Evidence evidence = cluster_evidence(NULL, Max(since, evidence_horizon()), false);

	foreach_ptr (const Missing, missing, find_missing(&evidence))
	{
		const TableNote *table = missing->table;

		row_add_text(&rows, missing->database);
		row_add_text(&rows, quote_table(table->schema, table->name));
		row_add_text(&rows, deparse_keys(missing->index.keys, missing->index.nkeys, true));
		row_add(&rows, statement_ids(missing->statements), true);
		row_add_text(
			&rows, deparse_index(&missing->index, table->schema, table->name, !table->partitioned));
		row_end(&rows);
	}
	PG_RETURN_VOID();
}

Datum
idx_advice_for_1_0(PG_FUNCTION_ARGS)
{
	const char *query = statement_argument(fcinfo, "query");

	api_begin();
	cluster_profiles();

	Advising *advising = advise_query(query);

	return_advice(fcinfo, advising);
	if (advising->advice != NIL)
		PG_RETURN_VOID();
	give_verdicts(advising);
	ereport(NOTICE, errmsg("no index to advise: %s",
						   advising->nstatements > 0
							   ? advising->statements[0].detail
							   : "the planner expects no scan to throw away most of many rows"));
	PG_RETURN_VOID();
}

Datum
idx_advice_explain_1_0(PG_FUNCTION_ARGS)
{
	const char *ddl = statement_argument(fcinfo, "ddl");
	Evidence evidence = evidence_to_advise_on();
	List *results = what_if(&evidence, ddl);
	Rows rows = rows_begin(fcinfo);

	foreach_ptr (const WhatIf, result, results)
	{
		bool planned = result->failure == NULL;

		row_add_int64(&rows, result->statement->statement_id);
		row_add_text(&rows, result->statement->query);
		row_add(&rows, BoolGetDatum(result->index_used), planned);
		row_add(&rows, Float8GetDatum(rint(100 * result->before.cost) / 100), planned);
		row_add(&rows, Float8GetDatum(rint(100 * result->after.cost) / 100), planned);
		row_add_text(&rows,
					 planned ? result->before.plan : psprintf("not planned: %s", result->failure));
		row_add_text(&rows, planned ? result->after.plan : NULL);
		row_end(&rows);
	}
	if (results == NIL)
		ereport(NOTICE, errmsg("no recorded statement wasted rows of that table"),
				errhint("Run the slow statements first, or pass one to idx_advice_for()."));
	PG_RETURN_VOID();
}
