/* The records of tables: their indexes, and the rows written to them. */
#ifndef IDXADVISE_OBSERVE_TABLE_RECORDS_H
#define IDXADVISE_OBSERVE_TABLE_RECORDS_H

#include "compat.h"

/*
 * So many rows in one statement are a load or a backfill, not the traffic that
 * an index must keep up with; unless such updates keep coming.
 */
#define BULK_ROWS 1000
#define BULK_UPDATES_IGNORED 2

/* An ORM assigns all of a row's columns to change this many. */
#define COLUMNS_CHANGED 3

extern void table_note(Oid relid, int64 weight);
extern bool table_is_like(Oid relid, const char *schema, const char *name);
extern void table_replace_lost_tenant(Oid relid);
extern void tables_note_all(const PlannedStmt *plan);
extern void tables_watch_writes(const QueryDesc *query);
extern void tables_count_writes(const QueryDesc *query);
extern int64 tables_rows_written(const QueryDesc *query);

#endif
