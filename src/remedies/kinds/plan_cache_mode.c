/* plan_cache_mode, for a generic plan that is much worse than one made for the values. */
#include "remedies/kinds/kinds.h"

static List *
propose(const Inquiry *inquiry)
{
	const Example *example = inquiry->statement->example;

	if (!example->generic || example->nparameters == 0)
		return NIL;
	return list_make1(
		change_setting(inquiry, (Setting){"plan_cache_mode", "force_custom_plan"},
					   "it ran with a generic plan, which does not suit its values; with the "
					   "setting, all prepared statements are planned at every call"));
}

const RemedyKind plan_cache_mode_remedy = {"plan_cache_mode", EFFECT_SETTING, propose};
