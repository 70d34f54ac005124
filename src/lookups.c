/* Small things that every layer needs, and for which the server has no call. */
#include "lookups.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "catalog/pg_class.h"
#include "common/hashfn.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"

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

/* The relations of this name, in the order of their schemas' OIDs.  NIL for NULL. */
List *
relations_named(const char *name)
{
	if (name == NULL)
		return NIL;

	Relation catalog = table_open(RelationRelationId, AccessShareLock);
	ScanKeyData key;
	List *relids = NIL;

	ScanKeyInit(&key, Anum_pg_class_relname, BTEqualStrategyNumber, F_NAMEEQ,
				DirectFunctionCall1(namein, CStringGetDatum(name)));

	SysScanDesc scan = systable_beginscan(catalog, ClassNameNspIndexId, true, NULL, 1, &key);

	for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan));)
		relids = lappend_oid(relids, ((Form_pg_class) GETSTRUCT(tuple))->oid);
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return relids;
}

/* An expression in a row of the catalog cache, or NULL. */
Node *
stored_tree(int cache, HeapTuple tuple, AttrNumber column)
{
	bool isnull;
	Datum tree = SysCacheGetAttr(cache, tuple, column, &isnull);

	return isnull ? NULL : stringToNode(TextDatumGetCString(tree));
}

/* The seed itself for NULL, which is the name of an object that was dropped meanwhile. */
uint64
hash_string(const char *text, uint64 seed)
{
	return text ? hash_bytes_extended((const unsigned char *) text, (int) strlen(text), seed)
				: seed;
}

/* NULL if it is gone, or if DDL has or wants it: this never waits. */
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
