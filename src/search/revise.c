/*
 * Revises what candidates are worth to a statement.
 *
 * A service starts with a prediction, which knows only the candidate and the
 * scan.  Once the candidate is chosen, the statement is planned with it and that
 * plan is priced.  The price then takes the place of the prediction.  After the
 * first price a service only ever gets worse, so revising comes to an end.
 *
 * A change that could alter a table's choice clears its "settled".
 */
#include "search/revise.h"

#include <math.h>

#include "search/harm.h"
#include "search/outcome.h"
#include "search/plans.h"
#include "search/predict.h"
#include "search/services.h"

/* A service that one plan says something of. */
typedef struct ServiceRef
{
	const DemandRef *ref;
	Candidate *candidate;
	Service *service;
	const CandidateUse *use; /* NULL if the planner was not shown the candidate */
} ServiceRef;

typedef struct Revision
{
	StatementInfo *info;
	const Planner *planner;
	bool changed;
} Revision;

/* Bounds the services that are revised from one plan; others stay as predicted. */
#define MAX_SERVICE_REFS 128

static void
set_answer(Revision *revision, const ServiceRef *subject, Answer answer, double work)
{
	Service *service = subject->service;
	double noise = noise_of(revision->info);
	double before = service_work(service) + noise;

	service->answer = answer;
	service->work = service->priced ? fmax(service->work, work) : work;
	service->priced |= answer == ANSWER_USED;

	double after = service_work(service) + noise;

	/* A lower price makes no other choice better, unless the candidate was passed over. */
	if (after > NOTABLE_CHANGE * before || (answer == ANSWER_OUTDONE && after > before))
	{
		subject->ref->table->settled = false;
		revision->changed = true;
	}
}

static bool
gains_by(const StatementInfo *info, Price price, double factor)
{
	return factor * price.work <= info->before.work &&
		   MIN_PAGE_GAIN * price.pages <= info->before.pages;
}

static void
revise_unplanned(Revision *revision, const ServiceRef *subject)
{
	bool sure = UNCHECKED_GAIN * subject->service->work <= demand_at(subject->ref)->measured;

	set_answer(revision, subject, sure ? ANSWER_UNPLANNED : ANSWER_UNPLANNED_DOUBTED,
			   subject->service->work);
}

static bool
is_worth_a_setting(const Demand *demand, double work)
{
	return demand->measured + demand_fixed_work(demand) >=
		   SETTING_GAIN * (work + demand_fixed_work(demand));
}

/* Its statement has gained by other means, so no candidate can save the demand more than this. */
static void
lower_baseline(Revision *revision, const DemandRef *ref, double baseline)
{
	if (baseline >= demand_at(ref)->baseline)
		return;
	demand_at(ref)->baseline = baseline;
	ref->table->settled = false;
	revision->changed = true;
}

static bool
is_served_in_plan(const StatementInfo *info, const DemandRef *ref)
{
	for (const CandidateUse *use = info->plan->uses; use < info->plan->uses + info->plan->nuses;
		 use++)
		if (use->used && use->candidate->table == ref->table &&
			candidate_serves(use->candidate, ref->demand))
			return true;
	return false;
}

/* The part of a statement's gain that the plan's candidates on other tables do not explain. */
static double
gain_left_for(const StatementInfo *info, const Table *table)
{
	double gain = info->before.work - info->plan->price.work;

	for (const DemandRef *ref = info->demands; ref < info->demands + info->ndemands; ref++)
		if (ref->table != table && is_served_in_plan(info, ref))
			gain -= demand_at(ref)->baseline - table_outcome(ref->table, ref->demand).work;
	return gain;
}

static void
revise_unused(Revision *revision, const ServiceRef *subject)
{
	StatementInfo *info = revision->info;
	const Demand *demand = demand_at(subject->ref);
	double gain = gain_left_for(info, subject->ref->table);
	double work = subject->service->work;

	/*
	 * The waste has gone without it.  It may yet be wanted, should the index that the
	 * planner prefers be dropped.  If that one does not even serve the demand, as when it
	 * turns a join round, the candidate would stay chosen with no plan to use it.
	 */
	if (MIN_GAIN * (demand->baseline - gain) <= demand->measured && gain > 0)
	{
		if (is_served_in_plan(info, subject->ref))
			set_answer(revision, subject, ANSWER_OUTDONE, fmax(work, demand->baseline - gain));
		else
			lower_baseline(revision, subject->ref,
						   table_outcome(subject->ref->table, subject->ref->demand).work);
		return;
	}
	if (subject->service->answer == ANSWER_USED_AT_LOWER_COST)
		return;

	Planned *lower = plan_alone(subject->candidate);

	if (subject->service->arm == WHOLE_SCAN && is_worth_a_setting(demand, work) &&
		revision->planner->plan_at_lower_cost(info, lower) && lower->uses[0].used &&
		is_worth_a_setting(demand, lower->uses[0].price.work) && !is_slower(info, lower->price))
		set_answer(revision, subject, ANSWER_USED_AT_LOWER_COST, lower->uses[0].price.work);
	else
		set_answer(revision, subject, ANSWER_DECLINED, work);
}

/* The share of a demand that one of its services stands for. */
static double
part_of(const ServiceRef *subject)
{
	return subject->service->arm == WHOLE_SCAN ? 1 : 1.0 / demand_at(subject->ref)->narms;
}

/* The price of a candidate's scans is divided among its services by what they measured. */
static Price
own_price(const ServiceRef *subject, const ServiceRef *used, int nused)
{
	double all = 0;

	for (int i = 0; i < nused; i++)
		if (used[i].candidate == subject->candidate)
			all += demand_at(used[i].ref)->measured * part_of(&used[i]);

	double share = demand_at(subject->ref)->measured * part_of(subject) / all;

	return (Price){share * subject->use->price.pages, share * subject->use->price.work};
}

/*
 * A service is worth what its own scans save, unless the statement as a whole
 * saves less than its services together.  Then the plan has lost elsewhere, and
 * each service bears its share of that loss.
 */
static void
revise_used(Revision *revision, const ServiceRef *used, int nused)
{
	const StatementInfo *info = revision->info;
	Price price = info->plan->price;
	double claimed = 0;

	for (int i = 0; i < nused; i++)
		claimed += fmax(demand_at(used[i].ref)->baseline * part_of(&used[i]) -
							own_price(&used[i], used, nused).work,
						0);

	double borne_out =
		is_slower(info, price) ? 0 : clamp((info->before.work - price.work) / claimed, 0, 1);

	for (const ServiceRef *subject = used; subject < used + nused; subject++)
	{
		const Demand *demand = demand_at(subject->ref);
		double part = part_of(subject);
		Price own = own_price(subject, used, nused);
		double work = part * demand->baseline - borne_out * (part * demand->baseline - own.work);

		/* An index that turns a join round can help its statement more than its own scan. */
		if (gains_by(info, price, MIN_GAIN))
			work = fmin(work, part * demand->baseline / MIN_GAIN);
		else if (!helps_enough(demand, (Prediction){own.pages, (work - own.pages) / ROW_WORK}))
		{
			set_answer(revision, subject, ANSWER_USED_POORLY, work);
			continue;
		}
		set_answer(revision, subject, subject->use->provable ? ANSWER_USED : ANSWER_UNPROVABLE,
				   work);
	}
}

/* A used candidate that was chosen for other demands may be doing this one's work. */
static void
add_stand_in(const StatementInfo *info, const DemandRef *ref, ServiceRef *used, int *nused)
{
	for (const CandidateUse *use = info->plan->uses; use < info->plan->uses + info->plan->nuses;
		 use++)
	{
		Service *service = use->used && use->candidate->table == ref->table
							   ? candidate_service(use->candidate, ref->demand, WHOLE_SCAN)
							   : NULL;

		if (service != NULL && !isinf(service_work(service)) && count_used(info->plan) == 1)
			used[(*nused)++] = (ServiceRef){ref, use->candidate, service, use};
	}
}

static void
revise_services(Revision *revision)
{
	StatementInfo *info = revision->info;
	ServiceRef used[MAX_SERVICE_REFS];
	int nused = 0;

	for (const DemandRef *ref = info->demands;
		 ref < info->demands + info->ndemands && nused + MAX_ARMS < MAX_SERVICE_REFS; ref++)
	{
		Outcome outcome = table_outcome(ref->table, ref->demand);
		int before = nused;

		for (int i = 0; i < (outcome.by_arms ? demand_at(ref)->narms : 1); i++)
		{
			Offer offer = outcome.by_arms ? outcome.arms[i] : outcome.whole;
			ServiceRef subject = {ref, offer.candidate, offer.service,
								  use_of(info->plan, offer.candidate)};

			if (offer.service == NULL)
				continue;
			if (info->unplanned != NULL || subject.use == NULL || !subject.use->table_scanned)
				revise_unplanned(revision, &subject);
			else if (!subject.use->used)
				revise_unused(revision, &subject);
			else
				used[nused++] = subject;
		}
		if (nused == before && info->ndemands == 1 && !outcome.by_arms)
			add_stand_in(info, ref, used, &nused);
	}
	revise_used(revision, used, nused);
}

/*
 * With an index on another table, a statement may hardly need this one any more.
 * Its demands are then not worth what they measured, to this candidate or any
 * other.  Two candidates can each make the other needless, so only the one that
 * saves least is treated so, and the next round looks again.
 */
static void
revise_needless(Revision *revision)
{
	StatementInfo *info = revision->info;
	const Planned *plan = info->plan;
	const CandidateUse *least = NULL;

	if (count_used(plan) < 2)
		return;
	weigh_uses(info, revision->planner);
	for (const CandidateUse *use = plan->uses; use < plan->uses + plan->nuses; use++)
		if (use->used && (least == NULL || use->saves.work < least->saves.work))
			least = use;
	if (least == NULL ||
		least->saves.work > (STATEMENT_GAIN - 1) * (plan->price.work + noise_of(info)))
		return;
	for (const DemandRef *ref = info->demands; ref < info->demands + info->ndemands; ref++)
	{
		Outcome outcome = table_outcome(ref->table, ref->demand);

		if (!outcome.by_arms && outcome.whole.candidate == least->candidate)
			lower_baseline(revision, ref, outcome.work + fmax(least->saves.work, 0));
	}
}

/*
 * Prices what another chosen candidate would do for the statement, were its own one
 * dropped.  A prediction can be too gloomy, say of rows that lie together, and two
 * indexes would then stay where one is enough.
 */
void
revise_substitute(StatementInfo *info, const Planner *planner)
{
	if (info->unplanned != NULL || count_used(info->plan) != 1)
		return;
	weigh_uses(info, planner);

	const CandidateUse *own = first_used(info->plan);
	const CandidateUse *other = count_used(own->without) == 1 ? first_used(own->without) : NULL;

	if (info->ndemands > 1 || other == NULL || !other->provable)
		return;

	const DemandRef *ref = info->demands;
	const Service *best = candidate_service(own->candidate, ref->demand, WHOLE_SCAN);
	Service *service = candidate_service(other->candidate, ref->demand, WHOLE_SCAN);

	if (own->candidate->table != ref->table || other->candidate->table != ref->table ||
		best == NULL || service == NULL || service->answer != ANSWER_NOT_ASKED)
		return;

	double before = service->work;

	/* The planner prefers the other, so this one is not to be credited while both are chosen. */
	service->answer = ANSWER_OUTDONE;
	service->work = best->work + fmax(own->saves.work, 0);
	ref->table->settled &= before <= NOTABLE_CHANGE * service->work;
}

/* Plans the statement with the chosen candidates if need be, and revises by what that shows. */
void
revise_statement(StatementInfo *info, const Planner *planner)
{
	Revision revision = {info, planner};

	plan_with_chosen(info, planner);
	if (info->plan == NULL)
		return;
	revise_services(&revision);
	if (info->unplanned == NULL && !revision.changed)
		revise_needless(&revision);
	if (info->unplanned == NULL && !revision.changed)
		revise_harm(info, planner);
}
