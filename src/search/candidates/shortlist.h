/* Shortlist: the indexes that have been thought of for one demand, with their scores. */
#ifndef IDXADVISE_SEARCH_CANDIDATES_SHORTLIST_H
#define IDXADVISE_SEARCH_CANDIDATES_SHORTLIST_H

#include "search/workload.h"

typedef struct Scored
{
	IndexDef index;
	double work;
	double bytes;
	double score;
} Scored;

typedef struct Shortlist
{
	const Table *table;
	const Demand *demand;
	int arm;
	QualSet predicates; /* the quals that can be in one */
	int nscored;
	Scored *scored;
} Shortlist;

extern double shortlist_work(const Shortlist *shortlist, const IndexDef *index);
extern void shortlist_keep(Shortlist *shortlist, const IndexDef *index);
extern void shortlist_consider(Shortlist *shortlist, const IndexDef *index);
extern void drop_poor_range_indexes(Shortlist *shortlist);
extern void shortlist_trim(Shortlist *shortlist);

#endif
