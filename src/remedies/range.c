/* Changes both bounds of a range at once. */
#include "remedies/range.h"

/* The new text is taken to be compound.  A bound that is absent stays so. */
void
bound_set(Bound *bound, bool strict, const char *sql)
{
	if (bound->sql != NULL)
		*bound = (Bound){sql, strict, true};
}

/* Its text, fit for any operator to follow.  Empty if the bound is absent. */
const char *
bound_operand(const Bound *bound)
{
	return bound->sql == NULL ? "" : bound->compound ? psprintf("(%s)", bound->sql) : bound->sql;
}

static void
bound_wrap(Bound *bound, const char *before, const char *after)
{
	bool adds =
		before[0] == '\0' && (strncmp(after, " + ", 3) == 0 || strncmp(after, " - ", 3) == 0);

	if (bound->sql == NULL)
		return;
	bound->sql = psprintf("%s%s%s", before, adds ? bound->sql : bound_operand(bound), after);
	bound->compound = after[0] == ' ' || after[0] == '\0';
}

/* Puts each bound in an expression that never falls as it rises. */
void
range_wrap(Range *range, const char *before, const char *after)
{
	bound_wrap(&range->low, before, after);
	bound_wrap(&range->high, before, after);
	range->as_written = false;
}

void
range_cast(Range *range, Oid type)
{
	if (range->type != type)
		range_wrap(range, "", psprintf("::%s", type_sql(type)));
	range->type = type;
}

/* For a step that rounds: the bounds then take in their own values, and perhaps more. */
void
range_loosen(Range *range)
{
	range->low.strict = range->high.strict = range->exact = false;
}

/* From bounds on "minuend - x" to bounds on x. */
void
range_flip(Range *range, const char *minuend)
{
	Bound low = range->low;

	range->low = range->high;
	range->high = low;
	range_wrap(range, psprintf("%s - ", minuend), "");
}

bool
range_is_point(const Range *range)
{
	return range->low.sql != NULL && text_compare(range->low.sql, range->high.sql) == 0 &&
		   !range->low.strict && !range->high.strict;
}
