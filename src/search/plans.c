/*
 * Has a statement planned with the candidates that could attract it.
 *
 * Planning is most of the cost of advising, so a statement keeps its last plan,
 * and is planned again only if the choice has changed in a way that matters to it.
 */
#include "search/plans.h"

#include <assert.h>

#include "search/services.h"

/* NULL if the planner was not shown the candidate. */
CandidateUse *
use_of(const Planned *planned, const Candidate *candidate)
{
	for (int u = 0; planned != NULL && u < planned->nuses; u++)
		if (planned->uses[u].candidate == candidate)
			return &planned->uses[u];
	return NULL;
}

int
count_used(const Planned *planned)
{
	int count = 0;

	for (int u = 0; planned != NULL && u < planned->nuses; u++)
		count += planned->uses[u].used;
	return count;
}

/* NULL if the plan uses none. */
const CandidateUse *
first_used(const Planned *planned)
{
	for (int u = 0; u < planned->nuses; u++)
		if (planned->uses[u].used)
			return &planned->uses[u];
	return NULL;
}

/* Pages of a statement, so few that a difference below them means nothing. */
double
noise_of(const StatementInfo *info)
{
	return PRICE_NOISE_PAGES * (double) info->record->calls;
}

/* A plan that is yet to be made, with one candidate. */
Planned *
plan_alone(Candidate *candidate)
{
	Planned *planned = NEW_ARRAY(Planned, 1);

	APPEND(planned->uses, planned->nuses).candidate = candidate;
	return planned;
}

static bool
leads_with_one_of(const IndexDef *index, const Strings *columns)
{
	const Key *key = &index->keys[0];

	return key->is_expression ? strings_within(&key->columns, columns)
							  : strings_have(columns, key->name);
}

/*
 * A recorded scan has all the quals and the order of a statement on one table.
 * In a join, an index on any column that is named can change the order of joins.
 */
static bool
could_attract(const StatementInfo *info, const Candidate *candidate)
{
	for (const DemandRef *ref = info->demands; ref < info->demands + info->ndemands; ref++)
		if (ref->table == candidate->table && candidate->reaches[ref->demand])
			return true;
	for (const JoinedTable *joined = info->joined; joined < info->joined + info->njoined; joined++)
		if (joined->table == candidate->table &&
			leads_with_one_of(&candidate->index, &joined->columns))
			return true;
	return false;
}

/* Bounds the time of one plan.  A set of them fits 64 bits. */
#define MAX_SHOWN 64

typedef struct Shown
{
	int count;
	Candidate *candidates[MAX_SHOWN];
} Shown;

static void
add_attracting(Shown *shown, const StatementInfo *info, Table *table)
{
	for (int i = 0; i < shown->count; i++)
		if (shown->candidates[i]->table == table)
			return;
	for (Candidate *candidate = table->candidates;
		 candidate < table->candidates + table->ncandidates && shown->count < MAX_SHOWN;
		 candidate++)
		if (candidate->chosen && could_attract(info, candidate))
			shown->candidates[shown->count++] = candidate;
}

/* Taking away indexes that a plan did not use leaves it the best plan. */
static bool
plan_holds(const Planned *planned, const Shown *shown)
{
	int used = 0;

	for (int i = 0; i < shown->count; i++)
	{
		const CandidateUse *use = use_of(planned, shown->candidates[i]);

		if (use == NULL)
			return false;
		used += use->used;
	}
	return used == count_used(planned);
}

/* A statement that touched no pages besides those of its one scan joins nothing. */
bool
may_join(const StatementInfo *info)
{
	const Statement *statement = info->record->statement;

	return statement->nscans > 1 || statement->pages > statement->scans[0].counts.pages;
}

/* Leaves the plan in info->plan.  If the statement cannot be planned, no use in it is "used". */
void
plan_with_chosen(StatementInfo *info, const Planner *planner)
{
	Shown shown = {0};

	/* Its plan without any candidate is needed as its baseline, and tells which tables it joins. */
	if (!info->joins_known && info->unplanned == NULL && may_join(info))
	{
		info->plan = NEW_ARRAY(Planned, 1);
		planner->plan(info, info->plan);
	}
	for (int d = 0; d < info->ndemands; d++)
		add_attracting(&shown, info, info->demands[d].table);
	for (int j = 0; j < info->njoined; j++)
		add_attracting(&shown, info, info->joined[j].table);
	if (plan_holds(info->plan, &shown))
		return;
	if (shown.count == 0)
	{
		info->plan = NULL;
		return;
	}
	info->plan = NEW_ARRAY(Planned, 1);
	*info->plan = (Planned){shown.count, NEW_ARRAY(CandidateUse, shown.count)};
	for (int i = 0; i < shown.count; i++)
	{
		info->plan->uses[i].candidate = shown.candidates[i];
		shown.candidates[i]->asked = true;
	}
	if (info->unplanned == NULL)
		planner->plan(info, info->plan);
}

/* Another plan, with one chosen candidate left out or one more shown.  NULL if that fails. */
Planned *
plan_changed(StatementInfo *info, const Planner *planner, const Candidate *without, Candidate *with)
{
	Planned *planned = with != NULL ? plan_alone(with) : NEW_ARRAY(Planned, 1);

	for (const CandidateUse *use = info->plan->uses; use < info->plan->uses + info->plan->nuses;
		 use++)
		if (use->candidate->chosen && use->candidate != without && use->candidate != with)
			APPEND(planned->uses, planned->nuses).candidate = use->candidate;
	return planner->plan(info, planned) ? planned : NULL;
}

/* Could the plan do without this use, and still be much better than the old one? */
static bool
has_stand_in(const StatementInfo *info, const CandidateUse *use)
{
	const Planned *plan = info->plan;

	for (const CandidateUse *other = plan->uses; other < plan->uses + plan->nuses; other++)
		for (const DemandRef *ref = info->demands; ref < info->demands + info->ndemands; ref++)
			if (other != use && other->candidate->chosen &&
				(other->used || (ref->table == other->candidate->table &&
								 candidate_serves(other->candidate, ref->demand))))
				return true;
	return false;
}

/*
 * Finds what each used candidate saves once the others exist, by planning without
 * it.  Even one that the plan does not use may then stand in for it.
 */
void
weigh_uses(StatementInfo *info, const Planner *planner)
{
	Planned *plan = info->plan;
	uint64_t chosen = 0;

	assert(plan->nuses <= MAX_SHOWN);
	for (int u = 0; u < plan->nuses; u++)
		chosen |= (uint64_t) plan->uses[u].candidate->chosen << u;
	if (chosen == plan->weighed_with)
		return;
	plan->weighed_with = chosen;
	for (int u = 0; u < plan->nuses; u++)
	{
		CandidateUse *use = &plan->uses[u];

		if (!use->used)
			continue;
		use->without =
			has_stand_in(info, use) ? plan_changed(info, planner, use->candidate, NULL) : NULL;

		/* What the others would do to it by themselves is harm, and is counted as that. */
		Price without = use->without != NULL && use->without->price.work < info->before.work
							? use->without->price
							: info->before;

		use->saves = (Price){without.pages - plan->price.pages, without.work - plan->price.work};
	}
}
