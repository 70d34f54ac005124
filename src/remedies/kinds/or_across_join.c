/*
 * Names an OR whose arms are on different tables of a join.  Each arm alone stands in for
 * a UNION's.
 */
#include "remedies/kinds/kinds.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#define MAX_UNION_ARMS 4

/* The relations of the query that the expression reads. */
static Bitmapset *
relations_of(Node *expression)
{
	Bitmapset *relations = NULL;

	foreach_node (Var, each, pull_vars_of_level(expression, 0))
		relations = bms_add_member(relations, each->varno);
	return relations;
}

static RemedyChange *
change_for(const Inquiry *inquiry, const Condition *condition)
{
	List *arms = is_orclause(condition->expression) && !condition->under_or
					 ? ((BoolExpr *) condition->expression)->args
					 : NIL;
	bool differ = false;

	foreach_ptr (Node, expression, arms)
		differ |= !bms_equal(relations_of(expression), relations_of(linitial(arms)));
	if (!differ || list_length(arms) > MAX_UNION_ARMS ||
		bms_num_members(relations_of((Node *) arms)) < 2)
		return NULL;

	RemedyChange *change =
		change_text(inquiry, InvalidOid, raw_span(&inquiry->parsed, condition->raw), NULL,
					"its OR is on several tables, so it can be tested only after they are joined; "
					"write a query for each arm, and combine them with UNION");

	change->unplanned = true;
	foreach_ptr (Node, arm, ((BoolExpr *) condition->raw)->args)
		change->stand_ins = lappend(change->stand_ins, (char *) raw_text(&inquiry->parsed, arm));
	return change;
}

static List *
propose(const Inquiry *inquiry)
{
	return change_conditions(inquiry, T_BoolExpr, change_for);
}

const RemedyKind or_across_join_remedy = {"or_across_join", EFFECT_NONE, propose};
