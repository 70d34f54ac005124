/* The rows of idx_advice_outcomes(). */
#include "api/rows.h"

#include "utils/timestamp.h"

#include "describe/deparse.h"
#include "describe/indexes.h"
#include "outcomes/outcomes.h"
#include "rollout/steps.h"

SQL_FUNCTION(idx_advice_outcomes_1_1);

static void
add_outcome(Rows *rows, const IndexOutcome *index, const StatementOutcome *statement)
{
	Traffic before = traffic_per_call(statement->before);
	Traffic after = traffic_per_call(statement->after);
	bool ran = statement->status != TRAFFIC_NOT_RUN;

	row_add_text(rows, quote_table(index->schema, index->table));
	row_add_text(rows, quote_table(index->schema, index->name));
	row_add_int64(rows, statement->statement_id);
	row_add_text(rows, traffic_change_names[statement->status]);
	row_add(rows, BoolGetDatum(statement->index_used), true);
	row_add_int64(rows, (int64) statement->before.calls);
	row_add_int64(rows, (int64) statement->after.calls);
	row_add(rows, Float8GetDatum(before.pages), true);
	row_add(rows, Float8GetDatum(after.pages), ran);
	row_add(rows, Float8GetDatum(before.ms), true);
	row_add(rows, Float8GetDatum(after.ms), ran);
	row_add(rows, Float8GetDatum(statement->pages_saved), true);
	row_add(rows, Float8GetDatum(statement->ms_saved), true);
	row_add_text(rows, traffic_change_names[index->status]);
	row_add_text(rows, index_state_names[index->state]);
	row_add(rows, TimestampTzGetDatum(index->first_seen), index->first_seen != 0);
	row_add(rows, ObjectIdGetDatum(index->indexid), OidIsValid(index->indexid));
	row_add_text(rows, index->ddl);
	row_add_text(rows, index_is_required(index->indexid) ? NULL : step_drop(index->indexid));
	row_add_text(rows, statement->query);
	row_end(rows);
}

Datum
idx_advice_outcomes_1_1(PG_FUNCTION_ARGS)
{
	Rows rows = rows_begin(fcinfo);

	api_begin();
	say_not_for_shards("outcomes");
	foreach_ptr (IndexOutcome, outcome, index_outcomes())
		foreach_ptr (const StatementOutcome, statement, outcome->statements)
			add_outcome(&rows, outcome, statement);
	PG_RETURN_VOID();
}
