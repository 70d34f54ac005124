/* Prices one scan of a plan, with row counts that are measured and not the planner's. */
#ifndef IDXADVISE_HYPOTHETICAL_SCAN_PRICE_H
#define IDXADVISE_HYPOTHETICAL_SCAN_PRICE_H

#include "hypothetical/scan_facts.h"

/* What the nodes above ask of a node. */
typedef struct RowsWanted
{
	double loops;
	double rows;  /* in each loop, before they stop asking; infinite for all */
	int tie_keys; /* and all further rows that tie with the last on so many keys of its order */
	bool bounded; /* a Limit has told the node how many, as ExecSetTupleBound does */
} RowsWanted;

/* One scan of a plan, over all its loops. */
typedef struct ScanPrice
{
	Oid table; /* for a partition, its root */
	Oid leaf;
	ScanType type;
	const char *index_name; /* the first, if a bitmap has several */
	List *hypo_indexes;     /* those that it uses */
	double loops;
	double share; /* of a whole loop, that each runs */
	double pages;
	double rows; /* that it handles */
} ScanPrice;

extern ScanPrice scan_price(const ScanFacts *facts, RowsWanted wanted);

#endif
