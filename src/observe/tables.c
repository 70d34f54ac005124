/* A connection's cache of tables, each with the writes to it that are not yet in the store. */
#include "observe/tables.h"

#include "access/relation.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "describe/indexes.h"
#include "lookups.h"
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

static void
learn(KnownTable *table, Relation relation)
{
	uint64 invalidations_before = tables_invalidated;
	Oid root = whole_of(table->relid);
	TupleDesc columns = RelationGetDescr(relation);
	List *indexes = valid_indexes(relation);
	uint64 hash = hash_string(evidence_database(), 0);
	KnownIndex *known = palloc(sizeof(KnownIndex) * list_length(indexes));
	Size size = sizeof(KnownIndex) * list_length(indexes);

	const char *schema = get_namespace_name(get_rel_namespace(root));
	uint64 shared = tenant_definition(root);

	namestrcpy(&table->tenant, shared != 0 ? schema : "");
	hash = hash_string(get_rel_name(root), shared != 0 ? hash + shared : hash_string(schema, hash));
	for (int c = 0; c < columns->natts; c++)
		hash = hash_string(NameStr(TupleDescAttr(columns, c)->attname),
						   hash + TupleDescAttr(columns, c)->atttypid);
	foreach_oid (indexid, indexes)
	{
		Oid root_index = whole_of(indexid);

		/* By OID too: an index can be dropped, and another take its name. */
		known[foreach_current_index(indexid)] =
			(KnownIndex){indexid, shared != 0 ? tenant_index_definition(root_index)
											  : hash_string(get_rel_name(root_index), root_index)};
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
	table->current = tables_invalidated == invalidations_before; /* or DDL came meanwhile */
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

/* For a table that is not dirty: gives it cells to count writes in, until the next flush. */
void
table_begin_writes(KnownTable *table)
{
	if (table->writes == NULL)
		table->writes = MemoryContextAllocZero(cache_memory, sizeof(Cell) * table->ncells);
	slist_push_head(&dirty_tables, &table->dirty_link);
	table->dirty = true;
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
