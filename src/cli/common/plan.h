/* The advice to act on, and its steps. */
#ifndef IDXADVISE_CLI_COMMON_PLAN_H
#define IDXADVISE_CLI_COMMON_PLAN_H

#include "cli/common/query.h"

/* One advised index, with its rows of idx_advice_rollout(). */
typedef struct PlannedIndex
{
	const char *title; /* the table and the columns, made visible */
	const char *table; /* as regclass prints it */
	const char *ddl;
	const char *reason;
	Row advice; /* its row of idx_advice() */
	PGresult *steps;
} PlannedIndex;

extern int rollouts_plan(Server *server, const Options *options, PlannedIndex **rollouts);
extern PGresult *rollout_steps(Server *server, const char *ddl, const char *batches);

#endif
