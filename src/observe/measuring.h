/* Finds or creates the measure that a statement's executions count in. */
#ifndef IDXADVISE_OBSERVE_MEASURING_H
#define IDXADVISE_OBSERVE_MEASURING_H

#include "compat.h"

#include "evidence/measure.h"

typedef struct Measuring
{
	const QueryDesc *query;
	int64 statement_id; /* 0 until it is known */
	uint64 last_key;    /* of a measure that is known to be in the store */
	bool may_spend;     /* on reading the text or the catalog */

	/* The results. */
	bool spent;
	bool settled; /* the key holds for this plan until a table changes */
	uint64 key;   /* 0 if the statement is not measured */
} Measuring;

extern void measuring_find(Measuring *measuring);
extern Measure *measure_describe(const QueryDesc *query);
extern MeasuredIndex *measure_index(MeasuredTable *table, Oid indexid, bool with_definition);

#endif
