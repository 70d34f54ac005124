/* The way from a scan up its plan, and what the nodes on it say in terms of the scanned table. */
#ifndef IDXADVISE_OBSERVE_ROUTE_H
#define IDXADVISE_OBSERVE_ROUTE_H

#include "observe/seen.h"

#define MAX_DEPTH 48 /* of the nodes above a scan that are looked at */

/* A node and those above it, up to the top of its plan or subplan. */
typedef struct Ancestry
{
	PlanState *node;
	const struct Ancestry *up;
	bool parallel;
	const SubPlanState *subplan; /* the one whose top this is, if any */
} Ancestry;

/* A scan, nodes[0], and the nodes above it that pass its rows on one by one. */
typedef struct Route
{
	Execution *execution;
	PlanState *nodes[MAX_DEPTH];
	int depth;
	const Ancestry *last;   /* the highest of them */
	const Ancestry *beyond; /* the first node that does not */
	bool parallel;
	int level; /* the node whose expression is being resolved */
} Route;

extern void route_start(Route *route, Execution *execution, const Ancestry *scan);
extern void route_extend(Route *route);
extern bool comes_from_inner(const Route *route, int level);
extern int input_varno(const PlanState *node, const PlanState *input);
extern Node *joined_column(Oid type, Oid collation);
extern Node *resolve_at(Node *node, Route *route, int level);
extern Node *resolve_output(Route *route, int level, AttrNumber number);
extern Node *resolve_beyond(Node *expression, Route *route);

#endif
