/*
 * Puts a rollout's steps into migrations, one for each batch or for each step.
 *
 * A batch that failed halfway is run again from its start, so it takes each step's
 * rerun_sql.  A partition's index cannot be dropped once it is attached, so all of a
 * partitioned index goes when its first batch is undone.
 */
#include "cli/client.h"

#include "cli/common/text.h"
#include "cli/migration/batches.h"

/*
 * The order of undoing: a partitioned index takes its attached parts along, so it goes
 * before them.
 */
typedef enum UndoRound
{
	UNDO_OWN_INDEX,
	UNDO_PARTITIONED,
	UNDO_BUILT
} UndoRound;

static UndoRound
undo_round(const PlannedIndex *rollout, Row step)
{
	if (strcmp(text_of(step, "on_table"), rollout->table) == 0)
		return UNDO_OWN_INDEX;
	return strcmp(text_of(step, "action"), "build") == 0 ? UNDO_BUILT : UNDO_PARTITIONED;
}

static void
add_way_back(const PlannedIndex *rollout, Migration *first)
{
	int before = first->down.count;

	for (UndoRound round = UNDO_OWN_INDEX; round <= UNDO_BUILT; round++)
		foreach_row (step, rollout->steps)
			if (has(step, "undo_sql") && undo_round(rollout, step) == round)
				words_add(&first->down, text_of(step, "undo_sql"));
	if (first->down.count == before)
		words_add(&first->notes, "  This finishes an index that exists, so undoing leaves it.");
}

/* The array has a migration for each batch. */
void
add_rollout(Server *server, const PlannedIndex *rollout, Migration *migrations)
{
	const Migration *previous = NULL;

	foreach_row (step, rollout->steps)
	{
		Migration *migration = &migrations[(int) number_of(step, "batch") - 1];

		Assert(previous == NULL || migration >= previous);
		if (migration != previous)
		{
			words_add(&migration->notes, rollout->title);
			words_add(&migration->notes,
					  psprintf("  %s", previous ? "Continued. Undoing the first batch drops it all."
												: rollout->reason));
			previous = migration;
		}
		foreach_row (statement, items_of(server, step, "rerun_sql"))
			words_add(&migration->up, text_of(statement, "item"));
	}
	add_way_back(rollout, &migrations[0]);
}

/*
 * The array has a migration for each step.  Only the failed one is run again, so a build is a
 * plain one: with IF NOT EXISTS, it would pass over the invalid index that it left.
 */
void
add_steps_singly(Server *server, const PlannedIndex *rollout, Migration *migrations)
{
	foreach_row (step, rollout->steps)
	{
		Migration *migration = &migrations[step.number];
		bool builds = strcmp(text_of(step, "action"), "build") == 0;

		words_add(&migration->notes, rollout->title);
		words_add(&migration->notes,
				  psprintf("  %s", step.number > 0 ? "Continued." : rollout->reason));
		if (builds && has(step, "undo_sql"))
			words_add(&migration->notes, psprintf("  If it fails, run this before the next try: %s",
												  visible(text_of(step, "undo_sql"))));
		words_add(&migration->up, builds ? text_of(step, "sql")
										 : PQgetvalue(items_of(server, step, "rerun_sql"), 0, 0));
		if (has(step, "undo_sql") &&
			(!has(step, "on_table") || undo_round(rollout, step) == UNDO_OWN_INDEX))
			words_add(&migration->down, text_of(step, "undo_sql"));
	}
}
