/* VACUUM, for dead rows, and for pages that an index-only scan must visit. */
#include "remedies/kinds/kinds.h"

/* With so many dead rows, or so large a share of pages not all-visible, a vacuum is tried. */
#define MANY_DEAD_ROWS 1000
#define MANY_HIDDEN 0.02

/*
 * VACUUM may pass over the indexes if a smaller share of pages has dead rows: see
 * BYPASS_THRESHOLD_PAGES.
 */
#define BYPASS_SHARE 0.02

static const char *
reason_for(const LeafHealth *leaf)
{
	const char *name = qualified_name(leaf->relid);
	const char *holder = leaf->held_back ? horizon_holder() : NULL;
	const char *reason = psprintf("%.0f%% of the pages of %s are not known to be all-visible",
								  100 * (1 - Min(leaf->visible, leaf->planner_visible)), name);

	if (leaf->dead_rows >= MANY_DEAD_ROWS || holder != NULL)
		reason = psprintf("%s, and about %s of its rows are dead", reason,
						  format_count(leaf->dead_rows));
	if (holder != NULL)
		reason = psprintf("%s; VACUUM cannot remove them while %s holds it back", reason, holder);
	return reason;
}

static List *
propose(const Inquiry *inquiry)
{
	List *changes = NIL;

	foreach_ptr (TableHealth, health, inquiry->tables)
	{
		const LeafHealth *worst = NULL;
		List *leaves = NIL;
		bool bypassed = false;

		foreach_ptr (LeafHealth, leaf, health->leaves)
		{
			if (leaf->profile->size.pages <= SMALL_TABLE_PAGES ||
				(leaf->dead_rows < MANY_DEAD_ROWS &&
				 1 - Min(leaf->visible, leaf->planner_visible) < MANY_HIDDEN))
				continue;
			leaves = lappend(leaves, leaf);
			bypassed |= leaf->dead_rows >= MANY_DEAD_ROWS && 1 - leaf->visible < BYPASS_SHARE;
			if (worst == NULL || leaf->dead_rows > worst->dead_rows)
				worst = leaf;
		}
		if (worst == NULL)
			continue;

		RemedyChange *change = change_make(health->relid, reason_for(worst));

		change->upkeep = UPKEEP_VACUUM;
		change->leaves = leaves;
		change->commands = list_make1(
			psprintf("VACUUM %s%s", bypassed ? "(INDEX_CLEANUP ON) " : "", leaves_sql(leaves)));
		changes = lappend(changes, change);
	}
	return changes;
}

const RemedyKind vacuum_remedy = {"vacuum", EFFECT_CONCURRENT, propose};
