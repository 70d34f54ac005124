/* What real traffic shows of the indexes that were built on tables with recorded statements. */
#ifndef IDXADVISE_OUTCOMES_OUTCOMES_H
#define IDXADVISE_OUTCOMES_OUTCOMES_H

#include "outcomes/comparison.h"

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
	Oid indexid;     /* InvalidOid unless it is present */
	IndexState state;
	TrafficChange status;   /* of its statements in all */
	TimestampTz first_seen; /* when a statement first ran with it, or 0 */
	double pages_saved;
	double ms_saved;
	List *statements; /* StatementOutcomes, the greatest change first */
} IndexOutcome;

extern const char *const index_state_names[];

extern List *index_outcomes(void);
extern List *harmful_indexes(void);

#endif
