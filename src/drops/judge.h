/* Judges which indexes of one table, and of its partitions, can go. */
#ifndef IDXADVISE_DROPS_JUDGE_H
#define IDXADVISE_DROPS_JUDGE_H

#include "drops/shards.h"
#include "rollout/definition.h"

/* An index that is not part of another.  A partitioned one is summed over its parts. */
typedef struct Judged
{
	Oid oid;
	Oid table;
	List *ancestors; /* of its table */
	Definition definition;
	IndexFlags flags;
	bool fixed;          /* something depends on this very index */
	bool has_valid_part; /* attached or not */
	int64 scans;
	List *parts;        /* itself, and its indexes on partitions or chunks */
	ShardUse shards;    /* all 0 unless its table has Citus shards */
	const char *reason; /* NULL while it is to stay */
	struct Judged *covered_by;
	bool stands_in; /* for an index that goes, so it must stay */
} Judged;

extern List *judge_hypertable(Oid root, bool counted);
extern List *judge_distributed(Oid root, const List *managed, const ClusterCounts *cluster,
							   bool counted);
extern List *judge_indexes(Oid root, const List *managed, bool counted);

#endif
