/* One statement's traffic without an index and with it. */
#ifndef IDXADVISE_OUTCOMES_COMPARISON_H
#define IDXADVISE_OUTCOMES_COMPARISON_H

#include "compat.h"

#include "evidence/record.h"
#include "evidence/traffic.h"

/* A measure, and one of its tables. */
typedef struct Sighting
{
	const Record *record;
	const MeasuredTable *table;
} Sighting;

typedef struct Sightings
{
	const Sighting *first;
	const Sighting *end;
} Sightings;

typedef struct StatementOutcome
{
	int64 statement_id;
	const char *query;
	TrafficChange status;
	bool index_used; /* a plan searched the index; keeping it up does not count */
	bool wasteful;   /* in some call */
	Traffic before;
	Traffic after;
	double pages_saved; /* by this index, over all calls since it was built; negative for a loss */
	double ms_saved;
} StatementOutcome;

extern StatementOutcome *compare_statement(Sightings own, int64 id, const MeasuredTable *now,
										   TimestampTz built, TimestampTz since);
extern bool is_missed(Sightings own, int64 id, Traffic with, const MeasuredTable *now);

#endif
