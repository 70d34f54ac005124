/* What real traffic shows of the indexes that were built on tables with recorded statements. */
#ifndef IDXADVISE_OUTCOMES_OUTCOMES_H
#define IDXADVISE_OUTCOMES_OUTCOMES_H

#include "compat.h"

#include "evidence/traffic.h"

typedef struct StatementOutcome
{
	int64 statement_id;
	const char *query;
	TrafficChange status;
	bool index_used; /* a plan searched the index; keeping it up does not count */
	Traffic before;
	Traffic after;
	double pages_saved; /* by this index, over all calls since it was built; negative for a loss */
	double ms_saved;
} StatementOutcome;

typedef enum IndexState
{
	INDEX_PRESENT,
	INDEX_DROPPED, /* it did harm, and is gone */
	INDEX_VANISHED /* it helped, and is gone with nothing in its place */
} IndexState;

typedef struct IndexOutcome
{
	const char *schema;
	const char *table;
	const char *name;
	const char *ddl; /* as pg_get_indexdef() prints it */
	IndexState state;
	TrafficChange status;   /* of its statements in all */
	TimestampTz first_seen; /* when a statement first ran with it, or 0 */
	double pages_saved;
	double ms_saved;
	List *statements; /* StatementOutcomes, the greatest change first */
} IndexOutcome;

extern const char *const index_state_names[];

extern List *index_outcomes(void);

#endif
