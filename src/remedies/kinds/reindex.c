/* REINDEX CONCURRENTLY, for a B-tree that is mostly empty. */
#include "remedies/kinds/kinds.h"

/* The partitions of one index share a change. */
static List *
with_index(List *changes, Oid table, BloatedIndex *index)
{
	const char *name = qualified_name(index->indexid);
	RemedyChange *change = NULL;

	foreach_ptr (RemedyChange, each, changes)
		if (whole_of(((BloatedIndex *) linitial(each->rebuilt))->indexid) ==
			whole_of(index->indexid))
			change = each;
	if (change == NULL)
	{
		change = change_make(
			table, psprintf("index %s has %s pages, and its entries would fit about %s", name,
							format_count(index->pages), format_count(index->packed_pages)));
		changes = lappend(changes, change);
	}
	change->rebuilt = lappend(change->rebuilt, index);
	change->commands = lappend(change->commands, psprintf("REINDEX INDEX CONCURRENTLY %s", name));
	return changes;
}

/* The index of an exclusion constraint cannot be rebuilt concurrently. */
static List *
propose(const Inquiry *inquiry)
{
	List *changes = NIL;

	foreach_ptr (TableHealth, health, inquiry->tables)
		foreach_ptr (LeafHealth, each, health->leaves)
			foreach_ptr (BloatedIndex, item, each->bloated_indexes)
				if (!index_flags(item->indexid).exclusion)
					changes = with_index(changes, health->relid, item);
	return changes;
}

const RemedyKind reindex_remedy = {"reindex", EFFECT_CONCURRENT, propose};
