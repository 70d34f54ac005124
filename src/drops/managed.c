/*
 * Finds the tables and indexes that an extension owns or manages.
 *
 * Such an index may stand for others, on shards, chunks or partitions yet to be
 * made, where it is scanned and from where dropping it removes it too.
 *
 * The server's dependencies show most of them, and families/ knows shards and
 * hypertables.  pg_partman names its templates in its own catalog.  That is read without
 * SQL, so that the caller needs no privilege on it and no name is resolved through search_path.
 */
#include "drops/managed.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "families/catalog.h"
#include "families/citus.h"
#include "rollout/existing.h"

/* Each of pg_partman's catalogs, and its column that names a template. */
static const char *const template_columns[][2] = {{"part_config", "template_table"},
												  {"part_config_sub", "sub_template_table"}};

/* pg_partman joins the two names with a dot, and quotes neither. */
static Oid
by_dotted_name(const char *name)
{
	const char *dot = strchr(name, '.');

	return dot != NULL
			   ? get_relname_relid(dot + 1, get_namespace_oid(pnstrdup(name, dot - name), true))
			   : InvalidOid;
}

/* NIL unless the table has such a column, of type text. */
static List *
tables_in_column(Oid relid, const char *name)
{
	AttrNumber column = get_attnum(relid, name);

	if (column <= 0 || get_atttype(relid, column) != TEXTOID)
		return NIL;

	Relation catalog = table_open(relid, NoLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	List *tables = NIL;

	for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan));)
	{
		bool null;
		Datum value = heap_getattr(tuple, column, RelationGetDescr(catalog), &null);

		CHECK_FOR_INTERRUPTS();
		if (!null)
			tables = lappend_oid(tables, by_dotted_name(TextDatumGetCString(value)));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return tables;
}

/* What a member of an extension names, if it is one of those catalogs. */
static List *
templates_in(Oid relid)
{
	const char *name = get_rel_relkind(relid) == RELKIND_RELATION ? get_rel_name(relid) : NULL;

	for (int i = 0; name != NULL && i < lengthof(template_columns); i++)
		if (strcmp(name, template_columns[i][0]) == 0 && lock_if_exists(relid))
			return tables_in_column(relid, template_columns[i][1]);
	return NIL;
}

/* Returns sorted OIDs for is_managed to search. */
List *
managed_relations(void)
{
	List *managed = NIL;

	foreach_ptr (HeapTupleData, row,
				 catalog_rows(DependRelationId, DependReferenceIndexId, Anum_pg_depend_refclassid,
							  ExtensionRelationId))
	{
		const FormData_pg_depend *dependency = (Form_pg_depend) GETSTRUCT(row);

		if (dependency->classid != RelationRelationId)
			continue;
		managed = lappend_oid(managed, dependency->objid);
		if (dependency->deptype == DEPENDENCY_EXTENSION)
			managed = list_concat(managed, templates_in(dependency->objid));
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

	check_stack_depth();
	if (managed != NIL &&
		bsearch(&wanted, managed->elements, list_length(managed), sizeof(ListCell),
				(int (*)(const void *, const void *)) list_oid_cmp))
		return true;
	foreach_oid (parent, unlocked_parents(relid))
		if (is_managed(managed, parent))
			return true;
	return is_hypertable(relid) ||
		   OidIsValid(getExtensionOfObject(NamespaceRelationId, get_rel_namespace(relid)));
}
