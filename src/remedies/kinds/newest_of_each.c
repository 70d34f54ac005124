/* Names a statement that reads all rows of a table for the first one of each parent. */
#include "remedies/kinds/kinds.h"

#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "remedies/groups.h"

/* Does a condition keep only the first ranks of this column of the subquery? */
static bool
keeps_first(const Inquiry *inquiry, const Query *subquery, AttrNumber column)
{
	foreach_ptr (const Condition, condition, inquiry->parsed.conditions)
	{
		List *comparisons =
			condition->under_or ? NIL : comparisons_of(&inquiry->parsed, condition->expression);
		const KeyComparison *first = comparisons ? linitial(comparisons) : NULL;
		const Var *var = first ? (Var *) first->key.expression : NULL;

		if (var == NULL || !IsA(var, Var) || var->varattno != column ||
			first->strategy > BTEqualStrategyNumber)
			continue;

		const RangeTblEntry *entry = rt_fetch(var->varno, condition->query->rtable);
		const Const *rank = literal_of(first->value.expression);

		if ((entry->subquery == subquery || entry->rtekind == RTE_CTE) && rank != NULL &&
			rank->consttype == INT4OID && DatumGetInt32(rank->constvalue) == 1)
			return true;
	}
	return false;
}

/* The keys of whose groups only one row is wanted: by DISTINCT ON, a rank, or min and max. */
static List *
parent_keys(const Inquiry *inquiry, const Query *query)
{
	if (query->hasDistinctOn)
		return query->hasAggs || query->hasWindowFuncs ? NIL : query->distinctClause;
	foreach_ptr (const TargetEntry, output,
				 list_length(query->windowClause) == 1 && !query->hasAggs ? query->targetList : NIL)
	{
		Oid function =
			IsA(output->expr, WindowFunc) ? ((WindowFunc *) output->expr)->winfnoid : InvalidOid;

		if ((function == F_ROW_NUMBER || function == F_RANK_) &&
			keeps_first(inquiry, query, output->resno))
			return linitial_node(WindowClause, query->windowClause)->partitionClause;
	}
	if (!query->hasAggs || query->havingQual != NULL || query->hasSubLinks)
		return NIL;
	foreach_ptr (const Aggref, call,
				 pull_var_clause((Node *) query->targetList,
								 PVC_INCLUDE_AGGREGATES | PVC_RECURSE_WINDOWFUNCS))
		if (IsA(call, Aggref) && (call->aggfilter != NULL || !is_min_or_max((Expr *) call)))
			return NIL;
	return query->groupClause;
}

static List *
propose(const Inquiry *inquiry)
{
	foreach_ptr (const Query, query, inquiry->parsed.queries)
	{
		RemedyChange *change =
			change_lookup_for_each(inquiry, query, parent_keys(inquiry, query),
								   "look up the first row of each with LATERAL and LIMIT 1, "
								   "through an index on that column and the order");

		if (change != NULL)
			return list_make1(change);
	}
	return NIL;
}

const RemedyKind newest_of_each_remedy = {"newest_of_each", EFFECT_NONE, propose};
