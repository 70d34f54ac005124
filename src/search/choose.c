/*
 * Chooses the set of indexes.
 *
 * Greedy, in the manner of the Extend algorithm: each step makes the change,
 * to any table, with most benefit.  Under a budget it also goes by benefit for each byte.
 */
#include "search/choose.h"

#include <math.h>

#include "base/scratch.h"
#include "search/changes.h"

static void
apply_next(Chooser *chooser, Budget *budget)
{
	chooser_step(chooser);
	budget->left.indexes -= chooser->next.indexes;
	budget->left.bytes -= chooser->next.bytes;
	find_next_change(chooser, budget);
}

/* Starts from nothing under limits, else from its last choice.  Returns the benefit gained. */
static double
choose_within(Table *tables, int ntables, Budget *budget)
{
	Scratch scratch = scratch_begin();
	Chooser *choosers = NEW_ARRAY(Chooser, ntables);
	double benefit = 0;

	for (int t = 0; t < ntables; t++)
	{
		for (Candidate *candidate = tables[t].candidates;
			 candidate < tables[t].candidates + tables[t].ncandidates; candidate++)
			candidate->chosen =
				!budget->limited && candidate->chosen_freely && candidate->excluded == NOT_EXCLUDED;
		choosers[t] = chooser_of(&tables[t]);
		find_next_change(&choosers[t], budget);
	}
	for (;;)
	{
		Chooser *best = NULL;

		for (int t = 0; t < ntables; t++)
			if (choosers[t].next.priority > (best ? best->next.priority : 0))
				best = &choosers[t];
		if (best == NULL)
			break;
		if (!change_fits(&best->next, budget))
		{
			find_next_change(best, budget);
			continue;
		}
		benefit += best->next.benefit;
		apply_next(best, budget);
	}
	scratch_end(scratch);
	return benefit;
}

/* Without limits each table is a problem of its own.  Returns whether the result is within them. */
static bool
choose_freely(Table *tables, int ntables, Limits limits)
{
	for (Table *table = tables; table < tables + ntables; table++)
	{
		if (!table->settled)
			choose_within(table, 1, &(Budget){{INT32_MAX / 2, INFINITY}, false, false});
		for (Candidate *candidate = table->candidates;
			 candidate < table->candidates + table->ncandidates; candidate++)
		{
			if (!table->settled)
				candidate->chosen_freely = candidate->chosen;
			candidate->chosen = candidate->chosen_freely;
			limits.indexes -= candidate->chosen;
			limits.bytes -= candidate->chosen ? candidate->bytes : 0;
		}
		table->settled = true;
	}
	return limits.indexes >= 0 && limits.bytes >= 0;
}

/* Sets "chosen" in the candidates of prepared tables. */
void
choose_indexes(Table *tables, int ntables, Limits limits)
{
	if (choose_freely(tables, ntables, limits))
		return;

	/* Small indexes use up a count, and large ones a size: try both ways of ranking. */
	double per_byte = choose_within(tables, ntables, &(Budget){limits, true, true});

	if (choose_within(tables, ntables, &(Budget){limits, true, false}) < per_byte)
		choose_within(tables, ntables, &(Budget){limits, true, true});
}
