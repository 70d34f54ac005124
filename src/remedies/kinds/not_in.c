/*
 * "x NOT IN (subquery)", which reads all of the subquery, where NOT EXISTS looks each row up.
 *
 * The two differ in nulls.  One in the subquery lets no row pass NOT IN, and a null x
 * passes only if the subquery is empty.  Each is tested unless the schema rules it out.
 * The subquery keeps its text, in FROM, where it can capture none of x's names.
 */
#include "remedies/kinds/kinds.h"

#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

/* Is it the equality of its type, which is null only for a null, or the opposite of that? */
static bool
is_equality(const OpExpr *test, bool negated)
{
	if (!IsA(test, OpExpr))
		return false;

	Oid type = getBaseType(exprType(linitial(test->args)));

	return !type_is_rowtype(type) &&
		   get_op_opfamily_strategy(negated ? get_negator(test->opno) : test->opno,
									lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf) ==
			   BTEqualStrategyNumber;
}

/*
 * Is it "x IN (subquery) AND x IS NOT NULL", which Django puts under NOT so that a null x
 * passes?
 */
static bool
is_guarded_in(const Expr *expression)
{
	const List *parts = is_andclause(expression) ? ((BoolExpr *) expression)->args : NIL;

	if (list_length(parts) != 2 || !IsA(linitial(parts), SubLink) || !IsA(lsecond(parts), NullTest))
		return false;

	const Node *test = linitial_node(SubLink, parts)->testexpr;
	const NullTest *guard = lsecond(parts);

	return is_opclause(test) && guard->nulltesttype == IS_NOT_NULL &&
		   equal(expression_strip(guard->arg), expression_strip((Expr *) get_leftop(test)));
}

static RemedyChange *
change_for(const Inquiry *inquiry, const Condition *condition)
{
	const Parsed *parsed = &inquiry->parsed;
	bool negated = is_notclause(condition->expression);
	Expr *tested = negated ? get_notclausearg(condition->expression) : condition->expression;
	bool null_passes = negated && is_guarded_in(tested);
	const SubLink *link =
		(SubLink *) (null_passes ? linitial(((BoolExpr *) tested)->args) : tested);
	const SubLink *raw = IsA(link, SubLink) ? (SubLink *) raw_node_of(parsed, link) : NULL;

	if (raw == NULL || link->subLinkType != (negated ? ANY_SUBLINK : ALL_SUBLINK) ||
		list_length(raw->operName) > 1 || !is_repeatable(link))
		return NULL;

	const Query *subquery = (Query *) link->subselect;
	List *tests = is_andclause(link->testexpr) || is_orclause(link->testexpr)
					  ? ((BoolExpr *) link->testexpr)->args
					  : list_make1(link->testexpr);
	const char *name = unused_name(parsed, "listed");
	const char *columns = NULL;
	bool nullable_here = false;
	bool nullable_there = false;
	ListCell *test;
	ListCell *output;

	forboth (test, tests, output, subquery->targetList)
	{
		if (!is_equality(lfirst(test), !negated))
			return NULL;
		nullable_here |= !is_never_null(condition->query, linitial(((OpExpr *) lfirst(test))->args),
										condition->in_where);
		nullable_there |= !is_never_null(subquery, lfirst_node(TargetEntry, output)->expr, true);

		const char *column = unused_name(
			parsed, columns ? psprintf("item%d", foreach_current_index(test) + 1) : "item");

		columns = columns ? psprintf("%s, %s", columns, column) : column;
	}

	/* Of a row, one null does not decide. */
	if (IsA(raw->testexpr, RowExpr) && (list_length(tests) == 1 || nullable_here || nullable_there))
		return NULL;

	const char *left = IsA(raw->testexpr, RowExpr) ? raw_text(parsed, raw->testexpr)
												   : enclosed_text(parsed, raw->testexpr);
	Span span = raw_span(parsed, condition->raw);
	const char *rows = span_text(subquery_span(parsed, raw));
	const char *none = psprintf("NOT EXISTS (SELECT FROM %s %s (%s)", rows, name, columns);
	const char *text = psprintf(
		list_length(tests) > 1 ? "%s WHERE %s = (%s))" : "%s WHERE %s = %s)", none, left, columns);

	if (nullable_there && null_passes)
		text = psprintf("%s AND (%s IS NULL OR %s WHERE %s IS NULL))", text, left, none, columns);
	else if (nullable_there)
		text = psprintf("%s AND %s WHERE %s IS NULL)", text, none, columns);
	if (nullable_here && !null_passes)
		text = psprintf("%s AND (%s IS NOT NULL OR %s))", text, left, none);

	TableColumn column =
		column_of(subquery, linitial_node(TargetEntry, subquery->targetList)->expr);
	RemedyChange *change =
		change_text(inquiry, column.relid, span, text,
					"NOT IN reads all of its subquery, where NOT EXISTS can look each row up");

	change_want_index(change, column, DEFAULT_METHOD);
	return change;
}

/* It can also be written "x <> ALL (subquery)". */
static List *
propose(const Inquiry *inquiry)
{
	return list_concat(change_conditions(inquiry, T_BoolExpr, change_for),
					   change_conditions(inquiry, T_SubLink, change_for));
}

const RemedyKind not_in_remedy = {"not_in", EFFECT_NONE, propose};
