/* Finds the indexes that are not needed, or that this node has not scanned. */
#ifndef IDXADVISE_DROPS_DROPS_H
#define IDXADVISE_DROPS_DROPS_H

#include "compat.h"

#include "nodes/pg_list.h"

#include "base/base.h"
#include "drops/shards.h"

typedef struct Drop
{
	Oid table;
	Oid index;
	const char *table_name; /* these three with their schemas */
	const char *index_name;
	const char *cover_name;
	Strings tenant_keys; /* of a tenant's: see tenant_key.  The first has its name. */
	bool unlogged;
	const char *reason;
	int64 bytes;
	TimestampTz unused_since; /* 0 unless that is the reason */
	const char *ddl;
	const char *restore_ddl;
	List *restore_steps;
	Oid covered_by; /* of a duplicate or redundant one */
} Drop;

extern List *find_drops(bool counted, const ClusterCounts *cluster);

#endif
