/*
 * Chooses indexes, has the choice checked by the planner, and chooses again with
 * its answers, until the two agree.
 *
 * Each round can bring in candidates whose predictions are still untried, so a
 * busy table could go on for long.  After some rounds it may choose only among
 * the candidates that the planner has seen, and after a few more only drop them.
 * Whatever is chosen in the end has been planned with all that is chosen beside it.
 */
#include "search/settle.h"

#include <limits.h>
#include <math.h>

#include "search/choose.h"
#include "search/plans.h"
#include "search/revise.h"

#define ROUNDS_WITH_ANY 10
#define ROUNDS_WITH_ASKED 3
#define ROUNDS_OF_DROPS 5

typedef struct Rounds
{
	int *counts;     /* for each table */
	bool *unchecked; /* its choice has changed since the statements were planned */
} Rounds;

/* False if a table has changed, so that the choice is to be made again first. */
static bool
check_buildable(Table *table, const Planner *planner)
{
	for (int c = 0; c < table->ncandidates; c++)
		if (table->candidates[c].chosen && !planner->can_build(&table->candidates[c]))
		{
			table->settled = false;
			return false;
		}
	return true;
}

static bool
reads_unchecked(const StatementInfo *info, const Table *tables, const bool *unchecked)
{
	bool reads = !info->joins_known;

	for (int d = 0; d < info->ndemands; d++)
		reads |= unchecked[info->demands[d].table - tables];
	for (int j = 0; j < info->njoined; j++)
		reads |= unchecked[info->joined[j].table - tables];
	return reads;
}

/*
 * Revises the statements whose first demand is on the table.  Going table by table,
 * the server need hold the sample of only a few at a time.
 */
static void
revise_table(const Workload *workload, const Table *table, const Rounds *rounds,
			 const Planner *planner)
{
	for (int d = 0; d < table->ndemands; d++)
	{
		StatementInfo *info = table->demands[d].statement;

		if (demand_at(info->demands) == &table->demands[d] &&
			reads_unchecked(info, workload->tables, rounds->unchecked))
			revise_statement(info, planner);
	}
}

/* Counts a round that did not stand.  False once the table has had its last. */
static bool
count_round(Table *table, int *count)
{
	++*count;
	for (Candidate *candidate = table->candidates;
		 candidate < table->candidates + table->ncandidates; candidate++)
	{
		bool allowed =
			*count < ROUNDS_WITH_ANY ||
			(*count < ROUNDS_WITH_ANY + ROUNDS_WITH_ASKED ? candidate->asked : candidate->chosen);

		if (!allowed && candidate->excluded == NOT_EXCLUDED)
			candidate->excluded = EXCLUDED_OUT_OF_ROUNDS;
	}
	return *count < ROUNDS_WITH_ANY + ROUNDS_WITH_ASKED + ROUNDS_OF_DROPS;
}

static bool
is_limited(Limits limits)
{
	return limits.indexes < INT_MAX || !isinf(limits.bytes);
}

static void
run_rounds(const Workload *workload, Limits limits, const Planner *planner)
{
	Table *tables = workload->tables;
	Rounds rounds = {NEW_ARRAY(int, workload->ntables), NEW_ARRAY(bool, workload->ntables)};

	for (bool again = true; again;)
	{
		bool buildable = true;

		/* Under limits, a change on one table can move the budget to any other. */
		for (int t = 0; t < workload->ntables; t++)
			rounds.unchecked[t] |= is_limited(limits) || !tables[t].settled;
		choose_indexes(tables, workload->ntables, limits);
		for (int t = 0; t < workload->ntables; t++)
			if (rounds.unchecked[t] && !check_buildable(&tables[t], planner))
				buildable = false;
		if (!buildable)
			continue; /* each time with a key or a candidate fewer */
		for (int t = 0; t < workload->ntables; t++)
			revise_table(workload, &tables[t], &rounds, planner);
		again = false;
		for (int t = 0; t < workload->ntables; t++)
		{
			rounds.unchecked[t] = false;
			if (!tables[t].settled && count_round(&tables[t], &rounds.counts[t]))
				again = true;
			else
				tables[t].settled = true;
		}
	}
}

/* Marks the chosen candidates as wanted, and returns whether they are all within the limits. */
static bool
wanted_fit(const Workload *workload, Limits limits)
{
	for (const Table *table = workload->tables; table < workload->tables + workload->ntables;
		 table++)
		for (int c = 0; c < table->ncandidates; c++)
			if (table->candidates[c].chosen)
			{
				table->candidates[c].wanted = true;
				limits.indexes--;
				limits.bytes -= table->candidates[c].bytes;
			}
	return limits.indexes >= 0 && limits.bytes >= 0;
}

/*
 * Afterwards the candidates have "chosen" set, and each statement has its plan
 * with those.  The choice without limits comes first: its answers tell what is
 * worth the budget, and which statements went without only for want of it.
 */
void
settle_choice(const Workload *workload, Limits limits, const Planner *planner)
{
	run_rounds(workload, (Limits){INT_MAX, INFINITY}, planner);
	if (!wanted_fit(workload, limits))
	{
		for (Table *table = workload->tables; table < workload->tables + workload->ntables; table++)
			for (int c = 0; c < table->ncandidates; c++)
				if (table->candidates[c].excluded == EXCLUDED_OUT_OF_ROUNDS)
					table->candidates[c].excluded = NOT_EXCLUDED;
		run_rounds(workload, limits, planner);
	}
	for (const Table *table = workload->tables; table < workload->tables + workload->ntables;
		 table++)
		for (int d = 0; d < table->ndemands; d++)
			if (table->demands[d].statement->plan != NULL)
				weigh_uses(table->demands[d].statement, planner);
}
