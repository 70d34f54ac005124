/*
 * Takes apart a CREATE INDEX as the extension prints it.
 *
 * What has no place in an IndexForm is refused, and the format then runs the SQL as it is.
 */
#include "cli/client.h"

#include "cli/common/spans.h"
#include "cli/migration/index_form.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* NULL if the next token is no name, or one with other characters. */
static const char *
take_name(Tokens *tokens)
{
	Token token = token_next_code(tokens);

	if (token.kind == TOKEN_NAME && span_skip(&token.span, "\""))
		span_chop(&token.span, "\"");

	const char *name = span_text(token.span);

	return (token.kind == TOKEN_WORD || token.kind == TOKEN_NAME) &&
				   name[strspn(name, NAME_CHARACTERS)] == '\0'
			   ? name
			   : NULL;
}

/* A migration for tenants names no schema. */
static bool
take_table(Tokens *tokens, IndexForm *form)
{
	form->table = take_name(tokens);
	if (form->table != NULL && token_accept(tokens, "."))
	{
		form->schema = form->table;
		form->table = take_name(tokens);
	}
	return form->table != NULL;
}

/* Takes the text before the next comma or closing parenthesis of this level. */
static Span
take_item(Tokens *tokens)
{
	const char *start = tokens->rest.start;

	for (int depth = 0;;)
	{
		Tokens ahead = *tokens;
		Token token = token_next_code(&ahead);

		if (token.kind == TOKEN_END ||
			(depth == 0 && (token_is(&token, ",") || token_is(&token, ")"))))
			return span_trimmed((Span){start, tokens->rest.start});
		depth += token_is(&token, "(") - token_is(&token, ")");
		*tokens = ahead;
	}
}

static KeyForm
key_form(Span sql)
{
	KeyForm key = {span_text(sql), .descending = span_chop(&sql, " DESC")};
	Tokens tokens = {sql};
	const char *column = take_name(&tokens);
	Span opclass = span_trimmed(tokens.rest);

	if (!span_is_empty(opclass))
		key.opclass = span_text(opclass);

	/* A call, a collation and NULLS FIRST all have other characters. */
	if (key.opclass == NULL || key.opclass[strspn(key.opclass, NAME_CHARACTERS ".")] == '\0')
		key.column = column;
	return key;
}

/* False for any other statement too. */
bool
index_form_read(const char *sql, IndexForm *form)
{
	Tokens tokens = {text_span(sql)};

	*form = (IndexForm){0};
	if (!token_accept(&tokens, "create") || !token_accept(&tokens, "index"))
		return false;
	token_accept(&tokens, "concurrently");
	(void) (token_accept(&tokens, "if") && token_accept(&tokens, "not") &&
			token_accept(&tokens, "exists"));
	if ((form->name = take_name(&tokens)) == NULL || !token_accept(&tokens, "on") ||
		!take_table(&tokens, form) ||
		(token_accept(&tokens, "using") && (form->method = take_name(&tokens)) == NULL) ||
		!token_accept(&tokens, "("))
		return false;
	if (form->method != NULL && strcmp(form->method, "btree") == 0)
		form->method = NULL;

	const char *keys = tokens.rest.start;

	do
		form->keys[form->nkeys++] = key_form(take_item(&tokens));
	while (form->nkeys < INDEX_MAX_KEYS && token_accept(&tokens, ","));
	form->keys_sql = span_text((Span){keys, tokens.rest.start});
	if (!token_accept(&tokens, ")"))
		return false;
	if (token_accept(&tokens, "include"))
		while (!token_accept(&tokens, ")"))
		{
			token_next_code(&tokens); /* the parenthesis or a comma */

			const char *column = take_name(&tokens);

			if (column == NULL)
				return false;
			words_add(&form->included, column);
		}
	if (token_accept(&tokens, "where"))
		form->predicate = span_text(span_trimmed(tokens.rest));
	return form->predicate != NULL || token_next_code(&tokens).kind == TOKEN_END;
}
