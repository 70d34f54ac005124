/*
 * Names an OFFSET that reads many rows only to skip them.  The first page stands in for a
 * cursor's.
 */
#include "remedies/kinds/kinds.h"

#include "rewrite/rewriteManip.h"

#include "describe/quals.h"

#define DEEP_ROWS 1000

static List *
propose(const Inquiry *inquiry)
{
	List *changes = NIL;

	foreach_ptr (const Query, query, inquiry->parsed.queries)
	{
		const SelectStmt *select =
			query->limitOffset ? raw_select_of(&inquiry->parsed, query) : NULL;
		const Const *offset =
			select && is_value((Expr *) query->limitOffset) &&
					!checkExprHasSubLink(query->limitOffset)
				? (Const *) fold_with_parameters(inquiry->parsed.parameters, query->limitOffset)
				: NULL;

		if (offset == NULL || !IsA(offset, Const) || offset->constisnull ||
			DatumGetInt64(offset->constvalue) < DEEP_ROWS)
			continue;

		RemedyChange *change =
			change_text(inquiry, InvalidOid, raw_span(&inquiry->parsed, select->limitOffset), NULL,
						psprintf("its OFFSET reads %s rows only to skip them; start each page "
								 "after the last row of the one before",
								 format_count((double) DatumGetInt64(offset->constvalue))));

		change->unplanned = true;
		change->stand_ins = list_make1("0");
		changes = lappend(changes, change);
	}
	return changes;
}

const RemedyKind deep_offset_remedy = {"deep_offset", EFFECT_NONE, propose};
