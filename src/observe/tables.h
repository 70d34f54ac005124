/* What this connection knows of the tables that it has used, and the writes that it has counted. */
#ifndef IDXADVISE_OBSERVE_TABLES_H
#define IDXADVISE_OBSERVE_TABLES_H

#include "compat.h"

#include "lib/ilist.h"

#include "store/store.h"

typedef struct KnownIndex
{
	Oid indexid;
	uint64 hash; /* the same for all partitions of an index, and for all tenants */
} KnownIndex;

typedef struct KnownTable
{
	Oid relid;
	bool current;
	bool has_partitions; /* among the known tables */
	bool noted;          /* its record was stored or tried, and no flush has missed it */
	uint64 fingerprint;  /* of its root's name, its columns and its indexes; its record's key */
	NameData tenant;     /* its root's schema if a tenant's, which the fingerprint leaves out */
	int nindexes;
	KnownIndex *indexes;
	int ncells;
	Cell *writes; /* not yet in the store; NULL until the first */
	int bulk_updates;
	bool dirty;
	slist_node dirty_link;
} KnownTable;

/* Rises whenever a table that was known may have changed. */
extern uint64 tables_invalidated;

extern KnownTable *table_known(Oid relid, bool may_read_catalog);
extern uint64 table_index_hash(const KnownTable *table, Oid indexid);
extern void table_begin_writes(KnownTable *table);
extern void tables_flush(void);
extern void tables_forget(void);

#endif
