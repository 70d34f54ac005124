/* The tokens of a piece of SQL, and the names and strings that they stand for. */
#ifndef IDXADVISE_DESCRIBE_TOKEN_LIST_H
#define IDXADVISE_DESCRIBE_TOKEN_LIST_H

#include "compat.h"

#include "sqltext/tokens.h"

/* The tokens of a text, without its comments. */
typedef struct TokenList
{
	const char *text;
	int count;
	Token *items;
} TokenList;

extern TokenList tokens_of(const char *text);
extern bool token_is_identifier(const Token *token);
extern char *token_value(const Token *token);
extern char *token_identifier(const Token *token);

#endif
