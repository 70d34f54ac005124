/*
 * Asks the planner whether it would use the chosen indexes, and chooses again
 * with its answers, until the two agree.
 *
 * The planner is asked only that, and how.  What the use would be worth is
 * still predicted from the measurements.
 */
#include "advise/check.h"

#include <math.h>

#include "storage/lmgr.h"

#include "advise/advise.h"
#include "advise/unbuildable.h"
#include "describe/deparse.h"
#include "describe/user_sql.h"
#include "guard/guard.h"
#include "hypothetical/page_cost.h"
#include "search/choose.h"
#include "search/outcome.h"
#include "search/predict.h"
#include "search/services.h"

/* Each answer of the planner can lead to a new choice.  After so many on one table, only to fewer
 * indexes.
 */
#define MAX_ROUNDS 12

/* A smaller change in a prediction is not worth choosing again for. */
#define NOTABLE_CHANGE 1.1

/* An index that no plan confirms must promise this much, so that the planner surely agrees. */
#define UNCHECKED_GAIN 4.0

/* Advice that needs a setting changed must promise this much. */
#define SETTING_GAIN 10.0

/* An index that is ready is preferred to it, unless this much worse. */
#define SETTING_HANDICAP 3.0

/* A statement that would do this much more work is clearly slower. */
#define CLEARLY_SLOWER 1.5

/* A key's values all get one plan if the commonest has at most this many times the average rows. */
#define EVEN_SPREAD 3.0

typedef struct CandidateOn
{
	const Table *table;
	Candidate *candidate;
} CandidateOn;

/* As the table's owner: the DDL has only code that they trust. */
static void
make_hypo_index(void *argument)
{
	const CandidateOn *request = argument;
	const TableProfile *profile = request->table->profile;
	IndexDef named = request->candidate->index;

	guard_become(profile->owner);
	guard_limit_lock_waits();
	guard_fix_deparsing();
	LockRelationOid(profile->relid, AccessShareLock);
	named.name = "imagined";

	const char *ddl = deparse_index(&named, request->table->schema, request->table->name, false);
	IndexParts parts = analyze_user_index(profile->relid, parse_user_index(ddl), ddl);

	request->candidate->hypo = hypo_index_make(profile, &parts, &request->candidate->index);
}

/* NULL, and the candidate is banned, if the server does not accept its DDL. */
static HypoIndex *
candidate_hypo_index(const Table *table, Candidate *candidate)
{
	CandidateOn request = {table, candidate};

	if (candidate->hypo == NULL && !candidate->banned)
	{
		candidate->refusal = guard_try_and_undo(make_hypo_index, &request);
		candidate->banned = candidate->refusal != NULL;
	}
	return candidate->hypo;
}

/* Returns whether the choice stands. */
static bool
check_buildable(Table *table)
{
	for (Candidate *candidate = table->candidates;
		 candidate < table->candidates + table->ncandidates; candidate++)
	{
		if (!candidate->chosen)
			continue;
		if (rule_out_unbuildable(table->profile, &candidate->index))
		{
			table_prepare(table);
			return false;
		}
		if (candidate_hypo_index(table, candidate) == NULL)
			return table->settled = false;
	}
	return true;
}

/* The chosen candidates that could touch the statement. */
static List *
candidates_for(const StatementInfo *statement)
{
	List *candidates = NIL;

	for (const Placed *placed = statement->placed; placed < statement->placed + statement->nplaced;
		 placed++)
		for (int c = 0; c < placed->table->ncandidates; c++)
		{
			Candidate *candidate = &placed->table->candidates[c];

			if (candidate->chosen && candidate->hypo != NULL &&
				index_serves(&candidate->index, &placed->table->demands[placed->demand].scan))
				candidates = list_append_unique_ptr(candidates, candidate);
		}
	return candidates;
}

static List *
hypo_indexes_of(const List *candidates)
{
	List *indexes = NIL;
	ListCell *cell;

	foreach (cell, candidates)
		indexes = lappend(indexes, ((Candidate *) lfirst(cell))->hypo);
	return indexes;
}

/* What one plan of a statement said of each candidate. */
typedef struct Trial
{
	StatementInfo *statement;
	List *candidates;
	Modes *used;
	List *scanned; /* the HypoIndex whose tables the plan reads */
	Replan request;
	bool changed;
} Trial;

static void
revise(Trial *trial, Service *service, double work)
{
	trial->changed |= work > NOTABLE_CHANGE * service->work;
	service->work = Max(service->work, work);
}

static bool
is_on(const Candidate *candidate, const Table *table)
{
	return candidate >= table->candidates && candidate < table->candidates + table->ncandidates;
}

/* The least work of the demand with the indexes that the plan uses, as it uses them. */
static double
work_as_planned(const Trial *trial, const Placed *placed, int arm, Candidate **by)
{
	double least = INFINITY;
	ListCell *cell;

	foreach (cell, trial->candidates)
	{
		Candidate *candidate = lfirst(cell);
		Modes used = trial->used[foreach_current_index(cell)];
		double work = used != 0 && is_on(candidate, placed->table)
						  ? prediction_work(predict(&placed->table->demands[placed->demand],
													&candidate->index, arm, used))
						  : INFINITY;

		if (work < least)
		{
			least = work;
			*by = candidate;
		}
	}
	return least;
}

static bool
is_worth_a_setting(const Demand *demand, double work)
{
	return demand->measured + demand_fixed_work(demand) >=
		   SETTING_GAIN * (work + demand_fixed_work(demand));
}

static void
rule_on_unused(Trial *trial, const Placed *placed, Candidate *candidate, Service *service)
{
	const Demand *demand = &placed->table->demands[placed->demand];
	double lowest = LOWEST_PAGE_COST * trial->request.seq_page_cost;
	Candidate *rival;
	double rivals_work = work_as_planned(trial, placed, service->arm, &rival);

	/* It may yet be wanted, should the index that the planner prefers be dropped. */
	if (MIN_GAIN * rivals_work <= demand->measured)
	{
		trial->changed = true;
		service->work = Max(service->work, nextafter(rivals_work, INFINITY));
		return;
	}
	if (service->needs_setting)
		return;
	if (service->arm == WHOLE_SCAN && lowest < trial->request.random_page_cost &&
		is_worth_a_setting(demand, service->work) &&
		planner_picks(trial->request.statement, list_make1(candidate->hypo), lowest) &&
		is_worth_a_setting(demand, prediction_work(predict(demand, &candidate->index, WHOLE_SCAN,
														   candidate->hypo->used))))
	{
		service->needs_setting = true;
		revise(trial, service, SETTING_HANDICAP * service->work);
	}
	else
		revise(trial, service, INFINITY);
}

/* A custom plan can prove a predicate from the values of parameters; the next plan may not. */
static bool
is_provable_generically(const Trial *trial, const Candidate *candidate)
{
	const Example *example = trial->request.statement->example;
	Replan request = {.statement = trial->request.statement,
					  .indexes = list_make1(candidate->hypo),
					  .generic = true};

	return candidate->index.npredicate == 0 || example->nparameters == 0 || example->generic ||
		   replan(&request) != NULL || candidate->hypo->provable;
}

/* Then the example's plan shows how the planner uses an index for some values, not for all. */
static bool
plan_may_vary(const TableScan *scan)
{
	for (const Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
		if (qual->varied && (qual->kind != QUAL_EQUAL || !qual_searchable(qual) ||
							 qual->key.stats->top_share * qual->key.stats->distinct > EVEN_SPREAD))
			return true;
	return false;
}

/* Other values can get another kind of scan, and one in order if the statement allows that. */
static Modes
modes_for_any_value(const Trial *trial, const TableScan *scan, const Candidate *candidate,
					Modes used)
{
	Replan request = {.statement = trial->request.statement,
					  .indexes = list_make1(candidate->hypo),
					  .unsorted = true};

	if (!plan_may_vary(scan))
		return used;
	if (scan->norder > 0 && !(used & MODE_ORDERED) && replan(&request) == NULL)
		used |= candidate->hypo->used & MODE_ORDERED;
	return used | MODE_INDEX | MODE_INDEX_ONLY | MODE_BITMAP;
}

static void
rule_on_service(Trial *trial, const Placed *placed, Candidate *candidate, Service *service)
{
	const Demand *demand = &placed->table->demands[placed->demand];
	Modes used = 0;
	ListCell *cell;

	if (trial->statement->unplanned != NULL || !list_member_ptr(trial->scanned, candidate->hypo))
	{
		if (UNCHECKED_GAIN * service->work > demand->measured)
			revise(trial, service, INFINITY);
		return;
	}
	foreach (cell, trial->candidates)
		if (lfirst(cell) == candidate)
			used = trial->used[foreach_current_index(cell)];
	if (used == 0)
	{
		rule_on_unused(trial, placed, candidate, service);
		return;
	}
	service->needs_setting = false;
	service->prediction = predict(demand, &candidate->index, service->arm,
								  modes_for_any_value(trial, &demand->scan, candidate, used));
	revise(trial, service,
		   helps_enough(demand, service->prediction) && is_provable_generically(trial, candidate)
			   ? prediction_work(service->prediction)
			   : INFINITY);
}

/* The planner can take an index that was meant for another statement, and be wrong to. */
static void
rule_on_harm(Trial *trial, const Placed *placed)
{
	const Demand *demand = &placed->table->demands[placed->demand];
	Candidate *culprit = NULL;
	double work = work_as_planned(trial, placed, WHOLE_SCAN, &culprit);

	if (culprit == NULL || culprit == table_serving(placed->table, placed->demand, WHOLE_SCAN) ||
		work + demand_fixed_work(demand) <
			CLEARLY_SLOWER * (demand->baseline + demand_fixed_work(demand)))
		return;

	/* The plan may use it for another of the statement's scans, or for one arm of an OR. */
	for (const Placed *other = trial->statement->placed;
		 other < trial->statement->placed + trial->statement->nplaced; other++)
		for (int arm = WHOLE_SCAN;
			 other->table == placed->table && arm < other->table->demands[other->demand].narms;
			 arm++)
			if ((other != placed || arm != WHOLE_SCAN) &&
				candidate_service(culprit, other->demand, arm) != NULL)
				return;
	culprit->banned = trial->changed = true;
	culprit->harms = trial->statement->record->statement->statement_id;
}

/* Taking away indexes that a plan did not use leaves it the best plan. */
static bool
plan_holds(const Trial *trial, const List *candidates)
{
	ListCell *cell;

	foreach (cell, trial->candidates)
		if (trial->used[foreach_current_index(cell)] != 0 &&
			!list_member_ptr(candidates, lfirst(cell)))
			return false;
	return list_difference_ptr(candidates, trial->candidates) == NIL;
}

static Trial *
plan_with(StatementInfo *statement, List *candidates)
{
	Trial *trial = palloc0(sizeof(Trial));
	ListCell *cell;

	trial->statement = statement;
	trial->candidates = candidates;
	trial->used = palloc0(sizeof(Modes) * list_length(candidates));
	trial->request =
		(Replan){.statement = statement->record->statement, .indexes = hypo_indexes_of(candidates)};
	if (statement->unplanned == NULL)
		statement->unplanned = replan(&trial->request);
	foreach (cell, statement->unplanned == NULL ? trial->request.indexes : NIL)
	{
		trial->used[foreach_current_index(cell)] = ((HypoIndex *) lfirst(cell))->used;
		if (((HypoIndex *) lfirst(cell))->table_scanned)
			trial->scanned = lappend(trial->scanned, lfirst(cell));
	}
	return trial;
}

/* Returns whether the choice stands. */
static bool
check_statement(StatementInfo *statement)
{
	List *candidates = candidates_for(statement);

	if (candidates == NIL)
		return true;
	if (statement->trial == NULL || !plan_holds(statement->trial, candidates))
		statement->trial = plan_with(statement, candidates);

	Trial trial = *statement->trial;

	for (const Placed *placed = statement->placed; placed < statement->placed + statement->nplaced;
		 placed++)
	{
		for (int arm = WHOLE_SCAN; arm < placed->table->demands[placed->demand].narms; arm++)
		{
			Candidate *serving = table_serving(placed->table, placed->demand, arm);

			if (serving != NULL)
				rule_on_service(&trial, placed, serving,
								candidate_service(serving, placed->demand, arm));
		}
		rule_on_harm(&trial, placed);
		placed->table->settled &= !trial.changed;
	}
	return !trial.changed;
}

static bool
touches_any(const StatementInfo *statement, const Table *tables, const bool *marked)
{
	for (int p = 0; p < statement->nplaced; p++)
		if (marked[statement->placed[p].table - tables])
			return true;
	return false;
}

/* After the planner has changed a table's services.  False once that can change nothing more. */
static bool
may_choose_again(Table *table, int *rounds)
{
	bool banned_any = false;

	if (++*rounds < MAX_ROUNDS)
		return true;
	for (Candidate *candidate = table->candidates;
		 candidate < table->candidates + table->ncandidates; candidate++)
		if (!candidate->chosen && !candidate->banned)
			candidate->banned = banned_any = true;
	return banned_any;
}

/* Afterwards, a candidate is advice if it is chosen and serves some demand. */
void
choose_and_check(Advising *advising)
{
	Table *tables = advising->tables;
	bool limited = advising->limits.indexes < INT_MAX || !isinf(advising->limits.bytes);
	bool *unchecked = palloc0(sizeof(bool) * advising->ntables);
	int *rounds = palloc0(sizeof(int) * advising->ntables);

	for (bool again = true; again;)
	{
		bool stands = true;

		for (int t = 0; t < advising->ntables; t++)
			unchecked[t] |= limited || !tables[t].settled;
		choose_indexes(tables, advising->ntables, advising->limits);
		for (int t = 0; t < advising->ntables; t++)
			stands &= !unchecked[t] || check_buildable(&tables[t]);
		if (!stands)
			continue; /* each time with a key or a candidate fewer */
		for (int c = 0; c < advising->nstatements; c++)
			if (touches_any(&advising->statements[c], tables, unchecked))
				stands &= check_statement(&advising->statements[c]);
		if (stands)
			return;
		memset(unchecked, 0, sizeof(bool) * advising->ntables);
		again = false;
		for (int t = 0; t < advising->ntables; t++)
			again |= !tables[t].settled && may_choose_again(&tables[t], &rounds[t]);
	}
	choose_indexes(tables, advising->ntables, advising->limits); /* with the last answers */
}
