/* Gathers an execution from the executor's state, and copies it. */
#ifndef IDXADVISE_OBSERVE_EXECUTION_H
#define IDXADVISE_OBSERVE_EXECUTION_H

#include "observe/seen.h"

/* How an execution came to its end. */
typedef enum ExecutionEnd
{
	END_FINISHED,
	END_CANCELLED,
	END_NOT_RUN /* it was only planned, and has been given logged or estimated counts */
} ExecutionEnd;

extern Execution *execution_collect(const Observation *observation, ExecutionEnd end);
extern int64 execution_rows_removed(const Execution *execution);
extern void execution_take_parameters(Execution *execution);
extern Execution *execution_copy(const Execution *execution);

#endif
