/*
 * A family is a set of tables that get their indexes by one choice.
 *
 * It has up to two levels.  A whole table can keep its rows in parts, partitions or chunks, and one
 * CREATE INDEX reaches them all.  Whole tables can be tenants' copies of one another, and then
 * each needs a statement of its own.  One whole table, the root, names the family while advising.
 */
#include "families/family.h"

#include "catalog/namespace.h"
#include "utils/lsyscache.h"

/* The table or index that this one is a part of, or else itself. */
Oid
whole_of(Oid relid)
{
	return hypertable_root(partition_root(relid));
}

/* The tables that a new index on this one would be built on.  None is locked. */
List *
parts_of(Oid whole)
{
	return is_hypertable(whole) ? uncompressed_chunks(whole) : partition_tree(whole, NoLock);
}

/* Of a table; itself if it is in no family. */
Oid
family_root(Oid relid)
{
	return first_tenant_like(whole_of(relid));
}

/* The schema of the root of a whole table's family.  A tenant may have left since it was seen. */
static const char *
schema_of_root(const char *schema, const char *name)
{
	if (!is_tenant_schema(schema))
		return schema;

	Oid relid = get_relname_relid(name, get_namespace_oid(schema, true));
	Oid root = OidIsValid(relid) ? first_tenant_like(relid) : first_tenant_named(name);
	const char *found = get_namespace_name(get_rel_namespace(root));

	return found != NULL ? found : schema;
}

/*
 * Makes a record of this database name each family by its root, so that it adds up with those of
 * the other members.  The member that a scan read stays known, in the way that a partition does.
 */
void
family_pool(Record *record)
{
	Statement *statement = record->statement;

	if (record->table != NULL)
		record->table->schema = schema_of_root(record->table->schema, record->table->name);
	for (int t = 0; record->measure != NULL && t < record->measure->ntables; t++)
	{
		MeasuredTable *table = &record->measure->tables[t];

		table->schema = schema_of_root(table->schema, table->name);
	}
	for (int s = 0; statement != NULL && s < statement->nscans; s++)
	{
		TableScan *scan = &statement->scans[s];

		if (is_tenant_schema(scan->schema) && scan->partition == NULL)
		{
			scan->partition_schema = scan->schema;
			scan->partition = scan->table;
		}

		/* The example of a tenant that has left cannot be planned, so any other is better. */
		if (is_tenant_schema(scan->schema) && statement->example != NULL &&
			!OidIsValid(get_namespace_oid(scan->schema, true)))
			statement->example->rows_removed = 0;
		scan->schema = schema_of_root(scan->schema, scan->table);
	}
}

/* A proof builds an index here and rolls it back.  Returns why it cannot on this table, or NULL. */
const char *
why_no_proof_on(Oid relid)
{
	if (is_hypertable(relid))
		return "an index on a hypertable cannot be proved";
	if (is_distributed(relid) || is_shard(relid))
		return "an index on Citus shards cannot be proved";
	return NULL;
}
