/* Lays the counts of a logged plan over the nodes of our own. */
#ifndef IDXADVISE_INGEST_OVERLAY_H
#define IDXADVISE_INGEST_OVERLAY_H

#include "ingest/entry.h"

/* For each node of our plan, the logged node that did the same work. */
typedef struct Overlay
{
	List *nodes;  /* PlanState */
	List *logged; /* PrintedNode, or NULL where there is none */
	bool same_plan;
	int scans;         /* of tables, in the logged plan, that ran */
	int scans_matched; /* of those */
} Overlay;

extern Overlay overlay_match(QueryDesc *query, const PrintedNode *logged);
extern const PrintedNode *overlay_node(const Overlay *overlay, const PlanState *node);
extern void steer_towards(const PrintedNode *logged);

#endif
