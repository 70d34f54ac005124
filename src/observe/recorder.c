/*
 * Adds an execution to its record.
 *
 * The usual case, a statement seen before, only updates cells: no catalog, no
 * exclusive lock, nothing that can fail.  The rest runs in a subtransaction,
 * whose errors cost only this evidence.  Where none can start (a cancel, a
 * failed transaction, parallel mode) the execution waits for the next statement.
 */
#include "observe/recorder.h"

#include "common/hashfn.h"
#include "optimizer/optimizer.h"
#include "optimizer/cost.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "observe/aside.h"
#include "observe/describe.h"
#include "observe/tables.h"
#include "settings.h"
#include "store/evidence.h"

#define MAX_WAITING 16
#define REWRITE_ATTEMPTS 4

/* An execution becomes the example if it wasted this part more than the worst so far. */
#define CLEARLY_WORSE_PART 4

/* The observer's own cells, after the scans' counts; one for each clause follows. */
enum
{
	OWN_WORST,
	OWN_CALLERS,
	OWN_CELLS
};

typedef struct Update
{
	Execution *execution;
	bool grouped;
	bool counted;
	uint64 key;
	int ncells;
	Cell *cells;
	Cell *own;
} Update;

bool recorder_behind = false;
static MemoryContext waiting_memory = NULL;
static List *waiting = NIL;

static uint64
key_of(const Execution *execution)
{
	/* The setting that most often decides whether the planner takes an index. */
	uint64 key = (uint64) (random_page_cost * 100) << 1 | setting_keep_values;

	key = hash_combine64(key, execution->role);
	key = hash_combine64(key, execution->identity.statement_id);
	for (int s = 0; s < execution->nscans; s++)
		key = hash_combine64(key, execution->scans[s].shape);
	return key | 1;
}

static void
fill_cells(Update *update)
{
	const Execution *execution = update->execution;
	Span comment = execution->identity.comment;
	uint64 removed = execution_rows_removed(execution);

	update->ncells = STATEMENT_CELLS + execution->nscans * (int) SCAN_COUNTS + OWN_CELLS;
	for (int s = 0; s < execution->nscans; s++)
		update->ncells += execution->scans[s].nclauses;

	Cell *cells = update->cells = palloc0(sizeof(Cell) * update->ncells);
	Cell *count = cells + STATEMENT_CELLS;
	Cell *clause = (update->own = count + execution->nscans * SCAN_COUNTS) + OWN_CELLS;

	for (const SeenScan *scan = execution->scans; scan < execution->scans + execution->nscans;
		 scan++)
	{
		for (size_t i = 0; i < SCAN_COUNTS; i++)
			(count++)->value = ((const int64_t *) &scan->counts)[i];

		/* Even a hash would give away a value that is easy to guess. */
		for (int c = 0; c < scan->nclauses; c++)
			*clause++ =
				(Cell){CELL_SAME, (setting_keep_values ? scan->clauses[c].values : 0) | 2, 0};
	}
	cells[CELL_CALLS].value = 1;
	cells[CELL_WEIGHT].value = removed + 1;
	cells[CELL_LAST_SEEN] = (Cell){CELL_MAX, GetCurrentTimestamp(), 0};
	cells[CELL_CANCELLED].value = execution->cancelled;
	cells[CELL_MICROSECONDS].value = execution->microseconds;
	cells[CELL_PAGES].value = execution->pages;
	update->own[OWN_WORST] = (Cell){CELL_MAX, removed + 1, 0};
	update->own[OWN_CALLERS].rule = CELL_BITS;
	if (comment.start != NULL && setting_keep_values)
		update->own[OWN_CALLERS].value = UINT64CONST(1)
										 << hash_bytes((const unsigned char *) comment.start,
													   (int) (comment.end - comment.start)) %
												64;
}

/* False if that takes the catalog, and it may not be read. */
static bool
prepare(Update *update, bool may_read_catalog)
{
	if (!update->grouped && !execution_group(update->execution, may_read_catalog))
		return false;
	if (!update->grouped && update->execution->nscans > 0)
	{
		execution_identify(update->execution);
		update->key = key_of(update->execution);
		fill_cells(update);
	}
	update->grouped = true;
	return true;
}

static bool
is_worst(const Update *update)
{
	const Cell *worst = &update->own[OWN_WORST];

	return worst->before > 0 && worst->value > worst->before + worst->before / CLEARLY_WORSE_PART;
}

static bool
has_just_varied(const Cell *cell)
{
	return cell->before > CELL_VARIED && cell->before != cell->value;
}

/* Did the counted execution show something that the record's document lacks? */
static bool
has_news(const Update *update)
{
	const Cell *callers = &update->own[OWN_CALLERS];

	if (!setting_keep_values)
		return false;
	for (const Cell *cell = update->own + OWN_CELLS; cell < update->cells + update->ncells; cell++)
		if (has_just_varied(cell))
			return true;
	return is_worst(update) || ((callers->value & ~callers->before) != 0 &&
								pg_popcount64(callers->before) < MAX_CALLERS);
}

/* The stored statement, with what the fresh one adds to it. */
static void
take_news(Statement *stored, const Statement *fresh, bool worst)
{
	stored->role = fresh->role; /* if it was renamed, another role can take the old name */
	if (fresh->callers.count > 0 && stored->callers.count < MAX_CALLERS)
		strings_add(&stored->callers, fresh->callers.items[0]);
	if (worst && fresh->example != NULL)
	{
		stored->example = fresh->example;
		stored->query = fresh->query;
	}
	for (int s = 0; s < stored->nscans && s < fresh->nscans; s++)
	{
		TableScan *old = &stored->scans[s];
		TableScan newer = fresh->scans[s];

		if (scan_compare(old, &newer) != 0)
			continue;
		newer.terms =
			memcpy(palloc(sizeof(Term) * newer.nterms), newer.terms, sizeof(Term) * newer.nterms);
		scan_merge(worst ? &newer : old, worst ? old : &newer);
		if (worst)
			*old = newer;
	}
}

static void
rewrite(const Update *update)
{
	Execution *execution = update->execution;
	const Cell *cell = update->own + OWN_CELLS;
	Entry entry;

	for (int s = 0; s < execution->nscans; s++)
		for (int c = 0; c < execution->scans[s].nclauses; c++)
			execution->scans[s].clauses[c].varied = has_just_varied(cell++);

	const Statement *fresh = describe_statement(execution);

	for (int attempt = 0; attempt < REWRITE_ATTEMPTS && store_fetch(update->key, &entry); attempt++)
	{
		Record record = evidence_decode(&entry);

		take_news(record.statement, fresh, is_worst(update));
		entry.document = evidence_document(&record);
		if (store_rewrite(&entry))
			return;
	}
}

static void
create(Update *update)
{
	Execution *execution = update->execution;
	Record record = {.first_seen = (int64) update->cells[CELL_LAST_SEEN].value,
					 .statement = describe_statement(execution)};

	for (int s = 0; s < execution->nscans; s++)
		table_note(execution->scans[s].relid, (int64) update->cells[CELL_WEIGHT].value);
	evidence_create(update->key, &record, update->ncells);
	store_update(update->key, update->cells, update->ncells);
}

static void
record_with_catalog(void *argument)
{
	Update *update = argument;

	prepare(update, true);
	if (update->own == NULL) /* no scan wasted enough */
		return;
	if (!update->counted && !store_update(update->key, update->cells, update->ncells))
		create(update);

	/* Even after creating: another connection may have been first, with other values. */
	if (update->cells[CELL_CALLS].before > 0 && has_news(update))
		rewrite(update);
}

static void
record(Execution *execution)
{
	Update update = {.execution = execution};

	if (prepare(&update, false))
	{
		if (update.own == NULL)
			return;
		update.counted = store_update(update.key, update.cells, update.ncells);
		if (update.counted && !has_news(&update))
			return;
	}
	aside_run(record_with_catalog, &update, "a statement");
}

static void
put_off(const Execution *execution)
{
	if (list_length(waiting) == MAX_WAITING)
		return;
	if (waiting_memory == NULL)
		waiting_memory =
			AllocSetContextCreate(TopMemoryContext, "pg_idxadvise waiting", ALLOCSET_SMALL_SIZES);

	MemoryContext callers = MemoryContextSwitchTo(waiting_memory);

	waiting = lappend(waiting, execution_copy(execution));
	recorder_behind = true;
	MemoryContextSwitchTo(callers);
}

void
recorder_take(Execution *execution)
{
	if (!execution->cancelled && aside_possible())
		record(execution);
	else
		put_off(execution);
}

void
recorder_catch_up(void)
{
	if (!recorder_behind || !aside_possible())
		return;

	MemoryContext callers = CurrentMemoryContext;
	MemoryContext memory = waiting_memory;
	List *executions = waiting;
	ListCell *cell;

	/* From here on it goes with the caller's memory, even if this is cancelled. */
	MemoryContextSetParent(memory, callers);
	waiting_memory = NULL;
	waiting = NIL;
	recorder_behind = false;
	MemoryContextSwitchTo(memory);
	foreach (cell, executions)
		record(lfirst(cell));
	MemoryContextSwitchTo(callers);
	MemoryContextDelete(memory);
}
