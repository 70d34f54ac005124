/*
 * Finds a statement in the text that a client sent, and gives it an identity.
 *
 * The identity is a hash of the normalized text.  The server's query id hashes
 * OIDs, so it differs between a database and its restored copy, and evidence must
 * move between those.  The normal form is part of the evidence format: a change to
 * it would give stored statements new ids.
 */
#include "sqltext/statement_text.h"

#include <string.h>

#define MAX_LIST_DEPTH 32 /* deeper lists are not collapsed */
#define FIRST_OUTPUT_BYTES 256
#define FNV_BASIS UINT64_C(0xcbf29ce484222325)

/* The last two items of a list, as offsets into the output. */
typedef struct ListItems
{
	size_t previous;
	size_t current;
} ListItems;

/* The normalized text while it is written. */
typedef struct Output
{
	char *text;
	size_t length;
	size_t size;
	bool glued; /* no space before the next token */
	int depth;
	ListItems lists[MAX_LIST_DEPTH];
} Output;

/* Drops the list's last item if it is a value, or a row of them, just like the one before. */
static void
collapse(Output *out)
{
	if (out->depth >= MAX_LIST_DEPTH)
		return;

	ListItems *list = &out->lists[out->depth];

	if (list->current == list->previous || out->length <= list->current)
		return;

	const char *item = out->text + list->current;
	size_t length = out->length - list->current;
	size_t separator = list->current - strlen(", ");

	if ((item[0] == '?' || (item[0] == '(' && memchr(item, '?', length) != NULL)) &&
		separator >= list->previous + length &&
		memcmp(out->text + separator - length, item, length) == 0)
	{
		out->length = separator;
		list->current = list->previous;
	}
}

/* Appends a token, in lower case if "fold" is set. */
static void
put(Output *out, Span span, bool fold)
{
	size_t needed = out->length + strlen(" ") + (size_t) (span.end - span.start) + 1;

	if (needed > out->size)
		out->text = memcpy(host_alloc(out->size = 2 * needed), out->text, out->length);

	char *to = out->text + out->length;

	if (!out->glued)
		*to++ = ' ';
	for (const char *p = span.start; p < span.end; p++)
		*to++ = (char) (fold && *p >= 'A' && *p <= 'Z' ? *p | 0x20 : *p);
	out->length = (size_t) (to - out->text);
	out->glued = false;
}

/* Appends a bracket or a separator, and tracks where the items of each open list start. */
static void
put_punctuation(Output *out, Span span)
{
	char sign = *span.start;
	bool opens = sign == '(' || sign == '[';
	bool closes = sign == ')' || sign == ']';

	if (closes || sign == ',')
		collapse(out);
	out->glued |= sign != '(';
	put(out, span, false);
	out->glued = opens || sign == '.' || sign == ':';
	out->depth += opens - (closes && out->depth > 0);
	if (out->depth >= MAX_LIST_DEPTH)
		return;

	ListItems *list = &out->lists[out->depth];

	if (opens)
		*list = (ListItems){out->length, out->length};
	else if (sign == ',')
		*list = (ListItems){list->current, out->length + 1};
}

/* After these a minus is a number's sign. */
static bool
expects_value(const Token *token)
{
	static const char *const words[] = {"and",  "or",    "between", "select", "when", "then",
										"else", "limit", "offset",  "not",    NULL};

	if (token->kind == TOKEN_PUNCTUATION)
		return *token->span.start != ')' && *token->span.start != ']';
	return token->kind == TOKEN_OPERATOR || token_is_any(token, words);
}

/* This runs for every word of a statement, so the first letter is tested before the call. */
static bool
is_value(const Token *token)
{
	if (token->kind == TOKEN_WORD)
		return ((*token->span.start | 0x20) == 't' && token_is(token, "true")) ||
			   ((*token->span.start | 0x20) == 'f' && token_is(token, "false"));
	return token->kind == TOKEN_STRING || token->kind == TOKEN_NUMBER ||
		   token->kind == TOKEN_PARAMETER;
}

/* One step of FNV-1a. */
static uint64_t
fnv_add(uint64_t hash, char byte)
{
	return (hash ^ (unsigned char) byte) * UINT64_C(0x100000001b3);
}

/*
 * A hash of a text's tokens.  Two texts of one statement differ in it if
 * they have other constants, but not for their comments, spacing or letter case.
 */
uint64_t
text_values_hash(Span text)
{
	Tokens tokens = {text, false};
	uint64_t hash = FNV_BASIS;

	for (Token token; (token = token_next_code(&tokens)).kind != TOKEN_END;)
		for (const char *p = token.span.start; p < token.span.end; p++)
			hash = fnv_add(hash, (char) (token.kind == TOKEN_WORD ? *p | 0x20 : *p));
	return hash;
}

/* The best bits of a product are its highest. */
static int64_t
hash_text(const char *text, size_t length)
{
	uint64_t hash = FNV_BASIS;

	for (size_t i = 0; i < length; i++)
		hash = fnv_add(hash, text[i]);
	hash = (hash ^ (hash >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
	return (int64_t) (hash >> (64 - ID_BITS));
}

/*
 * Statements that differ only in values, in the length of a list of values, in
 * comments, spacing or letter case get the same text.  The memory goes by the size of
 * that text, since one value in the input can have a gigabyte.
 */
Normalized
statement_normalize(Span text, bool backslashes)
{
	static const char mark[] = "?";
	Normalized result = {0};
	Tokens tokens = {text, backslashes};
	Token last = {TOKEN_OPERATOR, {mark, mark}, false};
	Output out;

	out.text = host_alloc(out.size = FIRST_OUTPUT_BYTES);
	out.length = 0;
	out.glued = true;
	out.depth = 0;
	out.lists[0] = (ListItems){0, 0};
	for (Token token; (token = token_next(&tokens)).kind != TOKEN_END;)
	{
		char first = *token.span.start;

		if (token.kind == TOKEN_COMMENT)
		{
			if (result.comment.start == NULL)
				result.comment = token.span;
			continue;
		}
		if (first == '-' && token_is(&token, "-") && expects_value(&last))
		{
			Tokens ahead = tokens;

			if (token_next(&ahead).kind == TOKEN_NUMBER)
				continue;
		}
		if (is_value(&token))
			put(&out, (Span){mark, mark + 1}, false);
		else if (token.kind != TOKEN_PUNCTUATION)
		{
			/* A keyword ends a list of rows: VALUES (1), (2) RETURNING ... */
			if (token.kind == TOKEN_WORD && *last.span.start == ')')
				collapse(&out);
			put(&out, token.span, token.kind == TOKEN_WORD);
		}
		else if (first != ';')
			put_punctuation(&out, token.span);
		last = token;
	}
	collapse(&out);
	out.text[out.length] = '\0';
	result.text = out.text;
	result.statement_id = hash_text(out.text, out.length);
	return result;
}

static bool
is_name(const Token *token, const char *name)
{
	const char *p = token->span.start;

	if (token->kind != TOKEN_NAME)
		return token->kind == TOKEN_WORD && token_is(token, name);
	if (*p++ != '"' || token->unterminated)
		return false;
	while (p < token->span.end - 1 && *p == *name)
		p += *name++ == '"' ? 2 : 1;
	return p == token->span.end - 1 && *name == '\0';
}

/* A copy in which nothing is qualified with the schema; the text itself if nothing was. */
Span
statement_without_schema(Span text, const char *schema, bool backslashes)
{
	Tokens tokens = {text, backslashes};
	const char *copied = text.start;
	char *copy = NULL;
	size_t length = 0;

	for (Token token; (token = token_next(&tokens)).kind != TOKEN_END;)
		if (tokens.rest.start < text.end && *tokens.rest.start == '.' && is_name(&token, schema))
		{
			if (copy == NULL)
				copy = host_alloc((size_t) (text.end - text.start));
			memcpy(copy + length, copied, (size_t) (token.span.start - copied));
			length += (size_t) (token.span.start - copied);
			copied = ++tokens.rest.start;
		}
	if (copy == NULL)
		return text;
	memcpy(copy + length, copied, (size_t) (text.end - copied));
	return (Span){copy, copy + length + (text.end - copied)};
}

/* Moves past a keyword or sign that stands outside all parentheses. */
static bool
skip_past(Tokens *tokens, const char *word)
{
	int depth = 0;

	for (Token token; (token = token_next_code(tokens)).kind != TOKEN_END;)
	{
		if (depth == 0 && token_is(&token, word))
			return true;
		depth += token_is(&token, "(") - token_is(&token, ")");
	}
	return false;
}

/* A parenthesis after EXPLAIN opens either its options or the query itself. */
static void
skip_explain_options(Tokens *tokens)
{
	for (;;)
	{
		Tokens ahead = *tokens;
		Token token = token_next_code(&ahead);

		if (token_is(&token, "("))
		{
			Token inside = token_next_code(&ahead);

			if (token_is(&inside, "select") || token_is(&inside, "with") ||
				token_is(&inside, "values") || token_is(&inside, "table") ||
				token_is(&inside, "(") || !skip_past(&ahead, ")"))
				return;
		}
		else if (!token_is(&token, "analyze") && !token_is(&token, "analyse") &&
				 !token_is(&token, "verbose"))
			return;
		*tokens = ahead;
	}
}

/* Cuts WITH [NO] DATA from the end of the query of a CREATE TABLE AS. */
static Span
before_with_data(Tokens tokens)
{
	Span query = tokens.rest;

	while (skip_past(&tokens, "with"))
	{
		Tokens ahead = tokens;
		Token token = token_next_code(&ahead);

		if (token_is(&token, "no"))
			token = token_next_code(&ahead);

		Token after = token_next_code(&ahead);

		if (token_is(&token, "data") && (after.kind == TOKEN_END || token_is(&after, ";")))
			query.end = tokens.rest.start - strlen("with");
	}
	return query;
}

/* Takes off one wrapper.  False if the statement has none. */
static bool
unwrap_once(Tokens *statement)
{
	Tokens tokens = *statement;
	Token first = token_next_code(&tokens);

	if (token_is(&first, "explain"))
		skip_explain_options(&tokens);
	else if (token_is(&first, "create") && skip_past(&tokens, "as"))
		tokens.rest = before_with_data(tokens);
	else if (token_is(&first, "copy"))
	{
		Token open = token_next_code(&tokens);

		if (!token_is(&open, "(") || !skip_past(&tokens, ")"))
			return false;
		tokens.rest = (Span){open.span.end, tokens.rest.start - 1};
	}
	else if (!(token_is(&first, "prepare") && skip_past(&tokens, "as")) &&
			 !(token_is(&first, "declare") && skip_past(&tokens, "for")))
		return false;
	*statement = tokens;
	return true;
}

/* The query inside EXPLAIN, PREPARE, DECLARE, CREATE TABLE AS or COPY, trimmed. */
Span
statement_unwrap(Span text, bool backslashes)
{
	Tokens tokens = {text, backslashes};

	while (unwrap_once(&tokens))
		;
	text = tokens.rest;
	while (text.start < text.end && (unsigned char) *text.start <= ' ')
		text.start++;
	while (text.start < text.end && ((unsigned char) text.end[-1] <= ' ' || text.end[-1] == ';'))
		text.end--;
	return text;
}

/*
 * The statement of a script that holds the position.  Without a position it is the
 * only one that wraps a query, since the server locates all others itself.
 *
 * Empty if there is any doubt, because the text is shown to the role that the plan ran as.  A
 * REFRESH runs a query that is not in the script at all, and as the owner of the view.
 */
Span
statement_find(Span script, const char *position, bool backslashes)
{
	Tokens tokens = {script, backslashes};
	Span found = script;
	int statements = 0;
	int matches = 0;
	bool refreshes = false;

	if (memchr(script.start, ';', (size_t) (script.end - script.start)) == NULL)
		return script;
	for (bool more = true; more;)
	{
		Tokens statement = tokens;

		more = skip_past(&tokens, ";");
		if (more)
		{
			Tokens ahead = tokens;

			/* Comments after the last semicolon belong to the last statement. */
			if (token_next_code(&ahead).kind != TOKEN_END)
				statement.rest.end = tokens.rest.start - 1;
			else
				more = false;
		}

		Span span = statement.rest;
		Tokens start = statement;
		Token first = token_next_code(&start);

		statements++;
		refreshes |= token_is(&first, "refresh");
		if (position ? matches == 0 && position < span.end : unwrap_once(&statement))
		{
			found = span;
			matches++;
		}
	}
	return statements == 1 || (matches == 1 && !refreshes) ? found
														   : (Span){script.start, script.start};
}
