/*
 * Chooses the set of indexes.
 *
 * Greedy, in the manner of the Extend algorithm: each step makes the change
 * with most benefit for its bytes.  A change adds an index (or one for each
 * arm of an OR), exchanges one for a better, merges several into one, or drops
 * one that later choices made needless.
 */
#include <math.h>

#include "model/outcome.h"

/* A scan that is a small part of its statement earns no index, however wasteful. */
#define STATEMENT_GAIN 1.25

/* A demand that an index already helps gets another only for this further gain. */
#define SECOND_GAIN 3.0

/* Doing with fewer indexes may slow a demand by this much: less, so that steps never cycle. */
#define MERGE_LOSS 2.0

#define MAX_DROPPED 4
#define STEPS_PER_DEMAND 8

typedef struct Change
{
	int nadded;
	Candidate *added[MAX_ARMS];
	int ndropped;
	Candidate *dropped[MAX_DROPPED];
	int indexes; /* how many more */
	double bytes;
	double benefit;
	double priority; /* 0 if there is no change to make */
} Change;

/* What a change does to the demands that it touches. */
typedef struct Effect
{
	double before; /* their work and slack */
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
	double slack;
	int visit; /* the last evaluation that counted this demand */
} Offers;

typedef struct Chooser
{
	Table *table;
	Offers *demands;
	int nchosen;
	Candidate **chosen;
	int visit;
	int steps_left;
	double *hopes; /* the priority of each candidate's best change, when last tried */
	double best_offered;
	Change next;
} Chooser;

typedef struct Budget
{
	Limits left;
	bool limited;
	bool per_byte; /* else changes rank by benefit alone */
} Budget;

static bool
drops(const Change *change, const Candidate *candidate)
{
	for (int i = 0; i < change->ndropped; i++)
		if (change->dropped[i] == candidate)
			return true;
	return false;
}

static double
outcome_after(Outcome *outcome, const Chooser *chooser, int d, const Change *change)
{
	const Demand *demand = &chooser->table->demands[d];
	const Offers *offers = &chooser->demands[d];

	outcome_start(outcome, demand);
	for (int i = 0; i < offers->count; i++)
		if (!drops(change, offers->offers[i].candidate))
			outcome_take(outcome, demand, offers->offers[i]);
	for (int i = 0; i < change->nadded; i++)
		outcome_take_all(outcome, chooser->table, d, change->added[i]);
	return outcome_finish(outcome, demand);
}

static double
work_after(const Chooser *chooser, int d, const Change *change)
{
	Outcome outcome;

	return outcome_after(&outcome, chooser, d, change);
}

/* Can adding or dropping the service's candidate change its demand's outcome? */
static bool
matters(const Outcome *now, const Service *service, bool added)
{
	if (service->arm != WHOLE_SCAN)
		return true;
	return added ? service->work < now->work : service == now->whole.service;
}

static void
add_effect(Chooser *chooser, const Change *change, const Candidate *candidate, Effect *effect)
{
	for (int s = 0; s < candidate->nservices; s++)
	{
		int d = candidate->services[s].demand;
		const Demand *demand = &chooser->table->demands[d];
		const Outcome *now = &chooser->demands[d].now;

		if (chooser->demands[d].visit == chooser->visit ||
			!matters(now, &candidate->services[s], !candidate->chosen))
			continue;
		chooser->demands[d].visit = chooser->visit;

		Outcome then;
		double before = now->work;
		double after = outcome_after(&then, chooser, d, change);
		double slack = chooser->demands[d].slack;

		if (before == after)
			continue;
		effect->before += before + slack;
		effect->after += after + slack;
		effect->worst_loss = fmax(effect->worst_loss, (after + slack) / (before + slack));
		if (after >= demand->measured)
			effect->worst_loss = INFINITY;
		effect->earns_index |= before >= demand->measured
								   ? before + slack >= STATEMENT_GAIN * (after + slack)
								   : before + slack >= SECOND_GAIN * (after + slack) &&
										 still_wastes(demand, now, &then);
		effect->needed |=
			after >= demand->measured ||
			(after + slack > MERGE_LOSS * (before + slack) && still_wastes(demand, &then, now));
	}
}

/* Fills in the change's size and benefit. */
static Effect
evaluate(Chooser *chooser, Change *change)
{
	Effect effect = {0};

	chooser->visit++;
	change->indexes = change->nadded - change->ndropped;
	change->bytes = change->benefit = 0;
	for (int i = 0; i < change->nadded + change->ndropped; i++)
	{
		bool added = i < change->nadded;
		const Candidate *candidate = added ? change->added[i] : change->dropped[i - change->nadded];

		add_effect(chooser, change, candidate, &effect);
		change->bytes += added ? candidate->bytes : -candidate->bytes;
		change->benefit += added ? -candidate->upkeep : candidate->upkeep;
	}
	change->benefit += effect.before - effect.after;
	return effect;
}

static bool
fits(const Change *change, const Budget *budget)
{
	return change->indexes <= budget->left.indexes && change->bytes <= budget->left.bytes;
}

/* Keeps the change if it is the table's best so far.  One that costs nothing goes first. */
static void
offer(Chooser *chooser, Change *change, const Budget *budget)
{
	if (change->indexes < 0 || (change->indexes == 0 && change->bytes <= 0))
		change->priority = INFINITY;
	else
		change->priority = budget->per_byte ? change->benefit / change->bytes : change->benefit;
	if (!fits(change, budget))
		return;
	chooser->best_offered = fmax(chooser->best_offered, change->priority);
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
		double work = chooser->demands[d].now.work;

		if (work == old->services[s].work && work == work_after(chooser, d, change))
			sum += work + chooser->demands[d].slack;
	}
	return sum;
}

static void
try_exchange(Chooser *chooser, Candidate *newer, Candidate *old, const Budget *budget)
{
	Change change = {.nadded = 1, .added = {newer}, .ndropped = 1, .dropped = {old}};
	Effect effect = evaluate(chooser, &change);

	if (isinf(effect.worst_loss) ||
		(effect.after >= effect.before && newer->bytes >= old->bytes &&
		 newer->upkeep >= old->upkeep && newer->index.nkeys >= old->index.nkeys))
		return;

	double same = unchanged_work(chooser, &change);
	double before = (effect.before + same + old->upkeep) * index_burden(&old->index, old->bytes);
	double after =
		(effect.after + same + newer->upkeep) * index_burden(&newer->index, newer->bytes);

	/* Widening for a demand that would earn an index of its own is always the cheaper way. */
	if (after < before ||
		(effect.earns_index && change.benefit > 0 && effect.worst_loss <= MERGE_LOSS))
		offer(chooser, &change, budget);
}

/* Drops with the change as many of these as it makes needless. */
static void
try_merge(Chooser *chooser, Change change, Candidate **rivals, int nrivals, const Budget *budget)
{
	for (int i = 0; i < nrivals && change.ndropped < MAX_DROPPED; i++)
	{
		change.dropped[change.ndropped++] = rivals[i];
		if (evaluate(chooser, &change).needed)
			change.ndropped--;
	}
	if (change.ndropped <= change.nadded)
		return;
	evaluate(chooser, &change);
	if (change.bytes <= 0)
		offer(chooser, &change, budget);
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
find_rivals(const Chooser *chooser, const Candidate *candidate, Candidate **rivals, int most)
{
	int count = 0;

	for (int s = 0; s < candidate->nservices; s++)
	{
		const Offers *offers = &chooser->demands[candidate->services[s].demand];
		double slack = offers->slack;

		for (int i = 0; i < offers->count && count < most; i++)
		{
			int known = 0;

			if (!is_best(offers, &offers->offers[i]) ||
				candidate->services[s].work + slack >
					MERGE_LOSS * (offers->offers[i].service->work + slack))
				continue;
			while (known < count && rivals[known] != offers->offers[i].candidate)
				known++;
			if (known == count)
				rivals[count++] = offers->offers[i].candidate;
		}
	}
	return count;
}

/* A new index takes the place of those that it makes redundant. */
static void
try_adding(Chooser *chooser, Change change, const Budget *budget)
{
	if (!evaluate(chooser, &change).earns_index)
		return;
	for (int c = 0; c < chooser->nchosen; c++)
		for (int i = 0; i < change.nadded; i++)
		{
			Candidate *chosen = chooser->chosen[c];

			if (index_covers(&chosen->index, &change.added[i]->index))
				return;
			if (!index_covers(&change.added[i]->index, &chosen->index) || drops(&change, chosen))
				continue;
			if (change.ndropped == MAX_DROPPED)
				return;
			change.dropped[change.ndropped++] = chosen;
		}
	if (evaluate(chooser, &change).earns_index && change.benefit > 0)
		offer(chooser, &change, budget);
}

static bool
is_redundant(const Chooser *chooser, const Candidate *candidate)
{
	for (int c = 0; c < chooser->nchosen; c++)
		if (chooser->chosen[c] != candidate &&
			index_covers(&chooser->chosen[c]->index, &candidate->index))
			return true;
	return false;
}

static void
try_candidate(Chooser *chooser, Candidate *candidate, const Budget *budget)
{
	Candidate *rivals[4 * MAX_DROPPED];
	Change change = {.nadded = 1, .added = {candidate}};
	int nrivals = find_rivals(chooser, candidate, rivals, 4 * MAX_DROPPED);

	try_adding(chooser, change, budget);
	for (int i = 0; i < nrivals; i++)
		try_exchange(chooser, candidate, rivals[i], budget);
	if (nrivals > 1)
		try_merge(chooser, change, rivals, nrivals, budget);
}

/* One index is of no use to an OR until each arm has one. */
static void
try_arms(Chooser *chooser, int d, const Budget *budget)
{
	const Table *table = chooser->table;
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

			if (service == NULL || candidate->banned)
				continue;

			double work = service->work + demand_slack(demand) / demand->narms;
			double score = work * index_burden(&candidate->index, candidate->bytes);
			bool taken = candidate->chosen;

			for (int i = 0; i < change.nadded; i++)
				taken |= change.added[i] == candidate;
			if (taken)
				have = fmin(have, service->work);
			else if (score < best_score)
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
	const Table *table = chooser->table;

	for (int c = 0; c < table->ncandidates; c++)
	{
		Candidate *candidate = &table->candidates[c];

		if (candidate->chosen || candidate->banned ||
			(!all && chooser->hopes[c] <= chooser->next.priority))
			continue;
		chooser->best_offered = 0;
		try_candidate(chooser, candidate, budget);
		chooser->hopes[c] = chooser->best_offered;
	}
}

static void
find_next(Chooser *chooser, const Budget *budget)
{
	const Table *table = chooser->table;

	chooser->next = (Change){0};
	for (int c = 0; c < chooser->nchosen; c++)
	{
		Change change = {.ndropped = 1, .dropped = {chooser->chosen[c]}};

		if (!evaluate(chooser, &change).needed || change.benefit > 0 ||
			is_redundant(chooser, chooser->chosen[c]))
			offer(chooser, &change, budget);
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
}

/* Makes room for every offer that a demand could get. */
static void
start_chooser(Chooser *chooser, Table *table)
{
	chooser->table = table;
	chooser->steps_left = STEPS_PER_DEMAND * table->ndemands;
	chooser->hopes = MODEL_NEW(double, table->ncandidates);
	chooser->chosen = MODEL_NEW(Candidate *, table->ncandidates);
	chooser->demands = MODEL_NEW(Offers, table->ndemands);
	for (int c = 0; c < table->ncandidates; c++)
		for (int s = 0; s < table->candidates[c].nservices; s++)
			chooser->demands[table->candidates[c].services[s].demand].count++;
	for (int d = 0; d < table->ndemands; d++)
	{
		chooser->demands[d].offers = MODEL_NEW(Offer, chooser->demands[d].count);
		chooser->demands[d].slack = demand_slack(&table->demands[d]);
	}
}

static void
list_offers(Chooser *chooser)
{
	static const Change no_change;
	const Table *table = chooser->table;

	chooser->nchosen = 0;
	for (int d = 0; d < table->ndemands; d++)
		chooser->demands[d].count = 0;
	for (Candidate *candidate = table->candidates;
		 candidate < table->candidates + table->ncandidates; candidate++)
	{
		if (!candidate->chosen)
			continue;
		chooser->chosen[chooser->nchosen++] = candidate;
		for (int s = 0; s < candidate->nservices; s++)
		{
			Offers *offers = &chooser->demands[candidate->services[s].demand];

			offers->offers[offers->count++] = (Offer){candidate, &candidate->services[s]};
		}
	}
	for (int d = 0; d < table->ndemands; d++)
		outcome_after(&chooser->demands[d].now, chooser, d, &no_change);
}

static void
apply_next(Chooser *chooser, Budget *budget)
{
	const Change *change = &chooser->next;

	for (int i = 0; i < change->nadded; i++)
		change->added[i]->chosen = true;
	for (int i = 0; i < change->ndropped; i++)
		change->dropped[i]->chosen = false;
	budget->left.indexes -= change->indexes;
	budget->left.bytes -= change->bytes;
	chooser->steps_left--;
	list_offers(chooser);
	find_next(chooser, budget);
}

/* Under limits it starts from nothing, and otherwise from its last choice.  Returns the benefit
 * gained. */
static double
choose_within(Table *tables, int ntables, Budget *budget)
{
	Chooser *choosers = MODEL_NEW(Chooser, ntables);
	double benefit = 0;

	for (int t = 0; t < ntables; t++)
	{
		for (Candidate *candidate = tables[t].candidates;
			 candidate < tables[t].candidates + tables[t].ncandidates; candidate++)
			candidate->chosen = !budget->limited && candidate->chosen_freely && !candidate->banned;
		start_chooser(&choosers[t], &tables[t]);
		list_offers(&choosers[t]);
		find_next(&choosers[t], budget);
	}
	for (;;)
	{
		Chooser *best = NULL;

		for (int t = 0; t < ntables; t++)
			if (choosers[t].next.priority > (best ? best->next.priority : 0))
				best = &choosers[t];
		if (best == NULL)
			return benefit;
		if (!fits(&best->next, budget))
		{
			find_next(best, budget);
			continue;
		}
		benefit += best->next.benefit;
		apply_next(best, budget);
	}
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
