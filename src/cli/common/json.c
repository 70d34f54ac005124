/*
 * Walks JSON with libpgcommon's lexer, and writes strings.
 *
 * The library's parser recurses with no check of the stack outside the server, so a file of
 * brackets would crash it.  A cursor picks the few values that the client needs and skips the
 * rest.  It checks no more of the grammar than that takes: jsonb is the judge of a snapshot.
 */
#include "cli/client.h"

#include "cli/common/json.h"

static void
spoil(JsonCursor *json)
{
	if (!json->bad)
		json->bad_line = json->lexer->line_number;
	json->bad = true;
	json->token = JSON_TOKEN_END;
}

static void
advance(JsonCursor *json)
{
	if (!json->bad && json_lex(json->lexer) == JSON_SUCCESS)
		json->token = json->lexer->token_type;
	else
		spoil(json);
}

JsonCursor
json_open(Span text)
{
	JsonCursor json = {
		makeJsonLexContextCstringLen(NULL, text.start, text.end - text.start, PG_UTF8, true)};

	advance(&json);
	return json;
}

/* Returns whether the document was good, and has ended. */
bool
json_close(JsonCursor *json)
{
	if (json->token != JSON_TOKEN_END)
		spoil(json);
	freeJsonLexContext(json->lexer);
	return !json->bad;
}

/* Moves past the token, if it is the next. */
bool
json_accept(JsonCursor *json, JsonTokenType token)
{
	if (json->token != token)
		return false;
	advance(json);
	return true;
}

void
json_expect(JsonCursor *json, JsonTokenType token)
{
	if (!json_accept(json, token))
		spoil(json);
}

/* Inside an object, moves to its next value, or past its end and returns false. */
bool
json_next_key(JsonCursor *json)
{
	json_accept(json, JSON_TOKEN_COMMA);
	if (json->token != JSON_TOKEN_STRING)
	{
		json_expect(json, JSON_TOKEN_OBJECT_END);
		return false;
	}
	strlcpy(json->key, json->lexer->strval->data, sizeof(json->key));
	advance(json);
	json_expect(json, JSON_TOKEN_COLON);
	return !json->bad;
}

bool
json_key_is(const JsonCursor *json, const char *key)
{
	return strcmp(json->key, key) == 0;
}

/* Moves past one value, and returns its text. */
Span
json_skip(JsonCursor *json)
{
	Span value = {json->lexer->token_start, json->lexer->token_start};
	int depth = 0;

	do
	{
		depth += json->token == JSON_TOKEN_OBJECT_START || json->token == JSON_TOKEN_ARRAY_START;
		depth -= json->token == JSON_TOKEN_OBJECT_END || json->token == JSON_TOKEN_ARRAY_END;
		if (json->token == JSON_TOKEN_END || depth < 0)
		{
			spoil(json);
			return text_span("");
		}
		value.end = json->lexer->token_terminator;
		advance(json);
	} while (depth > 0);
	return value;
}

/* Moves past one value.  If it is a string, its content is appended. */
void
json_take_string(JsonCursor *json, StringInfo to)
{
	if (json->token == JSON_TOKEN_STRING)
		appendBinaryStringInfo(to, json->lexer->strval->data, json->lexer->strval->len);
	json_skip(json);
}

/* The server's escape_json() is not in libpgcommon. */
void
json_put_string(StringInfo to, Span text)
{
	appendStringInfoChar(to, '"');
	for (const char *p = text.start; p < text.end; p++)
		if ((unsigned char) *p < ' ')
			appendStringInfo(to, *p == '\n' ? "\\n" : "\\u%04X", *p);
		else
		{
			if (*p == '"' || *p == '\\')
				appendStringInfoCharMacro(to, '\\');
			appendStringInfoCharMacro(to, *p);
		}
	appendStringInfoChar(to, '"');
}
