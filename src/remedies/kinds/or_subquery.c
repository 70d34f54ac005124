/*
 * "a OR x IN (subquery)".  Under OR a subquery can only filter, but an array that is made
 * of its rows can be searched for.  ANY means the same of both, even with nulls.
 */
#include "remedies/kinds/kinds.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

static RemedyChange *
change_for(const Inquiry *inquiry, const Condition *condition)
{
	const Parsed *parsed = &inquiry->parsed;
	const SubLink *link = (SubLink *) condition->expression;
	const SubLink *raw = (SubLink *) condition->raw;

	if (!condition->under_or || link->subLinkType != ANY_SUBLINK || !IsA(link->testexpr, OpExpr) ||
		IsA(raw->testexpr, RowExpr) || list_length(raw->operName) > 1 ||
		contain_vars_of_level(link->subselect, 1) || contain_volatile_functions((Node *) link))
		return NULL;

	/* ARRAY() of arrays is one array of their elements. */
	Oid type = exprType(
		(Node *) linitial_node(TargetEntry, ((Query *) link->subselect)->targetList)->expr);

	if (type_is_array_domain(type) || type_is_rowtype(type) || !OidIsValid(get_array_type(type)))
		return NULL;

	Span span = raw_span(parsed, raw);
	TableColumn column = column_of(condition->query, linitial(((OpExpr *) link->testexpr)->args));
	RemedyChange *change = change_text(
		inquiry, column.relid, span,
		psprintf("%s %s ANY (ARRAY%s)", enclosed_text(parsed, raw->testexpr),
				 raw->operName ? strVal(linitial(raw->operName)) : "=",
				 span_text(subquery_span(parsed, raw))),
		"under OR a subquery can only filter rows, so no index serves the other arms either");

	change_want_index(change, column, DEFAULT_METHOD);
	return change;
}

static List *
propose(const Inquiry *inquiry)
{
	return change_conditions(inquiry, T_SubLink, change_for);
}

const RemedyKind or_subquery_remedy = {"or_subquery", EFFECT_NONE, propose};
