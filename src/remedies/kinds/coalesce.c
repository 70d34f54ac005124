/* COALESCE around a column.  The condition is written once for each of its arguments. */
#include "remedies/kinds/kinds.h"

#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#define MAX_ARGUMENTS 4

/* The operands of a condition that is never true if the one returned is null; else NIL. */
static List *
strict_operands(const Condition *condition)
{
	Expr *expression = condition->expression;

	if (((A_Expr *) condition->raw)->kind == AEXPR_BETWEEN && is_andclause(expression))
		expression = linitial(((BoolExpr *) expression)->args);
	if (IsA(expression, OpExpr) && op_strict(((OpExpr *) expression)->opno))
		return expression == condition->expression
				   ? ((OpExpr *) expression)->args
				   : list_make1(linitial(((OpExpr *) expression)->args));
	if (IsA(expression, ScalarArrayOpExpr) && ((ScalarArrayOpExpr *) expression)->useOr &&
		op_strict(((ScalarArrayOpExpr *) expression)->opno))
		return ((ScalarArrayOpExpr *) expression)->args;
	return NIL;
}

/*
 * Each argument must be compared as the COALESCE is, and a later one must not fail on a row
 * that never reached it.  IS NULL means something else for a row.
 */
static bool
can_be_split(const CoalesceExpr *call)
{
	if (list_length(call->args) > MAX_ARGUMENTS || type_is_rowtype(call->coalescetype) ||
		is_value((Expr *) call))
		return false;
	foreach_ptr (Node, argument, call->args)
		if (exprCollation(argument) != call->coalescecollid ||
			!(foreach_current_index(argument) == 0 ||
			  (is_value((Expr *) argument) && !checkExprHasSubLink(argument)) ||
			  IsA(strip_implicit_coercions(argument), Var)))
			return false;
	return true;
}

static RemedyChange *
split(const Inquiry *inquiry, const Condition *condition, const CoalesceExpr *call,
	  const CoalesceExpr *raw)
{
	const Parsed *parsed = &inquiry->parsed;
	Span whole = raw_span(parsed, condition->raw);
	Span inner = raw_span(parsed, raw);
	RemedyChange *change = change_text(inquiry, InvalidOid, whole, NULL,
									   "no index on a column can search COALESCE of it");
	const char *nulls = "";
	ListCell *argument;
	ListCell *written;

	forboth (argument, call->args, written, raw->args)
	{
		const char *sql = term_sql(parsed, (Term){lfirst(argument), lfirst(written)});
		const char *arm = psprintf("%s%s%s%s", nulls, span_text((Span){whole.start, inner.start}),
								   sql, span_text((Span){inner.end, whole.end}));

		change->text = change->text ? psprintf("%s OR (%s)", change->text, arm) : arm;
		change_want_index(change, column_of(condition->query, lfirst(argument)), DEFAULT_METHOD);
		if (is_never_null(condition->query, lfirst(argument), false))
			break;
		nulls = psprintf("%s%s IS NULL AND ", nulls, sql);
	}
	change->text = psprintf("(%s)", change->text);
	if (change->wanted != NIL)
		change->table = ((PlainIndex *) linitial(change->wanted))->relid;
	return change;
}

static RemedyChange *
change_for(const Inquiry *inquiry, const Condition *condition)
{
	foreach_ptr (Expr, expression, strict_operands(condition))
	{
		const CoalesceExpr *call = (CoalesceExpr *) expression_strip(expression);
		const Node *raw = IsA(call, CoalesceExpr) ? raw_node_of(&inquiry->parsed, call) : NULL;

		if (raw != NULL && can_be_split(call) && is_repeatable(condition->expression))
			return split(inquiry, condition, call, (CoalesceExpr *) raw);
	}
	return NULL;
}

static List *
propose(const Inquiry *inquiry)
{
	return change_conditions(inquiry, T_A_Expr, change_for);
}

const RemedyKind coalesce_remedy = {"coalesce", EFFECT_NONE, propose};
