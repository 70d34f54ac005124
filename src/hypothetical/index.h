/* Indexes that only the planner sees, and only while we plan. */
#ifndef IDXADVISE_HYPOTHETICAL_INDEX_H
#define IDXADVISE_HYPOTHETICAL_INDEX_H

#include "profile/profile.h"
#include "describe/indexes.h"

typedef struct HypoIndex
{
	Oid real; /* if valid, this is no hypothetical index: only the use of that one is asked */
	Oid relid;
	const char *name;
	IndexParts parts;
	const IndexDef *index; /* with facts */
	double bytes_per_row;  /* of the table */

	/* Of the last plan */
	Modes used;
	bool table_scanned;
	bool provable; /* the statement implies its predicate */
} HypoIndex;

extern HypoIndex *hypo_index_make(const TableProfile *table, const IndexParts *parts,
								  const IndexDef *index);
extern PlannedStmt *hypo_plan(Query *query, const char *text, ParamListInfo parameters,
							  List *indexes);
extern QueryDesc *start_for_explain(PlannedStmt *plan, const char *text, ParamListInfo parameters);
extern void hypo_explain(PlannedStmt *plan, const char *text, ParamListInfo parameters,
						 List *indexes, ExplainState *state);

#endif
