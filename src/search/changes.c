/*
 * Finds the best change to one table's selection.
 *
 * A change adds an index (or one for each arm of an OR), exchanges one for a
 * better, merges several into one, splits one into several that cost the writes
 * less, or drops one that later choices made needless.
 */
#include "search/changes.h"

#include <math.h>

#include "search/index_cost.h"
#include "search/predict.h"
#include "search/services.h"

/* Chosen indexes that one candidate is tried against; bounds the time that a step takes. */
#define MAX_RIVALS (4 * MAX_DROPPED)

/* One index is split into at most so many. */
#define MAX_PARTS 3

/* Bounds the time that the search takes. */
#define STEPS_PER_DEMAND 8

Chooser
chooser_of(Table *table)
{
	return (Chooser){.selection = selection_of(table),
					 .steps_left = STEPS_PER_DEMAND * table->ndemands,
					 .last_priority = NEW_ARRAY(double, table->ncandidates),
					 .given_up = NEW_ARRAY(bool, table->ncandidates)};
}

/* Makes the change in chooser->next. */
void
chooser_step(Chooser *chooser)
{
	for (int i = 0; i < chooser->next.ndropped; i++)
		chooser->given_up[chooser->next.dropped[i] - chooser->selection.table->candidates] = true;
	selection_apply(&chooser->selection, &chooser->next);
	chooser->steps_left--;
}

bool
change_fits(const Change *change, const Budget *budget)
{
	return change->indexes <= budget->left.indexes && change->bytes <= budget->left.bytes;
}

/* Would the candidate make an index redundant that the change leaves?  Its loss must be counted. */
static bool
covers_one_left(const Selection *selection, const Change *change, const Candidate *candidate)
{
	for (int c = 0; c < selection->nchosen; c++)
		if (!change_drops(change, selection->chosen[c]) &&
			index_covers(&candidate->index, &selection->chosen[c]->index))
			return true;
	return false;
}

/* Will some other index, that the change leaves, do all that the candidate does? */
static bool
is_redundant(const Selection *selection, const Change *change, const Candidate *candidate)
{
	for (int c = 0; c < selection->nchosen; c++)
		if (!change_drops(change, selection->chosen[c]) &&
			index_covers(&selection->chosen[c]->index, &candidate->index))
			return true;
	return false;
}

/*
 * The search could drop an index and add it again for ever.  The benefits of such a circle sum
 * to nothing, so one of its steps has none.  That step is refused: an index that was dropped
 * and has come back is dropped again only for some benefit, or if another covers it.
 */
static bool
starts_a_circle(const Chooser *chooser, const Change *change)
{
	for (int i = 0; i < change->ndropped && change->benefit <= 0; i++)
		if (chooser->given_up[change->dropped[i] - chooser->selection.table->candidates] &&
			!is_redundant(&chooser->selection, change, change->dropped[i]))
			return true;
	return false;
}

/* Keeps the change if it is the table's best so far.  One that costs nothing goes first. */
static void
consider(Chooser *chooser, Change *change, const Budget *budget)
{
	if (change->indexes < 0 || (change->indexes == 0 && change->bytes <= 0))
		change->priority = INFINITY;
	else
		change->priority =
			budget->per_byte ? change->benefit / fmax(change->bytes, 1) : change->benefit;
	if (!change_fits(change, budget) || starts_a_circle(chooser, change) ||
		(change->harm > 0 && change->benefit <= 0))
		return;
	for (int i = 0; i < change->nadded; i++)
		if (is_redundant(&chooser->selection, change, change->added[i]) ||
			covers_one_left(&chooser->selection, change, change->added[i]))
			return;
	chooser->best_tried = fmax(chooser->best_tried, change->priority);
	if (change->priority > chooser->next.priority)
		chooser->next = *change;
}

/* The work of all that a chosen index serves, which an exchange must improve as a whole. */
static double
unchanged_work(Chooser *chooser, const Change *change)
{
	const Candidate *old = change->dropped[0];
	double sum = 0;

	for (int s = 0; s < old->nservices; s++)
	{
		int d = old->services[s].demand;
		double work = chooser->selection.demands[d].now.work;

		if (work == service_work(&old->services[s]) &&
			work == selection_work_after(&chooser->selection, d, change))
			sum += work + chooser->selection.demands[d].fixed_work;
	}
	return sum;
}

static void
try_exchange(Chooser *chooser, Candidate *newer, Candidate *old, const Budget *budget)
{
	Change change = {.nadded = 1, .added = {newer}, .ndropped = 1, .dropped = {old}};
	Effect effect = selection_evaluate(&chooser->selection, &change);

	/* What a demand lost would earn the old index back, and the steps would go round. */
	if (effect.needed ||
		(effect.after >= effect.before && newer->bytes >= old->bytes &&
		 candidate_cost(newer) >= candidate_cost(old) && newer->index.nkeys >= old->index.nkeys))
		return;

	double same = unchanged_work(chooser, &change);
	double before = (effect.before + same + old->upkeep + old->harm) *
					index_size_penalty(&old->index, old->bytes);
	double after = (effect.after + same + newer->upkeep + newer->harm) *
				   index_size_penalty(&newer->index, newer->bytes);

	/* Widening for a demand that would earn an index of its own is always the cheaper way. */
	if (after < before ||
		(effect.earns_index && change.benefit > 0 && effect.worst_loss <= MERGE_LOSS))
		consider(chooser, &change, budget);
}

/* Drops with the change as many of these as it makes needless. */
static void
try_merge(Chooser *chooser, Change change, Candidate **rivals, int nrivals, const Budget *budget)
{
	for (int i = 0; i < nrivals && change.ndropped < MAX_DROPPED; i++)
	{
		change.dropped[change.ndropped++] = rivals[i];
		if (selection_evaluate(&chooser->selection, &change).needed)
			change.ndropped--;
	}
	if (change.ndropped <= change.nadded)
		return;
	selection_evaluate(&chooser->selection, &change);
	if (change.bytes <= 0)
		consider(chooser, &change, budget);
}

static bool
is_best(const Offers *offers, const Offer *offer)
{
	int arm = offer->service->arm;

	return offer->service ==
		   (arm == WHOLE_SCAN ? offers->now.whole : offers->now.arms[arm]).service;
}

/* The chosen candidates that are best for a demand that this one could serve nearly as well. */
static int
find_rivals(const Chooser *chooser, const Candidate *candidate, Candidate *rivals[MAX_RIVALS])
{
	int count = 0;

	for (int s = 0; s < candidate->nservices; s++)
	{
		const Offers *offers = &chooser->selection.demands[candidate->services[s].demand];
		double fixed_work = offers->fixed_work;

		for (int i = 0; i < offers->count && count < MAX_RIVALS; i++)
		{
			int known = 0;

			if (!is_best(offers, &offers->offers[i]) ||
				service_work(&candidate->services[s]) + fixed_work >
					MERGE_LOSS * (service_work(offers->offers[i].service) + fixed_work))
				continue;
			while (known < count && rivals[known] != offers->offers[i].candidate)
				known++;
			if (known == count)
				rivals[count++] = offers->offers[i].candidate;
		}
	}
	return count;
}

static double
keep_of(Candidate *const *candidates, int count)
{
	double sum = 0;

	for (int i = 0; i < count; i++)
		sum += candidate_keep(candidates[i]);
	return sum;
}

/* A new index takes the place of those that it makes redundant. */
static void
try_adding(Chooser *chooser, Change change, const Budget *budget)
{
	if (!selection_evaluate(&chooser->selection, &change).earns_index)
		return;
	for (int c = 0; c < chooser->selection.nchosen; c++)
		for (int i = 0; i < change.nadded; i++)
		{
			Candidate *chosen = chooser->selection.chosen[c];

			if (!index_covers(&change.added[i]->index, &chosen->index) ||
				change_drops(&change, chosen))
				continue;
			if (change.ndropped == MAX_DROPPED)
				return;
			change.dropped[change.ndropped++] = chosen;
		}
	if (change.ndropped > 0 && !selection_evaluate(&chooser->selection, &change).earns_index)
		return;
	if (change.benefit > 0 &&
		(change.ndropped > 0 || change.benefit > keep_of(change.added, change.nadded)))
		consider(chooser, &change, budget);
}

/* Would one of the two make the other redundant? */
static bool
overlaps_added(const Change *change, const Candidate *candidate)
{
	for (int i = 0; i < change->nadded; i++)
		if (index_covers(&change->added[i]->index, &candidate->index) ||
			index_covers(&candidate->index, &change->added[i]->index))
			return true;
	return false;
}

/* An index that would harm some statements may pay together with those that keep them fast. */
static void
try_with_companions(Chooser *chooser, Change change, const Budget *budget)
{
	const Table *table = chooser->selection.table;

	for (int i = 0; i < table->ncures && change.nadded < MAX_ARMS; i++)
	{
		const Harm *harm = &table->harms[table->cures[i]];

		if (harm->culprit == change.added[0] && !harm->companion->chosen &&
			harm->companion->excluded == NOT_EXCLUDED && !overlaps_added(&change, harm->companion))
			change.added[change.nadded++] = harm->companion;
	}
	if (change.nadded > 1)
		try_adding(chooser, change, budget);
}

static void
try_candidate(Chooser *chooser, Candidate *candidate, const Budget *budget)
{
	Candidate *rivals[MAX_RIVALS];
	Change change = {.nadded = 1, .added = {candidate}};
	int nrivals = find_rivals(chooser, candidate, rivals);

	try_adding(chooser, change, budget);
	try_with_companions(chooser, change, budget);
	for (int i = 0; i < nrivals; i++)
		try_exchange(chooser, candidate, rivals[i], budget);
	if (nrivals > 1)
		try_merge(chooser, change, rivals, nrivals, budget);
}

/* Adds to a split the candidate that gains most there.  False if none is worth having. */
static bool
add_best_part(Chooser *chooser, Change *split)
{
	const Table *table = chooser->selection.table;
	Change best = *split;

	for (Candidate *candidate = table->candidates;
		 candidate < table->candidates + table->ncandidates; candidate++)
	{
		Change tried = *split;

		if (candidate->chosen || candidate->excluded != NOT_EXCLUDED ||
			MIN_GAIN * candidate->upkeep > split->dropped[0]->upkeep ||
			overlaps_added(split, candidate) || is_redundant(&chooser->selection, split, candidate))
			continue;
		tried.added[tried.nadded++] = candidate;
		selection_evaluate(&chooser->selection, &tried);
		if (tried.bytes <= 0 && tried.benefit > best.benefit &&
			tried.benefit > split->benefit + candidate_keep(candidate))
			best = tried;
	}
	if (best.nadded == split->nadded)
		return false;
	*split = best;
	return true;
}

/*
 * An index of all rows serves the most demands, and so is chosen first.  But where
 * the table is written much, a few partial ones may do nearly as well for far less.
 */
static void
try_split(Chooser *chooser, Candidate *old, const Budget *budget)
{
	Change split = {.ndropped = 1, .dropped = {old}};

	selection_evaluate(&chooser->selection, &split);
	while (split.nadded < MAX_PARTS && add_best_part(chooser, &split))
		if (split.benefit > 0)
		{
			consider(chooser, &split, budget);
			return;
		}
}

/* One index is of no use to an OR until each arm has one. */
static void
try_arms(Chooser *chooser, int d, const Budget *budget)
{
	const Table *table = chooser->selection.table;
	const Demand *demand = &table->demands[d];
	Change change = {0};

	for (int arm = 0; arm < demand->narms; arm++)
	{
		Candidate *best = NULL;
		double best_score = INFINITY;
		double best_work = INFINITY;
		double have = demand->arm_baseline[arm];

		for (int c = 0; c < table->ncandidates; c++)
		{
			Candidate *candidate = &table->candidates[c];
			const Service *service = candidate_service(candidate, d, arm);

			if (service == NULL || candidate->excluded != NOT_EXCLUDED)
				continue;

			double work = service_work(service) + demand_fixed_work(demand) / demand->narms;
			double score = work * index_size_penalty(&candidate->index, candidate->bytes);
			bool taken = candidate->chosen;

			for (int i = 0; i < change.nadded; i++)
				taken |= change.added[i] == candidate;
			if (taken)
				have = fmin(have, service_work(service));
			else if (score < best_score && !overlaps_added(&change, candidate))
			{
				best = candidate;
				best_score = score;
				best_work = work;
			}
		}
		if (best != NULL && have >= SECOND_GAIN * best_work)
			change.added[change.nadded++] = best;
	}
	if (change.nadded > 1)
		try_adding(chooser, change, budget);
}

/*
 * A candidate's best change seldom gets better as others are chosen.  So unless
 * "all" is set, one is tried again only if its last beats the best so far.
 */
static void
try_candidates(Chooser *chooser, const Budget *budget, bool all)
{
	const Table *table = chooser->selection.table;

	for (int c = 0; c < table->ncandidates; c++)
	{
		Candidate *candidate = &table->candidates[c];

		if (candidate->chosen || candidate->excluded != NOT_EXCLUDED ||
			(!all && chooser->last_priority[c] <= chooser->next.priority))
			continue;
		chooser->best_tried = 0;
		try_candidate(chooser, candidate, budget);
		chooser->last_priority[c] = chooser->best_tried;
	}
}

/* Leaves it in chooser->next. */
void
find_next_change(Chooser *chooser, const Budget *budget)
{
	const Table *table = chooser->selection.table;

	chooser->next = (Change){0};
	for (int c = 0; c < chooser->selection.nchosen; c++)
	{
		Change change = {.ndropped = 1, .dropped = {chooser->selection.chosen[c]}};

		if (!selection_evaluate(&chooser->selection, &change).needed ||
			change.benefit + keep_of(change.dropped, 1) > 0 ||
			is_redundant(&chooser->selection, &change, chooser->selection.chosen[c]))
			consider(chooser, &change, budget);
	}
	if (chooser->next.priority > 0 || chooser->steps_left <= 0)
		return;
	for (int d = 0; d < table->ndemands; d++)
		if (table->demands[d].narms > 0)
			try_arms(chooser, d, budget);

	/* Under a limit the order of the steps decides what is left out, so none is put off. */
	if (!budget->limited)
		try_candidates(chooser, budget, false);
	if (budget->limited || chooser->next.priority == 0)
		try_candidates(chooser, budget, true);
	for (int c = 0; c < chooser->selection.nchosen && chooser->next.priority == 0; c++)
		if (chooser->selection.chosen[c]->upkeep > 0)
			try_split(chooser, chooser->selection.chosen[c], budget);
}
