/*
 * Copies demands and indexes out of scratch memory.
 *
 * A member that points to something, once added to a key, a qual or a scan, needs a line here.
 */
#include "search/copy.h"

#include <string.h>

static void *
copy_of(const void *items, int count, size_t item_size)
{
	size_t size = (size_t) count * item_size;

	return count > 0 ? memcpy(host_alloc(size), items, size) : NULL;
}

static void
copy_text(const char **text)
{
	if (*text != NULL)
		*text = copy_of(*text, 1, strlen(*text) + 1);
}

static void
copy_strings(Strings *strings)
{
	strings->items = copy_of(strings->items, strings->count, sizeof(char *));
	for (int i = 0; i < strings->count; i++)
		copy_text(&strings->items[i]);
}

static void
copy_key_parts(Key *key)
{
	copy_text(&key->name);
	copy_strings(&key->columns);
	copy_text(&key->collation);
	copy_text(&key->opclass);
	copy_text(&key->family);
}

static void
copy_keys(Key **keys, int count)
{
	*keys = copy_of(*keys, count, sizeof(Key));
	for (int k = 0; k < count; k++)
		copy_key_parts(&(*keys)[k]);
}

static void
copy_quals(Qual **quals, int count)
{
	*quals = copy_of(*quals, count, sizeof(Qual));
	for (int t = 0; t < count; t++)
	{
		Qual *qual = &(*quals)[t];

		copy_key_parts(&qual->key);
		copy_keys(&qual->later_keys, qual->nlater_keys);
		copy_keys(&qual->other_keys, qual->nother_keys);
		copy_strings(&qual->families);
		copy_strings(&qual->values);
		copy_text(&qual->method);
		copy_text(&qual->op);
		copy_text(&qual->type);
		copy_text(&qual->text);
		copy_text(&qual->hazard);
	}
}

/* The scan's names, and its lists of names, stay those of the evidence. */
void
demand_copy_parts(Demand *demand)
{
	copy_quals(&demand->scan.quals, demand->scan.nquals);
	copy_quals(&demand->scan.nearest, demand->scan.nearest != NULL);
	copy_keys(&demand->scan.order, demand->scan.norder);
	copy_keys(&demand->column_keys, demand->ncolumn_keys);
}

void
index_copy_parts(IndexDef *index)
{
	copy_text(&index->name);
	copy_text(&index->method);
	copy_keys(&index->keys, index->nkeys);
	copy_keys(&index->included, index->nincluded);
	copy_quals(&index->predicate, index->npredicate);
}
