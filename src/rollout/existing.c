/*
 * Reads the state of tables and indexes.
 *
 * The caller holds a lock on the table, and has its indexes from indexes_of or
 * with_partitions, which lock them.  So none of them can be dropped meanwhile.
 */
#include "rollout/existing.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/xlog.h"
#include "catalog/dependency.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_index.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "storage/procarray.h"
#include "utils/fmgroids.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "families/catalog.h"
#include "sqltext/tokens.h"

/* Takes AccessShareLock.  Returns false if the relation was dropped before the lock was granted. */
bool
lock_if_exists(Oid relid)
{
	LockRelationOid(relid, AccessShareLock);
	return SearchSysCacheExists1(RELOID, ObjectIdGetDatum(relid));
}

/*
 * In order of OID.  Unlike the relation cache's list, it has those left half
 * dropped.  A lock on the table does not keep these from going, nor any on a standby.
 */
List *
indexes_of(Oid relid)
{
	List *indexes = unlocked_indexes(relid);
	ListCell *cell;

	list_sort(indexes, list_oid_cmp);
	foreach (cell, indexes)
		if (!lock_if_exists(lfirst_oid(cell)))
			indexes = foreach_delete_current(indexes, cell);
	return indexes;
}

/* A table or an index, then its partitions at every level, which are locked against dropping. */
List *
with_partitions(Oid relid)
{
	return partition_tree(relid, AccessShareLock);
}

/*
 * Would it take CASCADE to drop the index?  A foreign key depends on a unique index, and a
 * view or a function can name any index as a regclass.
 */
static bool
has_dependents(Oid index)
{
	Relation catalog = table_open(DependRelationId, AccessShareLock);
	ScanKeyData keys[2];
	bool found = false;

	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(RelationRelationId));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(index));

	SysScanDesc scan =
		systable_beginscan(catalog, DependReferenceIndexId, true, NULL, lengthof(keys), keys);

	for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan));)
		found |= ((Form_pg_depend) GETSTRUCT(tuple))->deptype != DEPENDENCY_PARTITION_PRI;
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return found;
}

/* Does something depend on this very index, or on a part of it? */
bool
index_is_pinned(Oid indexid)
{
	foreach_oid (part, with_partitions(indexid))
	{
		IndexFlags flags = index_flags(part);

		if (flags.replica_identity || flags.clustered || OidIsValid(get_index_constraint(part)) ||
			has_dependents(part))
			return true;
	}
	return false;
}

/*
 * The process that may be building an index of the table or of a partition, or 0.
 *
 * A concurrent build holds this lock throughout.  Its progress report would say
 * more, but is missing where track_activities is off.  TimescaleDB's build holds
 * a ShareLock on one chunk after another.
 */
static int
index_builder(Oid relid)
{
	bool by_chunk = is_hypertable(relid);
	List *tables = by_chunk ? find_all_inheritors(relid, NoLock, NULL) : with_partitions(relid);
	const LockData *locks = GetLockStatusData();

	for (int i = 0; i < locks->nelements; i++)
	{
		const LockInstanceData *lock = &locks->locks[i];

		if (lock->locktag.locktag_type != LOCKTAG_RELATION ||
			lock->locktag.locktag_field1 != MyDatabaseId || lock->pid == MyProcPid ||
			!(by_chunk ? (lock->holdMask | LOCKBIT_ON(lock->waitLockMode)) & LOCKBIT_ON(ShareLock)
					   : lock->holdMask & LOCKBIT_ON(ShareUpdateExclusiveLock)) ||
			!list_member_oid(tables, lock->locktag.locktag_field2))
			continue;

		const PGPROC *holder = BackendPidGetProc(lock->leaderPid);

		if (holder != NULL && !(holder->statusFlags & (PROC_IS_AUTOVACUUM | PROC_IN_VACUUM)))
			return lock->leaderPid;
	}
	return 0;
}

/*
 * The process that may be building an index on Citus shards, or 0.  While it waits for the
 * workers it holds no lock on the table, so only its statement gives it away.  Where
 * track_activities is off, any client could be it.
 */
static int
shard_index_builder(void)
{
	pgstat_clear_backend_activity_snapshot();
	for (int i = 1; i <= pgstat_fetch_stat_numbackends(); i++)
	{
		const PgBackendStatus *status = &pgstat_get_local_beentry_by_index(i)->backendStatus;
		Tokens tokens = {text_span(status->st_activity_raw)};

		if (status->st_databaseid != MyDatabaseId || status->st_backendType != B_BACKEND ||
			status->st_procpid == MyProcPid)
			continue;
		if (status->st_state == STATE_DISABLED)
			return status->st_procpid;
		if (status->st_state != STATE_RUNNING || !token_accept(&tokens, "create"))
			continue;
		token_accept(&tokens, "unique");
		if (token_accept(&tokens, "index") && token_accept(&tokens, "concurrently"))
			return status->st_procpid;
	}
	return 0;
}

/*
 * Is the index valid in a transaction that has not committed?  A concurrent build gives up
 * its lock before it commits, and that commit can wait long for a synchronous standby or an
 * event trigger.
 */
static bool
is_becoming_valid(Oid indexid)
{
	Relation catalog = relation_open(IndexRelationId, AccessShareLock);
	SnapshotData uncommitted_too;
	ScanKeyData key;
	bool valid = false;

	InitDirtySnapshot(uncommitted_too);
	ScanKeyInit(&key, Anum_pg_index_indexrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(indexid));

	SysScanDesc scan =
		systable_beginscan(catalog, IndexRelidIndexId, true, &uncommitted_too, 1, &key);

	for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan));)
		valid |= ((Form_pg_index) GETSTRUCT(tuple))->indisvalid;
	systable_endscan(scan);
	relation_close(catalog, AccessShareLock);
	return valid;
}

/*
 * An index that is being built is just as invalid as a failed build's leftover.  Returns
 * NULL for a leftover, and otherwise a sentence that says why it may not be one.
 */
const char *
why_not_leftover(Oid indexid)
{
	if (RecoveryInProgress())
		return "A standby cannot tell a build that is running from one that failed.";

	int builder = index_builder(index_flags(indexid).table);

	if (builder != 0)
		return psprintf("Process %d is working on the table.", builder);
	if (is_distributed(index_flags(indexid).table) && (builder = shard_index_builder()) != 0)
		return psprintf("Process %d may be building an index.", builder);
	return is_becoming_valid(indexid) ? "Its build is committing." : NULL;
}
