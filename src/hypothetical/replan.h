/* Plans a recorded statement again. */
#ifndef IDXADVISE_HYPOTHETICAL_REPLAN_H
#define IDXADVISE_HYPOTHETICAL_REPLAN_H

#include "hypothetical/plan_price.h"
#include "profile/statistics.h"

/* An example, parsed and rewritten. */
typedef struct Analyzed
{
	List *queries;
	ParamListInfo parameters; /* NULL if the statement has none, or their values are not known */
	int nparameters;
	Oid *types;
} Analyzed;

/* A table that a statement reads, and the columns that it names. */
typedef struct NamedTable
{
	Oid relid;
	Strings columns;
} NamedTable;

/* What to plan, and what came of it. */
typedef struct Replan
{
	const Statement *statement;
	List *indexes;           /* HypoIndex; each learns whether it was used */
	const List *hidden;      /* the OIDs of real indexes that the planner is not to see */
	bool generic;            /* even if the example was not */
	double random_page_cost; /* 0 for the example's own */
	bool avoids_sort;
	bool explain;
	Profiles *profiles; /* if set, every example is planned and priced, and not only the worst */

	PageCosts page_costs; /* that it was planned with */
	double cost;          /* the planner's */
	const char *plan;     /* as EXPLAIN prints it, if asked */
	int runs;             /* examples that were priced */
	PlanPrice price;      /* of all those together */
	bool wants_tables;
	List *tables; /* NamedTable, if wanted: one for each time that the statement names one */
} Replan;

extern Analyzed example_analyze(const Statement *statement, const Example *example);
extern const char *replan(Replan *request);

#endif
