/*
 * Describes the row security conditions that an index can search.
 *
 * The planner tests a table's policies first, and lets nothing that may leak go
 * ahead of them into an index.  The first policy has nothing to go ahead of,
 * and one that is always true is dropped.
 */
#include "describe/policies.h"

#include "nodes/nodeFuncs.h"
#include "rewrite/rowsecurity.h"

#include "describe/indexes.h"

/* As the rewriter adds them, in the order in which they are tested. */
static List *
policy_conditions(Relation table, Oid role, CmdType command)
{
	ParseState *state = make_parsestate(NULL);
	ParseNamespaceItem *item =
		addRangeTableEntryForRelation(state, table, AccessShareLock, NULL, false, true);
	Query *query = makeNode(Query);
	List *conditions;
	List *checks;
	bool unused[2];

	query->commandType = command;
	query->resultRelation = command == CMD_SELECT ? 0 : SUBJECT_VARNO;
	query_take_range_table(query, state);
	namespace_item_permissions(item)->checkAsUser = role;
	get_row_security_policies(query, item->p_rte, SUBJECT_VARNO, &conditions, &checks, &unused[0],
							  &unused[1]);
	return conditions;
}

static bool
is_always_true(Expr *condition)
{
	if (is_orclause(condition))
		foreach_ptr (Expr, expr, ((BoolExpr *) condition)->args)
			if (is_always_true(expr))
				return true;
	return IsA(condition, Const) && !((Const *) condition)->constisnull &&
		   DatumGetBool(((Const *) condition)->constvalue);
}

/* Puts a parameter in the place of each subquery, as the planner does. */
static Node *
without_subqueries(Node *node, void *unused)
{
	if (node != NULL && IsA(node, SubLink))
		return (Node *) unknown_value(exprType(node));
	return expression_tree_mutator(node, without_subqueries, unused);
}

static void
add_quals(Policy *policy, const Subject *subject, Expr *condition)
{
	static const Circumstances none;

	if (is_andclause(condition) || is_orclause(condition))
		foreach_ptr (Expr, expr, ((BoolExpr *) condition)->args)
			add_quals(policy, subject, expr);
	else
		APPEND(policy->quals, policy->nquals) = qual_describe(subject, condition, &none);
}

/* Row security applies to the role, and the caller has called guard_fix_deparsing(). */
Policy
policy_of(Relation table, Oid role, CmdType command)
{
	Subject subject = subject_of(table);
	Policy policy = {0};

	foreach_ptr (Node, node, policy_conditions(table, role, command))
	{
		Expr *condition = expression_as_planned((Expr *) without_subqueries(node, NULL));

		if (!is_always_true(condition))
		{
			policy.restricts = true;
			add_quals(&policy, &subject, condition);
			break;
		}
	}
	return policy;
}

/* The plan does not say where a condition came from, so any that compares alike counts. */
bool
policy_has(const Policy *policy, const Qual *qual)
{
	for (int t = 0; t < policy->nquals; t++)
		if (key_same(&policy->quals[t].key, &qual->key) &&
			text_compare(policy->quals[t].op, qual->op) == 0)
			return true;
	return false;
}
