/*
 * Shortens a statement to the parts that tell it from others.
 *
 * An ORM spells out every column and every parameter, so that its statements all begin alike
 * and their conditions come last.  A long list keeps its first item, and the rest becomes "...".
 */
#include "sqltext/excerpt.h"

#include <string.h>

#include "sqltext/tokens.h"

#define GAP ", ..."

/* Lists that lie deeper are not looked at, which bounds how often the text is read. */
#define MAX_FOLDS 16

/* A list is folded if that takes out more than this many bytes. */
#define LONG_COLUMN_LIST 40
#define LONG_VALUE_LIST 16

static int
depth_change(const Token *token)
{
	return (token_is(token, "(") || token_is(token, "[")) -
		   (token_is(token, ")") || token_is(token, "]"));
}

/* Does the token end a select list, if it stands outside all of that list's brackets? */
static bool
ends_columns(const Token *token, const Token *previous)
{
	static const char *const words[] = {"from",  "into",      "where",  "group", "order", "limit",
										"union", "intersect", "except", "on",    ";",     NULL};

	/* Any word can name a column, and FROM is also a part of IS DISTINCT FROM. */
	return token_is_any(token, words) && !token_is(previous, ".") && !token_is(previous, "as") &&
		   !token_is(previous, "distinct") && !token_is(previous, "within");
}

/* Returns what follows the first item of the select list that comes next. */
static Span
later_columns(Tokens tokens, Token previous)
{
	Span later = {0};
	int depth = 0;

	for (Token token; (token = token_next_code(&tokens)).kind != TOKEN_END; previous = token)
	{
		depth += depth_change(&token);
		if (depth < 0 || (depth == 0 && ends_columns(&token, &previous)))
			break;
		if (depth == 0 && later.start == NULL && token_is(&token, ","))
			later.start = token.span.start;
		later.end = token.span.end;
	}
	return later;
}

/* Returns what follows the first item of a list of values or of rows, and nothing for others. */
static Span
later_values(Tokens tokens, Token previous)
{
	Span later = {0};
	bool in_cast = false;
	int depth = 0;

	for (Token token; (token = token_next_code(&tokens)).kind != TOKEN_END; previous = token)
	{
		bool is_name = token.kind == TOKEN_WORD || token.kind == TOKEN_NAME;

		depth += depth_change(&token);
		if (depth < 0)
			break;

		/* Any other name follows the last row of a VALUES, or shows that these are no values. */
		if (is_name && !in_cast && !token_is(&token, "null") && !token_is(&token, "default") &&
			!token_is(&token, "true") && !token_is(&token, "false"))
			return depth == 0 && token_is(&previous, ")") ? later : (Span){0};
		in_cast = *token.span.start == ':' || (in_cast && is_name);
		if (depth == 0 && later.start == NULL && token_is(&token, ","))
			later.start = token.span.start;
		later.end = token.span.end;
	}
	return later;
}

/* Returns what can be left out of the list that the token opens, if it opens one. */
static Span
foldable_after(const Token *token, Tokens tokens)
{
	bool columns = token_is(token, "select") || token_is(token, "returning");
	Span later = columns ? later_columns(tokens, *token)
				 : depth_change(token) > 0 || token_is(token, "values")
					 ? later_values(tokens, *token)
					 : (Span){0};

	if (later.start == NULL ||
		later.end - later.start <= (columns ? LONG_COLUMN_LIST : LONG_VALUE_LIST))
		return (Span){0};
	return later;
}

/* The result is never longer than the text. */
const char *
statement_excerpt(const char *text)
{
	char *excerpt = host_alloc(strlen(text) + 1);
	char *to = excerpt;
	Tokens tokens = {text_span(text), false};
	Span folds[MAX_FOLDS]; /* a stack, since the first item of a list can hold another list */
	int nfolds = 0;
	int depth = 0;

	for (Token token; (token = token_next_code(&tokens)).kind != TOKEN_END;)
	{
		Span fold =
			depth < MAX_FOLDS && nfolds < MAX_FOLDS ? foldable_after(&token, tokens) : (Span){0};

		depth += depth_change(&token);
		if (fold.start != NULL)
			folds[nfolds++] = fold;
		else if (nfolds > 0 && token.span.start == folds[nfolds - 1].start)
		{
			to = stpcpy(stpncpy(to, text, (size_t) (token.span.start - text)), GAP);
			text = tokens.rest.start = folds[--nfolds].end;
		}
	}
	stpcpy(to, text);
	return excerpt;
}
