/*
 * Compares the measures of one statement without an index and with it.
 *
 * Traffic changes for many reasons, so a change is put down to an index only if the
 * statement's plan searches it, or if the statement got slower and has to keep it up.
 *
 * Other indexes come and go as well.  So each side is the latest measure, and those that
 * agree with it on which indexes exist, as far as the statement ever touched them.
 */
#include "outcomes/comparison.h"

#include "datatype/timestamp.h"

#include "evidence/measure.h"

/* Some of a statement's measures. */
typedef struct Side
{
	List *sightings; /* those that are summed */
	const Sighting *latest;
	Traffic traffic;
	double rows_written;
	double all_calls; /* of the others too */
} Side;

static bool
lacks(const Measure *measure, const MeasuredTable *like, int64 id)
{
	const MeasuredTable *table = measured_table(measure, like);

	return table != NULL && measured_index(table, id) == NULL;
}

/* The indexes that any of these measures searched or kept up. */
static Measure
touched_by(const List *sightings)
{
	Measure touched = {0};

	foreach_ptr (const Sighting, sighting, sightings)
		for (int t = 0; t < sighting->record->measure->ntables; t++)
		{
			const MeasuredTable *table = &sighting->record->measure->tables[t];

			measured_table_merge(measure_table(&touched, table->schema, table->name), table);
		}
	return touched;
}

/* What an index is to a statement, from the least likely cause of a change to the most. */
typedef enum Involvement
{
	KEPT_UP,
	ASSIGNED,
	SEARCHED
} Involvement;

static Involvement
involvement(const MeasuredIndex *index)
{
	return index->searched ? SEARCHED : index->assigned ? ASSIGNED : KEPT_UP;
}

/* Counts the touched indexes that are at least so involved, and that one of two measures lacks. */
static int
differences(const Measure *touched, const Sighting *a, const Sighting *b, Involvement least)
{
	int count = 0;

	for (const MeasuredTable *table = touched->tables; table < touched->tables + touched->ntables;
		 table++)
		for (const MeasuredIndex *index = table->indexes; index < table->indexes + table->nindexes;
			 index++)
			count += involvement(index) >= least && lacks(a->record->measure, table, index->id) !=
														lacks(b->record->measure, table, index->id);
	return count;
}

static void
side_add(Side *side, Sighting *sighting)
{
	const Record *record = sighting->record;

	side->sightings = lappend(side->sightings, sighting);
	side->rows_written += (double) record->measure->rows_written;
	side->traffic.calls += (double) record->calls;
	side->traffic.pages += (double) record->measure->pages;
	side->traffic.ms += (double) record->measure->microseconds / 1000;
}

/* Of the measures with the index or without it, as far as they began by that time. */
static Side
side_of(Sightings own, int64 id, bool with, TimestampTz begun_by)
{
	Side side = {0};
	List *all = NIL;

	for (const Sighting *seen = own.first; seen < own.end; seen++)
		if ((measured_index(seen->table, id) != NULL) == with &&
			seen->record->first_seen <= begun_by)
		{
			all = lappend(all, unconstify(Sighting *, seen));
			side.all_calls += (double) seen->record->calls;
			if (side.latest == NULL || seen->record->last_seen > side.latest->record->last_seen)
				side.latest = seen;
		}

	Measure touched = touched_by(all);

	foreach_ptr (Sighting, sighting, all)
		if (differences(&touched, sighting, side.latest, KEPT_UP) == 0)
			side_add(&side, sighting);
	return side;
}

/* Of the measures that differ from one without the index only in having it.  There may be none. */
static Side
side_with_only(Sightings own, int64 id, const Sighting *without)
{
	Side side = {0};
	List *all = NIL;

	for (const Sighting *seen = own.first; seen < own.end; seen++)
		all = lappend(all, unconstify(Sighting *, seen));

	Measure touched = touched_by(all);

	foreach_ptr (Sighting, sighting, all)
		if (measured_index(sighting->table, id) != NULL &&
			differences(&touched, sighting, without, KEPT_UP) == 1)
		{
			side_add(&side, sighting);
			side.latest = sighting;
		}
	side.all_calls = side.traffic.calls;
	return side;
}

/* Has an index gone that the statement used to search? */
static bool
lost_an_index(const Side *before, const Side *after)
{
	const Measure *was = before->latest->record->measure;

	for (const MeasuredTable *table = was->tables; table < was->tables + was->ntables; table++)
		for (int i = 0; i < table->nindexes; i++)
			if (table->indexes[i].searched &&
				lacks(after->latest->record->measure, table, table->indexes[i].id))
				return true;
	return false;
}

/*
 * The index's share of the statement's change, which goes to those of the new indexes that are
 * most involved, in equal parts.  One that is not searched has a share only in a loss.
 */
static double
share_of(StatementOutcome *outcome, const Side *before, const Side *after, int64 id)
{
	Measure touched = touched_by(after->sightings);
	const MeasuredIndex *index = measured_index(measured_table(&touched, after->latest->table), id);

	if (index == NULL)
		return 0;
	outcome->index_used = index->searched;
	if (outcome->status == TRAFFIC_SLOWER && lost_an_index(before, after))
		return 0;
	if (!index->searched &&
		(outcome->status == TRAFFIC_FASTER ||
		 traffic_per_call(outcome->after).pages < traffic_per_call(outcome->before).pages ||
		 differences(&touched, before->latest, after->latest, involvement(index) + 1) > 0))
		return 0;
	return 1.0 / differences(&touched, before->latest, after->latest, involvement(index));
}

/*
 * The traffic before, had it written as many rows in a call as the traffic after.  Larger batches
 * can excuse more pages, but never make a gain.
 */
static Traffic
at_same_batch_size(const Side *before, const Side *after)
{
	Traffic fair = before->traffic;

	if (before->rows_written > 0 && after->rows_written > 0)
	{
		double rows =
			after->rows_written / after->traffic.calls / (before->rows_written / fair.calls);
		double pages =
			traffic_per_call(after->traffic).pages / Max(traffic_per_call(fair).pages, 1);

		fair.pages *= Max(Min(rows, pages), 1);
	}
	return fair;
}

/* Did it last run with another index that it touched, and that is now gone? */
static bool
is_outdated(const Sighting *latest, const MeasuredTable *now)
{
	for (int i = 0; i < latest->table->nindexes; i++)
		if (latest->table->indexes[i].ddl != NULL &&
			measured_index(now, latest->table->indexes[i].id) == NULL)
			return true;
	return false;
}

/*
 * "own" are the statement's measures on the index's table, and "built" is when any statement
 * first ran with the index, or 0.  NULL if it has not run since "since", or if it neither was
 * wasteful nor has to do with the index.  If it did not run before the index, the outcome has
 * nothing before, and is only for counting the calls that searched it.
 */
StatementOutcome *
compare_statement(Sightings own, int64 id, const MeasuredTable *now, TimestampTz built,
				  TimestampTz since)
{
	const Measure *measure = own.first->record->measure;
	StatementOutcome *outcome = palloc(sizeof(StatementOutcome));
	Side before = side_of(own, id, false, built != 0 ? built : DT_NOEND);
	Side after = side_of(own, id, true, DT_NOEND);
	bool recent = false;

	*outcome = (StatementOutcome){.statement_id = measure->statement_id,
								  .query = measure->query,
								  .status = TRAFFIC_NOT_RUN,
								  .before = before.traffic};
	for (const Sighting *seen = own.first; seen < own.end; seen++)
	{
		const MeasuredIndex *index = measured_index(seen->table, id);

		outcome->wasteful |= seen->record->measure->wasteful > 0;
		recent |= seen->record->last_seen >= since;
		if (before.latest == NULL && index != NULL && index->searched)
			outcome->after.calls += (double) seen->record->calls;
	}
	if (!recent || before.latest == NULL)
		return recent ? outcome : NULL;

	/* A write that ran only once was a load or a migration, and is not waited for. */
	if (after.latest == NULL || (measured_index(now, id) != NULL && is_outdated(after.latest, now)))
		return outcome->wasteful ||
					   (own.first->table->written && before.all_calls + after.all_calls > 1)
				   ? outcome
				   : NULL;

	/* A loss that began only when other indexes came or went is theirs. */
	if (traffic_compare(at_same_batch_size(&before, &after), after.traffic) == TRAFFIC_SLOWER)
	{
		Side alone = side_with_only(own, id, before.latest);

		if (alone.latest != NULL && alone.traffic.calls > 0)
			after = alone;
	}

	Traffic fair = at_same_batch_size(&before, &after);

	outcome->after = after.traffic;
	outcome->status = traffic_compare(fair, after.traffic);

	double share = share_of(outcome, &before, &after, id);
	Traffic was = traffic_per_call(fair);
	Traffic is = traffic_per_call(after.traffic);

	if (share == 0)
	{
		outcome->status = TRAFFIC_UNCHANGED;
		return outcome->wasteful ? outcome : NULL;
	}
	outcome->pages_saved = share * after.all_calls * (was.pages - is.pages);
	outcome->ms_saved = share * after.all_calls * (was.ms - is.ms);
	return outcome;
}

/*
 * For an index that helped the statement: would it be slower without it, given the table's
 * indexes now?  If it has not run since, any index that it has yet to meet may be a replacement.
 */
bool
is_missed(Sightings own, int64 id, Traffic with, const MeasuredTable *now)
{
	const Sighting *last = side_of(own, id, true, DT_NOEND).latest;
	Side without = side_of(own, id, false, DT_NOEND);

	Assert(last != NULL && without.latest != NULL);
	if (without.latest->record->last_seen > last->record->last_seen)
		return traffic_compare(without.traffic, with) == TRAFFIC_FASTER;
	for (int i = 0; i < now->nindexes; i++)
		if (measured_index(last->table, now->indexes[i].id) == NULL)
			return false;
	return true;
}
