/*
 * Splits SQL into tokens.
 *
 * The server's scanner copies its input, numbers its tokens anew in each
 * release and raises errors and notices.  This one does none of that, and
 * accepts any bytes.
 */
#ifndef IDXADVISE_SQLTEXT_TOKENS_H
#define IDXADVISE_SQLTEXT_TOKENS_H

#include "base/base.h"

typedef struct Span
{
	const char *start;
	const char *end;
} Span;

#define span_length(span) ((int) ((span).end - (span).start))

typedef enum TokenKind
{
	TOKEN_END,
	TOKEN_WORD,
	TOKEN_NAME, /* a quoted identifier */
	TOKEN_STRING,
	TOKEN_NUMBER,
	TOKEN_PARAMETER,
	TOKEN_OPERATOR,
	TOKEN_PUNCTUATION,
	TOKEN_COMMENT
} TokenKind;

typedef struct Token
{
	TokenKind kind;
	Span span;
	bool unterminated;
} Token;

typedef struct Tokens
{
	Span rest;
	bool backslashes; /* escape in plain strings: standard_conforming_strings is off */
} Tokens;

extern Span text_span(const char *text);
extern char *span_text(Span span);
extern Token token_next(Tokens *tokens);
extern Token token_next_code(Tokens *tokens);
extern bool token_is(const Token *token, const char *lower_case);
extern bool token_is_any(const Token *token, const char *const *words);
extern bool token_accept(Tokens *tokens, const char *lower_case);

#endif
