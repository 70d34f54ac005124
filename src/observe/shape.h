/* Groups an execution's scans by their shape, and keeps those that are worth recording. */
#ifndef IDXADVISE_OBSERVE_SHAPE_H
#define IDXADVISE_OBSERVE_SHAPE_H

#include "observe/seen.h"

extern uint64 value_hash(Datum value, bool by_value, int length);
extern bool execution_group(Execution *execution, bool may_read_catalog);

#endif
