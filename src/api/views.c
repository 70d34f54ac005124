/*
 * The rows of the three views.
 *
 * They read the store and plan nothing, so they are cheap enough for monitoring to poll.
 */
#include "api/rows.h"

#include "miscadmin.h"
#include "storage/procarray.h"
#include "utils/timestamp.h"

#include "advise/labels.h"
#include "config/settings.h"
#include "config/watch.h"
#include "describe/deparse.h"
#include "observe/hooks.h"
#include "shards/gather.h"
#include "store/evidence.h"
#include "store/saver.h"
#include "store/segment.h"

SQL_FUNCTION(idx_advice_scans_1_0);
SQL_FUNCTION(idx_advice_statements_1_0);
SQL_FUNCTION(idx_advice_info_1_0);

static void
add_scans(Rows *rows, const Record *record)
{
	const Statement *statement = record->statement;

	for (const TableScan *scan = statement->scans; scan < statement->scans + statement->nscans;
		 scan++)
	{
		row_add_int64(rows, statement->statement_id);
		row_add_text(rows, quote_table(scan->schema, scan->table));
		row_add_text(rows, scan_type_name(scan->type));
		row_add_text(rows, scan->index_name);
		row_add_text(rows, deparse_quals(scan));
		row_add_text(rows,
					 scan->norder > 0 ? deparse_keys(scan->order, scan->norder, false) : NULL);
		row_add_int64(rows, scan->counts.loops);
		row_add_int64(rows, scan->counts.rows_kept);
		row_add_int64(rows, scan_rows_removed(scan));
		row_add_int64(rows, scan->counts.pages);
		row_end(rows);
	}
}

static void
add_statement(Rows *rows, const Record *record)
{
	const Statement *statement = record->statement;

	row_add_int64(rows, statement->statement_id);
	row_add_text(rows, statement->query);
	row_add(rows, Int64GetDatum(statement->queryid), statement->queryid != 0);
	row_add_text(rows, statement->role);
	row_add_int64(rows, record->calls);
	row_add_int64(rows, statement->cancelled);
	row_add(rows, Float8GetDatum((double) statement->microseconds / 1000), true);
	row_add_int64(rows, statement->pages);
	row_add(rows, TimestampTzGetDatum(record->first_seen), true);
	row_add(rows, TimestampTzGetDatum(record->last_seen), true);
	row_add_text(rows, statement->parent);
	row_add_strings(rows, &statement->callers);
	row_end(rows);
}

static Datum
each_statement(FunctionCallInfo fcinfo, void (*add)(Rows *, const Record *))
{
	Rows rows = rows_begin(fcinfo);

	api_begin();

	Evidence evidence = cluster_evidence(evidence_database(), DT_NOBEGIN, false);

	for (int i = 0; i < evidence.nstatements; i++)
		add(&rows, &evidence.statements[i]);
	PG_RETURN_VOID();
}

Datum
idx_advice_scans_1_0(PG_FUNCTION_ARGS)
{
	return each_statement(fcinfo, add_scans);
}

Datum
idx_advice_statements_1_0(PG_FUNCTION_ARGS)
{
	return each_statement(fcinfo, add_statement);
}

Datum
idx_advice_info_1_0(PG_FUNCTION_ARGS)
{
	Rows rows = rows_begin(fcinfo);

	api_begin();

	Watched watched = who_is_watched();
	StoreState store = store_state();
	int attached = segment_connections(MyDatabaseId);

	row_add_text(&rows, IDXADVISE_VERSION);
	row_add_text(&rows, hooks_loaded_by);
	row_add(&rows, BoolGetDatum(setting_enabled), true);
	row_add(&rows, BoolGetDatum(watched.database), true);
	row_add_strings(&rows, &watched.roles);
	row_add_strings(&rows, &watched.excepted_roles);
	row_add(&rows, Int32GetDatum(attached), true);
	row_add(
		&rows,
		Int32GetDatum(watched.everyone ? 0 : Max(CountDBConnections(MyDatabaseId) - attached, 0)),
		true);
	row_add_int64(&rows, store.statements_seen);
	row_add_int64(&rows, store.entries);
	row_add_int64(&rows, store.evictions);
	row_add_int64(&rows, store.used_bytes);
	row_add_int64(&rows, store.bytes);
	row_add_text(&rows, saver_status());
	row_add(&rows, TimestampTzGetDatum(store.since), true);
	row_add_int64(&rows, store.statements_checked);
	row_end(&rows);
	PG_RETURN_VOID();
}
