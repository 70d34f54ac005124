/* The planner's statistics and settings. */
#ifndef IDXADVISE_PROFILE_STATISTICS_H
#define IDXADVISE_PROFILE_STATISTICS_H

#include "profile/leaf.h"

/* Those of the current connection that decide between a table and an index. */
typedef struct PageCosts
{
	double sequential;
	double random;
} PageCosts;

extern PageCosts page_costs(void);
extern HeapTuple statistics_of(Oid relid, AttrNumber column, bool inherited);
extern double statistics_share_of_value(HeapTuple statistics, double rows);
extern double statistics_correlation(HeapTuple statistics);
extern bool statistics_are_stale(Relation leaf);
extern double leaf_selectivity(Relation leaf, List *quals);

/* Of the relation's own rows. */
static inline HeapTuple
column_statistics(Oid relid, AttrNumber column)
{
	return statistics_of(relid, column, false);
}

#endif
