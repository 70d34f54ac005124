/* Walks JSON with libpgcommon's lexer, and writes strings. */
#ifndef IDXADVISE_CLI_COMMON_JSON_H
#define IDXADVISE_CLI_COMMON_JSON_H

#include "compat.h"
#include "sqltext/tokens.h"

/* A place in a document.  Once it is bad, it stays at the end. */
typedef struct JsonCursor
{
	JsonLexContext *lexer;
	JsonTokenType token;
	bool bad;
	int bad_line; /* from 1 */
	char key[NAMEDATALEN];
} JsonCursor;

extern JsonCursor json_open(Span text);
extern bool json_close(JsonCursor *json);
extern bool json_accept(JsonCursor *json, JsonTokenType token);
extern void json_expect(JsonCursor *json, JsonTokenType token);
extern bool json_next_key(JsonCursor *json);
extern bool json_key_is(const JsonCursor *json, const char *key);
extern Span json_skip(JsonCursor *json);
extern void json_take_string(JsonCursor *json, StringInfo to);
extern void json_put_string(StringInfo to, Span text);

#endif
