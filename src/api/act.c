/*
 * The SQL functions that act on advice: proofs, rollouts and drops.
 *
 * They only read arguments and write rows.  None leaves a change behind: a proof rolls back,
 * and the others return statements for the caller to run.
 */
#include "api/rows.h"

#include <math.h>

#include "utils/fmgrprotos.h"
#include "utils/timestamp.h"

#include "drops/answers.h"
#include "profile/imported.h"
#include "prove/prove.h"
#include "report/drop_document.h"
#include "rollout/rollout.h"
#include "search/index_cost.h"
#include "store/evidence.h"
#include "store/visible.h"

SQL_FUNCTION(idx_advice_prove_1_0);
SQL_FUNCTION(idx_advice_prove_set_1_1);
SQL_FUNCTION(idx_advice_rollout_1_0);
SQL_FUNCTION(idx_advice_tenant_rollout_1_1);
SQL_FUNCTION(idx_advice_drops_1_0);
SQL_FUNCTION(idx_advice_drop_report_1_1);

/* Adds the time in milliseconds, rounded to the microsecond. */
static void
add_time(Rows *rows, const Measurement *measurement)
{
	row_add(rows, Float8GetDatum(rint(1000 * measurement->ms) / 1000), measurement->measured);
}

static void
add_trial(Rows *rows, const char *ddl, const Proof *proof, const ProofTrial *trial)
{
	row_add_int64(rows, trial->record->statement->statement_id);
	row_add_text(rows, trial_status_names[trial->status]);
	row_add(rows, BoolGetDatum(trial->index_used), trial->after.measured);
	row_add(rows, Int64GetDatum(trial->before.pages), trial->before.measured);
	row_add(rows, Int64GetDatum(trial->after.pages), trial->after.measured);
	add_time(rows, &trial->before);
	add_time(rows, &trial->after);
	row_add(rows, Int64GetDatum(proof->index_bytes), proof->index_bytes > 0);
	row_add_text(rows, trial->detail);
	row_add_text(rows, trial->record->statement->query);
	row_add_text(rows, ddl);
	row_add_text(rows, proof_verdict_names[proof->verdict]);
	row_end(rows);
}

/*
 * Proves the indexes together.  Callers of release 1.0 expect the statements that wasted rows of
 * the table, so unless "all" is set, another has a row only if the index changes it.
 */
static void
return_proofs(FunctionCallInfo fcinfo, const List *ddls, bool all)
{
	bool writes = DatumGetBool(required_argument(
		fcinfo, 1, "writes", "Give true to replay statements that write, or leave it out."));

	api_begin();

	Evidence evidence = visible_evidence(evidence_database(), DT_NOBEGIN);
	const Proof *proof = prove(&evidence, ddls, writes);
	Rows rows = rows_begin(fcinfo);

	foreach_ptr (const char, ddl, ddls)
	{
		List *wasteful = all ? NIL : statements_on_table(&evidence, proof->table);

		foreach_ptr (const ProofTrial, trial, proof->trials)
			if (all || list_member_ptr(wasteful, trial->record) || trial->status == TRIAL_FASTER ||
				trial_shows_harm(trial))
				add_trial(&rows, ddl, proof, trial);
		if (all ? proof->trials == NIL : tuplestore_tuple_count(rows.set->setResult) == 0)
			ereport(
				NOTICE,
				all ? errmsg("nothing to prove: no recorded statement reads the table of %s", ddl)
					: errmsg("nothing to prove: no recorded statement wasted rows of that table"),
				errhint("Run the slow statements first, or import their evidence."));
		proof++;
	}
}

Datum
idx_advice_prove_1_0(PG_FUNCTION_ARGS)
{
	return_proofs(fcinfo, list_make1(statement_argument(fcinfo, "ddl")), false);
	PG_RETURN_VOID();
}

Datum
idx_advice_prove_set_1_1(PG_FUNCTION_ARGS)
{
	required_argument(fcinfo, 0, "ddl", "Give an array of CREATE INDEX statements.");
	return_proofs(fcinfo, text_list(fcinfo, 0), true);
	PG_RETURN_VOID();
}

static void
return_steps(FunctionCallInfo fcinfo, List *(*plan)(const char *ddl, int batches))
{
	const char *ddl = statement_argument(fcinfo, "ddl");

	if (PG_ARGISNULL(1) || PG_GETARG_INT32(1) < 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("batches must be at least 1"),
				errhint("Give the number of sittings to spread the builds over, or leave it out."));

	List *steps = plan(ddl, PG_GETARG_INT32(1));
	Rows rows = rows_begin(fcinfo);

	foreach_ptr (const Step, step, steps)
	{
		row_add(&rows, Int32GetDatum(step->batch), true);
		row_add(&rows, Int32GetDatum(foreach_current_index(step) + 1), true);
		row_add_text(&rows, step->sql);
		row_add_text(&rows, step->action);
		row_add(&rows, ObjectIdGetDatum(step->table), OidIsValid(step->table));
		row_add_text(&rows, step->index);
		row_add_text(&rows, step->undo);
		row_add_text_list(&rows, step->rerun);
		row_end(&rows);
	}
}

Datum
idx_advice_rollout_1_0(PG_FUNCTION_ARGS)
{
	return_steps(fcinfo, rollout_steps);
	PG_RETURN_VOID();
}

Datum
idx_advice_tenant_rollout_1_1(PG_FUNCTION_ARGS)
{
	return_steps(fcinfo, tenant_rollout_steps);
	PG_RETURN_VOID();
}

/* Rows have no place for the report's remarks, so they become messages. */
static void
raise_messages(const DropReport *report)
{
	if (report->notice != NULL)
		ereport(NOTICE, errmsg("%s", report->notice),
				report->waiting != NIL
					? errhint("pg_idxadvise.unused_after sets the time of observation.")
					: 0);
	foreach_ptr (const char, text, report->warnings)
		ereport(WARNING,
				errmsg("an index that is unused here may be in use on another node: %s", text),
				errhint("Drop it only if idx_advice_drops() lists it on every node."));
}

/* Imported profiles have no counts of index scans. */
static void
say_that_drops_are_local(void)
{
	imported_refresh();
	if (imported_source() != NULL)
		ereport(NOTICE, errmsg("advice to drop indexes goes by this copy's own counters and sizes, "
							   "not by those of %s",
							   imported_source_name()));
}

Datum
idx_advice_drops_1_0(PG_FUNCTION_ARGS)
{
	say_that_drops_are_local();

	DropReport report = drop_report(NIL);
	Rows rows = rows_begin(fcinfo);

	raise_messages(&report);
	foreach_ptr (const Drop, drop, report.drops)
	{
		row_add(&rows, ObjectIdGetDatum(drop->table), true);
		row_add(&rows, ObjectIdGetDatum(drop->index), true);
		row_add_text(&rows, drop->reason);
		row_add_int64(&rows, drop->bytes);
		row_add(&rows, TimestampTzGetDatum(drop->unused_since), drop->unused_since != 0);
		row_add_text(&rows, drop->ddl);
		row_add_text(&rows, drop->restore_ddl);
		row_add(&rows, ObjectIdGetDatum(drop->covered_by), OidIsValid(drop->covered_by));
		row_add_text_list(&rows, drop->restore_steps);
		row_end(&rows);
	}
	PG_RETURN_VOID();
}

Datum
idx_advice_drop_report_1_1(PG_FUNCTION_ARGS)
{
	say_that_drops_are_local();

	DropReport report =
		drop_report(PG_ARGISNULL(0) ? NIL : answers_from_json(PG_GETARG_JSONB_P(0)));

	return DirectFunctionCall1(jsonb_in, CStringGetDatum(drop_document(&report)));
}
