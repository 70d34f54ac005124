/*
 * Finds the imported profile of a relation.
 *
 * Profiles are used all together or not at all, so that no plan mixes two databases'
 * sizes: they are used while the tables that they describe are less than half as large
 * here as in the source.  A full clone has real rows to go by, which are better.
 *
 * On a Citus coordinator, each table that has shards is given the profile of one of them.  The
 * other tables there go by their own figures, and the database has no source.
 *
 * They are read once for each call of an SQL function, when first needed.  What this
 * file returns stays valid until the next such call, or the end of the transaction.
 */
#include "profile/imported.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xlog.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/plancat.h"
#include "storage/bufmgr.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "guard/guard.h"
#include "lookups.h"
#include "profile/pg_stats.h"
#include "sqltext/sql_text.h"
#include "store/evidence.h"

/* The planner gives a table that was never vacuumed so many pages, in case it grows. */
#define NEW_TABLE_PAGES 10

typedef struct ImportedRelation
{
	Oid relid; /* the hash key */
	const RelationProfile *profile;
	HeapTuple *statistics; /* of each of its columns, twice: for us and for the planner */
	ShardCount shards;
} ImportedRelation;

typedef struct Imported
{
	MemoryContext memory;
	MemoryContextCallback forget;
	const ProfileSource *source; /* NULL if the profiles are not used */
	List *tables;
	HTAB *relations; /* those whose profiles are used */
} Imported;

static Imported *current = NULL;

static void
forget(void *imported)
{
	if (current == imported)
		current = NULL;
}

/* Each SQL function calls this first.  One that a user's code calls shares its caller's. */
void
imported_refresh(void)
{
	if (current != NULL && guard_depth == 0 && !InSecurityRestrictedOperation())
		MemoryContextDelete(current->memory);
}

/* A table that is being changed counts as empty. */
static double
local_pages(Oid relid)
{
	Relation relation = table_try_open(relid);
	double pages = 0;

	if (relation == NULL)
		return 0;
	if (RELKIND_HAS_STORAGE(relation->rd_rel->relkind) &&
		(RelationIsPermanent(relation) || !RecoveryInProgress()))
		pages = RelationGetNumberOfBlocks(relation);
	relation_close(relation, AccessShareLock);
	return pages;
}

/* Returns the relation of the profile's name, or InvalidOid if there is none of the right kind. */
static Oid
enter(Imported *imported, const RelationProfile *profile, Oid schema)
{
	Oid relid = get_relname_relid(profile->name, schema);
	char kind = get_rel_relkind(relid);

	if (relid < FirstNormalObjectId ||
		(profile->schema == NULL ? kind != RELKIND_INDEX
								 : kind != RELKIND_RELATION && kind != RELKIND_MATVIEW &&
									   kind != RELKIND_PARTITIONED_TABLE))
		return InvalidOid;
	*(ImportedRelation *) hash_search(imported->relations, &relid, HASH_ENTER, NULL) =
		(ImportedRelation){relid, profile, NEW_ARRAY(HeapTuple, 2 * profile->ncolumns)};
	return relid;
}

/* The same for a table, whose indexes are entered with it. */
static Oid
enter_table(Imported *imported, const RelationProfile *table)
{
	Oid schema = get_namespace_oid(table->schema, true);
	Oid relid = isAnyTempNamespace(schema) ? InvalidOid : enter(imported, table, schema);

	for (int i = 0; OidIsValid(relid) && i < table->nindexes; i++)
		enter(imported, &table->indexes[i], schema);
	return relid;
}

static HTAB *
no_relations(MemoryContext memory)
{
	HASHCTL control = {
		.keysize = sizeof(Oid), .entrysize = sizeof(ImportedRelation), .hcxt = memory};

	return hash_create("pg_idxadvise profiles", 64, &control,
					   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

static void
load(Imported *imported)
{
	ProfileSet set = profiles_load(evidence_database());
	double here = 0;
	double there = 0;

	imported->relations = no_relations(imported->memory);
	for (const RelationProfile *table = set.tables; table < set.tables + set.ntables; table++)
	{
		Oid relid = enter_table(imported, table);

		if (!OidIsValid(relid))
			continue;
		imported->tables = lappend_oid(imported->tables, relid);
		here += local_pages(relid);
		there += table->pages;
	}
	if (2 * here < there)
		imported->source = set.source;
	else if (imported->tables != NIL)
		imported->relations = no_relations(imported->memory);
}

static Imported *
loaded(void)
{
	if (current != NULL)
		return current;

	MemoryContext memory = AllocSetContextCreate(TopTransactionContext, "pg_idxadvise profiles",
												 ALLOCSET_DEFAULT_SIZES);
	MemoryContext callers = MemoryContextSwitchTo(memory);
	Imported *imported = palloc(sizeof(Imported));

	*imported = (Imported){memory, {forget, imported}};
	load(imported);
	MemoryContextRegisterResetCallback(memory, &imported->forget);
	MemoryContextSwitchTo(callers);
	current = imported;
	return current;
}

/* NULL if this database goes by its own figures. */
const ProfileSource *
imported_source(void)
{
	return loaded()->source;
}

/* The same source, for people. */
const char *
imported_source_name(void)
{
	const ProfileSource *source = imported_source();

	return source == NULL ? NULL
		   : source->name ? sql_on_one_line(source->name)
						  : "another database";
}

/* The OIDs of the tables whose profiles are used. */
List *
imported_tables(void)
{
	return imported_source() != NULL ? list_copy(loaded()->tables) : NIL;
}

static ImportedRelation *
find(Oid relid)
{
	return hash_search(loaded()->relations, &relid, HASH_FIND, NULL);
}

/* Does any table go by a profile? */
bool
imported_are_used(void)
{
	return hash_get_num_entries(loaded()->relations) > 0;
}

/* It lasts as long as the profiles do. */
MemoryContext
imported_memory(void)
{
	return loaded()->memory;
}

/* The profile has the names of the table and its indexes. */
void
imported_add_shards(const RelationProfile *largest, ShardCount shards)
{
	Assert(CurrentMemoryContext == imported_memory());

	Oid relid = enter_table(loaded(), largest);

	if (OidIsValid(relid))
		find(relid)->shards = shards;
}

ShardCount
imported_shards(Oid relid)
{
	const ImportedRelation *relation = find(relid);

	return relation != NULL ? relation->shards : (ShardCount){0};
}

/* Of a table or an index.  NULL if it goes by its own figures. */
const RelationProfile *
imported_profile(Oid relid)
{
	const ImportedRelation *relation = find(relid);

	return relation != NULL ? relation->profile : NULL;
}

/* What the source measured of a key of a table, or NULL. */
const MeasuredKey *
imported_key(Oid relid, const char *name, bool is_expression)
{
	const RelationProfile *table = imported_profile(relid);

	for (int k = 0; table != NULL && k < table->nkeys; k++)
		if (table->keys[k].is_expression == is_expression && strcmp(table->keys[k].name, name) == 0)
			return &table->keys[k];
	return NULL;
}

static const ColumnProfile *
column_named(const RelationProfile *profile, const char *name, bool inherited)
{
	for (int c = 0; name != NULL && c < profile->ncolumns; c++)
		if (profile->columns[c].inherited == inherited &&
			text_compare(profile->columns[c].name, name) == 0)
			return &profile->columns[c];
	return NULL;
}

/* As estimate_rel_size does for a heap: the file's pages, as full as when they were counted. */
PlannerSize
imported_size(Oid relid, const RelationProfile *profile)
{
	double pages = clamp(profile->pages, 0, MaxBlockNumber);
	double density;

	if (profile->reltuples < 0 && !has_subclass(relid))
		pages = Max(pages, NEW_TABLE_PAGES);
	if (profile->reltuples >= 0 && profile->relpages >= 1)
		density = Min(profile->reltuples / profile->relpages, BLCKSZ);
	else
		density = floor((double) (BLCKSZ - SizeOfPageHeaderData) /
						(double) (get_relation_data_width(relid, NULL) +
								  MAXALIGN(SizeofHeapTupleHeader) + sizeof(ItemIdData)));
	return (PlannerSize){(BlockNumber) pages, rint(density * pages),
						 clamp(profile->relallvisible / Max(pages, 1), 0, 1)};
}

/* A table's row of pg_class, with the source's pages and rows if it has a profile. */
Form_pg_class
imported_class(Relation table)
{
	const RelationProfile *profile = imported_profile(RelationGetRelid(table));

	if (profile == NULL)
		return table->rd_rel;

	Form_pg_class form = memcpy(palloc(CLASS_TUPLE_SIZE), table->rd_rel, CLASS_TUPLE_SIZE);

	form->relpages = (int32) clamp(profile->relpages, 0, PG_INT32_MAX);
	form->reltuples = (float4) profile->reltuples;
	return form;
}

/* An index's own columns have the types that it stores, and its statistics those of its keys. */
static void
get_column_type(Oid relid, AttrNumber column, Oid *type, Oid *collation)
{
	int32 typmod;

	get_atttypetypmodcoll(relid, column, type, &typmod, collation);
	if (get_rel_relkind(relid) != RELKIND_INDEX)
		return;

	Relation index = relation_open(relid, AccessShareLock);
	int before = 0;

	for (int k = 0; k < column - 1; k++)
		before += index->rd_index->indkey.values[k] == 0;

	/* The relcache would fold the expressions, and so run their functions as the caller. */
	if (index->rd_index->indkey.values[column - 1] == 0)
		*type = exprType(
			list_nth((List *) stored_tree(INDEXRELID, index->rd_indextuple, Anum_pg_index_indexprs),
					 before));
	relation_close(index, NoLock);
}

/* A copy of the source's row of pg_statistic, or NULL.  The relation has a profile. */
HeapTuple
imported_statistics(Oid relid, AttrNumber column, bool inherited, bool for_planner)
{
	const ImportedRelation *relation = find(relid);
	const ColumnProfile *found = column_named(
		relation->profile, column > 0 ? get_attname(relid, column, true) : NULL, inherited);

	if (found == NULL)
		return NULL;

	HeapTuple *kept = &relation->statistics[2 * (found - relation->profile->columns) + for_planner];

	if (*kept == NULL)
	{
		Oid type;
		Oid collation;

		get_column_type(relid, column, &type, &collation);

		HeapTuple built = statistics_from_profile(found, type, collation, for_planner);
		MemoryContext callers = MemoryContextSwitchTo(loaded()->memory);

		*kept = heap_copytuple(built);
		MemoryContextSwitchTo(callers);
	}
	return heap_copytuple(*kept);
}

/* Holds until the guarded work ends. */
void
imported_apply_settings(void)
{
	const ProfileSource *source = imported_source();

	for (int s = 0; source != NULL && s < source->nsettings; s++)
		if (setting_shapes_statements(source->settings[s].name))
			guard_set(source->settings[s].name, source->settings[s].value);
}
