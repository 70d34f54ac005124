/* An entry of a workload: a row of pg_stat_statements, or an execution from a log. */
#ifndef IDXADVISE_INGEST_ENTRY_H
#define IDXADVISE_INGEST_ENTRY_H

#include "compat.h"

#include "utils/jsonb.h"

#include "evidence/record.h"

/* A node of a plan as EXPLAIN printed it.  Its rows are those of an average loop. */
typedef struct PrintedNode
{
	const char *type;
	const char *relationship;
	bool parallel_aware;
	const char *relation;
	const char *schema;
	const char *alias;
	const char *index;
	const char *filter;
	const char *index_condition;
	const char *recheck_condition;
	double plan_rows;
	double rows;
	double loops;
	double removed_by_filter;
	double removed_by_recheck;
	double blocks_hit; /* these two are totals, with those of the nodes below */
	double blocks_read;
	int nchildren;
	struct PrintedNode *children;
} PrintedNode;

/* Totals over all calls. */
typedef struct StatementCounters
{
	double calls;
	double total_ms;
	double blocks;
	double rows;
} StatementCounters;

typedef struct WorkloadEntry
{
	const char *query;
	const char *role;
	const char *search_path;
	int64 queryid;
	double since; /* these two are Unix times, or 0 if they are not known */
	double until;
	StatementCounters *counters; /* NULL for an entry from a log */
	StatementCounters *before;   /* earlier counters, which those above then follow; or NULL */
	Strings new_indexes;         /* built since then, by their qualified names */
	Strings parameters;
	double calls;
	double total_ms;
	PrintedNode *plan;

	/* What came of it */
	bool recorded;
	Origin origin;
	const char *problem;
} WorkloadEntry;

extern int entries_read(Jsonb *workload, WorkloadEntry **entries);
extern void entry_set_period(const WorkloadEntry *entry, Record *record);
extern PrintedNode *printed_plan_of(QueryDesc *query);
extern List *printed_nodes(const PrintedNode *top);

/* Was the plan printed with the counts of a run? */
static inline bool
is_measured(const PrintedNode *plan)
{
	return plan != NULL && plan->loops > 0;
}

#endif
