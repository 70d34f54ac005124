/*
 * Names a sort that was seen to write to disk.  That touches no pages of tables, so it has
 * no price.
 */
#include "remedies/kinds/kinds.h"

#include "miscadmin.h"

static List *
propose(const Inquiry *inquiry)
{
	int64 spilled = inquiry->statement->example->spilled_kb;

	/* One that wrote less would perhaps fit the work_mem that it has now. */
	if (spilled < work_mem)
		return NIL;

	RemedyChange *change = change_make(
		linitial_oid(inquiry->parsed.tables),
		psprintf("its sort wrote %s kB to disk, with a work_mem of %s kB; sort fewer rows or "
				 "columns, or raise work_mem for this statement",
				 format_count((double) spilled), format_count(work_mem)));

	change->unplanned = true;
	return list_make1(change);
}

const RemedyKind sort_spill_remedy = {"sort_spill", EFFECT_NONE, propose};
