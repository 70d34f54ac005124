/* Records in and out of the store. */
#ifndef IDXADVISE_STORE_EVIDENCE_H
#define IDXADVISE_STORE_EVIDENCE_H

#include "compat.h"

#include "utils/jsonb.h"

#include "evidence/record.h"
#include "store/store.h"

/* The cells of a live statement; each scan's counts follow, then the observer's own cells. */
enum
{
	CELL_CANCELLED = COMMON_CELLS,
	CELL_MICROSECONDS,
	CELL_PAGES,
	STATEMENT_CELLS
};

/* A scan's cells are a copy of its ScanCounts, all of whose members are 64-bit sums. */
#define SCAN_CELLS ((int) (sizeof(ScanCounts) / sizeof(uint64)))

/* The cells of a live table; one for each column follows. */
enum
{
	CELL_INSERTED = COMMON_CELLS,
	CELL_UPDATED,
	CELL_DELETED,
	TABLE_CELLS
};

/* The cells of a live measure. */
enum
{
	CELL_WASTEFUL = COMMON_CELLS,
	CELL_MEASURED_MICROSECONDS,
	CELL_MEASURED_PAGES,
	CELL_ROWS_WRITTEN,
	MEASURE_CELLS
};

/* May change the record.  False leaves it out. */
typedef bool (*RecordFilter)(Record *record);

extern const char *evidence_database(void);
extern char *evidence_document(Record *record);
extern Record evidence_decode(const Entry *entry);
extern void evidence_create(uint64 key, uint64 family, Record *record, int ncells);
extern int evidence_records(const char *database, RecordFilter filter, Record **records);
extern int evidence_measures(Record **records);
extern char *evidence_dump(const char *database, RecordFilter filter);
extern void evidence_load(Jsonb *document);
extern int64 evidence_import(Jsonb *document, const char *database, RecordFilter filter);
extern bool evidence_exists(const char *database);
extern void evidence_forget(const char *database);

#endif
