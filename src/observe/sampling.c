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

#include "observe/measuring.h"
#include "observe/tables.h"
#include "store/evidence.h"

#define TALLIES 1024
#define TALLIES_TRIED 8
#define KNOWN_HASHES 256
#define CHECKED_END_BYTES 512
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

typedef struct KnownHash
{
	uint64 checksum;
	uint64 hash;
} KnownHash;

static Tally tallies[TALLIES];
static KnownHash known_hashes[KNOWN_HASHES];
static dlist_head unflushed_tallies = DLIST_STATIC_INIT(unflushed_tallies);
static int sample_credit = MOST_CREDIT;
static int64 executions = 0;
static int64 measuring_paid_until = -MOST_CREDIT; /* a number of executions */

/*
 * Leaves out strings, numbers, commas and block comments, so that a statement keeps its
 * hash whatever its values.  One statement may get several hashes; two must not share one.
 */
static uint64
rough_hash(const char *p, const char *end)
{
	uint64 hash = 0;
	bool in_word = false;

	for (; p < end; p++)
	{
		unsigned char c = *p;

		in_word = c >= 'A' || (in_word && c >= '0' && c <= '9');
		if (c == '\'' || (c == '/' && p + 1 < end && p[1] == '*'))
		{
			const char *close = c == '/' ? strstr(p, "*/") : strchr(p + 1, '\'');

			p = close != NULL ? close : p;
		}
		else if (in_word || c > '9' || (c > '$' && c < '0' && c != ',' && c != '.'))
			hash = hash * 131 + c;
	}
	return hash;
}

static inline uint64
add_words(uint64 sum, const char *p, const char *end)
{
	uint64 word;

	for (; p + sizeof(word) < end; p += sizeof(word))
	{
		memcpy(&word, p, sizeof(word));
		sum = (sum ^ word ^ sum >> 32) * MIXER;
	}
	memcpy(&word, end - sizeof(word), sizeof(word));
	return (sum ^ word ^ sum >> 32) * MIXER;
}

/*
 * A prepared statement can take less to run than its text takes to read by the byte.  So
 * hashes are kept under a quick checksum.  Of a long text that has only the two ends, but
 * also the length and the plan's address.
 */
static inline uint64
text_hash(const QueryDesc *query)
{
	const PlannedStmt *plan = query->plannedstmt;
	const char *text = query->sourceText ? query->sourceText : "";
	size_t start = Max(plan->stmt_location, 0);
	const char *end =
		text + (plan->stmt_len > 0 ? strnlen(text, start + plan->stmt_len) : strlen(text));

	if (text + start + sizeof(uint64) > end)
		return rough_hash(text, end);
	text += start;

	uint64 checksum = end - text <= 2 * CHECKED_END_BYTES
						  ? add_words(0, text, end)
						  : add_words(add_words((uintptr_t) plan * MIXER + (end - text), text,
												text + CHECKED_END_BYTES),
									  end - CHECKED_END_BYTES, end);
	KnownHash *known = &known_hashes[(checksum >> 32) % KNOWN_HASHES];

	if (known->checksum != checksum)
		*known = (KnownHash){checksum, rough_hash(text, end)};
	return known->hash;
}

/* False if the measure was reset or evicted. */
static bool
add_to_store(uint64 measure, const Unflushed *counts)
{
	Cell cells[MEASURE_CELLS] = {[CELL_CALLS].value = counts->calls,
								 [CELL_WEIGHT].value = counts->calls + counts->pages,
								 [CELL_LAST_SEEN] = {CELL_MAX, counts->last_seen, 0},
								 [CELL_WASTEFUL].value = counts->wasteful,
								 [CELL_MEASURED_MICROSECONDS].value =
									 (uint64) (counts->seconds * USECS_PER_SEC + 0.5),
								 [CELL_MEASURED_PAGES].value = counts->pages};

	return store_update(measure, cells, MEASURE_CELLS);
}

static void
flush(Tally *tally)
{
	if (tally->unflushed.calls == 0)
		return;
	if (!add_to_store(tally->measure, &tally->unflushed))
		tally->signature = tally->measure = 0;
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

inline Tally *
tally_of_text(const QueryDesc *query)
{
	const List *relids = query->plannedstmt->relationOids;
	uint64 subject = (uint64) GetUserId() << 32 | (relids != NIL ? linitial_oid(relids) : 0);

	/* After a reset every statement is new. */
	uint64 hash = ((text_hash(query) + store_resets()) * MIXER + subject) * MIXER;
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

/* For a measured execution that has ended or was cancelled.  Raises no error. */
void
tally_add(const Observation *observation, bool wasteful)
{
	Tally *tally = observation->tally;
	int calls = observation->measured_calls;
	Unflushed alone = {0};

	/* A cursor, or a statement with others under it, can outlast its tally's measure. */
	Unflushed *counts = tally->measure == observation->measure ? &tally->unflushed : &alone;

	counts->calls += calls;
	counts->wasteful += wasteful;
	counts->pages += calls * observation->all_pages;
	counts->seconds += calls * INSTR_TIME_GET_DOUBLE(observation->time);
	counts->last_seen = GetCurrentStatementStartTimestamp();
	if (counts == &alone)
	{
		add_to_store(observation->measure, counts);
		return;
	}
	if (counts->calls == calls)
		dlist_push_head(&unflushed_tallies, &tally->link);
	tally->calls += calls;
	tally->pages += calls * observation->all_pages;
	tally->costly |= observation->all_pages >= WORTH_MEASURING_PAGES;
	if (counts->calls * UNFLUSHED_PART > tally->calls ||
		counts->pages * UNFLUSHED_PART > tally->pages)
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
