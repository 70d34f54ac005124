/* A connection's tallies of its statements, which say when one is measured or sampled. */
#ifndef IDXADVISE_OBSERVE_SAMPLING_H
#define IDXADVISE_OBSERVE_SAMPLING_H

#include "observe/seen.h"

/* A cheap statement is measured in its first executions, and then once in a gap. */
#define FIRST_MEASURED 32
#define MEASURING_GAP 31 /* a prime, so as not to keep step with a loop */

/* Of the executions that are not yet in the store. */
typedef struct Unflushed
{
	int64 calls;
	int64 wasteful;
	int64 rows_written;
	int64 pages;
	int64 microseconds;
	TimestampTz last_seen;
} Unflushed;

typedef struct Tally
{
	uint64 hash;      /* of the statement's text, role and first table */
	uint64 signature; /* of the plan that "measure" was found for */
	uint64 measure;   /* a key in the store, or 0 if there is nothing to measure */
	int64 statement_id;
	int64 calls; /* these two are what it has flushed to this measure */
	int64 pages;
	int skipped; /* executions since the last that was measured */
	bool costly; /* some execution touched enough pages to hide the cost of measuring */
	Unflushed unflushed;
	dlist_node link; /* while there are unflushed calls */

	/* For a statement at risk. */
	uint16 counted; /* executions that samples have stood for, up to the longest gap */
	uint16 passed;  /* executions since the last sample */
	float4 most_rows;
} Tally;

extern Tally *tally_of_text(const QueryDesc *query);
extern Tally *tally_of(const QueryDesc *query, uint64 signature);
extern void tally_add(const Observation *observation, bool wasteful);
extern void tallies_flush(void);
extern int sample_weight(const Observation *observation, double rows);

/* How many executions this one is to stand for in its measure; 0 to pass it over. */
static inline int
tally_weight(Tally *tally, bool timed_anyway)
{
	if (tally->measure == 0)
		return 0;

	int weight = ++tally->skipped;

	if (weight < MEASURING_GAP && tally->calls >= FIRST_MEASURED && !tally->costly && !timed_anyway)
		return 0;
	tally->skipped = 0;
	return weight;
}

#endif
