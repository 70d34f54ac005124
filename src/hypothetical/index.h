/* Indexes that only the planner sees, and only while we plan. */
#ifndef IDXADVISE_HYPOTHETICAL_INDEX_H
#define IDXADVISE_HYPOTHETICAL_INDEX_H

#include "profile/profile.h"
#include "describe/indexes.h"

typedef struct HypoIndex
{
	Oid real; /* if valid, this is no hypothetical index: only the use of that one is asked */
	Oid relid;
	const TableProfile *table;
	const char *name;
	IndexParts parts;
	const IndexDef *index; /* with statistics */
	double bytes_per_row;  /* of the table */
	List *statistics;      /* of each key: a row as of pg_statistic for an expression, else NULL */

	/* Of the plans that were last made of one statement */
	bool used;
	bool table_scanned;
	bool provable; /* the statement implies its predicate */
} HypoIndex;

/* A plan that was made with hypothetical indexes.  It must never be run. */
typedef struct HypoPlan
{
	PlannedStmt *stmt;
	List *indexes; /* HypoIndex */
	List *tables;  /* PlannedTable */
} HypoPlan;

extern HypoIndex *hypo_index_make(const TableProfile *table, const IndexParts *parts,
								  const IndexDef *index);
extern HypoPlan hypo_plan(Query *query, const char *text, int cursor_options,
						  ParamListInfo parameters, List *indexes, const List *hidden);
extern const IndexOptInfo *hypo_plan_index(const HypoPlan *plan, Oid indexid, Oid relid);
extern HypoIndex *hypo_plan_hypo_index(const HypoPlan *plan, Oid indexid);
extern QueryDesc *start_for_explain(PlannedStmt *plan, const char *text, ParamListInfo parameters);
extern void hypo_explain(const HypoPlan *plan, const char *text, ParamListInfo parameters,
						 ExplainState *state);

#endif
