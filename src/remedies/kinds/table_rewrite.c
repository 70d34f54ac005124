/* VACUUM FULL, for a table that is mostly empty space. */
#include "remedies/kinds/kinds.h"

static List *
propose(const Inquiry *inquiry)
{
	List *changes = NIL;

	foreach_ptr (TableHealth, health, inquiry->tables)
	{
		RemedyChange *change = change_make(health->relid, NULL);
		double pages = 0;
		double packed = 0;
		bool held_back = false;

		foreach_ptr (LeafHealth, leaf, health->leaves)
		{
			if (leaf->packed_pages >= leaf->profile->size.pages)
				continue;
			change->leaves = lappend(change->leaves, leaf);
			change->rebuilt = list_concat(change->rebuilt, leaf->bloated_indexes);
			pages += leaf->profile->size.pages;
			packed += leaf->packed_pages;
			held_back |= leaf->held_back;
		}
		if (change->leaves == NIL)
			continue;

		const char *names = leaves_sql(change->leaves);
		const char *holder = held_back ? horizon_holder() : NULL;

		change->upkeep = UPKEEP_VACUUM | UPKEEP_REWRITE;
		change->reason = psprintf(
			"the rows of %s would fit about %s of its %s pages; VACUUM FULL takes an ACCESS "
			"EXCLUSIVE lock, which blocks reads and writes until it ends%s",
			names, format_count(packed), format_count(pages),
			holder ? psprintf(", and keeps the dead rows while %s holds it back", holder) : "");

		/* The new table has no visibility map. */
		change->commands =
			list_make2(psprintf("VACUUM FULL %s", names), psprintf("VACUUM ANALYZE %s", names));
		changes = lappend(changes, change);
	}
	return changes;
}

const RemedyKind table_rewrite_remedy = {"table_rewrite", EFFECT_BLOCKING, propose};
