/* The advising pipeline, for recorded evidence or for one statement that is not run. */
#include "advise/advise.h"

#include <math.h>

#include "catalog/namespace.h"
#include "miscadmin.h"
#include "parser/parser.h"

#include "advise/ask_planner.h"
#include "advise/gather.h"
#include "advise/summary.h"
#include "advise/verdicts.h"
#include "describe/user_sql.h"
#include "guard/guard.h"
#include "hypothetical/replan.h"
#include "ingest/counts.h"
#include "search/settle.h"
#include "store/evidence.h"

/* Gives verdicts only to the statements that it serves: give_verdicts does the rest. */
Advising *
advise(const Evidence *evidence, Limits limits, bool estimated)
{
	Advising *advising = palloc0(sizeof(Advising));

	advising->limits = limits;
	advising->estimated = estimated;
	advising->profiles = profiles_create();
	gather_demands(advising, evidence);
	advising->over_budget =
		!settle_choice(advising->tables, advising->ntables, limits, &server_planner);
	summarize(advising);
	return advising;
}

/*
 * Some Advice has left the list, since it is needless.  If the limits left any index out, this
 * spends the budget again, makes all the advice anew and returns true.
 */
bool
advise_without(Advising *advising, const List *needless)
{
	if (needless == NIL || !advising->over_budget)
		return false;
	foreach_ptr (Advice, advice, needless)
		forgo_candidate(advice->candidate);
	foreach_ptr (Advice, advice, advising->advice)
	{
		/* This verdict stays only if the index loses its place. */
		foreach_ptr (StatementInfo, info, advice->statements)
		{
			info->verdict = VERDICTS;
			give_budget_verdict(info, advice->candidate);
		}
		advice->candidate->advice = NULL;
	}
	advising->advice = NIL;
	settle_within(advising->tables, advising->ntables, advising->limits, &server_planner);
	summarize(advising);
	return true;
}

typedef struct Estimating
{
	Statement *asked;
	Evidence evidence;
} Estimating;

/*
 * Planned without indexes, a statement shows all its conditions and sorts.  The
 * existing indexes then count as built since, and are predicted like any other.
 */
static void
estimate_query(void *argument)
{
	static const char *const switched_off[] = {"enable_indexscan", "enable_indexonlyscan",
											   "enable_bitmapscan", "jit"};
	Estimating *estimating = argument;
	const char *text = estimating->asked->query;

	for (size_t i = 0; i < lengthof(switched_off); i++)
		guard_set(switched_off[i], "off");
	guard_set("enable_seqscan", "on");
	guard_set("max_parallel_workers_per_gather", "0");
	foreach_node (Query, each,
				  example_analyze(estimating->asked, estimating->asked->example).queries)
	{
		if (each->commandType == CMD_UTILITY)
			continue;

		QueryDesc *query =
			start_for_explain(hypo_plan(each, text, 0, NULL, NIL, NIL).stmt, text, NULL);
		Probe *scans = counts_prepare(query);
		Statement *statement =
			counts_describe(query, scans, counts_fill(query, NULL, (CallTotals){-1, -1}));

		ExecutorEnd(query);
		FreeQueryDesc(query);
		if (statement == NULL || statement->at_risk)
			continue;
		statement->query = text;
		statement->example = estimating->asked->example;
		statement->pages = 0; /* the other scans may read far fewer, once they can use indexes */
		for (int s = 0; s < statement->nscans; s++)
		{
			statement->pages += statement->scans[s].counts.pages;
			statement->scans[s].indexes = (Strings){0};

			/* How many rows lie beyond a limit is for the statistics to say. */
			if (statement->scans[s].limited)
				statement->scans[s].counts.finished = 0;
		}
		APPEND(estimating->evidence.statements, estimating->evidence.nstatements) =
			(Record){.database = evidence_database(), .calls = 1, .statement = statement};
		family_pool(&estimating->evidence.statements[estimating->evidence.nstatements - 1]);
	}
}

Advising *
advise_query(const char *query)
{
	Example *example = palloc0(sizeof(Example));
	Statement asked = {.query = parse_user_query(query), .example = example};
	Estimating estimating = {.asked = &asked};

	APPEND(example->settings, example->nsettings) =
		(Setting){"search_path", pstrdup(namespace_search_path)};
	if (!standard_conforming_strings)
		APPEND(example->settings, example->nsettings) =
			(Setting){"standard_conforming_strings", "off"};

	ErrorData *error = guard_try_and_undo(estimate_query, &estimating);

	if (error != NULL)
	{
		/* Its position is in the argument, not in the caller's own statement. */
		error->internalpos = error->cursorpos;
		error->internalquery = error->cursorpos > 0 ? (char *) asked.query : NULL;
		error->cursorpos = 0;
		ReThrowError(error);
	}
	return advise(&estimating.evidence, (Limits){INT_MAX, INFINITY}, true);
}
