/* Lookups in the catalog for which the server has no call. */
#include "describe/catalog.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "describe/deparse.h"

/* Copies of the HeapTuples that have the OID in that column, which is the index's first. */
List *
catalog_rows(Oid catalog, Oid index, AttrNumber column, Oid value)
{
	Relation relation = table_open(catalog, AccessShareLock);
	ScanKeyData key;
	List *rows = NIL;

	ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(value));

	SysScanDesc scan = systable_beginscan(relation, index, true, NULL, 1, &key);

	for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan));)
		rows = lappend(rows, heap_copytuple(tuple));
	systable_endscan(scan);
	table_close(relation, AccessShareLock);
	return rows;
}

/* A relation that is not locked may have been dropped, and that is an error. */
const char *
qualified_name(Oid relid)
{
	const char *name = get_rel_name(relid);

	if (name == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", relid));
	return quote_name(get_namespace_name(get_rel_namespace(relid)), name);
}
