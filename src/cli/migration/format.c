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

/* Returns the items, quoted, with commas between. */
char *
listed(const Words *items, Quote quote)
{
	Words quoted = {0};

	for (int i = 0; i < items->count; i++)
		words_add(&quoted, quote(items->items[i]));
	return words_joined(&quoted, ", ");
}

/* Returns the label and the quoted value, or nothing if that is NULL. */
char *
optional(const char *label, const char *value, Quote quote)
{
	return value != NULL ? psprintf("%s%s", label, quote(value)) : pg_strdup("");
}

/* Adds an .up.sql and a .down.sql, each of which starts with the marker. */
void
add_script_pair(History *history, const Migration *migration, const char *marker)
{
	const char *version = next_version(history);

	history_add_file(history, psprintf("%s_" STEM ".up.sql", version),
					 psprintf("%s%s%s", marker, heading(migration, "--"),
							  each_line(&migration->up, "", as_is, ";")));
	history_add_file(history, psprintf("%s_" STEM ".down.sql", version),
					 psprintf("%s%s", marker,
							  migration->down.count > 0
								  ? each_line(&migration->down, "", as_is, ";")
								  : "-- There is nothing to do.\n"));
}
