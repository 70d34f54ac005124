/* The scans of the indexes of Citus's tables, over all their shards. */
#ifndef IDXADVISE_DROPS_SHARDS_H
#define IDXADVISE_DROPS_SHARDS_H

#include "compat.h"

#include "utils/hsearch.h"
#include "utils/jsonb.h"

/* The subject of idx_advice_shards() that shard_counts answers. */
#define ABOUT_INDEXES "indexes"

/* What all the nodes of a cluster have counted. */
typedef struct ClusterCounts
{
	bool kept;         /* by every node */
	TimestampTz since; /* when the last of them began to count */
	List *gaps;        /* a phrase for each standby of a worker, which may have scans of its own */
	HTAB *shards;
} ClusterCounts;

/* Of one index, over every copy of every shard. */
typedef struct ShardUse
{
	bool everywhere; /* each has the index, and it is valid there */
	bool has_rows;
	int64 scans;
	int64 bytes;
	TimestampTz built; /* on the last of them */
} ShardUse;

extern Jsonb *shard_counts(void);
extern ClusterCounts *cluster_counts(void);
extern ShardUse use_on_shards(const ClusterCounts *cluster, Oid index);

#endif
