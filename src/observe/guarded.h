/* Work that reads the catalog in the midst of a user's statement. */
#ifndef IDXADVISE_OBSERVE_GUARDED_H
#define IDXADVISE_OBSERVE_GUARDED_H

#include "guard/guard.h"

extern bool can_observe_guarded(void);
extern void observe_guarded(GuardedWork work, void *argument, const char *subject);

#endif
