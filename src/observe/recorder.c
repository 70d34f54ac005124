/*
 * Adds an execution to its record.
 *
 * The usual case, a statement seen before, only updates cells: it opens no table,
 * takes no exclusive lock and raises no error.  The rest runs in a subtransaction,
 * whose errors cost only this evidence.  Where none can start (a cancel, a
 * failed transaction, parallel mode) the execution waits for the next statement.
 *
 * Executions that differ in the constants inside their expressions are variants of
 * one family.  Each variant gets a record of its own, because doc ->> 'kind' and
 * doc ->> 'ref' need different indexes.  But the constants can also be what users
 * search for, and then there is no end of them.  So a family has one more record
 * for all its variants past the first few.  That one keeps only the keys that they
 * all have, and is marked so that evidence_merge takes the rest from the others.
 *
 * Tenants that run a statement as one role share its record, which names the tenant of
 * its example.  Roles never share a record, since each may see only its own.
 */
#include "observe/recorder.h"

#include "common/hashfn.h"
#include "optimizer/optimizer.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "config/settings.h"
#include "evidence/examples.h"
#include "evidence/forget.h"
#include "observe/describe.h"
#include "observe/example.h"
#include "observe/execution.h"
#include "observe/guarded.h"
#include "observe/identity.h"
#include "observe/shape.h"
#include "observe/table_records.h"
#include "observe/tables.h"
#include "sqltext/statement_text.h"
#include "store/evidence.h"

#define MAX_WAITING 16
#define REWRITE_ATTEMPTS 4
#define MAX_VARIANTS 8

/*
 * The values of a record's examples are kept in one cell as a Bloom filter, with so
 * many bits each.  While it has room, the first calls are tested against it, and
 * then one in a while, so that a statement whose values never change stays cheap.
 */
#define BITS_OF_AN_EXAMPLE 4
#define FIRST_CALLS_TESTED 16
#define CALLS_BETWEEN_TESTS 64

/* The observer's own cells, after the scans' counts; one for each clause follows. */
enum
{
	OWN_WORST,
	OWN_CALLERS,
	OWN_EXAMPLES,
	OWN_CELLS
};

typedef struct Update
{
	Execution *execution;
	bool grouped;
	bool counted;
	bool pooled;     /* with the executions of other tenants */
	bool new_values; /* it is to be one of the record's examples */
	uint64 family;   /* the key of the record that any variant can go to */
	uint64 key;      /* of the variant's own record; then of the record that it was counted in */
	int ncells;
	Cell *cells;
	Cell *own;
} Update;

bool recorder_behind = false;
static MemoryContext waiting_memory = NULL;
static List *waiting = NIL;

/* A tenant's statement is the same as another's if they differ only in naming their schemas. */
static int64
pooled_id(Update *update)
{
	const Execution *execution = update->execution;

	for (int s = 0; s < execution->nscans && setting_tenant_schemas[0] != '\0'; s++)
	{
		const KnownTable *table = table_known(execution->scans[s].relid, false);

		if (table == NULL || NameStr(table->tenant)[0] == '\0')
			continue;

		Span text = statement_without_schema(execution->text, NameStr(table->tenant),
											 execution->backslashes);

		update->pooled = true;
		if (text.start != execution->text.start)
			return statement_normalize(text, execution->backslashes).statement_id;
		break;
	}
	return execution->statement_id;
}

static uint64
family_key(const Execution *execution, int64 statement_id)
{
	/* The setting that most often decides whether the planner takes an index. */
	uint64 key =
		(uint64) (random_page_cost * 100) << 2 | execution->at_risk << 1 | setting_keep_values;

	key = hash_combine64(key, execution->role);
	key = hash_combine64(key, statement_id);
	for (int s = 0; s < execution->nscans; s++)
		key = hash_combine64(key, execution->scans[s].shape);
	return key | 1;
}

/* The same as the family's, if no expression has a constant in it. */
static uint64
variant_key(const Execution *execution, uint64 family)
{
	uint64 key = family;

	for (int s = 0; s < execution->nscans; s++)
		if (execution->scans[s].names != 0)
			key = hash_combine64(key, execution->scans[s].names + s);
	return key | 1;
}

/* For a counted execution: notes its values in the record's filter, and says if they were new. */
static bool
note_values(const Update *update)
{
	Execution *execution = update->execution;
	uint64 calls = update->cells[CELL_CALLS].before;
	uint64 known = update->own[OWN_EXAMPLES].before;
	uint64 bits = 0;

	if (!setting_keep_values || pg_popcount64(known) > BITS_OF_AN_EXAMPLE * MAX_OTHER_EXAMPLES ||
		(calls >= FIRST_CALLS_TESTED && calls % CALLS_BETWEEN_TESTS >= (uint64) execution->calls) ||
		execution->text.end - execution->text.start > MAX_EXAMPLE_BYTES)
		return false;

	uint64 hash = example_values_hash(execution);

	for (int i = 0; i < BITS_OF_AN_EXAMPLE; i++, hash /= 64)
		bits |= UINT64CONST(1) << hash % 64;
	if ((bits & ~known) == 0)
		return false;

	Cell *cells = palloc0(sizeof(Cell) * update->ncells);

	cells[update->own - update->cells + OWN_EXAMPLES] = (Cell){CELL_BITS, bits, 0};
	return store_update(update->key, cells, update->ncells);
}

/* Counts it in its own record, or else in its family's.  False if there is neither yet. */
static bool
count_execution(Update *update)
{
	if (!store_update(update->key, update->cells, update->ncells))
	{
		if (update->key == update->family ||
			!store_update(update->family, update->cells, update->ncells))
			return false;
		update->key = update->family;
	}
	update->new_values = note_values(update);
	return true;
}

/* A sample's counts are scaled to all the executions that it stands for. */
static void
fill_cells(Update *update)
{
	const Execution *execution = update->execution;
	Span comment = execution->comment;
	uint64 removed = execution_rows_removed(execution);
	uint64 calls = execution->calls;
	uint64 weight = 1;

	update->ncells = STATEMENT_CELLS + execution->nscans * SCAN_CELLS + OWN_CELLS;
	for (int s = 0; s < execution->nscans; s++)
		update->ncells += execution->scans[s].nclauses;

	Cell *cells = update->cells = palloc0(sizeof(Cell) * update->ncells);
	Cell *count = cells + STATEMENT_CELLS;
	Cell *clause = (update->own = count + execution->nscans * SCAN_CELLS) + OWN_CELLS;

	for (const SeenScan *scan = execution->scans; scan < execution->scans + execution->nscans;
		 scan++)
	{
		uint64 counts[SCAN_CELLS];

		memcpy(counts, &scan->counts, sizeof(counts));
		for (int i = 0; i < SCAN_CELLS; i++)
			(count++)->value = counts[i] * calls;
		weight += Max(rows_removed(scan), scan->counts.pages);

		/* Even a hash would give away a value that is easy to guess. */
		for (int c = 0; c < scan->nclauses; c++)
			*clause++ =
				(Cell){CELL_SAME, (setting_keep_values ? scan->clauses[c].values : 0) | 2, 0};
	}
	cells[CELL_CALLS].value = calls;
	cells[CELL_WEIGHT].value = weight * calls;
	cells[CELL_LAST_SEEN] = (Cell){CELL_MAX, GetCurrentTimestamp(), 0};
	cells[CELL_CANCELLED].value = execution->cancelled;
	cells[CELL_MICROSECONDS].value = execution->microseconds * calls;
	cells[CELL_PAGES].value = execution->pages * calls;
	update->own[OWN_WORST] = (Cell){CELL_MAX, removed + 1, 0};
	update->own[OWN_CALLERS].rule = update->own[OWN_EXAMPLES].rule = CELL_BITS;
	if (comment.start != NULL && setting_keep_values)
		update->own[OWN_CALLERS].value = UINT64CONST(1)
										 << hash_bytes((const unsigned char *) comment.start,
													   span_length(comment)) %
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
		update->family = family_key(update->execution, pooled_id(update));
		update->key = variant_key(update->execution, update->family);
		fill_cells(update);
	}
	update->grouped = true;
	return true;
}

static bool
is_worst(const Update *update)
{
	const Cell *worst = &update->own[OWN_WORST];

	return worst->before > 0 && is_clearly_worse((int64) worst->value, (int64) worst->before);
}

static bool
has_just_varied(const Cell *cell)
{
	return cell->before > CELL_VARIED && cell->before != cell->value;
}

/* The tenant that a record names can leave or drift.  It is checked at first, then each minute. */
static bool
is_due_for_check(const Update *update)
{
	const Cell *seen = &update->cells[CELL_LAST_SEEN];

	return update->pooled && (update->cells[CELL_CALLS].before < FIRST_CALLS_TESTED ||
							  seen->value / USECS_PER_MINUTE != seen->before / USECS_PER_MINUTE);
}

/* The statements of one family have their scans in the same order, that of their shapes. */
static bool
has_lost_tenant(const Statement *stored, const Execution *execution)
{
	for (int s = 0; s < stored->nscans && s < execution->nscans; s++)
		if (!table_is_like(execution->scans[s].relid, stored->scans[s].schema,
						   stored->scans[s].table))
			return true;
	return false;
}

/* Makes one tenant's scans name the tables of another, so that the two can be compared. */
static void
move_to_tenant_of(Statement *statement, const Statement *other)
{
	for (int s = 0; s < statement->nscans && s < other->nscans; s++)
		statement->scans[s].schema = other->scans[s].schema;
}

/* Did the counted execution show something that the record's document lacks? */
static bool
has_news(const Update *update)
{
	const Cell *callers = &update->own[OWN_CALLERS];

	if (is_due_for_check(update))
		return true;
	if (!setting_keep_values)
		return false;
	for (const Cell *cell = update->own + OWN_CELLS; cell < update->cells + update->ncells; cell++)
		if (has_just_varied(cell))
			return true;
	return is_worst(update) || update->new_values ||
		   ((callers->value & ~callers->before) != 0 &&
			pg_popcount64(callers->before) < MAX_CALLERS);
}

/* The stored statement, with what the fresh one adds to it. */
static void
take_news(Statement *stored, Statement *fresh, bool worst)
{
	move_to_tenant_of(worst ? stored : fresh, worst ? fresh : stored);
	stored->role = fresh->role; /* if it was renamed, another role can take the old name */
	if (fresh->callers.count > 0 && stored->callers.count < MAX_CALLERS)
		strings_add(&stored->callers, fresh->callers.items[0]);
	statement_take_examples(stored, fresh, worst);
	if (stored->keys_vary)
	{
		statement_keep_keys_of(stored, fresh);
		statement_keep_keys_of(fresh, stored);
	}
	for (int s = 0; s < stored->nscans && s < fresh->nscans; s++)
	{
		TableScan *old = &stored->scans[s];
		TableScan newer = fresh->scans[s];

		if (scan_compare(old, &newer) != 0)
			continue;
		newer.quals =
			memcpy(palloc(sizeof(Qual) * newer.nquals), newer.quals, sizeof(Qual) * newer.nquals);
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
	{
		for (int c = 0; c < execution->scans[s].nclauses; c++)
			execution->scans[s].clauses[c].varied = has_just_varied(cell++);
		table_replace_lost_tenant(execution->scans[s].relid);
	}

	Statement *fresh = describe_statement(execution);

	for (int attempt = 0; attempt < REWRITE_ATTEMPTS && store_fetch(update->key, &entry); attempt++)
	{
		Record record = evidence_decode(&entry);

		take_news(record.statement, fresh,
				  is_worst(update) || has_lost_tenant(record.statement, execution));
		entry.document = evidence_document(&record);
		if (store_rewrite(&entry))
			return;
	}
}

static bool
has_expression_key(const Statement *statement)
{
	bool found = false;

	for (const TableScan *scan = statement->scans; scan < statement->scans + statement->nscans;
		 scan++)
	{
		for (int t = 0; t < scan->nquals; t++)
			found |= scan->quals[t].key.is_expression;
		for (int k = 0; k < scan->norder; k++)
			found |= scan->order[k].is_expression;
		found |= scan->nearest != NULL && scan->nearest->key.is_expression;
	}
	return found;
}

/* Is the family past its first few variants?  If so, forgets the keys that any of them lacks. */
static bool
overflows_family(Statement *statement, uint64 family)
{
	Entry variants[MAX_VARIANTS];

	if (store_family(family, variants, MAX_VARIANTS) < MAX_VARIANTS)
		return false;
	for (int v = 0; v < MAX_VARIANTS; v++)
	{
		Statement *variant = evidence_decode(&variants[v]).statement;

		move_to_tenant_of(variant, statement);
		statement_keep_keys_of(statement, variant);
	}
	statement->keys_vary = true;
	return true;
}

static void
create(Update *update)
{
	Execution *execution = update->execution;
	Record record = {.first_seen = (int64) update->cells[CELL_LAST_SEEN].value,
					 .statement = describe_statement(execution)};

	if (update->key != update->family && (!has_expression_key(record.statement) ||
										  overflows_family(record.statement, update->family)))
		update->key = update->family;
	for (int s = 0; s < execution->nscans && !execution->at_risk; s++)
		table_note(execution->scans[s].relid, (int64) update->cells[CELL_WEIGHT].value);
	evidence_create(update->key, update->family, &record, update->ncells);
	count_execution(update);
}

/* A statement at risk evicts nothing, so in a full store it is not even described. */
static bool
has_no_room(const Update *update)
{
	return update->execution->at_risk && store_is_full();
}

static void
record_with_catalog(void *argument)
{
	Update *update = argument;

	prepare(update, true);
	if (update->own == NULL) /* no scan wasted enough */
		return;
	if (!update->counted && !count_execution(update) && !has_no_room(update))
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
		update.counted = count_execution(&update);
		if (update.counted ? !has_news(&update) : has_no_room(&update))
			return;
	}
	observe_guarded(record_with_catalog, &update, "a statement");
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
	if (!execution->cancelled && can_observe_guarded())
		record(execution);
	else if (!execution->sampled)
		put_off(execution);
}

void
recorder_catch_up(void)
{
	if (!recorder_behind || !can_observe_guarded())
		return;

	MemoryContext callers = CurrentMemoryContext;
	MemoryContext memory = waiting_memory;
	List *executions = waiting;

	/* From here on it goes with the caller's memory, even if this is cancelled. */
	MemoryContextSetParent(memory, callers);
	waiting_memory = NULL;
	waiting = NIL;
	recorder_behind = false;
	MemoryContextSwitchTo(memory);

	/* An abort undoes a SET LOCAL that was to keep the statement's values out. */
	foreach_ptr (Execution, execution, executions)
		if (execution->kept_values || !setting_keep_values)
			record(execution);
	MemoryContextSwitchTo(callers);
	MemoryContextDelete(memory);
}
