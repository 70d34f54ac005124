/* Plans one statement of a workload in several ways, and keeps the one that fits best. */
#ifndef IDXADVISE_INGEST_TRIAL_H
#define IDXADVISE_INGEST_TRIAL_H

#include "ingest/counts.h"

/* One statement of an entry, and what came of planning it. */
typedef struct Ingestion
{
	const WorkloadEntry *entry;
	const char *text;
	const char *typed; /* the same, with any declared types of its parameters */
	const char *role;
	CallTotals measured; /* of an average call, by pg_stat_statements */

	const char *problem;
	bool fits;     /* its plan agrees with what was measured */
	double pages;  /* of one call */
	Record record; /* a call for each plan that it may have had; no statement if not worth one */
	Measure
		*measure; /* the tables and indexes of its plan, if the entry has counters from before */
	List *writes; /* TableNote, each with one row written */
} Ingestion;

extern void ingest_statement(Ingestion *ingestion);

#endif
