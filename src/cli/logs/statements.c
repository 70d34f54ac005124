/*
 * Takes logged SQL apart: its statements, their parameters and their values.
 *
 * All of it works on tokens, since the client has no parser.  The private server has the last word
 * on whether a text is a statement.
 */
#include "cli/client.h"

#include "cli/common/json.h"
#include "cli/logs/statements.h"
#include "sqltext/statement_text.h"

/* The most that the protocol allows. */
#define MAX_PARAMETERS PG_UINT16_MAX

/* Takes a statement off the script, and returns it without its semicolon. */
Span
next_statement(Span *script)
{
	Span statement = *script;
	Tokens tokens = {*script};

	script->start = script->end;

	/* Most texts have no semicolon but at their end, and need not be split into tokens. */
	Span trimmed = span_trimmed(statement);

	span_chop(&trimmed, ";");
	if (span_find(trimmed, ";") == NULL)
		return span_trimmed(trimmed);
	for (Token token; (token = token_next(&tokens)).kind != TOKEN_END;)
		if (token_is(&token, ";"))
		{
			statement.end = token.span.start;
			*script = tokens.rest;
			break;
		}
	return span_trimmed(statement);
}

/* Does the statement read or write rows, by itself or inside EXPLAIN, DECLARE and the like? */
bool
is_query(Span sql)
{
	static const char *const verbs[] = {"select", "insert", "update", "delete", "with",
										"merge",  "table",  "(",      NULL};
	static const char *const before_table[] = {"create",    "global",   "local", "temp",
											   "temporary", "unlogged", NULL};
	Tokens tokens = {sql};
	Token token = token_next_code(&tokens);

	/* Of the commands CREATE ... AS, only those for a table or a materialized view run a query. */
	if (token_is(&token, "create"))
	{
		while (token_is_any(&token, before_table))
			token = token_next_code(&tokens);
		if (!token_is(&token, "table") && !token_is(&token, "materialized"))
			return false;
	}
	tokens.rest = statement_unwrap(sql, false);
	token = token_next_code(&tokens);
	return token_is_any(&token, verbs);
}

bool
is_execute(Span sql)
{
	return starts_with_words(statement_unwrap(sql, false), "execute");
}

/* The extension's own id, which a logged text shares with its row of pg_stat_statements. */
int64
statement_id_of(Span sql)
{
	return statement_normalize(statement_unwrap(sql, false), false).statement_id;
}

/*
 * Applies the script's SET and RESET of search_path to the path, which is empty for the default.
 * Returns whether it had any.
 */
bool
follow_search_path(Span script, StringInfo path)
{
	bool changed = false;

	while (!span_is_empty(script))
	{
		Tokens tokens = {next_statement(&script)};
		Token verb = token_next_code(&tokens);
		Token name = token_next_code(&tokens);
		bool sets = token_is(&verb, "set");

		if (sets && token_is(&name, "session"))
			name = token_next_code(&tokens);
		if (!(sets || token_is(&verb, "reset") || token_is(&verb, "discard")) ||
			!(token_is(&name, "search_path") || token_is(&name, "all")))
			continue;
		changed = true;
		resetStringInfo(path);
		token_next_code(&tokens); /* TO or = */

		/* Here a string is one schema's name, as a quoted identifier is in the setting. */
		for (Token token; sets && (token = token_next_code(&tokens)).kind != TOKEN_END &&
						  !token_is(&token, "default");)
			for (const char *p = token.span.start; p < token.span.end; p++)
				appendStringInfoChar(path, *p == '\'' && token.kind == TOKEN_STRING ? '"' : *p);
	}
	return changed;
}

/* The name that follows PREPARE or EXECUTE. */
static Span
prepared_name(Tokens *tokens)
{
	token_next_code(tokens);
	return token_next_code(tokens).span;
}

/* Returns the script's last PREPARE of the name that is executed, or an empty span. */
Span
find_prepare(Span script, Span execute)
{
	Span wanted = prepared_name(&(Tokens){statement_unwrap(execute, false)});
	Span found = text_span("");

	while (!span_is_empty(script))
	{
		Span statement = next_statement(&script);
		Span name = prepared_name(&(Tokens){statement});

		if (starts_with_words(statement, "prepare") && span_length(name) == span_length(wanted) &&
			pg_strncasecmp(name.start, wanted.start, span_length(name)) == 0)
			found = statement;
	}
	return found;
}

/* Returns the buffer's text in scratch memory, and frees the buffer. */
static Span
to_scratch(StringInfo buffer)
{
	Span text = text_span(span_text(buffer_span(buffer)));

	pfree(buffer->data);
	return text;
}

/* Writes the arguments of an EXECUTE as the server logs parameters, unless one is an expression. */
Span
execute_parameters(Span execute)
{
	static const char *const constants[] = {"true", "false", NULL};
	Tokens tokens = {statement_unwrap(execute, false)};
	StringInfoData list;
	Token token;

	initStringInfo(&list);
	prepared_name(&tokens);
	token = token_next_code(&tokens);
	for (int number = 1; token_is(&token, number == 1 ? "(" : ","); number++)
	{
		token = token_next_code(&tokens);

		bool negative = token_is(&token, "-");

		if (negative)
			token = token_next_code(&tokens);

		bool bare = token.kind == TOKEN_NUMBER || token_is_any(&token, constants);

		appendStringInfo(&list, "%s$%d = %s%s%.*s%s", number > 1 ? ", " : "", number,
						 bare ? "'" : "", negative ? "-" : "", span_length(token.span),
						 token.span.start, bare ? "'" : "");
		token = token_next_code(&tokens);
	}
	if (!token_is(&token, ")"))
		resetStringInfo(&list);
	return to_scratch(&list);
}

/* Turns "$1 = 'a', $2 = NULL" into a JSON array.  Returns NULL unless it is just such a list. */
const char *
parameters_as_json(Span logged)
{
	if (span_is_empty(logged))
		return NULL;

	Tokens tokens = {logged};
	StringInfoData json;
	bool whole = false;

	initStringInfo(&json);
	for (int number = 1; number <= MAX_PARAMETERS; number++)
	{
		Token name = token_next(&tokens);
		Token equals = token_next(&tokens);
		Token value = token_next(&tokens);
		Token after = token_next(&tokens);

		if (name.kind != TOKEN_PARAMETER || !token_is(&equals, "=") ||
			span_number((Span){name.span.start + 1, name.span.end}) != number)
			break;
		appendStringInfoString(&json, number == 1 ? "[" : ", ");
		if (token_is(&value, "null"))
			appendStringInfoString(&json, "null");
		else if (span_starts(value.span, "'") && !value.unterminated)
			json_put_string(&json, span_unquoted(value.span));
		else
			break;
		whole = after.kind == TOKEN_END;
		if (!token_is(&after, ","))
			break;
	}
	appendStringInfoChar(&json, ']');

	const char *array = to_scratch(&json).start;

	return whole ? array : NULL;
}

static int
highest_parameter(Span sql)
{
	Tokens tokens = {sql};
	double highest = 0;

	for (Token token; (token = token_next(&tokens)).kind != TOKEN_END;)
		if (token.kind == TOKEN_PARAMETER)
			highest = Max(highest, span_number((Span){token.span.start + 1, token.span.end}));
	return (int) Min(highest, MAX_PARAMETERS);
}

/* Could the token be a whole item of ORDER BY that gives a column's position? */
static bool
is_position(const Token *token, Tokens rest)
{
	static const char *const ends[] = {",", ")", ";", NULL};
	Token next = token_next_code(&rest);

	for (const char *p = token->span.start; p < token->span.end; p++)
		if (*p < '0' || *p > '9')
			return false;
	return next.kind == TOKEN_END || next.kind == TOKEN_WORD || token_is_any(&next, ends);
}

/*
 * Returns the statement as pg_stat_statements would show it, with a parameter for each constant,
 * and without comments.  A number that is syntax stays: ORDER BY 2, or varchar(10).
 */
Span
without_values(Span sql)
{
	static const char *const sized_types[] = {"varchar", "char",  "character",   "varying",
											  "numeric", "bit",   "decimal",     "timestamp",
											  "time",    "float", "timestamptz", NULL};
	static const char *const after_by[] = {"limit", "offset", "having", "union", "select", NULL};
	Tokens tokens = {sql};
	Token last = {TOKEN_END, {sql.start, sql.start}};
	int number = highest_parameter(sql);
	int depth = 0;
	int by_depth = -1; /* of the GROUP BY or ORDER BY that we are in */
	bool in_size = false;
	StringInfoData text;

	initStringInfo(&text);
	for (Token token; (token = token_next_code(&tokens)).kind != TOKEN_END; last = token)
	{
		bool position = depth == by_depth && (token_is(&last, "by") || token_is(&last, ",")) &&
						is_position(&token, tokens);

		if (text.len > 0 && token.span.start > last.span.end)
			appendStringInfoChar(&text, ' ');
		if (token.kind == TOKEN_STRING || (token.kind == TOKEN_NUMBER && !position && !in_size))
			appendStringInfo(
				&text, "%s$%d",
				last.kind == TOKEN_WORD && token.span.start == last.span.end ? " " : "", ++number);
		else
			append_span(&text, token.span);
		depth += token_is(&token, "(") - token_is(&token, ")");
		depth += token_is(&token, "[") - token_is(&token, "]");
		if (token_is(&token, "(") || token_is(&token, ")"))
			in_size = token_is(&token, "(") && token_is_any(&last, sized_types);
		if (token_is(&token, "by"))
			by_depth = depth;
		else if (depth < by_depth || (depth == by_depth && token_is_any(&token, after_by)))
			by_depth = -1;
	}
	return to_scratch(&text);
}
