/* What this connection knows of the tables that it has used, and the writes that it has counted. */
#ifndef IDXADVISE_OBSERVE_TABLES_H
#define IDXADVISE_OBSERVE_TABLES_H

#include "compat.h"

#include "lib/ilist.h"

#include "store/store.h"

/*
 * So many rows in one statement are a load or a backfill, not the traffic that
 * an index must keep up with; unless such updates keep coming.
 */
#define BULK_ROWS 1000
#define BULK_UPDATES_IGNORED 2

/* An ORM assigns all of a row's columns to change this many. */
#define COLUMNS_CHANGED 3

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
	NameData
		tenant; /* its root's schema if that is a tenant's, and then left out of the fingerprint */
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
extern Relation table_try_open(Oid relid);
extern void table_note(Oid relid, int64 weight);
extern bool table_is_like(Oid relid, const char *schema, const char *name);
extern void table_replace_lost_tenant(Oid relid);
extern void tables_note_all(const PlannedStmt *plan);
extern void tables_watch_writes(const QueryDesc *query);
extern void tables_count_writes(const QueryDesc *query);
extern int64 tables_rows_written(const QueryDesc *query);
extern void tables_flush(void);
extern void tables_forget(void);

#endif
