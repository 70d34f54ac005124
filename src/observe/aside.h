/* Work that reads the catalog in the midst of a user's statement. */
#ifndef IDXADVISE_OBSERVE_ASIDE_H
#define IDXADVISE_OBSERVE_ASIDE_H

#include "catalog/guard.h"

extern bool aside_possible(void);
extern void aside_run(GuardedWork work, void *argument, const char *subject);

#endif
