/* Checks and rewrites of SQL that need only its tokens. */
#include "sqltext/sql_text.h"

#include <stdio.h>
#include <string.h>

/* An identifier, or several joined by dots. */
bool
sql_is_name(const char *sql)
{
	Tokens tokens = {text_span(sql), false};
	Token token;

	do
	{
		token = token_next(&tokens);
		if ((token.kind != TOKEN_WORD && token.kind != TOKEN_NAME) || token.unterminated)
			return false;
		token = token_next(&tokens);
	} while (token_is(&token, "."));
	return token.kind == TOKEN_END;
}

/*
 * Is the text safe to put between parentheses?  It must not be able to close them,
 * hide the closing one, end the statement, or start a command of psql.
 */
bool
sql_is_enclosable(const char *sql)
{
	Tokens tokens = {text_span(sql), false};
	int depth = 0;

	for (Token token; (token = token_next(&tokens)).kind != TOKEN_END;)
	{
		depth += token_is(&token, "(") - token_is(&token, ")");
		if (depth < 0 || token.unterminated || token.kind == TOKEN_COMMENT ||
			token_is(&token, ";") || token_is(&token, "\\"))
			return false;
	}
	return depth == 0;
}

/* The code of the control character at p, or -1.  U+0080 to U+009F are found in UTF-8. */
static int
control_at(const char *p)
{
	const unsigned char *bytes = (const unsigned char *) p;

	if (bytes[0] == 0xc2 && bytes[1] >= 0x80 && bytes[1] <= 0x9f)
		return bytes[1];
	return bytes[0] < ' ' || bytes[0] == 0x7f ? bytes[0] : -1;
}

static bool
has_control(Span span)
{
	for (const char *p = span.start; p < span.end; p++)
		if (control_at(p) >= 0)
			return true;
	return false;
}

/* The longest escape, \u000A, and its share of a prefix. */
#define MAX_GROWTH 8

/* Writes a string or a quoted name in the form that has escapes: E'...' or U&"...". */
static char *
put_escaped(char *to, const Token *token)
{
	char first = *token->span.start;
	bool plain = first == '"' || first == '\'';
	bool name = token->kind == TOKEN_NAME;

	if (plain)
		to = stpcpy(to, name ? "U&" : "E");
	for (const char *p = token->span.start; p < token->span.end; p++)
	{
		int control = control_at(p);

		if (control >= 0)
			to += snprintf(to, MAX_GROWTH, name ? "\\%04X" : "\\u%04X", (unsigned) control);
		else
			*to++ = *p;
		p += control >= 0x80;
		if (*p == '\\' && plain)
			*to++ = '\\';
	}
	return to;
}

/* SQL that the server printed, meaning the same with no control character in it. */
const char *
sql_on_one_line(const char *sql)
{
	Tokens tokens = {text_span(sql), false};

	if (!has_control(tokens.rest))
		return sql;

	char *line = host_alloc(MAX_GROWTH * strlen(sql) + 1);
	char *to = line;
	const char *last_end = sql;

	for (Token token; (token = token_next_code(&tokens)).kind != TOKEN_END;)
	{
		if (token.span.start > last_end && to > line)
			*to++ = ' ';
		if (has_control(token.span))
			to = put_escaped(to, &token);
		else
			to = stpncpy(to, token.span.start, (size_t) (token.span.end - token.span.start));
		last_end = token.span.end;
	}
	return line;
}
