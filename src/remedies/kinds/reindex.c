/* REINDEX CONCURRENTLY, for a B-tree that is mostly empty. */
#include "remedies/kinds/kinds.h"

#include "describe/deparse.h"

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
			{
				const BloatedIndex *index = lfirst(cell);
				const char *name = relation_sql(index->indexid);
				Change *change = change_make(
					((TableHealth *) lfirst(table))->relid,
					psprintf("index %s has %s pages, and its entries would fit about %s", name,
							 format_count(index->pages), format_count(index->packed_pages)));

				change->rebuilt = list_make1(lfirst(cell));
				change->commands = list_make1(psprintf("REINDEX INDEX CONCURRENTLY %s", name));
				if (!index_flags(index->indexid).exclusion) /* which cannot be rebuilt so */
					changes = lappend(changes, change);
			}
	return changes;
}

const RemedyKind reindex_remedy = {"reindex", EFFECT_CONCURRENT, propose};
