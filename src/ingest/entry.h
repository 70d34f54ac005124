/* An entry of a workload: a row of pg_stat_statements, or an execution from a log. */
#ifndef IDXADVISE_INGEST_ENTRY_H
#define IDXADVISE_INGEST_ENTRY_H

#include "ingest/printed_plan.h"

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

#endif
