/*
 * Takes casts and arithmetic off a number, and casts to text off a key.
 *
 * Each function is given bounds on an expression.  It returns the expression's argument
 * and leaves bounds on that, or returns NULL.  An error in a constant is found when the
 * rewrite is planned.  A parameter can have any value, so none may raise one.
 */
#include "remedies/unwrap_number.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "describe/quals.h"

/* A double has every integer below this. */
#define EXACT_IN_DOUBLE 1e15

/* From seconds to nanoseconds.  Far beyond it, a double's error would come to whole seconds. */
#define MAX_TIME_FACTOR 1e9

#define UUID_PATTERN "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"

static bool
is_number_type(Oid type)
{
	return is_integer_type(type) || type == NUMERICOID || type == FLOAT8OID;
}

/* False unless the expression is a finite constant of a numeric type. */
bool
number_of(Expr *expression, double *number)
{
	const Const *literal = literal_of(expression);

	if (literal == NULL || !is_number_type(literal->consttype))
		return false;
	*number = strtod(value_text(literal->constvalue, literal->consttype), NULL);
	return isfinite(*number);
}

/* The type of the integer that the expression is, or is a cast of; else InvalidOid. */
static Oid
integer_within(Expr *expression)
{
	if (strcmp(builtin_name(expression), "numeric") == 0 &&
		list_length(((FuncExpr *) expression)->args) == 1)
		expression = linitial(((FuncExpr *) expression)->args);
	return is_integer_type(exprType((Node *) expression)) ? exprType((Node *) expression)
														  : InvalidOid;
}

/* The bounds on a year or an epoch allow for an error in their last digits, and for rounding. */
static bool
is_time_field(const Expr *expression)
{
	return strcmp(builtin_name(expression), "extract") == 0 ||
		   strcmp(builtin_name(expression), "date_part") == 0;
}

/* A double keeps 15 digits, whether it is made from a number or a number from it. */
static Expr *
unwrap_double(Expr *argument, Range *range)
{
	Oid type = exprType((Node *) argument);
	bool small =
		range->literal && range->as_written && Max(-range->least, range->most) < EXACT_IN_DOUBLE;

	if (!is_integer_type(type) && type != NUMERICOID)
		return NULL;
	range_cast(range, NUMERICOID);
	range_loosen(range);
	if (type == NUMERICOID || (type == INT8OID && !small))
	{
		/* An infinite bound would become NaN, which is above every number. */
		bound_set(&range->low, false,
				  psprintf("LEAST(%1$s, %1$s - abs(%1$s) * 1e-14)", bound_operand(&range->low)));
		bound_set(&range->high, false,
				  psprintf("%1$s + abs(%1$s) * 1e-14", bound_operand(&range->high)));
	}
	return argument;
}

/*
 * These move a number by less than one.  A column of doubles is refused: its bounds are cast to
 * numeric, which keeps only 15 of their digits.
 */
static bool
is_rounding(const char *name, Expr *argument)
{
	static const char *const names[] = {"ceil", "ceiling", "floor", "int4",
										"int8", "round",   "trunc"};
	Oid type = exprType((Node *) argument);

	for (int n = 0; n < lengthof(names); n++)
		if (strcmp(name, names[n]) == 0)
			return type == NUMERICOID ||
				   (type == FLOAT8OID && !IsA(expression_strip(argument), Var));
	return false;
}

static Expr *
unwrap_cast(FuncExpr *call, Range *range)
{
	const char *name = builtin_name((Expr *) call);
	Expr *argument = list_length(call->args) == 1 ? linitial(call->args) : NULL;

	if (argument != NULL && strcmp(name, "float8") == 0)
		return unwrap_double(argument, range);
	if (argument != NULL && is_integer_type(call->funcresulttype) && is_time_field(argument) &&
		is_rounding(name, argument))
		return argument;
	if (argument != NULL && is_rounding(name, argument))
	{
		range_cast(range, NUMERICOID);
		bound_set(&range->low, false, psprintf("%s - 1", bound_operand(&range->low)));
		bound_set(&range->high, false, psprintf("%s + 1", bound_operand(&range->high)));
		range->exact = range->as_written = false;
		return argument;
	}
	return argument != NULL && is_integer_type(exprType((Node *) argument)) &&
				   (strcmp(name, "numeric") == 0 || strcmp(name, "int8") == 0 ||
					strcmp(name, "int4") == 0)
			   ? argument
			   : NULL;
}

/*
 * Constants are left to overflow when they are planned.  Other bounds are widened so that
 * they cannot.
 */
static Expr *
unwrap_sum(const Parsed *parsed, const Operation *sum, Range *range)
{
	Oid type = exprType((Node *) sum->value.expression);
	double number = 0;
	bool literal = number_of(sum->value.expression, &number);
	bool flips = sum->sign == '-' && sum->value_first;

	/* NaN is above every number, on both sides of a subtraction. */
	if ((!literal && !OidIsValid(integer_within(sum->value.expression))) ||
		(flips && (!OidIsValid(integer_within(sum->key)) ||
				   !(range->literal || is_integer_type(range->type)))))
		return NULL;
	range->literal &= literal;
	range->whole &= is_integer_type(type);
	if (!is_integer_type(type) || !range->literal)
		range_cast(range, range->type == INT4OID && type == INT4OID ? INT8OID : NUMERICOID);
	if (flips)
		range_flip(range, term_sql(parsed, sum->value));
	else
		range_wrap(range, "",
				   psprintf(" %c %s", sum->sign == '+' ? '-' : '+', term_sql(parsed, sum->value)));
	return sum->key;
}

/* The bounds are then off by less than a half, which their rounding to integers takes up. */
static Expr *
unwrap_product(const Parsed *parsed, const Operation *product, Oid type, Range *range)
{
	Oid integer = integer_within(product->key);
	bool positive = range->literal && range->as_written && range->least > 0;
	const Const *value = assumed_value(parsed, product->value.expression, &range->unless);
	double factor = 0;

	if (range->scaled || value == NULL || !number_of((Expr *) value, &factor) || factor <= 0 ||
		(product->sign == '/' &&
		 (product->value_first || (type == NUMERICOID && integer == INT8OID))))
		return NULL;
	if (!OidIsValid(integer) &&
		!(is_time_field((Expr *) strip_implicit_coercions((Node *) product->key)) &&
		  factor <= MAX_TIME_FACTOR && factor >= 1 / MAX_TIME_FACTOR))
		return NULL;

	const char *sql = literal_of(product->value.expression)
						  ? term_sql(parsed, product->value)
						  : value_text(value->constvalue, value->consttype);

	if (type == FLOAT8OID)
		sql = psprintf("%s::numeric", sql);
	range_cast(range, NUMERICOID);
	range_loosen(range);
	range->scaled = true;
	if (product->sign == '*' || !is_integer_type(type))
	{
		range_wrap(range, "", psprintf(" %c %s", product->sign == '*' ? '/' : '*', sql));
		return product->key;
	}

	/* Integer division rounds towards zero. */
	bound_set(
		&range->low, false,
		psprintf(positive ? "%1$s * %2$s" : "CASE WHEN %1$s > 0 THEN %1$s ELSE %1$s - 1 END * %2$s",
				 bound_operand(&range->low), sql));
	bound_set(&range->high, false, psprintf("(%s + 1) * %s", bound_operand(&range->high), sql));
	range->as_written = false;
	return product->key;
}

Expr *
unwrap_number(const Parsed *parsed, Expr *expression, Range *range)
{
	Oid type = exprType((Node *) expression);
	Operation operation;

	if (!is_number_type(range->type))
		return NULL;
	if (IsA(expression, FuncExpr))
		return unwrap_cast((FuncExpr *) expression, range);
	if (!is_number_type(type) || !operation_of(parsed, expression, &operation) ||
		!is_number_type(exprType((Node *) operation.key)))
		return NULL;
	if (operation.sign == '*' || operation.sign == '/')
		return unwrap_product(parsed, &operation, type, range);
	return type != FLOAT8OID ? unwrap_sum(parsed, &operation, range) : NULL;
}

/* Makes integers of numeric bounds, so that an index on a column of that type can search them. */
void
range_fit_integer(Range *range, Oid type)
{
	uint64 most = PG_INT64_MAX >> (64 - 8 * get_typlen(type));

	if (!range->literal || !range->whole)
		range_loosen(range);
	if (!range->literal)
		range_wrap(range, "LEAST(GREATEST(",
				   psprintf(", -" UINT64_FORMAT "), " UINT64_FORMAT ")", most + 1, most));
	range_cast(range, range->literal ? INT8OID : type);
}

/* A parameter that is no value of the type matches no row, and must not be read as one. */
static Expr *
unwrap_output(Expr *argument, Range *range)
{
	Oid type = exprType((Node *) argument);
	const char *text = bound_operand(&range->low);
	const char *sql = psprintf("%s::%s", text, type_sql(type));

	if (!is_integer_type(type) && type != UUIDOID && !type_is_enum(type))
		return NULL;
	if (!range->literal && type == UUIDOID)
		sql = psprintf("CASE WHEN %s ~ '" UUID_PATTERN "' THEN %s END", text, sql);
	else if (!range->literal && is_integer_type(type))
	{
		sql = psprintf("CASE WHEN %1$s ~ '^-?[0-9]{1,19}$' THEN %1$s::numeric END", text);
		type = NUMERICOID;
	}
	else if (!range->literal)
		sql = psprintf(
			"(enum_range(NULL::%1$s))[array_position(enum_range(NULL::%1$s)::text[], %2$s)]",
			type_sql(type), text);
	range->low = range->high = (Bound){sql};
	range->type = type;
	return argument;
}

/*
 * Only for an equality that compares bytes.  Equal texts are of equal values, but not the
 * reverse.
 */
Expr *
unwrap_text(Expr *expression, Range *range)
{
	Expr *argument = NULL;

	if ((range->type != TEXTOID && range->type != VARCHAROID) || !range_is_point(range))
		return NULL;
	range_loosen(range);
	if (IsA(expression, CoerceViaIO))
		return unwrap_output(((CoerceViaIO *) expression)->arg, range);
	if (strcmp(builtin_name(expression), "text") == 0 &&
		exprType(linitial(((FuncExpr *) expression)->args)) == BPCHAROID)
		argument = linitial(((FuncExpr *) expression)->args);
	else if (IsA(expression, RelabelType) &&
			 strcmp(format_type_be(exprType((Node *) ((RelabelType *) expression)->arg)),
					"citext") == 0)
		argument = ((RelabelType *) expression)->arg;
	if (argument != NULL)
		range_cast(range, exprType((Node *) argument));
	return argument;
}
