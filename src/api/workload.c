/* The SQL function that takes in a workload from a server that lacks the extension. */
#include "api/rows.h"

#include "ingest/workload.h"
#include "store/fields.h"

SQL_FUNCTION(idx_advice_import_workload_1_1);

Datum
idx_advice_import_workload_1_1(PG_FUNCTION_ARGS)
{
	Jsonb *workload = DatumGetJsonbP(required_argument(
		fcinfo, 0, "workload", "Give a JSON array with an object for each statement."));

	api_begin();

	WorkloadEntry *entries;
	int count = entries_read(workload, &entries);
	Rows rows = rows_begin(fcinfo);

	workload_import(entries, count);
	for (int e = 0; e < count; e++)
	{
		row_add(&rows, Int32GetDatum(e + 1), true);
		row_add_text(&rows, entries[e].recorded ? origin_names[entries[e].origin] : NULL);
		row_add_text(&rows, entries[e].recorded ? NULL : entries[e].problem);
		row_end(&rows);
	}
	PG_RETURN_VOID();
}
