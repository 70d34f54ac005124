/*
 * Finds how a demand fares with a set of candidates.
 *
 * It uses its best index as a whole or, if that is less work, the best for each arm of its OR.
 */
#include "search/outcome.h"

#include "search/services.h"

void
outcome_start(Outcome *outcome, const Demand *demand)
{
	outcome->whole = (Offer){0};
	for (int arm = 0; arm < demand->narms; arm++)
		outcome->arms[arm] = (Offer){0};
}

static double
work_of(const Offer *offer, double baseline)
{
	return offer->service ? service_work(offer->service) : baseline;
}

void
outcome_take(Outcome *outcome, const Demand *demand, Offer offer)
{
	int arm = offer.service->arm;
	Offer *best = arm == WHOLE_SCAN ? &outcome->whole : &outcome->arms[arm];

	if (service_work(offer.service) <
		work_of(best, arm == WHOLE_SCAN ? demand->baseline : demand->arm_baseline[arm]))
		*best = offer;
}

void
outcome_take_all(Outcome *outcome, const Table *table, int d, Candidate *candidate)
{
	for (int arm = WHOLE_SCAN; arm < table->demands[d].narms; arm++)
	{
		Service *service = candidate_service(candidate, d, arm);

		if (service != NULL)
			outcome_take(outcome, &table->demands[d], (Offer){candidate, service});
	}
}

/* Existing indexes for all the arms were the planner's to use already, so one must be new. */
double
outcome_finish(Outcome *outcome, const Demand *demand)
{
	double arms = 0;
	bool any_new = false;

	for (int arm = 0; arm < demand->narms; arm++)
	{
		arms += work_of(&outcome->arms[arm], demand->arm_baseline[arm]);
		any_new |= outcome->arms[arm].service != NULL;
	}
	outcome->work = work_of(&outcome->whole, demand->baseline);
	outcome->by_arms = any_new && arms < outcome->work && MIN_GAIN * arms <= demand->measured;
	if (outcome->by_arms)
		outcome->work = arms;
	return outcome->work;
}

/* Once an index has ended a demand's waste, merely saving it visits to the table earns no other. */
bool
still_wastes(const Demand *demand, const Outcome *before, const Outcome *after)
{
	if (before->by_arms || after->by_arms || after->whole.service == NULL)
		return true;
	return (before->whole.service
				? before->whole.service->prediction.entries
				: demand->baseline_entries) >= MIN_GAIN * after->whole.service->prediction.entries;
}

/* How the demand fares with the candidates that are chosen. */
Outcome
table_outcome(const Table *table, int d)
{
	Outcome outcome;

	outcome_start(&outcome, &table->demands[d]);
	for (int c = 0; c < table->ncandidates; c++)
		if (table->candidates[c].chosen)
			outcome_take_all(&outcome, table, d, &table->candidates[c]);
	outcome_finish(&outcome, &table->demands[d]);
	return outcome;
}
