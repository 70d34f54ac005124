/* A plan as EXPLAIN prints it. */
#ifndef IDXADVISE_INGEST_PRINTED_PLAN_H
#define IDXADVISE_INGEST_PRINTED_PLAN_H

#include "store/format_read.h"

/* A node of a plan as EXPLAIN printed it.  Its rows are those of an average loop. */
typedef struct PrintedNode
{
	const char *type;
	const char *relationship;
	bool parallel_aware;
	const char *relation;
	const char *schema;
	const char *alias;
	const char *index;
	const char *filter;
	const char *index_condition;
	const char *recheck_condition;
	double plan_rows;
	double rows;
	double loops;
	double removed_by_filter;
	double removed_by_recheck;
	double blocks_hit; /* these two are totals, with those of the nodes below */
	double blocks_read;
	int nchildren;
	struct PrintedNode *children;
} PrintedNode;

extern const Field printed_node_fields[];

extern PrintedNode *printed_plan_of(QueryDesc *query);
extern List *printed_nodes(const PrintedNode *top);

/* Was the plan printed with the counts of a run? */
static inline bool
is_measured(const PrintedNode *plan)
{
	return plan != NULL && plan->loops > 0;
}

#endif
