/*
 * Sets the stage for replays: locks writers out, builds indexes, and hides them again.
 *
 * All of it happens in a subtransaction that is rolled back.  Writers are locked out first, so
 * every replay meets the same rows.
 */
#include "prove/stage.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/indexing.h"
#include "catalog/pg_trigger.h"
#include "commands/tablecmds.h"
#include "commands/trigger.h"
#include "nodes/makefuncs.h"
#include "storage/lmgr.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "profile/imported.h"
#include "rollout/existing.h"

/* After this long without a word, a person starts to wonder. */
#define QUIET_MS 2000

/* A table of this size takes longer than that to index, so its build is always announced. */
#define LARGE_TABLE_BYTES (INT64CONST(1) << 29)

void
stage_tell(Stage *stage, bool long_work, const char *work)
{
	TimestampTz now = GetCurrentTimestamp();
	bool aloud = long_work || TimestampDifferenceExceeds(stage->last_word, now, QUIET_MS);

	ereport(aloud ? NOTICE : DEBUG1, errmsg("proving: %s", work));
	if (aloud)
		stage->last_word = now;
}

/*
 * An ANALYZE is not counted.  No rollback undoes that, and autovacuum would take statistics that
 * are still stale for fresh ones.
 */
static void
run_utility(void *statement, const char *text)
{
	PlannedStmt *plan = makeNode(PlannedStmt);
	int level = NewGUCNestLevel();

	if (IsA(statement, VacuumStmt))
		set_config_option("track_counts", "off", PGC_SUSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
						  false);
	plan->commandType = CMD_UTILITY;
	plan->utilityStmt = statement;
	PushCopiedSnapshot(GetLatestSnapshot());
	ProcessUtility(plan, text, false, PROCESS_UTILITY_QUERY, NULL, NULL, None_Receiver, NULL);
	PopActiveSnapshot();
	AtEOXact_GUC(true, level);
	CommandCounterIncrement();
}

static RangeVar *
range_var_of(Oid relid)
{
	return makeRangeVar(get_namespace_name(get_rel_namespace(relid)), get_rel_name(relid), -1);
}

/* Returns the new index.  The server names it, since the given name may be taken. */
static Oid
create_index(const Wanted *wanted, const char *ddl)
{
	IndexStmt *statement = copyObject(wanted->raw);
	List *before = indexes_of(wanted->relid);

	statement->relation = range_var_of(wanted->relid);
	statement->idxname = NULL;
	statement->concurrent = statement->if_not_exists = false;
	run_utility(statement, ddl);

	List *made = list_difference_oid(indexes_of(wanted->relid), before);

	if (list_length(made) != 1)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("building the index made %d indexes", list_length(made)),
				errhint("Disable the event trigger that creates or drops indexes."));
	return linitial_oid(made);
}

/*
 * Has the planner and writers see the index, or pass it over.  A hidden index misses no row,
 * since all writes are rolled back.
 *
 * If an old snapshot can see a row version that the index left out, the server hides the index
 * from the transaction that built it.  Replays have a snapshot from after the last writer has
 * left, so for them it is complete.
 */
static void
set_shown(Oid index, bool shown)
{
	Relation catalog = table_open(IndexRelationId, RowExclusiveLock);
	HeapTuple tuple = SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(index));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for index %u", index);

	Form_pg_index form = (Form_pg_index) GETSTRUCT(tuple);

	form->indcheckxmin = false;
	form->indisvalid = form->indisready = shown;
	CatalogTupleUpdate(catalog, &tuple->t_self, tuple);
	table_close(catalog, RowExclusiveLock);
	CacheInvalidateRelcacheByRelid(form->indrelid); /* for the plans that functions have cached */
	CommandCounterIncrement();
}

void
stage_show(const Built *index, bool shown)
{
	foreach_oid (indexid, index->made)
		set_shown(indexid, shown);
}

/* Leaves an index that holds rows as a rollout would. */
static void
make_usable(Stage *stage, const Wanted *wanted, Oid index)
{
	IndexFlags flags = index_flags(index);

	/* The index of a partitioned table takes over matching ones, valid or not. */
	if (!flags.valid)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("invalid index %s is in the way of the proof", qualified_name(index)),
				errhint("Drop it first."));
	if (!wanted_matches(wanted, index))
		ereport(NOTICE,
				errmsg("index %s is defined differently, and serves both sides of the proof",
					   qualified_name(index)),
				errdetail("The server takes over a partition's index that has the same columns."));
	if (flags.check_xmin)
		set_shown(index, true);
	if (index_has_expression(&wanted->definition.index))
	{
		VacuumStmt *analyze = makeNode(VacuumStmt);
		const char *table = qualified_name(flags.table);

		stage_tell(stage, false, psprintf("analyzing %s", table));
		analyze->rels = list_make1(makeVacuumRelation(range_var_of(flags.table), InvalidOid, NIL));
		run_utility(analyze, psprintf("ANALYZE %s", table));
	}
}

/* Explains in advance why a proof of an index that exists will show no change. */
static void
mention_twin(const Wanted *wanted)
{
	foreach_oid (indexid, indexes_of(wanted->relid))
		if (index_flags(indexid).valid && wanted_matches(wanted, indexid))
			ereport(NOTICE,
					errmsg("index %s has the same definition, and serves both sides of the proof",
						   qualified_name(indexid)));
}

Built
stage_build(Stage *stage, const Wanted *wanted, const char *ddl)
{
	List *older = NIL;

	mention_twin(wanted);
	foreach_oid (relid, with_partitions(wanted->relid))
		older = list_concat(older, indexes_of(relid));
	stage_tell(stage, stored_bytes(wanted->relid) >= LARGE_TABLE_BYTES,
			   psprintf("building the index on %s", qualified_name(wanted->relid)));

	Oid index = create_index(wanted, ddl);
	Built built = {with_partitions(index), NIL, stored_bytes(index)};

	foreach_oid (each, built.parts)
		if (get_rel_relkind(each) == RELKIND_INDEX)
		{
			make_usable(stage, wanted, each);
			if (!list_member_oid(older, each))
				built.made = lappend_oid(built.made, each);
		}
	return built;
}

/* Runs one command, which must be one that can be rolled back.  Returns the size of any index. */
int64
stage_command(Stage *stage, const char *sql)
{
	Node *statement = linitial_node(RawStmt, pg_parse_query(sql))->stmt;

	if (!IsA(statement, IndexStmt))
	{
		run_utility(statement, sql);
		return 0;
	}

	Wanted wanted = wanted_index(sql, true);

	return stage_build(stage, &wanted, sql).bytes;
}

/* Returns them with their partitions, listed once those cannot change.  Only for their owner. */
static List *
lock_tables(const List *tables, LOCKMODE mode)
{
	List *locked = NIL;

	foreach_oid (relid, tables)
	{
		RangeVarCallbackOwnsRelation(range_var_of(relid), relid, InvalidOid, NULL);
		LockRelationOid(relid, mode);
		locked = list_concat(locked, with_partitions(relid));
	}
	foreach_oid (oid, locked)
		LockRelationOid(oid, mode);
	return locked;
}

static bool
has_deferred_events(void)
{
	Relation catalog = table_open(TriggerRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	bool found = false;

	for (HeapTuple tuple; !found && HeapTupleIsValid(tuple = systable_getnext(scan));)
	{
		Form_pg_trigger trigger = (Form_pg_trigger) GETSTRUCT(tuple);

		found = trigger->tgdeferrable && AfterTriggerPendingOnRel(trigger->tgrelid);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return found;
}

/*
 * A replay is security-restricted, and may defer no trigger.  SET CONSTRAINTS ALL
 * IMMEDIATE has them fire inside it, until the rollback.  But that would also fire
 * those that the caller has deferred: too early, and perhaps as another role.
 */
static void
stop_deferring_triggers(void)
{
	if (!has_deferred_events())
		AfterTriggerSetState(makeNode(ConstraintsSetStmt));
}

/*
 * Locks writers out, and takes the replays' snapshot, which the caller unregisters.  The first
 * locks wait until autovacuum yields, and writers do not queue behind them.
 */
void
stage_lock(Stage *stage, const List *tables)
{
	int level = NewGUCNestLevel();

	stage->locking = true;
	if (!stage->own_lock_timeout)
		guard_set("lock_timeout", guard_autovacuum_wait());
	lock_tables(tables, ShareUpdateExclusiveLock);
	AtEOXact_GUC(true, level);
	stage->locked = lock_tables(tables, ShareLock);
	stage->locking = false;
	if (stage->writes)
		stop_deferring_triggers();

	/* The caller's snapshot may be older than rows that a new index will leave out. */
	stage->snapshot = RegisterSnapshot(GetLatestSnapshot());
}

/* Runs the work, and undoes all that it does to the database.  Its errors are raised. */
void
stage_run(Stage *stage, GuardedWork work, void *argument)
{
	if (XactReadOnly)
		ereport(
			ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
			errmsg("cannot prove an index %s",
				   RecoveryInProgress() ? "on a standby" : "in a read-only transaction"),
			errhint(
				"A proof builds the index.  idx_advice_explain() plans with a hypothetical one."));
	if (imported_source() != NULL)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot prove an index on a small copy of %s", imported_source_name()),
			errhint("A proof needs the real rows.  Prove on that database, or on a full clone."));

	stage->own_lock_timeout = LockTimeout != 0;
	if (stage->last_word == 0)
		stage->last_word = GetCurrentTimestamp();
	guard_reset_lock_waits();

	ErrorData *error = guard_try_and_undo(work, argument);

	if (error != NULL && stage->locking && error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE)
		error->hint = pstrdup("A proof must wait for the table's writers, and then blocks them.  "
							  "Prove on a clone, or raise lock_timeout.");
	if (error != NULL)
		ReThrowError(error);
}
