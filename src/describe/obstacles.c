/* Decides whether an expression may be advised as a key: by its form, and by whose code it runs. */
#include "describe/obstacles.h"

#include "access/detoast.h"
#include "access/table.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "rewrite/rewriteHandler.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

/* Far more than the text of a value that is kept, and still printed in no time. */
#define HUGE_CONSTANT_BYTES (64 * 1024)

/* A custom plan makes a constant of any parameter, and printing costs several times its size. */
bool
constant_is_huge(const Const *constant)
{
	return !constant->constisnull && constant->constlen == -1 &&
		   toast_raw_datum_size(constant->constvalue) > HUGE_CONSTANT_BYTES;
}

/* The state of a walk that decides whether an expression may be advised as a key. */
typedef struct KeyCheck
{
	const Subject *subject;
	Obstacle obstacle;
	bool declared; /* the table's definition has it, so its constants do not vary */
	bool in_case;  /* that picks among columns */
	const Node *whole;
} KeyCheck;

/* Does the object belong to neither a superuser nor the table's owner? */
static bool
has_untrusted_owner(const Subject *subject, int cache, AttrNumber owner_column, Oid object)
{
	if (object < FirstNormalObjectId)
		return false;

	Oid owner = GetSysCacheOid1(cache, owner_column, ObjectIdGetDatum(object));

	return owner != subject->owner && !superuser_arg(owner);
}

static bool
is_untrusted_function(Oid function, void *subject)
{
	return has_untrusted_owner(subject, PROCOID, Anum_pg_proc_proowner, function);
}

static bool
has_constant(const List *arguments)
{
	foreach_ptr (Node, argument, arguments)
		if (IsA(argument, Const))
			return true;
	return false;
}

/* Is it one of the server's own operators or functions, from numbers to a number? */
static bool
is_arithmetic(Node *call, const List *arguments)
{
	Oid object = IsA(call, OpExpr) ? ((OpExpr *) call)->opno : ((FuncExpr *) call)->funcid;

	foreach_ptr (Node, argument, arguments)
		if (TypeCategory(exprType(argument)) != TYPCATEGORY_NUMERIC)
			return false;
	return object < FirstNormalObjectId && TypeCategory(exprType(call)) == TYPCATEGORY_NUMERIC;
}

/*
 * A constant may pick a part of a value (a field, a unit, a length), or scale a
 * number: score / 100.  But a rank, a position, a date or a distance that is
 * computed from a constant holds for that one, and the next statement has another.
 * A difference that is worked on further, as in abs(x - 5), is a distance.
 */
static bool
holds_searched_value(Node *call, const List *arguments, bool nested)
{
	char category = TypeCategory(exprType(call));

	if (!has_constant(arguments))
		return false;
	if (is_arithmetic(call, arguments))
		return nested && IsA(call, OpExpr) && strcmp(get_opname(((OpExpr *) call)->opno), "-") == 0;
	if (IsA(call, OpExpr))
		return category == TYPCATEGORY_NUMERIC || category == TYPCATEGORY_BOOLEAN ||
			   category == TYPCATEGORY_DATETIME || category == TYPCATEGORY_TIMESPAN;
	return (category == TYPCATEGORY_NUMERIC || category == TYPCATEGORY_BOOLEAN) &&
		   ((FuncExpr *) call)->funcformat != COERCE_EXPLICIT_CAST &&
		   ((FuncExpr *) call)->funcformat != COERCE_IMPLICIT_CAST &&
		   TypeCategory(exprType(llast(arguments))) != TYPCATEGORY_DATETIME; /* extract */
}

/* In a CASE that picks a column, a word that is compared with names a kind of row. */
static bool
compares_with_word(const OpExpr *comparison)
{
	char category = TypeCategory(exprType(llast(comparison->args)));

	return comparison->opresulttype == BOOLOID &&
		   (category == TYPCATEGORY_STRING || category == TYPCATEGORY_ENUM);
}

static bool
picks_a_column(const CaseExpr *choice)
{
	foreach_node (CaseWhen, when, choice->args)
		if (contain_var_clause((Node *) when->result))
			return true;
	return contain_var_clause((Node *) choice->defresult);
}

/* May a key contain this node, whatever lies below it? */
static bool
fits_key(Node *node, const KeyCheck *check)
{
	switch (nodeTag(node))
	{
		case T_Var:
			return ((Var *) node)->varattno > 0;
		case T_OpExpr:
			return !holds_searched_value(node, ((OpExpr *) node)->args, node != check->whole) ||
				   check->declared || (check->in_case && compares_with_word((OpExpr *) node));
		case T_DistinctExpr:
			return !has_constant(((DistinctExpr *) node)->args);
		case T_CaseExpr:
			return picks_a_column((CaseExpr *) node);
		case T_FuncExpr:
			return !holds_searched_value(node, ((FuncExpr *) node)->args, node != check->whole) ||
				   check->declared;
		case T_Const:
			return !constant_is_huge((Const *) node);
		case T_RelabelType:
		case T_CollateExpr:
		case T_CoerceViaIO:
		case T_CoalesceExpr:
		case T_MinMaxExpr:
		case T_NullIfExpr:
		case T_SubscriptingRef:
		case T_FieldSelect:
		case T_ArrayExpr:
		case T_ArrayCoerceExpr:
		case T_CaseTestExpr:
		case T_BoolExpr:
		case T_NullTest:
		case T_BooleanTest:
			return true;
		default:
			return is_sql_json(node);
	}
}

static bool
find_obstacle(Node *node, KeyCheck *check)
{
	if (node == NULL)
		return false;
	if (IsA(node, List))
		return expression_tree_walker(node, find_obstacle, check);
	if (!fits_key(node, check))
		check->obstacle = OBSTACLE_FORM;
	else if (check_functions_in_node(node, is_untrusted_function, (void *) check->subject) ||
			 ((IsA(node, OpExpr) || IsA(node, DistinctExpr) || IsA(node, NullIfExpr)) &&
			  !operator_is_trusted(check->subject, ((OpExpr *) node)->opno)) ||
			 /* Reading a literal of a type can run the checks of a domain inside it. */
			 (!IsA(node, Var) &&
			  has_untrusted_owner(check->subject, TYPEOID, Anum_pg_type_typowner, exprType(node))))
		check->obstacle = OBSTACLE_UNTRUSTED;
	if (check->obstacle != OBSTACLE_NONE)
		return true;

	bool outer = check->in_case;

	check->in_case |= IsA(node, CaseExpr);

	bool found = expression_tree_walker(node, find_obstacle, check);

	check->in_case = outer;
	return found;
}

/* The planner puts its expression in a virtual column's place.  That has only built-in code. */
static bool
is_virtual_column(const Subject *subject, Node *expression)
{
	Relation table = table_open(subject->relid, NoLock);
	TupleDesc columns = RelationGetDescr(table);
	bool found = false;

	for (int c = 0; c < columns->natts && !found; c++)
		if (TupleDescAttr(columns, c)->attgenerated == ATTRIBUTE_GENERATED_VIRTUAL)
			found = equal(expression, expression_strip((Expr *) eval_const_expressions(
										  NULL, build_column_default(table, c + 1))));
	table_close(table, NoLock);
	return found;
}

/*
 * What keeps the expression from being advised as a key.  An index runs its
 * code as whoever writes to the table, so that must be the code of a superuser
 * or of the table's owner.
 */
Obstacle
expression_obstacle(const Subject *subject, Node *expression)
{
	KeyCheck check = {subject, OBSTACLE_NONE,
					  !IsA(expression, Var) && is_virtual_column(subject, expression), false,
					  expression};

	if (!find_obstacle(expression, &check) && contain_mutable_functions(expression))
		return OBSTACLE_VOLATILE;
	return check.obstacle;
}

bool
operator_is_trusted(const Subject *subject, Oid op)
{
	return !has_untrusted_owner(subject, OPEROID, Anum_pg_operator_oprowner, op) &&
		   !is_untrusted_function(get_opcode(op), (void *) subject);
}
