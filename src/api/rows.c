/*
 * Starts an SQL function, and writes the rows that it returns.
 *
 * A C entry point carries the release that introduced it in its name, so that a later script
 * can bind the same SQL function to another.
 */
#include "api/rows.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/tuplestore.h"

#include "config/settings.h"
#include "families/citus.h"
#include "guard/guard.h"
#include "observe/hooks.h"
#include "profile/imported.h"
#include "shards/gather.h"
#include "store/evidence.h"
#include "store/file.h"
#include "store/saver.h"
#include "store/segment.h"

/*
 * Call this before reading the store.  It then holds the saved evidence, and all that this
 * connection has seen.
 */
void
api_begin(void)
{
	segment_require();
	saver_start();
	file_load();
	hooks_flush();
	guard_reset_lock_waits();
	imported_refresh();
}

/* What the caller may see of this database, on every node if it is a Citus cluster. */
Evidence
evidence_to_advise_on(void)
{
	api_begin();
	return cluster_evidence(evidence_database(), evidence_horizon(), true);
}

/* A result that leaves those tables out must not pass for one that found nothing in them. */
void
say_not_for_shards(const char *what)
{
	if (all_shards() != NIL)
		ereport(NOTICE, errmsg("%s are not available for tables that have Citus shards", what));
}

/* Starts a materialized result, of a composite type or of one scalar column. */
Rows
rows_begin(FunctionCallInfo fcinfo)
{
	bool composite = get_call_result_type(fcinfo, NULL, NULL) == TYPEFUNC_COMPOSITE;

	InitMaterializedSRF(fcinfo, composite ? 0 : MAT_SRF_USE_EXPECTED_DESC);
	return (Rows){.set = (ReturnSetInfo *) fcinfo->resultinfo};
}

/* A value that is not present is null. */
void
row_add(Rows *rows, Datum value, bool present)
{
	Assert(rows->column < MAX_RESULT_COLUMNS);
	rows->values[rows->column] = value;
	rows->nulls[rows->column++] = !present;
}

void
row_add_text(Rows *rows, const char *text)
{
	row_add(rows, text ? CStringGetTextDatum(text) : 0, text != NULL);
}

void
row_add_int64(Rows *rows, int64 value)
{
	row_add(rows, Int64GetDatum(value), true);
}

Datum
array_of(const Datum *items, int count, Oid type)
{
	int16 length;
	bool by_value;
	char alignment;

	get_typlenbyvalalign(type, &length, &by_value, &alignment);
	return PointerGetDatum(
		construct_array((Datum *) items, count, type, length, by_value, alignment));
}

void
row_add_array(Rows *rows, const Datum *items, int count, Oid type)
{
	row_add(rows, array_of(items, count, type), true);
}

void
row_add_strings(Rows *rows, const Strings *strings)
{
	List *texts = NIL;

	for (int i = 0; i < strings->count; i++)
		texts = lappend(texts, (char *) strings->items[i]);
	row_add_text_list(rows, texts);
}

void
row_add_text_list(Rows *rows, const List *texts)
{
	Datum *items = palloc(sizeof(Datum) * list_length(texts));

	foreach_ptr (const char, text, texts)
		items[foreach_current_index(text)] = CStringGetTextDatum(text);
	row_add_array(rows, items, list_length(texts), TEXTOID);
}

/*
 * Columns are only ever added at the end of a result type.  So a database that
 * still has an older release's script gets the first columns of the row.
 */
void
row_end(Rows *rows)
{
	if (rows->column < rows->set->setDesc->natts)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the function's declared result has more columns than library version %s",
					   IDXADVISE_VERSION),
				errhint("Install the release that the extension was updated to, and reconnect."));
	tuplestore_putvalues(rows->set->setResult, rows->set->setDesc, rows->values, rows->nulls);
	rows->column = 0;
}
