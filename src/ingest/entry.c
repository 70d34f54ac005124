/* Reads the entries of a workload, and printed plans, from JSON: see docs/snapshot-format.md. */
#include "ingest/entry.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/fmgrprotos.h"
#include "utils/timestamp.h"

#include "store/format_read.h"

/* The protocol's limit. */
#define MAX_PARAMETERS PG_UINT16_MAX

/* One child for each partition of a large table. */
#define MAX_CHILDREN 100000

/* clang-format off */
static const Field node_fields[] = {
	FIELD("Node Type", PrintedNode, type, FIELD_TEXT, .required = true),
	FIELD("Parent Relationship", PrintedNode, relationship, FIELD_TEXT),
	FIELD("Parallel Aware", PrintedNode, parallel_aware, FIELD_BOOL),
	FIELD("Relation Name", PrintedNode, relation, FIELD_TEXT),
	FIELD("Schema", PrintedNode, schema, FIELD_TEXT),
	FIELD("Alias", PrintedNode, alias, FIELD_TEXT),
	FIELD("Index Name", PrintedNode, index, FIELD_TEXT),
	FIELD("Filter", PrintedNode, filter, FIELD_TEXT),
	FIELD("Index Cond", PrintedNode, index_condition, FIELD_TEXT),
	FIELD("Recheck Cond", PrintedNode, recheck_condition, FIELD_TEXT),
	FIELD("Plan Rows", PrintedNode, plan_rows, FIELD_REAL),
	FIELD("Actual Rows", PrintedNode, rows, FIELD_REAL),
	FIELD("Actual Loops", PrintedNode, loops, FIELD_REAL),
	FIELD("Rows Removed by Filter", PrintedNode, removed_by_filter, FIELD_REAL),
	FIELD("Rows Removed by Index Recheck", PrintedNode, removed_by_recheck, FIELD_REAL),
	FIELD("Shared Hit Blocks", PrintedNode, blocks_hit, FIELD_REAL),
	FIELD("Shared Read Blocks", PrintedNode, blocks_read, FIELD_REAL),
	ARRAY("Plans", PrintedNode, children, PrintedNode, node_fields, MAX_CHILDREN),
	{0}};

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
	FIELD("new_indexes", WorkloadEntry, new_indexes, FIELD_STRINGS, .limit = MAX_CHILDREN),
	FIELD("parameters", WorkloadEntry, parameters, FIELD_VALUES, .limit = MAX_PARAMETERS),
	FIELD("calls", WorkloadEntry, calls, FIELD_REAL),
	FIELD("total_ms", WorkloadEntry, total_ms, FIELD_REAL),
	FIELD("plan", WorkloadEntry, plan, FIELD_OBJECT, .fields = node_fields, .size = sizeof(PrintedNode)),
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

/* Our own plan in the form of a logged one, so that the two can be compared. */
PrintedNode *
printed_plan_of(QueryDesc *query)
{
	ExplainState *state = NewExplainState();
	PrintedNode *plan = NEW_ARRAY(PrintedNode, 1);
	JsonbValue top;

	state->format = EXPLAIN_FORMAT_JSON;
	state->costs = false;
	ExplainBeginOutput(state);
	ExplainOpenGroup("Query", NULL, true, state);
	ExplainPrintPlan(state, query);
	ExplainCloseGroup("Query", NULL, true, state);
	ExplainEndOutput(state);

	Jsonb *json = DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(state->str->data)));

	if (!getKeyJsonValueFromContainer(
			getIthJsonbValueFromContainer(&json->root, 0)->val.binary.data, "Plan", strlen("Plan"),
			&top))
		elog(ERROR, "EXPLAIN printed no plan");
	format_read_object(&top, node_fields, plan, "the plan");
	return plan;
}

static List *
add_nodes(List *nodes, const PrintedNode *node)
{
	check_stack_depth();
	nodes = lappend(nodes, (PrintedNode *) node);
	for (int c = 0; c < node->nchildren; c++)
		nodes = add_nodes(nodes, &node->children[c]);
	return nodes;
}

/* All the nodes, in the order in which EXPLAIN prints them.  The plan may be NULL. */
List *
printed_nodes(const PrintedNode *top)
{
	return top != NULL ? add_nodes(NIL, top) : NIL;
}
