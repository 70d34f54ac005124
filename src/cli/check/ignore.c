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

#define BLANKS " \t"
#define PLAIN_NAME "abcdefghijklmnopqrstuvwxyz0123456789_$"
#define DEFAULT_SCHEMA "public."

static bool
is_word_byte(char c)
{
	return IS_HIGHBIT_SET(c) || (c != '\0' && strchr(PLAIN_NAME, pg_ascii_tolower(c)) != NULL);
}

/*
 * Appends a quoted name or string, without its quotes if a name needs none.  Returns what
 * follows the closing quote, or NULL if there is none.
 */
static const char *
put_quoted(StringInfo normal, const char *start)
{
	const char *end = start;

	do
	{
		end = strchr(end + 1, *start);
		if (end == NULL)
			return NULL;
	} while (*++end == *start);

	bool needless = *start == '"';

	for (const char *p = start + 1; p < end - 1; p++)
		needless &= IS_HIGHBIT_SET(*p) || strchr(PLAIN_NAME, *p) != NULL;
	appendBinaryStringInfo(normal, start + needless, (int) (end - start) - 2 * needless);
	return end;
}

/* Fills in the table, empty if the line has none, and the columns.  Returns the fault, if any. */
static const char *
parse(const char *line, Accepted *entry)
{
	StringInfoData normal;
	int columns_at = -1;
	int depth = 0;

	initStringInfo(&normal);
	for (const char *p = line, *next; *(next = p + strspn(p, BLANKS)) != '\0';)
	{
		bool quoted = *next == '"' || *next == '\'';
		bool new_word = next > p && normal.len > 0 && (is_word_byte(*next) || quoted) &&
						(is_word_byte(p[-1]) || p[-1] == '"' || p[-1] == '\'');

		/* Between parentheses, # is an operator. */
		if (depth == 0 && (*next == '#' || strncmp(next, "--", 2) == 0))
			break;
		if (depth == 0 && columns_at >= 0)
			return "has more after its columns";
		if (depth == 0 && (new_word || !(is_word_byte(*next) || strchr("\".(&", *next))))
			return "does not start with the name of one table";
		if (depth == 0 && *next == '(')
			columns_at = normal.len;
		depth += (*next == '(') - (*next == ')');
		if (new_word)
			appendStringInfoChar(&normal, ' ');
		if (!quoted)
			appendStringInfoChar(&normal, (char) pg_ascii_tolower(*next));
		p = quoted ? put_quoted(&normal, next) : next + 1;
		if (p == NULL)
			return "has a quote that is not closed";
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
