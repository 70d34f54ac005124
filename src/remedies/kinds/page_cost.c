/* random_page_cost, for an index that exists and that the planner takes to be too costly. */
#include "remedies/kinds/kinds.h"

#include "hypothetical/page_cost.h"

static List *
propose(const Inquiry *inquiry)
{
	const StatementInfo *info = inquiry->info;
	double lowest = LOWEST_PAGE_COST * page_costs().sequential;

	for (const DemandRef *ref = info->demands; ref < info->demands + info->ndemands; ref++)
	{
		const Demand *demand = demand_at(ref);

		if (demand->ignored == NULL || lowest >= page_costs().random)
			continue;

		RemedyChange *change = change_setting(
			inquiry, (Setting){"random_page_cost", psprintf("%g", lowest)},
			psprintf("the planner passes over index %s at a random_page_cost of %g; the setting "
					 "suits solid-state disks, and bears on all statements",
					 quote_name(NULL, demand->ignored->name), page_costs().random));

		change->table = ref->table->profile->relid;
		return list_make1(change);
	}
	return NIL;
}

const RemedyKind page_cost_remedy = {"page_cost", EFFECT_SETTING, propose};
