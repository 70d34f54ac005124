/* Gathers an execution from the executor's state, and copies it. */
#ifndef IDXADVISE_OBSERVE_EXECUTION_H
#define IDXADVISE_OBSERVE_EXECUTION_H

#include "observe/seen.h"

/* How an execution came to its end. */
typedef enum ExecutionEnd
{
	END_FINISHED,
	END_CANCELLED,
	END_IMPORTED, /* it ran elsewhere, and has been given its counts */
	END_ESTIMATED /* it did not run: its counts are the planner's */
} ExecutionEnd;

extern Execution *execution_collect(const Observation *observation, ExecutionEnd end);
extern int64 execution_rows_removed(const Execution *execution);
extern void execution_take_parameters(Execution *execution);
extern Execution *execution_copy(const Execution *execution);

#endif
