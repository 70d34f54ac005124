/*
 * What the client checks of a snapshot before a server sees it.
 *
 * These checks give quick errors and keep out what no capture writes.  Safety does not rest on
 * them, but on the role that runs the schema's commands: see load.c.
 */
#include "cli/client.h"

#include "cli/capture/capture.h"
#include "cli/common/json.h"
#include "cli/snapshot/vet.h"

static const struct
{
	const char *key;
	JsonTokenType opening;
} members[] = {{"snapshot", JSON_TOKEN_NUMBER},        {"source", JSON_TOKEN_OBJECT_START},
			   {"database", JSON_TOKEN_OBJECT_START},  {"roles", JSON_TOKEN_ARRAY_START},
			   {"extensions", JSON_TOKEN_ARRAY_START}, {"schema", JSON_TOKEN_ARRAY_START},
			   {"profiles", JSON_TOKEN_ARRAY_START},   {"workload", JSON_TOKEN_ARRAY_START},
			   {"gaps", JSON_TOKEN_ARRAY_START}};

/* The lines that come before the place, and one. */
static int
line_of(Span document, const char *place)
{
	int line = 1;

	for (const char *p = document.start; p < place; p++)
		line += *p == '\n';
	return line;
}

/* Returns what is wrong with the document's outline, and where, or NULL. */
char *
snapshot_problem(Span document)
{
	int valid = pg_encoding_verifymbstr(PG_UTF8, document.start, span_length(document));

	if (valid < span_length(document))
		return psprintf("line %d: this is not UTF-8", line_of(document, document.start + valid));

	JsonCursor json = json_open(document);
	bool found[lengthof(members)] = {false};
	char *problem = NULL;

	json_expect(&json, JSON_TOKEN_OBJECT_START);
	while (problem == NULL && json_next_key(&json))
	{
		for (size_t i = 0; i < lengthof(members); i++)
			if (json_key_is(&json, members[i].key))
			{
				found[i] = true;
				if (json.token != members[i].opening && json.token != JSON_TOKEN_END)
					problem = psprintf("line %d: \"%s\" has the wrong type",
									   json.lexer->line_number, members[i].key);
			}

		Span value = json_skip(&json);

		if (problem == NULL && !json.bad && json_key_is(&json, "snapshot") &&
			span_number(value) != SNAPSHOT_FORMAT)
			problem = psprintf("it has format %.0f, and this release reads only format %d",
							   span_number(value), SNAPSHOT_FORMAT);
	}
	if (!json_close(&json) && problem == NULL)
		problem = psprintf("line %d: the JSON is malformed or cut short", json.bad_line);
	for (size_t i = 0; problem == NULL && i < lengthof(members); i++)
		if (!found[i])
			problem = psprintf("it lacks the key \"%s\"", members[i].key);
	return problem;
}

/* Is the command of a kind that a capture writes?  None of those runs a query. */
bool
only_defines(Span sql)
{
	static const char *const kinds[] = {
		"create schema",    "create collation", "create text search configuration",
		"create type",      "create domain",    "create or replace function",
		"create aggregate", "create operator",  "create sequence",
		"create view",      "create index",     "create unique index",
		"create policy",    "alter table",      "alter function",
		"alter operator",   "alter type"};

	for (size_t i = 0; i < lengthof(kinds); i++)
		if (starts_with_words(sql, kinds[i]))
			return true;

	Tokens tokens = {sql};
	int depth = 0;

	for (Token token; (token = token_next_code(&tokens)).kind != TOKEN_END;)
	{
		if (depth == 0 && token_is(&token, "as"))
			return false;
		depth += token_is(&token, "(") - token_is(&token, ")");
	}
	return starts_with_words(sql, "create table");
}
