/*
 * Chooses the set of indexes.
 *
 * Greedy, in the manner of the Extend algorithm: each step makes the change
 * with most benefit for its bytes.  A change adds an index (or one for each
 * arm of an OR), exchanges one for a better, merges several into one, or drops
 * one that later choices made needless.
 */
#include <math.h>

#include "model/workload.h"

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
	bool earns_index;  /* one of them gains enough to be worth an index */
} Effect;

/* The least work of one demand or arm among the chosen, and whose it is. */
typedef struct Offer
{
	Candidate *candidate;
	double work;
} Offer;

/* The offers of the chosen candidates for one demand. */
typedef struct Offers
{
	int count;
	Offer *offers;
	int *arms;
	int visit; /* the last evaluation that counted this demand */
} Offers;

typedef struct Chooser
{
	Table *table;
	Offers *demands;
	int visit;
	int steps_left;
	Change next;
} Chooser;

typedef struct Budget
{
	Limits left;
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

/* works[0] is for the whole scan, and one follows for each arm. */
static double
least_work(const Demand *demand, const double *works)
{
	double arms = demand->narms > 0 ? 0 : INFINITY;

	for (int arm = 0; arm < demand->narms; arm++)
		arms += works[arm + 1];
	if (MIN_GAIN * arms > demand->measured)
		arms = INFINITY;
	return fmin(works[0], arms);
}

static void
start_works(const Demand *demand, double *works)
{
	works[0] = demand->baseline;
	for (int arm = 0; arm < demand->narms; arm++)
		works[arm + 1] = demand->arm_baseline[arm];
}

static double
work_after(const Chooser *chooser, int d, const Change *change)
{
	const Demand *demand = &chooser->table->demands[d];
	const Offers *offers = &chooser->demands[d];
	double works[MAX_ARMS + 1];
	bool uses_new_arm = false;

	start_works(demand, works);
	for (int i = 0; i < offers->count; i++)
		if (!drops(change, offers->offers[i].candidate))
			works[offers->arms[i] + 1] = fmin(works[offers->arms[i] + 1], offers->offers[i].work);
	for (int i = 0; i < change->nadded; i++)
		for (int arm = WHOLE_SCAN; arm < demand->narms; arm++)
		{
			const Service *service = candidate_service(change->added[i], d, arm);

			if (service != NULL)
				works[arm + 1] = fmin(works[arm + 1], service->work);
		}

	/* Existing indexes for all arms were the planner's to use already. */
	for (int arm = 0; arm < demand->narms; arm++)
		uses_new_arm |= works[arm + 1] < demand->arm_baseline[arm];
	return uses_new_arm ? least_work(demand, works) : works[0];
}

static void
add_effect(Chooser *chooser, const Change *change, const Candidate *candidate, Effect *effect)
{
	static const Change no_change;

	for (int s = 0; s < candidate->nservices; s++)
	{
		int d = candidate->services[s].demand;
		const Demand *demand = &chooser->table->demands[d];

		if (chooser->demands[d].visit == chooser->visit)
			continue;
		chooser->demands[d].visit = chooser->visit;

		double before = work_after(chooser, d, &no_change);
		double after = work_after(chooser, d, change);
		double slack = demand_slack(demand);

		if (before == after)
			continue;
		effect->before += before + slack;
		effect->after += after + slack;
		effect->worst_loss = fmax(effect->worst_loss, (after + slack) / (before + slack));
		if (after >= demand->measured)
			effect->worst_loss = INFINITY;
		effect->earns_index |=
			before >= demand->measured || before + slack >= SECOND_GAIN * (after + slack);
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
	if (fits(change, budget) && change->priority > chooser->next.priority)
		chooser->next = *change;
}

/* The work of all that a chosen index serves, which an exchange must improve as a whole. */
static double
unchanged_work(Chooser *chooser, const Change *change)
{
	static const Change no_change;
	const Candidate *old = change->dropped[0];
	double sum = 0;

	for (int s = 0; s < old->nservices; s++)
	{
		int d = old->services[s].demand;
		double work = work_after(chooser, d, &no_change);

		if (work == old->services[s].work && work == work_after(chooser, d, change))
			sum += work + demand_slack(&chooser->table->demands[d]);
	}
	return sum;
}

static void
try_exchange(Chooser *chooser, Candidate *newer, Candidate *old, const Budget *budget)
{
	Change change = {.nadded = 1, .added = {newer}, .ndropped = 1, .dropped = {old}};
	Effect effect = evaluate(chooser, &change);

	if (isinf(effect.worst_loss))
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
		if (evaluate(chooser, &change).worst_loss > MERGE_LOSS)
			change.ndropped--;
	}
	if (change.ndropped <= change.nadded)
		return;
	evaluate(chooser, &change);
	if (change.bytes <= 0)
		offer(chooser, &change, budget);
}

/* The chosen candidates that serve a demand that this one serves. */
static int
find_rivals(const Chooser *chooser, const Candidate *candidate, Candidate **rivals, int most)
{
	int count = 0;

	for (int s = 0; s < candidate->nservices; s++)
	{
		const Offers *offers = &chooser->demands[candidate->services[s].demand];

		for (int i = 0; i < offers->count && count < most; i++)
		{
			int known = 0;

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
	const Table *table = chooser->table;

	for (int c = 0; c < table->ncandidates; c++)
		for (int i = 0; i < change.nadded && table->candidates[c].chosen; i++)
		{
			Candidate *chosen = &table->candidates[c];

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
overlaps_chosen(const Table *table, const Candidate *candidate, const Candidate *except)
{
	for (int c = 0; c < table->ncandidates; c++)
	{
		const Candidate *chosen = &table->candidates[c];

		if (chosen->chosen && chosen != except &&
			(index_covers(&chosen->index, &candidate->index) ||
			 index_covers(&candidate->index, &chosen->index)))
			return true;
	}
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

static void
find_next(Chooser *chooser, const Budget *budget)
{
	const Table *table = chooser->table;

	chooser->next = (Change){0};
	for (int d = 0; d < table->ndemands; d++)
		if (table->demands[d].narms > 0)
			try_arms(chooser, d, budget);
	for (int c = 0; c < table->ncandidates && !isinf(chooser->next.priority); c++)
	{
		Candidate *candidate = &table->candidates[c];

		if (candidate->chosen)
		{
			Change change = {.ndropped = 1, .dropped = {candidate}};

			if (evaluate(chooser, &change).worst_loss <= MERGE_LOSS || change.benefit > 0 ||
				overlaps_chosen(table, candidate, candidate))
				offer(chooser, &change, budget);
		}
		else if (!candidate->banned && chooser->steps_left > 0)
			try_candidate(chooser, candidate, budget);
	}
	if (chooser->steps_left <= 0 && chooser->next.nadded > 0)
		chooser->next = (Change){0};
}

static void
list_offers(Chooser *chooser)
{
	const Table *table = chooser->table;

	chooser->demands = MODEL_NEW(Offers, table->ndemands);
	for (int c = 0; c < table->ncandidates; c++)
	{
		Candidate *candidate = &table->candidates[c];

		for (int s = 0; s < candidate->nservices && candidate->chosen; s++)
		{
			const Service *service = &candidate->services[s];
			Offers *offers = &chooser->demands[service->demand];
			int count = offers->count;

			APPEND(offers->offers, offers->count) = (Offer){candidate, service->work};
			APPEND(offers->arms, count) = service->arm;
		}
	}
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

/* Chooses from nothing, and returns the benefit of the set. */
static double
choose_within(Table *tables, int ntables, Budget *budget)
{
	Chooser *choosers = MODEL_NEW(Chooser, ntables);
	double benefit = 0;

	for (int t = 0; t < ntables; t++)
	{
		for (int c = 0; c < tables[t].ncandidates; c++)
			tables[t].candidates[c].chosen = false;
		choosers[t].table = &tables[t];
		choosers[t].steps_left = STEPS_PER_DEMAND * tables[t].ndemands;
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

/* Sets "chosen" in the candidates of prepared tables. */
void
choose_indexes(Table *tables, int ntables, Limits limits)
{
	/* Far more than any advice, yet exact when sizes are taken from it. */
	const Limits plenty = {INT32_MAX / 2, 0x1p52};
	Budget unlimited = {plenty, false};

	choose_within(tables, ntables, &unlimited);
	if (plenty.indexes - unlimited.left.indexes <= limits.indexes &&
		plenty.bytes - unlimited.left.bytes <= limits.bytes)
		return;

	/* Small indexes use up a count, and large ones a size: try both ways of ranking. */
	double per_byte = choose_within(tables, ntables, &(Budget){limits, true});

	if (choose_within(tables, ntables, &(Budget){limits, false}) < per_byte)
		choose_within(tables, ntables, &(Budget){limits, true});
}

static Offer
best_offer(const Table *table, int demand, int arm, double baseline)
{
	Offer best = {NULL, baseline};

	for (int c = 0; c < table->ncandidates; c++)
	{
		Candidate *candidate = &table->candidates[c];
		const Service *service =
			candidate->chosen ? candidate_service(candidate, demand, arm) : NULL;

		if (service != NULL && service->work < best.work)
			best = (Offer){candidate, service->work};
	}
	return best;
}

/* The demand's work once the chosen indexes exist. */
double
table_demand_work(const Table *table, int d)
{
	const Demand *demand = &table->demands[d];
	double works[MAX_ARMS + 1];
	bool uses_new_arm = false;

	start_works(demand, works);
	for (int arm = WHOLE_SCAN; arm < demand->narms; arm++)
	{
		Offer best = best_offer(table, d, arm, works[arm + 1]);

		works[arm + 1] = best.work;
		uses_new_arm |= arm != WHOLE_SCAN && best.candidate != NULL;
	}
	return uses_new_arm ? least_work(demand, works) : works[0];
}

/* The chosen index that the demand would use as a whole, or for an arm; NULL if none. */
Candidate *
table_server(const Table *table, int d, int arm)
{
	const Demand *demand = &table->demands[d];
	Offer whole = best_offer(table, d, WHOLE_SCAN, demand->baseline);
	bool by_arms = demand->narms > 0 && table_demand_work(table, d) < whole.work;

	if (arm == WHOLE_SCAN)
		return by_arms ? NULL : whole.candidate;
	return by_arms ? best_offer(table, d, arm, demand->arm_baseline[arm]).candidate : NULL;
}
