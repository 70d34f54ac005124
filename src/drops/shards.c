/*
 * Sums the scans of an index over the shards of a Citus table.
 *
 * The table's own index is never scanned.  Each node reports the counters of its shards, and the
 * coordinator adds them up.  A sum that lacked a node or a shard could call an index unused that
 * is not, so either is an error.
 */
#include "drops/shards.h"

#include "utils/lsyscache.h"

#include "drops/counters.h"
#include "drops/nodes.h"
#include "families/citus_workers.h"
#include "guard/guard.h"
#include "rollout/existing.h"
#include "store/format_read.h"
#include "store/format_write.h"

#define MAX_SHARDS 1000000

typedef struct IndexCounts
{
	const char *name;
	int64 scans;
	int64 bytes;
	TimestampTz built;
} IndexCounts;

/* A copy of a shard on one node, with its valid indexes. */
typedef struct PlacementCounts
{
	int64 id;
	bool has_rows;
	int nindexes;
	IndexCounts *indexes;
} PlacementCounts;

typedef struct NodeCounts
{
	bool kept;
	TimestampTz since;
	Strings gaps;
	int nshards;
	PlacementCounts *shards;
} NodeCounts;

typedef struct CountedShard
{
	int64 id;         /* the hash key */
	List *placements; /* of PlacementCounts */
} CountedShard;

/* clang-format off */
static const Field index_fields[] = {
	FIELD("name", IndexCounts, name, FIELD_NAME, .required = true),
	FIELD("scans", IndexCounts, scans, FIELD_COUNT),
	FIELD("bytes", IndexCounts, bytes, FIELD_COUNT),
	FIELD("built", IndexCounts, built, FIELD_COUNT),
	{0}};

static const Field shard_fields[] = {
	FIELD("id", PlacementCounts, id, FIELD_BITS),
	FIELD("has_rows", PlacementCounts, has_rows, FIELD_BOOL),
	ARRAY("indexes", PlacementCounts, indexes, IndexCounts, index_fields, MAX_ITEMS),
	{0}};

static const Field node_fields[] = {
	FIELD("kept", NodeCounts, kept, FIELD_BOOL),
	FIELD("since", NodeCounts, since, FIELD_COUNT),
	FIELD("gaps", NodeCounts, gaps, FIELD_STRINGS),
	ARRAY("shards", NodeCounts, shards, PlacementCounts, shard_fields, MAX_SHARDS),
	{0}};
/* clang-format on */

typedef struct Counting
{
	const Shard *shard;
	Oid relid;
	NodeCounts *node;
} Counting;

/* A partitioned shard has no rows and no scans: its partitions are shards too. */
static void
count_shard(void *argument)
{
	const Counting *counting = argument;
	PlacementCounts shard = {counting->shard->id};

	guard_limit_lock_waits();
	if (!lock_if_exists(counting->relid))
		return;
	if (RELKIND_HAS_STORAGE(get_rel_relkind(counting->relid)))
	{
		shard.has_rows = stored_bytes(counting->relid) > 0;
		foreach_oid (index, indexes_of(counting->relid))
		{
			TimestampTz built = index_built(index, list_make1_oid(index));

			if (index_flags(index).valid)
				APPEND(shard.indexes, shard.nindexes) = (IndexCounts){
					get_rel_name(index), index_scans(index), stored_bytes(index), Max(built, 0)};
		}
	}
	APPEND(counting->node->shards, counting->node->nshards) = shard;
}

/* Holds one shard's lock at a time. */
static NodeCounts
count_here(void)
{
	NodeCounts node = {counters_are_kept(), counters_started()};

	guard_reset_lock_waits();
	foreach_ptr (const Shard, shard, all_shards())
	{
		Counting counting = {shard, shard_relation(shard), &node};
		const ErrorData *error =
			OidIsValid(counting.relid) ? guard_try_and_undo(count_shard, &counting) : NULL;

		if (error != NULL)
			ereport(ERROR, errcode(error->sqlerrcode),
					errmsg("could not count the index scans of shard " INT64_FORMAT ": %s",
						   shard->id, error->message));
	}
	return node;
}

/* What a worker tells its coordinator. */
Jsonb *
shard_counts(void)
{
	NodeCounts counts = count_here();
	ClusterNode *node = node_here();
	StringInfoData json;

	node->name = "the worker";
	foreach_ptr (const char, gap, nodes_unaccounted_for(list_make1(node)))
		strings_add(&counts.gaps, gap);
	initStringInfo(&json);
	format_write_object(&json, node_fields, &counts);
	return format_parse(json.data);
}

static void
add_node(ClusterCounts *cluster, const NodeCounts *node)
{
	cluster->kept &= node->kept;
	cluster->since = Max(cluster->since, node->since);
	for (PlacementCounts *shard = node->shards; shard < node->shards + node->nshards; shard++)
	{
		bool found;
		CountedShard *counted = hash_search(cluster->shards, &shard->id, HASH_ENTER, &found);

		counted->placements = lappend(found ? counted->placements : NIL, shard);
	}
}

static void
add_worker(ClusterCounts *cluster, const WorkerReply *reply)
{
	Jsonb *json = format_parse(reply->text);
	NodeCounts node = {0};

	format_read_object(&(JsonbValue){.type = jbvBinary, .val.binary.data = &json->root},
					   node_fields, &node, "a worker's counts");
	add_node(cluster, &node);
	for (int g = 0; g < node.gaps.count; g++)
		cluster->gaps =
			lappend(cluster->gaps, psprintf("at %s, %s", reply->worker, node.gaps.items[g]));
}

/* NULL unless this is a coordinator, and some table has shards. */
ClusterCounts *
cluster_counts(void)
{
	List *shards = all_shards();

	if (shards == NIL || !speaks_for_workers())
		return NULL;

	HASHCTL control = {
		.keysize = sizeof(int64), .entrysize = sizeof(CountedShard), .hcxt = CurrentMemoryContext};
	ClusterCounts *cluster = palloc(sizeof(ClusterCounts));
	NodeCounts here = count_here();

	*cluster =
		(ClusterCounts){.kept = true,
						.shards = hash_create("pg_idxadvise shards", list_length(shards), &control,
											  HASH_ELEM | HASH_BLOBS | HASH_CONTEXT)};
	add_node(cluster, &here);
	foreach_ptr (const WorkerReply, reply, ask_about_shards(ABOUT_INDEXES))
		add_worker(cluster, reply);
	foreach_ptr (const Shard, shard, shards)
		if (hash_search(cluster->shards, &shard->id, HASH_FIND, NULL) == NULL &&
			get_rel_name(shard->table) != NULL)
			ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("no node has counted the index scans of shard " INT64_FORMAT
						   " of table \"%s\"",
						   shard->id, get_rel_name(shard->table)),
					errhint("If the table is being distributed or its shards moved, ask again "
							"when that is committed."));
	return cluster;
}

static void
add_placement(ShardUse *use, const PlacementCounts *placement, const char *name)
{
	use->has_rows |= placement->has_rows;
	for (const IndexCounts *index = placement->indexes;
		 index < placement->indexes + placement->nindexes; index++)
		if (strcmp(index->name, name) == 0)
		{
			use->scans += index->scans;
			use->bytes += index->bytes;
			use->built = Max(use->built, index->built);
			return;
		}
	use->everywhere = false;
}

/* With its partitions.  The caller has locked the index's table. */
ShardUse
use_on_shards(const ClusterCounts *cluster, Oid index)
{
	ShardUse use = {.everywhere = true};

	foreach_oid (part, with_partitions(index))
		foreach_ptr (const Shard, shard,
					 get_rel_relkind(part) == RELKIND_INDEX ? shards_of(index_flags(part).table)
															: NIL)
		{
			const CountedShard *counted = hash_search(cluster->shards, &shard->id, HASH_FIND, NULL);

			use.everywhere &= counted != NULL; /* it is newer than the counts */
			foreach_ptr (const PlacementCounts, placement,
						 counted != NULL ? counted->placements : NIL)
				add_placement(&use, placement, name_on_shard(get_rel_name(part), shard->id));
		}
	return use;
}
