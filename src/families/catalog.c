/*
 * Lists a table's parents and indexes from the system catalogs.
 *
 * The relation cache would need a lock on the table, for which observing must not wait.  So any
 * OID that is returned may be gone.
 */
#include "families/catalog.h"

#include "access/htup_details.h"
#include "catalog/pg_index.h"
#include "catalog/pg_inherits.h"

#include "lookups.h"

List *
unlocked_parents(Oid relid)
{
	List *parents = NIL;

	foreach_ptr (HeapTupleData, row,
				 catalog_rows(InheritsRelationId, InheritsRelidSeqnoIndexId,
							  Anum_pg_inherits_inhrelid, relid))
		parents = lappend_oid(parents, ((Form_pg_inherits) GETSTRUCT(row))->inhparent);
	return parents;
}

List *
unlocked_indexes(Oid relid)
{
	List *indexes = NIL;

	foreach_ptr (HeapTupleData, row,
				 catalog_rows(IndexRelationId, IndexIndrelidIndexId, Anum_pg_index_indrelid, relid))
		indexes = lappend_oid(indexes, ((Form_pg_index) GETSTRUCT(row))->indexrelid);
	return indexes;
}
