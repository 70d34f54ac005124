/*
 * Finds the table of a Citus shard, and the shards of a table.
 *
 * A table that Citus manages is empty on every node.  Its rows are in shards, which are ordinary
 * tables in the same schema, most of them on other nodes.  Only its name ties a shard, or its
 * index, to the table: Citus appends the shard's number.  So shards are known here by name.
 *
 * Citus's catalog is read without SQL and without its library.  It lies in pg_catalog, where only
 * a superuser can have put it.  Nothing here takes a lock on a user's table.
 */
#include "families/citus.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_namespace.h"
#include "common/hashfn.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "families/catalog.h"

/* Citus has no header that a server without it would have, so these repeat its catalog. */
#define Anum_pg_dist_shard_logicalrelid 1
#define Anum_pg_dist_shard_shardid 2
#define Anum_pg_dist_partition_logicalrelid 1
#define Anum_pg_dist_partition_partkey 3
#define Anum_pg_dist_local_group_groupid 1

#define COORDINATOR_GROUP 0

typedef struct CatalogScan
{
	Relation catalog;
	SysScanDesc scan;
} CatalogScan;

/* False if the database has no Citus.  Without a key, it needs no index. */
static bool
scan_begin(CatalogScan *rows, const char *name, const char *index, ScanKey key)
{
	Oid relid = get_relname_relid(name, PG_CATALOG_NAMESPACE);

	if (!OidIsValid(relid))
		return false;

	Oid indexid = key != NULL ? get_relname_relid(index, PG_CATALOG_NAMESPACE) : InvalidOid;

	rows->catalog = table_open(relid, AccessShareLock);
	rows->scan = systable_beginscan(rows->catalog, indexid, key != NULL, NULL, key != NULL, key);
	return true;
}

/* 0 if it is null. */
static Datum
scan_column(const CatalogScan *rows, HeapTuple row, AttrNumber column)
{
	bool isnull;
	Datum value = heap_getattr(row, column, RelationGetDescr(rows->catalog), &isnull);

	return isnull ? 0 : value;
}

static void
scan_end(CatalogScan *rows)
{
	systable_endscan(rows->scan);
	table_close(rows->catalog, AccessShareLock);
}

/* What this server is to this database's Citus.  A single node is its own coordinator. */
CitusNode
citus_node(void)
{
	CitusNode node = CITUS_COORDINATOR;
	CatalogScan rows;

	if (!scan_begin(&rows, "pg_dist_local_group", NULL, NULL))
		return CITUS_ABSENT;
	for (HeapTuple row; HeapTupleIsValid(row = systable_getnext(rows.scan));)
		if (DatumGetInt32(scan_column(&rows, row, Anum_pg_dist_local_group_groupid)) !=
			COORDINATOR_GROUP)
			node = CITUS_WORKER;
	scan_end(&rows);
	return node;
}

static List *
read_shards(const char *index, ScanKey key)
{
	List *shards = NIL;
	CatalogScan rows;

	if (!scan_begin(&rows, "pg_dist_shard", index, key))
		return NIL;
	for (HeapTuple row; HeapTupleIsValid(row = systable_getnext(rows.scan));)
	{
		Shard *shard = palloc(sizeof(Shard));

		*shard = (Shard){DatumGetObjectId(scan_column(&rows, row, Anum_pg_dist_shard_logicalrelid)),
						 DatumGetInt64(scan_column(&rows, row, Anum_pg_dist_shard_shardid))};
		shards = lappend(shards, shard);
	}
	scan_end(&rows);
	return shards;
}

/* The Shards of the whole cluster. */
List *
all_shards(void)
{
	return read_shards(NULL, NULL);
}

List *
shards_of(Oid table)
{
	ScanKeyData key;

	ScanKeyInit(&key, Anum_pg_dist_shard_logicalrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(table));
	return read_shards("pg_dist_shard_logical_relid_index", &key);
}

/* Are its rows in shards?  That is also true of a reference table, which has one. */
bool
is_distributed(Oid table)
{
	return shards_of(table) != NIL;
}

/* The column whose value picks a row's shard; NULL if the table has none. */
const char *
distribution_column(Oid table)
{
	const char *name = NULL;
	CatalogScan rows;
	ScanKeyData key;

	ScanKeyInit(&key, Anum_pg_dist_partition_logicalrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(table));
	if (!scan_begin(&rows, "pg_dist_partition", "pg_dist_partition_logical_relid_index", &key))
		return NULL;

	HeapTuple row = systable_getnext(rows.scan);
	Datum column = row != NULL ? scan_column(&rows, row, Anum_pg_dist_partition_partkey) : 0;

	if (column != 0)
		name = get_attname(
			table, castNode(Var, stringToNode(TextDatumGetCString(column)))->varattno, true);
	scan_end(&rows);
	return name;
}

/* Of a table or an index.  A name that leaves no room for the number is shortened with a hash. */
const char *
name_on_shard(const char *name, int64 id)
{
	const char *suffix = psprintf("_" INT64_FORMAT, id);
	int length = (int) strlen(name);

	if (length + strlen(suffix) >= NAMEDATALEN)
	{
		suffix = psprintf("_%08x%s", hash_bytes((const unsigned char *) name, length), suffix);
		length = pg_mbcliplen(name, length, NAMEDATALEN - 1 - (int) strlen(suffix));
	}
	return psprintf("%.*s%s", length, name, suffix);
}

/* InvalidOid unless this node holds the shard. */
Oid
shard_relation(const Shard *shard)
{
	const char *name = get_rel_name(shard->table);

	return name != NULL
			   ? get_relname_relid(name_on_shard(name, shard->id), get_rel_namespace(shard->table))
			   : InvalidOid;
}

/* The shard whose number ends the name, if its table is in that schema; or NULL. */
static const Shard *
shard_numbered_in(const char *schema, const char *name)
{
	const char *number = strrchr(name, '_');
	ScanKeyData key;

	if (number == NULL || number == name || !isdigit((unsigned char) number[1]))
		return NULL;
	ScanKeyInit(&key, Anum_pg_dist_shard_shardid, BTEqualStrategyNumber, F_INT8EQ,
				Int64GetDatum(strtoi64(number + 1, NULL, 10)));
	foreach_ptr (const Shard, shard, read_shards("pg_dist_shard_shardid_index", &key))
		if (get_rel_namespace(shard->table) == get_namespace_oid(schema, true))
			return shard;
	return NULL;
}

static bool
is_named_after(const char *name, Oid relid, const Shard *shard)
{
	const char *original = get_rel_name(relid);

	return original != NULL && strcmp(name, name_on_shard(original, shard->id)) == 0;
}

/* On whichever node it lies.  NULL if the name is no shard's. */
const Shard *
shard_named(const char *schema, const char *name)
{
	const Shard *shard = shard_numbered_in(schema, name);

	return shard != NULL && is_named_after(name, shard->table, shard) ? shard : NULL;
}

bool
is_shard(Oid relid)
{
	const char *schema = get_namespace_name(get_rel_namespace(relid));
	const char *name = get_rel_name(relid);

	return schema != NULL && name != NULL && shard_named(schema, name) != NULL;
}

/*
 * The name of the index that a shard's index is a part of.  One that has been dropped since
 * just loses its number, so that it is still the same index on every shard.
 */
const char *
distributed_index_name(const char *schema, const char *name)
{
	const Shard *shard = shard_numbered_in(schema, name);

	if (shard == NULL)
		return name;
	foreach_oid (index, unlocked_indexes(shard->table))
		if (is_named_after(name, index, shard))
			return get_rel_name(index);
	return pnstrdup(name, strrchr(name, '_') - name);
}
