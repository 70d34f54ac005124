/* The advice to act on, and its steps. */
#ifndef IDXADVISE_CLI_ROLLOUT_H
#define IDXADVISE_CLI_ROLLOUT_H

#include "cli/server.h"

typedef struct Rollout
{
	const char *title; /* the table and the columns, made visible */
	const char *table; /* as regclass prints it */
	const char *ddl;
	const char *reason;
	const char *replaces; /* as an array's text */
	PGresult *steps;
} Rollout;

extern int rollouts_plan(Server *server, const Options *options, Rollout **rollouts);
extern PGresult *rollout_steps(Server *server, const char *ddl, const char *batches);

#endif
