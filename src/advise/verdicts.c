/*
 * Explains silence: why a statement got no advice.
 *
 * The verdict is about the statement's costliest scan.  Several causes can apply
 * to that, and the one that comes first in the enum Verdict is kept.  To add a
 * verdict, give it a place there, a code here, a place in the list in
 * docs/reference.md and a row in docs/no-advice.md.
 */
#include "advise/verdicts.h"

#include "utils/memutils.h"

#include "advise/labels.h"
#include "advise/other_kinds.h"
#include "advise/unbuildable.h"
#include "base/scratch.h"
#include "describe/deparse.h"
#include "guard/guard.h"
#include "hypothetical/page_cost.h"
#include "search/outcome.h"
#include "search/predict.h"
#include "search/services.h"

const char *const verdict_codes[VERDICTS] = {
	[VERDICT_ADVISED] = "advised",
	[VERDICT_HAS_REMEDY] = "has_remedy",
	[VERDICT_PLANNER_REFUSES] = "planner_refuses",
	[VERDICT_TABLE_LOCKED] = "table_locked",
	[VERDICT_ERROR] = "error",
	[VERDICT_DISMISSED] = "dismissed",
	[VERDICT_DID_HARM] = "did_harm",
	[VERDICT_OVER_BUDGET] = "over_budget",
	[VERDICT_SLOWS_OTHERS] = "slows_others",
	[VERDICT_WRITES_COST_MORE] = "writes_cost_more",
	[VERDICT_NEEDS_EXTENSION] = "needs_extension",
	[VERDICT_ALREADY_INDEXED] = "already_indexed",
	[VERDICT_PLANNER_DECLINES] = "planner_declines",
	[VERDICT_VALUES_TOO_WIDE] = "values_too_wide",
	[VERDICT_NOT_SEARCHABLE] = "not_searchable",
	[VERDICT_OTHER_KIND] = "other_kind",
	[VERDICT_NO_GAIN] = "no_gain",
	[VERDICT_TABLE_TOO_SMALL] = "table_too_small",
	[VERDICT_STALE] = "stale",
};

/* Keeps the verdict that comes first in the list.  The detail may be in scratch memory. */
void
give_verdict(StatementInfo *info, Verdict verdict, const char *detail)
{
	if ((int) verdict >= info->verdict)
		return;
	info->verdict = verdict;
	info->detail = MemoryContextStrdup(GetMemoryChunkContext((void *) info->advising), detail);
}

/* The evidence names something that is gone or closed, or a value that its type no longer takes. */
static bool
is_misfit(const ErrorData *error)
{
	int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);

	return (category == ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION ||
			category == ERRCODE_DATA_EXCEPTION || category == ERRCODE_INVALID_SCHEMA_NAME ||
			category == ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION ||
			category == ERRCODE_FEATURE_NOT_SUPPORTED);
}

/* The error came of reading the table, or of fitting a scan or an index to it. */
void
give_error_verdict(StatementInfo *info, const char *table, const ErrorData *error)
{
	if (error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE)
		give_verdict(info, VERDICT_TABLE_LOCKED,
					 psprintf("another transaction has locked %s; ask again later", table));
	else if (is_misfit(error))
		give_verdict(info, VERDICT_STALE,
					 psprintf("its scan of %s no longer applies: %s", table, error->message));
	else
		give_verdict(info, VERDICT_ERROR,
					 psprintf("advising on %s failed: %s", table, guard_error_text(error)));
}

/* Says why the planner passes over an index that would serve the statement. */
static void
rule_on_unused_index(StatementInfo *info, const Table *table, const char *name, List *indexes)
{
	const char *setting =
		indexes != NIL ? page_cost_needed((Replan){info->record->statement, indexes}) : NULL;

	info->index_unused = true;
	if (table->profile->misleads)
		give_verdict(
			info, VERDICT_ALREADY_INDEXED,
			psprintf("index %s could serve it, but the planner chose another plan from stale "
					 "statistics of %s",
					 name, quote_name(table->schema, table->name)));
	else if (setting != NULL)
		give_verdict(
			info, VERDICT_PLANNER_REFUSES,
			psprintf("index %s would serve it, but the planner will pick this index only with %s",
					 name, setting));
	else
		give_verdict(
			info, VERDICT_ALREADY_INDEXED,
			psprintf("index %s could serve it, but the planner prefers another plan", name));
}

/* The index that the search would have advised exists.  False if it is no cure after all. */
static bool
rule_on_existing(StatementInfo *info, const Table *table, const Demand *demand)
{
	const IndexDef *index = demand->built ? demand->built : demand->ignored;

	for (int i = 0; i < table->nunwanted; i++)
		if (index == &table->unwanted[i].index)
		{
			give_verdict(info, table->unwanted[i].verdict, table->unwanted[i].why);
			return true;
		}

	/* The scan that wasted went through this very index. */
	if (text_compare(index->name, demand->scan.index_name) == 0)
		return false;

	const char *name = quote_name(NULL, index->name);
	HypoIndex real = {.real = table_index_named(table->profile->relid, index->name)};
	Replan request = {.statement = info->record->statement, .indexes = list_make1(&real)};
	bool planned = OidIsValid(real.real) && replan(&request) == NULL;

	if (planned ? real.used : demand->built != NULL)
		give_verdict(info, VERDICT_ALREADY_INDEXED, psprintf("index %s serves it now", name));
	else
		rule_on_unused_index(info, table, name, planned ? request.indexes : NIL);
	return true;
}

static const Harm *
worst_harm(const Candidate *candidate)
{
	const Table *table = candidate->table;
	const Harm *worst = NULL;

	for (const Harm *harm = table->harms; harm < table->harms + table->nharms; harm++)
		if (harm->culprit == candidate && (worst == NULL || harm_work(harm) > harm_work(worst)))
			worst = harm;
	return worst;
}

/* For the whole statement, which can have a demand for each partition or variant. */
static double
statement_saving(const Candidate *candidate, const Service *own)
{
	const Table *table = candidate->table;
	double saving = table->demands[own->demand].baseline - service_work(own);

	for (const Service *other = candidate->services;
		 other < candidate->services + candidate->nservices; other++)
		if (other->demand != own->demand && other->arm == WHOLE_SCAN &&
			table->demands[other->demand].statement == table->demands[own->demand].statement)
			saving += Max(table->demands[other->demand].baseline - service_work(other), 0);
	return saving;
}

void
give_budget_verdict(StatementInfo *info, const Candidate *candidate)
{
	give_verdict(info, VERDICT_OVER_BUDGET,
				 psprintf("%s would help, but does not fit max_indexes and max_size",
						  candidate_label(candidate)));
}

/* The candidate would serve the demand, and was not chosen.  What outweighed that? */
static void
rule_on_choice(StatementInfo *info, const Candidate *candidate, const Service *service)
{
	const char *index = candidate_label(candidate);
	double saving = statement_saving(candidate, service);

	if (candidate->wanted && !candidate->chosen)
		give_budget_verdict(info, candidate);
	else if (worst_harm(candidate) != NULL)
		give_verdict(info, VERDICT_SLOWS_OTHERS,
					 psprintf("%s would help, but would slow %s", index,
							  statement_label(worst_harm(candidate)->statement)));
	else if (candidate->upkeep >= saving && candidate->upkeep > 0)
		give_verdict(
			info, VERDICT_WRITES_COST_MORE,
			psprintf("%s would save the work of about %s pages, and cost the table's writes %s",
					 index, format_count(rounded(saving)),
					 format_count(rounded(candidate->upkeep))));
	else if (candidate_cost(candidate) + candidate_keep(candidate) >= saving &&
			 candidate_keep(candidate) > 0)
		give_verdict(
			info, VERDICT_NO_GAIN,
			psprintf("%s would have saved the work of about %s pages so far, too little for "
					 "an index of %s pages",
					 index, format_count(rounded(saving)),
					 format_count(rounded(candidate->bytes / PAGE_BYTES))));
	else if (candidate->excluded == EXCLUDED_OUT_OF_ROUNDS)
		give_verdict(
			info, VERDICT_NO_GAIN,
			psprintf("%s might help, but was not checked with the planner; build the other "
					 "advice and ask again",
					 index));
	else if (service->arm == WHOLE_SCAN)
		give_verdict(
			info, VERDICT_NO_GAIN,
			psprintf("%s would help its scan, but that is a small part of the statement", index));
}

/* The candidate was predicted to help the statement's scan. */
static void
rule_on_candidate(StatementInfo *info, const Candidate *candidate, const Service *service)
{
	const char *index = candidate_label(candidate);

	if (candidate->excluded == EXCLUDED_UNBUILDABLE)
	{
		if (is_misfit(candidate->refusal))
			give_verdict(info, VERDICT_NOT_SEARCHABLE,
						 psprintf("%s cannot be built: %s", index, candidate->refusal->message));
		else
			give_error_verdict(info, quote_name(candidate->table->schema, candidate->table->name),
							   candidate->refusal);
		return;
	}
	switch (service->answer)
	{
		case ANSWER_DECLINED:
			give_verdict(info, VERDICT_PLANNER_DECLINES,
						 psprintf("the planner would not use %s", index));
			break;
		case ANSWER_USED_POORLY:
			give_verdict(
				info, VERDICT_PLANNER_DECLINES,
				psprintf("the planner would use %s in a plan that is little better, or worse",
						 index));
			break;
		case ANSWER_UNPROVABLE:
			give_verdict(info, VERDICT_PLANNER_DECLINES,
						 psprintf("a generic plan could not use %s, which is partial", index));
			break;
		case ANSWER_UNPLANNED_DOUBTED:
			give_verdict(info, VERDICT_NO_GAIN,
						 psprintf("%s would help too little to be advised from its scan alone; "
								  "it was not planned again: %s",
								  index,
								  info->unplanned ? info->unplanned
												  : "its example reads no row of the table"));
			break;
		case ANSWER_NOT_ASKED:
		case ANSWER_USED:
		case ANSWER_USED_AT_LOWER_COST:
		case ANSWER_OUTDONE:
		case ANSWER_UNPLANNED:
			rule_on_choice(info, candidate, service);
			break;
	}
}

static int
by_predicted_work(const ListCell *left, const ListCell *right)
{
	const Offer *a = lfirst(left);
	const Offer *b = lfirst(right);

	ORDER_BY(
		COMPARE(prediction_work(a->service->prediction), prediction_work(b->service->prediction)));
	return COMPARE(a->candidate, b->candidate);
}

/* Of the candidates that share a verdict, the most promising is named. */
static void
rule_on_candidates(StatementInfo *info, const Table *table, int d)
{
	List *offers = NIL;

	for (Candidate *candidate = table->candidates;
		 candidate < table->candidates + table->ncandidates; candidate++)
		for (int arm = WHOLE_SCAN; arm < table->demands[d].narms; arm++)
		{
			Offer offer = {candidate, candidate_service(candidate, d, arm)};

			if (offer.service != NULL)
				offers = lappend(offers, memcpy(palloc(sizeof(Offer)), &offer, sizeof(Offer)));
		}
	list_sort(offers, by_predicted_work);
	foreach_ptr (Offer, each, offers)
		rule_on_candidate(info, each->candidate, each->service);
}

static const char *
obstacle_text(Obstacle obstacle)
{
	switch (obstacle)
	{
		case OBSTACLE_OPERATOR:
			return "no kind of index supports its operator";
		case OBSTACLE_VOLATILE:
			return "it calls a function whose result can change";
		case OBSTACLE_ROW_SECURITY:
			return "it is not leakproof, and row security applies";
		case OBSTACLE_UNTRUSTED:
			return "it uses code that the table's owner may not trust, or that only its own role "
				   "may check";
		default:
			return "it does not compare a column or a plain expression with a value";
	}
}

static void
rule_on_key(StatementInfo *info, const Table *table, const Key *key)
{
	if (key->stats->fails)
		give_verdict(info, VERDICT_NOT_SEARCHABLE,
					 psprintf("no index can be built on %s: %s", deparse_keys(key, 1, false),
							  profile_find_key(table->profile, key)->failure));
	else if (key->stats->too_wide)
		give_verdict(info, VERDICT_VALUES_TOO_WIDE,
					 psprintf("some values of %s are too wide for a B-tree entry",
							  deparse_keys(key, 1, false)));
}

static void
rule_on_qual(StatementInfo *info, const Table *table, const TableScan *scan, const Qual *qual)
{
	const char *hazard = qual->obstacle == OBSTACLE_TRIGRAMS
							 ? trigram_hazard(table->profile, &qual->key)
							 : qual->hazard;
	const char *other = other_kind_for_qual(scan, qual);

	if (hazard != NULL)
		give_verdict(info, VERDICT_NOT_SEARCHABLE,
					 psprintf("no index can safely search %s: %s", deparse_qual(qual), hazard));
	else if (qual->obstacle == OBSTACLE_TRIGRAMS)
		give_verdict(
			info, VERDICT_NEEDS_EXTENSION,
			psprintf("a trigram index could search %s: run CREATE EXTENSION pg_trgm, and ask again",
					 deparse_qual(qual)));
	else if (!qual_searchable(qual) && other != NULL)
		give_verdict(info, VERDICT_NOT_SEARCHABLE,
					 psprintf("no index that is advised can search %s: %s; %s might serve it",
							  deparse_qual(qual), obstacle_text(qual->obstacle), other));
	else if (!qual_searchable(qual))
		give_verdict(info, VERDICT_NOT_SEARCHABLE,
					 psprintf("no index can search %s: %s", deparse_qual(qual),
							  obstacle_text(qual->obstacle)));
	else
	{
		rule_on_key(info, table, &qual->key);
		if (other != NULL)
			give_verdict(info, VERDICT_OTHER_KIND,
						 psprintf("%s might serve %s", other, deparse_qual(qual)));
	}
}

static void
rule_on_order(StatementInfo *info, const Table *table, const TableScan *scan)
{
	const char *command = approximate_index_command(table, scan);
	const char *other = other_kind_for_order(scan);

	for (int k = 0; k < scan->norder; k++)
		rule_on_key(info, table, &scan->order[k]);
	if (command != NULL)
		give_verdict(
			info, VERDICT_OTHER_KIND,
			psprintf(
				"an approximate index would serve it, but can change which rows it returns: %s",
				command));
	else if (scan->nearest != NULL && scan->nearest->obstacle == OBSTACLE_TRIGRAMS)
		give_verdict(
			info, VERDICT_NEEDS_EXTENSION,
			"a trigram index could give its order: run CREATE EXTENSION pg_trgm, and ask again");
	else if (other != NULL)
		give_verdict(info, VERDICT_OTHER_KIND,
					 psprintf("%s might give the first rows of %s without a sort", other,
							  quote_name(table->schema, table->name)));
}

/* What in the scan itself keeps an index from helping it. */
static void
rule_on_scan(const Advising *advising, StatementInfo *info, const Table *table,
			 const TableScan *scan)
{
	/* A qual that keeps most rows is not what the scan's waste comes from. */
	for (const Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
		if (MIN_GAIN * qual->selectivity <= 1)
			rule_on_qual(info, table, scan, qual);
	rule_on_order(info, table, scan);
	give_verdict(info, VERDICT_NO_GAIN,
				 psprintf("no index would halve the work of its scan of %s, which %s %s of %s rows",
						  quote_name(table->schema, table->name),
						  advising->estimated ? "the planner expects to keep" : "kept",
						  format_count((double) scan->counts.rows_kept),
						  format_count((double) scan->counts.rows_read)));
}

/* NULL if the statement's costliest scan made no demand.  Gathering has then given the verdict. */
static const DemandRef *
costliest_demand(const StatementInfo *info)
{
	const Statement *statement = info->record->statement;
	const DemandRef *costliest = NULL;

	for (const DemandRef *ref = info->demands; ref < info->demands + info->ndemands; ref++)
		if (costliest == NULL || demand_at(ref)->measured > demand_at(costliest)->measured)
			costliest = ref;
	for (int s = 0; s < statement->nscans && costliest != NULL && info->verdict < VERDICTS; s++)
		if (statement->scans[s].counts.rows_read > demand_at(costliest)->scan.counts.rows_read &&
			(double) statement->scans[s].counts.pages > demand_at(costliest)->measured)
			return NULL;
	return costliest;
}

/* For the statements that no advice serves. */
void
give_verdicts(Advising *advising)
{
	for (StatementInfo *info = advising->statements;
		 info < advising->statements + advising->nstatements; info++)
	{
		const DemandRef *ref =
			info->verdict > VERDICT_PLANNER_REFUSES ? costliest_demand(info) : NULL;
		const Demand *demand = ref != NULL ? demand_at(ref) : NULL;

		if (ref == NULL)
			continue;

		Scratch scratch = scratch_begin();

		if ((demand->built == NULL && demand->ignored == NULL) ||
			!rule_on_existing(info, ref->table, demand))
		{
			rule_on_candidates(info, ref->table, ref->demand);
			rule_on_scan(advising, info, ref->table, &demand->scan);
		}
		scratch_end(scratch);
	}
}
