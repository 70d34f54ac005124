/* Plans the building of an index without blocking writes. */
#ifndef IDXADVISE_ROLLOUT_ROLLOUT_H
#define IDXADVISE_ROLLOUT_ROLLOUT_H

#include "rollout/steps.h"

extern List *rollout_steps(const char *ddl, int batches);
extern List *tenant_rollout_steps(const char *ddl, int batches);

#endif
