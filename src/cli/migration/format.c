/* What the formats of migrations share in laying out a file. */
#include "cli/client.h"

#include "cli/migration/format.h"

char *
as_is(const char *text)
{
	return pg_strdup(text);
}

/* Returns a line for each item, quoted, between "before" and "after". */
char *
each_line(const Words *items, const char *before, Quote quote, const char *after)
{
	StringInfoData lines;

	initStringInfo(&lines);
	for (int i = 0; i < items->count; i++)
		appendStringInfo(&lines, "%s%s%s\n", before, quote(items->items[i]), after);
	return lines.data;
}

/* The title comes first: Ruby and Python look for an encoding in a file's first two lines. */
char *
heading(const Migration *migration, const char *comment)
{
	return psprintf("%s " TITLE "\n%s\n%s\n", comment, comment,
					each_line(&migration->notes, psprintf("%s ", comment), as_is, ""));
}
