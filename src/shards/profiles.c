/*
 * Takes the profiles of a node's shards, and gives each of Citus's tables one of them.
 *
 * A statement is planned and run on one shard at a time, so the table, which is empty, gets the
 * sizes and statistics of its largest shard.  The others add to the size of an index, and to
 * what is known of values that would fail its build.
 */
#include "shards/profiles.h"

#include <math.h>

#include "utils/lsyscache.h"

#include "advise/advise.h"
#include "advise/gather.h"
#include "config/settings.h"
#include "families/citus.h"
#include "profile/export.h"
#include "profile/imported.h"
#include "store/evidence.h"
#include "store/visible.h"

/* A copy of a shard on one node.  A reference table's shard has one on each. */
typedef struct Placement
{
	Shard shard;
	Oid relid; /* only on that node */
	RelationProfile profile;
} Placement;

static int
by_table_largest_first(const void *left, const void *right)
{
	const Placement *a = left;
	const Placement *b = right;

	ORDER_BY(COMPARE(a->shard.table, b->shard.table));
	ORDER_BY(COMPARE(b->profile.pages, a->profile.pages));
	ORDER_BY(COMPARE(b->profile.ncolumns, a->profile.ncolumns));
	return COMPARE(a->shard.id, b->shard.id);
}

static Evidence
evidence_of_shards(void)
{
	Record *records;
	int count = visible_records(evidence_database(), &records);
	int kept = 0;

	for (const Record *record = records; record < records + count; record++)
		if (record->statement == NULL ||
			shard_named(record->statement->scans[0].schema, record->statement->scans[0].table))
			records[kept++] = *record;
	return evidence_of_records(records, kept, evidence_horizon());
}

/*
 * Of the shards on this node.  Statistics are large, so only the largest shard of each table has
 * them.  Only here can the rows be read, so the advice is run for what it learns from them.
 */
ProfileSet
shard_profiles_take(void)
{
	ProfileSet set = {profile_source()};
	Placement *placements = NULL;
	int count = 0;

	foreach_ptr (const Shard, shard, all_shards())
	{
		Placement placement = {*shard, shard_relation(shard)};

		if (OidIsValid(placement.relid) &&
			profile_take(placement.relid, NULL, false, &placement.profile))
			APPEND(placements, count) = placement;
	}
	if (count == 0)
		return set;
	qsort(placements, count, sizeof(Placement), by_table_largest_first);

	Evidence evidence = evidence_of_shards();
	const Advising *advising = advise(&evidence, (Limits){INT_MAX, INFINITY}, false);

	for (Placement *each = placements; each < placements + count; each++)
	{
		bool largest = each == placements || each[-1].shard.table != each->shard.table;
		const Table *advised = advised_table(advising, each->relid);

		if (largest || advised != NULL)
			profile_take(each->relid, advised ? advised->profile : NULL, largest, &each->profile);
		APPEND(set.tables, set.ntables) = each->profile;
	}
	if (!setting_keep_values)
		profiles_forget_values(&set);
	return set;
}

static MeasuredKey *
key_like(const RelationProfile *profile, const MeasuredKey *key)
{
	for (MeasuredKey *each = profile->keys; each < profile->keys + profile->nkeys; each++)
		if (each->is_expression == key->is_expression && strcmp(each->name, key->name) == 0)
			return each;
	return NULL;
}

/* A build fails if it does on any shard, and is known not to only if all were inspected. */
static void
merge_keys(RelationProfile *table, const Placement *placements, int count)
{
	table->keys = NULL;
	table->nkeys = 0;
	for (const Placement *each = placements; each < placements + count; each++)
		for (int k = 0; k < each->profile.nkeys; k++)
			if (key_like(table, &each->profile.keys[k]) == NULL)
				APPEND(table->keys, table->nkeys) = each->profile.keys[k];
	for (MeasuredKey *key = table->keys; key < table->keys + table->nkeys; key++)
		for (const Placement *each = placements; each < placements + count; each++)
		{
			const MeasuredKey *its = key_like(&each->profile, key);

			/* An empty shard has no value to fail on, but a partitioned one only looks empty. */
			if (its == NULL || !its->inspected)
			{
				key->unchecked |= each->profile.pages > 0 || table->pages == 0;
				continue;
			}
			key->inspected = true;
			key->unchecked |= its->unchecked;
			key->widest = Max(key->widest, its->widest);
			if (key->failure == NULL)
				key->failure = its->failure;
		}
}

/*
 * Each value of the distribution column lies on one shard.  This shard's common values would
 * have the planner expect no row for a value of another, so all get the average.
 */
static void
forget_common_values(RelationProfile *table, const char *column)
{
	for (ColumnProfile *each = table->columns; each < table->columns + table->ncolumns; each++)
		if (column != NULL && text_compare(each->name, column) == 0)
			each->most_common_vals = NULL;
}

/* The placements are those of one table, the largest first. */
static void
stand_in(const Placement *placements, int count)
{
	Oid relid = placements->shard.table;
	RelationProfile *table = palloc(sizeof(RelationProfile));
	double pages = 0;

	*table = placements->profile;
	table->name = get_rel_name(relid);
	if (table->name == NULL)
		return; /* it has just been dropped */
	for (int i = 0; i < table->nindexes; i++)
		table->indexes[i].name = distributed_index_name(table->schema, table->indexes[i].name);
	for (const Placement *each = placements; each < placements + count; each++)
	{
		pages += each->profile.pages;
		table->toast_pages = Max(table->toast_pages, each->profile.toast_pages);
	}
	merge_keys(table, placements, count);
	forget_common_values(table, distribution_column(relid));

	/* A shard that was locked gave no profile.  It counts as an average one, with any values. */
	int shards = list_length(shards_of(relid));
	double all_pages = pages * Max(shards, count) / count;

	for (int k = 0; k < table->nkeys; k++)
		table->keys[k].unchecked |= count < shards;
	imported_add_shards(table,
						(ShardCount){Max(shards, count), Max(all_pages / Max(table->pages, 1), 1)});
}

/* Takes a ProfileSet of each node.  They must lie in imported_memory(), as all it makes does. */
void
shard_profiles_use(const List *sets)
{
	Placement *placements = NULL;
	int count = 0;

	Assert(CurrentMemoryContext == imported_memory());
	foreach_ptr (const ProfileSet, set, sets)
		for (int t = 0; t < set->ntables; t++)
		{
			const Shard *shard = shard_named(set->tables[t].schema, set->tables[t].name);

			if (shard != NULL)
				APPEND(placements, count) = (Placement){*shard, .profile = set->tables[t]};
		}
	if (count > 1)
		qsort(placements, count, sizeof(Placement), by_table_largest_first);
	for (int first = 0, next = 0; first < count; first = next)
	{
		while (next < count && placements[next].shard.table == placements[first].shard.table)
			next++;
		stand_in(&placements[first], next - first);
	}
}
