/* Stops work that takes too long, without ending the caller's statement. */
#ifndef IDXADVISE_ACT_DEADLINE_H
#define IDXADVISE_ACT_DEADLINE_H

#include "catalog/guard.h"

extern void deadline_run(GuardedWork work, void *argument, int limit_ms, bool *stopped);

#endif
