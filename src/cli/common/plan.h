/* The advice to act on, and its steps. */
#ifndef IDXADVISE_CLI_COMMON_PLAN_H
#define IDXADVISE_CLI_COMMON_PLAN_H

#include "cli/common/query.h"

/* One advised index, with its rows of idx_advice_rollout(). */
typedef struct PlannedIndex
{
	const char *title; /* the table and the definition, made visible */
	const char *table; /* as regclass prints it */
	const char *ddl;
	const char *reason;
	PGresult *steps;
	const char *replaces; /* an array of names */
	bool for_tenants;     /* it is for one of a family, or for all */
	bool distributed;     /* its table has Citus shards */
} PlannedIndex;

extern int rollouts_of(Server *server, const Options *options, const char *document,
					   bool each_tenant, PlannedIndex **rollouts);
extern bool passes_proof(Row advice);
extern void mention_remedies(Server *server, const char *document, const char *hint);
extern PGresult *rollout_steps(Server *server, const char *ddl, const char *batches);

#endif
