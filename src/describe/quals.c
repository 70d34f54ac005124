/*
 * Classifies one condition: what it compares, with what, and which index could
 * search it.  Observing uses it on a plan's conditions, advising on those that
 * it rebuilds from evidence, and both on the predicates of indexes.
 */
#include "describe/quals.h"

#include "access/htup_details.h"
#include "access/stratnum.h"
#include "catalog/pg_am.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "describe/obstacles.h"
#include "describe/opclasses.h"
#include "search/matching.h"

/* "key operator value", however it was written. */
typedef struct Comparison
{
	Expr *key;
	Oid op;
	Oid collation;
	Expr *value;
	bool is_list;
	bool all; /* of the list, not any */
} Comparison;

const char *const boolean_tests[] = {"IS TRUE", "IS NOT TRUE", "IS FALSE", "IS NOT FALSE"};

Wildcards
operator_wildcards(Oid op)
{
	switch (op)
	{
		case OID_TEXT_LIKE_OP:
		case OID_BPCHAR_LIKE_OP:
			return WILDCARDS_LIKE;
		case OID_TEXT_REGEXEQ_OP:
		case OID_BPCHAR_REGEXEQ_OP:
			return WILDCARDS_REGEX;
		case OID_TEXT_ICLIKE_OP:
		case OID_TEXT_ICREGEXEQ_OP:
			return WILDCARDS_CASELESS;
		default:
			return WILDCARDS_NONE;
	}
}

/* Reads no catalog and detoasts nothing. */
bool
pattern_has_prefix(const Const *pattern, Wildcards wildcards)
{
	if (pattern == NULL || pattern->constisnull || pattern->constlen != -1)
		return false;

	const struct varlena *text = (struct varlena *) DatumGetPointer(pattern->constvalue);

	if (VARATT_IS_EXTERNAL(text) || VARATT_IS_COMPRESSED(text) || VARSIZE_ANY_EXHDR(text) == 0)
		return false;

	const char *start = VARDATA_ANY(text);

	if (wildcards == WILDCARDS_LIKE)
		return start[0] != '%' && start[0] != '_';
	return wildcards == WILDCARDS_REGEX && VARSIZE_ANY_EXHDR(text) > 1 && start[0] == '^' &&
		   strchr(".[(\\", start[1]) == NULL;
}

char *
value_text(Datum value, Oid type)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(type, &output, &is_varlena);
	return OidOutputFunctionCall(output, value);
}

/* Folds an expression with an example's values, if there are any, and calls such as now(). */
Node *
fold_with_parameters(ParamListInfo parameters, Node *expression)
{
	PlannerGlobal global = {.type = T_PlannerGlobal, .boundParams = parameters};
	PlannerInfo root = {.type = T_PlannerInfo, .glob = &global};

	return estimate_expression_value(&root, expression);
}

/* Stands for any one value of the type. */
Expr *
unknown_value(Oid type)
{
	Param *parameter = makeNode(Param);

	parameter->paramkind = PARAM_EXEC;
	parameter->paramtype = type;
	parameter->paramtypmod = -1;
	return (Expr *) parameter;
}

static const ParamExternData *
parameter_of(const Circumstances *how, const Param *parameter)
{
	if (parameter->paramkind != PARAM_EXTERN || how->parameters == NULL || parameter->paramid < 1 ||
		parameter->paramid > how->parameters->numParams)
		return NULL;

	const ParamExternData *data = &how->parameters->params[parameter->paramid - 1];

	return data->ptype == parameter->paramtype ? data : NULL;
}

/* The value of a constant or of a bound parameter; NULL for anything else. */
static Const *
known_value(Expr *value, const Circumstances *how)
{
	value = expression_strip(value);
	if (IsA(value, Const))
		return (Const *) value;

	const ParamExternData *data = IsA(value, Param) ? parameter_of(how, (Param *) value) : NULL;
	int16 length;
	bool by_value;

	if (data == NULL)
		return NULL;
	get_typlenbyval(data->ptype, &length, &by_value);
	return makeConst(data->ptype, -1, InvalidOid, length, data->value, data->isnull, by_value);
}

static void
describe_values(Qual *qual, const Comparison *comparison, const Const *value)
{
	Datum single = value->constvalue;
	Datum *elements = &single;
	bool *nulls = NULL;
	int count = 1;
	Oid type = value->consttype;

	if (comparison->is_list)
	{
		ArrayType *array = DatumGetArrayTypeP(single);
		int16 length;
		bool by_value;
		char alignment;

		type = ARR_ELEMTYPE(array);
		qual->list_length = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
		if (qual->list_length > MAX_LIST_VALUES)
			return;
		get_typlenbyvalalign(type, &length, &by_value, &alignment);
		deconstruct_array(array, type, length, by_value, alignment, &elements, &nulls, &count);
	}
	qual->type = format_type_with_typemod(type, -1);
	if (constant_is_huge(value))
		return;
	for (int i = 0; i < count; i++)
	{
		const char *text = nulls && nulls[i] ? NULL : value_text(elements[i], type);

		if (text == NULL || strlen(text) > MAX_VALUE_BYTES)
		{
			qual->values = (Strings){0};
			return;
		}
		strings_add(&qual->values, text);
	}
	strings_sort(&qual->values);
}

/*
 * A custom plan has constants in place of its parameters, and may have folded
 * them away.  So a value that a parameter holds is taken to have come from it.
 * With no text, asks whether any parameter is a boolean.
 */
static bool
parameters_hold(const Circumstances *how, const char *text)
{
	for (int i = 0; how->parameters != NULL && i < how->parameters->numParams; i++)
	{
		const ParamExternData *data = &how->parameters->params[i];

		if (!OidIsValid(data->ptype) || data->isnull)
			continue;
		if (text == NULL ? data->ptype == BOOLOID
						 : strstr(value_text(data->value, data->ptype), text) != NULL)
			return true;
	}
	return how->unknown_parameters;
}

static bool
has_parameters(const Circumstances *how)
{
	for (int i = 0; how->parameters != NULL && i < how->parameters->numParams; i++)
		if (OidIsValid(how->parameters->params[i].ptype))
			return true;
	return how->unknown_parameters;
}

/* Does the expression use a column of a joined table?  An expression tree walker. */
bool
has_joined_column(Node *node, void *unused)
{
	if (node != NULL && IsA(node, Param))
		return ((Param *) node)->paramid == JOINED_PARAMETER;
	return expression_tree_walker(node, has_joined_column, unused);
}

static QualSource
source_of(const Qual *qual, const Comparison *comparison, const Circumstances *how)
{
	Expr *value = expression_strip(comparison->value);

	if (has_joined_column((Node *) value, NULL))
		return SOURCE_JOIN;
	if (!IsA(value, Const))
		return SOURCE_PARAMETER;
	if (!has_parameters(how))
		return SOURCE_CONSTANT;

	/*
	 * A constant that stands nowhere in the text may have been computed from a parameter.  More
	 * often it is a view's, or of an index's predicate, and the generic plan will tell them apart.
	 */
	if (qual->values.count == 0)
		return SOURCE_PARAMETER;
	for (int i = 0; i < qual->values.count; i++)
		if (parameters_hold(how, qual->values.items[i]))
			return SOURCE_PARAMETER;
	return SOURCE_CONSTANT;
}

/* Every family, of any method, that can search by the operator or sort by its distance. */
static void
add_families(Qual *qual, Oid op)
{
	CatCList *members = SearchSysCacheList1(AMOPOPID, ObjectIdGetDatum(op));

	for (int i = 0; i < members->n_members; i++)
	{
		Form_pg_amop form = (Form_pg_amop) GETSTRUCT(&members->members[i]->tuple);

		strings_add(&qual->families, family_name(form->amopfamily));
	}
	ReleaseSysCacheList(members);
}

static bool
use_class(Qual *qual, QualKind kind, Oid type, Oid method, Oid opclass)
{
	if (!OidIsValid(opclass))
		return false;
	qual->kind = kind;
	qual->method = get_am_name(method);
	key_set_class(&qual->key, type, method, opclass);
	strings_add(&qual->families, qual->key.family);
	return true;
}

/* Only under the C collation are strings with one prefix neighbours in the usual order. */
static bool
use_prefix_class(Qual *qual, const Comparison *comparison, Oid type)
{
	bool padded = comparison->op == OID_BPCHAR_LIKE_OP || comparison->op == OID_BPCHAR_REGEXEQ_OP;
	Oid in_bytes = class_for_operator(
		type, padded ? BpcharPatternLessOperator : TextPatternLessOperator, BTREE_AM_OID);

	/* Under a nondeterministic collation, strings that match need not start with the same bytes. */
	if ((OidIsValid(comparison->collation) &&
		 !get_collation_isdeterministic(comparison->collation)) ||
		!use_class(qual, QUAL_PREFIX, type, BTREE_AM_OID, in_bytes))
		return false;
	if (OidIsValid(comparison->collation) && collation_is_c(comparison->collation))
		use_class(
			qual, QUAL_PREFIX, type, BTREE_AM_OID,
			class_for_operator(type, padded ? BpcharLessOperator : TextLessOperator, BTREE_AM_OID));
	return true;
}

/* Takes the first method that is advised for such operators and has a class for this one. */
static bool
use_match_class(Qual *qual, Oid type, Oid op)
{
	for (const IndexMethod *const *each = index_methods; *each != NULL; each++)
	{
		Oid method = (*each)->for_matches ? get_index_am_oid((*each)->name, true) : InvalidOid;

		if (OidIsValid(method) &&
			use_class(qual, QUAL_MATCH, type, method, class_for_operator(type, op, method)))
			return true;
	}
	return false;
}

/* The planner makes a range of a known subnet, as it does of a pattern's prefix. */
static bool
is_subnet_test(Oid op)
{
	return op == OID_INET_SUB_OP || op == OID_INET_SUBEQ_OP;
}

static bool
is_equality(Oid op, Oid opclass)
{
	return OidIsValid(opclass) &&
		   get_op_opfamily_strategy(op, get_opclass_family(opclass)) == BTEqualStrategyNumber;
}

/* Sets the kind of the qual, and the method and class of the index that would search it. */
static Obstacle
choose_class(Qual *qual, const Comparison *comparison, bool has_prefix)
{
	Oid op = comparison->op;
	Oid type = exprType((Node *) expression_strip(comparison->key));
	Oid btree = class_for_operator(type, op, BTREE_AM_OID);
	Oid negator = get_negator(op);
	Wildcards wildcards = operator_wildcards(op);
	QualKind equal = comparison->is_list ? QUAL_LIST : QUAL_EQUAL;

	if (!OidIsValid(btree) && OidIsValid(negator) && comparison->all == comparison->is_list &&
		is_equality(negator, class_for_operator(type, negator, BTREE_AM_OID)))
	{
		qual->kind = QUAL_EXCEPT;
		key_set_class(&qual->key, type, BTREE_AM_OID, InvalidOid);
		return OBSTACLE_NONE;
	}
	if (comparison->all)
		return OBSTACLE_OPERATOR;
	add_families(qual, op);
	if (use_class(qual, is_equality(op, btree) ? equal : QUAL_RANGE, type, BTREE_AM_OID, btree) ||
		(is_subnet_test(op) && !comparison->is_list && has_prefix &&
		 use_class(qual, QUAL_PREFIX, type, BTREE_AM_OID, default_class(type, BTREE_AM_OID))) ||
		(!comparison->is_list && has_prefix && use_prefix_class(qual, comparison, type)) ||
		use_match_class(qual, type, op))
		return OBSTACLE_NONE;
	qual->kind = QUAL_MATCH;
	return wildcards != WILDCARDS_NONE && IsBinaryCoercible(type, TEXTOID) ? OBSTACLE_TRIGRAMS
																		   : OBSTACLE_OPERATOR;
}

/* Puts the side with the table's columns on the left.  False if both or neither have some. */
static bool
take_sides(Comparison *comparison, Expr *left, Expr *right)
{
	bool on_left = contain_var_clause((Node *) left);

	if (on_left == contain_var_clause((Node *) right) || (!on_left && comparison->is_list))
		return false;
	comparison->key = on_left ? left : right;
	comparison->value = on_left ? right : left;
	if (!on_left)
		comparison->op = get_commutator(comparison->op);
	return OidIsValid(comparison->op);
}

static bool
read_comparison(Expr *condition, Comparison *comparison)
{
	if (IsA(condition, OpExpr) && list_length(((OpExpr *) condition)->args) == 2)
	{
		OpExpr *operation = (OpExpr *) condition;

		*comparison = (Comparison){.op = operation->opno, .collation = operation->inputcollid};
		return take_sides(comparison, linitial(operation->args), lsecond(operation->args));
	}
	if (IsA(condition, ScalarArrayOpExpr))
	{
		ScalarArrayOpExpr *list = (ScalarArrayOpExpr *) condition;

		*comparison = (Comparison){
			.op = list->opno, .collation = list->inputcollid, .is_list = true, .all = !list->useOr};
		return take_sides(comparison, linitial(list->args), lsecond(list->args));
	}
	if (IsA(condition, RowCompareExpr))
	{
		/* (a, b) > (x, y) is searched as a >= x.  See add_later_keys() for b. */
		RowCompareExpr *row = (RowCompareExpr *) condition;

		*comparison = (Comparison){.op = linitial_oid(row->opnos),
								   .collation = linitial_oid(row->inputcollids)};
		return take_sides(comparison, linitial(row->largs), linitial(row->rargs));
	}
	return false;
}

/* Might a constant in the expression be a parameter that a custom plan has filled in? */
static bool
find_folded_parameter(Node *node, const Circumstances *how)
{
	if (node != NULL && IsA(node, Const))
		return !((Const *) node)->constisnull &&
			   parameters_hold(how, value_text(((Const *) node)->constvalue, exprType(node)));
	return expression_tree_walker(node, find_folded_parameter, (void *) how);
}

/* Names the qual's key, or else says why it can have none. */
static bool
describe_key(Qual *qual, const Subject *subject, Expr *key, Oid collation, const Circumstances *how)
{
	Node *bare = (Node *) expression_strip(key);

	qual->obstacle = expression_obstacle(subject, bare);
	if (qual->obstacle == OBSTACLE_NONE && has_parameters(how) && find_folded_parameter(bare, how))
		qual->obstacle = OBSTACLE_FORM;
	if (qual->obstacle == OBSTACLE_NONE)
		qual->key = key_describe(subject, key, collation);
	return qual->obstacle == OBSTACLE_NONE;
}

static bool
has_family_of(const Qual *qual, const char *method)
{
	for (int f = 0; f < qual->families.count; f++)
		if (family_is_of(qual->families.items[f], method))
			return true;
	return false;
}

/*
 * Finds the key's class in each other method that may be advised.  For an operator
 * of a B-tree that must be the default class: the others, such as BRIN's bloom
 * filters, behave in ways that the method's costs do not describe.
 */
static void
add_other_keys(Qual *qual, const Comparison *comparison)
{
	Oid type = exprType((Node *) expression_strip(comparison->key));

	for (const IndexMethod *const *each = index_methods; *each != NULL; each++)
	{
		if ((*each)->suits == NULL || text_compare(qual->method, (*each)->name) == 0 ||
			!has_family_of(qual, (*each)->name))
			continue;

		Oid method = get_index_am_oid((*each)->name, false);
		Oid opclass = qual->kind == QUAL_MATCH
						  ? class_for_operator(type, comparison->op, method)
						  : default_class_for_operator(type, comparison->op, method);
		Key key = qual->key;

		if (!OidIsValid(opclass))
			continue;
		key_set_class(&key, type, method, opclass);
		APPEND(qual->other_keys, qual->nother_keys) = key;
	}
}

static void
describe_comparison(Qual *qual, const Subject *subject, const Comparison *comparison,
					const Circumstances *how)
{
	if (!describe_key(qual, subject, comparison->key, comparison->collation, how))
		return;

	Const *value = known_value(comparison->value, how);

	qual->op = format_operator(comparison->op);
	if (value != NULL && !value->constisnull)
		describe_values(qual, comparison, value);
	else if (IsA(comparison->value, ArrayExpr))
		qual->list_length = list_length(((ArrayExpr *) comparison->value)->elements);
	qual->source = source_of(qual, comparison, how);
	qual->obstacle =
		choose_class(qual, comparison,
					 how->assume_prefix || (is_subnet_test(comparison->op) && value != NULL) ||
						 pattern_has_prefix(value, operator_wildcards(comparison->op)));
	if (contain_volatile_functions((Node *) comparison->value))
		qual->obstacle = OBSTACLE_VOLATILE;
	else if (!operator_is_trusted(subject, comparison->op))
		qual->obstacle = OBSTACLE_UNTRUSTED;
	if (how->all_methods && qual->obstacle == OBSTACLE_NONE)
		add_other_keys(qual, comparison);
}

/* Keeps the keys after the first, as far as a B-tree in their default order could have them. */
static void
add_later_keys(Qual *qual, const Subject *subject, const RowCompareExpr *row)
{
	const List *keys = contain_var_clause(linitial(row->largs)) ? row->largs : row->rargs;

	for (int k = 1; k < list_length(keys) && qual->nlater_keys < MAX_ORDER_KEYS; k++)
	{
		Expr *bare = expression_strip(list_nth(keys, k));

		if (!IsA(bare, Var) || expression_obstacle(subject, (Node *) bare) != OBSTACLE_NONE)
			return;
		APPEND(qual->later_keys, qual->nlater_keys) =
			key_describe(subject, bare, list_nth_oid(row->inputcollids, k));
	}
}

static void
describe_test(Qual *qual, const Subject *subject, Expr *key, QualKind kind,
			  const Circumstances *how)
{
	Oid type = exprType((Node *) expression_strip(key));

	if (type_is_rowtype(type) || !describe_key(qual, subject, key, InvalidOid, how))
		return;
	qual->kind = kind;
	qual->method = DEFAULT_METHOD;
	key_set_class(&qual->key, type, BTREE_AM_OID, InvalidOid);
	/* Any array has a class, but not any can be compared. */
	if (qual->key.family != NULL &&
		OidIsValid(lookup_type_cache(type, TYPECACHE_CMP_PROC)->cmp_proc))
		strings_add(&qual->families, qual->key.family);
	else
		qual->obstacle = OBSTACLE_OPERATOR;
	if ((kind == QUAL_TRUE || kind == QUAL_FALSE) && parameters_hold(how, NULL))
		qual->source = SOURCE_PARAMETER;
}

static void
describe_boolean_test(Qual *qual, const Subject *subject, const BooleanTest *test,
					  const Circumstances *how)
{
	BoolTestType type = test->booltesttype;

	if (type > IS_NOT_FALSE)
		return;
	describe_test(qual, subject, test->arg,
				  type == IS_TRUE || type == IS_NOT_FALSE ? QUAL_TRUE : QUAL_FALSE, how);
	qual->op = boolean_tests[type];
	if (type == IS_NOT_TRUE || type == IS_NOT_FALSE)
		qual->families = (Strings){0}; /* two values pass: only for a predicate */
}

static bool
find_constant_but_number(Node *node, void *unused)
{
	if (node != NULL && IsA(node, Const))
		return TypeCategory(exprType(node)) != TYPCATEGORY_NUMERIC;
	return expression_tree_walker(node, find_constant_but_number, unused);
}

/*
 * Are both sides of the table's own row, as in attempts < max_attempts?  A string
 * among them is what one execution searches for: hash = crypt('secret', hash).
 */
static bool
compares_columns(Expr *condition)
{
	if (!IsA(condition, OpExpr) && !IsA(condition, DistinctExpr))
		return false;

	const List *sides = ((OpExpr *) condition)->args;

	return list_length(sides) == 2 && exprType((Node *) condition) == BOOLOID &&
		   contain_var_clause(linitial(sides)) && contain_var_clause(lsecond(sides)) &&
		   !find_constant_but_number((Node *) condition, NULL);
}

/* No key can search such a comparison, but it can be a predicate.  It is a boolean that is true. */
static void
describe_column_comparison(Qual *qual, const Subject *subject, Expr *condition,
						   const Circumstances *how)
{
	if (!describe_key(qual, subject, condition, InvalidOid, how))
		return;
	qual->kind = QUAL_TRUE;
	qual->method = DEFAULT_METHOD;
}

/* Deparsing needs the plan for these, or would take long. */
static bool
find_unprintable(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) || IsA(node, CurrentOfExpr) ||
		(IsA(node, Param) && ((Param *) node)->paramkind != PARAM_EXTERN) ||
		(IsA(node, Const) && constant_is_huge((Const *) node)))
		return true;
	return expression_tree_walker(node, find_unprintable, unused);
}

/*
 * The condition is not an AND.  An OR is one qual, which no index searches.  A
 * distance, key <-> value, is described as a match that its index would search.
 */
Qual
qual_describe(const Subject *subject, Expr *condition, const Circumstances *how)
{
	Qual qual = {.kind = QUAL_OTHER, .obstacle = OBSTACLE_FORM, .selectivity = -1};
	Comparison comparison;

	if (read_comparison(condition, &comparison))
		describe_comparison(&qual, subject, &comparison, how);
	else if (compares_columns(condition))
		describe_column_comparison(&qual, subject, condition, how);
	else if (IsA(condition, NullTest))
		describe_test(&qual, subject, ((NullTest *) condition)->arg,
					  ((NullTest *) condition)->nulltesttype == IS_NULL ? QUAL_NULL : QUAL_NOT_NULL,
					  how);
	else if (IsA(condition, BooleanTest))
		describe_boolean_test(&qual, subject, (BooleanTest *) condition, how);
	else if (IsA(condition, Var))
		describe_test(&qual, subject, condition, QUAL_TRUE, how);
	else if (is_notclause(condition) && IsA(get_notclausearg(condition), Var))
		describe_test(&qual, subject, get_notclausearg(condition), QUAL_FALSE, how);

	if (IsA(condition, RowCompareExpr) && qual.kind == QUAL_RANGE)
		add_later_keys(&qual, subject, (RowCompareExpr *) condition);
	if (qual.key.name == NULL)
		qual.key.columns = expression_columns(subject, (Node *) condition);
	if ((qual.kind == QUAL_OTHER || qual.values.count == 0 || IsA(condition, RowCompareExpr)) &&
		!qual_is_test(&qual) && qual.list_length <= MAX_LIST_VALUES &&
		!find_unprintable((Node *) condition, NULL))
	{
		const char *text = expression_sql(subject, (Node *) condition);

		qual.text = strlen(text) <= MAX_VALUE_BYTES ? text : NULL;
	}
	return qual;
}
