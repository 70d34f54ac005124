/* Growing arrays and sets of strings. */
#include "base/base.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* Makes room for one more item.  The capacity is the next power of two. */
void *
array_grow(void *items, int count, size_t item_size)
{
	assert(count == 0 || (count > 0 && items != NULL));
	if ((count & (count - 1)) != 0)
		return items;

	void *larger = host_alloc(item_size * (count == 0 ? 1 : 2 * (size_t) count));

	if (count > 0)
		memcpy(larger, items, item_size * (size_t) count);
	return larger;
}

/* strcmp, with NULL before every string. */
int
text_compare(const char *a, const char *b)
{
	if (a == b)
		return 0;
	if (a == NULL || b == NULL)
		return a == NULL ? -1 : 1;
	return strcmp(a, b);
}

bool
strings_have(const Strings *strings, const char *text)
{
	for (int i = 0; i < strings->count; i++)
		if (text_compare(strings->items[i], text) == 0)
			return true;
	return false;
}

/* Adds a string that is not there yet.  Copies of the set are left as they are. */
void
strings_add(Strings *strings, const char *text)
{
	if (strings_have(strings, text))
		return;

	const char **items = NEW_ARRAY(const char *, strings->count + 1);

	for (int i = 0; i < strings->count; i++)
		items[i] = strings->items[i];
	items[strings->count++] = text;
	strings->items = items;
}

/* Is the first set a subset of the second? */
bool
strings_within(const Strings *part, const Strings *whole)
{
	for (int i = 0; i < part->count; i++)
		if (!strings_have(whole, part->items[i]))
			return false;
	return true;
}

int
strings_compare(const Strings *a, const Strings *b)
{
	ORDER_BY(COMPARE(a->count, b->count));
	for (int i = 0; i < a->count; i++)
		ORDER_BY(text_compare(a->items[i], b->items[i]));
	return 0;
}

static int
by_text(const void *a, const void *b)
{
	return text_compare(*(const char *const *) a, *(const char *const *) b);
}

void
strings_sort(Strings *strings)
{
	if (strings->count > 1)
		qsort(strings->items, (size_t) strings->count, sizeof(char *), by_text);
}

/* NaN gives "low", so that one bad estimate cannot spread through a sum. */
double
clamp(double value, double low, double high)
{
	if (!(value > low))
		return low;
	return value < high ? value : high;
}
