/* Prices a whole plan, with row counts that are measured and not the planner's. */
#ifndef IDXADVISE_HYPOTHETICAL_PLAN_PRICE_H
#define IDXADVISE_HYPOTHETICAL_PLAN_PRICE_H

#include "hypothetical/scan_price.h"

/* Plans add to one of these, which starts as zeros. */
typedef struct PlanPrice
{
	List *scans;       /* ScanPrice */
	double other_rows; /* handled outside the scans: the pairs that nested loops compare */
	double workers;    /* parallel ones that are started */
	bool hides_work;   /* a write, a function or a node that is not priced touches pages too */
} PlanPrice;

extern void price_plan(const PriceContext *context, double rows_fetched, PlanPrice *price);

#endif
