/* How one demand fares with a set of candidates. */
#ifndef IDXADVISE_SEARCH_OUTCOME_H
#define IDXADVISE_SEARCH_OUTCOME_H

#include "search/workload.h"

/* What a chosen candidate does for a demand. */
typedef struct Offer
{
	Candidate *candidate;
	Service *service;
} Offer;

/* How a demand fares with some indexes. */
typedef struct Outcome
{
	double work;
	Offer whole; /* no candidate if none is used for the scan as a whole */
	bool by_arms;
	Offer arms[MAX_ARMS];
} Outcome;

extern void outcome_start(Outcome *outcome, const Demand *demand);
extern void outcome_take(Outcome *outcome, const Demand *demand, Offer offer);
extern void outcome_take_all(Outcome *outcome, const Table *table, int d, Candidate *candidate);
extern double outcome_finish(Outcome *outcome, const Demand *demand);
extern bool still_wastes(const Demand *demand, const Outcome *before, const Outcome *after);
extern Outcome table_outcome(const Table *table, int d);

#endif
