/* Splits SQL into tokens, by the rules of the server's scan.l.  tokens.h says why it is our own. */
#include "sqltext/tokens.h"

#include <string.h>

Span
text_span(const char *text)
{
	return (Span){text, text + strlen(text)};
}

char *
span_text(Span span)
{
	size_t length = (size_t) (span.end - span.start);

	return memcpy(host_alloc(length + 1), span.start, length);
}

static inline bool
is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool
starts_word(char c)
{
	return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || (c & 0x80) != 0;
}

static inline bool
is_operator(char c)
{
	return c != '\0' && strchr("=<>+-*/~!@#%^&|`?", c) != NULL;
}

static inline bool
starts_with(const char *p, const char *end, char first, char second)
{
	return p[0] == first && p + 1 < end && p[1] == second;
}

/* The scan_ functions return the end of the token, or NULL if the text ends inside it. */
static const char *
scan_quoted(const char *p, const char *end, bool backslashes)
{
	char quote = *p;

	for (p++; p < end; p++)
	{
		if ((backslashes && *p == '\\' && p + 1 < end) || starts_with(p, end, quote, quote))
			p++;
		else if (*p == quote)
			return p + 1;
	}
	return NULL;
}

static const char *
scan_line_comment(const char *p, const char *end)
{
	while (p < end && *p != '\n' && *p != '\r')
		p++;
	return p;
}

/* A string on a later line continues an E'...', and its backslashes escape too. */
static const char *
scan_escaped(const char *p, const char *end)
{
	const char *after;

	do
	{
		p = after = scan_quoted(p, end, true);
		while (p != NULL && p < end && (is_space(*p) || starts_with(p, end, '-', '-')))
			p = is_space(*p) ? p + 1 : scan_line_comment(p, end);
	} while (p != NULL && p < end && *p == '\'');
	return after;
}

/* Block comments nest in SQL. */
static const char *
scan_block_comment(const char *p, const char *end)
{
	int depth = 0;

	while (p < end)
	{
		int step = starts_with(p, end, '/', '*') - starts_with(p, end, '*', '/');

		p += step != 0 ? 2 : 1;
		depth += step;
		if (depth == 0)
			return p;
	}
	return NULL;
}

static const char *
scan_number(const char *p, const char *end)
{
	for (p++; p < end; p++)
	{
		bool exponent_sign =
			(*p == '-' || *p == '+') && (p[-1] | 0x20) == 'e' && p + 1 < end && is_digit(p[1]);

		if (!is_digit(*p) && !starts_word(*p) && *p != '.' && !exponent_sign)
			break;
	}
	return p;
}

/* A dollar sign starts a parameter such as $1, or a string such as $tag$...$tag$. */
static const char *
scan_dollar(const char *start, const char *end, TokenKind *kind)
{
	const char *p = start + 1;

	if (p < end && is_digit(*p))
	{
		*kind = TOKEN_PARAMETER;
		while (p < end && is_digit(*p))
			p++;
		return p;
	}
	while (p < end && (starts_word(*p) || is_digit(*p)))
		p++;
	if (p == end || *p != '$')
	{
		*kind = TOKEN_PUNCTUATION;
		return start + 1;
	}

	size_t tag = (size_t) (++p - start);

	*kind = TOKEN_STRING;
	for (; (size_t) (end - p) >= tag; p++)
		if (*p == '$' && memcmp(p, start, tag) == 0)
			return p + tag;
	return NULL;
}

/* A word, or a string or name with a prefix: E'', B'', X'', N'', U&'', U&"". */
static const char *
scan_word(const char *p, const char *end, bool backslashes, TokenKind *kind)
{
	char letter = (char) (*p | 0x20);

	*kind = TOKEN_STRING;
	if (p + 1 < end && p[1] == '\'' && strchr("ebxn", letter) != NULL)
		return letter == 'e' ? scan_escaped(p + 1, end) : scan_quoted(p + 1, end, backslashes);
	if (letter == 'u' && p + 2 < end && p[1] == '&' && (p[2] == '\'' || p[2] == '"'))
	{
		*kind = p[2] == '"' ? TOKEN_NAME : TOKEN_STRING;
		return scan_quoted(p + 2, end, false);
	}
	*kind = TOKEN_WORD;
	while (p < end && (starts_word(*p) || is_digit(*p) || *p == '$'))
		p++;
	return p;
}

/* As in the server, "=-" is two operators: a sign ends only one that SQL does not have. */
static const char *
scan_operator(const char *start, const char *end)
{
	const char *p = start + 1;

	while (p < end && is_operator(*p) && !starts_with(p, end, '-', '-') &&
		   !starts_with(p, end, '/', '*'))
		p++;
	for (const char *c = start; c < p - 1; c++)
		if (strchr("~!@#%^&|`?", *c) != NULL)
			return p;
	while (p - 1 > start && (p[-1] == '-' || p[-1] == '+'))
		p--;
	return p;
}

static const char *
scan_token(const char *p, const char *end, bool backslashes, TokenKind *kind)
{
	if (starts_word(*p))
		return scan_word(p, end, backslashes, kind);
	if (is_digit(*p) || (*p == '.' && p + 1 < end && is_digit(p[1])))
	{
		*kind = TOKEN_NUMBER;
		return scan_number(p, end);
	}
	if (*p == '"' || *p == '\'')
	{
		*kind = *p == '"' ? TOKEN_NAME : TOKEN_STRING;
		return scan_quoted(p, end, backslashes && *p == '\'');
	}
	if (*p == '$')
		return scan_dollar(p, end, kind);

	*kind = TOKEN_COMMENT;
	if (starts_with(p, end, '/', '*'))
		return scan_block_comment(p, end);
	if (starts_with(p, end, '-', '-'))
		return scan_line_comment(p, end);
	if (*p != ',' && *p != '.' && is_operator(*p))
	{
		*kind = TOKEN_OPERATOR;
		return scan_operator(p, end);
	}
	*kind = TOKEN_PUNCTUATION;
	return p + (starts_with(p, end, ':', ':') ? 2 : 1);
}

/* Every token but TOKEN_END takes at least one byte, so a loop over tokens ends. */
Token
token_next(Tokens *tokens)
{
	const char *p = tokens->rest.start;
	const char *end = tokens->rest.end;

	while (p < end && is_space(*p))
		p++;

	Token token = {TOKEN_END, {p, p}, false};

	if (p < end)
	{
		const char *after = scan_token(p, end, tokens->backslashes, &token.kind);

		token.unterminated = after == NULL;
		token.span.end = after ? after : end;
	}
	tokens->rest.start = token.span.end;
	return token;
}

/* The next token that is not a comment. */
Token
token_next_code(Tokens *tokens)
{
	Token token;

	do
		token = token_next(tokens);
	while (token.kind == TOKEN_COMMENT);
	return token;
}

/* Is it this keyword, in any letter case, or this sign? */
bool
token_is(const Token *token, const char *lower_case)
{
	const char *p = token->span.start;

	for (; p < token->span.end; p++, lower_case++)
		if ((*p >= 'A' && *p <= 'Z' ? *p | 0x20 : *p) != *lower_case || *lower_case == '\0')
			return false;
	return *lower_case == '\0';
}

/* The same for a list of them, which ends with NULL. */
bool
token_is_any(const Token *token, const char *const *words)
{
	while (*words != NULL && !token_is(token, *words))
		words++;
	return *words != NULL;
}

/* Moves past the next token that is not a comment, if it is this keyword or sign. */
bool
token_accept(Tokens *tokens, const char *lower_case)
{
	Tokens ahead = *tokens;
	Token token = token_next_code(&ahead);

	if (!token_is(&token, lower_case))
		return false;
	*tokens = ahead;
	return true;
}
