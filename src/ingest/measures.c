/*
 * Stores what a statement cost before some indexes were built and since, from its counters.
 *
 * These are the two measures that the observer would have made on the host, so outcomes are
 * judged by one rule for both.  The figures are the host's.  Which indexes the statement
 * searches and keeps up is read from its plan here.
 */
#include "ingest/measures.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "evidence/traffic.h"
#include "guard/gucs.h"
#include "observe/identity.h"
#include "observe/measuring.h"
#include "sqltext/excerpt.h"
#include "sqltext/statement_text.h"
#include "store/evidence.h"
#include "store/fields.h"

/* Enough to tell a statement by. */
#define MEASURED_QUERY_BYTES 256

static bool
is_new(const WorkloadEntry *entry, const MeasuredTable *table, const MeasuredIndex *index)
{
	return strings_have(&entry->new_indexes,
						quote_qualified_identifier(table->schema, get_rel_name(index->indexid)));
}

/* A statement that searches a new index counts as having been wasteful, or it is not listed. */
static Measure
without_new_indexes(const WorkloadEntry *entry, Measure measure)
{
	const MeasuredTable *tables = measure.tables;

	measure.tables = NEW_ARRAY(MeasuredTable, measure.ntables);
	for (int t = 0; t < measure.ntables; t++)
	{
		MeasuredTable *old = &measure.tables[t];

		*old = (MeasuredTable){tables[t].schema, tables[t].name};
		for (int i = 0; i < tables[t].nindexes; i++)
			if (!is_new(entry, old, &tables[t].indexes[i]))
				APPEND(old->indexes, old->nindexes) = tables[t].indexes[i];
			else
				measure.wasteful |= tables[t].indexes[i].searched;
	}
	return measure;
}

static Traffic
traffic_of(const StatementCounters *counters)
{
	return (Traffic){counters->calls, counters->blocks, counters->total_ms};
}

/*
 * Did it change, with a plan that we could not find?  A write gets slower by keeping indexes up,
 * whatever it searches.
 */
static bool
changed_unexplained(const Ingestion *ingestion)
{
	const WorkloadEntry *entry = ingestion->entry;

	if (ingestion->fits || entry->before->calls <= 0)
		return false;

	TrafficChange change = traffic_compare(traffic_of(entry->before), traffic_of(entry->counters));

	return change == TRAFFIC_FASTER || (change == TRAFFIC_SLOWER && ingestion->writes == NIL);
}

/* Any of them may be the cause.  One that got no credit could be judged by its cost alone. */
static void
search_new_indexes(const WorkloadEntry *entry, Measure *measure)
{
	int level = guard_fix_deparsing();

	for (MeasuredTable *table = measure->tables; table < measure->tables + measure->ntables;
		 table++)
		for (int i = 0; i < table->nindexes; i++)
			if (is_new(entry, table, &table->indexes[i]))
				measure_index(table, table->indexes[i].indexid, true)->searched = true;
	AtEOXact_GUC(true, level);
}

static uint64
cell_value(double count)
{
	return (uint64) clamp(count, 0, (double) MAX_COUNT);
}

/* The key follows from the entry, so that importing a workload twice adds nothing. */
static void
store_measure(const WorkloadEntry *entry, const StatementCounters *counters, Measure measure,
			  TimestampTz first_seen, TimestampTz last_seen)
{
	const char *place = psprintf("%u %d %s %g %s", MyDatabaseId, counters == entry->before,
								 entry->role, entry->before->calls, entry->query);
	uint64 key =
		hash_bytes_extended((const unsigned char *) place, (int) strlen(place), entry->queryid) | 1;
	Cell cells[MEASURE_CELLS] = {
		[CELL_CALLS] = {CELL_MAX, cell_value(counters->calls)},
		[CELL_LAST_SEEN] = {CELL_MAX, last_seen},
		[CELL_WASTEFUL] = {CELL_MAX, measure.wasteful},
		[CELL_MEASURED_MICROSECONDS] = {CELL_MAX, cell_value(counters->total_ms * 1000)},
		[CELL_MEASURED_PAGES] = {CELL_MAX, cell_value(counters->blocks)}};

	if (counters->calls <= 0)
		return;
	evidence_create(key, 0, &(Record){.first_seen = first_seen, .measure = &measure},
					MEASURE_CELLS);
	store_update(key, cells, MEASURE_CELLS);
}

/* The entry has counters from before, and its statement has been planned. */
void
measures_store(const Ingestion *ingestion)
{
	const WorkloadEntry *entry = ingestion->entry;
	const Statement *statement = ingestion->record.statement;
	Normalized normal = statement_normalize(text_span(ingestion->text), false);
	Record period = {0};
	Measure measure = *ingestion->measure;

	entry_set_period(entry, &period);
	measure.statement_id = normal.statement_id;
	measure.role = ingestion->role;
	measure.query = text_clipped(text_span(statement_excerpt(normal.text)), MEASURED_QUERY_BYTES);
	measure.wasteful = statement != NULL && !statement->at_risk;
	if (changed_unexplained(ingestion))
		search_new_indexes(entry, &measure);
	store_measure(entry, entry->before, without_new_indexes(entry, measure), period.first_seen,
				  period.first_seen);
	store_measure(entry, entry->counters, measure, period.first_seen, period.last_seen);
}
