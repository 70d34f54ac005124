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
#include "nodes/nodeFuncs.h"
#include "nodes/value.h"
#include "utils/array.h"
#include "utils/builtins.h"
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

/* Puts the keys of a step before the path.  False if one could be a position in an array. */
static bool
add_steps(List **path, Expr *operand)
{
	const Const *step = literal_of(operand);
	Datum *keys;
	bool *nulls;
	int count;

	if (step != NULL && step->consttype == TEXTOID)
		*path = lcons(TextDatumGetCString(step->constvalue), *path);
	if (step == NULL || step->consttype != TEXTARRAYOID)
		return step != NULL && step->consttype == TEXTOID;
	deconstruct_array(DatumGetArrayTypeP(step->constvalue), TEXTOID, -1, false, TYPALIGN_INT, &keys,
					  &nulls, &count);
	for (int k = count - 1; k >= 0; k--)
	{
		char *key = nulls[k] ? "" : TextDatumGetCString(keys[k]);

		if (key[strspn(key, " \t\n\r\f\v+-0123456789")] == '\0')
			return false;
		*path = lcons(key, *path);
	}
	return count > 0;
}

/* The jsonb column whose field the expression is, with the keys that lead there; or NULL. */
static const Var *
column_of_field(Expr *expression, List **path)
{
	for (expression = expression_strip(expression); IsA(expression, OpExpr);
		 expression = expression_strip(linitial(((OpExpr *) expression)->args)))
	{
		const char *name = builtin_name(expression);

		if (strlen(name) < 2 || (strncmp(name, "->", 2) != 0 && strncmp(name, "#>", 2) != 0) ||
			!add_steps(path, llast(((OpExpr *) expression)->args)))
			return NULL;
	}
	return IsA(expression, Var) && ((Var *) expression)->vartype == JSONBOID && *path != NIL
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
add_arm(StringInfo arms, const char *column, const List *path, const char *value, bool is_json)
{
	for (int k = list_length(path) - 1; k >= 0; k--)
		value = is_json ? psprintf("{%s: %s}", json_string(list_nth(path, k)), value)
						: psprintf("jsonb_build_object(%s, %s)",
								   quote_literal_cstr(list_nth(path, k)), value);
	appendStringInfo(arms, "%s%s @> %s", arms->len > 0 ? " OR " : "", column,
					 is_json ? quote_literal_cstr(value) : value);
}

static RemedyChange *
field_change(const Inquiry *inquiry, const Condition *condition)
{
	const Parsed *parsed = &inquiry->parsed;
	List *comparisons = comparisons_of(parsed, condition->expression);
	const KeyComparison *first = comparisons ? linitial(comparisons) : NULL;
	List *path = NIL;
	const Var *var = first ? column_of_field(first->key.expression, &path) : NULL;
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
		add_arm(&arms, column, path, given ? json_string(given) : term_sql(parsed, value),
				given != NULL);
		if (given == NULL && type == TEXTOID)
			add_arm(&arms, column, path, psprintf(JSON_PRINTED_AS, term_sql(parsed, value)), false);
		else if (given != NULL && guard_try(parse_json, given) == NULL)
			add_arm(&arms, column, path, given, true);
	}

	Span span = raw_span(parsed, condition->raw);
	TableColumn stored = column_of(condition->query, (Expr *) var);

	return change_text(
		inquiry, stored.relid, span, psprintf("(%s) AND %s", arms.data, span_text(span)),
		psprintf("a GIN index on %s can search containment, but not the value of a field", column));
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
