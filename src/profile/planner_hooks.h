/* Shows imported profiles to the planner. */
#ifndef IDXADVISE_PROFILE_PLANNER_HOOKS_H
#define IDXADVISE_PROFILE_PLANNER_HOOKS_H

#include "compat.h"

extern void profile_hooks_begin(void);
extern void profile_hooks_end(void);

#endif
