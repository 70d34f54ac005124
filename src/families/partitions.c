/* Finds the partitioned table of a partition, and the partitions of a table. */
#include "families/partitions.h"

#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "utils/lsyscache.h"

/* Of a table or an index; itself if it is no partition. */
Oid
partition_root(Oid relid)
{
	List *ancestors = get_rel_relispartition(relid) ? get_partition_ancestors(relid) : NIL;

	return ancestors != NIL ? llast_oid(ancestors) : relid;
}

/* A table or an index, then its partitions at every level, which get the lock. */
List *
partition_tree(Oid relid, LOCKMODE lock)
{
	char kind = get_rel_relkind(relid);

	if (kind != RELKIND_PARTITIONED_TABLE && kind != RELKIND_PARTITIONED_INDEX)
		return list_make1_oid(relid);
	return find_all_inheritors(relid, lock, NULL);
}
