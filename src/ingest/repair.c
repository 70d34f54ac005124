/*
 * Repairs statement texts.
 *
 * pg_stat_statements writes $n for each constant, even where the grammar allows
 * no parameter, as in "interval $1", and the constant's type is lost.  A statement
 * inside a function names that function's variables.  The server's own parser
 * finds each such place: we analyze the text, and change it where the error points.
 *
 * The caller has become the statement's role, in guarded work.
 */
#include "ingest/repair.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_proc.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "describe/token_list.h"
#include "guard/guard.h"
#include "hypothetical/replan.h"

/* Of one statement.  A repair takes one analysis, or a few if a type must be found. */
#define MAX_ANALYSES 300

/* The parameters nearest to an error whose types are put in doubt. */
#define SUSPECTS 12

/* Likeliest first, for a constant whose type the parser could not work out. */
static const char *const usual_types[] = {"int4", "interval", "text", "numeric", "timestamptz"};

/* What the parser made of a text. */
typedef struct Analysis
{
	const char *text;
	const ErrorData *error;
	int at; /* the offset in bytes that the error points to, or -1 */
} Analysis;

/* 0 if the token is no parameter, or its number is beyond any that a statement can have. */
static int
parameter_number(const Token *token)
{
	long number = token->kind == TOKEN_PARAMETER ? strtol(token->span.start + 1, NULL, 10) : 0;

	return number <= PG_UINT16_MAX ? (int) number : 0;
}

static bool
has_at(const TokenList *list, int place, const char *word)
{
	return place >= 0 && place < list->count && token_is(&list->items[place], word);
}

static char *
text_between(const TokenList *list, int first, int last)
{
	return span_text((Span){list->items[first].span.start, list->items[last].span.end});
}

/* The text with something else for the tokens from first to last. */
static const char *
replaced(const TokenList *list, int first, int last, const char *replacement)
{
	return psprintf("%s%s%s", span_text((Span){list->text, list->items[first].span.start}),
					replacement, list->items[last].span.end);
}

static int
last_parameter(const TokenList *list)
{
	int last = 0;

	for (int t = 0; t < list->count; t++)
		last = Max(last, parameter_number(&list->items[t]));
	return last;
}

/*
 * Puts literals[n - 1] for $n wherever it is not NULL.  The parameters that stay
 * are numbered anew, since the server refuses a gap among them.
 */
const char *
fill_parameters(const char *text, int count, const char *const *literals)
{
	TokenList list = tokens_of(text);
	int *numbers = NEW_ARRAY(int, last_parameter(&list) + 1);
	int used = 0;
	StringInfoData filled;

	initStringInfo(&filled);
	for (const Token *token = list.items; token < list.items + list.count; token++)
	{
		int number = parameter_number(token);

		if (number == 0)
			continue;
		appendBinaryStringInfo(&filled, text, (int) (token->span.start - text));
		text = token->span.end;
		if (literals != NULL && number <= count && literals[number - 1] != NULL)
			appendStringInfoString(&filled, literals[number - 1]);
		else
		{
			if (numbers[number] == 0)
				numbers[number] = ++used;
			appendStringInfo(&filled, "$%d", numbers[number]);
		}
	}
	appendStringInfoString(&filled, text);
	return filled.data;
}

/*
 * The query of a statement that may be a PREPARE, with the types that this gave its
 * parameters written in as casts.  They can decide which operator is meant.
 */
const char *
with_declared_types(const char *statement, const char *query)
{
	TokenList list = tokens_of(statement);
	TokenList inner = tokens_of(query);
	int count = last_parameter(&inner);
	const char **casts = NEW_ARRAY(const char *, count);

	if (!has_at(&list, 0, "prepare") || !has_at(&list, 2, "("))
		return query;
	for (int n = 0; n < count; n++)
		casts[n] = psprintf("$%d", n + 1);
	for (int t = 3, first = 3, depth = 1, n = 0; t < list.count && depth > 0 && n < count; t++)
	{
		depth += has_at(&list, t, "(") - has_at(&list, t, ")");
		if (t > first && (depth == 0 || (depth == 1 && has_at(&list, t, ","))))
		{
			casts[n] = psprintf("(%s::%s)", casts[n], text_between(&list, first, t - 1));
			first = t + 1;
			n++;
		}
	}
	return fill_parameters(query, count, casts);
}

static void
analyze_text(void *text)
{
	example_analyze(&(Statement){.query = text}, &(Example){0});
}

static Analysis
analyze(const char *text, int *analyses)
{
	Analysis analysis = {text, guard_try_and_undo(analyze_text, (char *) text), -1};

	(*analyses)++;
	if (analysis.error != NULL && analysis.error->cursorpos > 0)
		analysis.at = pg_mbcharcliplen(text, (int) strlen(text), analysis.error->cursorpos - 1);
	return analysis;
}

/* The place of the token that an error points to, or -1. */
static int
token_at(const TokenList *list, int offset)
{
	for (int t = 0; offset >= 0 && t < list->count; t++)
		if (list->items[t].span.end > list->text + offset)
			return t;
	return -1;
}

/* Where the name of a type starts, if it ends at the given place. */
static int
type_start(const TokenList *list, int last)
{
	if (has_at(list, last, "zone") && last >= 3)
		last -= 3; /* WITH TIME ZONE */
	if (has_at(list, last, ")") && has_at(list, last - 2, "(") && last >= 3)
		last -= 3; /* a precision */
	if (has_at(list, last, "precision") || has_at(list, last, "varying"))
		last--;
	return Max(has_at(list, last - 1, ".") ? last - 2 : last, 0);
}

/* A parameter stands where the grammar wants a literal. */
static const char *
repair_syntax(const TokenList *list, int place)
{
	static const char *const units[] = {"year", "month", "day", "hour", "minute", "second", "to"};

	if (place < 1 || parameter_number(&list->items[place]) == 0)
		return NULL;

	const char *parameter = text_between(list, place, place);

	if (has_at(list, place - 2, "extract") && has_at(list, place + 1, "from"))
		return replaced(list, place - 2, place + 1, psprintf("date_part(%s,", parameter));

	int first = type_start(list, place - 1);
	int last = place;

	if (token_identifier(&list->items[first]) == NULL)
		return NULL;
	for (size_t u = 0; has_at(list, first, "interval") && u < lengthof(units);)
		if (has_at(list, last + 1, units[u++]))
		{
			last++;
			u = 0;
		}
	return replaced(list, first, last,
					psprintf("(%s::%s)", parameter, text_between(list, first, place - 1)));
}

/* Does the body of any user's function have this word? */
static bool
is_in_a_function(const char *name)
{
	Relation functions = table_open(ProcedureRelationId, AccessShareLock);
	ScanKeyData key;
	bool found = false;

	ScanKeyInit(&key, Anum_pg_proc_oid, BTGreaterEqualStrategyNumber, F_OIDGE,
				ObjectIdGetDatum(FirstNormalObjectId));

	SysScanDesc scan = systable_beginscan(functions, ProcedureOidIndexId, true, NULL, 1, &key);

	for (HeapTuple row; !found && (row = systable_getnext(scan)) != NULL;)
	{
		bool isnull;
		Datum body = heap_getattr(row, Anum_pg_proc_prosrc, RelationGetDescr(functions), &isnull);
		Tokens tokens = {text_span(TextDatumGetCString(body)), false};

		for (Token token; !found && (token = token_next_code(&tokens)).kind != TOKEN_END;)
			found = token_is(&token, name);
	}
	systable_endscan(scan);
	table_close(functions, AccessShareLock);
	return found;
}

/* An unknown name becomes a parameter, if it can be a variable or a field of one. */
static const char *
repair_variable(const TokenList *list, int place, int code, bool has_variables)
{
	bool qualified = has_at(list, place + 1, ".") && place + 2 < list->count;
	const char *name = place >= 0 ? token_identifier(&list->items[place]) : NULL;

	if (name == NULL || qualified != (code == ERRCODE_UNDEFINED_TABLE) ||
		!(has_variables || is_in_a_function(name)))
		return NULL;
	return replaced(list, place, qualified ? place + 2 : place,
					psprintf("$%d", last_parameter(list) + 1));
}

static bool
same_token(const Token *a, const Token *b)
{
	size_t length = a->span.end - a->span.start;

	return b->span.end - b->span.start == length &&
		   memcmp(a->span.start, b->span.start, length) == 0;
}

/*
 * An expression that stands in both the select list and GROUP BY is normalized only
 * once.  Its other copy shows the constant, between the same tokens.
 */
static const char *
repair_grouping(const TokenList *list)
{
	const Token *items = list->items;

	for (int p = 2; p + 1 < list->count; p++)
		for (int c = 2; items[p].kind == TOKEN_PARAMETER && c + 1 < list->count; c++)
			if ((items[c].kind == TOKEN_STRING || items[c].kind == TOKEN_NUMBER) &&
				same_token(&items[c - 1], &items[p - 1]) &&
				same_token(&items[c - 2], &items[p - 2]))
				return fill_parameters(replaced(list, p, p, text_between(list, c, c)), 0, NULL);
	return NULL;
}

static bool
is_about_types(const ErrorData *error)
{
	switch (error->sqlerrcode)
	{
		case ERRCODE_UNDEFINED_FUNCTION:
		case ERRCODE_AMBIGUOUS_FUNCTION:
		case ERRCODE_DATATYPE_MISMATCH:
		case ERRCODE_CANNOT_COERCE:
		case ERRCODE_INDETERMINATE_DATATYPE:
		case ERRCODE_AMBIGUOUS_PARAMETER:
			return true;
		default:
			return false;
	}
}

static bool
is_untyped_parameter(const TokenList *list, int place)
{
	return place >= 0 && place < list->count && list->items[place].kind == TOKEN_PARAMETER &&
		   !(place + 1 < list->count && *list->items[place + 1].span.start == ':');
}

/* The places of the parameters that an error about types may be due to, likeliest first. */
static List *
suspects_of(const TokenList *list, const Analysis *analysis)
{
	const char *named = strchr(analysis->error->message, '$');
	int place = token_at(list, analysis->at);
	List *suspects = NIL;

	for (int t = 0; named != NULL && t < list->count; t++)
		if (is_untyped_parameter(list, t) &&
			parameter_number(&list->items[t]) == strtol(named + 1, NULL, 10))
			return list_make1_int(t);
	for (int far = 0; far < list->count && list_length(suspects) < SUSPECTS; far++)
	{
		if (is_untyped_parameter(list, place + far))
			suspects = lappend_int(suspects, place + far);
		if (far > 0 && is_untyped_parameter(list, place - far))
			suspects = lappend_int(suspects, place - far);
	}
	return suspects;
}

/* Gives one parameter a type, with which the parser gets past both it and the error. */
static Analysis
repair_type(const TokenList *list, const Analysis *analysis, int *analyses)
{
	foreach_int (place, suspects_of(list, analysis))
		for (size_t t = 0; t < lengthof(usual_types); t++)
		{
			const char *cast = psprintf("%s::%s", text_between(list, place, place), usual_types[t]);
			Analysis next = analyze(replaced(list, place, place, cast), analyses);
			int start = (int) (list->items[place].span.start - list->text);
			int growth = (int) (strlen(next.text) - strlen(list->text));

			/* An error without a position comes after the whole text has been analyzed. */
			if (next.at < 0 || next.at - growth > Max(analysis->at, start))
				return next;
		}
	return (Analysis){NULL};
}

/* The variables of a function or a DO block take up the numbers that are left out. */
static bool
skips_a_number(const TokenList *list)
{
	Bitmapset *numbers = bms_make_singleton(0);

	for (int t = 0; t < list->count; t++)
		numbers = bms_add_member(numbers, parameter_number(&list->items[t]));
	return bms_num_members(numbers) <= last_parameter(list);
}

/*
 * Returns a text that the server can analyze, or raises the error that stands in the way.
 * The parameters keep their numbers if their values are known.
 */
const char *
repair_text(const char *text, bool has_values)
{
	TokenList original = tokens_of(text);
	bool has_variables = skips_a_number(&original);
	int analyses = 0;
	Analysis analysis = analyze(has_values ? text : fill_parameters(text, 0, NULL), &analyses);

	while (analysis.error != NULL)
	{
		TokenList list = tokens_of(analysis.text);
		int place = token_at(&list, analysis.at);
		int code = analysis.error->sqlerrcode;
		const char *changed = NULL;
		Analysis next = {NULL};

		if (code == ERRCODE_SYNTAX_ERROR)
			changed = repair_syntax(&list, place);
		else if (code == ERRCODE_UNDEFINED_COLUMN || code == ERRCODE_UNDEFINED_TABLE)
			changed = repair_variable(&list, place, code, has_variables);
		else if (code == ERRCODE_GROUPING_ERROR || code == ERRCODE_INVALID_COLUMN_REFERENCE)
			changed = repair_grouping(&list);
		else if (is_about_types(analysis.error))
			next = repair_type(&list, &analysis, &analyses);
		if (changed != NULL)
			next = analyze(changed, &analyses);
		if (next.text == NULL || analyses > MAX_ANALYSES)
			ReThrowError((ErrorData *) analysis.error);
		analysis = next;
	}
	return analysis.text;
}
