/*
 * Takes out of the evidence what happened before a given time.
 *
 * A record has totals, and the calls of each of its last days.  So its totals are
 * scaled to the share of its calls that fall in the period.  Within one day, and in
 * the time before those days, calls are taken to be evenly spread.
 */
#include "evidence/fading.h"

#include <math.h>
#include <stdlib.h>

#define MICROSECONDS_PER_DAY INT64_C(86400000000)

/* Of the calls between two times, those that came no earlier than "since". */
static double
calls_since(int64_t calls, int64_t first, int64_t last, int64_t since)
{
	if (first >= last)
		return last >= since ? (double) calls : 0;
	return (double) calls * clamp((double) (last - since) / (double) (last - first), 0, 1);
}

static int64_t
earlier(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static double
share_since(const Record *record, int64_t since)
{
	/* A table's last_seen is that of its indexes, and writes can have come since. */
	int64_t last = record->table != NULL && record->last_day > 0 ? INT64_MAX : record->last_seen;
	int64_t undated = record->calls;
	double calls = 0;

	for (int d = 0; d < RECORD_DAYS && d < record->last_day; d++)
	{
		int64_t midnight = (record->last_day - d) * MICROSECONDS_PER_DAY;

		calls += calls_since(record->daily_calls[d],
							 midnight > record->first_seen ? midnight : record->first_seen,
							 earlier(last, midnight + MICROSECONDS_PER_DAY), since);
		undated -= earlier(record->daily_calls[d], undated);
		last = earlier(last, midnight);
	}
	calls += calls_since(undated, record->first_seen, last, since);
	return clamp(ceil(calls) / (double) record->calls, 0, 1);
}

/* What happened at all in the period happened once at least. */
static void
scale(int64_t *count, double share)
{
	int64_t scaled = llround((double) *count * share);

	*count = scaled == 0 && *count > 0 && share > 0 ? 1 : scaled;
}

static void
scale_statement(Statement *statement, double share)
{
	scale(&statement->cancelled, share);
	scale(&statement->microseconds, share);
	scale(&statement->pages, share);
	for (int s = 0; s < statement->nscans; s++)
		for (size_t i = 0; i < sizeof(ScanCounts) / sizeof(int64_t); i++)
			scale((int64_t *) &statement->scans[s].counts + i, share);
}

static void
scale_table(TableNote *table, double share)
{
	scale(&table->inserted, share);
	scale(&table->updated, share);
	scale(&table->deleted, share);
	for (int c = 0; c < table->ncolumns; c++)
		scale(&table->columns[c].updated, share);
}

/* False if nothing is left of it.  A table stays for its indexes, and so does what has no date. */
static bool
fade(Record *record, int64_t since)
{
	if (record->last_seen == 0)
		return true;
	if (record->first_seen == 0)
		record->first_seen = record->last_seen;
	if (record->first_seen >= since)
		return true;

	double share = share_since(record, since);

	if (record->table != NULL)
	{
		scale_table(record->table, share);
		return true;
	}
	share = fmax(share, 1 / (double) record->calls);
	scale(&record->calls, share);
	scale_statement(record->statement, share);
	return record->last_seen >= since;
}

static int
by_value(const void *a, const void *b)
{
	return COMPARE(*(const int64_t *) a, *(const int64_t *) b);
}

/* As evidence_merge, for the period from "since" on.  Each record has calls. */
Evidence
evidence_since(Record *records, int count, int64_t since)
{
	int64_t *older = NEW_ARRAY(int64_t, count); /* the ids of statements that ran before */
	size_t nolder = 0;
	int kept = 0;

	for (Record *record = records; record < records + count; record++)
	{
		const Statement *statement = record->statement;
		bool stays = fade(record, since);

		if (statement != NULL && !statement->at_risk && record->last_seen != 0 &&
			record->first_seen < since)
			older[nolder++] = statement->statement_id;
		if (stays)
			records[kept++] = *record;
	}
	qsort(older, nolder, sizeof(int64_t), by_value);

	Evidence evidence = evidence_merge(records, kept);

	evidence.faded = nolder > 0;
	for (Record *record = evidence.statements; record < evidence.statements + evidence.nstatements;
		 record++)
	{
		int64_t first = evidence.faded ? since : record->first_seen;

		record->is_new = evidence.faded && bsearch(&record->statement->statement_id, older, nolder,
												   sizeof(int64_t), by_value) == NULL;
		evidence.since = evidence.since == 0 ? first : earlier(evidence.since, first);
		if (record->last_seen > evidence.until)
			evidence.until = record->last_seen;
	}
	return evidence;
}
