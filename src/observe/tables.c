/*
 * A connection's cache of tables, and their records in the store.
 *
 * A table's record holds its indexes, so it gets a new key when they change.
 * Writes are counted here and added to it in batches.
 */
#include "observe/tables.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/sysattr.h"
#include "catalog/namespace.h"
#include "common/hashfn.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "describe/indexes.h"
#include "observe/guarded.h"
#include "observe/probes.h"
#include "store/evidence.h"

/* Past this the cache starts anew, so that dropped tables do not add up. */
#define MAX_KNOWN_TABLES 8192

uint64 tables_invalidated = 0;

static MemoryContext cache_memory = NULL;
static HTAB *cache = NULL;
static KnownTable *last_found = NULL; /* in the cache, whose entries do not move */
static slist_head dirty_tables = SLIST_STATIC_INIT(dirty_tables);

static void
forget_all(Datum unused, int catalog, uint32 hash)
{
	HASH_SEQ_STATUS position;

	if (cache == NULL)
		return;
	tables_invalidated++;
	hash_seq_init(&position, cache);
	for (KnownTable *table; (table = hash_seq_search(&position)) != NULL;)
		table->current = table->has_partitions = false;
}

static void
forget_table(Datum unused, Oid relid)
{
	KnownTable *table = cache ? hash_search(cache, &relid, HASH_FIND, NULL) : NULL;

	if (!OidIsValid(relid) || (table != NULL && table->has_partitions))
		forget_all(0, 0, 0);
	else if (table != NULL)
	{
		tables_invalidated++;
		table->current = false;
	}
}

static KnownTable *
cache_entry(Oid relid)
{
	bool found;

	if (cache_memory == NULL)
	{
		cache_memory =
			AllocSetContextCreate(TopMemoryContext, "pg_idxadvise tables", ALLOCSET_SMALL_SIZES);
		CacheRegisterRelcacheCallback(forget_table, 0);
		CacheRegisterSyscacheCallback(NAMESPACEOID, forget_all, 0);
	}
	if (cache == NULL)
	{
		HASHCTL control = {
			.keysize = sizeof(Oid), .entrysize = sizeof(KnownTable), .hcxt = cache_memory};

		cache =
			hash_create("pg_idxadvise tables", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	}

	KnownTable *table = hash_search(cache, &relid, HASH_ENTER, &found);

	if (!found)
		*table = (KnownTable){.relid = relid};
	return table;
}

/* NULL if it is gone, or if DDL has or wants it: observing never waits. */
Relation
table_try_open(Oid relid)
{
	if (!ConditionalLockRelationOid(relid, AccessShareLock))
		return NULL;

	Relation relation = try_relation_open(relid, NoLock);

	if (relation == NULL)
		UnlockRelationOid(relid, AccessShareLock);
	return relation;
}

static uint64
hash_name(uint64 seed, const char *name)
{
	return name ? hash_bytes_extended((const unsigned char *) name, (int) strlen(name), seed)
				: seed;
}

static void
learn(KnownTable *table, Relation relation)
{
	uint64 invalidations_before = tables_invalidated;
	Oid root = whole_of(table->relid);
	TupleDesc columns = RelationGetDescr(relation);
	List *indexes = valid_indexes(relation);
	uint64 hash = hash_name(0, evidence_database());
	KnownIndex *known = palloc(sizeof(KnownIndex) * list_length(indexes));
	Size size = sizeof(KnownIndex) * list_length(indexes);

	const char *schema = get_namespace_name(get_rel_namespace(root));
	uint64 shared = tenant_definition(root);

	namestrcpy(&table->tenant, shared != 0 ? schema : "");
	hash = hash_name(shared != 0 ? hash + shared : hash_name(hash, schema), get_rel_name(root));
	for (int c = 0; c < columns->natts; c++)
		hash = hash_name(hash + TupleDescAttr(columns, c)->atttypid,
						 NameStr(TupleDescAttr(columns, c)->attname));
	foreach_oid (indexid, indexes)
	{
		Oid root_index = whole_of(indexid);

		/* By OID too: an index can be dropped, and another take its name. */
		known[foreach_current_index(indexid)] =
			(KnownIndex){indexid, shared != 0 ? tenant_index_definition(root_index)
											  : hash_name(root_index, get_rel_name(root_index))};
		hash += known[foreach_current_index(indexid)].hash;
	}
	if (root != table->relid)
		cache_entry(root)->has_partitions = true;

	tables_flush();
	if (table->indexes != NULL)
		pfree(table->indexes);
	if (table->writes != NULL)
		pfree(table->writes);
	table->indexes = NULL;
	table->writes = NULL;
	table->indexes = memcpy(MemoryContextAlloc(cache_memory, size), known, size);
	table->nindexes = list_length(indexes);
	table->ncells = TABLE_CELLS + columns->natts;
	table->fingerprint = hash | 1;
	table->noted = false;
	table->current = tables_invalidated == invalidations_before; /* an index can come meanwhile */
}

/* NULL if the table cannot be read now, or is not known and the catalog may not be read. */
KnownTable *
table_known(Oid relid, bool may_read_catalog)
{
	if (cache != NULL && (last_found == NULL || last_found->relid != relid))
		last_found = hash_search(cache, &relid, HASH_FIND, NULL);

	KnownTable *table = last_found;

	if (table != NULL && table->current)
		return table;
	if (!may_read_catalog)
		return NULL;
	if (cache != NULL && hash_get_num_entries(cache) >= MAX_KNOWN_TABLES)
	{
		tables_flush();
		tables_invalidated++;
		cache = NULL;
		last_found = NULL;
		MemoryContextReset(cache_memory);
	}

	Relation relation = table_try_open(relid);

	if (relation == NULL)
		return NULL;
	table = cache_entry(relid);
	learn(table, relation);
	relation_close(relation, AccessShareLock);
	return table;
}

uint64
table_index_hash(const KnownTable *table, Oid indexid)
{
	for (int i = 0; i < table->nindexes; i++)
		if (table->indexes[i].indexid == indexid)
			return table->indexes[i].hash;
	return 0;
}

/* NULL if the table cannot be read now. */
static TableNote *
describe_table(const KnownTable *table)
{
	Relation relation = table_try_open(table->relid);

	if (relation == NULL)
		return NULL;

	TupleDesc columns = RelationGetDescr(relation);
	TableNote note = table_note_of(relation);

	for (int c = 0; c < table->ncells - TABLE_CELLS && c < columns->natts; c++)
		APPEND(note.columns, note.ncolumns).name =
			pstrdup(NameStr(TupleDescAttr(columns, c)->attname));
	relation_close(relation, AccessShareLock);
	return memcpy(palloc(sizeof(TableNote)), &note, sizeof(TableNote));
}

/* Makes sure that the store has the table's record, as the latest.  Reads the catalog. */
void
table_note(Oid relid, int64 weight)
{
	KnownTable *table = table_known(relid, true);

	if (table == NULL)
		return;

	Cell *cells = palloc0(sizeof(Cell) * table->ncells);

	/* First, so that a table that cannot be described costs a try a flush, not one a write. */
	table->noted = true;
	cells[CELL_CALLS].value = 1;
	cells[CELL_WEIGHT].value = weight;
	cells[CELL_LAST_SEEN] = (Cell){CELL_MAX, GetCurrentTimestamp(), 0};
	if (!store_update(table->fingerprint, cells, table->ncells))
	{
		Record record = {.first_seen = GetCurrentTimestamp(), .table = describe_table(table)};

		table->noted = record.table != NULL;
		if (record.table == NULL)
			return;
		evidence_create(table->fingerprint, 0, &record, table->ncells);
		store_update(table->fingerprint, cells, table->ncells);
	}
}

/* For a tenant's table, is the named one still of its family?  True for any other table. */
bool
table_is_like(Oid relid, const char *schema, const char *name)
{
	uint64 definition = tenant_definition(whole_of(relid));

	return definition == 0 ||
		   definition ==
			   tenant_definition(get_relname_relid(name, get_namespace_oid(schema, true)));
}

/* Makes the record that tenants share name this one, if the one that it names left or drifted. */
void
table_replace_lost_tenant(Oid relid)
{
	const KnownTable *table = table_known(relid, true);
	Entry entry;

	if (table == NULL || NameStr(table->tenant)[0] == '\0' ||
		!store_fetch(table->fingerprint, &entry))
		return;

	Record record = evidence_decode(&entry);

	if (table_is_like(relid, record.table->schema, record.table->name) ||
		(record.table = describe_table(table)) == NULL)
		return;
	entry.document = evidence_document(&record);
	store_rewrite(&entry);
}

static void
note_guarded(void *relid)
{
	table_note(*(Oid *) relid, 0);
}

/* A cursor's plan can name a table that it never opened, and that has since been dropped. */
static bool
is_lasting(Oid relid)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));

	if (!HeapTupleIsValid(tuple))
		return false;

	bool lasting = ((Form_pg_class) GETSTRUCT(tuple))->relpersistence != RELPERSISTENCE_TEMP;

	ReleaseSysCache(tuple);
	return lasting;
}

/* A user's lasting table, with its record in the store; or NULL. */
static KnownTable *
noted_table(const RangeTblEntry *entry)
{
	Oid relid = entry->relid;

	if (entry->rtekind != RTE_RELATION || relid < FirstNormalObjectId ||
		(entry->relkind != RELKIND_RELATION && entry->relkind != RELKIND_PARTITIONED_TABLE &&
		 entry->relkind != RELKIND_MATVIEW))
		return NULL;

	KnownTable *table = table_known(relid, false);

	if (table != NULL && table->noted)
		return table;
	if (!can_observe_guarded() || !is_lasting(relid))
		return NULL;
	observe_guarded(note_guarded, &relid, "a table");
	return table_known(relid, false);
}

/* So that idx_advice_missing() learns of a new index from the scans that it cured. */
void
tables_note_all(const PlannedStmt *plan)
{
	foreach_ptr (const RangeTblEntry, entry, plan->rtable)
		noted_table(entry);
}

static void
count_updates(KnownTable *table, const Bitmapset *columns, uint64 rows)
{
	static unsigned turn = 0;
	int assigned = bms_num_members(columns);
	int position = 0;

	table->writes[CELL_UPDATED].value += rows;
	turn++;
	for (int n = -1; (n = bms_next_member(columns, n)) >= 0; position++)
	{
		int cell = TABLE_CELLS + n + FirstLowInvalidHeapAttributeNumber - 1;

		/* Of many columns, each takes its turn at being one of the few that change. */
		if (cell >= TABLE_CELLS && cell < table->ncells &&
			(position + turn) % assigned < COLUMNS_CHANGED)
			table->writes[cell].value += rows;
	}
}

static void
count_writes(const PlannedStmt *plan, const ModifyTable *node, uint64 rows)
{
	if (rows == 0)
		return;

	RangeTblEntry *entry = rt_fetch(node->nominalRelation, plan->rtable);
	const RTEPermissionInfo *permissions = plan_permissions(plan, entry);
	const Bitmapset *updated = permissions ? permissions->updatedCols : NULL;
	KnownTable *table = noted_table(entry);

	if (table == NULL || (rows >= BULK_ROWS &&
						  (bms_is_empty(updated) || table->bulk_updates++ < BULK_UPDATES_IGNORED)))
		return;
	if (table->writes == NULL)
		table->writes = MemoryContextAllocZero(cache_memory, sizeof(Cell) * table->ncells);
	if (!table->dirty)
		slist_push_head(&dirty_tables, &table->dirty_link);
	table->dirty = true;
	table->writes[CELL_CALLS].value++;
	table->writes[CELL_WEIGHT].value += rows;
	if (!bms_is_empty(updated))
		count_updates(table, updated, rows);
	else
		table->writes[node->operation == CMD_DELETE ? CELL_DELETED : CELL_INSERTED].value += rows;
}

/* The executor does not count what a WITH or a rule writes, so the rows fed to those are counted.
 */
void
tables_watch_writes(const QueryDesc *query)
{
	ListCell *cell;

	foreach (cell, query->estate->es_auxmodifytables)
	{
		PlanState *input = outerPlanState(lfirst(cell));

		if (input->instrument == NULL)
		{
			input->instrument =
				MemoryContextAllocZero(query->estate->es_query_cxt, sizeof(NodeInstrumentation));
			input->instrument->async_mode = input->async_capable;
		}
	}
}

/* For a finished statement. */
void
tables_count_writes(const QueryDesc *query)
{
	const PlannedStmt *plan = query->plannedstmt;

	const Plan *top = without_hypertable_node(plan->planTree);

	if (IsA(top, ModifyTable))
		count_writes(plan, (ModifyTable *) top, query->estate->es_processed);
	foreach_ptr (const PlanState, node, query->estate->es_auxmodifytables)
		count_writes(plan, (ModifyTable *) node->plan, (uint64) node_rows(outerPlanState(node)));
}

/* For a finished statement, whatever the tables. */
int64
tables_rows_written(const QueryDesc *query)
{
	double rows = query->operation != CMD_SELECT ? (double) query->estate->es_processed : 0;
	ListCell *cell;

	foreach (cell, query->estate->es_auxmodifytables)
		rows += node_rows(outerPlanState(lfirst(cell)));
	return (int64) rows;
}

/* Needs no transaction.  Counts for a record that was reset or evicted go with it. */
void
tables_flush(void)
{
	while (!slist_is_empty(&dirty_tables))
	{
		KnownTable *table =
			slist_container(KnownTable, dirty_link, slist_pop_head_node(&dirty_tables));

		table->noted &= store_update(table->fingerprint, table->writes, table->ncells);
		table->dirty = false;
		memset(table->writes, 0, sizeof(Cell) * table->ncells);
	}
}

/* After a reset, so that the next write to a table makes its record again. */
void
tables_forget(void)
{
	forget_all(0, 0, 0);
}
