/*
 * Fits the price of a statement's plan to what was measured of the statement.
 *
 * The plan without any candidate is the baseline.  Priced like any other, it
 * should come to the pages that were measured.  Where one of its scans does not,
 * we have misjudged that scan, and will do so again in any plan that keeps it.
 * So each scan of the baseline gets a factor, which those plans inherit.  Pages
 * that no scan accounts for, such as those of a write, stay whatever the plan.
 * Only those that parallel workers read as they start go with the workers.
 */
#include "advise/calibration.h"

#include "utils/lsyscache.h"

#include "search/plans.h"

/* A scan that was misjudged by more than this is not the scan that was measured. */
#define MAX_FACTOR 30.0

/* A plan that saves this many times is not in doubt, whatever the baseline's price. */
#define CLEAR_GAIN 3.0

/*
 * A parallel worker starts with empty caches, and reads up to about so many pages of the
 * catalog.
 */
#define WORKER_START_PAGES 60.0

/* The scans of a baseline that read one table in one way, over all calls. */
typedef struct BaselineScan
{
	ScanPrice priced;
	double loops_of_one; /* in one run, of the first such scan */
	bool recorded;
	double factor;       /* of measured pages to priced */
	double loops_factor; /* the same for its loops */
} BaselineScan;

typedef struct Baseline
{
	int nscans;
	BaselineScan *scans;
	double other_pages;  /* that no scan accounts for */
	double worker_pages; /* besides those, for each worker that is started */
} Baseline;

/* The statement's pages, and the rows of its recorded scans. */
Price
measured_price(const Record *record)
{
	const Statement *statement = record->statement;
	double pages = 0;
	double rows = 0;

	for (int s = 0; s < statement->nscans; s++)
	{
		pages += (double) statement->scans[s].counts.pages;
		rows += (double) statement->scans[s].counts.rows_read;
	}
	pages = Max(pages, (double) statement->pages);
	return (Price){pages, pages + ROW_WORK * rows};
}

/* Each priced example stands for so many calls. */
static double
calls_per_run(const StatementInfo *info, const Replan *request)
{
	return (double) info->record->calls / request->runs;
}

static BaselineScan *
same_scan_in(const Baseline *baseline, const ScanPrice *scan)
{
	for (BaselineScan *known = baseline->scans; known < baseline->scans + baseline->nscans; known++)
		if (scan->hypo_indexes == NIL && known->priced.table == scan->table &&
			known->priced.type == scan->type &&
			text_compare(known->priced.index_name, scan->index_name) == 0)
			return known;
	return NULL;
}

static void
add_baseline_scans(Baseline *baseline, const List *scans, double calls)
{
	foreach_ptr (const ScanPrice, scan, scans)
	{
		BaselineScan *known = same_scan_in(baseline, scan);

		if (known == NULL)
		{
			APPEND(baseline->scans, baseline->nscans) =
				(BaselineScan){{scan->table, scan->leaf, scan->type, scan->index_name},
							   scan->loops,
							   .factor = 1,
							   .loops_factor = 1};
			known = &baseline->scans[baseline->nscans - 1];
		}
		known->priced.loops += calls * scan->loops;
		known->priced.pages += calls * scan->pages;
	}
}

static double
factor_of(double measured, double priced)
{
	return priced > 0 ? clamp(measured / priced, 1 / MAX_FACTOR, MAX_FACTOR) : 1;
}

/* Returns the pages of the recorded scans that it is. */
static double
fit_to_recorded(BaselineScan *known, const Statement *statement)
{
	const char *table = get_rel_name(known->priced.table);
	ScanCounts sum = {0};

	for (const TableScan *scan = statement->scans; scan < statement->scans + statement->nscans;
		 scan++)
		if (text_compare(scan->table, table) == 0 && scan->type == known->priced.type &&
			text_compare(scan->index_name, known->priced.index_name) == 0)
		{
			known->recorded = true;
			sum.pages += scan->counts.pages;
			sum.loops += scan->counts.loops;
		}
	if (known->recorded)
	{
		known->factor = factor_of((double) sum.pages, known->priced.pages);
		known->loops_factor = factor_of((double) sum.loops, known->priced.loops);
	}
	return (double) sum.pages;
}

/* Of the pages outside its recorded scans. */
double
other_pages_measured(const Record *record)
{
	double pages = measured_price(record).pages;

	for (int s = 0; s < record->statement->nscans; s++)
		pages -= (double) record->statement->scans[s].counts.pages;
	return pages;
}

/*
 * The scans that were not recorded share the rest of the measured pages.  That
 * says nothing of them if the plan has changed since, as by a new index.
 */
static Baseline *
fit_baseline(const StatementInfo *info, const Replan *request)
{
	Baseline *baseline = palloc0(sizeof(Baseline));
	double measured = other_pages_measured(info->record);
	double matched = 0;
	double priced = 0;

	add_baseline_scans(baseline, request->price.scans, calls_per_run(info, request));
	for (BaselineScan *known = baseline->scans; known < baseline->scans + baseline->nscans; known++)
	{
		matched += fit_to_recorded(known, info->record->statement);
		priced += known->recorded ? 0 : known->priced.pages;
	}
	if (matched + measured < measured_price(info->record).pages)
	{
		baseline->other_pages = request->price.hides_work ? Max(measured - priced, 0) : 0;
		return baseline;
	}

	double workers = calls_per_run(info, request) * request->price.workers;

	if (workers > 0)
		baseline->worker_pages = clamp((measured - priced) / workers, 0, WORKER_START_PAGES);
	measured -= workers * baseline->worker_pages;

	double factor = factor_of(measured, priced);

	if (request->price.hides_work)
		factor = Min(factor, 1);
	for (BaselineScan *known = baseline->scans; known < baseline->scans + baseline->nscans; known++)
		if (!known->recorded)
			known->factor = factor;
	baseline->other_pages = Max(measured - factor * priced, 0);
	return baseline;
}

/* A new scan that takes an old one's place in the plan runs as often as that one did. */
static double
factor_for(const Baseline *baseline, const ScanPrice *scan)
{
	const BaselineScan *same = same_scan_in(baseline, scan);

	if (same != NULL)
		return same->factor;
	for (const BaselineScan *known = baseline->scans; known < baseline->scans + baseline->nscans;
		 known++)
		if (known->priced.table == scan->table && known->loops_of_one == scan->loops)
			return known->loops_factor;
	return 1;
}

/* The candidates that share a scan, as the arms of an OR do, share its price equally. */
static void
add_to_uses(Planned *planned, const ScanPrice *scan, Price price)
{
	for (CandidateUse *use = planned->uses; use < planned->uses + planned->nuses; use++)
		if (list_member_ptr(scan->hypo_indexes, use->candidate->hypo))
		{
			use->price.pages += price.pages / list_length(scan->hypo_indexes);
			use->price.work += price.work / list_length(scan->hypo_indexes);
		}
}

static void
apply_baseline(const StatementInfo *info, const Baseline *baseline, const Replan *request,
			   Planned *planned)
{
	double calls = calls_per_run(info, request);
	double pages = baseline->other_pages + calls * request->price.workers * baseline->worker_pages;

	planned->price = (Price){pages, pages + calls * ROW_WORK * request->price.other_rows};
	for (int u = 0; u < planned->nuses; u++)
		planned->uses[u].price = (Price){0};
	foreach_ptr (const ScanPrice, scan, request->price.scans)
	{
		double times = calls * factor_for(baseline, scan);
		Price price = {times * scan->pages, times * (scan->pages + ROW_WORK * scan->rows)};

		planned->price.pages += price.pages;
		planned->price.work += price.work;
		add_to_uses(planned, scan, price);
	}
}

static void
set_baseline(StatementInfo *info, const Replan *request)
{
	Planned none = {0};

	info->baseline = fit_baseline(info, request);
	apply_baseline(info, info->baseline, request, &none);
	info->before = none.price;
}

/*
 * A statement that is no more than one scan, whose table has gained no index since, costs
 * what was measured.  If it clearly gains, the baseline need not be planned at all.
 */
static bool
is_clear_without_baseline(StatementInfo *info, const Replan *request, Planned *planned)
{
	if (may_join(info) || info->ndemands != 1 || info->njoined > 0 ||
		demand_at(info->demands)->built != NULL)
		return false;
	apply_baseline(info, &(Baseline){0}, request, planned);
	return CLEAR_GAIN * planned->price.pages <= info->before.pages &&
		   CLEAR_GAIN * planned->price.work <= info->before.work;
}

/*
 * Fills in the prices of a plan that the request has just made, and sets
 * info->before.  The plan's uses say which candidates it used.
 */
void
calibrate_price(StatementInfo *info, const Replan *request, Planned *planned)
{
	if (info->baseline == NULL && count_used(planned) == 0 && request->random_page_cost == 0 &&
		!request->avoids_sort)
		set_baseline(info, request);
	if (info->baseline == NULL)
	{
		Replan baseline = {.statement = request->statement,
						   .hidden = request->hidden,
						   .profiles = request->profiles};

		info->before = measured_price(info->record);
		if (is_clear_without_baseline(info, request, planned))
			return;
		if (replan(&baseline) == NULL)
			set_baseline(info, &baseline);
		list_free_deep(baseline.price.scans);
	}

	Baseline measured = {.other_pages = other_pages_measured(info->record)};

	apply_baseline(info, info->baseline ? info->baseline : &measured, request, planned);

	/* The planner then made the baseline's plan, whatever the sample makes of it this time. */
	if (count_used(planned) == 0)
		planned->price = info->before;
}
