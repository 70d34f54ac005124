/*
 * Finds the statements that a candidate would slow.
 *
 * The planner takes any index that looks cheaper to it, also one that was meant
 * for another statement, and it can be wrong.  Such harm does not rule the index
 * out.  It is set against what the index gains elsewhere, unless a companion is
 * found: an index that suits the statement better, which the planner then takes.
 */
#include "search/harm.h"

#include "search/candidates/candidates.h"
#include "search/plans.h"
#include "search/services.h"

/* Pages and work can disagree.  Neither may get much worse. */
bool
is_slower(const StatementInfo *info, Price price)
{
	return price.pages > SLOWER * info->before.pages + noise_of(info) ||
		   price.work > SLOWER * info->before.work + noise_of(info);
}

/* Of the candidates that the plan uses, the one whose scans cost most. */
static Candidate *
costliest_used(const Planned *plan)
{
	const CandidateUse *worst = NULL;

	for (const CandidateUse *use = plan->uses; use < plan->uses + plan->nuses; use++)
		if (use->used && (worst == NULL || use->price.work > worst->price.work))
			worst = use;
	return worst != NULL ? worst->candidate : NULL;
}

static Harm *
known_harm(const Candidate *culprit, const StatementInfo *info)
{
	for (Harm *harm = culprit->table->harms; harm < culprit->table->harms + culprit->table->nharms;
		 harm++)
		if (harm->culprit == culprit && harm->statement == info)
			return harm;
	return NULL;
}

/* Brings the sums that the choice reads up to date with the table's harms. */
static void
count_harms(Table *table)
{
	table->ncures = 0;
	table->settled = false;
	for (int h = 0; h < table->nharms; h++)
		table->harms[h].culprit->harm = 0;
	for (int h = 0; h < table->nharms; h++)
		if (table->harms[h].companion != NULL && table->ncures < MAX_COMPANIONS)
			table->cures[table->ncures++] = h;
		else
			table->harms[h].culprit->harm += harm_work(&table->harms[h]);
}

/* It is on the culprit's table, so that one choice decides on both.  NULL if there is none. */
static Candidate *
find_companion(StatementInfo *info, const Planner *planner, Table *table)
{
	for (const DemandRef *ref = info->demands; ref < info->demands + info->ndemands; ref++)
	{
		IndexDef *found;
		int count = ref->table == table && table->ncures < MAX_COMPANIONS
						? demand_candidates(table, demand_at(ref), WHOLE_SCAN, &found)
						: 0;

		for (int i = 0, tried = 0; i < count && tried < COMPANIONS_TRIED; i++)
		{
			Candidate *companion = table_companion(table, &found[i]);

			if (companion == NULL || companion->chosen || companion->excluded != NOT_EXCLUDED)
				continue;

			const Planned *planned = plan_changed(info, planner, NULL, companion);

			tried++;
			if (planned != NULL && use_of(planned, companion)->used &&
				!is_slower(info, planned->price))
				return companion;
		}
	}
	return NULL;
}

/* A candidate that was chosen for some other reason can turn out to be a companion. */
static void
note_cures(StatementInfo *info)
{
	const Planned *plan = info->plan;
	Candidate *used = costliest_used(plan);

	for (const CandidateUse *use = plan->uses; used != NULL && use < plan->uses + plan->nuses;
		 use++)
	{
		Harm *harm = !use->used && use->candidate->chosen && use->candidate->table == used->table
						 ? known_harm(use->candidate, info)
						 : NULL;

		if (harm != NULL && (harm->companion == NULL || !harm->companion->chosen))
		{
			harm->companion = used;
			count_harms(used->table);
		}
	}
}

static bool
wants_first_rows(const StatementInfo *info)
{
	for (const DemandRef *ref = info->demands; ref < info->demands + info->ndemands; ref++)
		if (demand_at(ref)->scan.limited && demand_at(ref)->scan.norder > 0)
			return true;
	return false;
}

/*
 * A statement that sorts for its first rows may pass over a candidate in that order
 * by a hair, and take it after the next ANALYZE.  Returns that plan, or NULL.
 */
static const Planned *
close_rival(StatementInfo *info, const Planner *planner)
{
	Planned *plan = info->plan;

	if (plan->rival_examined || plan->nuses == 0 || count_used(plan) > 0 || !wants_first_rows(info))
		return NULL;
	plan->rival_examined = true;

	Planned *rival = NEW_ARRAY(Planned, 1);

	for (const CandidateUse *use = plan->uses; use < plan->uses + plan->nuses; use++)
		if (use->candidate->chosen)
			APPEND(rival->uses, rival->nuses).candidate = use->candidate;
	return planner->plan_without_sort(info, rival) && rival->cost <= CLOSE_COST * plan->cost ? rival
																							 : NULL;
}

/*
 * The statement has been planned with the chosen candidates.  The caller waits
 * until no service of it has changed: a candidate that was chosen only for this
 * statement is gone by then, and needs no companion.
 */
void
revise_harm(StatementInfo *info, const Planner *planner)
{
	const Planned *plan = info->plan;

	if (!is_slower(info, plan->price))
	{
		note_cures(info);
		plan = close_rival(info, planner);
		if (plan == NULL || !is_slower(info, plan->price))
			return;
	}

	Candidate *culprit = costliest_used(plan);

	if (culprit == NULL)
		return;

	Table *table = culprit->table;
	Harm *harm = known_harm(culprit, info);

	if (harm == NULL)
	{
		Candidate *companion = find_companion(info, planner, table);

		APPEND(table->harms, table->nharms) =
			(Harm){info,
				   culprit,
				   {plan->price.pages - info->before.pages, plan->price.work - info->before.work},
				   companion};

		/* The next choice starts with both, or it would drop the culprit first. */
		if (companion != NULL)
			companion->chosen_freely = companion->asked = true;
	}
	else if (harm->companion != NULL && harm->companion->chosen)
		harm->companion = NULL; /* beside the others that are chosen now, it does not work */
	else
		return;
	count_harms(table);
}
