/* Puts executions into the store. */
#ifndef IDXADVISE_OBSERVE_RECORDER_H
#define IDXADVISE_OBSERVE_RECORDER_H

#include "observe/seen.h"

/* Is an execution waiting for recorder_catch_up? */
extern bool recorder_behind;

extern void recorder_take(Execution *execution);
extern void recorder_catch_up(void);

#endif
