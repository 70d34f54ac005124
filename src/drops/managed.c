/*
 * Finds the tables and indexes that an extension owns or manages.
 *
 * Such an index may stand for others, on shards, chunks or partitions yet to be
 * made, where it is scanned and from where dropping it removes it too.
 *
 * The server's dependencies show most of them, Citus's tables included.  The rest
 * are named in an extension's own catalog.  That is read without SQL, so that the
 * caller needs no privilege on it and no name is resolved through search_path.
 */
#include "drops/managed.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "families/citus.h"
#include "rollout/existing.h"

/* A catalog of an extension, each of whose rows names a table in one or two columns. */
typedef struct Registry
{
	const char *name;
	const char *columns[2];
	Oid types[2];
	Oid (*table_of)(const Datum *values);
} Registry;

static Oid
find_table(const char *schema, const char *name)
{
	Oid namespace = get_namespace_oid(schema, true);

	return OidIsValid(namespace) ? get_relname_relid(name, namespace) : InvalidOid;
}

static Oid
by_schema_and_name(const Datum *values)
{
	return find_table(NameStr(*DatumGetName(values[0])), NameStr(*DatumGetName(values[1])));
}

/* pg_partman joins the two names with a dot, and quotes neither. */
static Oid
by_dotted_name(const Datum *values)
{
	const char *name = TextDatumGetCString(values[0]);
	const char *dot = strchr(name, '.');

	return dot != NULL ? find_table(pnstrdup(name, dot - name), dot + 1) : InvalidOid;
}

/* TimescaleDB's chunks inherit from their hypertables, and a continuous aggregate is one. */
static const Registry registries[] = {
	{"hypertable", {"schema_name", "table_name"}, {NAMEOID, NAMEOID}, by_schema_and_name},
	{"part_config", {"template_table"}, {TEXTOID}, by_dotted_name},
	{"part_config_sub", {"sub_template_table"}, {TEXTOID}, by_dotted_name},
};

/* False if a column is null, or is not there with its type. */
static bool
read_columns(const Registry *registry, TupleDesc description, HeapTuple tuple, Datum *values)
{
	for (int i = 0; i < lengthof(registry->columns) && registry->columns[i] != NULL; i++)
	{
		int column = SPI_fnumber(description, registry->columns[i]);
		bool null = true;

		if (column > 0 && SPI_gettypeid(description, column) == registry->types[i])
			values[i] = heap_getattr(tuple, column, description, &null);
		if (null)
			return false;
	}
	return true;
}

static List *
registered_tables(const Registry *registry, Oid relid)
{
	Relation catalog = table_open(relid, NoLock);
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, snapshot, 0, NULL);
	List *tables = NIL;

	for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan));)
	{
		Datum values[lengthof(registry->columns)];

		CHECK_FOR_INTERRUPTS();
		if (read_columns(registry, RelationGetDescr(catalog), tuple, values))
			tables = lappend_oid(tables, registry->table_of(values));
	}
	systable_endscan(scan);
	UnregisterSnapshot(snapshot);
	table_close(catalog, AccessShareLock);
	return tables;
}

/* What a member of an extension names, if it is one of the registries. */
static List *
named_in(Oid relid)
{
	const char *name = get_rel_relkind(relid) == RELKIND_RELATION ? get_rel_name(relid) : NULL;

	for (int i = 0; name != NULL && i < lengthof(registries); i++)
		if (strcmp(name, registries[i].name) == 0 && lock_if_exists(relid))
			return registered_tables(&registries[i], relid);
	return NIL;
}

/* Returns sorted OIDs for is_managed to search. */
List *
managed_relations(void)
{
	List *managed = NIL;
	ListCell *cell;

	foreach (cell, catalog_rows(DependRelationId, DependReferenceIndexId, Anum_pg_depend_refclassid,
								ExtensionRelationId))
	{
		const FormData_pg_depend *dependency = (Form_pg_depend) GETSTRUCT((HeapTuple) lfirst(cell));

		if (dependency->classid != RelationRelationId)
			continue;
		managed = lappend_oid(managed, dependency->objid);
		if (dependency->deptype == DEPENDENCY_EXTENSION)
			managed = list_concat(managed, named_in(dependency->objid));
	}
	foreach_ptr (const Shard, shard, all_shards())
		managed = lappend_oid(managed, shard_relation(shard));
	list_sort(managed, list_oid_cmp);
	return managed;
}

/* A relation is also managed if it inherits from one that is, or lies in an extension's schema. */
bool
is_managed(const List *managed, Oid relid)
{
	ListCell wanted = {.oid_value = relid};
	ListCell *cell;

	check_stack_depth();
	if (managed != NIL &&
		bsearch(&wanted, managed->elements, list_length(managed), sizeof(ListCell),
				(int (*)(const void *, const void *)) list_oid_cmp))
		return true;
	foreach (cell, catalog_rows(InheritsRelationId, InheritsRelidSeqnoIndexId,
								Anum_pg_inherits_inhrelid, relid))
		if (is_managed(managed,
					   ((Form_pg_inherits) GETSTRUCT((HeapTuple) lfirst(cell)))->inhparent))
			return true;
	return OidIsValid(getExtensionOfObject(NamespaceRelationId, get_rel_namespace(relid)));
}
