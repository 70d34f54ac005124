/* Reads the entries of a workload from JSON: see docs/snapshot-format.md. */
#include "ingest/entry.h"

#include "access/xact.h"
#include "utils/timestamp.h"

/* The protocol's limit. */
#define MAX_PARAMETERS PG_UINT16_MAX

/* One for each partition of a large table. */
#define MAX_NEW_INDEXES 100000

/* clang-format off */
static const Field counter_fields[] = {
	FIELD("calls", StatementCounters, calls, FIELD_REAL, .required = true),
	FIELD("total_ms", StatementCounters, total_ms, FIELD_REAL),
	FIELD("blocks", StatementCounters, blocks, FIELD_REAL, .required = true),
	FIELD("rows", StatementCounters, rows, FIELD_REAL),
	{0}};

static const Field entry_fields[] = {
	FIELD("query", WorkloadEntry, query, FIELD_TEXT, .required = true),
	FIELD("role", WorkloadEntry, role, FIELD_NAME, .required = true),
	FIELD("search_path", WorkloadEntry, search_path, FIELD_TEXT),
	FIELD("queryid", WorkloadEntry, queryid, FIELD_BITS),
	FIELD("since", WorkloadEntry, since, FIELD_REAL),
	FIELD("until", WorkloadEntry, until, FIELD_REAL),
	FIELD("counters", WorkloadEntry, counters, FIELD_OBJECT, .fields = counter_fields, .size = sizeof(StatementCounters)),
	FIELD("before", WorkloadEntry, before, FIELD_OBJECT, .fields = counter_fields, .size = sizeof(StatementCounters)),
	FIELD("new_indexes", WorkloadEntry, new_indexes, FIELD_STRINGS, .limit = MAX_NEW_INDEXES),
	FIELD("parameters", WorkloadEntry, parameters, FIELD_VALUES, .limit = MAX_PARAMETERS),
	FIELD("calls", WorkloadEntry, calls, FIELD_REAL),
	FIELD("total_ms", WorkloadEntry, total_ms, FIELD_REAL),
	FIELD("plan", WorkloadEntry, plan, FIELD_OBJECT, .fields = printed_node_fields, .size = sizeof(PrintedNode)),
	{0}};
/* clang-format on */

/* Returns how many there are.  Raises an error that names the entry if one is malformed. */
int
entries_read(Jsonb *workload, WorkloadEntry **entries)
{
	if (!JB_ROOT_IS_ARRAY(workload) || JB_ROOT_IS_SCALAR(workload))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("workload is not an array"),
				errhint("Give a JSON array with an object for each statement."));

	int count = (int) JB_ROOT_COUNT(workload);

	*entries = NEW_ARRAY(WorkloadEntry, count);
	for (int i = 0; i < count; i++)
	{
		WorkloadEntry *entry = &(*entries)[i];

		format_read_object(getIthJsonbValueFromContainer(&workload->root, i), entry_fields, entry,
						   psprintf("workload entry %d", i + 1));
		if (entry->counters != NULL)
		{
			entry->calls = entry->counters->calls;
			entry->total_ms = entry->counters->total_ms;
		}
		else
			entry->before = NULL;
		entry->calls = Max(entry->calls, 1);
	}
	return count;
}

static TimestampTz
time_or(double unix_time, TimestampTz latest)
{
	return unix_time > 0
			   ? Min(Max(time_t_to_timestamptz((pg_time_t) Min(unix_time, PG_UINT32_MAX)), 1),
					 latest)
			   : latest;
}

/* Sets when the entry was first and last seen.  Neither is later than this transaction's start. */
void
entry_set_period(const WorkloadEntry *entry, Record *record)
{
	record->last_seen = time_or(entry->until, GetCurrentTransactionStartTimestamp());
	record->first_seen = time_or(entry->since, record->last_seen);
}
