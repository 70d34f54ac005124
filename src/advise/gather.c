/* Sorts the evidence's scans by table, and makes demands of those that still fit theirs. */
#include "advise/gather.h"

#include "access/table.h"
#include "miscadmin.h"

#include "advise/calibration.h"
#include "advise/kept_out.h"
#include "advise/rebuild.h"
#include "advise/tenants.h"
#include "advise/verdicts.h"
#include "base/scratch.h"
#include "describe/deparse.h"
#include "guard/guard.h"
#include "search/copy.h"
#include "search/services.h"

/* A recorded scan, on its way to being a demand. */
typedef struct Pending
{
	StatementInfo *info;
	const TableScan *scan;
	TableProfile *table;
	Oid leaf;
} Pending;

typedef struct TableGroup
{
	Pending *items;
	int count;
	Oid relid;
	Advising *advising;
	TableProfile *table;
} TableGroup;

static int
by_table(const void *left, const void *right)
{
	const Pending *a = left;
	const Pending *b = right;

	ORDER_BY(strcmp(a->scan->schema, b->scan->schema));
	ORDER_BY(strcmp(a->scan->table, b->scan->table));
	ORDER_BY(COMPARE(a->info, b->info));
	return COMPARE(a->scan, b->scan);
}

/* The partition that the scan read, if it is still one of the table's. */
static Oid
leaf_of(const TableProfile *table, const TableScan *scan)
{
	Oid leaf = scan->partition && scan->partition_schema
				   ? table_named(scan->partition_schema, scan->partition)
				   : InvalidOid;

	return list_member_oid(table->leaves, leaf) ? leaf : table->sample;
}

static int
describe_indexes(Oid relid, IndexDef **indexes)
{
	Relation relation = table_open(relid, AccessShareLock);
	int count = describe_valid_indexes(relation, indexes);

	table_close(relation, NoLock);
	return count;
}

/* A partition's index that waits to be attached to an unfinished one does not end the advice. */
static void
forget_unattached_indexes(TableProfile *table)
{
	Relation root = table_open(table->relid, NoLock);
	Subject subject = subject_of(root);

	foreach_oid (indexid, list_difference_oid(RelationGetIndexList(root), valid_indexes(root)))
	{
		IndexDef unfinished = index_describe(&subject, indexid);
		int kept = 0;

		for (int i = 0; i < table->search.nindexes; i++)
			if (index_compare(&table->search.indexes[i], &unfinished) != 0 ||
				OidIsValid(table_index_named(table->relid, table->search.indexes[i].name)))
				table->search.indexes[kept++] = table->search.indexes[i];
		table->search.nindexes = kept;
	}
	table_close(root, NoLock);
}

/* Partitions can have indexes of their own: those count that all the scanned ones have. */
static void
read_table(void *argument)
{
	TableGroup *group = argument;
	List *seen = NIL;

	guard_begin_describing();

	TableProfile *table = profile_of_family(group->relid);

	table->search.demands = NEW_ARRAY(Demand, group->count);

	Scratch scratch = scratch_begin();

	table->profiles = group->advising->profiles;
	for (Pending *item = group->items; item < group->items + group->count; item++)
	{
		item->table = table;
		item->leaf = leaf_of(table, item->scan);
		if (seen == NIL)
			table->search.nindexes = describe_indexes(item->leaf, &table->search.indexes);
		else if (!list_member_oid(seen, item->leaf))
		{
			IndexDef *others;
			int nothers = describe_indexes(item->leaf, &others);

			table->search.nindexes =
				keep_covered(table->search.indexes, table->search.nindexes, others, nothers);
		}
		seen = list_append_unique_oid(seen, item->leaf);
	}
	if (table->partitioned)
		forget_unattached_indexes(table);
	scratch_leave(scratch);

	const IndexDef *described = table->search.indexes;

	table->search.indexes = NEW_ARRAY(IndexDef, table->search.nindexes);
	for (int i = 0; i < table->search.nindexes; i++)
	{
		table->search.indexes[i] = described[i];
		index_copy_parts(&table->search.indexes[i]);
		profile_attach_index(table, &table->search.indexes[i]);
	}
	scratch_end(scratch);
	group->advising->unshared = list_concat(group->advising->unshared, read_tenants(table));
	group->table = table;
}

static void
make_demand(void *argument)
{
	const Pending *item = argument;
	const Record *record = item->info->record;
	const char *refusal = NULL;
	Oid role = guard_role_of(record->statement, &refusal);
	Table *table = &item->table->search;
	Scratch scratch = scratch_begin();

	if (OidIsValid(role))
		guard_become_role_of(record->statement, role);
	else
		guard_become(GetUserId());
	guard_begin_describing();

	Demand demand = rebuild_demand(item->table, item->leaf, item->scan, OidIsValid(role));

	scratch_leave(scratch);
	demand_copy_parts(&demand);
	scratch_end(scratch);
	if (demand.pages <= SMALL_TABLE_PAGES ||
		table->rows * demand.pages <= SMALL_TABLE_PAGES * demand.rows)
	{
		give_verdict(item->info, VERDICT_TABLE_TOO_SMALL,
					 psprintf("%s is so small that reading it is as quick as using an index",
							  quote_name(table->schema, table->name)));
		return;
	}
	demand.statement = item->info;
	demand.at_risk = record->statement->at_risk;
	demand.statement_id = record->statement->statement_id;
	demand.other_pages += other_pages_measured(record) * (double) demand.scan.counts.calls /
						  (double) Max(record->calls, 1);
	table->demands[table->ndemands++] = demand;
}

static bool
has_waste(const TableGroup *group)
{
	for (int i = 0; i < group->count; i++)
		if (!group->items[i].info->record->statement->at_risk)
			return true;
	return false;
}

/* A table whose statements waste nothing gets no index, and so none of them is at risk on it. */
static void
gather_table(Advising *advising, const Evidence *evidence, TableGroup *group)
{
	const TableScan *first = group->items[0].scan;
	const char *name = quote_name(first->schema, first->table);

	if (!has_waste(group))
		return;
	profiles_trim(advising->profiles);
	group->relid = table_named(first->schema, first->table);

	if (OidIsValid(group->relid) && holds_compressed_rows(group->relid))
	{
		for (Pending *item = group->items; item < group->items + group->count; item++)
			give_verdict(
				item->info, VERDICT_NOT_SEARCHABLE,
				psprintf("%s holds compressed chunks, whose indexes TimescaleDB chooses", name));
		return;
	}

	ErrorData *unread = OidIsValid(group->relid) ? guard_try_and_undo(read_table, group) : NULL;

	for (Pending *item = group->items; item < group->items + group->count; item++)
	{
		ErrorData *error = unread;

		if (!OidIsValid(group->relid))
			give_verdict(item->info, VERDICT_STALE, psprintf("table %s does not exist", name));
		else if (error == NULL && group->table->leaves == NIL)
			give_verdict(item->info, VERDICT_STALE,
						 psprintf("table %s has no partitions that hold rows", name));
		else if (error != NULL || (error = guard_try_and_undo(make_demand, item)) != NULL)
			give_error_verdict(item->info, name, error);
	}
	if (group->table == NULL || group->table->search.ndemands == 0)
		return;
	keep_out(group->table, advising->kept_out);
	group->table->search.writes = evidence_table(evidence, group->items[0].info->record->database,
												 first->schema, first->table);
	APPEND(advising->tables, advising->ntables) = group->table->search;
}

/* A scan that no index would help is part of what its statement costs anyway. */
static void
count_lasting_waste(const StatementInfo *info)
{
	const DemandRef *end = info->demands + info->ndemands;
	double lasting = 0;

	for (const DemandRef *ref = info->demands; ref < end; ref++)
		if (!demand_at(ref)->has_candidates && demand_at(ref)->built == NULL)
			lasting += (double) demand_at(ref)->scan.counts.pages;
	for (const DemandRef *ref = info->demands; ref < end; ref++)
		demand_at(ref)->other_pages += lasting * (double) demand_at(ref)->scan.counts.calls /
									   (double) Max(info->record->calls, 1);
}

void
gather_demands(Advising *advising, const Evidence *evidence)
{
	Pending *items = NULL;
	int count = 0;

	advising->nstatements = evidence->nstatements;
	advising->nat_risk = evidence->nat_risk;
	advising->kept_out = kept_out_indexes();
	advising->statements = NEW_ARRAY(StatementInfo, advising->nstatements + advising->nat_risk);
	for (int c = 0; c < advising->nstatements + advising->nat_risk; c++)
	{
		const Record *record = c < evidence->nstatements
								   ? &evidence->statements[c]
								   : &evidence->at_risk[c - evidence->nstatements];

		advising->statements[c] =
			(StatementInfo){.record = record, .advising = advising, .verdict = VERDICTS};
		for (int s = 0; s < record->statement->nscans; s++)
			APPEND(items, count) =
				(Pending){&advising->statements[c], &record->statement->scans[s]};
	}
	if (count > 1)
		qsort(items, count, sizeof(Pending), by_table);
	for (int first = 0; first < count;)
	{
		TableGroup group = {.items = &items[first], .advising = advising};

		while (first + group.count < count &&
			   strcmp(group.items[group.count].scan->schema, items[first].scan->schema) == 0 &&
			   strcmp(group.items[group.count].scan->table, items[first].scan->table) == 0)
			group.count++;
		gather_table(advising, evidence, &group);
		first += group.count;
	}
	for (Table *table = advising->tables; table < advising->tables + advising->ntables; table++)
	{
		table_prepare(table);
		for (int d = 0; d < table->ndemands; d++)
		{
			StatementInfo *info = table->demands[d].statement;

			APPEND(info->demands, info->ndemands) = (DemandRef){table, d};
		}
	}
	for (int c = 0; c < advising->nstatements; c++)
		count_lasting_waste(&advising->statements[c]);
}

/* NULL if no demand was made of that table. */
Table *
advised_table(const Advising *advising, Oid relid)
{
	for (Table *table = advising->tables; table < advising->tables + advising->ntables; table++)
		if (table->profile->relid == relid)
			return table;
	return NULL;
}
