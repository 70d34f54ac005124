/*
 * Adds the schema pg_catalog to the names in a deparsed expression.
 *
 * CREATE INDEX CONCURRENTLY must be a statement by itself, so no SET LOCAL can
 * protect it, and whoever can create objects in a schema on its search path could
 * supply a better match for one of its functions or operators.  The server's
 * deparser qualifies every name but those of pg_catalog, and has no mode for
 * these.  Its output is regular enough to add them afterwards: key words are in
 * upper case, names are in lower case or quoted, and every operator's expression
 * is in parentheses, so that precedence does not matter.
 */
#include "rollout/qualify.h"

#include "catalog/namespace.h"
#include "utils/builtins.h"

#include "sqltext/tokens.h"

#define QUALIFIER "pg_catalog."

/* The token that follows, which is not consumed. */
static Token
peek(Tokens tokens)
{
	return token_next(&tokens);
}

/* Of a collation or an operator class. */
static const char *
qualify_name(const char *name)
{
	Tokens tokens = {text_span(name), false};

	token_next(&tokens);

	Token next = peek(tokens);

	return token_is(&next, ".") ? name : psprintf(QUALIFIER "%s", name);
}

/*
 * Is this a name that the parser would look up on the search path?  The types that the grammar
 * knows, such as integer and double precision, are not looked up and cannot be qualified.
 */
static bool
is_looked_up(const Token *previous, const Token *token, const Token *next)
{
	const char *text = span_text(token->span);
	bool quoted = token->kind == TOKEN_NAME;

	if ((!quoted && token->kind != TOKEN_WORD) || token_is(next, "."))
		return false;
	if (token_is(previous, "collate"))
		return true;
	if (token_is(previous, "::") || token_is(previous, "as") || token_is(previous, "returning"))
		return quoted || (quote_identifier(text) == text && OidIsValid(TypenameGetTypid(text)));
	return token_is(next, "(") &&
		   (quoted || FuncnameGetCandidates(list_make1(makeString(pstrdup(text))), -1, NIL, false,
											false, false, true, &(int){0}) != NULL);
}

/* A constant such as 'english'::regconfig holds a name too.  The tokens are those after it. */
static bool
holds_unqualified_name(const char *literal, Tokens tokens)
{
	Token cast = token_next(&tokens);
	Token type = token_next(&tokens);
	Token after = token_next(&tokens);

	if (!token_is(&cast, "::") || token_is(&after, "[") || isdigit((unsigned char) literal[1]) ||
		!(token_is(&type, "regconfig") || token_is(&type, "regdictionary")))
		return false;
	return qualify_name(literal + 1) != literal + 1;
}

/* An escape string, unlike a plain one, is read alike whatever standard_conforming_strings is. */
static void
put_string(StringInfo sql, const char *literal, Tokens rest)
{
	appendStringInfo(sql, "%s'%s", strchr(literal, '\\') ? "E" : "",
					 holds_unqualified_name(literal, rest) ? QUALIFIER : "");
	for (const char *p = literal + 1; *p != '\0'; p++)
	{
		if (*p == '\\')
			appendStringInfoChar(sql, *p);
		appendStringInfoChar(sql, *p);
	}
}

/* The caller has only pg_catalog on the search path, as the deparser had. */
const char *
qualify_expression(const char *sql)
{
	Tokens tokens = {text_span(sql), false};
	Token previous = {TOKEN_END, {sql, sql}};
	StringInfoData result;

	initStringInfo(&result);
	for (Token token; (token = token_next(&tokens)).kind != TOKEN_END; previous = token)
	{
		const char *text = span_text(token.span);
		Token next = peek(tokens);
		bool qualified = token_is(&previous, ".");

		appendBinaryStringInfo(&result, previous.span.end,
							   (int) (token.span.start - previous.span.end));
		if (token.kind == TOKEN_STRING && text[0] == '\'')
			put_string(&result, text, tokens);
		else if (!qualified && token.kind == TOKEN_OPERATOR && !token_is(&token, "=>"))
			appendStringInfo(&result, "OPERATOR(" QUALIFIER "%s)", text);
		else
			appendStringInfo(&result, "%s%s",
							 !qualified && is_looked_up(&previous, &token, &next) ? QUALIFIER : "",
							 text);
	}
	return result.data;
}

/* Reads on to the next space, comma or closing parenthesis that is outside parentheses. */
static const char *
next_word(Tokens *tokens)
{
	Span word = {tokens->rest.start + strspn(tokens->rest.start, " "), NULL};
	int depth = 0;

	do
	{
		Token token = token_next(tokens);

		Assert(token.kind != TOKEN_END);
		depth += token_is(&token, "(") - token_is(&token, ")");
		word.end = token.span.end;
	} while (*word.end != '\0' && (depth > 0 || strchr(" ,)", *word.end) == NULL));
	return span_text(word);
}

/*
 * For a CREATE INDEX as pg_get_indexdef() prints it, or its part from the keys on.  After a key's
 * expression, what is neither a key word nor a list of options names a collation or a class.
 */
const char *
qualify_definition(const char *definition)
{
	Tokens tokens = {text_span(definition), false};
	StringInfoData sql;
	Token token;

	do
		token = token_next(&tokens);
	while (!token_is(&token, "("));
	initStringInfo(&sql);
	appendBinaryStringInfo(&sql, definition, (int) (token.span.end - definition));
	do
	{
		appendStringInfoString(&sql, qualify_expression(next_word(&tokens)));
		while (*tokens.rest.start == ' ')
		{
			const char *word = next_word(&tokens);
			bool is_name = word[0] != '(' && !isupper((unsigned char) word[0]);

			appendStringInfo(&sql, " %s", is_name ? qualify_name(word) : word);
		}
		token = token_next(&tokens);
		appendStringInfoString(&sql, token_is(&token, ",") ? ", " : ")");
	} while (token_is(&token, ","));

	const char *rest = token.span.end;

	do
		token = token_next(&tokens);
	while (token.kind != TOKEN_END && !token_is(&token, "where"));
	if (token.kind == TOKEN_END)
		return psprintf("%s%s", sql.data, rest);
	return psprintf("%s%.*s%s", sql.data, (int) (token.span.end - rest), rest,
					qualify_expression(token.span.end));
}
