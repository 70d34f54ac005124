/*
 * Proves an index by measuring statements without and with a real build of it.
 *
 * It replays, builds the index, and replays again, in one subtransaction that is
 * rolled back.  Writers are locked out first, so both sides meet the same rows.
 */
#include "prove/prove.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/indexing.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "guard/guard.h"
#include "profile/imported.h"
#include "rollout/existing.h"
#include "rollout/wanted.h"
#include "search/matching.h"
#include "store/visible.h"

/* After this long without a word, a person starts to wonder. */
#define QUIET_MS 2000

/* A table of this size takes longer than that to index, so its build is always announced. */
#define LARGE_TABLE_BYTES (INT64CONST(1) << 29)

/* Page counts repeat from run to run, but a handful more or fewer matters to nobody. */
#define PAGES_FACTOR 1.25
#define PAGES_MARGIN 4

/* Times do not repeat, so only a wide gap counts. */
#define TIME_FACTOR 2.0
#define TIME_MARGIN_MS 5.0

typedef struct Proving
{
	const Evidence *evidence;
	const char *ddl;
	Stage stage;
	Wanted wanted;
	bool own_lock_timeout; /* the caller has set one */
	bool locking;
	TimestampTz last_word;
	Proof proof;
} Proving;

static void
report_progress(Proving *proving, bool long_work, const char *work)
{
	TimestampTz now = GetCurrentTimestamp();
	bool aloud = long_work || TimestampDifferenceExceeds(proving->last_word, now, QUIET_MS);

	ereport(aloud ? NOTICE : DEBUG1, errmsg("proving: %s", work));
	if (aloud)
		proving->last_word = now;
}

static Measurement
measure(Proving *proving, int number)
{
	const ProofTrial *trial = &proving->proof.trials[number];

	report_progress(proving, false,
					psprintf("replaying statement %d of %d %s the index", number + 1,
							 proving->proof.ntrials,
							 proving->stage.indexes != NIL ? "with" : "without"));
	return replay(&proving->stage, trial->statement, trial->limit_ms);
}

/* The index is blamed only if the plan used it, and the statement gives the same rows again. */
static const char *
find_difference(const Stage *stage, const ProofTrial *trial)
{
	const char *difference = digest_difference(&trial->before.digest, &trial->after.digest);

	if (difference == NULL || !trial->after.index_used)
		return NULL;

	Digest again = replay_digest(stage, trial->statement, trial->limit_ms);

	return digest_difference(&trial->after.digest, &again) == NULL ? difference : NULL;
}

static void
run_utility(void *statement, const char *text)
{
	PlannedStmt *plan = makeNode(PlannedStmt);

	plan->commandType = CMD_UTILITY;
	plan->utilityStmt = statement;
	PushCopiedSnapshot(GetLatestSnapshot());
	ProcessUtility(plan, text, false, PROCESS_UTILITY_QUERY, NULL, NULL, None_Receiver, NULL);
	PopActiveSnapshot();
	CommandCounterIncrement();
}

static RangeVar *
range_var_of(Oid relid)
{
	return makeRangeVar(get_namespace_name(get_rel_namespace(relid)), get_rel_name(relid), -1);
}

/* Returns the new index.  The server names it, since the given name may be taken. */
static Oid
build(Proving *proving)
{
	Oid relid = proving->wanted.relid;
	IndexStmt *statement = copyObject(proving->wanted.raw);
	List *before = indexes_of(relid);

	report_progress(proving, stored_bytes(relid) >= LARGE_TABLE_BYTES,
					psprintf("building the index on %s", qualified_name(relid)));
	statement->relation = range_var_of(relid);
	statement->idxname = NULL;
	statement->concurrent = statement->if_not_exists = false;
	run_utility(statement, proving->ddl);

	List *made = list_difference_oid(indexes_of(relid), before);

	if (list_length(made) != 1)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("building the index made %d indexes", list_length(made)),
				errhint("Disable the event trigger that creates or drops indexes."));
	return linitial_oid(made);
}

/*
 * If an old snapshot can see a row version that the index left out, the server
 * hides the index from the transaction that built it.  Replays have a
 * snapshot from after the last writer has left, so for them it is complete.
 */
static void
show_to_planner(Oid index)
{
	Relation catalog = table_open(IndexRelationId, RowExclusiveLock);
	HeapTuple tuple = SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(index));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for index %u", index);
	((Form_pg_index) GETSTRUCT(tuple))->indcheckxmin = false;
	CatalogTupleUpdate(catalog, &tuple->t_self, tuple);
	table_close(catalog, RowExclusiveLock);
	CommandCounterIncrement();
}

/* Leaves an index that holds rows as a rollout would. */
static void
make_usable(Proving *proving, Oid index)
{
	IndexFlags flags = index_flags(index);

	/* The index of a partitioned table takes over matching ones, valid or not. */
	if (!flags.valid)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("invalid index %s is in the way of the proof", qualified_name(index)),
				errhint("Drop it first."));
	if (!wanted_matches(&proving->wanted, index))
		ereport(NOTICE,
				errmsg("index %s is defined differently, and serves both sides of the proof",
					   qualified_name(index)),
				errdetail("The server takes over a partition's index that has the same columns."));
	if (flags.check_xmin)
		show_to_planner(index);
	if (index_has_expression(&proving->wanted.definition.index))
	{
		VacuumStmt *analyze = makeNode(VacuumStmt);
		const char *table = qualified_name(flags.table);

		report_progress(proving, false, psprintf("analyzing %s", table));
		analyze->rels = list_make1(makeVacuumRelation(range_var_of(flags.table), InvalidOid, NIL));
		run_utility(analyze, psprintf("ANALYZE %s", table));
	}
}

/* Its partitions are listed after it is locked, so that none is added unseen. */
static void
lock_table(Oid relid, LOCKMODE mode)
{
	ListCell *cell;

	LockRelationOid(relid, mode);
	foreach (cell, with_partitions(relid))
		LockRelationOid(lfirst_oid(cell), mode);
}

/* The first lock waits until autovacuum yields, and writers do not queue behind it. */
static void
lock_out_writers(Proving *proving)
{
	int level = NewGUCNestLevel();

	proving->locking = true;
	if (!proving->own_lock_timeout)
		guard_set("lock_timeout", guard_autovacuum_wait());
	lock_table(proving->wanted.relid, ShareUpdateExclusiveLock);
	AtEOXact_GUC(true, level);
	lock_table(proving->wanted.relid, ShareLock);
	proving->locking = false;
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

/* Explains in advance why a proof of an index that exists will show no change. */
static void
mention_twin(const Wanted *wanted)
{
	ListCell *cell;

	foreach (cell, indexes_of(wanted->relid))
		if (index_flags(lfirst_oid(cell)).valid && wanted_matches(wanted, lfirst_oid(cell)))
			ereport(NOTICE,
					errmsg("index %s has the same definition, and serves both sides of the proof",
						   qualified_name(lfirst_oid(cell))));
}

/* The guarded work.  All that it does to the database is undone when it returns. */
static void
run_proof(void *argument)
{
	Proving *proving = argument;
	Proof *proof = &proving->proof;
	ListCell *cell;

	guard_limit_lock_waits();
	proving->wanted = wanted_index(proving->ddl, true);
	foreach (cell, statements_on_table(proving->evidence, proving->wanted.relid))
		APPEND(proof->trials, proof->ntrials) =
			(ProofTrial){.statement = ((Record *) lfirst(cell))->statement,
						 .limit_ms = replay_limit_ms(lfirst(cell))};
	if (proof->ntrials == 0)
		return;
	mention_twin(&proving->wanted);
	lock_out_writers(proving);
	if (proving->stage.writes)
		stop_deferring_triggers();

	/* The caller's snapshot may be older than rows that the new index will leave out. */
	proving->stage.snapshot = RegisterSnapshot(GetLatestSnapshot());
	proving->stage.locked = with_partitions(proving->wanted.relid);
	for (int i = 0; i < proof->ntrials; i++)
		proof->trials[i].before = measure(proving, i);

	Oid index = build(proving);

	proving->stage.indexes = with_partitions(index);
	foreach (cell, proving->stage.indexes)
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_INDEX)
			make_usable(proving, lfirst_oid(cell));
	proof->index_bytes = stored_bytes(index);
	for (int i = 0; i < proof->ntrials; i++)
	{
		ProofTrial *trial = &proof->trials[i];

		if (trial->before.measured || trial->before.stopped)
			trial->after = measure(proving, i);
		trial->difference = find_difference(&proving->stage, trial);
	}
	UnregisterSnapshot(proving->stage.snapshot);
}

/* Returns -1 if the figure clearly fell, 1 if it clearly rose, and otherwise 0. */
static int
change(double before, double after, double factor, double margin)
{
	return (after > before * factor + margin) - (before > after * factor + margin);
}

/*
 * Time decides where it is clear: an index scan that revisits pages counts more
 * of them than the sort that it replaces.  If the index is unused, time is noise.
 */
static const char *
compare(const Measurement *before, const Measurement *after)
{
	int sign = after->index_used ? change(before->ms, after->ms, TIME_FACTOR, TIME_MARGIN_MS) : 0;

	if (sign == 0)
		sign = change((double) before->pages, (double) after->pages, PAGES_FACTOR, PAGES_MARGIN);
	if (sign == 0)
		return "unchanged";
	return sign < 0 ? "faster" : "slower";
}

/* A run that was stopped would have taken at least its limit. */
static void
conclude_stopped(ProofTrial *trial)
{
	const Measurement *other = trial->before.stopped ? &trial->after : &trial->before;
	const char *side = trial->before.stopped ? "without" : "with";

	trial->detail = psprintf("it was stopped after %d ms %s the index", trial->limit_ms,
							 other->stopped ? "both without and with" : side);
	if (other->stopped || change(other->ms, trial->limit_ms, TIME_FACTOR, TIME_MARGIN_MS) <= 0)
		trial->status = "failed";
	else
		trial->status = trial->before.stopped ? "faster" : "slower";
}

/* Sets the status.  A statement that failed or was refused at first is not run again. */
static void
conclude(ProofTrial *trial)
{
	const Measurement *last =
		trial->before.measured || trial->before.stopped ? &trial->after : &trial->before;

	if (trial->difference != NULL)
	{
		trial->status = "failed";
		trial->detail = trial->difference;
	}
	else if (last->stopped || (last->measured && trial->before.stopped))
		conclude_stopped(trial);
	else if (last->measured)
		trial->status = compare(&trial->before, &trial->after);
	else
	{
		trial->status = last->failure != NULL ? "failed" : "skipped";
		trial->detail = last->failure != NULL ? last->failure : last->refusal;
	}
}

/* One trial for each visible statement that wasted rows of the table; with none, no build. */
Proof
prove(const Evidence *evidence, const char *ddl, bool writes)
{
	Proving proving = {.evidence = evidence,
					   .ddl = ddl,
					   .stage = {.writes = writes},
					   .own_lock_timeout = LockTimeout != 0,
					   .last_word = GetCurrentTimestamp()};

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

	ErrorData *error = guard_try_and_undo(run_proof, &proving);

	if (error != NULL && proving.locking && error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE)
		error->hint = pstrdup("A proof must wait for the table's writers, and then blocks them.  "
							  "Prove on a clone, or raise lock_timeout.");
	if (error != NULL)
		ReThrowError(error);
	for (int i = 0; i < proving.proof.ntrials; i++)
		conclude(&proving.proof.trials[i]);
	return proving.proof;
}
