/* Finds the best change to one table's selection. */
#ifndef IDXADVISE_SEARCH_CHANGES_H
#define IDXADVISE_SEARCH_CHANGES_H

#include "search/selection.h"

typedef struct Budget
{
	Limits left;
	bool limited;
	bool per_byte; /* else changes rank by benefit alone */
} Budget;

typedef struct Chooser
{
	Selection selection;
	int steps_left;
	double *last_priority; /* the priority of each candidate's best change, when last tried */
	bool *given_up;        /* whether each candidate was ever dropped */
	double best_tried;     /* priority, of the candidate that is being tried */
	Change next;
} Chooser;

extern Chooser chooser_of(Table *table);
extern void chooser_step(Chooser *chooser);
extern bool change_fits(const Change *change, const Budget *budget);
extern void find_next_change(Chooser *chooser, const Budget *budget);

#endif
