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

#include "base/scratch.h"
#include "describe/keys.h"
#include "profile/imported.h"
#include "profile/pages.h"

/* Evenly spaced, so that the same table gives the same advice. */
#define PAGES_READ 8

/* Fewer pairs of neighbours than this could be equal by luck. */
#define MIN_PAIRS 30

typedef struct Neighbours
{
	double pairs;
	double equal;
} Neighbours;

static void
compare_on_page(Relation leaf, AttrNumber number, BlockNumber page, Neighbours *neighbours)
{
	Form_pg_attribute column = TupleDescAttr(RelationGetDescr(leaf), number - 1);
	TupleTableSlot *row = table_slot_create(leaf, NULL);
	Datum previous = 0;
	bool has_previous = false;

	TableScanDesc scan = start_page_scan(NULL, leaf, sampling_snapshot(), page, page);

	while (table_scan_getnextslot_tidrange(scan, ForwardScanDirection, row))
	{
		bool isnull;
		Datum value = slot_getattr(row, number, &isnull);

		if (isnull)
			continue;
		neighbours->pairs += has_previous;
		neighbours->equal +=
			has_previous && datumIsEqual(value, previous, column->attbyval, column->attlen);
		previous = datumCopy(value, column->attbyval, column->attlen);
		has_previous = true;
	}
	ExecDropSingleTupleTableSlot(row);
	table_endscan(scan);
}

static Neighbours
compare_neighbours(Oid relid, const char *column)
{
	Scratch scratch = scratch_begin();
	Relation leaf = table_open(relid, AccessShareLock);
	const Var *named = (Var *) named_column(relid, column);
	uint64 pages = RelationGetNumberOfBlocks(leaf);
	Neighbours neighbours = {0};

	if (pages >= PAGES_READ && leaf->rd_tableam->scan_set_tidrange != NULL)
		for (int i = 0; i < PAGES_READ; i++)
			compare_on_page(leaf, named->varattno, (BlockNumber) (pages * i / PAGES_READ),
							&neighbours);
	table_close(leaf, NoLock);
	scratch_end(scratch);
	return neighbours;
}

/* Sets "together" in the KeyStats of a column that is compared for equality, once. */
void
measure_runs(const TableProfile *table, KeyProfile *known)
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

	Neighbours neighbours = compare_neighbours(table->sample, known->name);
	double present = 1 - stats->null_share;
	double by_chance = Max(stats->usual_share / (present * present), 1 / stats->distinct);

	known->runs_measured = true;
	if (neighbours.pairs >= MIN_PAIRS && by_chance < 1)
		stats->together =
			clamp((neighbours.equal / neighbours.pairs - by_chance) / (1 - by_chance), 0, 1);
}
