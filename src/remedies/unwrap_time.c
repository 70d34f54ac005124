/*
 * Takes casts, date_trunc, time zones and intervals off a date or a timestamp.
 *
 * Each function is given bounds on an expression.  It returns the expression's argument
 * and leaves bounds on that, or returns NULL.  The bounds hold in every time zone.
 *
 * Where clocks change, a local time can happen twice or never, and the server then takes
 * the later of the two instants that it could mean.  So that instant is a safe upper
 * bound, but no lower one: in Havana, a day in November starts an hour before it.  We
 * assume, as the server does, that changes are two days apart and of a day at most.
 */
#include "remedies/unwrap_time.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/timestamp.h"

/* A time zone that the statement names. */
typedef struct Zone
{
	const char *sql; /* NULL for the connection's own */
	bool fixed;      /* its clocks never change */
} Zone;

static bool
is_time_type(Oid type)
{
	return type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID;
}

static const char *
as_instant(const char *local, Zone zone)
{
	return zone.sql ? psprintf("(%s::timestamp AT TIME ZONE %s)", local, zone.sql)
					: psprintf("%s::timestamptz", local);
}

static const char *
as_local(const char *instant, Zone zone)
{
	return zone.sql ? psprintf("(%s AT TIME ZONE %s)", instant, zone.sql)
					: psprintf("%s::timestamp", instant);
}

static void
widen(Range *range, const char *below, const char *above)
{
	range_loosen(range);
	if (below != NULL)
		bound_set(&range->low, false,
				  psprintf("%s - interval '%s'", bound_operand(&range->low), below));
	if (above != NULL)
		bound_set(&range->high, false,
				  psprintf("%s + interval '%s'", bound_operand(&range->high), above));
}

/* From bounds on the instant that a local time is taken for, to bounds on that local time. */
static void
instant_to_local(Range *range, Zone zone)
{
	range_cast(range, TIMESTAMPTZOID);
	range_wrap(range, zone.sql ? "(" : "",
			   zone.sql ? psprintf(" AT TIME ZONE %s)", zone.sql) : "::timestamp");
	range->low.compound = range->high.compound = false;
	range->type = TIMESTAMPOID;
	if (!zone.fixed)
		widen(range, "1 day", NULL);
}

/* A value without a zone is compared with an instant in the connection's. */
static void
make_local(Range *range)
{
	if (range->type == TIMESTAMPTZOID)
		instant_to_local(range, (Zone){0});
}

/*
 * From bounds on an instant's local time, to bounds on the instant.  The lower is read
 * with the offsets of the day before and the day after, unless a day more matters little.
 */
static void
local_to_instant(Range *range, Zone zone, bool roughly)
{
	make_local(range);

	const char *low = bound_operand(&range->low);
	const char *day = range->type == DATEOID ? "1" : "interval '1 day'";
	const char *before = as_instant(psprintf("(%s - %s)", low, day), zone);

	bound_set(&range->high, range->high.strict, as_instant(bound_operand(&range->high), zone));
	bound_set(&range->low, zone.fixed && range->low.strict,
			  zone.fixed ? as_instant(low, zone)
			  : roughly  ? before
						 : psprintf("LEAST(%s + interval '24 hours', %s - interval '24 hours')",
									before, as_instant(psprintf("(%s + %s)", low, day), zone)));
	range->low.compound = range->high.compound = false;
	range->type = TIMESTAMPTZOID;
	range->exact &= zone.fixed;
}

/* For bounds on a date.  A date that its zone skipped is taken for the next one. */
static void
make_dates(Range *range, bool may_be_skipped)
{
	if (range->type == DATEOID)
		return;
	range_loosen(range);
	if (range->type == TIMESTAMPTZOID && may_be_skipped)
		widen(range, "1 microsecond", NULL);
	range_cast(range, DATEOID);
}

static Expr *
unwrap_date(Expr *argument, Range *range)
{
	bool zoned = exprType((Node *) argument) == TIMESTAMPTZOID;

	make_dates(range, !zoned);
	if (range->low.strict)
		bound_set(&range->low, false, psprintf("%s + 1", bound_operand(&range->low)));

	/* The day after infinity is no later. */
	if (!range->high.strict)
		bound_set(&range->high, range->literal, psprintf("%s + 1", bound_operand(&range->high)));
	range->exact &= range->literal;
	if (zoned)
		local_to_instant(range, (Zone){0}, false);
	return argument;
}

/* The unit that is the call's first argument; empty if it is not known. */
static const char *
unit_name(const Parsed *parsed, const FuncExpr *call, Range *range)
{
	const Const *value = assumed_value(parsed, linitial(call->args), &range->unless);

	return value ? TextDatumGetCString(value->constvalue) : "";
}

/* The server's code for a unit, or -1. */
static int
unit_of(const char *name)
{
	int unit = 0;

	if (pg_strcasecmp(name, "epoch") == 0)
		return DTK_EPOCH;
	return DecodeUnits(0, downcase_truncate_identifier(name, (int) strlen(name), false), &unit) ==
				   UNITS
			   ? unit
			   : -1;
}

static const char *
unit_length(int unit)
{
	switch (unit)
	{
		case DTK_SECOND:
			return "1 second";
		case DTK_MINUTE:
			return "1 minute";
		case DTK_HOUR:
			return "1 hour";
		case DTK_DAY:
			return "1 day";
		case DTK_WEEK:
			return "7 days";
		case DTK_MONTH:
			return "1 month";
		case DTK_QUARTER:
			return "3 months";
		case DTK_YEAR:
			return "1 year";
		default:
			return NULL;
	}
}

static Expr *
unwrap_trunc(const Parsed *parsed, const FuncExpr *call, Zone zone, Range *range)
{
	const char *given = unit_name(parsed, call, range);
	int unit = unit_of(given);
	const char *length = unit_length(unit);
	const char *name = quote_literal_cstr(given);
	bool zoned = call->funcresulttype == TIMESTAMPTZOID;
	bool has_days = unit != DTK_SECOND && unit != DTK_MINUTE && unit != DTK_HOUR;

	if (length == NULL)
		return NULL;
	if (!zoned)
		make_local(range);
	range_cast(range, call->funcresulttype);

	/* Below a day the server keeps the instant's own offset. */
	if (zoned && !has_days)
	{
		widen(range, NULL, length);
		return lsecond(call->args);
	}

	const char *low = bound_operand(&range->low);
	const char *high = bound_operand(&range->high);
	const char *steps = "";
	bool roughly = unit != DTK_DAY && unit != DTK_WEEK;
	bool starts_there = !range->low.strict;

	if (range->high.strict)
		high = psprintf("(%s - interval '1 microsecond')", high);
	bound_set(&range->high, range->literal,
			  psprintf("date_trunc(%s, %s) + interval '%s'", name,
					   zoned ? as_local(high, zone) : high, length));

	/* An instant in the first of two midnight hours is truncated to a later one. */
	if (zoned && range->low.strict)
		steps = psprintf(" * (date_trunc(%s, %s%s%s) <= %s)::integer", name, low,
						 zone.sql ? ", " : "", zone.sql ? zone.sql : "", low);
	if (range->low.strict)
		bound_set(&range->low, false,
				  psprintf("date_trunc(%s, %s) + interval '%s'%s", name,
						   zoned ? as_local(low, zone) : low, length, steps));
	else if (zoned)
		bound_set(&range->low, false, psprintf("date_trunc(%s, %s)", name, as_local(low, zone)));
	range->type = TIMESTAMPOID;
	range->exact = false;
	if (zoned)
		local_to_instant(range, zone, roughly);
	if (zoned && roughly && starts_there)
		bound_set(&range->low, false, psprintf("%s - interval '24 hours'", low));
	return lsecond(call->args);
}

/* A date or a time that is made of a number, by SQL around it. */
typedef struct Scale
{
	const char *before;
	const char *after_low;
	const char *after_high;
	const char *least; /* no number beyond these two is given to it */
	const char *most;
	bool falls;
} Scale;

/* A parameter can be far beyond any date, and must then lift its bound and not raise an error. */
static void
scale_bounds(Range *range, Scale scale)
{
	const char *low = bound_operand(&range->low);
	const char *high = bound_operand(&range->high);

	range_loosen(range);
	bound_set(&range->low, false,
			  psprintf("CASE WHEN %s >= %s THEN %sLEAST(%s, %s)%s ELSE '%sinfinity' END", low,
					   scale.least, scale.before, low, scale.most, scale.after_low,
					   scale.falls ? "" : "-"));
	bound_set(&range->high, false,
			  psprintf("CASE WHEN %s <= %s THEN %sGREATEST(%s, %s)%s ELSE '%sinfinity' END", high,
					   scale.most, scale.before, high, scale.least, scale.after_high,
					   scale.falls ? "-" : ""));

	Bound first = range->low;

	range->low = scale.falls ? range->high : first;
	range->high = scale.falls ? first : range->high;
	range->literal = false;
}

static Expr *
unwrap_extract(const Parsed *parsed, const FuncExpr *call, Range *range)
{
	Expr *argument = lsecond(call->args);
	Oid type = exprType((Node *) argument);
	int unit = unit_of(unit_name(parsed, call, range));

	if (unit == DTK_EPOCH && type != DATEOID)
	{
		/* date_part gives a double, which has lost some microseconds. */
		scale_bounds(range, (Scale){"to_timestamp(", " - 1)", " + 1)", "-2e11", "9e12"});
		range->type = TIMESTAMPTZOID;
		if (type == TIMESTAMPOID)
			instant_to_local(range, (Zone){"'UTC'", true});
		return argument;
	}
	if (unit != DTK_YEAR)
		return NULL;
	if (range->literal && range->as_written && range->whole && range->least >= 1)
	{
		bound_set(&range->low, false,
				  psprintf("make_date(%s::integer%s, 1, 1)", bound_operand(&range->low),
						   range->low.strict ? " + 1" : ""));
		bound_set(&range->high, true,
				  psprintf("make_date(%s::integer%s, 1, 1)", bound_operand(&range->high),
						   range->high.strict ? "" : " + 1"));
	}
	else
		scale_bounds(
			range, (Scale){"make_date(", "::integer, 1, 1)", "::integer + 1, 1, 1)", "1", "9998"});
	range->low.compound = range->high.compound = false;
	range->type = DATEOID;
	if (type == TIMESTAMPTZOID)
		local_to_instant(range, (Zone){0}, true);
	return argument;
}

/* False if the argument can differ from row to row. */
static bool
zone_of(const Parsed *parsed, const FuncExpr *call, const FuncCall *raw, int position, Zone *zone)
{
	Term term = {list_nth(call->args, position), list_nth(raw->args, position)};
	const Const *literal = is_value(term.expression) ? literal_of(term.expression) : NULL;
	const char *name =
		literal && literal->consttype == TEXTOID ? TextDatumGetCString(literal->constvalue) : "";

	zone->sql = name[0] != '\0' ? enclosed_text(parsed, term.raw) : term_sql(parsed, term);
	zone->fixed = pg_strcasecmp(name, "UTC") == 0 || pg_strcasecmp(name, "Etc/UTC") == 0;
	return is_value(term.expression);
}

/* A cast between the three types, or AT TIME ZONE. */
static Expr *
unwrap_conversion(Expr *argument, Oid result, Zone zone, Range *range)
{
	Oid type = exprType((Node *) argument);

	if (result == DATEOID)
		return unwrap_date(argument, range);
	if (type == TIMESTAMPTZOID)
		local_to_instant(range, zone, false);
	else if (type == TIMESTAMPOID)
		instant_to_local(range, zone);
	else if (result == TIMESTAMPTZOID)
		range_cast(range, TIMESTAMPTZOID); /* a date is compared with that as its cast is */
	return argument;
}

static Expr *
unwrap_call(const Parsed *parsed, const FuncExpr *call, Range *range)
{
	const char *name = builtin_name((Expr *) call);
	const FuncCall *raw = (FuncCall *) raw_node_of(parsed, call);
	int count = list_length(call->args);
	Zone zone = {0};

	if (count == 0 || !is_time_type(exprType(list_nth(call->args, count > 1))))
		return NULL;
	if (count == 2 && (strcmp(name, "extract") == 0 || strcmp(name, "date_part") == 0))
		return unwrap_extract(parsed, call, range);
	if (!is_time_type(range->type))
		return NULL;
	if (count == 1 && (strcmp(name, "date") == 0 || strcmp(name, "timestamp") == 0 ||
					   strcmp(name, "timestamptz") == 0))
		return unwrap_conversion(linitial(call->args), call->funcresulttype, zone, range);
	if (raw == NULL || count == 1 || list_length(raw->args) != count)
		return NULL;
	if (strcmp(name, "timezone") == 0 && zone_of(parsed, call, raw, 0, &zone))
		return unwrap_conversion(lsecond(call->args), call->funcresulttype, zone, range);
	if (strcmp(name, "date_trunc") == 0 && (count == 2 || zone_of(parsed, call, raw, 2, &zone)))
		return unwrap_trunc(parsed, call, zone, range);
	return NULL;
}

/* A month has 28 to 31 days, and in a time zone a day has not always 24 hours. */
static Expr *
unwrap_interval(const Parsed *parsed, const Operation *sum, Range *range)
{
	bool zoned = exprType((Node *) sum->key) == TIMESTAMPTZOID;
	const Const *literal = literal_of(sum->value.expression);
	const Interval *span = literal ? DatumGetIntervalP(literal->constvalue) : NULL;

	if (!zoned)
		make_local(range);
	range_cast(range, zoned ? TIMESTAMPTZOID : TIMESTAMPOID);
	range_wrap(range, "",
			   psprintf(" %c %s", sum->sign == '+' ? '-' : '+', term_sql(parsed, sum->value)));
	range->literal &= span != NULL && span->month == 0;
	if (span == NULL || (span->month != 0 && (span->day != 0 || span->time != 0)))
		widen(range, "10 days", "10 days");
	else if (span->month != 0)
		widen(range, zoned ? "6 days" : "4 days", zoned ? "6 days" : "4 days");
	else if (zoned && span->day != 0)
		widen(range, "2 days", span->time != 0 ? "2 days" : NULL);
	return sum->key;
}

/*
 * As in "now() - column > interval '1 day'", either way round.  The difference counts
 * every day as 24 hours.
 */
static Expr *
unwrap_age(const Parsed *parsed, const Operation *difference, Range *range)
{
	Oid type = exprType((Node *) difference->key);
	const char *other = term_sql(parsed, difference->value);
	Zone utc = {"'UTC'", true};

	if (type == DATEOID ? range->type != INT4OID
						: range->type != INTERVALOID || !range->literal || !range->as_written ||
							  range->least != 0 || range->most != 0)
		return NULL;
	other = type == TIMESTAMPTZOID ? as_local(other, utc) : other;
	if (type == DATEOID && !range->literal)
		scale_bounds(range, (Scale){psprintf("%s %c ", other, difference->value_first ? '-' : '+'),
									"", "", "-1000000", "1000000", difference->value_first});
	else if (difference->value_first)
		range_flip(range, other);
	else
		range_wrap(range, psprintf("%s + ", other), "");
	range->type = type == DATEOID ? DATEOID : TIMESTAMPOID;
	range->literal = false;
	if (type == TIMESTAMPTZOID)
		local_to_instant(range, utc, false);
	return difference->key;
}

Expr *
unwrap_time(const Parsed *parsed, Expr *expression, Range *range)
{
	Operation sum;

	if (IsA(expression, FuncExpr))
		return unwrap_call(parsed, (FuncExpr *) expression, range);
	if (!operation_of(parsed, expression, &sum) || (sum.sign != '+' && sum.sign != '-') ||
		!is_time_type(exprType((Node *) sum.key)))
		return NULL;

	Oid type = exprType((Node *) sum.value.expression);

	if (type == exprType((Node *) sum.key))
		return unwrap_age(parsed, &sum, range);
	if (!is_time_type(range->type) || (type != INTERVALOID && type != INT4OID))
		return NULL;
	if (type == INTERVALOID)
		return unwrap_interval(parsed, &sum, range);
	make_dates(range, true);
	range_wrap(range, "",
			   psprintf(" %c %s", sum.sign == '+' ? '-' : '+', term_sql(parsed, sum.value)));
	return sum.key;
}
