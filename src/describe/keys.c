/*
 * Turns columns and expressions into keys, which go by name, and back.
 *
 * Callers have fixed the settings that deparsing depends on: see guard_fix_deparsing().
 */
#include "describe/keys.h"

#include "access/detoast.h"
#include "access/htup_details.h"
#include "access/sysattr.h"
#include "access/table.h"
#include "catalog/pg_am.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_opclass.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "parser/parse_expr.h"
#include "parser/parser.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"

#include "guard/trust.h"

/* Far more than the text of a value that is kept, and still printed in no time. */
#define HUGE_CONSTANT_BYTES (64 * 1024)

Subject
subject_of(Relation relation)
{
	return (Subject){RelationGetRelid(relation), relation->rd_rel->relowner};
}

/* Without the casts and collations that leave the value as it is. */
Expr *
expression_strip(Expr *expression)
{
	for (;;)
	{
		if (IsA(expression, RelabelType))
			expression = ((RelabelType *) expression)->arg;
		else if (IsA(expression, CollateExpr))
			expression = ((CollateExpr *) expression)->arg;
		else
			return expression;
	}
}

Expr *
column_expression(Oid relid, AttrNumber number)
{
	Oid type;
	int32 typmod;
	Oid collation;

	get_atttypetypmodcoll(relid, number, &type, &typmod, &collation);
	return (Expr *) makeVar(SUBJECT_VARNO, number, type, typmod, collation, 0);
}

/* Raises an error if the table has no such column. */
Expr *
named_column(Oid relid, const char *name)
{
	AttrNumber number = get_attnum(relid, name);

	if (number <= 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("column \"%s\" of table \"%s\" does not exist", name, get_rel_name(relid)));
	return column_expression(relid, number);
}

Strings
expression_columns(const Subject *subject, Node *expression)
{
	Bitmapset *numbers = NULL;
	Strings columns = {0};

	pull_varattnos(expression, SUBJECT_VARNO, &numbers);
	for (int n = -1; (n = bms_next_member(numbers, n)) >= 0;)
		if (n + FirstLowInvalidHeapAttributeNumber != InvalidAttrNumber)
			strings_add(&columns,
						get_attname(subject->relid,
									(AttrNumber) (n + FirstLowInvalidHeapAttributeNumber), false));
	strings_sort(&columns);
	return columns;
}

char *
expression_sql(const Subject *subject, Node *expression)
{
	return deparse_expression(expression, deparse_context_for("t", subject->relid), false, false);
}

/* A custom plan makes a constant of any parameter, and printing one costs several times its size.
 */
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
owner_is_stranger(const KeyCheck *check, int cache, AttrNumber owner_column, Oid object)
{
	if (object < FirstNormalObjectId)
		return false;

	Oid owner = GetSysCacheOid1(cache, owner_column, ObjectIdGetDatum(object));

	return owner != check->subject->owner && !superuser_arg(owner);
}

static bool
function_is_strangers(Oid function, void *check)
{
	return owner_is_stranger(check, PROCOID, Anum_pg_proc_proowner, function);
}

static bool
has_constant(const List *arguments)
{
	ListCell *cell;

	foreach (cell, arguments)
		if (IsA(lfirst(cell), Const))
			return true;
	return false;
}

/* Is it one of the server's own operators or functions, from numbers to a number? */
static bool
is_arithmetic(Node *call, const List *arguments)
{
	Oid object = IsA(call, OpExpr) ? ((OpExpr *) call)->opno : ((FuncExpr *) call)->funcid;
	ListCell *cell;

	foreach (cell, arguments)
		if (TypeCategory(exprType(lfirst(cell))) != TYPCATEGORY_NUMERIC)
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
bakes_in_a_value(Node *call, const List *arguments, bool nested)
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
			return !bakes_in_a_value(node, ((OpExpr *) node)->args, node != check->whole) ||
				   check->declared || (check->in_case && compares_with_word((OpExpr *) node));
		case T_DistinctExpr:
			return !has_constant(((DistinctExpr *) node)->args);
		case T_CaseExpr:
			return picks_a_column((CaseExpr *) node);
		case T_FuncExpr:
			return !bakes_in_a_value(node, ((FuncExpr *) node)->args, node != check->whole) ||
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
	else if (check_functions_in_node(node, function_is_strangers, check) ||
			 ((IsA(node, OpExpr) || IsA(node, DistinctExpr) || IsA(node, NullIfExpr)) &&
			  !operator_is_trusted(check->subject, ((OpExpr *) node)->opno)) ||
			 /* Reading a literal of a type can run the checks of a domain inside it. */
			 (!IsA(node, Var) &&
			  owner_is_stranger(check, TYPEOID, Anum_pg_type_typowner, exprType(node))))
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
	KeyCheck check = {subject, OBSTACLE_NONE};

	return !owner_is_stranger(&check, OPEROID, Anum_pg_operator_oprowner, op) &&
		   !function_is_strangers(get_opcode(op), &check);
}

/* Printed without its outermost cast, the expression would be read back as another. */
static Node *
with_cast_shown(Node *expression)
{
	expression = copyObject(expression);
	if (IsA(expression, FuncExpr) && ((FuncExpr *) expression)->funcformat == COERCE_IMPLICIT_CAST)
		((FuncExpr *) expression)->funcformat = COERCE_EXPLICIT_CAST;
	else if (IsA(expression, ArrayCoerceExpr))
		((ArrayCoerceExpr *) expression)->coerceformat = COERCE_EXPLICIT_CAST;
	else if (IsA(expression, CoerceViaIO))
		((CoerceViaIO *) expression)->coerceformat = COERCE_EXPLICIT_CAST;
	return expression;
}

/* The collation is the one that the key is compared under.  The caller sets its class. */
Key
key_describe(const Subject *subject, Expr *expression, Oid collation)
{
	Node *bare = (Node *) expression_strip(expression);
	Key key = {.is_expression = !IsA(bare, Var) || ((Var *) bare)->varattno == InvalidAttrNumber};

	if (key.is_expression)
	{
		key.name = expression_sql(subject, with_cast_shown(bare));
		key.columns = expression_columns(subject, bare);
	}
	else
		key.name = get_attname(subject->relid, ((Var *) bare)->varattno, false);
	if (OidIsValid(collation) && collation != exprCollation(bare) &&
		type_is_collatable(exprType(bare)))
		key.collation = generate_collation_name(collation);
	return key;
}

/* The reverse of key_describe().  Parsing an expression can run the checks of a domain. */
Expr *
rebuild_key(Relation relation, const Key *key)
{
	if (!key->is_expression)
		return named_column(RelationGetRelid(relation), key->name);

	/* Whatever the text, this mode gives one SELECT that is no set operation. */
	RawStmt *raw = linitial(raw_parser(psprintf("(%s)", key->name), RAW_PARSE_PLPGSQL_EXPR));
	ResTarget *target = linitial(castNode(SelectStmt, raw->stmt)->targetList);
	ParseState *state = make_parsestate(NULL);

	addNSItemToQuery(
		state, addRangeTableEntryForRelation(state, relation, AccessShareLock, NULL, false, true),
		false, true, true);
	trust_begin_parsing();

	Node *expression = transformExpr(state, target->val, EXPR_KIND_INDEX_EXPRESSION);

	trust_end_parsing();
	assign_expr_collations(state, expression);
	return (Expr *) expression;
}

/* As Key.family has it. */
const char *
family_name(Oid family)
{
	HeapTuple tuple = SearchSysCache1(OPFAMILYOID, ObjectIdGetDatum(family));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for operator family %u", family);

	Form_pg_opfamily form = (Form_pg_opfamily) GETSTRUCT(tuple);
	const char *name = psprintf("%s/%s", get_am_name(form->opfmethod), NameStr(form->opfname));

	ReleaseSysCache(tuple);
	return name;
}

/* GetDefaultOpClass scans its catalog at each call; this reads a cached list. */
static Oid
default_class(Oid type, Oid method)
{
	CatCList *classes = SearchSysCacheList1(CLAAMNAMENSP, ObjectIdGetDatum(method));
	Oid exact = InvalidOid;

	for (int i = 0; i < classes->n_members; i++)
	{
		Form_pg_opclass form = (Form_pg_opclass) GETSTRUCT(&classes->members[i]->tuple);

		if (form->opcdefault && form->opcintype == type)
			exact = form->oid;
	}
	ReleaseSysCacheList(classes);
	return OidIsValid(exact) ? exact : GetDefaultOpClass(type, method);
}

/* An invalid class stands for the type's default, if it has one. */
void
key_set_class(Key *key, Oid type, Oid method, Oid opclass)
{
	Oid usual = default_class(type, method);

	if (!OidIsValid(opclass))
		opclass = usual;
	if (!OidIsValid(opclass))
		return;
	key->family = family_name(get_opclass_family(opclass));
	key->opclass = opclass == usual ? NULL : generate_opclass_name(opclass);
}

static int
family_size(Oid family)
{
	CatCList *operators = SearchSysCacheList1(AMOPSTRATEGY, ObjectIdGetDatum(family));
	int size = operators->n_members;

	ReleaseSysCacheList(operators);
	return size;
}

/* Can an index of the class search by the operator or, if that is a distance, sort by it? */
static bool
class_searches(Oid opclass, Oid type, Oid op)
{
	Oid family = OidIsValid(opclass) ? get_opclass_family(opclass) : InvalidOid;

	return (op_in_opfamily(op, family) || OidIsValid(get_op_opfamily_sortfamily(op, family))) &&
		   IsBinaryCoercible(type, get_opclass_input_type(opclass));
}

/* The type's default class in the method, if that searches by the operator; or InvalidOid. */
Oid
default_class_for_operator(Oid type, Oid op, Oid method)
{
	Oid opclass = default_class(type, method);

	return class_searches(opclass, type, op) ? opclass : InvalidOid;
}

/*
 * The class with which an index on the type searches by the operator, or
 * InvalidOid.  For a B-tree that is a default class if one will do.  Otherwise
 * it is the one with fewest operators: knowing less, its index is smaller.
 */
Oid
class_for_operator(Oid type, Oid op, Oid method)
{
	Oid best = InvalidOid;

	if (method == BTREE_AM_OID)
	{
		Oid left;
		Oid right;

		op_input_types(op, &left, &right);
		if (class_searches(best = default_class(type, method), type, op) ||
			class_searches(best = default_class(left, method), type, op))
			return best;
		best = InvalidOid;
	}

	CatCList *classes = SearchSysCacheList1(CLAAMNAMENSP, ObjectIdGetDatum(method));
	int fewest = INT_MAX;

	for (int i = 0; i < classes->n_members; i++)
	{
		Form_pg_opclass form = (Form_pg_opclass) GETSTRUCT(&classes->members[i]->tuple);

		if (!class_searches(form->oid, type, op))
			continue;

		/* Among equals, the class made for the type. */
		int size = 2 * family_size(form->opcfamily) + (form->opcintype != type);

		if (size < fewest)
		{
			fewest = size;
			best = form->oid;
		}
	}
	ReleaseSysCacheList(classes);
	return best;
}
