/* Turns the chosen candidates into advice: names, figures and order. */
#include "advise/summary.h"

#include <math.h>

#include "utils/lsyscache.h"

#include "advise/advise.h"
#include "advise/caveats.h"
#include "advise/verdicts.h"
#include "describe/deparse.h"
#include "hypothetical/page_cost.h"
#include "search/outcome.h"
#include "search/predict.h"
#include "search/services.h"

/* What one index does for one statement. */
typedef struct Gain
{
	StatementInfo *statement;
	const Demand *worst;
	int64 calls;
	double work_saved;
	bool needs_setting;
} Gain;

/* To two significant digits, as a person would say it. */
double
rounded(double value)
{
	return strtod(psprintf("%.2g", value), NULL);
}

/* So that the sizes shown never add up to more than max_size. */
static double
rounded_down(double bytes)
{
	double unit = pow(10, floor(log10(bytes)) - 1);

	return floor(bytes / unit) * unit;
}

const char *
scan_type_name(ScanType type)
{
	static const char *const names[] = {"Seq Scan", "Index Scan", "Index Only Scan",
										"Bitmap Heap Scan"};

	return names[type];
}

static const char *
reason_for(const TableScan *scan, bool estimated)
{
	double calls = (double) Max(scan->counts.calls, 1);
	const char *read = format_count((double) scan->counts.rows_read / calls);
	const char *kept = format_count((double) scan->counts.rows_kept / calls);

	if (estimated)
		return psprintf("about %s of %s rows of %s would be kept", kept, read,
						quote_name(NULL, scan->table));
	return psprintf("%s %s %s read %s rows to keep %s%s", scan_type_name(scan->type),
					scan->index_name ? "using" : "on",
					quote_name(NULL, scan->index_name ? scan->index_name : scan->table), read, kept,
					calls > 1 ? ", on average" : "");
}

static Gain *
gain_of(List **gains, StatementInfo *statement)
{
	ListCell *cell;

	foreach (cell, *gains)
		if (((Gain *) lfirst(cell))->statement == statement)
			return lfirst(cell);
	*gains = lappend(*gains, palloc0(sizeof(Gain)));
	((Gain *) llast(*gains))->statement = statement;
	return llast(*gains);
}

static int
by_work_saved(const ListCell *left, const ListCell *right)
{
	const Gain *a = lfirst(left);
	const Gain *b = lfirst(right);

	ORDER_BY(COMPARE(b->work_saved, a->work_saved));
	return COMPARE(a->statement, b->statement);
}

/* By all of the advice: where a statement needs two indexes, either alone may do little. */
static double
pages_saved(const StatementInfo *statement)
{
	double saved = 0;
	double elsewhere = 0;

	for (const Placed *placed = statement->placed; placed < statement->placed + statement->nplaced;
		 placed++)
	{
		const Demand *demand = &placed->table->demands[placed->demand];
		const Candidate *serving = table_serving(placed->table, placed->demand, WHOLE_SCAN);
		double after =
			serving ? candidate_service(serving, placed->demand, WHOLE_SCAN)->prediction.pages
					: table_demand_work(placed->table, placed->demand);

		if (serving == NULL && after >= demand->measured)
			continue;
		saved += Max((double) demand->scan.counts.pages - after, 0);
		elsewhere = Max(elsewhere, demand->other_pages - demand_other_pages(demand));
	}
	return saved + elsewhere;
}

/* The index of one arm of an OR is credited with all that the arms' indexes save together. */
static List *
find_gains(Advice *advice, const Table *table)
{
	const Candidate *candidate = advice->candidate;
	List *gains = NIL;
	int counted = -1;

	for (const Service *service = candidate->services;
		 service < candidate->services + candidate->nservices; service++)
	{
		const Demand *demand = &table->demands[service->demand];

		if (service->demand == counted ||
			table_serving(table, service->demand, service->arm) != candidate)
			continue;
		counted = service->demand;

		Gain *gain = gain_of(&gains, demand->statement);
		double work = service->arm == WHOLE_SCAN ? prediction_work(service->prediction)
												 : table_demand_work(table, service->demand);
		double elsewhere = demand->other_pages - demand_other_pages(demand);

		if (gain->worst == NULL || demand->measured > gain->worst->measured)
			gain->worst = demand;
		gain->calls += demand->scan.counts.calls;
		gain->work_saved += demand->measured - work + elsewhere;
		gain->needs_setting |= service->needs_setting;
		advice->rows_removed += scan_rows_removed(&demand->scan);
	}
	list_sort(gains, by_work_saved);
	return gains;
}

static void
add_gains(Advice *advice, const List *gains)
{
	double pages_before = 0;
	double pages_after = 0;
	const Gain *needs_setting = NULL;
	ListCell *cell;

	foreach (cell, gains)
	{
		const Gain *gain = lfirst(cell);
		const Record *record = gain->statement->record;
		const Statement *statement = record->statement;
		double pages = 0;
		double rows = 0;

		for (int s = 0; s < statement->nscans; s++)
		{
			pages += (double) statement->scans[s].counts.pages;
			rows += (double) statement->scans[s].counts.rows_read;
		}
		pages = Max(pages, (double) statement->pages);
		pages_before += pages;
		pages_after += Max(pages - pages_saved(gain->statement), (double) record->calls);
		advice->saved_ms +=
			(double) statement->microseconds / 1000 *
			Min(gain->work_saved / prediction_work((Prediction){pages, rows, 0}), 1);
		advice->saved_work += gain->work_saved;
		advice->calls += Min(gain->calls, record->calls);
		advice->last_seen = Max(advice->last_seen, record->last_seen);
		advice->statements = lappend(advice->statements, gain->statement);
		advice->ready |= !gain->needs_setting;
		if (gain->needs_setting && needs_setting == NULL)
			needs_setting = gain;
	}
	advice->pages_before = pages_before;
	advice->pages_after = pages_after;
	advice->own_pages = pages_before - pages_after;
	advice->speedup = rounded(pages_before / Max(pages_after, 1));
	advice->saved_ms = rounded(advice->saved_ms);

	const char *setting = needs_setting
							  ? page_cost_needed(needs_setting->statement->record->statement,
												 list_make1(advice->candidate->hypo))
							  : NULL;

	if (needs_setting != NULL)
		advice_add_caveat(advice, psprintf("%sthe planner will pick this index only with %s",
										   advice->ready ? "for some statements " : "",
										   setting ? setting : "a lower random_page_cost"));
	foreach (cell, gains)
	{
		const Gain *gain = lfirst(cell);
		const char *index = psprintf(
			"%s (%s)", quote_name(advice->table->search.schema, advice->table->search.name),
			deparse_keys(advice->index.keys, advice->index.nkeys, true));

		if (gain->needs_setting)
			give_verdict(gain->statement, VERDICT_PLANNER_REFUSES,
						 psprintf("an index on %s would help, but %s", index, advice->caveat));
		else if (gain->statement->unplanned != NULL)
			give_verdict(
				gain->statement, VERDICT_ADVISED,
				psprintf("an index on %s, from its scan alone; it was not planned again: %s", index,
						 gain->statement->unplanned));
		else
			give_verdict(gain->statement, VERDICT_ADVISED, psprintf("an index on %s", index));
	}
}

static void
find_replaced(Advice *advice, const Table *table)
{
	for (int i = 0; i < table->nindexes; i++)
	{
		Oid indexid = table_index_named(advice->table, table->indexes[i].name);

		if (index_covers(&advice->index, &table->indexes[i]) && OidIsValid(indexid) &&
			!index_is_required(indexid))
			advice->replaces = lappend_oid(advice->replaces, indexid);
	}
}

static int
best_first(const ListCell *left, const ListCell *right)
{
	const Advice *a = lfirst(left);
	const Advice *b = lfirst(right);

	ORDER_BY(COMPARE(b->saved_work - b->candidate->upkeep, a->saved_work - a->candidate->upkeep));
	return strcmp(a->ddl, b->ddl);
}

static void
add_advice(Advising *advising, const Table *table, Candidate *candidate, List **names)
{
	Advice *advice = palloc0(sizeof(Advice));

	advice->table = table->profile;
	advice->candidate = candidate;
	advice->index = candidate->index;

	List *gains = find_gains(advice, table);

	if (gains == NIL)
		return;
	advice->worst = &((Gain *) linitial(gains))->worst->scan;
	advice->reason = reason_for(advice->worst, advising->estimated);
	advice->bytes = rounded_down(candidate->bytes);
	add_gains(advice, gains);
	find_replaced(advice, table);
	advice->index.name = free_index_name(&advice->index, table->name, advice->table->relid, names);
	advice->ddl =
		deparse_index(&advice->index, table->schema, table->name, !advice->table->partitioned);
	advice_add_build_caveats(advice);
	advising->advice = lappend(advising->advice, advice);
}

void
summarize(Advising *advising)
{
	List *names = NIL; /* given in this schema; the tables are in the order of their schemas */

	for (const Table *table = advising->tables; table < advising->tables + advising->ntables;
		 table++)
	{
		if (table > advising->tables && strcmp(table[-1].schema, table->schema) != 0)
			names = NIL;
		for (int c = 0; c < table->ncandidates; c++)
			if (table->candidates[c].chosen)
				add_advice(advising, table, &table->candidates[c], &names);
	}
	list_sort(advising->advice, best_first);
}
