/*
 * Conditions on an array or a jsonb column in a form that GIN cannot search.
 *
 * "x = ANY (column)" is containment.  A field's text is not, since several JSON values
 * print alike and several that are equal print differently.  So the column must contain
 * one of the values that could print so, and the old condition stays.
 */
#include "remedies/kinds/kinds.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/value.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/json.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "guard/guard.h"

#define MAX_JSON_VALUES 16

/* The text is the first argument.  For an array or an object, the empty one is all that is safe. */
#define JSON_PRINTED_AS                                                                            \
	"CASE WHEN %1$s ~ '^(true|false|-?(0|[1-9][0-9]*)([.][0-9]+)?)$' THEN %1$s::jsonb "            \
	"WHEN left(%1$s, 1) = '[' THEN '[]' WHEN left(%1$s, 1) = '{' THEN '{}' ELSE to_jsonb(%1$s) "   \
	"END"

/* Is the value unchanged by a cast to the type?  One to a domain or to cidr can cut it, or fail. */
static bool
keeps_value(Expr *value, Oid type)
{
	Oid given = exprType((Node *) value);

	if (is_integer_type(given) && is_integer_type(type))
		return get_typlen(given) <= get_typlen(type) || literal_of(value) != NULL;
	return given == type || (given == TEXTOID && type == VARCHAROID);
}

static RemedyChange *
array_change(const Inquiry *inquiry, const Condition *condition)
{
	const ScalarArrayOpExpr *call = (ScalarArrayOpExpr *) condition->expression;
	const A_Expr *raw = (A_Expr *) condition->raw;
	Term value = {linitial(call->args), raw->lexpr};
	Expr *array = (Expr *) strip_implicit_coercions(lsecond(call->args));
	TableColumn column = column_of(condition->query, array);
	Oid type = exprType((Node *) array);
	Oid element = get_element_type(type);

	if (raw->kind != AEXPR_OP_ANY || !OidIsValid(column.relid) || !OidIsValid(element) ||
		!is_value(value.expression) || call->inputcollid != exprCollation((Node *) array))
		return NULL;

	/* Containment uses the type's own equality. */
	const TypeCacheEntry *equality =
		lookup_type_cache(element, TYPECACHE_EQ_OPR | TYPECACHE_BTREE_OPFAMILY);

	if (!keeps_value(value.expression, element) ||
		(call->opno != equality->eq_opr &&
		 !(is_integer_type(element) &&
		   get_op_opfamily_strategy(call->opno, equality->btree_opf) == BTEqualStrategyNumber)))
		return NULL;

	/* The operator that intarray gives to integer arrays raises an error for a null. */
	bool hidden = OidIsValid(OpernameGetOprid(list_make1(makeString("@>")), type, type));
	RemedyChange *change = change_text(
		inquiry, column.relid, raw_span(&inquiry->parsed, raw),
		psprintf("%s %s ARRAY[%s]::%s", enclosed_text(&inquiry->parsed, raw->rexpr),
				 hidden ? "OPERATOR(pg_catalog.@>)" : "@>", term_sql(&inquiry->parsed, value),
				 type_sql(type)),
		psprintf("a GIN index on %s can search containment, but not = ANY", column_sql(column)));

	change_want_index(change, column, "gin");
	return change;
}

/* The way from a jsonb column to a field. */
typedef struct FieldPath
{
	List *keys;         /* Const or Param, of text; the outermost first */
	const char *unless; /* see assumed_value() */
} FieldPath;

/* Puts a key before the path.  In a path or a subscript, digits could be a position in an array. */
static bool
add_key(FieldPath *path, Datum key, bool could_be_position)
{
	const char *name = TextDatumGetCString(key);

	path->keys = lcons(makeConst(TEXTOID, -1, InvalidOid, -1, key, false, false), path->keys);
	return !could_be_position || name[strspn(name, " \t\n\r\f\v+-0123456789")] != '\0';
}

/* The same for an operand, which is a key or an array of them.  False if it may be neither. */
static bool
add_keys(const Parsed *parsed, FieldPath *path, Expr *operand, bool is_subscript)
{
	Oid type = exprType((Node *) operand);
	Expr *bare = expression_strip(operand);
	Datum *keys;
	bool *nulls;
	int count;

	if (type == TEXTOID && !is_subscript && IsA(bare, Param))
	{
		path->keys = lcons(bare, path->keys);
		return true;
	}

	const Const *value = assumed_value(parsed, operand, &path->unless);

	if (value == NULL || type != TEXTARRAYOID)
		return value != NULL && type == TEXTOID && add_key(path, value->constvalue, is_subscript);
	deconstruct_array(DatumGetArrayTypeP(value->constvalue), TEXTOID, -1, false, TYPALIGN_INT,
					  &keys, &nulls, &count);
	for (int k = count - 1; k >= 0; k--)
		if (nulls[k] || !add_key(path, keys[k], true))
			return false;
	return true;
}

/* The document whose field the expression takes, by operator, call or subscript; or NULL. */
static Expr *
document_of(const Parsed *parsed, Expr *expression, FieldPath *path)
{
	if (IsA(expression, SubscriptingRef))
	{
		const SubscriptingRef *field = (SubscriptingRef *) expression;

		for (int k = list_length(field->refupperindexpr) - 1; k >= 0; k--)
			if (field->refcontainertype != JSONBOID ||
				!add_keys(parsed, path, list_nth(field->refupperindexpr, k), true))
				return NULL;
		return field->refexpr;
	}

	bool is_operator = IsA(expression, OpExpr);
	Oid function = is_operator                 ? get_opcode(((OpExpr *) expression)->opno)
				   : IsA(expression, FuncExpr) ? ((FuncExpr *) expression)->funcid
											   : InvalidOid;

	if (function != F_JSONB_OBJECT_FIELD && function != F_JSONB_OBJECT_FIELD_TEXT &&
		function != F_JSONB_EXTRACT_PATH && function != F_JSONB_EXTRACT_PATH_TEXT)
		return NULL;

	const List *arguments =
		is_operator ? ((OpExpr *) expression)->args : ((FuncExpr *) expression)->args;

	return add_keys(parsed, path, lsecond(arguments), false) ? linitial(arguments) : NULL;
}

/* The jsonb column whose field the expression is, with the keys that lead there; or NULL. */
static const Var *
column_of_field(const Parsed *parsed, Expr *expression, FieldPath *path)
{
	while (expression != NULL && !IsA(expression = expression_strip(expression), Var))
		expression = document_of(parsed, expression, path);
	return expression != NULL && ((Var *) expression)->vartype == JSONBOID && path->keys != NIL
			   ? (Var *) expression
			   : NULL;
}

static const char *
json_string(const char *text)
{
	StringInfoData json;

	initStringInfo(&json);
	escape_json(&json, text);
	return json.data;
}

static void
parse_json(void *text)
{
	DirectFunctionCall1(jsonb_in, CStringGetDatum(text));
}

/* Adds an arm for a value at the end of the path, given as JSON or else as SQL. */
static void
add_arm(StringInfo arms, const char *column, const List *keys, const char *value, bool is_json)
{
	for (int k = list_length(keys) - 1; k >= 0; k--)
	{
		const Node *key = list_nth(keys, k);
		const char *name =
			IsA(key, Const) ? TextDatumGetCString(((Const *) key)->constvalue) : NULL;

		if (is_json && name != NULL)
		{
			value = psprintf("{%s: %s}", json_string(name), value);
			continue;
		}

		/* A null key would raise an error. */
		value = psprintf("jsonb_build_object(%s, %s)",
						 name ? quote_literal_cstr(name)
							  : psprintf("COALESCE(%s, '')", parameter_sql((Param *) key)),
						 is_json ? psprintf("%s::jsonb", quote_literal_cstr(value)) : value);
		is_json = false;
	}
	appendStringInfo(arms, "%s%s @> %s", arms->len > 0 ? " OR " : "", column,
					 is_json ? quote_literal_cstr(value) : value);
}

static RemedyChange *
field_change(const Inquiry *inquiry, const Condition *condition)
{
	const Parsed *parsed = &inquiry->parsed;
	List *comparisons = comparisons_of(parsed, condition->expression);
	const KeyComparison *first = comparisons ? linitial(comparisons) : NULL;
	FieldPath path = {.unless = ""};
	const Var *var = first ? column_of_field(parsed, first->key.expression, &path) : NULL;
	StringInfoData arms;

	if (var == NULL || raw_node_of(parsed, var) == NULL ||
		first->strategy != BTEqualStrategyNumber || first->any ||
		list_length(comparisons) > MAX_JSON_VALUES || !compares_bytes(first->collation))
		return NULL;

	const char *column = raw_text(parsed, raw_node_of(parsed, var));

	initStringInfo(&arms);
	foreach_ptr (KeyComparison, comparison, comparisons)
	{
		Term value = comparison->value;
		Oid type = exprType((Node *) value.expression);
		const Const *literal = type == TEXTOID ? literal_of(value.expression) : NULL;
		char *given = literal ? TextDatumGetCString(literal->constvalue) : NULL;

		if (type != exprType((Node *) expression_strip(first->key.expression)))
			return NULL;
		add_arm(&arms, column, path.keys, given ? json_string(given) : term_sql(parsed, value),
				given != NULL);
		if (given == NULL && type == TEXTOID)
			add_arm(&arms, column, path.keys, psprintf(JSON_PRINTED_AS, term_sql(parsed, value)),
					false);
		else if (given != NULL && guard_try(parse_json, given) == NULL)
			add_arm(&arms, column, path.keys, given, true);
	}

	RemedyChange *change = change_text(
		inquiry, column_of(condition->query, (Expr *) var).relid, raw_span(parsed, condition->raw),
		psprintf("(%s)", arms.data),
		psprintf("a GIN index on %s can search containment, but not the value of a field", column));

	change_keep_condition(change, path.unless);
	return change;
}

static RemedyChange *
change_for(const Inquiry *inquiry, const Condition *condition)
{
	RemedyChange *change =
		IsA(condition->expression, ScalarArrayOpExpr) ? array_change(inquiry, condition) : NULL;

	return change ? change : field_change(inquiry, condition);
}

static List *
propose(const Inquiry *inquiry)
{
	return change_conditions(inquiry, T_A_Expr, change_for);
}

const RemedyKind gin_form_remedy = {"gin_form", EFFECT_NONE, propose};
