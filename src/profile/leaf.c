/*
 * Reads the size of a table or partition, and a sample of its rows.
 *
 * The sample answers what the statistics cannot: how many values an expression
 * has, how many rows pass several quals together, and where those rows lie.  It
 * is made of whole pages, spread evenly through the table, so it also shows
 * which rows share a page.  The same table always gives the same sample.
 *
 * Samples are kept for the call, up to a bound on their memory.  They hold rows
 * that the caller may have no right to see, so only figures leave this directory.
 * The table is not locked all that time, so its columns can change under a sample.
 */
#include "profile/leaf.h"

#include "access/xlog.h"
#include "catalog/pg_inherits.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "optimizer/plancat.h"
#include "storage/bufmgr.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/rls.h"

#include "families/family.h"
#include "profile/imported.h"
#include "profile/pages.h"
#include "profile/stored.h"

/*
 * A table's sample has about SAMPLE_ROWS rows, on a number of pages within these
 * bounds.  Fewer pages would miss the rows that lie together; more would make
 * asking for advice a load of its own.  Partitions share their table's pages.
 */
#define SAMPLE_ROWS 15000
#define MIN_SAMPLE_PAGES 150
#define MAX_SAMPLE_PAGES 400

/* A partition whose share is smaller than this goes by its statistics alone. */
#define MIN_PARTITION_PAGES 8

/* Advising goes table by table, so it needs the samples only of those that one is joined to. */
#define MAX_SAMPLES_BYTES ((Size) 24 * 1024 * 1024)
#define MAX_SAMPLED_TABLES 10

/*
 * The server caches some 20 kB for each table that a connection has planned, until
 * that ends.  Once its caches have grown by so much, we empty them now and then.
 */
#define MAX_CACHE_GROWTH ((Size) 8 * 1024 * 1024)
#define TRIMS_PER_FLUSH 256

struct Profiles
{
	MemoryContext memory;
	HTAB *leaves;
	dlist_head samples;
	Size cache_limit; /* of the server's caches of the catalog */
	int trims;        /* calls of profiles_trim */
	Oid last_root;    /* partitions come one after another, so their count is kept for the next */
	int last_root_members;
};

LeafSize
leaf_size(Relation leaf)
{
	LeafSize size;
	BlockNumber pages;
	const RelationProfile *imported = imported_profile(RelationGetRelid(leaf));

	if (imported != NULL)
	{
		PlannerSize planned = imported_size(RelationGetRelid(leaf), imported);

		size.pages = clamp(imported->pages, 0, planned.pages);
		return (LeafSize){Max(planned.tuples * size.pages / Max(planned.pages, 1), 1), size.pages,
						  planned.visible};
	}
	if (RecoveryInProgress() && !RelationIsPermanent(leaf))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("a standby cannot read unlogged table \"%s\"", RelationGetRelationName(leaf)));
	estimate_rel_size(leaf, NULL, &pages, &size.rows, &size.visible);

	/* The planner gives a table that was never vacuumed ten pages, in case it grows. */
	size.pages = RelationGetNumberOfBlocks(leaf);
	size.rows = Max(size.rows * Min(size.pages / Max(pages, 1), 1), 1);
	return size;
}

/* It lives as long as the current memory context. */
Profiles *
profiles_create(void)
{
	Profiles *profiles = palloc0(sizeof(Profiles));
	HASHCTL control = {
		.keysize = sizeof(Oid), .entrysize = sizeof(LeafProfile), .hcxt = CurrentMemoryContext};

	profiles->memory = CurrentMemoryContext;
	profiles->leaves =
		hash_create("pg_idxadvise leaves", 64, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	dlist_init(&profiles->samples);
	profiles->cache_limit = MemoryContextMemAllocated(CacheMemoryContext, false) + MAX_CACHE_GROWTH;
	return profiles;
}

static int
pages_to_sample(Profiles *profiles, Oid root, Relation leaf, LeafSize size)
{
	double pages = clamp(SAMPLE_ROWS * size.pages / size.rows, MIN_SAMPLE_PAGES, MAX_SAMPLE_PAGES);

	if (leaf->rd_tableam->scan_set_tidrange == NULL || imported_profile(RelationGetRelid(leaf)))
		return 0;
	if (root != RelationGetRelid(leaf))
	{
		if (profiles->last_root != root)
			profiles->last_root_members = list_length(find_all_inheritors(root, NoLock, NULL));
		profiles->last_root = root;
		pages = (double) MAX_SAMPLE_PAGES / profiles->last_root_members;
		if (pages < MIN_PARTITION_PAGES)
			return 0;
	}
	return (int) Min(pages, size.pages);
}

/* The relation has storage. */
LeafProfile *
leaf_profile(Profiles *profiles, Relation leaf)
{
	Oid relid = RelationGetRelid(leaf);
	LeafProfile *found = hash_search(profiles->leaves, &relid, HASH_FIND, NULL);

	if (found != NULL)
		return found;

	/* All that can fail comes before the entry is made. */
	LeafProfile profile = {
		.relid = relid, .root = whole_of(relid), .size = leaf_size(leaf), .profiles = profiles};

	profile.sample_pages = pages_to_sample(profiles, profile.root, leaf, profile.size);
	found = hash_search(profiles->leaves, &relid, HASH_ENTER, NULL);
	*found = profile;
	return found;
}

/*
 * The table is cut into as many stretches as the sample has pages, and one page
 * is taken from each.  Its place in the stretch varies, so that data which
 * repeats with the length of a stretch is not always met at the same point.
 */
static BlockNumber
sampled_page(const LeafProfile *leaf, int number)
{
	uint64 pages = (uint64) leaf->size.pages;
	uint64 first = pages * number / leaf->sample_pages;
	uint64 next = pages * (number + 1) / leaf->sample_pages;

	Assert(next > first);
	return (BlockNumber) (first + murmurhash32(number) % (next - first));
}

/* The page that a scan is on, and its copy. */
typedef struct PageCopy
{
	BlockNumber number;
	char *bytes;
} PageCopy;

/*
 * One copy of a heap's page is much quicker than one of each row.  It is made at the page's
 * first row, and needs no lock: the rows that an MVCC snapshot sees were written before,
 * and the scan's pin keeps them in place.  Another snapshot could see a row that came later.
 */
static HeapTupleHeader
keep_row(TableScanDesc scan, TupleTableSlot *row, PageCopy *copy)
{
	if (scan->rs_rd->rd_tableam != GetHeapamTableAmRoutine() || !IsMVCCSnapshot(scan->rs_snapshot))
		return ExecCopySlotHeapTuple(row)->t_data;

	const BufferHeapTupleTableSlot *pinned = (BufferHeapTupleTableSlot *) row;
	const char *page = BufferGetPage(pinned->buffer);
	ptrdiff_t offset = (char *) pinned->base.tuple->t_data - page;
	BlockNumber number = ItemPointerGetBlockNumber(&row->tts_tid);

	Assert(TTS_IS_BUFFERTUPLE(row) && offset > 0 && offset < BLCKSZ);
	if (copy->number != number)
		*copy = (PageCopy){number, memcpy(palloc(BLCKSZ), page, BLCKSZ)};
	return (HeapTupleHeader) (copy->bytes + offset);
}

static void
read_rows(Sample *sample, Relation relation)
{
	TupleTableSlot *row = table_slot_create(relation, NULL);
	TableScanDesc scan = NULL;
	PageCopy copy = {InvalidBlockNumber};

	for (int number = 0; number < sample->npages; number++)
	{
		BlockNumber first = sampled_page(sample->leaf, number);
		BlockNumber last = first;

		/* Each start of a scan asks the kernel for the table's size, so neighbours share one. */
		for (; number + 1 < sample->npages && sampled_page(sample->leaf, number + 1) == last + 1;
			 number++)
			last++;
		scan = start_page_scan(scan, relation, sampling_snapshot(), first, last);
		while (table_scan_getnextslot_tidrange(scan, ForwardScanDirection, row))
		{
			sample->pages = array_grow(sample->pages, sample->nrows, sizeof(BlockNumber));
			sample->pages[sample->nrows] = ItemPointerGetBlockNumber(&row->tts_tid);
			APPEND(sample->rows, sample->nrows) = keep_row(scan, row, &copy);
		}
	}
	ExecDropSingleTupleTableSlot(row);
	table_endscan(scan);
}

/* NULL if the leaf is empty, or is not sampled. */
Sample *
leaf_sample(LeafProfile *leaf, Relation relation)
{
	if (leaf->sample == NULL && leaf->sample_pages > 0)
	{
		/* Until it is complete, the sample goes with the caller's memory. */
		MemoryContext memory = AllocSetContextCreate(CurrentMemoryContext, "pg_idxadvise sample", 0,
													 64 * 1024, 256 * 1024);
		MemoryContext callers = MemoryContextSwitchTo(memory);
		Sample *sample = palloc(sizeof(Sample));

		*sample =
			(Sample){.memory = memory,
					 .leaf = leaf,
					 .slot = MakeSingleTupleTableSlot(
						 CreateTupleDescCopyConstr(RelationGetDescr(relation)), &TTSOpsVirtual),
					 .npages = leaf->sample_pages,
					 .whole = leaf->sample_pages >= leaf->size.pages};
		read_rows(sample, relation);
		MemoryContextSwitchTo(callers);
		MemoryContextSetParent(memory, leaf->profiles->memory);
		dlist_push_head(&leaf->profiles->samples, &sample->link);
		leaf->sample = sample;
	}
	if (leaf->sample == NULL)
		return NULL;
	dlist_move_head(&leaf->profiles->samples, &leaf->sample->link);
	return leaf->sample->nrows > 0 ? leaf->sample : NULL;
}

/*
 * Keeps the latest samples that fit their bound, and empties the server's caches if
 * they have outgrown theirs.  The caller holds no pointer into any sample.
 */
void
profiles_trim(Profiles *profiles)
{
	dlist_mutable_iter position;
	Size bytes = 0;
	Oid root = InvalidOid;
	int tables = 0;

	if (++profiles->trims % TRIMS_PER_FLUSH == 0 &&
		MemoryContextMemAllocated(CacheMemoryContext, false) > profiles->cache_limit)
		InvalidateSystemCaches();
	dlist_foreach_modify (position, &profiles->samples)
	{
		Sample *sample = dlist_container(Sample, link, position.cur);

		bytes += MemoryContextMemAllocated(sample->memory, false);
		tables += sample->leaf->root != root;
		root = sample->leaf->root;
		if (bytes <= MAX_SAMPLES_BYTES && tables <= MAX_SAMPLED_TABLES)
			continue;
		sample->leaf->sample = NULL;
		dlist_delete(&sample->link);
		MemoryContextDelete(sample->memory);
	}
}

/* Could the current role select every row and column? */
bool
relation_is_readable(Oid relid)
{
	return pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK &&
		   check_enable_rls(relid, InvalidOid, true) != RLS_ENABLED;
}

/* Has any of the table's values been moved out of its row?  An imported profile counts. */
bool
has_toasted_values(Relation table)
{
	const RelationProfile *imported = imported_profile(RelationGetRelid(table));

	if (imported != NULL)
		return imported->toast_pages > 0;
	return OidIsValid(table->rd_rel->reltoastrelid) &&
		   stored_bytes(table->rd_rel->reltoastrelid) > 0;
}

/* The rule of the view pg_stats. */
bool
column_is_readable(Oid relid, AttrNumber column)
{
	return relation_is_readable(relid) ||
		   (pg_attribute_aclcheck(relid, column, GetUserId(), ACL_SELECT) == ACLCHECK_OK &&
			check_enable_rls(relid, InvalidOid, true) != RLS_ENABLED);
}
