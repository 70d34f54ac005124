/* Reads names and strings from tokens.  Unlike sqltext/, this folds case as the server does. */
#include "describe/token_list.h"

#include "parser/scansup.h"

TokenList
tokens_of(const char *text)
{
	TokenList list = {text};
	Tokens tokens = {text_span(text), false};

	for (Token token; (token = token_next_code(&tokens)).kind != TOKEN_END;)
		APPEND(list.items, list.count) = token;
	return list;
}

bool
token_is_identifier(const Token *token)
{
	return token->kind == TOKEN_WORD || (token->kind == TOKEN_NAME && !token->unterminated);
}

/* What a quoted name or a string holds; otherwise the token as the server would fold it. */
char *
token_value(const Token *token)
{
	char *text = span_text(token->span);
	size_t length = strlen(text);

	if (token->kind != TOKEN_NAME && token->kind != TOKEN_STRING)
		return downcase_truncate_identifier(text, (int) length, false);
	if (token->unterminated)
		return text;
	if (text[0] == '$')
	{
		size_t tag = strcspn(text + 1, "$") + 2;

		return pnstrdup(text + tag, length - 2 * tag);
	}

	char quote = text[length - 1];
	char *to = text;

	for (const char *from = strchr(text, quote) + 1; from < text + length - 1; from++)
	{
		from += *from == quote;
		*to++ = *from;
	}
	*to = '\0';
	return text;
}

/* The name that a token stands for, or NULL if it is none. */
char *
token_identifier(const Token *token)
{
	return token_is_identifier(token) ? token_value(token) : NULL;
}
