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
#include "search/outcome.h"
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
 * Calls the function for the statements whose first demand is on the table, and that
 * read an unchecked one.  Going table by table, the server needs only a few samples.
 */
static void
revise_table(const Table *tables, int t, const Rounds *rounds, const Planner *planner,
			 void (*revise)(StatementInfo *, const Planner *))
{
	for (const Demand *demand = tables[t].demands; demand < tables[t].demands + tables[t].ndemands;
		 demand++)
		if (demand_at(demand->statement->demands) == demand &&
			reads_unchecked(demand->statement, tables, rounds->unchecked))
			revise(demand->statement, planner);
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
run_rounds(Table *tables, int ntables, Limits limits, const Planner *planner)
{
	Rounds rounds = {NEW_ARRAY(int, ntables), NEW_ARRAY(bool, ntables)};

	for (bool again = true; again;)
	{
		bool buildable = true;

		/* Under limits, a change on one table can move the budget to any other. */
		for (int t = 0; t < ntables; t++)
			rounds.unchecked[t] |= is_limited(limits) || !tables[t].settled;
		choose_indexes(tables, ntables, limits);
		for (int t = 0; t < ntables; t++)
			if (rounds.unchecked[t] && !check_buildable(&tables[t], planner))
				buildable = false;
		if (!buildable)
			continue; /* each time with a key or a candidate fewer */
		for (int t = 0; t < ntables; t++)
		{
			revise_table(tables, t, &rounds, planner, revise_statement);

			/* This plans most statements once more, so it waits for a choice that stands. */
			if (tables[t].settled)
				revise_table(tables, t, &rounds, planner, revise_substitute);
		}
		again = false;
		for (int t = 0; t < ntables; t++)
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
wanted_fit(Table *tables, int ntables, Limits limits)
{
	for (const Table *table = tables; table < tables + ntables; table++)
		for (int c = 0; c < table->ncandidates; c++)
			if (table->candidates[c].chosen)
			{
				table->candidates[c].wanted = true;
				limits.indexes--;
				limits.bytes -= table->candidates[c].bytes;
			}
	return limits.indexes >= 0 && limits.bytes >= 0;
}

/* What was ruled out for the sake of the chosen candidates may be wanted if those do not fit. */
static void
reopen(Table *table)
{
	for (int c = 0; c < table->ncandidates; c++)
		if (table->candidates[c].excluded == EXCLUDED_OUT_OF_ROUNDS)
			table->candidates[c].excluded = NOT_EXCLUDED;
	for (int d = 0; d < table->ndemands; d++)
		table->demands[d].baseline = table->demands[d].unaided;
}

static void
weigh_all_uses(const Table *tables, int ntables, const Planner *planner)
{
	for (const Table *table = tables; table < tables + ntables; table++)
		for (int d = 0; d < table->ndemands; d++)
			if (table->demands[d].statement->plan != NULL)
				weigh_uses(table->demands[d].statement, planner);
}

/* The second half of settle_choice, which can be done again after forgo_candidate. */
void
settle_within(Table *tables, int ntables, Limits limits, const Planner *planner)
{
	for (int t = 0; t < ntables; t++)
		reopen(&tables[t]);
	run_rounds(tables, ntables, limits, planner);
	weigh_all_uses(tables, ntables, planner);
}

/*
 * The tables are prepared.  Afterwards the candidates have "chosen" set, and each statement has its
 * plan with those.  The choice without limits comes first: its answers tell what is worth the
 * budget, and which statements went without only for want of it.  False if any did.
 */
bool
settle_choice(Table *tables, int ntables, Limits limits, const Planner *planner)
{
	run_rounds(tables, ntables, (Limits){INT_MAX, INFINITY}, planner);

	bool fits = wanted_fit(tables, ntables, limits);

	if (fits)
		weigh_all_uses(tables, ntables, planner);
	else
		settle_within(tables, ntables, limits, planner);
	return fits;
}

/*
 * Other means will do what the chosen candidate would, so its demands earn no index in its
 * place.
 */
void
forgo_candidate(Candidate *candidate)
{
	Table *table = candidate->table;

	for (int s = 0; s < candidate->nservices; s++)
	{
		int d = candidate->services[s].demand;
		Outcome outcome = table_outcome(table, d);

		if (!outcome.by_arms && outcome.whole.candidate == candidate)
			table->demands[d].baseline = table->demands[d].unaided = outcome.work;
	}
	candidate->excluded = EXCLUDED_NEEDLESS;
	table->settled = false;
}
