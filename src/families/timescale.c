/*
 * Finds the hypertable of a chunk, and the chunks of a hypertable.
 *
 * A chunk inherits from its hypertable, which TimescaleDB's catalog lists by name.  That is read
 * without SQL and without TimescaleDB's library, so the caller needs no privilege on it.  Nothing
 * ties a chunk's index to the hypertable's but their definition.
 */
#include "families/timescale.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/index.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "nodes/extensible.h"
#include "utils/lsyscache.h"

#include "families/catalog.h"
#include "families/tenants.h"

#define CHUNK_IS_COMPRESSED 1   /* a bit of chunk.status */
#define HOLDS_COMPRESSED_ROWS 2 /* a value of hypertable.compression_state */

/* InvalidOid unless it belongs to an extension: anyone can make a schema of that name. */
static Oid
catalog_named(const char *name)
{
	Oid schema = get_namespace_oid("_timescaledb_catalog", true);
	Oid relid = OidIsValid(schema) ? get_relname_relid(name, schema) : InvalidOid;

	return OidIsValid(relid) && get_rel_relkind(relid) == RELKIND_RELATION &&
				   OidIsValid(getExtensionOfObject(RelationRelationId, relid))
			   ? relid
			   : InvalidOid;
}

/* 0 if it is null, or is not there with that type. */
static Datum
column_of(Relation catalog, HeapTuple row, const char *name, Oid type)
{
	TupleDesc columns = RelationGetDescr(catalog);
	int number = SPI_fnumber(columns, name);
	bool isnull = number <= 0 || SPI_gettypeid(columns, number) != type;
	Datum value = isnull ? 0 : heap_getattr(row, number, columns, &isnull);

	return isnull ? 0 : value;
}

/* A row of the catalog "hypertable" or "chunk"; the columns that it lacks are 0. */
typedef struct CatalogRow
{
	Oid relid;
	int id;
	int status;
	int compression_state;
	int hypertable_id;
} CatalogRow;

static List *
read_catalog(const char *name)
{
	Oid relid = catalog_named(name);
	List *rows = NIL;

	if (!OidIsValid(relid))
		return NIL;

	Relation catalog = table_open(relid, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);

	for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan));)
	{
		Name schema = DatumGetName(column_of(catalog, tuple, "schema_name", NAMEOID));
		Name table = DatumGetName(column_of(catalog, tuple, "table_name", NAMEOID));

		if (schema == NULL || table == NULL)
			continue;

		CatalogRow *row = palloc(sizeof(CatalogRow));

		*row = (CatalogRow){
			get_relname_relid(NameStr(*table), get_namespace_oid(NameStr(*schema), true)),
			DatumGetInt32(column_of(catalog, tuple, "id", INT4OID)),
			DatumGetInt32(column_of(catalog, tuple, "status", INT4OID)),
			DatumGetInt16(column_of(catalog, tuple, "compression_state", INT2OID)),
			DatumGetInt32(column_of(catalog, tuple, "hypertable_id", INT4OID))};
		rows = lappend(rows, row);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return rows;
}

bool
is_hypertable(Oid relid)
{
	List *rows = read_catalog("hypertable");
	bool found = false;

	foreach_ptr (CatalogRow, row, rows)
		found |= OidIsValid(relid) && row->relid == relid;
	list_free_deep(rows);
	return found;
}

static Oid
hypertable_of(Oid chunk)
{
	foreach_oid (parent, unlocked_parents(chunk))
		if (is_hypertable(parent))
			return parent;
	return InvalidOid;
}

/* Of a table or an index; itself if it is no chunk, or no part of a hypertable's index. */
Oid
hypertable_root(Oid relid)
{
	if (!OidIsValid(get_namespace_oid("_timescaledb_catalog", true)))
		return relid;

	Oid indexed = IndexGetRelation(relid, true);
	Oid hypertable = hypertable_of(OidIsValid(indexed) ? indexed : relid);

	if (!OidIsValid(hypertable))
		return relid;
	if (!OidIsValid(indexed))
		return hypertable;

	uint64 definition = index_definition_hash(relid);

	foreach_oid (index, unlocked_indexes(hypertable))
		if (index_definition_hash(index) == definition)
			return index;
	return relid;
}

/* Those that a new index would serve.  None is locked. */
List *
uncompressed_chunks(Oid hypertable)
{
	List *chunks = find_inheritance_children(hypertable, NoLock);

	foreach_ptr (CatalogRow, chunk, read_catalog("chunk"))
		if (chunk->status & CHUNK_IS_COMPRESSED)
			chunks = list_delete_oid(chunks, chunk->relid);
	return chunks;
}

/* Is it one of the tables in which TimescaleDB keeps the rows of compressed chunks? */
bool
holds_compressed_rows(Oid relid)
{
	int hypertable_id = 0;

	foreach_ptr (CatalogRow, chunk, read_catalog("chunk"))
		if (chunk->relid == relid)
			hypertable_id = chunk->hypertable_id;
	foreach_ptr (CatalogRow, hypertable, read_catalog("hypertable"))
		if (hypertable->relid == relid || hypertable->id == hypertable_id)
			return hypertable->compression_state == HOLDS_COMPRESSED_ROWS;
	return false;
}

static bool
is_custom(const Plan *plan, const char *name)
{
	return IsA(plan, CustomScan) && strcmp(((CustomScan *) plan)->methods->CustomName, name) == 0;
}

/* Is it a node that does the work of an Append?  Its Vars call its input INDEX_VAR. */
bool
appends_chunks(const Plan *plan)
{
	return is_custom(plan, "ChunkAppend") || is_custom(plan, "ConstraintAwareAppend");
}

/* TimescaleDB puts a node of its own above a ModifyTable. */
Plan *
without_hypertable_node(Plan *plan)
{
	return is_custom(plan, "ModifyHypertable") ? linitial(((CustomScan *) plan)->custom_plans)
											   : plan;
}
