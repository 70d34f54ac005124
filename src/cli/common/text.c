/*
 * Escapes users' names and text for each place that they go to.
 *
 * Anyone who can run a statement can put text into a report or a migration.  It must never
 * become markup, code or a terminal's escape sequence there.  All text is UTF-8, since that
 * is the client encoding of every connection.
 */
#include "cli/client.h"

#include "cli/common/text.h"

/* For people, and for the parsers of JSON, Ruby and Python. */
#define SHOWN_CONTROL "\\x%02X"
#define PARSED_CONTROL "\\u%04X"

/* U+0080 to U+009F, which some terminals obey as well, are this byte and then their code. */
#define C1_LEAD 0xC2
#define C1_FIRST 0x80
#define C1_LAST 0x9F

/* Escapes each control character that is not in "kept", for a parser or else for a person. */
static char *
escape_controls(const char *text, const char *kept, bool parsed)
{
	StringInfoData result;

	initStringInfo(&result);
	for (const unsigned char *p = (const unsigned char *) text; *p != '\0'; p++)
	{
		bool is_c1 = p[0] == C1_LEAD && p[1] >= C1_FIRST && p[1] <= C1_LAST;

		p += is_c1;
		if (is_c1 || ((*p < ' ' || *p == '\x7f') && strchr(kept, *p) == NULL))
			appendStringInfo(&result, parsed ? PARSED_CONTROL : SHOWN_CONTROL, *p);
		else
			appendStringInfoChar(&result, (char) *p);
	}
	return result.data;
}

char *
replaced(const char *text, const char *from, const char *to)
{
	StringInfoData result;

	initStringInfo(&result);
	for (const char *found; (found = strstr(text, from)) != NULL; text = found + strlen(from))
	{
		appendBinaryStringInfo(&result, text, (int) (found - text));
		appendStringInfoString(&result, to);
	}
	appendStringInfoString(&result, text);
	return result.data;
}

char *
backslashed(const char *text, const char *specials)
{
	StringInfoData result;

	initStringInfo(&result);
	for (const char *p = text; *p != '\0'; p++)
	{
		if (strchr(specials, *p) != NULL)
			appendStringInfoChar(&result, '\\');
		appendStringInfoChar(&result, *p);
	}
	return result.data;
}

/* Returns the text as one line, with its control characters escaped. */
char *
visible(const char *text)
{
	return escape_controls(text, "", false);
}

/* Like visible(), but keeps line ends and tabs. */
char *
visible_lines(const char *text)
{
	return escape_controls(replaced(text, "\r\n", "\n"), "\n\t", false);
}

/* Like visible_lines(), with a margin before each line. */
char *
indented(const char *text, const char *margin)
{
	return psprintf("%s%s", margin, replaced(visible_lines(text), "\n", psprintf("\n%s", margin)));
}

/* Escapes for the content of an element, not for an attribute. */
char *
as_html(const char *text)
{
	return replaced(replaced(replaced(visible_lines(text), "&", "&amp;"), "<", "&lt;"), ">",
					"&gt;");
}

/* Escapes for the middle of a line or a table's cell. */
char *
as_markdown(const char *text)
{
	return replaced(replaced(backslashed(visible(text), "\\`*_[]|~$#@:>"), "&", "&amp;"), "<",
					"&lt;");
}

/* Returns a run of backticks that is longer than any in the text. */
static char *
fence_for(const char *text, const char *shortest)
{
	char *fence = pg_strdup(shortest);

	while (strstr(text, fence) != NULL)
		fence = psprintf("%s`", fence);
	return fence;
}

/* A code span has no escapes, so its fence must be longer than any backticks inside. */
char *
as_markdown_code(const char *text)
{
	const char *fence = fence_for(text, "`");
	const char *padding = strlen(fence) > 1 ? " " : "";

	return psprintf("%s%s%s%s%s", fence, padding, visible(text), padding, fence);
}

char *
as_markdown_block(const char *sql)
{
	const char *fence = fence_for(sql, "```");

	return psprintf("%ssql\n%s\n%s\n", fence, visible_lines(sql), fence);
}

/* Escapes "#" too, since Ruby would run what stands in #{...}. */
char *
as_ruby_string(const char *text)
{
	return psprintf("\"%s\"", escape_controls(backslashed(text, "\\\"#"), "", true));
}

char *
as_python_string(const char *text)
{
	return psprintf("\"%s\"", escape_controls(backslashed(text, "\\\""), "", true));
}

char *
as_shell_word(const char *text)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./";

	if (text[0] != '\0' && text[strspn(text, plain)] == '\0')
		return pg_strdup(text);
	return psprintf("'%s'", replaced(text, "'", "'\\''"));
}

/* The server escapes only the controls that JSON forbids.  The result ends with a newline. */
char *
json_without_controls(const char *json)
{
	return psprintf("%s\n", escape_controls(json, "\n", true));
}
