/*
 * Finds the columns whose equal values lie together, though in no order.
 *
 * Rows that were written together often share a value, such as a batch's uuid.
 * The statistics see that only if the values also rise or fall through the
 * table, so a few pages are read.  Values are compared as bytes: no user's code
 * runs.
 */
#include "profile/runs.h"

#include "access/table.h"
#include "storage/bufmgr.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "base/scratch.h"
#include "describe/keys.h"
#include "profile/imported.h"
#include "profile/pages.h"

/* Evenly spaced, so that the same table gives the same advice. */
#define PAGES_READ 8

/* Fewer pairs of neighbours than this could be equal by luck. */
#define MIN_PAIRS 30

/* Of one column: the rows that follow another on their page, and those with the same value. */
typedef struct Neighbours
{
	int pairs;
	int equal;
} Neighbours;

/* A null is passed over, so the rows on either side of it are neighbours. */
static void
compare_on_page(TableScanDesc scan, TupleTableSlot *row, Neighbours *neighbours)
{
	TupleDesc columns = row->tts_tupleDescriptor;
	Datum *previous = NEW_ARRAY(Datum, columns->natts);
	bool *has_previous = NEW_ARRAY(bool, columns->natts);

	while (table_scan_getnextslot_tidrange(scan, ForwardScanDirection, row))
	{
		slot_getallattrs(row);
		for (int c = 0; c < columns->natts; c++)
		{
			Form_pg_attribute column = TupleDescAttr(columns, c);

			if (row->tts_isnull[c])
				continue;
			neighbours[c].pairs += has_previous[c];
			if (has_previous[c] &&
				datumIsEqual(row->tts_values[c], previous[c], column->attbyval, column->attlen))
				neighbours[c].equal++;
			else
				previous[c] = datumCopy(row->tts_values[c], column->attbyval, column->attlen);
			has_previous[c] = true;
		}
	}
}

/* Reading the pages costs more than comparing their values, so all columns are done at once. */
static void
compare_neighbours(TableProfile *table, Relation leaf)
{
	int ncolumns = RelationGetNumberOfAttributes(leaf);
	Neighbours *neighbours =
		MemoryContextAllocZero(GetMemoryChunkContext(table), sizeof(Neighbours) * ncolumns);
	uint64 pages = RelationGetNumberOfBlocks(leaf);

	if (pages >= PAGES_READ && leaf->rd_tableam->scan_set_tidrange != NULL)
	{
		Scratch scratch = scratch_begin();
		TupleTableSlot *row = table_slot_create(leaf, NULL);
		TableScanDesc scan = NULL;

		for (int i = 0; i < PAGES_READ; i++)
		{
			BlockNumber page = (BlockNumber) (pages * i / PAGES_READ);

			scan = start_page_scan(scan, leaf, sampling_snapshot(), page, page);
			compare_on_page(scan, row, neighbours);
		}
		ExecDropSingleTupleTableSlot(row);
		table_endscan(scan);
		scratch_end(scratch);
	}
	table->neighbours = neighbours;
	table->nneighbours = ncolumns;
}

static Neighbours
neighbours_in(TableProfile *table, const char *column)
{
	Relation leaf = table_open(table->sample, AccessShareLock);
	AttrNumber number = ((Var *) named_column(table->sample, column))->varattno;

	/* The table is not locked between two calls, so it can have gained a column. */
	if (number > table->nneighbours)
		compare_neighbours(table, leaf);
	table_close(leaf, NoLock);
	return table->neighbours[number - 1];
}

/* Sets "together" in the KeyStats of a column that is compared for equality, once. */
void
measure_runs(TableProfile *table, KeyProfile *known)
{
	KeyStats *stats = &known->stats;

	if (known->runs_measured || known->is_expression || !known->has_statistics ||
		stats->correlation > CLUSTERED || 2 * stats->distinct > table->search.sample_rows)
		return;
	if (imported_profile(table->sample) != NULL)
	{
		const MeasuredKey *imported = imported_key(table->relid, known->name, false);

		stats->together = imported != NULL ? clamp(imported->together, 0, 1) : 0;
		return;
	}

	Neighbours neighbours = neighbours_in(table, known->name);
	double present = 1 - stats->null_share;
	double by_chance = Max(stats->usual_share / (present * present), 1 / stats->distinct);

	known->runs_measured = true;
	if (neighbours.pairs >= MIN_PAIRS && by_chance < 1)
		stats->together = clamp(
			((double) neighbours.equal / neighbours.pairs - by_chance) / (1 - by_chance), 0, 1);
}
