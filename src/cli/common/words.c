/* A growing list of strings, which ends with NULL so that it can serve as an argv. */
#include "cli/client.h"

void
words_add(Words *words, const char *word)
{
	words->items = pg_realloc(words->items, sizeof(char *) * (words->count + 2));
	words->items[words->count++] = pg_strdup(word);
	words->items[words->count] = NULL;
}

char *
words_joined(const Words *words, const char *separator)
{
	StringInfoData text;

	initStringInfo(&text);
	for (int i = 0; i < words->count; i++)
		appendStringInfo(&text, "%s%s", i > 0 ? separator : "", words->items[i]);
	return text.data;
}
