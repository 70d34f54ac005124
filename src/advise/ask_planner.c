/*
 * Answers the search's questions by planning statements with hypothetical indexes.
 *
 * The planner is asked only which plan it would run.  That plan is priced with
 * measured row counts, and calibration.c fits the price to the evidence.
 */
#include "advise/ask_planner.h"

#include "storage/lmgr.h"

#include "advise/calibration.h"
#include "advise/gather.h"
#include "advise/unbuildable.h"
#include "base/scratch.h"
#include "describe/deparse.h"
#include "describe/user_sql.h"
#include "guard/guard.h"
#include "hypothetical/page_cost.h"
#include "search/services.h"

/* As the table's owner, who would build it: the DDL has only code that they trust. */
static void
make_hypo_index(void *argument)
{
	Candidate *candidate = argument;
	const Table *table = candidate->table;
	const TableProfile *profile = table->profile;
	IndexDef named = candidate->index;
	Scratch scratch = scratch_begin();

	guard_become_owner(profile->owner);
	LockRelationOid(profile->relid, AccessShareLock);
	named.name = "hypothetical";

	const char *ddl = deparse_index(&named, table->schema, table->name, false);
	IndexParts parts = analyze_user_index(profile->relid, parse_user_index(ddl), ddl);

	scratch_leave(scratch);
	candidate->hypo = hypo_index_make(profile, &parts, &candidate->index);
	scratch_end(scratch);
}

/* NULL, and the candidate is excluded, if the server does not take its DDL. */
static HypoIndex *
hypo_index_of(Candidate *candidate)
{
	if (candidate->hypo == NULL && candidate->refusal == NULL)
		candidate->refusal = guard_try_and_undo(make_hypo_index, candidate);
	if (candidate->refusal != NULL)
		candidate->excluded = EXCLUDED_UNBUILDABLE;
	return candidate->hypo;
}

static bool
can_build(Candidate *candidate)
{
	profiles_trim(candidate->table->profile->profiles);
	if (!candidate->inspected && rule_out_unbuildable(candidate->table->profile, &candidate->index))
	{
		table_prepare(candidate->table);
		return false;
	}
	candidate->inspected = true;
	return hypo_index_of(candidate) != NULL;
}

static Replan
request_for(const StatementInfo *info, const Planned *planned)
{
	Replan request = {.statement = info->record->statement,
					  .hidden = info->advising->unshared,
					  .profiles = info->advising->profiles};

	for (int u = 0; u < planned->nuses; u++)
		if (planned->uses[u].candidate->hypo != NULL)
			request.indexes = lappend(request.indexes, planned->uses[u].candidate->hypo);
	return request;
}

/* Only the tables that have candidates matter. */
static void
note_joined_tables(StatementInfo *info, const List *tables)
{
	const Advising *advising = info->advising;

	info->joins_known = true;
	foreach_ptr (const NamedTable, named, list_length(tables) > 1 ? tables : NIL)
	{
		JoinedTable joined = {advised_table(advising, family_root(named->relid))};

		if (joined.table == NULL)
			continue;
		for (int c = 0; c < named->columns.count; c++)
			strings_add(&joined.columns, pstrdup(named->columns.items[c]));
		APPEND(info->joined, info->njoined) = joined;
	}
}

/* A custom plan can prove a predicate from the values of parameters; the next plan may not. */
static void
check_predicates(const StatementInfo *info, Planned *planned)
{
	const Statement *statement = info->record->statement;

	for (CandidateUse *use = planned->uses; use < planned->uses + planned->nuses; use++)
	{
		HypoIndex *hypo = use->candidate->hypo;

		use->provable =
			!use->used || use->candidate->index.npredicate == 0 ||
			statement->example->nparameters == 0 || statement->example->generic ||
			replan(&(Replan){
				.statement = statement, .indexes = list_make1(hypo), .generic = true}) != NULL ||
			hypo->provable;
	}
}

/* Returns NULL, or why the statement could not be planned.  A page_cost of 0 is its own. */
static const char *
plan_and_price(StatementInfo *info, Planned *planned, double page_cost, bool avoids_sort)
{
	for (int u = 0; u < planned->nuses; u++)
		hypo_index_of(planned->uses[u].candidate);

	Replan request = request_for(info, planned);

	request.random_page_cost = page_cost;
	request.avoids_sort = avoids_sort;
	request.wants_tables = !info->joins_known;

	const char *failure = replan(&request);

	if (failure != NULL)
		return failure;
	if (request.wants_tables)
		note_joined_tables(info, request.tables);
	if (page_cost == 0)
		info->page_cost_ratio = request.page_costs.random / request.page_costs.sequential;
	for (CandidateUse *use = planned->uses; use < planned->uses + planned->nuses; use++)
	{
		use->used = use->candidate->hypo != NULL && use->candidate->hypo->used;
		use->table_scanned = use->candidate->hypo != NULL && use->candidate->hypo->table_scanned;
	}
	planned->cost = request.cost;
	calibrate_price(info, &request, planned);
	check_predicates(info, planned);
	list_free_deep(request.price.scans);
	list_free_deep(request.tables);
	list_free(request.indexes);
	return NULL;
}

static bool
plan(StatementInfo *info, Planned *planned)
{
	const char *failure = plan_and_price(info, planned, 0, false);

	/* A later plan that fails, say for a lock, leaves the first one's answers standing. */
	if (failure != NULL && planned == info->plan)
		info->unplanned = failure;
	return failure == NULL;
}

static bool
plan_at_lower_cost(StatementInfo *info, Planned *planned)
{
	return LOWEST_PAGE_COST < info->page_cost_ratio &&
		   plan_and_price(info, planned, LOWEST_PAGE_COST * page_costs().sequential, false) == NULL;
}

static bool
plan_without_sort(StatementInfo *info, Planned *planned)
{
	return plan_and_price(info, planned, 0, true) == NULL;
}

const Planner server_planner = {can_build, plan, plan_at_lower_cost, plan_without_sort};
