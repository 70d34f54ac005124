/* REINDEX CONCURRENTLY, for a B-tree that is mostly empty. */
#include "remedies/kinds/kinds.h"

#include "describe/deparse.h"

/* The partitions of one index share a change. */
static List *
with_index(List *changes, Oid table, BloatedIndex *index)
{
	const char *name = qualified_name(index->indexid);
	RemedyChange *change = NULL;
	ListCell *cell;

	foreach (cell, changes)
		if (whole_of(
				((BloatedIndex *) linitial(((RemedyChange *) lfirst(cell))->rebuilt))->indexid) ==
			whole_of(index->indexid))
			change = lfirst(cell);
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
	ListCell *table;
	ListCell *leaf;
	ListCell *cell;

	foreach (table, inquiry->tables)
		foreach (leaf, ((TableHealth *) lfirst(table))->leaves)
			foreach (cell, ((LeafHealth *) lfirst(leaf))->bloated_indexes)
				if (!index_flags(((BloatedIndex *) lfirst(cell))->indexid).exclusion)
					changes =
						with_index(changes, ((TableHealth *) lfirst(table))->relid, lfirst(cell));
	return changes;
}

const RemedyKind reindex_remedy = {"reindex", EFFECT_CONCURRENT, propose};
