/*
 * The file of findings that a project has accepted.
 *
 * A line is a finding as check prints it, "orders (status, id)", or a table
 * alone.  Both sides are brought to one normal form and then compared, so blanks,
 * letter case, needless quotes and the schema public make no difference.
 */
#include "cli/client.h"

#include "cli/check/ignore.h"
#include "cli/common/files.h"
#include "cli/common/messages.h"
#include "sqltext/tokens.h"

#define PLAIN_NAME "abcdefghijklmnopqrstuvwxyz0123456789_$"

/* In the normal form, a space precedes each token. */
#define DEFAULT_SCHEMA " public ."

/* Appends a word in lower case, and a quoted name without its quotes if it needs none. */
static void
put_token(StringInfo normal, Token token)
{
	Span text = token.span;
	bool needless = token.kind == TOKEN_NAME;

	for (const char *p = text.start + 1; p < text.end - 1; p++)
		needless &= IS_HIGHBIT_SET(*p) || strchr(PLAIN_NAME, *p) != NULL;
	appendStringInfoChar(normal, ' ');
	for (const char *p = text.start + needless; p < text.end - needless; p++)
		appendStringInfoChar(normal, token.kind == TOKEN_WORD ? (char) pg_ascii_tolower(*p) : *p);
}

/* Fills in the table, empty if the line has none, and the columns.  Returns the fault, if any. */
static const char *
parse(const char *line, Accepted *entry)
{
	Tokens tokens = {text_span(line)};
	StringInfoData normal;
	bool after_name = false;
	int columns_at = -1;
	int depth = 0;

	initStringInfo(&normal);
	for (Token token; (token = token_next_code(&tokens)).kind != TOKEN_END;)
	{
		bool is_name = token.kind == TOKEN_WORD || token.kind == TOKEN_NAME;

		/* Between parentheses, # is an operator. */
		if (depth == 0 && *token.span.start == '#')
			break;
		if (depth == 0 && columns_at >= 0)
			return "has more after its columns";
		if (depth == 0 && (is_name ? after_name : !token_is(&token, ".") && !token_is(&token, "(")))
			return "does not start with the name of one table";
		if (token.unterminated)
			return "has a quote that is not closed";
		if (depth == 0 && token_is(&token, "("))
			columns_at = normal.len;
		depth += token_is(&token, "(") - token_is(&token, ")");
		after_name = is_name;
		put_token(&normal, token);
	}
	if (depth > 0)
		return "has a parenthesis that is not closed";
	if (columns_at == 0)
		return "does not start with the name of one table";
	entry->columns = columns_at > 0 ? normal.data + columns_at : NULL;
	entry->table = pnstrdup(normal.data, columns_at > 0 ? columns_at : normal.len);
	if (strncmp(entry->table, DEFAULT_SCHEMA, strlen(DEFAULT_SCHEMA)) == 0)
		entry->table += strlen(DEFAULT_SCHEMA);
	return NULL;
}

Accepted *
ignore_read(const char *path)
{
	Accepted *list = NULL;
	Accepted **last = &list;
	const char *rest = read_text(path);

	for (int number = 1; *rest != '\0'; number++)
	{
		int length = (int) strcspn(rest, "\r\n");
		Accepted entry = {.line = pnstrdup(rest, length), .number = number};
		const char *fault = parse(entry.line, &entry);

		if (fault != NULL)
			fail("Write one finding a line, as in \"orders (status, id)\", and start comments "
				 "with #.",
				 "line %d of \"%s\" %s: %s", number, path, fault, entry.line);
		rest += length;
		rest += *rest == '\r';
		rest += *rest == '\n';
		if (entry.table[0] == '\0')
			continue;
		*last = pg_malloc(sizeof(Accepted));
		**last = entry;
		last = &(*last)->next;
	}
	return list;
}

/*
 * Does an entry accept the finding?  Those that do are marked, so that stale ones can be
 * reported.
 */
bool
ignore_accepts(Accepted *list, const char *finding)
{
	Accepted found = {0};
	bool readable = parse(finding, &found) == NULL && found.columns != NULL;
	bool accepted = false;

	for (Accepted *entry = list; readable && entry != NULL; entry = entry->next)
		if (strcmp(entry->table, found.table) == 0 &&
			(entry->columns == NULL || strcmp(entry->columns, found.columns) == 0))
		{
			entry->matched = true;
			accepted = true;
		}
	return accepted;
}
