/* The columns, values and comparisons in a parsed statement, and what the schema says of them. */
#include "remedies/terms.h"

#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "rewrite/rewriteManip.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "describe/quals.h"

/* NULL unless the expression is a column of one of the query's own relations. */
static const Var *
own_var(Expr *expression)
{
	const Var *var = (Var *) expression_strip(expression);

	return IsA(var, Var) && var->varlevelsup == 0 && var->varattno > 0 ? var : NULL;
}

/* What a subquery in FROM or WITH gives for the column, or NULL. */
static Expr *
subquery_output(const RangeTblEntry *entry, const Var *var)
{
	return entry->subquery != NULL && entry->subquery->setOperations == NULL
			   ? get_tle_by_resno(entry->subquery->targetList, var->varattno)->expr
			   : NULL;
}

TableColumn
column_of(const Query *query, Expr *expression)
{
	const Var *var = own_var(expression);
	const RangeTblEntry *entry = var ? rt_fetch(var->varno, query->rtable) : NULL;

	if (entry != NULL && entry->rtekind == RTE_RELATION)
		return (TableColumn){entry->relid, var->varattno};
	if (entry != NULL && grouped_expression(entry, var) != NULL)
		return column_of(query, grouped_expression(entry, var));
	if (entry != NULL && subquery_output(entry, var) != NULL)
		return column_of(entry->subquery, subquery_output(entry, var));
	return (TableColumn){InvalidOid};
}

/* Is the relation below this part of a FROM clause, and can no outer join there make it null? */
static bool
is_preserved(const Node *node, int varno)
{
	check_stack_depth();
	if (IsA(node, RangeTblRef))
		return ((RangeTblRef *) node)->rtindex == varno;
	if (IsA(node, JoinExpr))
	{
		const JoinExpr *join = (JoinExpr *) node;

		return ((join->jointype == JOIN_INNER || join->jointype == JOIN_LEFT) &&
				is_preserved(join->larg, varno)) ||
			   ((join->jointype == JOIN_INNER || join->jointype == JOIN_RIGHT) &&
				is_preserved(join->rarg, varno));
	}
	foreach_ptr (const Node, each, castNode(FromExpr, (Node *) node)->fromlist)
		if (is_preserved(each, varno))
			return true;
	return false;
}

/* A child by inheritance can drop the constraint, and a foreign table does not enforce it. */
static bool
is_declared_not_null(const RangeTblEntry *entry, AttrNumber number)
{
	Relation table = table_open(entry->relid, AccessShareLock);
	bool declared = column_is_not_null(table, number);

	table_close(table, NoLock);
	foreach_oid (relid, entry->inh ? find_all_inheritors(entry->relid, NoLock, NULL)
								   : list_make1_oid(entry->relid))
		declared &= get_rel_relkind(relid) != RELKIND_FOREIGN_TABLE &&
					(relid == entry->relid || entry->relkind == RELKIND_PARTITIONED_TABLE);
	return declared;
}

/* For all data that the schema allows.  With after_where, only the rows that WHERE keeps count. */
bool
is_never_null(const Query *query, Expr *expression, bool after_where)
{
	const Var *var = own_var(expression);

	if (var == NULL || query->groupingSets != NIL || query->setOperations != NULL ||
		type_is_rowtype(var->vartype))
		return false;

	const RangeTblEntry *entry = rt_fetch(var->varno, query->rtable);
	NullTest test = {.xpr.type = T_NullTest, .arg = (Expr *) var, .nulltesttype = IS_NOT_NULL};

	if (after_where &&
		predicate_implied_by(list_make1(&test), make_ands_implicit((Expr *) query->jointree->quals),
							 false))
		return true;
	if (!is_preserved((Node *) query->jointree, var->varno))
		return false;
	if (entry->rtekind == RTE_RELATION)
		return is_declared_not_null(entry, var->varattno);
	return subquery_output(entry, var) != NULL &&
		   is_never_null(entry->subquery, subquery_output(entry, var), true);
}

/* Finds what lets a subquery pick its rows, or depend on their order. */
static bool
is_left_to_chance(Node *node, void *unused)
{
	const Query *query = (Query *) node;
	const RangeTblEntry *entry = (RangeTblEntry *) node;

	if (node == NULL)
		return false;
	CHECK_FOR_INTERRUPTS();
	if (IsA(node, RangeTblEntry))
		return entry->tablesample != NULL || entry->relkind == RELKIND_FOREIGN_TABLE ||
			   (entry->rtekind == RTE_CTE && is_left_to_chance((Node *) entry->subquery, unused));
	if (IsA(node, Aggref) && !is_min_or_max((Expr *) node) &&
		strcmp(builtin_name((Expr *) node), "count") != 0)
		return true;
	if (!IsA(node, Query))
		return expression_tree_walker(node, is_left_to_chance, unused);
	return query->limitCount != NULL || query->limitOffset != NULL || query->hasDistinctOn ||
		   query->hasWindowFuncs || query->rowMarks != NIL ||
		   query_tree_walker((Query *) node, is_left_to_chance, unused, QTW_EXAMINE_RTES_BEFORE);
}

/* Does it give the same however often a statement has it written, or evaluates it? */
bool
is_repeatable(const void *expression)
{
	return !contain_volatile_functions((Node *) expression) &&
		   !is_left_to_chance((Node *) expression, NULL);
}

/* Is it the same for every row of its query, and the same if it is written twice? */
bool
is_value(Expr *expression)
{
	return !contain_vars_of_level((Node *) expression, 0) && is_repeatable(expression);
}

/* NULL unless it is a constant, and not null, whatever the parameters and settings. */
const Const *
literal_of(Expr *expression)
{
	const Const *folded = (Const *) eval_const_expressions(NULL, (Node *) expression);

	return IsA(folded, Const) && !folded->constisnull ? folded : NULL;
}

/* With its type, which it would otherwise take from where it is first written. */
const char *
parameter_sql(const Param *parameter)
{
	return psprintf("$%d::%s", parameter->paramid, type_sql(parameter->paramtype));
}

typedef struct Assuming
{
	const Parsed *parsed;
	const Node *whole;
	const char *unless;
} Assuming;

/*
 * Replaces parameters by the example's values, if their type's equal values are identical.  The
 * numbers 1.0 and 1.00 differ when cast to text, so one is replaced only as the whole operand.
 */
static Node *
assume_parameters(Node *node, Assuming *assuming)
{
	if (node == NULL || IsA(node, SubLink))
		return node;
	if (!IsA(node, Param))
		return expression_tree_mutator(node, assume_parameters, assuming);

	const Const *value = (Const *) fold_with_parameters(assuming->parsed->parameters, node);
	Oid type = exprType(node);
	Oid item = type_is_array(type) ? get_element_type(type) : type;

	if (!IsA(value, Const) || value->constisnull ||
		!(item == TEXTOID || item == VARCHAROID || is_integer_type(type) ||
		  ((type == NUMERICOID || type == FLOAT8OID) && node == assuming->whole)))
		return node;
	assuming->unless =
		psprintf("%s%s IS DISTINCT FROM %s OR ", assuming->unless, parameter_sql((Param *) node),
				 quote_literal_cstr(value_text(value->constvalue, type)));
	return (Node *) value;
}

/*
 * For an operand that decides a rewrite's shape, as a unit or a path does, and that an ORM
 * sends as a parameter all the same.  Returns what it is in the example, or NULL.
 *
 * *unless gains an arm, ending in OR, that is true for any other value.  So what follows
 * need hold only for this one, and a plan made for this one drops the arm.
 */
const Const *
assumed_value(const Parsed *parsed, Expr *expression, const char **unless)
{
	Assuming assuming = {parsed, (Node *) expression, *unless};
	const Const *value = literal_of((Expr *) assume_parameters((Node *) expression, &assuming));

	if (value != NULL)
		*unless = assuming.unless;
	return value;
}

/* The name of the server's own function or operator that the expression calls; else empty. */
const char *
builtin_name(const Expr *expression)
{
	if (IsA(expression, FuncExpr) && ((FuncExpr *) expression)->funcid < FirstUnpinnedObjectId)
		return get_func_name(((FuncExpr *) expression)->funcid);
	if (IsA(expression, OpExpr) && ((OpExpr *) expression)->opno < FirstUnpinnedObjectId)
		return get_opname(((OpExpr *) expression)->opno);
	if (IsA(expression, Aggref) && ((Aggref *) expression)->aggfnoid < FirstUnpinnedObjectId)
		return get_func_name(((Aggref *) expression)->aggfnoid);
	return "";
}

bool
is_min_or_max(const Expr *expression)
{
	const char *name = IsA(expression, Aggref) ? builtin_name(expression) : "";

	return strcmp(name, "min") == 0 || strcmp(name, "max") == 0;
}

/* For a cast, which must not cut a value to some length. */
const char *
type_sql(Oid type)
{
	return type == TIMESTAMPOID     ? "timestamp"
		   : type == TIMESTAMPTZOID ? "timestamptz"
									: format_type_with_typemod(type, -1);
}

/* Its text, in parentheses unless an operator or a cast beside it would apply to all of it. */
const char *
enclosed_text(const Parsed *parsed, const Node *raw)
{
	const char *text = raw_text(parsed, raw);
	bool whole = IsA(raw, A_Const) || IsA(raw, ParamRef) || IsA(raw, ColumnRef) ||
				 IsA(raw, TypeCast) || IsA(raw, SQLValueFunction) || IsA(raw, A_ArrayExpr) ||
				 (IsA(raw, SubLink) && ((SubLink *) raw)->testexpr == NULL) ||
				 (IsA(raw, FuncCall) && ((FuncCall *) raw)->funcformat == COERCE_EXPLICIT_CALL);

	return whole && text[0] != '-' ? text : psprintf("(%s)", text);
}

/* A string or a parameter takes its type from where it stands. */
static bool
is_untyped(const Node *raw)
{
	return IsA(raw, ParamRef) || (IsA(raw, A_Const) && (((A_Const *) raw)->isnull ||
														IsA(&((A_Const *) raw)->val, String)));
}

/* The user's text for an operand, made to have the same type and value wherever it is put. */
const char *
term_sql(const Parsed *parsed, Term term)
{
	Node *expression = (Node *) term.expression;
	const char *text = enclosed_text(parsed, term.raw);

	return is_untyped(term.raw) ||
				   exprType(strip_implicit_coercions(expression)) != exprType(expression)
			   ? psprintf("%s::%s", text, type_sql(exprType(expression)))
			   : text;
}

bool
is_integer_type(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

/* Are two values equal under it only if their bytes are? */
bool
compares_bytes(Oid collation)
{
	return !OidIsValid(collation) || get_collation_isdeterministic(collation);
}

/* False if the expression is no such operation of the server's own. */
bool
operation_of(const Parsed *parsed, Expr *expression, Operation *operation)
{
	const char *name = IsA(expression, OpExpr) ? builtin_name(expression) : "";
	const A_Expr *raw = (A_Expr *) raw_node_of(parsed, expression);

	if (strlen(name) != 1 || strchr("+-*/", name[0]) == NULL || raw == NULL || raw->lexpr == NULL)
		return false;

	Term left = {linitial(((OpExpr *) expression)->args), raw->lexpr};
	Term right = {lsecond(((OpExpr *) expression)->args), raw->rexpr};
	bool value_first = is_value(left.expression);

	*operation = (Operation){name[0], value_first ? right.expression : left.expression,
							 value_first ? left : right, value_first};
	return is_value(operation->value.expression);
}

/* Returns the list with the comparison, or NIL if the operands and the operator make none. */
static List *
with_comparison(List *list, Oid op, Oid collation, Term left, Term right)
{
	bool commuted = is_value(left.expression);
	KeyComparison found = {commuted ? right : left, 0, commuted ? left : right, collation};
	Oid family = lookup_type_cache(getBaseType(exprType((Node *) found.key.expression)),
								   TYPECACHE_BTREE_OPFAMILY)
					 ->btree_opf;
	int strategy = get_op_opfamily_strategy(op, family);

	if (strategy == 0 || is_value(found.key.expression) || !is_value(found.value.expression) ||
		!is_repeatable(found.key.expression))
		return NIL;
	found.strategy = (StrategyNumber) (commuted ? BTMaxStrategyNumber + 1 - strategy : strategy);
	return lappend(list, memcpy(palloc(sizeof(found)), &found, sizeof(found)));
}

static List *
with_operator(List *list, const OpExpr *call, Node *left, Node *right)
{
	return IsA(call, OpExpr) && list_length(call->args) == 2
			   ? with_comparison(list, call->opno, call->inputcollid,
								 (Term){linitial(call->args), left},
								 (Term){lsecond(call->args), right})
			   : NIL;
}

static List *
comparisons_with_array(const ScalarArrayOpExpr *call, const A_Expr *raw)
{
	Term key = {linitial(call->args), raw->lexpr};
	const ArrayExpr *array = (ArrayExpr *) strip_implicit_coercions(lsecond(call->args));
	List *list = NIL;
	ListCell *value;
	ListCell *written;

	if (!call->useOr || is_value(key.expression) || strcmp(strVal(linitial(raw->name)), "=") != 0)
		return NIL;
	if (raw->kind != AEXPR_IN && !IsA(raw->rexpr, A_ArrayExpr))
	{
		list = with_comparison(NIL, call->opno, call->inputcollid, key,
							   (Term){lsecond(call->args), raw->rexpr});
		if (list != NIL)
			((KeyComparison *) linitial(list))->any = true;
		return list;
	}

	/* The values of a list are given one type, and then perhaps the operator's. */
	if (!IsA(array, ArrayExpr) || array->multidims ||
		!IsBinaryCoercible(array->element_typeid, get_element_type(exprType(lsecond(call->args)))))
		return NIL;
	forboth (value, array->elements, written,
			 raw->kind == AEXPR_IN ? (List *) raw->rexpr : ((A_ArrayExpr *) raw->rexpr)->elements)
		if ((list = with_comparison(list, call->opno, call->inputcollid, key,
									(Term){lfirst(value), lfirst(written)})) == NIL)
			break;
	return list;
}

/*
 * Takes a condition apart: into one comparison, the two ends of a BETWEEN, or the
 * equalities of an IN.  They all have one key.  NIL if it is anything else.
 */
List *
comparisons_of(const Parsed *parsed, Expr *condition)
{
	const A_Expr *raw = (A_Expr *) raw_node_of(parsed, condition);

	if (raw == NULL || !IsA(raw, A_Expr) || list_length(raw->name) != 1 || raw->lexpr == NULL ||
		IsA(raw->lexpr, RowExpr))
		return NIL;
	if (IsA(condition, ScalarArrayOpExpr))
		return comparisons_with_array((ScalarArrayOpExpr *) condition, raw);
	if (raw->kind == AEXPR_OP || (raw->kind == AEXPR_IN && list_length((List *) raw->rexpr) == 1))
		return with_operator(NIL, (OpExpr *) condition, raw->lexpr,
							 raw->kind == AEXPR_OP ? raw->rexpr : linitial((List *) raw->rexpr));
	if (raw->kind != AEXPR_BETWEEN || !is_andclause(condition))
		return NIL;

	const List *ends = ((BoolExpr *) condition)->args;
	List *list = with_operator(NIL, linitial(ends), raw->lexpr, linitial((List *) raw->rexpr));

	if (list != NIL)
		list = with_operator(list, lsecond(ends), raw->lexpr, lsecond((List *) raw->rexpr));
	return list != NIL && equal(((KeyComparison *) linitial(list))->key.expression,
								((KeyComparison *) lsecond(list))->key.expression)
			   ? list
			   : NIL;
}

ColumnQual
column_qual(const Parsed *parsed, const Condition *condition)
{
	List *comparisons = condition->under_or ? NIL : comparisons_of(parsed, condition->expression);
	const KeyComparison *first = comparisons ? linitial(comparisons) : NULL;
	const Var *column = first ? own_var(first->key.expression) : NULL;
	Node *expression = (Node *) condition->expression;

	if (column == NULL || checkExprHasSubLink(expression) || contain_vars_of_level(expression, 1))
		return (ColumnQual){NULL};
	expression = copyObject(expression);
	ChangeVarNodes(expression, column->varno, SUBJECT_VARNO, 0);
	return (ColumnQual){column, first->strategy,
						fold_with_parameters(parsed->parameters, expression)};
}
