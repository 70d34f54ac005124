/* Puts rollouts into migrations, one for each batch or for each step. */
#ifndef IDXADVISE_CLI_MIGRATION_BATCHES_H
#define IDXADVISE_CLI_MIGRATION_BATCHES_H

#include "cli/common/plan.h"

/* One batch of the rollouts, or one of their steps. */
typedef struct Migration
{
	Words notes; /* a line each, with no control character */
	Words up;    /* a statement each, without a semicolon */
	Words down;
} Migration;

extern void add_rollout(Server *server, const PlannedIndex *rollout, Migration *migrations);
extern void add_steps_singly(Server *server, const PlannedIndex *rollout, Migration *migrations);

#endif
