/* Reads the state of tables and indexes.  The caller holds a lock on the table. */
#include "act/existing.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_index.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/procarray.h"
#include "storage/smgr.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "catalog/spell.h"

/* All false if it was dropped concurrently. */
IndexFlags
index_flags(Oid indexid)
{
	HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(indexid));
	IndexFlags flags = {0};

	if (HeapTupleIsValid(tuple))
	{
		Form_pg_index form = (Form_pg_index) GETSTRUCT(tuple);

		flags = (IndexFlags){.table = form->indrelid,
							 .valid = form->indisvalid,
							 .unique = form->indisunique,
							 .immediate = form->indimmediate,
							 .nulls_not_distinct = form->indnullsnotdistinct,
							 .replica_identity = form->indisreplident,
							 .clustered = form->indisclustered,
							 .check_xmin = form->indcheckxmin};
		ReleaseSysCache(tuple);
	}
	return flags;
}

/* In order of OID.  Unlike the relation cache's list, it has those left half dropped. */
List *
indexes_of(Oid relid)
{
	Relation catalog = relation_open(IndexRelationId, AccessShareLock);
	ScanKeyData key;
	List *indexes = NIL;

	ScanKeyInit(&key, Anum_pg_index_indrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(relid));

	SysScanDesc scan = systable_beginscan(catalog, IndexIndrelidIndexId, true, NULL, 1, &key);

	for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan));)
		indexes = lappend_oid(indexes, ((Form_pg_index) GETSTRUCT(tuple))->indexrelid);
	systable_endscan(scan);
	relation_close(catalog, AccessShareLock);
	list_sort(indexes, list_oid_cmp);
	return indexes;
}

/* A table or an index, then its partitions at every level, which are locked against dropping. */
List *
with_partitions(Oid relid)
{
	char kind = get_rel_relkind(relid);

	if (kind != RELKIND_PARTITIONED_TABLE && kind != RELKIND_PARTITIONED_INDEX)
		return list_make1_oid(relid);
	return find_all_inheritors(relid, AccessShareLock, NULL);
}

/* Of a table or an index, with its partitions, as pg_relation_size() counts. */
int64
stored_bytes(Oid relid)
{
	int64 bytes = 0;
	ListCell *cell;

	foreach (cell, with_partitions(relid))
	{
		Relation relation = try_relation_open(lfirst_oid(cell), AccessShareLock);

		if (relation == NULL)
			continue;
		if (RELKIND_HAS_STORAGE(relation->rd_rel->relkind) &&
			smgrexists(RelationGetSmgr(relation), MAIN_FORKNUM))
			bytes += (int64) RelationGetNumberOfBlocks(relation) * BLCKSZ;
		relation_close(relation, AccessShareLock);
	}
	return bytes;
}

/*
 * The process that may be building an index of the table or of a partition, or 0.
 *
 * A concurrent build holds this lock throughout.  Its progress report would say
 * more, but is missing where track_activities is off.
 */
int
index_builder(Oid relid)
{
	List *tables = with_partitions(relid);
	const LockData *locks = GetLockStatusData();

	for (int i = 0; i < locks->nelements; i++)
	{
		const LockInstanceData *lock = &locks->locks[i];

		if (lock->locktag.locktag_type != LOCKTAG_RELATION ||
			lock->locktag.locktag_field1 != MyDatabaseId || lock->pid == MyProcPid ||
			!(lock->holdMask & LOCKBIT_ON(ShareUpdateExclusiveLock)) ||
			!list_member_oid(tables, lock->locktag.locktag_field2))
			continue;

		const PGPROC *holder = BackendPidGetProc(lock->leaderPid);

		if (holder != NULL && !(holder->statusFlags & (PROC_IS_AUTOVACUUM | PROC_IN_VACUUM)))
			return lock->leaderPid;
	}
	return 0;
}

const char *
qualified_name(Oid relid)
{
	const char *name = get_rel_name(relid);

	if (name == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("relation with OID %u was dropped", relid), errhint("Ask again."));
	return spell_name(get_namespace_name(get_rel_namespace(relid)), name);
}
