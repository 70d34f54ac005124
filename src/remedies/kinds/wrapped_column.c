/*
 * A cast, date_trunc or arithmetic around a column, or a value of a type that casts it.
 *
 * The expression is taken off the column one step at a time, and its bounds follow.  They
 * take the condition's place if every step was exact.  Otherwise they are put before it,
 * and need only let pass all that it does.
 */
#include "remedies/kinds/kinds.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "describe/quals.h"
#include "remedies/unwrap_number.h"
#include "remedies/unwrap_time.h"

/* The values of a list that become ranges are joined with OR, so only a short one is taken. */
#define MAX_RANGES 16

/* An ARRAY(SELECT ...) is priced for 10 elements, so the example must not have many more. */
#define MAX_ELEMENTS 20

/* A step can write its bounds several times, so their text grows fast. */
#define MAX_STEPS 5

/* Notes whether a bound is a finite constant, and its size if it has one. */
static void
note_value(Range *range, Expr *value)
{
	const Const *literal = literal_of(value);
	double number = 0;

	if (literal == NULL)
		range->literal = false;
	else if (literal->consttype == DATEOID)
		range->literal &= !DATE_NOT_FINITE(DatumGetDateADT(literal->constvalue));
	else if (literal->consttype == TIMESTAMPOID || literal->consttype == TIMESTAMPTZOID)
		range->literal &= !TIMESTAMP_NOT_FINITE(DatumGetTimestamp(literal->constvalue));
	else if (literal->consttype == INTERVALOID)
		number = DatumGetIntervalP(literal->constvalue)->month;
	else if (literal->consttype != TEXTOID && literal->consttype != VARCHAROID)
	{
		range->literal &= number_of(value, &number);

		/* A double would not show the last digits of a fraction. */
		const char *text = value_text(literal->constvalue, literal->consttype);
		const char *point = text + strspn(text, "-0123456789");

		range->whole &= point[strspn(point, ".0")] == '\0';
	}
	range->least = Min(range->least, number);
	range->most = Max(range->most, number);
}

/* For one comparison, or both of a BETWEEN. */
static Range
range_of(const Parsed *parsed, const List *comparisons)
{
	Range range = {.exact = true,
				   .literal = true,
				   .least = INFINITY,
				   .most = -INFINITY,
				   .whole = true,
				   .as_written = true,
				   .unless = ""};

	foreach_ptr (const KeyComparison, comparison, comparisons)
	{
		Bound bound = {term_sql(parsed, comparison->value),
					   comparison->strategy == BTLessStrategyNumber ||
						   comparison->strategy == BTGreaterStrategyNumber};

		range.type = exprType((Node *) comparison->value.expression);
		if (comparison->strategy >= BTEqualStrategyNumber)
			range.low = bound;
		if (comparison->strategy <= BTEqualStrategyNumber)
			range.high = bound;
		note_value(&range, comparison->value.expression);
	}
	return range;
}

/* Returns the column, and leaves bounds on it; or NULL if it is bare, or cannot be reached. */
static const Var *
unwrap(const Parsed *parsed, const KeyComparison *comparison, Range *range)
{
	Expr *expression = comparison->key.expression;
	int steps = 0;

	while (expression != NULL && !IsA(expression, Var))
	{
		if (steps == MAX_STEPS)
			return NULL;

		Range tried = *range;
		Expr *inner =
			compares_bytes(comparison->collation) ? unwrap_text(expression, &tried) : NULL;

		if (inner == NULL && IsA(expression, RelabelType))
		{
			expression = ((RelabelType *) expression)->arg;
			continue;
		}
		if (inner == NULL)
			inner = unwrap_time(parsed, expression, memcpy(&tried, range, sizeof(Range)));
		if (inner == NULL)
			inner = unwrap_number(parsed, expression, memcpy(&tried, range, sizeof(Range)));
		*range = tried;
		range->as_written &= IsA(expression, FuncExpr) && is_integer_type(range->type);
		expression = inner;
		steps++;
	}
	if (expression == NULL || steps == 0 || raw_node_of(parsed, expression) == NULL)
		return NULL;
	if (is_integer_type(getBaseType(exprType((Node *) expression))) &&
		!is_integer_type(range->type))
		range_fit_integer(range, getBaseType(exprType((Node *) expression)));
	return (Var *) expression;
}

static const char *
bounds_sql(const char *column, const Range *range)
{
	const char *low =
		range->low.sql ? psprintf("%s >%s %s", column, range->low.strict ? "" : "=", range->low.sql)
					   : NULL;
	const char *high = range->high.sql ? psprintf("%s <%s %s", column,
												  range->high.strict ? "" : "=", range->high.sql)
									   : NULL;

	if (range_is_point(range))
		return psprintf("%s = %s", column, range->low.sql);
	return low && high ? psprintf("%s AND %s", low, high) : low ? low : high;
}

/* The ranges are those of a list's values, or a single one.  NULL if there are too many. */
static const char *
ranges_sql(const char *column, const Range *ranges, int count)
{
	StringInfoData sql;
	bool points = true;

	if (count == 1)
		return bounds_sql(column, ranges);
	for (int r = 0; r < count; r++)
		points &= range_is_point(&ranges[r]);
	initStringInfo(&sql);
	for (int r = 0; r < count; r++)
		appendStringInfo(&sql, "%s%s",
						 r == 0   ? ""
						 : points ? ", "
								  : " OR ",
						 points ? ranges[r].low.sql : bounds_sql(column, &ranges[r]));
	return points                ? psprintf("%s IN (%s)", column, sql.data)
		   : count <= MAX_RANGES ? psprintf("(%s)", sql.data)
								 : NULL;
}

static bool
is_short_array(const Node *node)
{
	const Const *given = (Const *) node;
	const ArrayType *array =
		IsA(given, Const) && !given->constisnull ? DatumGetArrayTypeP(given->constvalue) : NULL;

	return array != NULL && ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) <= MAX_ELEMENTS;
}

/* What the expression is a cast of; else the expression. */
static Expr *
cast_argument(Expr *expression)
{
	const FuncExpr *call = (FuncExpr *) (expression = expression_strip(expression));

	if (IsA(expression, CoerceViaIO))
		return expression_strip(((CoerceViaIO *) expression)->arg);
	return IsA(call, FuncExpr) && (call->funcformat == COERCE_EXPLICIT_CAST ||
								   call->funcformat == COERCE_IMPLICIT_CAST)
			   ? expression_strip(linitial(call->args))
			   : expression;
}

/*
 * For one cast of a column.  The array is cast whole if that cannot fail, or if it is a constant,
 * whose failure shows when it is planned.  Otherwise each element is converted as a single value
 * would be, and kept if the cast gives it back.
 */
static const char *
array_sql(const Parsed *parsed, const KeyComparison *comparison, const Var **var, Range *range)
{
	Node *values = (Node *) comparison->value.expression;
	Oid type = get_element_type(exprType(values));
	const char *element = unused_name(parsed, "element");
	bool literal = literal_of(comparison->value.expression) != NULL;

	*range = (Range){{element}, {element}, type, .exact = true, .literal = literal, .unless = ""};
	if (type == FLOAT8OID || (*var = unwrap(parsed, comparison, range)) == NULL ||
		!range_is_point(range) || cast_argument(comparison->key.expression) != (Expr *) *var)
		return NULL;

	const char *column = raw_text(parsed, raw_node_of(parsed, *var));
	const char *array = term_sql(parsed, comparison->value);

	if (range->type == type)
		return psprintf("%s = ANY (%s)", column, array);

	/* Casting a time to an instant and back need not give that time. */
	if (range->type == TIMESTAMPTZOID)
		return NULL;
	if (literal || TypeCategory(range->type) == TYPCATEGORY_STRING)
		return psprintf("%s = ANY (%s::%s[])", column, array,
						type_sql(literal ? (*var)->vartype : range->type));
	range->exact = true;
	return is_short_array(fold_with_parameters(parsed->parameters, values))
			   ? psprintf("%1$s = ANY (ARRAY(SELECT %2$s FROM unnest(%3$s) %4$s, CAST(%5$s AS "
						  "%7$s) %2$s "
						  "WHERE %2$s::%6$s = %4$s))",
						  column, unused_name(parsed, "item"), array, element, range->low.sql,
						  type_sql(type), type_sql(range->type))
			   : NULL;
}

/*
 * The condition on the bare column, or NULL.  The ends of a BETWEEN make one range if they
 * have one type.
 */
static const char *
condition_sql(const Parsed *parsed, List *comparisons, bool is_between, const Var **var,
			  Range *whole)
{
	const KeyComparison *first = linitial(comparisons);
	const KeyComparison *last = llast(comparisons);
	bool together = is_between && exprType((Node *) first->value.expression) ==
									  exprType((Node *) last->value.expression);
	int count = together ? 1 : list_length(comparisons);
	Range *ranges = palloc(sizeof(Range) * count);

	whole->exact = true;
	for (int r = 0; r < count; r++)
	{
		ranges[r] = range_of(parsed, together ? comparisons : list_make1(list_nth(comparisons, r)));
		if ((*var = unwrap(parsed, first, &ranges[r])) == NULL)
			return NULL;
		whole->exact &= ranges[r].exact;
		whole->unless = ranges[r].unless; /* they come of the key, which all have in common */
	}

	const char *column = raw_text(parsed, raw_node_of(parsed, *var));

	if (is_between && !together)
		return psprintf("%s AND %s", bounds_sql(column, &ranges[0]),
						bounds_sql(column, &ranges[1]));
	return ranges_sql(column, ranges, count);
}

static bool
is_bare(Expr *key)
{
	if (IsA(key, RelabelType) && exprType((Node *) ((RelabelType *) key)->arg) == VARCHAROID)
		key = ((RelabelType *) key)->arg;
	return IsA(key, Var);
}

static RemedyChange *
change_for(const Inquiry *inquiry, const Condition *condition)
{
	const Parsed *parsed = &inquiry->parsed;
	List *comparisons = comparisons_of(parsed, condition->expression);
	const KeyComparison *first = comparisons ? linitial(comparisons) : NULL;
	const Var *var = NULL;
	Range whole = {0};

	if (first == NULL || is_bare(first->key.expression))
		return NULL;

	const char *text =
		first->any
			? array_sql(parsed, first, &var, &whole)
			: condition_sql(parsed, comparisons, is_andclause(condition->expression), &var, &whole);
	TableColumn column =
		text ? column_of(condition->query, (Expr *) var) : (TableColumn){InvalidOid};

	if (!OidIsValid(column.relid))
		return NULL;

	RemedyChange *change = change_text(
		inquiry, column.relid, raw_span(parsed, condition->raw), text,
		IsA(first->key.raw, ColumnRef)
			? psprintf("%s is cast to the type of its value, %s, which no index on it can search; "
					   "a value of type %s needs no cast",
					   column_sql(column), format_type_be(exprType((Node *) first->key.expression)),
					   format_type_be(var->vartype))
			: psprintf("no index on %s can search an expression of it", column_sql(column)));

	if (!whole.exact || whole.unless[0] != '\0')
		change_keep_condition(change, whole.unless);
	change_want_index(change, column, DEFAULT_METHOD);
	return change;
}

static List *
propose(const Inquiry *inquiry)
{
	return change_conditions(inquiry, T_A_Expr, change_for);
}

const RemedyKind wrapped_column_remedy = {"wrapped_column", EFFECT_NONE, propose};
