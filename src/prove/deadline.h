/* Stops work that takes too long, without ending the caller's statement. */
#ifndef IDXADVISE_PROVE_DEADLINE_H
#define IDXADVISE_PROVE_DEADLINE_H

#include "guard/guard.h"

extern void deadline_run(GuardedWork work, void *argument, int limit_ms, bool *stopped);

#endif
