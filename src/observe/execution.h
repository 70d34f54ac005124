/* Gathers an execution from the executor's state, and copies it. */
#ifndef IDXADVISE_OBSERVE_EXECUTION_H
#define IDXADVISE_OBSERVE_EXECUTION_H

#include "observe/seen.h"

extern Execution *execution_collect(const Observation *observation, bool cancelled);
extern int64 execution_rows_removed(const Execution *execution);
extern void execution_take_parameters(Execution *execution);
extern Execution *execution_copy(const Execution *execution);
extern void execution_identify(Execution *execution);

#endif
