/* Plans a recorded statement again. */
#ifndef IDXADVISE_HYPOTHETICAL_REPLAN_H
#define IDXADVISE_HYPOTHETICAL_REPLAN_H

#include "hypothetical/index.h"

/* An example, parsed and rewritten. */
typedef struct Analyzed
{
	List *queries;
	ParamListInfo parameters; /* NULL if the statement has none, or their values are not known */
	int nparameters;
	Oid *types;
} Analyzed;

/* What to plan, and what came of it. */
typedef struct Replan
{
	const Statement *statement;
	List *indexes;           /* HypoIndex; each learns how it was used */
	bool generic;            /* even if the example was not */
	bool unsorted;           /* it avoids sorts at any cost */
	double random_page_cost; /* 0 for the example's own, which it is then set to */
	bool explain;
	double seq_page_cost;
	double cost;
	const char *plan; /* as EXPLAIN prints it, if asked */
} Replan;

extern Analyzed example_analyze(const Statement *statement);
extern const char *replan(Replan *request);

#endif
