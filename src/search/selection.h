/* Selection: the candidates chosen so far for one table, and what a change to them would do. */
#ifndef IDXADVISE_SEARCH_SELECTION_H
#define IDXADVISE_SEARCH_SELECTION_H

#include "search/outcome.h"

/* The most indexes that one change can take the place of. */
#define MAX_DROPPED 4

typedef struct Change
{
	int nadded;
	Candidate *added[MAX_ARMS];
	int ndropped;
	Candidate *dropped[MAX_DROPPED];
	int indexes; /* how many more */
	double bytes;
	double benefit;
	double harm;     /* how much more of that the table's statements suffer */
	double priority; /* 0 if there is no change to make */
} Change;

/* What a change does to the demands that it touches. */
typedef struct Effect
{
	double before; /* their work, with that of the rest of their statements */
	double after;
	double worst_loss; /* the highest ratio of after to before */
	bool needed;       /* one of them loses enough to be worth an index */
	bool earns_index;  /* one of them gains enough to be worth an index */
} Effect;

/* The offers of the chosen candidates for one demand. */
typedef struct Offers
{
	int count;
	Offer *offers;
	Outcome now;
	double fixed_work;
	int visit; /* the last evaluation that counted this demand */
} Offers;

typedef struct Selection
{
	Table *table;
	Offers *demands;
	int nchosen;
	Candidate **chosen;
	double most_work; /* that any of the demands measured */
	int visit;
} Selection;

extern Selection selection_of(Table *table);
extern void selection_apply(Selection *selection, const Change *change);
extern Effect selection_evaluate(Selection *selection, Change *change);
extern double selection_work_after(const Selection *selection, int d, const Change *change);
extern bool change_drops(const Change *change, const Candidate *candidate);

#endif
