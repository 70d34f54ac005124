/*
 * Reads what a relation stores on this node, for the code that builds, proves or drops an index.
 *
 * That code acts on the relations as they are here, so it needs exact facts and no estimates.
 */
#include "profile/stored.h"

#include "access/genam.h"
#include "access/relation.h"
#include "storage/bufmgr.h"
#include "storage/smgr.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "families/partitions.h"

/* Of a table or an index, with its partitions, as pg_relation_size() counts. */
int64
stored_bytes(Oid relid)
{
	int64 bytes = 0;

	foreach_oid (each, partition_tree(relid, AccessShareLock))
	{
		Relation relation = relation_open(each, AccessShareLock);

		if (RELKIND_HAS_STORAGE(relation->rd_rel->relkind) &&
			smgrexists(RelationGetSmgr(relation), MAIN_FORKNUM))
			bytes += (int64) RelationGetNumberOfBlocks(relation) * BLCKSZ;
		relation_close(relation, AccessShareLock);
	}
	return bytes;
}

/* Has this expression index entries, as its build counted them, but no statistics on any key? */
bool
index_lacks_statistics(Oid indexid)
{
	Relation index = index_open(indexid, AccessShareLock);
	bool lacks = index->rd_rel->reltuples > 0;

	for (int k = 1; k <= IndexRelationGetNumberOfKeyAttributes(index); k++)
		lacks &= !SearchSysCacheExists3(STATRELATTINH, ObjectIdGetDatum(indexid),
										Int16GetDatum((int16) k), BoolGetDatum(false));
	index_close(index, NoLock);
	return lacks;
}
