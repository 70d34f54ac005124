/*
 * The shared store: a fixed amount of memory that holds entries.
 *
 * An entry is a document and some cells.  The document changes seldom; the
 * cells are counters that any number of connections update at once.
 */
#ifndef IDXADVISE_STORE_STORE_H
#define IDXADVISE_STORE_STORE_H

#include "compat.h"

#include "datatype/timestamp.h"

typedef enum CellRule
{
	CELL_SUM,
	CELL_MAX,
	CELL_BITS,
	CELL_SAME, /* keeps the first value, or CELL_VARIED once another comes */
	CELL_DAILY /* a sum that starts anew with a later day: see DAY_SHIFT */
} CellRule;

#define CELL_VARIED 1

/* The cells that every entry starts with. */
enum
{
	CELL_CALLS,
	CELL_WEIGHT, /* its worth: the lightest and oldest entries are evicted */
	CELL_LAST_SEEN,
	COMMON_CELLS
};

typedef struct Cell
{
	CellRule rule;
	uint64 value;
	uint64 before; /* set by store_update */
} Cell;

typedef enum EntryKind
{
	ENTRY_EVIDENCE, /* a wasteful statement, or a table */
	ENTRY_AT_RISK,  /* a statement that wasted nothing: it only takes room that is free */
	ENTRY_MEASURE,  /* this kind and the next have a part of the store to themselves */
	ENTRY_HARM      /* the last of that part to be evicted */
} EntryKind;

#define is_measure(kind) ((kind) >= ENTRY_MEASURE)

/* A live entry, unless a measure, counts its calls by day.  Each count has its day above it. */
#define ENTRY_DAYS 32
#define DAY_SHIFT 40
#define calls_of_day(cell) ((cell) & ((UINT64CONST(1) << DAY_SHIFT) - 1))

/* A private copy of an entry. */
typedef struct Entry
{
	uint64 key; /* of a live entry; 0 for one that was imported, which is never updated */
	int64 id;
	uint32 version; /* of the document */
	uint64 subject; /* a hash of the statement or table, and its database: see eviction.c */
	uint64 family;  /* shared by entries that differ only in constants, or 0: see recorder.c */
	EntryKind kind;
	NameData database;
	int ncells;
	uint64 *cells;
	uint64 days[ENTRY_DAYS];
	char *document;
} Entry;

typedef struct StoreState
{
	int64 statements_seen;
	int64 statements_checked;
	int64 entries; /* this and the next count only ENTRY_EVIDENCE */
	int64 evictions;
	int64 used_bytes;
	int64 bytes;
	TimestampTz since;
} StoreState;

/* For segment.c; all others need segment_attach to have succeeded. */
extern void store_format(void *memory, Size size, int tranche);
extern void store_use(void *memory);

extern bool store_update(uint64 key, Cell *cells, int ncells);
extern bool store_fetch(uint64 key, Entry *copy);
extern int store_family(uint64 family, Entry *copies, int most);
extern bool store_is_full(void);
extern uint32 store_resets(void);
extern void store_create(const Entry *entry);
extern bool store_rewrite(const Entry *entry);
extern bool store_import(const Entry *entry);
extern bool store_next(int *position, const char *database, int kinds, Entry *copy);
extern void store_remove(const char *database);
extern bool store_could_hold(const Entry *entries, int count);
extern void store_count_statements(int64 seen, int64 checked);
extern void store_unlock(void);
extern uint64 store_changes(void);
extern StoreState store_state(void);

#endif
