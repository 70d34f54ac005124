/* Explains silence: why a statement got no advice. */
#include "advise/verdicts.h"

#include <math.h>

#include "utils/lsyscache.h"

#include "advise/advise.h"
#include "advise/summary.h"
#include "advise/unbuildable.h"
#include "describe/deparse.h"
#include "guard/guard.h"
#include "hypothetical/page_cost.h"
#include "search/services.h"

const char *const verdict_codes[VERDICTS] = {
	[VERDICT_ADVISED] = "advised",
	[VERDICT_PLANNER_REFUSES] = "planner_refuses",
	[VERDICT_TABLE_LOCKED] = "table_locked",
	[VERDICT_ERROR] = "error",
	[VERDICT_OVER_BUDGET] = "over_budget",
	[VERDICT_SLOWS_OTHERS] = "slows_others",
	[VERDICT_WRITES_COST_MORE] = "writes_cost_more",
	[VERDICT_NEEDS_EXTENSION] = "needs_extension",
	[VERDICT_ALREADY_INDEXED] = "already_indexed",
	[VERDICT_PLANNER_DECLINES] = "planner_declines",
	[VERDICT_VALUES_TOO_WIDE] = "values_too_wide",
	[VERDICT_NOT_SEARCHABLE] = "not_searchable",
	[VERDICT_NO_GAIN] = "no_gain",
	[VERDICT_TABLE_TOO_SMALL] = "table_too_small",
	[VERDICT_STALE] = "stale",
};

/* Keeps the verdict that comes first in the list. */
void
give_verdict(StatementInfo *statement, Verdict verdict, const char *detail)
{
	if (verdict >= statement->verdict)
		return;
	statement->verdict = verdict;
	statement->detail = detail;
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
give_error_verdict(StatementInfo *statement, const char *table, const ErrorData *error)
{
	if (error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE)
		give_verdict(statement, VERDICT_TABLE_LOCKED,
					 psprintf("another transaction has locked %s; ask again later", table));
	else if (is_misfit(error))
		give_verdict(statement, VERDICT_STALE,
					 psprintf("its scan of %s no longer applies: %s", table, error->message));
	else
		give_verdict(statement, VERDICT_ERROR,
					 psprintf("advising on %s failed: %s", table, guard_error_text(error)));
}

/* The right index exists.  Does the planner use it now, or would it under another setting? */
static void
rule_on_existing(StatementInfo *statement, const Table *table, const Demand *demand)
{
	const TableProfile *profile = table->profile;
	const IndexDef *index = demand->built ? demand->built : demand->ignored;
	const char *name = quote_name(NULL, index->name);
	HypoIndex real = {.real = table_index_named(profile, index->name)};
	Replan request = {.statement = statement->record->statement, .indexes = list_make1(&real)};
	bool planned = OidIsValid(real.real) && replan(&request) == NULL;

	if (planned ? real.used != 0 : demand->built != NULL)
	{
		give_verdict(statement, VERDICT_ALREADY_INDEXED, psprintf("index %s serves it now", name));
		return;
	}

	const char *setting = planned ? page_cost_needed(request.statement, request.indexes) : NULL;

	if (setting != NULL)
		give_verdict(
			statement, VERDICT_PLANNER_REFUSES,
			psprintf("index %s would serve it, but the planner will pick this index only with %s",
					 name, setting));
	else
		give_verdict(
			statement, VERDICT_ALREADY_INDEXED,
			psprintf("index %s could serve it, but the planner chose another plan; try ANALYZE %s",
					 name, quote_name(table->schema, table->name)));
}

/* The candidate would have helped one of the statement's scans.  What stood in its way? */
static void
rule_on_candidate(StatementInfo *statement, const Table *table, const Candidate *candidate,
				  const Service *service)
{
	const char *name = quote_name(table->schema, table->name);
	const char *index = psprintf("an index on %s (%s)", name,
								 deparse_keys(candidate->index.keys, candidate->index.nkeys, true));
	double saving = table->demands[service->demand].baseline - service->work;

	if (candidate->harms != 0)
		give_verdict(statement, VERDICT_SLOWS_OTHERS,
					 psprintf("%s would help, but would slow statement " INT64_FORMAT, index,
							  (int64) candidate->harms));
	else if (candidate->refusal != NULL && !is_misfit(candidate->refusal))
		give_error_verdict(statement, name, candidate->refusal);
	else if (candidate->refusal != NULL)
		give_verdict(statement, VERDICT_NOT_SEARCHABLE,
					 psprintf("%s cannot be built: %s", index, candidate->refusal->message));
	else if (isinf(service->work) && statement->unplanned != NULL)
		give_verdict(statement, VERDICT_NO_GAIN,
					 psprintf("%s would help too little to be advised from its scan alone; "
							  "it was not planned again: %s",
							  index, statement->unplanned));
	else if (isinf(service->work))
		give_verdict(statement, VERDICT_PLANNER_DECLINES,
					 psprintf("the planner would not make good use of %s", index));
	else if (candidate->banned)
		return; /* it was never tried */
	else if (candidate->upkeep >= saving)
		give_verdict(
			statement, VERDICT_WRITES_COST_MORE,
			psprintf("%s would save the work of about %s pages, and cost the table's writes %s",
					 index, format_count(rounded(saving)),
					 format_count(rounded(candidate->upkeep))));
	else if (candidate->chosen_freely && !candidate->chosen)
		give_verdict(statement, VERDICT_OVER_BUDGET,
					 psprintf("%s would help, but does not fit max_indexes and max_size", index));
	else if (service->arm == WHOLE_SCAN)
		give_verdict(
			statement, VERDICT_NO_GAIN,
			psprintf("%s would help its scan, but that is a small part of the statement", index));
}

static void
rule_on_candidates(StatementInfo *statement, const Table *table, int d)
{
	for (const Candidate *candidate = table->candidates;
		 candidate < table->candidates + table->ncandidates; candidate++)
		for (int arm = WHOLE_SCAN; arm < table->demands[d].narms; arm++)
		{
			const Service *service = candidate_service(candidate, d, arm);

			if (service != NULL)
				rule_on_candidate(statement, table, candidate, service);
		}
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
rule_on_key(StatementInfo *statement, const Table *table, const Key *key)
{
	if (key->stats->fails)
		give_verdict(statement, VERDICT_NOT_SEARCHABLE,
					 psprintf("no index can be built on %s: %s", deparse_keys(key, 1, false),
							  profile_find_key(table->profile, key)->failure));
	else if (key->stats->too_wide)
		give_verdict(statement, VERDICT_VALUES_TOO_WIDE,
					 psprintf("some values of %s are too wide for a B-tree entry",
							  deparse_keys(key, 1, false)));
}

static void
rule_on_quals(const Advising *advising, StatementInfo *statement, const Table *table,
			  const Demand *demand)
{
	const TableScan *scan = &demand->scan;

	for (const Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
	{
		/* A qual that keeps most rows is not what the scan's waste comes from. */
		if (2 * qual->selectivity > 1)
			continue;

		const char *hazard = qual->obstacle == OBSTACLE_TRIGRAMS
								 ? trigram_hazard(table->profile, &qual->key)
								 : qual->hazard;

		if (hazard != NULL)
			give_verdict(statement, VERDICT_NOT_SEARCHABLE,
						 psprintf("no index can safely search %s: %s", deparse_qual(qual), hazard));
		else if (qual->obstacle == OBSTACLE_TRIGRAMS)
			give_verdict(
				statement, VERDICT_NEEDS_EXTENSION,
				psprintf(
					"a trigram index could search %s: run CREATE EXTENSION pg_trgm, and ask again",
					deparse_qual(qual)));
		else if (!qual_searchable(qual))
			give_verdict(statement, VERDICT_NOT_SEARCHABLE,
						 psprintf("no index can search %s: %s", deparse_qual(qual),
								  obstacle_text(qual->obstacle)));
		else
			rule_on_key(statement, table, &qual->key);
	}
	for (int k = 0; k < scan->norder; k++)
		rule_on_key(statement, table, &scan->order[k]);
	if (scan->limited && scan->norder == 0 &&
		(double) scan->counts.rows_passed > MIN_GAIN * (double) scan->counts.rows_wanted)
		give_verdict(statement, VERDICT_NO_GAIN,
					 psprintf("it sorts %s by an expression for which no index is advised; for a "
							  "distance, try a nearest-neighbour index with idx_advice_prove()",
							  quote_name(table->schema, table->name)));
	give_verdict(statement, VERDICT_NO_GAIN,
				 psprintf("no index would halve the work of its scan of %s, which %s %s of %s rows",
						  quote_name(table->schema, table->name),
						  advising->estimated ? "the planner expects to keep" : "kept",
						  format_count((double) scan->counts.rows_kept),
						  format_count((double) scan->counts.rows_read)));
}

/* For the statements that no advice serves. */
void
give_verdicts(Advising *advising)
{
	for (StatementInfo *statement = advising->statements;
		 statement < advising->statements + advising->nstatements; statement++)
		for (int p = 0; p < statement->nplaced && statement->verdict > VERDICT_PLANNER_REFUSES; p++)
		{
			const Placed *placed = &statement->placed[p];
			const Demand *demand = &placed->table->demands[placed->demand];

			if (demand->built != NULL || demand->ignored != NULL)
				rule_on_existing(statement, placed->table, demand);
			else
			{
				rule_on_candidates(statement, placed->table, placed->demand);
				rule_on_quals(advising, statement, placed->table, demand);
			}
		}
}
