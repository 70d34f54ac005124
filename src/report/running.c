/*
 * Works out what the first so many indexes would save, and take.
 *
 * Their own gains do not add up: each of two indexes for the arms of an OR saves all, once the
 * other exists, and nothing alone.  So a statement is credited with what the whole advice saves
 * it, less the own gains of the indexes that are still to come.
 */
#include "report/running.h"

#include <math.h>

#include "miscadmin.h"

#include "report/overview.h"

/* One index's part in the pages that one statement saves. */
typedef struct Share
{
	const Record *record;
	int rank; /* of the index, from 0; INT_MAX if it is left out */
	double own;
	double all; /* what the statement saves with all the indexes */
} Share;

typedef struct Shares
{
	int count;
	Share *items;
} Shares;

static void
add_shares(Shares *shares, const Suggestion *suggestion, int rank)
{
	foreach_ptr (const Gain, gain, suggestion->proof ? NIL : suggestion->advice->gains)
		APPEND(shares->items, shares->count) = (Share){gain->info->record, rank, gain->own.pages,
													   gain->before.pages - gain->after.pages};
	foreach_ptr (const ProofTrial, trial, suggestion->proof ? suggestion->proof->trials : NIL)
		if (trial_pages_saved(trial) != 0)
			APPEND(shares->items, shares->count) = (Share){
				trial->record, rank, trial_pages_saved(trial),
				pages_of_calls(trial, &trial->initial) - pages_of_calls(trial, &trial->after)};
}

static int
by_statement(const void *left, const void *right)
{
	const Share *a = left;
	const Share *b = right;

	ORDER_BY(COMPARE((uintptr_t) a->record, (uintptr_t) b->record));
	return COMPARE(a->rank, b->rank);
}

/* The shares are sorted. */
static double
pages_saved_up_to(const Shares *shares, int rank)
{
	const Share *end = shares->items + shares->count;
	double sum = 0;

	CHECK_FOR_INTERRUPTS();
	for (const Share *first = shares->items, *next; first < end; first = next)
	{
		double saved = first->all;

		for (next = first; next < end && next->record == first->record; next++)
			saved -= next->rank > rank ? next->own : 0;
		if (first->rank <= rank)
			sum += Max(saved, Min(first->own, 0));
	}
	return sum;
}

/*
 * Both are lists of Suggestions: the chosen indexes, best first, and any others whose existence the
 * figures of those assume.  After proofs, only the indexes that help count, and they come first.
 */
void
add_running_totals(const List *indexes, const List *left_out)
{
	Shares shares = {0};
	int counted = 0;
	double bytes = 0;

	foreach_ptr (Suggestion, suggestion, indexes)
		if (suggestion->proof == NULL || suggestion->proof->verdict == PROOF_HELPS)
			add_shares(&shares, suggestion, counted++);
	foreach_ptr (Suggestion, each, left_out)
		if (each->advice != NULL)
			add_shares(&shares, each, INT_MAX);
	qsort(shares.items, shares.count, sizeof(Share), by_statement);

	double all = pages_saved_up_to(&shares, counted - 1);

	for (int rank = 0; rank < counted; rank++)
	{
		Suggestion *suggestion = list_nth(indexes, rank);

		suggestion->running_bytes = bytes += suggestion->bytes;
		suggestion->running_pages = rint(pages_saved_up_to(&shares, rank));
		suggestion->running_share = all >= 1 ? suggestion->running_pages / rint(all) : 0;
	}
}
