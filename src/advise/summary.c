/* Turns the chosen candidates into advice: names, figures and order. */
#include "advise/summary.h"

#include <math.h>

#include "utils/lsyscache.h"

#include "advise/basis.h"
#include "advise/calibration.h"
#include "advise/caveats.h"
#include "advise/labels.h"
#include "advise/tenants.h"
#include "advise/verdicts.h"
#include "base/scratch.h"
#include "describe/deparse.h"
#include "hypothetical/page_cost.h"
#include "search/harm.h"
#include "search/outcome.h"
#include "search/plans.h"
#include "search/predict.h"
#include "search/services.h"

/* So that the sizes shown never add up to more than max_size. */
static double
rounded_down(double bytes)
{
	double unit = pow(10, floor(log10(bytes)) - 1);

	return floor(bytes / unit) * unit;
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
	return psprintf("%s %s %s read %s rows to keep %s%s%s", scan_type_name(scan->type),
					scan->index_name ? "using" : "on",
					quote_name(NULL, scan->index_name ? scan->index_name : scan->table), read, kept,
					scan_rows_removed(scan) <= scan->counts.rows_kept && !scan->needs_table
						? psprintf(", and %s pages for a few columns",
								   format_count((double) scan->counts.pages / calls))
						: "",
					calls > 1 ? ", on average" : "");
}

/* As predicted: by a service that no plan has priced, or one that needs a setting. */
static Price
predicted_saving(const Demand *demand, const Outcome *outcome)
{
	double pages = outcome->by_arms || outcome->whole.service->answer == ANSWER_USED_AT_LOWER_COST
					   ? (outcome->by_arms ? outcome->work : outcome->whole.service->work)
					   : outcome->whole.service->prediction.pages;
	double elsewhere = demand->other_pages - demand_other_pages(demand);

	return (Price){Max((double) demand->scan.counts.pages - pages, 0) + elsewhere,
				   demand->measured - outcome->work + elsewhere};
}

/* The service by which the candidate is best for the demand, or for an arm of it; or NULL. */
static const Service *
service_by(const Outcome *outcome, const Demand *demand, const Candidate *candidate)
{
	for (int arm = 0; outcome->by_arms && arm < demand->narms; arm++)
		if (outcome->arms[arm].candidate == candidate)
			return outcome->arms[arm].service;
	return !outcome->by_arms && outcome->whole.candidate == candidate ? outcome->whole.service
																	  : NULL;
}

/* The figures are the priced plan's if that uses the candidate, and otherwise the predictions. */
static Gain *
gain_of(Advice *advice, StatementInfo *info)
{
	const CandidateUse *use = info->unplanned ? NULL : use_of(info->plan, advice->candidate);
	bool priced = use != NULL && use->used;
	Gain *gain = palloc(sizeof(Gain));

	*gain = (Gain){.info = info, .before = priced ? info->before : measured_price(info->record)};
	gain->after = gain->before;
	for (const DemandRef *ref = info->demands; ref < info->demands + info->ndemands; ref++)
	{
		const Demand *demand = demand_at(ref);
		Outcome outcome = table_outcome(ref->table, ref->demand);
		const Service *service = service_by(&outcome, demand, advice->candidate);
		Price saving = outcome.by_arms || outcome.whole.service != NULL
						   ? predicted_saving(demand, &outcome)
						   : (Price){0};

		gain->after = (Price){gain->after.pages - saving.pages, gain->after.work - saving.work};
		if (priced ? ref->table != advice->candidate->table
				   : service == NULL || service->answer == ANSWER_OUTDONE)
			continue;
		if (gain->worst == NULL || demand->measured > gain->worst->measured)
			gain->worst = demand;
		gain->own = (Price){gain->own.pages + saving.pages, gain->own.work + saving.work};
		gain->calls += demand->scan.counts.calls;
		gain->needs_setting |= !priced && service->answer == ANSWER_USED_AT_LOWER_COST;
	}
	if (priced)
	{
		gain->after = info->plan->price;
		gain->own = use->saves;
	}
	gain->after.pages = Max(gain->after.pages, (double) info->record->calls);
	return gain->worst != NULL && gain->own.work > 0 ? gain : NULL;
}

static int
by_work_saved(const ListCell *left, const ListCell *right)
{
	const Gain *a = lfirst(left);
	const Gain *b = lfirst(right);

	ORDER_BY(COMPARE(b->own.work, a->own.work));
	return COMPARE(a->info, b->info);
}

/* A companion saves what its culprit would add. */
static void
add_cured_harm(Gain *gain, const Candidate *candidate)
{
	const Table *table = candidate->table;

	for (const Harm *harm = table->harms; harm < table->harms + table->nharms; harm++)
		if (harm->statement == gain->info && harm->companion == candidate && harm->culprit->chosen)
			gain->own =
				(Price){gain->own.pages + harm->added.pages, gain->own.work + harm->added.work};
}

/* Is it the companion of a chosen index, for this statement? */
static bool
cures(const Candidate *candidate, const StatementInfo *info)
{
	Gain gain = {.info = (StatementInfo *) info};

	add_cured_harm(&gain, candidate);
	return gain.own.work != 0;
}

static List *
find_gains(Advice *advice, const Table *table)
{
	const Candidate *candidate = advice->candidate;
	const StatementInfo *last = NULL;
	List *gains = NIL;

	/* A statement's demands lie together. */
	for (int d = 0; d < table->ndemands; d++)
	{
		StatementInfo *info = table->demands[d].statement;
		bool is_cure = cures(candidate, info);

		if (info == last || (!is_cure && !candidate_serves(candidate, d)))
			continue;
		last = info;

		Gain *gain = gain_of(advice, info);

		if (gain == NULL && is_cure)
		{
			gain = palloc(sizeof(Gain));
			*gain =
				(Gain){info, &table->demands[d], info->record->calls, info->before, info->before};
		}
		if (gain != NULL)
		{
			add_cured_harm(gain, candidate);
			gains = lappend(gains, gain);
		}
	}
	list_sort(gains, by_work_saved);
	return gains;
}

static void
add_figures(Advice *advice)
{
	foreach_ptr (const Gain, gain, advice->gains)
	{
		const Record *record = gain->info->record;

		advice->pages_before += gain->before.pages;
		advice->pages_after += gain->after.pages;
		advice->own_pages += Max(gain->own.pages, 0);
		advice->saved_work += gain->own.work;
		advice->saved_ms += (double) record->statement->microseconds / 1000 *
							clamp(gain->own.work / measured_price(record).work, 0, 1);
		advice->calls += Min(gain->calls, record->calls);
		advice->rows_removed += scan_rows_removed(&gain->worst->scan);
		advice->last_seen = Max(advice->last_seen, record->last_seen);
		advice->statements = lappend(advice->statements, gain->info);
	}
	advice->speedup = rounded(advice->pages_before / Max(advice->pages_after, 1));
	advice->saved_ms = rounded(advice->saved_ms);
}

static void
add_setting_caveat(Advice *advice, const List *gains)
{
	foreach_ptr (const Gain, gain, gains)
	{
		if (!gain->needs_setting)
			continue;

		const char *setting = page_cost_needed((Replan){gain->info->record->statement,
														list_make1(advice->candidate->hypo),
														gain->info->advising->unshared});

		advice_add_caveat(advice, psprintf("%sthe planner will pick this index only with %s",
										   advice->ready ? "for some statements " : "",
										   setting ? setting : "a lower random_page_cost"));
		return;
	}
}

static void
give_verdicts_of(const Advice *advice, const List *gains)
{
	const char *index = candidate_label(advice->candidate);

	foreach_ptr (const Gain, gain, gains)
	{
		if (gain->needs_setting)
			give_verdict(gain->info, VERDICT_PLANNER_REFUSES,
						 psprintf("%s would help, but %s", index, advice->caveat));
		else if (gain->info->unplanned != NULL)
			give_verdict(gain->info, VERDICT_ADVISED,
						 psprintf("%s, from its scan alone; it was not planned again: %s", index,
								  gain->info->unplanned));
		else
			give_verdict(gain->info, VERDICT_ADVISED, index);
	}
}

/* For the table with that schema and OID: its own, or a tenant's. */
const char *
advice_ddl(const Advice *advice, const char *schema, Oid relid)
{
	if (is_hypertable(relid))
		return deparse_hypertable_index(&advice->index, schema, advice->table->search.name);
	return deparse_index(&advice->index, schema, advice->table->search.name,
						 get_rel_relkind(relid) != RELKIND_PARTITIONED_TABLE);
}

/*
 * The gains include those that need a setting.  Deparsing leaves many times more garbage
 * than text.
 */
static void
put_in_words(const Advising *advising, Advice *advice, const List *gains, const List *names)
{
	const Table *table = advice->candidate->table;
	const char **texts[] = {&advice->id, &advice->reason, &advice->caveat, &advice->index.name,
							&advice->ddl};
	Scratch scratch = scratch_begin();

	advice->id = short_id(index_heading(table->schema, table->name, advice->index));
	add_setting_caveat(advice, gains);
	give_verdicts_of(advice, gains);
	advice->reason = reason_for(advice->worst, advice_is_estimated(advising, advice));
	if (advice->targets != NIL)
		word_targets(advice, names);
	else
		advice->index.name = free_index_name(&advice->index, table->name,
											 list_make1_oid(advice->table->relid), names);
	advice->ddl = advice_ddl(advice, advice->schema, table_named(advice->schema, table->name));
	add_tenant_caveats(advice);
	advice_add_build_caveats(advice);
	advice_add_basis(advising, advice);
	scratch_leave(scratch);
	for (size_t i = 0; i < lengthof(texts); i++)
		*texts[i] = *texts[i] != NULL ? pstrdup(*texts[i]) : NULL;
	scratch_end(scratch);
}

static void
add_advice(Advising *advising, const Table *table, Candidate *candidate, List **names)
{
	Advice *advice = palloc0(sizeof(Advice));

	advice->table = table->profile;
	advice->schema = table->schema;
	advice->candidate = candidate;
	advice->index = candidate->index;

	List *gains = find_gains(advice, table);

	if (gains == NIL)
		return;

	/* An index that is ready claims only what it gives under today's settings. */
	foreach_ptr (Gain, gain, gains)
		if (!gain->needs_setting)
			advice->gains = lappend(advice->gains, gain);
	advice->ready = advice->gains != NIL;
	if (!advice->ready)
		advice->gains = gains;
	advice->worst = &((Gain *) linitial(advice->gains))->worst->scan;
	advice->bytes = rounded_down(candidate->bytes);
	add_figures(advice);
	advice->replaces =
		replaced_indexes(&advice->index, advice->table->relid, table->indexes, table->nindexes);
	find_targets(advice);
	if (advice->table->tenants != NIL && advice->targets == NIL)
		return;
	put_in_words(advising, advice, gains, *names);
	*names = lappend(*names, (char *) advice->index.name);
	advising->advice = lappend(advising->advice, advice);
	candidate->advice = advice;
}

/*
 * Two indexes work only together if the statement loses most of its gain with
 * either gone, as do those for the arms of an OR.
 */
static void
find_partners(Advice *advice)
{
	const StatementInfo *info = linitial(advice->statements);
	const CandidateUse *own = use_of(info->plan, advice->candidate);

	if (own == NULL || !own->used)
		return;

	double gain = info->before.work - info->plan->price.work;

	for (const CandidateUse *use = info->plan->uses; use < info->plan->uses + info->plan->nuses;
		 use++)
		if (use != own && use->used && use->candidate->advice != NULL &&
			gain - use->saves.work < (STATEMENT_GAIN - 1) * own->saves.work)
			advice->needs = lappend(advice->needs, use->candidate->advice);
}

/* Harm that was weighed, and lost to what the index gains, is still to be told. */
static void
tell_of_harms(Advice *advice)
{
	const Table *table = advice->candidate->table;
	const Harm *worst = NULL;
	int count = 0;

	for (const Harm *harm = table->harms; harm < table->harms + table->nharms; harm++)
	{
		Advice *companion = harm->companion != NULL ? harm->companion->advice : NULL;

		if (harm->culprit != advice->candidate)
			continue;
		if (companion != NULL && !list_member_ptr(advice->needs, companion))
		{
			advice->needs = lappend(advice->needs, companion);
			advice_add_caveat(advice, psprintf("without %s, this index will slow other statements",
											   quote_name(NULL, companion->index.name)));
		}
		else if (companion == NULL && harm->statement->plan != NULL &&
				 is_slower(harm->statement, harm->statement->plan->price))
		{
			count++;
			worst = worst == NULL || harm_work(harm) > harm_work(worst) ? harm : worst;
		}
	}
	if (worst != NULL)
		advice_add_caveat(
			advice,
			psprintf(
				"it saves far more than it adds, but will slow %d statement%s, most of all: %s",
				count, count > 1 ? "s" : "", statement_label(worst->statement)));
}

static int
best_first(const ListCell *left, const ListCell *right)
{
	const Advice *a = lfirst(left);
	const Advice *b = lfirst(right);

	ORDER_BY(COMPARE(b->own_pages, a->own_pages));
	ORDER_BY(COMPARE(b->saved_work, a->saved_work));
	return strcmp(a->ddl, b->ddl);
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
		profiles_trim(advising->profiles);
		for (int c = 0; c < table->ncandidates; c++)
			if (table->candidates[c].chosen)
				add_advice(advising, table, &table->candidates[c], &names);
	}
	foreach_ptr (Advice, advice, advising->advice)
	{
		find_partners(advice);
		tell_of_harms(advice);
	}
	list_sort(advising->advice, best_first);
}
