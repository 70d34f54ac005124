/*
 * Reads what a table and its indexes lack in upkeep.
 *
 * The catalog and the cumulative statistics come first.  Pages are read only of a
 * table that those make suspect, and never where an imported profile stands in for it.
 */
#include "profile/health.h"

#include <math.h>

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/nbtree.h"
#include "access/table.h"
#include "access/visibilitymap.h"
#include "catalog/pg_am.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_statistic.h"
#include "executor/spi.h"
#include "optimizer/plancat.h"
#include "storage/bufmgr.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "describe/indexes.h"
#include "guard/gucs.h"
#include "profile/imported.h"
#include "profile/pages.h"
#include "profile/planner_hooks.h"
#include "profile/statistics.h"
#include "profile/stored.h"

/* A relation of fewer pages cannot make a statement costly. */
#define FEW_PAGES 32

/* A relation is bloated at so many times the size of its contents. */
#define BLOAT 2.5

/* So large a share of dead rows may leave a table mostly empty, whatever pg_class says. */
#define MANY_DEAD 0.2

#define CENSUS_PAGES 200

/* No more than this is read of an empty end, to find where it begins. */
#define LONGEST_END 50000

/* The rows of a whole table that a snapshot sees, from some of its pages. */
typedef struct Census
{
	double rows;
	double bytes;
} Census;

static Census
take_census(Relation leaf, Snapshot snapshot, double pages)
{
	TupleTableSlot *row = table_slot_create(leaf, NULL);
	double step = Max(pages / CENSUS_PAGES, 1);
	Census census = {0};

	for (int n = 0; (n + 0.5) * step < pages; n++)
	{
		BlockNumber page = (BlockNumber) ((n + 0.5) * step);
		TableScanDesc scan = start_page_scan(NULL, leaf, snapshot, page, page);

		while (table_scan_getnextslot_tidrange(scan, ForwardScanDirection, row))
		{
			census.rows += step;
			census.bytes +=
				step * (double) (MAXALIGN(ExecFetchSlotHeapTuple(row, false, NULL)->t_len) +
								 sizeof(ItemIdData));
		}
		table_endscan(scan);
	}
	ExecDropSingleTupleTableSlot(row);
	return census;
}

static double
pages_up_to_last_row(Relation leaf, double pages)
{
	TupleTableSlot *row = table_slot_create(leaf, NULL);
	double kept = Max(pages - LONGEST_END, 0);
	TableScanDesc scan = start_page_scan(NULL, leaf, INSPECTION_SNAPSHOT, (BlockNumber) kept,
										 (BlockNumber) pages - 1);

	if (table_scan_getnextslot_tidrange(scan, BackwardScanDirection, row))
		kept = ItemPointerGetBlockNumber(&row->tts_tid) + 1;
	ExecDropSingleTupleTableSlot(row);
	table_endscan(scan);
	return kept;
}

static double
pages_for(double bytes, int fillfactor)
{
	return Max(ceil(bytes / (BLCKSZ - SizeOfPageHeaderData) * 100 / fillfactor), 1);
}

/* Puts what the table's pages show in the place of what the catalog suggests. */
static void
inspect_pages(LeafHealth *health, Relation leaf)
{
	LeafSize *size = &health->profile->size;
	int fillfactor = RelationGetFillFactor(leaf, HEAP_DEFAULT_FILLFACTOR);
	Census live = take_census(leaf, INSPECTION_SNAPSHOT, size->pages);

	size->rows = Max(live.rows, 1);
	health->packed_pages = Min(pages_for(live.bytes, fillfactor), size->pages);
	if (BLOAT * health->packed_pages <= size->pages)
		health->kept_pages = pages_up_to_last_row(leaf, size->pages);
	if (health->dead_rows > 0)
	{
		SnapshotData unremovable = {0};

		InitNonVacuumableSnapshot(unremovable, GlobalVisTestFor(leaf));
		health->held_back =
			2 * (take_census(leaf, &unremovable, size->pages).rows - live.rows) > health->dead_rows;
	}
}

/* Equal keys are stored once if the index deduplicates.  Its columns are taken to be unrelated. */
static double
packed_index_pages(Relation index, double entries)
{
	Oid table = index->rd_index->indrelid;
	double width = sizeof(IndexTupleData);
	double keys = BTGetDeduplicateItems(index) && _bt_allequalimage(index, false) ? 1 : entries;

	for (int k = 0; k < IndexRelationGetNumberOfAttributes(index); k++)
	{
		AttrNumber column = index->rd_index->indkey.values[k];
		HeapTuple statistics =
			column != 0 ? column_statistics(table, column)
						: column_statistics(RelationGetRelid(index), (AttrNumber) (k + 1));
		int32 known = statistics ? ((Form_pg_statistic) GETSTRUCT(statistics))->stawidth : 0;

		width += known > 0
					 ? known
					 : get_typavgwidth(TupleDescAttr(RelationGetDescr(index), k)->atttypid, -1);
		keys = known > 0 ? Min(keys / statistics_share_of_value(statistics, entries), entries)
						 : entries;
	}
	width = (double) (MAXALIGN((Size) width) + sizeof(ItemIdData));
	return 1 + pages_for(Min(entries * width, keys * width + entries * sizeof(ItemPointerData)),
						 BTGetFillFactor(index));
}

static void
inspect_index(LeafHealth *health, Oid indexid)
{
	Relation index = index_open(indexid, AccessShareLock);
	const RelationProfile *imported = imported_profile(indexid);
	bool partial = !heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL);
	BloatedIndex found = {indexid, imported ? imported->pages : RelationGetNumberOfBlocks(index)};

	if (index->rd_rel->relam == BTREE_AM_OID && found.pages >= FEW_PAGES)
	{
		/* A partial index has the entries that it was last counted with, and those of new rows. */
		double counted = imported ? imported->reltuples : index->rd_rel->reltuples;
		double entries = health->profile->size.rows;

		found.packed_pages = packed_index_pages(
			index, partial ? Min(Max(counted, 0) + health->changed_rows, entries) : entries);
		if (BLOAT * found.packed_pages <= found.pages)
			health->bloated_indexes = lappend(health->bloated_indexes,
											  memcpy(palloc(sizeof(found)), &found, sizeof(found)));
	}
	if (imported == NULL && !partial &&
		!heap_attisnull(index->rd_indextuple, Anum_pg_index_indexprs, NULL) &&
		index_lacks_statistics(indexid))
		health->unanalyzed = lappend_oid(health->unanalyzed, indexid);
	index_close(index, AccessShareLock);
}

/* Is there a column that ANALYZE would describe, and has not? */
static bool
lacks_statistics(Relation table, bool inherited)
{
	Oid relid = RelationGetRelid(table);
	bool lacks = false;

	for (AttrNumber column = 1; column <= RelationGetNumberOfAttributes(table) && !lacks; column++)
	{
		if (imported_profile(relid) != NULL
				? imported_statistics(relid, column, inherited, false) != NULL
				: SearchSysCacheExists3(STATRELATTINH, ObjectIdGetDatum(relid),
										Int16GetDatum(column), BoolGetDatum(inherited)))
			continue;

		HeapTuple attribute = SearchSysCacheAttNum(relid, column);
		bool is_default;

		if (attribute == NULL)
			continue;
		lacks = (SysCacheGetAttr(ATTNUM, attribute, Anum_pg_attribute_attstattarget, &is_default) !=
					 0 ||
				 is_default) &&
				get_attgenerated(relid, column) != ATTRIBUTE_GENERATED_VIRTUAL;
		ReleaseSysCache(attribute);
	}
	return lacks;
}

/* A profile has no visibility map, so its changed rows are taken to lie at random. */
static void
read_imported(LeafHealth *health, const RelationProfile *imported)
{
	LeafSize *size = &health->profile->size;

	health->dead_rows = Max(imported->dead_rows, 0);
	health->changed_rows = Max(imported->changes, 0);
	size->visible *= exp(-Max(health->dead_rows, health->changed_rows) / Max(size->pages, 1));
}

static void
read_local(LeafHealth *health, Relation leaf)
{
	const PgStat_StatTabEntry *counts = pgstat_fetch_stat_tabentry(health->relid);
	LeafSize *size = &health->profile->size;
	BlockNumber visible;

	health->dead_rows = counts ? (double) dead_tuples(counts) : 0;
	health->changed_rows = counts ? (double) changes_since_analyze(counts) : 0;
	visibilitymap_count(leaf, &visible, NULL);
	size->visible = Min(visible / Max(size->pages, 1), 1);
}

static LeafHealth *
leaf_health(Profiles *profiles, Relation leaf)
{
	const RelationProfile *imported = imported_profile(RelationGetRelid(leaf));
	LeafHealth *health = palloc(sizeof(LeafHealth));
	LeafSize size = leaf_size(leaf);
	double row_bytes = get_relation_data_width(RelationGetRelid(leaf), NULL);

	row_bytes = (double) (MAXALIGN(SizeofHeapTupleHeader + (Size) row_bytes) + sizeof(ItemIdData));
	*health = (LeafHealth){.relid = RelationGetRelid(leaf),
						   .profile = leaf_profile(profiles, leaf),
						   .planner_visible = size.visible,
						   .kept_pages = size.pages,
						   .has_toast = has_toasted_values(leaf),
						   .packed_pages =
							   Min(pages_for(size.rows * row_bytes,
											 RelationGetFillFactor(leaf, HEAP_DEFAULT_FILLFACTOR)),
								   size.pages),
						   .stale = size.pages > 0 && statistics_are_stale(leaf),
						   .lacks_statistics = size.pages > 0 && lacks_statistics(leaf, false)};
	if (imported != NULL)
		read_imported(health, imported);
	else
		read_local(health, leaf);

	/* The server counts changes some time after they are made, so growth counts too. */
	health->changed_rows =
		Max(health->changed_rows, size.rows - Max(imported_class(leaf)->reltuples, 0));
	health->visible = health->profile->size.visible;
	if (imported == NULL && size.pages >= FEW_PAGES &&
		(BLOAT * health->packed_pages <= size.pages || health->dead_rows >= MANY_DEAD * size.rows))
		inspect_pages(health, leaf);
	if (size.pages < FEW_PAGES || BLOAT * health->packed_pages > size.pages ||
		(imported != NULL && health->lacks_statistics))
		health->packed_pages = size.pages;
	foreach_oid (indexid, valid_indexes(leaf))
		inspect_index(health, indexid);
	return health;
}

/* The caller has locked the table.  Partitions are locked one at a time. */
TableHealth *
table_health(Profiles *profiles, Oid relid)
{
	TableHealth *table = palloc0(sizeof(TableHealth));
	List *members = find_all_inheritors(relid, NoLock, NULL);

	table->relid = relid;
	profile_hooks_begin();
	PG_TRY();
	{
		foreach_oid (oid, members)
		{
			Relation member = try_table_open(oid, AccessShareLock);

			if (member == NULL)
				continue;
			if (oid == relid && list_length(members) > 1)
				table->parent_lacks_statistics = lacks_statistics(member, true);
			if (RELKIND_HAS_STORAGE(member->rd_rel->relkind) && !RELATION_IS_OTHER_TEMP(member) &&
				member->rd_rel->relam == HEAP_TABLE_AM_OID)
				table->leaves = lappend(table->leaves, leaf_health(profiles, member));
			table_close(member, AccessShareLock);
		}
	}
	PG_FINALLY();
	{
		profile_hooks_end();
	}
	PG_END_TRY();
	return table;
}

/* Names the oldest thing that keeps VACUUM from removing this database's rows, or returns NULL. */
const char *
horizon_holder(void)
{
	static const char *const query =
		"SELECT holder FROM ("
		"  SELECT 'the transaction of process ' || pid, greatest(age(backend_xmin), "
		"age(backend_xid))"
		"  FROM pg_stat_activity"
		"  WHERE pid <> pg_backend_pid() AND (datname = current_database() OR datname IS NULL)"
		"  UNION ALL SELECT 'replication slot ' || quote_ident(slot_name), age(xmin)"
		"  FROM pg_replication_slots"
		"  UNION ALL SELECT 'prepared transaction ' || quote_literal(gid), age(transaction)"
		"  FROM pg_prepared_xacts WHERE database = current_database()) holders (holder, age) "
		"WHERE age > 0 ORDER BY age DESC LIMIT 1";
	MemoryContext callers = CurrentMemoryContext;
	const char *holder = NULL;
	int level = guard_fix_deparsing(); /* for its search_path */

	SPI_connect();
	if (SPI_execute(query, true, 1) == SPI_OK_SELECT && SPI_processed == 1)
		holder = MemoryContextStrdup(callers,
									 SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1));
	SPI_finish();
	AtEOXact_GUC(true, level);
	return holder;
}
