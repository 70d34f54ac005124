/* The indexes that can go, once time and the other nodes have had their say. */
#ifndef IDXADVISE_DROPS_DROP_REPORT_H
#define IDXADVISE_DROPS_DROP_REPORT_H

#include "drops/drops.h"
#include "drops/nodes.h"

/* What another node answered. */
typedef struct NodeAnswer
{
	const char *name;
	ClusterNode *node; /* NULL if its release cannot tell how long an index has been unused */
	List *unscanned;   /* Drops that have only index_name and unused_since */
} NodeAnswer;

typedef struct DropReport
{
	ClusterNode *node;
	List *drops;
	List *waiting;      /* Drops that will be unused if no scan comes in time */
	const char *notice; /* why unused indexes may be missing from the list, or NULL */
	List *warnings;     /* phrases: why those on it may be in use */
} DropReport;

extern DropReport drop_report(List *answers);
extern int64 seconds_left(const Drop *drop);

#endif
