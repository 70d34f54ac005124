/*
 * Prices a statement with some changes.
 *
 * The plan without them is priced first, and each of its scans is set against the pages
 * that it was measured to touch.  A later plan that keeps a scan keeps the difference,
 * unless a change removes its cause.  So what we cannot explain is never promised as a gain.
 */
#include "remedies/trial.h"

#include <math.h>

#include "remedies/suppose.h"

/* A scan that handles as many rows as before, as often, within this factor, does the same work. */
#define SAME_WORK 1.25

/* The scans of a plan that read one table in one way, in one call. */
typedef struct ScanTotal
{
	ScanPrice priced;
	List *leaves; /* OIDs */
	bool recorded;
	bool joined;      /* it searched its index for another table's values */
	double rows_read; /* as recorded; 0 if they were not counted */
	double excess;    /* of measured pages over priced; may be negative */
} ScanTotal;

/* The whole table that the scan's example read, which need not be the root of its family. */
static Oid
scanned_table(const TableScan *scan)
{
	Oid member =
		scan->partition != NULL && is_tenant_schema(scan->schema) && scan->partition_schema != NULL
			? table_named(scan->partition_schema, scan->partition)
			: InvalidOid;

	return OidIsValid(member) ? whole_of(member) : table_named(scan->schema, scan->table);
}

static int
by_position(const ListCell *a, const ListCell *b)
{
	return COMPARE(((RemedyChange *) lfirst(a))->span.start,
				   ((RemedyChange *) lfirst(b))->span.start);
}

/* The example's text with the changes made, whose spans do not overlap.  NULL if none has one. */
const char *
changed_text(const Inquiry *inquiry, const List *changes)
{
	const char *rest = inquiry->parsed.text;
	List *edits = NIL;
	StringInfoData text;

	foreach_ptr (RemedyChange, change, changes)
		if (change->text != NULL)
			edits = lappend(edits, change);
	if (edits == NIL)
		return NULL;
	list_sort(edits, by_position);
	initStringInfo(&text);
	foreach_ptr (const RemedyChange, edit, edits)
	{
		Tokens beside = {{Max(edit->span.start - 1, inquiry->parsed.text), edit->span.start}};

		Assert(edit->span.start >= rest);
		appendBinaryStringInfo(&text, rest, (int) (edit->span.start - rest));
		rest = edit->span.end;

		/* A span that starts or ends with a sign can touch a keyword. */
		appendStringInfo(&text, "%s%s", token_next(&beside).kind == TOKEN_WORD ? " " : "",
						 edit->text);
		beside.rest = (Span){rest, rest + (*rest != '\0')};
		appendStringInfoString(&text, token_next(&beside).kind == TOKEN_WORD ? " " : "");
	}
	appendStringInfoString(&text, rest);
	return text.data;
}

static void
change_example(Example *example, const char *text, const List *settings)
{
	const Example old = *example;

	example->query = text;
	example->settings = NULL;
	example->nsettings = 0;
	for (int s = 0; s < old.nsettings; s++)
		APPEND(example->settings, example->nsettings) = old.settings[s];
	foreach_ptr (const Setting, setting, settings)
	{
		APPEND(example->settings, example->nsettings) = *setting;

		/* Examples are planned without the plan cache, so this does what the cache would. */
		example->generic &= strcmp(setting->name, "plan_cache_mode") != 0;
	}
}

/*
 * Returns a copy with more settings and, unless that is NULL, with another text.  That stands for
 * the worst example's, so only the other examples that share it are kept.
 */
Statement *
statement_changed(const Statement *old, const char *text, const List *settings)
{
	const char *written = old->example->query ? old->example->query : old->query;
	Statement *statement = memcpy(palloc(sizeof(Statement)), old, sizeof(Statement));

	statement->example = memcpy(palloc(sizeof(Example)), old->example, sizeof(Example));
	change_example(statement->example, text ? text : written, settings);
	statement->other_examples = NULL;
	statement->nother_examples = 0;
	for (int e = 0; e < old->nother_examples; e++)
		if (strcmp(old->other_examples[e].query, written) == 0)
		{
			Example other = old->other_examples[e];

			change_example(&other, statement->example->query, settings);
			APPEND(statement->other_examples, statement->nother_examples) = other;
		}
	return statement;
}

static ScanTotal *
total_like(const List *totals, Oid table, ScanType type, const char *index_name)
{
	foreach_ptr (ScanTotal, total, totals)
		if (total->priced.table == table && total->priced.type == type &&
			text_compare(total->priced.index_name, index_name) == 0)
			return total;
	return NULL;
}

/* A scan is priced on the table as it is.  Only one that may read all of it gains as it shrinks. */
static double
pages_after_upkeep(const ScanPrice *scan, const List *changes)
{
	const LeafHealth *leaf = leaf_under(changes, scan->leaf, UPKEEP_VACUUM);
	double left = leaf ? supposed_pages(changes, leaf) : 0;

	if (leaf == NULL || left >= leaf->profile->size.pages || scan->type != SCAN_SEQUENTIAL)
		return scan->pages;
	return leaf_under(changes, scan->leaf, UPKEEP_REWRITE)
			   ? scan->pages * left / leaf->profile->size.pages
			   : Min(scan->pages, scan->loops * left);
}

/* Fills in the trial's scans.  False if the changed statement cannot be planned. */
static bool
price_scans(Trial *trial, const List *changes)
{
	const Inquiry *inquiry = trial->inquiry;
	Replan request = {.profiles = inquiry->info->advising->profiles};
	List *settings = NIL;

	foreach_ptr (RemedyChange, change, changes)
	{
		if (change->index != NULL)
			request.indexes = lappend(request.indexes, change->index);
		if (change->setting.name != NULL)
			settings = lappend(settings, &change->setting);
	}
	request.statement =
		statement_changed(inquiry->statement, changed_text(inquiry, changes), settings);
	if (replan_supposing(&request, changes) != NULL ||
		request.runs <= request.statement->nother_examples)
		return false;
	trial->hides_work = request.price.hides_work;
	foreach_ptr (const ScanPrice, scan, request.price.scans)
	{
		ScanTotal *total = total_like(trial->scans, scan->table, scan->type, scan->index_name);

		if (total == NULL)
		{
			total = palloc(sizeof(ScanTotal));
			*total = (ScanTotal){
				{.table = scan->table, .type = scan->type, .index_name = scan->index_name}};
			trial->scans = lappend(trial->scans, total);
		}
		total->leaves = lappend_oid(total->leaves, scan->leaf);
		total->priced.loops += scan->loops / request.runs;
		total->priced.rows += scan->rows / request.runs;
		total->priced.pages += pages_after_upkeep(scan, changes) / request.runs;
	}
	return true;
}

/* False if a recorded scan is not in the plan, which then is not the one that was measured. */
static bool
fit_to_recorded(Trial *trial)
{
	const Statement *statement = trial->inquiry->statement;
	double calls = (double) Max(trial->inquiry->info->record->calls, 1);
	bool same_plan = true;

	for (const TableScan *scan = statement->scans; scan < statement->scans + statement->nscans;
		 scan++)
	{
		ScanTotal *total =
			total_like(trial->scans, scanned_table(scan), scan->type, scan->index_name);

		same_plan &= total != NULL;
		if (total == NULL)
			continue;
		total->excess +=
			(double) scan->counts.pages / calls - (total->recorded ? 0 : total->priced.pages);
		total->rows_read += (double) scan->counts.rows_read / calls;
		total->recorded = true;
		for (const Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
			total->joined |= qual->indexed && qual->source == SOURCE_JOIN;
	}
	return same_plan;
}

static bool
reads_toast(const Inquiry *inquiry)
{
	foreach_ptr (TableHealth, health, inquiry->tables)
		foreach_ptr (LeafHealth, each, health->leaves)
			if (each->has_toast)
				return true;
	return false;
}

static bool
is_lookup(const ScanTotal *total)
{
	return !total->recorded && total->priced.type != SCAN_SEQUENTIAL;
}

/*
 * The scans may come to less than was measured.  If nothing else touches pages, the
 * rest is that of lookups that ran more often than expected, which are never recorded.
 * They may also come to more, since a scan's count includes its subplans'.
 */
static void
fit_to_total(Trial *trial, bool same_plan)
{
	double rest = trial->inquiry->pages;
	double lookups = 0;
	double excesses = 0;

	foreach_ptr (const ScanTotal, total, trial->scans)
	{
		rest -= total->priced.pages + total->excess;
		lookups += is_lookup(total) ? total->priced.pages : 0;
		excesses += total->priced.type != SCAN_SEQUENTIAL ? Max(total->excess, 0) : 0;
	}
	trial->pages = trial->inquiry->pages - (same_plan || trial->hides_work ? 0 : Max(rest, 0));
	if (rest > 0 && (trial->hides_work || (same_plan && lookups == 0)))
		trial->other_pages = rest;
	foreach_ptr (ScanTotal, total, trial->other_pages == 0 ? trial->scans : NIL)
	{
		if (total->priced.type == SCAN_SEQUENTIAL)
			continue;
		if (rest > 0 && same_plan && is_lookup(total))
			total->excess = rest * total->priced.pages / lookups;
		else if (rest < 0 && total->excess > 0)
			total->excess *= Max(1 + rest / excesses, 0);
	}
}

/* NULL if the statement cannot be planned. */
Trial *
trial_begin(const Inquiry *inquiry)
{
	Trial *trial = palloc0(sizeof(Trial));

	trial->inquiry = inquiry;
	if (!price_scans(trial, NIL))
		return NULL;
	trial->hides_work |= reads_toast(inquiry);
	fit_to_total(trial, fit_to_recorded(trial));
	return trial;
}

/*
 * Does VACUUM account for the pages that the price does not?  It does for an index-only
 * scan that fetched the newest rows, and for a scan that touched more pages than its
 * rows could lie on, if the table has as many dead ones.
 */
static bool
is_vacuumed_away(const Trial *trial, const ScanTotal *old, const List *changes)
{
	double rows = old->rows_read > 0 ? old->rows_read : old->priced.rows;
	double dead = 0;
	double live = 0;
	double hidden_pages = 0;

	if (old->priced.type == SCAN_SEQUENTIAL || (old->rows_read == 0 && trial->hides_work))
		return false;
	foreach_oid (leafid, old->leaves)
	{
		const LeafHealth *leaf = leaf_under(changes, leafid, UPKEEP_VACUUM);

		dead += leaf ? leaf->dead_rows : 0;
		live += leaf ? leaf->profile->size.rows : 0;
		hidden_pages += leaf ? (1 - leaf->visible) * leaf->profile->size.pages : 0;
	}
	if (old->priced.type == SCAN_INDEX_ONLY && hidden_pages > 0 && old->excess <= rows)
		return true;
	return dead * Max(old->priced.loops, 1) >= old->excess &&
		   (dead >= live || old->excess > REMEDY_GAIN * (rows + old->priced.pages));
}

/* The scan of the changed plan that does the old one's work, or NULL. */
static const ScanPrice *
successor_of(const ScanTotal *old, const List *scans)
{
	const ScanTotal *same =
		total_like(scans, old->priced.table, old->priced.type, old->priced.index_name);

	return same != NULL && SAME_WORK * same->priced.rows >= old->priced.rows &&
				   SAME_WORK * same->priced.loops >= old->priced.loops
			   ? &same->priced
			   : NULL;
}

/*
 * No sample can test another table's values, so their lookups are priced as average ones.
 * Returns what that leaves out, where the same index was seen to give them far more rows.
 */
static double
pages_underpriced(const ScanTotal *old, const List *scans)
{
	foreach_ptr (ScanTotal, total, old->priced.index_name != NULL ? scans : NIL)
	{
		const ScanPrice *scan = &total->priced;

		if (scan->table == old->priced.table &&
			text_compare(scan->index_name, old->priced.index_name) == 0 &&
			(old->joined || scan->loops != old->priced.loops) &&
			REMEDY_GAIN * scan->rows < old->rows_read)
			return Max(old->priced.pages + old->excess - scan->pages, 0);
	}
	return 0;
}

/*
 * The pages of one call; infinite if the changed statement cannot be planned.
 *
 * A scan that is gone may have touched more than its rows account for, as it has if upkeep
 * was done since.  The gain is then worked out without those pages.
 */
double
trial_pages(const Trial *trial, const List *changes)
{
	Trial changed = {trial->inquiry};
	bool rewritten = changed_text(trial->inquiry, changes) != NULL;
	double before = trial->pages;
	double after = trial->other_pages;

	if (changes == NIL)
		return trial->pages;
	if (!price_scans(&changed, changes))
		return INFINITY;
	foreach_ptr (ScanTotal, total, changed.scans)
		after += total->priced.pages;
	foreach_ptr (const ScanTotal, old, trial->scans)
	{
		const ScanPrice *kept = successor_of(old, changed.scans);

		if (kept == NULL && !rewritten)
			after += pages_underpriced(old, changed.scans);
		if (old->excess <= 0)
			after +=
				kept && old->excess < 0 ? old->excess * Min(kept->pages / old->priced.pages, 1) : 0;
		else if (is_vacuumed_away(trial, old, changes))
			continue;
		else if (kept != NULL)
			after += old->excess;
		else if (old->recorded && old->rows_read <= SAME_WORK * old->priced.rows)
			before -= old->excess;
	}
	after = Max(after, 1);
	if (after + REMEDY_SAVING > before)
		return trial->pages - before + after;
	return after * trial->pages / before;
}
