/* Works out what a change to a selection would do, for the demands that its candidates serve. */
#include "search/selection.h"

#include <math.h>

#include "search/predict.h"
#include "search/services.h"

bool
change_drops(const Change *change, const Candidate *candidate)
{
	for (int i = 0; i < change->ndropped; i++)
		if (change->dropped[i] == candidate)
			return true;
	return false;
}

static double
outcome_after(Outcome *outcome, const Selection *selection, int d, const Change *change)
{
	const Demand *demand = &selection->table->demands[d];
	const Offers *offers = &selection->demands[d];

	outcome_start(outcome, demand);
	for (int i = 0; i < offers->count; i++)
		if (!change_drops(change, offers->offers[i].candidate))
			outcome_take(outcome, demand, offers->offers[i]);
	for (int i = 0; i < change->nadded; i++)
		outcome_take_all(outcome, selection->table, d, change->added[i]);
	return outcome_finish(outcome, demand);
}

double
selection_work_after(const Selection *selection, int d, const Change *change)
{
	Outcome outcome;

	return outcome_after(&outcome, selection, d, change);
}

/* Can adding or dropping the service's candidate change its demand's outcome? */
static bool
matters(const Outcome *now, const Service *service, bool added)
{
	if (service->arm != WHOLE_SCAN)
		return true;
	return added ? service_work(service) < now->work : service == now->whole.service;
}

static void
add_effect(Selection *selection, const Change *change, const Candidate *candidate, Effect *effect)
{
	for (int s = 0; s < candidate->nservices; s++)
	{
		int d = candidate->services[s].demand;
		const Demand *demand = &selection->table->demands[d];
		const Outcome *now = &selection->demands[d].now;

		if (selection->demands[d].visit == selection->visit ||
			!matters(now, &candidate->services[s], !candidate->chosen))
			continue;
		selection->demands[d].visit = selection->visit;

		Outcome then;
		double before = now->work;
		double after = outcome_after(&then, selection, d, change);
		double fixed_work = selection->demands[d].fixed_work;

		if (before == after)
			continue;
		effect->before += before + fixed_work;
		effect->after += after + fixed_work;
		effect->worst_loss = fmax(effect->worst_loss, (after + fixed_work) / (before + fixed_work));
		effect->earns_index |=
			before >= demand->measured
				? before + fixed_work >= STATEMENT_GAIN * (after + fixed_work)
				: before + fixed_work >= SECOND_GAIN * (after + fixed_work) &&
					  before - after >= SECOND_MIN_SHARE * selection->most_work &&
					  still_wastes(demand, now, &then);
		effect->needed |=
			after >= demand->measured || (after + fixed_work > MERGE_LOSS * (before + fixed_work) &&
										  still_wastes(demand, &then, now));
	}
}

static bool
is_chosen_after(const Change *change, const Candidate *candidate)
{
	for (int i = 0; i < change->nadded; i++)
		if (change->added[i] == candidate)
			return true;
	return candidate->chosen && !change_drops(change, candidate);
}

/* A harm that has a companion counts while its culprit is chosen without that. */
static void
add_cures(const Table *table, Change *change, Effect *effect)
{
	for (int i = 0; i < table->ncures; i++)
	{
		const Harm *harm = &table->harms[table->cures[i]];
		bool before = harm->culprit->chosen && !harm->companion->chosen;
		bool after =
			is_chosen_after(change, harm->culprit) && !is_chosen_after(change, harm->companion);

		change->harm += (after - before) * harm_work(harm);
		change->benefit -= (after - before) * harm_work(harm);
		effect->needed |= after && !before && harm->culprit->chosen;
		effect->earns_index |= before && is_chosen_after(change, harm->companion);
	}
}

/* Fills in the change's size and benefit. */
Effect
selection_evaluate(Selection *selection, Change *change)
{
	Effect effect = {0};

	selection->visit++;
	change->indexes = change->nadded - change->ndropped;
	change->bytes = change->benefit = change->harm = 0;
	for (int i = 0; i < change->nadded + change->ndropped; i++)
	{
		bool added = i < change->nadded;
		const Candidate *candidate = added ? change->added[i] : change->dropped[i - change->nadded];

		add_effect(selection, change, candidate, &effect);
		change->bytes += added ? candidate->bytes : -candidate->bytes;
		change->benefit += added ? -candidate_cost(candidate) : candidate_cost(candidate);
		change->harm += added ? candidate->harm : -candidate->harm;
	}
	add_cures(selection->table, change, &effect);
	change->benefit += effect.before - effect.after;
	return effect;
}

static void
list_offers(Selection *selection)
{
	static const Change no_change;
	const Table *table = selection->table;

	selection->nchosen = 0;
	for (int d = 0; d < table->ndemands; d++)
		selection->demands[d].count = 0;
	for (Candidate *candidate = table->candidates;
		 candidate < table->candidates + table->ncandidates; candidate++)
	{
		if (!candidate->chosen)
			continue;
		selection->chosen[selection->nchosen++] = candidate;
		for (int s = 0; s < candidate->nservices; s++)
		{
			Offers *offers = &selection->demands[candidate->services[s].demand];

			offers->offers[offers->count++] = (Offer){candidate, &candidate->services[s]};
		}
	}
	for (int d = 0; d < table->ndemands; d++)
		outcome_after(&selection->demands[d].now, selection, d, &no_change);
}

/* Of the candidates that are marked as chosen, with room for the offers of all the others. */
Selection
selection_of(Table *table)
{
	Selection selection = {.table = table,
						   .demands = NEW_ARRAY(Offers, table->ndemands),
						   .chosen = NEW_ARRAY(Candidate *, table->ncandidates)};

	for (int c = 0; c < table->ncandidates; c++)
		for (int s = 0; s < table->candidates[c].nservices; s++)
			selection.demands[table->candidates[c].services[s].demand].count++;
	for (int d = 0; d < table->ndemands; d++)
	{
		selection.demands[d].offers = NEW_ARRAY(Offer, selection.demands[d].count);
		selection.demands[d].fixed_work = demand_fixed_work(&table->demands[d]);
		selection.most_work = fmax(selection.most_work, table->demands[d].measured);
	}
	list_offers(&selection);
	return selection;
}

void
selection_apply(Selection *selection, const Change *change)
{
	for (int i = 0; i < change->nadded; i++)
		change->added[i]->chosen = true;
	for (int i = 0; i < change->ndropped; i++)
		change->dropped[i]->chosen = false;
	list_offers(selection);
}
