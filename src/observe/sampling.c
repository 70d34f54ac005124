/*
 * Picks the executions of statements at risk that are recorded.
 *
 * Such a statement can be so quick that to record every execution, or even to
 * compute its id, would be felt.  So each connection tells statements apart by a
 * rough hash, records the first executions of each and then ever fewer, and lets
 * each sample stand for those that it passed over.  A wrong guess of the hash only
 * moves some calls from one statement to another.
 */
#include "observe/sampling.h"

#include "common/hashfn.h"

#include "store/store.h"

#define TALLIES 1024
#define HASHED_LETTERS 192

/* After the first few executions, the gaps between samples double until they are this long. */
#define FIRST_SAMPLES (1 + MAX_OTHER_EXAMPLES)
#define LONGEST_GAP 128

/*
 * Where statements never repeat, each would be a first sample.  So a connection
 * starts with credit for this many samples, and then earns two in each longest gap.
 */
#define FREE_SAMPLES 512
#define SAMPLE_PRICE (LONGEST_GAP / 2)

typedef struct Tally
{
	uint32 hash;
	uint16 counted; /* executions that samples have stood for, up to LONGEST_GAP */
	uint16 passed;  /* executions since the last sample */
	float4 most_rows;
} Tally;

static Tally tallies[TALLIES];
static int credit = FREE_SAMPLES * SAMPLE_PRICE;

/*
 * Hashes the last letters outside quotes, which leaves out nearly all values.
 * Statements differ at their end: they often start with the same list of columns.
 */
static uint32
rough_hash(const Observation *observation)
{
	const PlannedStmt *plan = observation->query->plannedstmt;
	const char *text = observation->query->sourceText ? observation->query->sourceText : "";
	size_t end = plan->stmt_len > 0 ? strnlen(text, Max(plan->stmt_location, 0) + plan->stmt_len)
									: strlen(text);
	uint32 hash = RelationGetRelid(((ScanState *) observation->scans->node)->ss_currentRelation);
	int letters = HASHED_LETTERS;

	for (const char *p = text + end; p > text;)
		if (*--p >= 'A')
		{
			hash = hash * 31 + (unsigned char) *p;
			if (--letters == 0)
				break;
		}
		else if (*p == '\'')
			while (p > text && *--p != '\'')
				;

	/* After a reset every statement is new. */
	return murmurhash32(hash_combine(hash, hash_combine(observation->role, store_resets())));
}

/*
 * Returns how many executions this one is to stand for, or 0 to pass it over.
 * One that read far more rows than all before is always a sample: its values are
 * the likeliest to get another plan.
 */
int
sample_weight(const Observation *observation, double rows)
{
	uint32 hash = rough_hash(observation);
	Tally *tally = &tallies[hash % TALLIES];
	int weight = 1;

	if (tally->hash != hash)
		*tally = (Tally){.hash = hash};
	credit = Min(credit + 1, FREE_SAMPLES * SAMPLE_PRICE);
	if (credit >= SAMPLE_PRICE && rows > 2 * tally->most_rows)
		tally->most_rows = (float4) rows;
	else
	{
		tally->passed += tally->passed < PG_UINT16_MAX;
		if (credit < SAMPLE_PRICE ||
			(tally->counted >= FIRST_SAMPLES && tally->passed < tally->counted))
			return 0;
		weight = tally->passed;
		tally->passed = 0;
	}
	credit -= SAMPLE_PRICE;
	tally->counted = Min(tally->counted + weight, LONGEST_GAP);
	return weight;
}
