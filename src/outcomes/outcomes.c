/* Judges each index that came or went while its table was measured, and remembers any harm. */
#include "outcomes/outcomes.h"

#include <math.h>

#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "config/settings.h"
#include "describe/indexes.h"
#include "families/citus.h"
#include "families/family.h"
#include "guard/guard.h"
#include "lookups.h"
#include "observe/measuring.h"
#include "observe/tables.h"
#include "outcomes/comparison.h"
#include "profile/profile.h"
#include "store/evidence.h"
#include "store/segment.h"
#include "store/visible.h"

/* With fewer calls, a slower statement does not yet condemn an index. */
#define CONVINCING_CALLS 3

const char *const index_state_names[] = {
	[INDEX_PRESENT] = "present", [INDEX_DROPPED] = "dropped", [INDEX_VANISHED] = "vanished"};

/* The measures that have one table in them, by statement, and the table's indexes today. */
typedef struct TableHistory
{
	Sightings sightings;
	MeasuredTable now;
	bool readable;
	bool has_tenants;
} TableHistory;

static int
table_compare(const MeasuredTable *a, const MeasuredTable *b)
{
	ORDER_BY(strcmp(a->schema, b->schema));
	return strcmp(a->name, b->name);
}

static int
by_table_and_statement(const void *left, const void *right)
{
	const Sighting *a = left;
	const Sighting *b = right;

	ORDER_BY(table_compare(a->table, b->table));
	return COMPARE(a->record->measure->statement_id, b->record->measure->statement_id);
}

/* Only of tables that a wasteful statement has read. */
static List *
histories_of(Record *records, int count, RecordFilter filter)
{
	List *histories = NIL;
	Sighting *all = NULL;
	int total = 0;

	for (Record *record = records; record < records + count; record++)
		if (!record->measure->harmful && (filter == NULL || filter(record)))
			for (int t = 0; t < record->measure->ntables; t++)
				APPEND(all, total) = (Sighting){record, &record->measure->tables[t]};
	if (total > 1)
		qsort(all, total, sizeof(Sighting), by_table_and_statement);
	for (int first = 0, next; first < total; first = next)
	{
		TableHistory *history = palloc(sizeof(TableHistory));
		bool wasteful = false;

		for (next = first; next < total && table_compare(all[first].table, all[next].table) == 0;
			 next++)
			wasteful |= all[next].record->measure->wasteful > 0;
		*history = (TableHistory){{&all[first], &all[next]},
								  {all[first].table->schema, all[first].table->name}};
		if (wasteful)
			histories = lappend(histories, history);
	}
	return histories;
}

/*
 * Fills in history->now.  Each tenant and each partition can have indexes of its own.  If the
 * table is gone or locked, the history stays unreadable.
 */
static void
read_indexes(void *argument)
{
	TableHistory *history = argument;
	Oid relid = table_named(history->now.schema, history->now.name);
	List *tables = NIL;
	uint64 last = 0;

	/* Each node has only its own shards' measures, and their indexes are not theirs to drop. */
	if (!OidIsValid(relid) || is_distributed(relid) || is_shard(relid))
		return;
	guard_begin_describing();

	List *tenants = tenant_namesakes(relid).alike;

	history->has_tenants = list_length(tenants) > 1;
	foreach_oid (tenant, tenants)
		tables = list_concat(tables, partition_tree(tenant, NoLock));
	foreach_oid (each, tables)
	{
		LockRelationOid(each, AccessShareLock);

		const KnownTable *known = table_known(each, true);

		for (int i = 0; known != NULL && known->fingerprint != last && i < known->nindexes; i++)
			measure_index(&history->now, known->indexes[i].indexid, true);
		last = known ? known->fingerprint : 0;
		UnlockRelationOid(each, AccessShareLock);
	}
	history->readable = true;
}

/*
 * The time that an index saves a statement, or costs it.  A small loss would drown in the
 * difference between the load of two periods, so it is taken to go with the pages.
 */
static double
steady_ms_saved(const StatementOutcome *statement)
{
	if (statement->status == TRAFFIC_FASTER)
		return Max(statement->ms_saved, 0);
	return statement->pages_saved * statement->after.ms / Max(statement->after.pages, 1);
}

/*
 * "uncompared" are the calls that searched the index, of statements that did not run before it.
 * They may each have saved what the costliest statement took, and a statement that has yet to run
 * may save all that it took.  A loss that is smaller than that decides nothing.
 */
static TrafficChange
status_in_all(const IndexOutcome *index, double uncompared)
{
	bool searched = false;
	bool awaited = false;
	bool faster = false;
	bool slower = false;
	double ms_saved = 0;
	double hoped_pages = 0;
	double costliest = 0;

	foreach_ptr (const StatementOutcome, statement, index->statements)
	{
		searched |= statement->index_used;
		costliest = Max(costliest, traffic_per_call(statement->before).pages);
		if (statement->status == TRAFFIC_NOT_RUN && statement->wasteful)
		{
			awaited = true;
			hoped_pages += statement->before.pages;
		}
		faster |= statement->status == TRAFFIC_FASTER;
		slower |= statement->status == TRAFFIC_SLOWER && statement->after.calls >= CONVINCING_CALLS;
		ms_saved += steady_ms_saved(statement);
	}

	/* Its cost to writes shows at once, but the statement that it is for may run only at night. */
	if (awaited && !searched)
		return TRAFFIC_NOT_RUN;
	if (slower && index->pages_saved < 0 && ms_saved <= 0)
		return index->pages_saved + hoped_pages + uncompared * costliest < 0 ? TRAFFIC_SLOWER
																			 : TRAFFIC_NOT_RUN;
	return faster && (index->pages_saved > 0 || ms_saved > 0) ? TRAFFIC_FASTER : TRAFFIC_UNCHANGED;
}

static int
statement_by_change(const ListCell *left, const ListCell *right)
{
	const StatementOutcome *a = lfirst(left);
	const StatementOutcome *b = lfirst(right);

	ORDER_BY(COMPARE(fabs(b->pages_saved), fabs(a->pages_saved)));
	return COMPARE(a->statement_id, b->statement_id);
}

static int
index_by_change(const ListCell *left, const ListCell *right)
{
	const IndexOutcome *a = lfirst(left);
	const IndexOutcome *b = lfirst(right);

	ORDER_BY(COMPARE(fabs(b->pages_saved), fabs(a->pages_saved)));
	return strcmp(a->ddl, b->ddl);
}

/* Of the statements that ran since then.  NULL if there is nothing to say of the index. */
static IndexOutcome *
judge_index(const TableHistory *history, const MeasuredIndex *index, TimestampTz since)
{
	IndexOutcome *outcome = palloc(sizeof(IndexOutcome));
	const Sighting *end = history->sightings.end;
	double uncompared = 0;
	bool missed = false;

	*outcome = (IndexOutcome){history->now.schema, history->now.name, index->name, index->ddl,
							  index->indexid};
	for (const Sighting *seen = history->sightings.first; seen < end; seen++)
		if (measured_index(seen->table, index->id) != NULL &&
			(outcome->first_seen == 0 || seen->record->first_seen < outcome->first_seen))
			outcome->first_seen = seen->record->first_seen;
	for (Sightings own = {NULL, history->sightings.first}; (own.first = own.end) < end;)
	{
		while (own.end < end &&
			   own.end->record->measure->statement_id == own.first->record->measure->statement_id)
			own.end++;

		StatementOutcome *statement =
			compare_statement(own, index->id, &history->now, outcome->first_seen, since);

		if (statement != NULL && statement->before.calls == 0)
			uncompared += statement->after.calls;
		if (statement == NULL || statement->before.calls == 0)
			continue;
		outcome->statements = lappend(outcome->statements, statement);
		outcome->pages_saved += statement->pages_saved;
		outcome->ms_saved += statement->ms_saved;
		missed |= statement->status == TRAFFIC_FASTER &&
				  is_missed(own, index->id, statement->after, &history->now);
	}
	list_sort(outcome->statements, statement_by_change);
	outcome->status = status_in_all(outcome, uncompared);
	if (measured_index(&history->now, index->id) != NULL)
		return outcome->statements != NIL ? outcome : NULL;

	/* It may have been tried on one large tenant: see most_tenants_have(). */
	if (history->has_tenants && outcome->status == TRAFFIC_SLOWER)
		return NULL;
	outcome->state = outcome->status == TRAFFIC_SLOWER ? INDEX_DROPPED : INDEX_VANISHED;
	return outcome->status == TRAFFIC_SLOWER || (outcome->status == TRAFFIC_FASTER && missed)
			   ? outcome
			   : NULL;
}

static bool
is_remembered(const List *harmful, const MeasuredTable *table, int64 id)
{
	foreach_ptr (const MeasuredTable, each, harmful)
		if (table_compare(each, table) == 0 && measured_index(each, id) != NULL)
			return true;
	return false;
}

/* In a record of its own, which outlasts the measures. */
static MeasuredTable *
remember(const MeasuredTable *table, const MeasuredIndex *index)
{
	MeasuredTable *harmful = palloc(sizeof(MeasuredTable));
	const char *subject = psprintf("%u.%s.%s", MyDatabaseId, table->schema, table->name);
	uint64 key = hash_string(subject, index->id) | 1;
	Cell cells[MEASURE_CELLS] = {[CELL_CALLS].value = 1};

	*harmful = (MeasuredTable){table->schema, table->name};
	APPEND(harmful->indexes, harmful->nindexes) = *index;
	evidence_create(
		key, 0,
		&(Record){.first_seen = GetCurrentTimestamp(),
				  .measure = &(Measure){.ntables = 1, .tables = harmful, .harmful = true}},
		MEASURE_CELLS);
	store_update(key, cells, MEASURE_CELLS);
	segment_wake_saver();
	return harmful;
}

/*
 * Those whose definition is known, and that some measure lacks.  The index of one partition is
 * left out: a measure can lack it only for having read the others.
 */
static MeasuredTable
indexes_that_came_or_went(const TableHistory *history)
{
	Sightings all = history->sightings;
	MeasuredTable found = {0};
	int kept = 0;

	measured_table_merge(&found, &history->now); /* first, for today's names */
	for (const Sighting *seen = all.first; seen < all.end; seen++)
		measured_table_merge(&found, seen->table);
	for (int i = 0; i < found.nindexes; i++)
		for (const Sighting *seen = all.first; seen < all.end; seen++)
			if (!found.indexes[i].local && measured_index(seen->table, found.indexes[i].id) == NULL)
			{
				found.indexes[kept++] = found.indexes[i];
				break;
			}
	found.nindexes = kept;
	return found;
}

/* Judges by the statements of every role, since the answer shows none of them. */
static List *
find_harmful(Record *records, int count)
{
	List *harmful = NIL;

	for (const Record *record = records; record < records + count; record++)
		if (record->measure->harmful)
			harmful = lappend(harmful, record->measure->tables);
	foreach_ptr (TableHistory, history, histories_of(records, count, NULL))
	{
		MeasuredTable changed = indexes_that_came_or_went(history);

		if (changed.nindexes > 0)
			guard_try_and_undo(read_indexes, history);
		for (const MeasuredIndex *index = changed.indexes;
			 history->readable && index < changed.indexes + changed.nindexes; index++)
		{
			if (measured_index(&history->now, index->id) != NULL ||
				is_remembered(harmful, &history->now, index->id))
				continue;

			const IndexOutcome *outcome = judge_index(history, index, DT_NOBEGIN);

			if (outcome != NULL && outcome->state == INDEX_DROPPED)
				harmful = lappend(harmful, remember(&history->now, index));
		}
	}
	return harmful;
}

/* A measure names the root that its family had then, and that tenant may have left. */
static int
pooled_measures(Record **records)
{
	int count = evidence_measures(records);

	for (int i = 0; i < count; i++)
		family_pool(&(*records)[i]);
	return count;
}

/* MeasuredTables, each with one index that did harm and was dropped. */
List *
harmful_indexes(void)
{
	Record *records;
	int count = pooled_measures(&records);

	return find_harmful(records, count);
}

/*
 * Tenants share their measures.  So while only a few of them have an index, the calls with it are
 * not those of the tenants without it, and may be slower only for having larger tables.
 */
static bool
most_tenants_have(const MeasuredIndex *index)
{
	List *tenants = tenant_namesakes(index_flags(index->indexid).table).alike;
	int count = 0;

	foreach_oid (tenant, tenants)
		count += OidIsValid(get_relname_relid(index->name, get_rel_namespace(tenant)));
	return 2 * count > list_length(tenants);
}

/*
 * IndexOutcomes of the statements that the caller may see, the greatest change first.  An index
 * from before pg_idxadvise.max_age is among them only if it calls for something to be done.
 */
List *
index_outcomes(void)
{
	TimestampTz since = evidence_horizon();
	List *outcomes = NIL;
	Record *records;
	int count = pooled_measures(&records);

	find_harmful(records, count); /* while the measures last */
	foreach_ptr (TableHistory, history, histories_of(records, count, record_is_visible))
	{
		guard_try_and_undo(read_indexes, history);

		MeasuredTable changed = indexes_that_came_or_went(history);

		for (int i = 0; history->readable && i < changed.nindexes; i++)
		{
			IndexOutcome *outcome = judge_index(history, &changed.indexes[i], since);

			if (outcome != NULL &&
				(outcome->state != INDEX_PRESENT || most_tenants_have(&changed.indexes[i])) &&
				(outcome->first_seen == 0 || outcome->first_seen >= since ||
				 outcome->state == INDEX_VANISHED ||
				 (outcome->state == INDEX_PRESENT && outcome->status == TRAFFIC_SLOWER)))
				outcomes = lappend(outcomes, outcome);
		}
	}
	list_sort(outcomes, index_by_change);
	return outcomes;
}
