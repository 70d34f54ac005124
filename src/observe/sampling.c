/*
 * Bounds the cost of the executions that waste nothing.
 *
 * They are needed twice: every statement has a measure, so that an index can be judged
 * by what came before and after it, and a statement at risk has examples.  But one can be
 * so quick that to compute its id, or to update the store, would be felt.  So each
 * connection tells statements apart by a rough hash, and keeps a tally for each.  The
 * tally knows the statement's measure, and adds up executions for it.
 */
#include "observe/sampling.h"

#include "access/xact.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "tcop/tcopprot.h"
#include "utils/memutils.h"

#include "observe/measuring.h"
#include "observe/tables.h"
#include "store/evidence.h"

#define TALLIES 1024
#define TALLIES_TRIED 8
#define NOTES_OF_A_CONTEXT 4
#define STARTS_OF_VALUES "0123456789'/-"
#define MIXER UINT64CONST(0x9e3779b97f4a7c15)

/* An execution of so many pages takes far longer than to measure it. */
#define WORTH_MEASURING_PAGES 32

/* An idle connection keeps what it has not flushed, so that is at most this part of its tally. */
#define UNFLUSHED_PART 16

/* After the first few executions, the gaps between samples double until they are this long. */
#define FIRST_SAMPLES (1 + MAX_OTHER_EXAMPLES)
#define LONGEST_GAP 128

/*
 * Where statements never repeat, each would be a first sample and need a new measure.  So a
 * connection starts with credit for this many of each, and then earns two in each longest gap.
 */
#define FREE_SAMPLES 512
#define SAMPLE_PRICE (LONGEST_GAP / 2)
#define MOST_CREDIT (FREE_SAMPLES * SAMPLE_PRICE)

/* The hash of a plan's text.  It lies in the plan's memory context, as a reset callback. */
typedef struct PlanNote
{
	MemoryContextCallback callback;
	uint64 hash;
} PlanNote;

static Tally tallies[TALLIES];
static dlist_head unflushed_tallies = DLIST_STATIC_INIT(unflushed_tallies);
static int sample_credit = MOST_CREDIT;
static int64 executions = 0;
static int64 measuring_paid_until = -MOST_CREDIT; /* a number of executions */

/*
 * Moves past what starts with one of STARTS_OF_VALUES, and hashes it if it is no value after
 * all: an operator, or the digits in a name.  NULL if it has no end.
 */
static inline const char *
past_value(const char *p, bool in_word, uint64 *hash)
{
	if (*p == '\'' || (*p == '/' && p[1] == '*') || (*p == '-' && p[1] == '-'))
	{
		p = strstr(p + 1, *p == '/' ? "*/" : *p == '-' ? "\n" : "'");
		if (p == NULL)
			return NULL;
		p += *p == '*' ? 2 : 1;
	}
	else if (*p < '0' || in_word)
	{
		do
			*hash = *hash * MIXER + *p++;
		while (in_word && *p >= '0' && *p <= '9' && p[-1] >= '0');
		return p;
	}

	/* The rest of a number, and of a list of numbers or parameters. */
	while ((*p >= '0' && *p <= '9') || *p == ',' || *p == ' ' || *p == '.' || *p == '$')
		p++;
	return p;
}

/* A client's message can hold thousands of statements, so its length is taken only once. */
static size_t
length_up_to(const char *text, size_t most)
{
	static TimestampTz message_at = 0;
	static const char *message = NULL;
	static size_t length;

	Assert(text != NULL);
	if (text != debug_query_string || MyBackendType != B_BACKEND)
		return strnlen(text, most);
	if (text != message || message_at != GetCurrentStatementStartTimestamp())
	{
		message = text;
		message_at = GetCurrentStatementStartTimestamp();
		length = strlen(text);
	}
	return Min(length, most);
}

/* The plan's part of its source.  If more follows it is a copy, so that strstr() stops. */
static inline Span
own_text(const QueryDesc *query)
{
	const PlannedStmt *plan = query->plannedstmt;
	const char *text = query->sourceText ? query->sourceText : "";

	if (plan->stmt_location > 0)
		text += length_up_to(text, plan->stmt_location);

	size_t length = plan->stmt_len > 0 ? strnlen(text, plan->stmt_len) : strlen(text);

	if (text[length] != '\0' && text[length + 1] != '\0')
		text =
			memcpy(MemoryContextAllocZero(query->estate->es_query_cxt, length + 1), text, length);
	return (Span){text, text + length};
}

/*
 * Leaves out strings, numbers and comments, so that a statement keeps its
 * hash whatever its values.  One statement may get several hashes.  Two share one only where this
 * takes more for a value than the lexer would, as after an apostrophe between dollar quotes.
 */
static uint64
rough_hash(const QueryDesc *query)
{
	Span text = own_text(query);
	const char *end = text.end;
	uint64 hash = linitial_oid(query->plannedstmt->relationOids);

	for (const char *p = text.start; p != NULL && p < end;)
	{
		const char *stop = p + strcspn(p, STARTS_OF_VALUES);

		stop = Min(stop, end);
		hash = hash * MIXER + hash_bytes((const unsigned char *) p, (int) (stop - p));
		if (stop == end)
			break;
		p = past_value(stop, stop > p && ((unsigned char) stop[-1] >= 'A' || stop[-1] == '"'),
					   &hash);
	}
	return hash;
}

static void
forget_note(void *unused)
{
}

/* A cached plan can take less to run than its text takes to read, so it keeps its hash. */
static inline uint64
text_hash(const QueryDesc *query)
{
	List *mark = query->plannedstmt->relationOids; /* palloc made it, in the plan's own context */
	MemoryContext memory = GetMemoryChunkContext(mark);
	int callbacks = 0;

	if (memory == MessageContext)
		return rough_hash(query); /* the plan runs only once */
	for (MemoryContextCallback *known = memory->reset_cbs; known != NULL; known = known->next)
	{
		if (known->arg == mark && known->func == forget_note)
			return ((PlanNote *) known)->hash;
		if (++callbacks == NOTES_OF_A_CONTEXT)
			return rough_hash(query);
	}

	PlanNote *note = MemoryContextAlloc(memory, sizeof(PlanNote));

	*note = (PlanNote){{.func = forget_note, .arg = mark}, rough_hash(query)};
	MemoryContextRegisterResetCallback(memory, &note->callback);
	return note->hash;
}

/* False if the measure was reset or evicted. */
static bool
add_to_store(uint64 measure, const Unflushed *counts)
{
	Cell cells[MEASURE_CELLS] = {[CELL_CALLS].value = counts->calls,
								 [CELL_WEIGHT].value = counts->calls + counts->pages,
								 [CELL_LAST_SEEN] = {CELL_MAX, counts->last_seen, 0},
								 [CELL_WASTEFUL].value = counts->wasteful,
								 [CELL_MEASURED_MICROSECONDS].value = counts->microseconds,
								 [CELL_ROWS_WRITTEN].value = counts->rows_written,
								 [CELL_MEASURED_PAGES].value = counts->pages};

	return store_update(measure, cells, MEASURE_CELLS);
}

static pg_noinline void
flush(Tally *tally)
{
	if (tally->unflushed.calls == 0)
		return;
	if (!add_to_store(tally->measure, &tally->unflushed))
		tally->signature = tally->measure = 0;
	tally->calls += tally->unflushed.calls;
	tally->pages += tally->unflushed.pages;
	tally->unflushed = (Unflushed){0};
	dlist_delete(&tally->link);
}

/* Needs no transaction. */
void
tallies_flush(void)
{
	while (!dlist_is_empty(&unflushed_tallies))
		flush(dlist_head_element(Tally, link, &unflushed_tallies));
}

/* Where all the places that it may take are taken, the least used tally gives up its own. */
static pg_noinline Tally *
find_tally(uint64 hash)
{
	Tally *least = NULL;

	for (int i = 0; i < TALLIES_TRIED; i++)
	{
		Tally *tally = &tallies[((hash >> 32) + i) % TALLIES];

		if (tally->hash == hash)
			return tally;
		if (least == NULL || tally->calls + (tally->hash != 0) < least->calls + (least->hash != 0))
			least = tally;
	}
	flush(least);
	*least = (Tally){.hash = hash};
	return least;
}

/* For a new statement, another plan, or tables that may have other indexes. */
static pg_noinline void
find_measure(Tally *tally, const QueryDesc *query, uint64 signature)
{
	int64 paid_until = Max(measuring_paid_until, executions - MOST_CREDIT) + SAMPLE_PRICE;
	Measuring measuring = {.query = query,
						   .statement_id = tally->statement_id,
						   .last_key = tally->measure,
						   .may_spend = paid_until <= executions};

	measuring_find(&measuring);
	if (measuring.spent)
		measuring_paid_until = paid_until;
	if (measuring.key != tally->measure)
	{
		flush(tally);
		tally->calls = tally->pages = tally->skipped = 0;
	}
	tally->statement_id = measuring.statement_id;
	tally->measure = measuring.key;
	tally->signature = measuring.settled ? signature : 0;
}

/* For a plan that names some relation. */
inline Tally *
tally_of_text(const QueryDesc *query)
{
	/* After a reset every statement is new. */
	uint64 hash =
		(text_hash(query) * MIXER + ((uint64) GetUserId() << 32 | store_resets())) * MIXER;
	Tally *tally = &tallies[(hash >> 32) % TALLIES];

	return tally->hash == hash ? tally : find_tally(hash);
}

/* The same with its measure, for a started plan and the signature that its probing gave. */
Tally *
tally_of(const QueryDesc *query, uint64 signature)
{
	Tally *tally = tally_of_text(query);

	executions++;
	signature += tables_invalidated + 1;
	if (tally->signature != signature)
		find_measure(tally, query, signature);
	return tally;
}

static inline void
count_execution(Unflushed *counts, const Observation *observation, bool wasteful)
{
	int64 calls = observation->measured_calls;

	counts->calls += calls;
	counts->wasteful += wasteful;
	counts->rows_written += calls * observation->rows_written;
	counts->pages += calls * observation->all_pages;
	counts->microseconds += calls * (int64) INSTR_TIME_GET_MICROSEC(observation->time);
	counts->last_seen = GetCurrentStatementStartTimestamp();
}

/* A cursor, or a statement with others under it, can outlast its tally's measure. */
static pg_noinline void
add_without_tally(const Observation *observation, bool wasteful)
{
	Unflushed counts = {0};

	count_execution(&counts, observation, wasteful);
	add_to_store(observation->measure, &counts);
}

/* For a measured execution that has ended or was cancelled.  Raises no error. */
void
tally_add(const Observation *observation, bool wasteful)
{
	Tally *tally = observation->tally;

	if (tally->measure != observation->measure)
	{
		add_without_tally(observation, wasteful);
		return;
	}
	if (tally->unflushed.calls == 0)
		dlist_push_head(&unflushed_tallies, &tally->link);
	if (observation->all_pages >= WORTH_MEASURING_PAGES)
		tally->costly = true;
	count_execution(&tally->unflushed, observation, wasteful);
	if (tally->unflushed.calls * UNFLUSHED_PART > tally->calls ||
		tally->unflushed.pages * UNFLUSHED_PART > tally->pages)
		flush(tally);
}

/*
 * For a statement at risk: returns how many executions this one is to stand for, or 0 to
 * pass it over.  The first executions are samples, and then ever fewer.  One that read far
 * more rows than all before is always a sample: its values are the likeliest to get another plan.
 */
int
sample_weight(const Observation *observation, double rows)
{
	Tally *tally = observation->tally;
	int weight = 1;

	sample_credit = Min(sample_credit + 1, MOST_CREDIT);
	if (sample_credit >= SAMPLE_PRICE && rows > 2 * tally->most_rows)
		tally->most_rows = (float4) rows;
	else
	{
		tally->passed += tally->passed < PG_UINT16_MAX;
		if (sample_credit < SAMPLE_PRICE ||
			(tally->counted >= FIRST_SAMPLES && tally->passed < tally->counted))
			return 0;
		weight = tally->passed;
		tally->passed = 0;
	}
	sample_credit -= SAMPLE_PRICE;
	tally->counted = Min(tally->counted + weight, LONGEST_GAP);
	return weight;
}
