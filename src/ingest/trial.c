/*
 * Makes evidence of a statement that ran elsewhere.
 *
 * A host does not tell all that planning needs: the search_path, the values and the
 * session's settings may be missing.  So the statement is planned under one guess
 * after another, until a plan fits what was measured: the logged plan, or the blocks
 * and rows of an average call.
 *
 * Blocks and rows seldom tell one value from another, and an index that suits one may
 * go unused with the next.  So without a logged plan, a statement whose values we chose
 * is taken to have run with every choice that fits, and the advice must serve them all.
 *
 * Each trial is guarded work as the statement's role, which is never a superuser.
 * The plan is started as for EXPLAIN, and is not run.
 */
#include "ingest/trial.h"

#include <math.h>

#include "access/xact.h"
#include "catalog/namespace.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "describe/token_list.h"
#include "guard/guard.h"
#include "guard/trust.h"
#include "hypothetical/replan.h"
#include "ingest/paths.h"
#include "ingest/repair.h"
#include "ingest/values.h"
#include "ingest/writes.h"
#include "observe/measuring.h"
#include "profile/imported.h"
#include "sqltext/statement_text.h"
#include "store/fields.h"

/*
 * A misfit is the logarithm of the factor by which a trial misses what was measured.
 * Up to GOOD_FIT no other is tried.  A later trial rests on more guesses, and must
 * be better by CLEARLY_BETTER.
 */
#define GOOD_FIT 0.2
#define CLEARLY_BETTER 0.1

/* A choice of values that fits worse than the best by no more than this may be the real one. */
#define PLAUSIBLE 0.7

/* The misfit of a plan that is not the logged one, if all of its scans are. */
#define OTHER_PLAN_MISFIT 1.0

/* A steered plan is the logged one by force, which says less of the guesses behind it. */
#define STEERED_MISFIT 0.3

/* Estimated pages within this factor of the measured ones agree with them. */
#define AGREEMENT 3.0

/* A plan that reads this many times the measured pages has scans that most calls were spared. */
#define OVERSHOOT 1.5

/* A stand-in for a setting that a policy reads.  It is a valid number, uuid and text. */
#define ANY_KEY "00000000000000000000000000000000"

/* Added to both sides of a comparison, so that a few pages or rows either way count for little. */
#define NOISE 10.0

typedef struct PlanTrial
{
	const Ingestion *ingestion;
	Oid role;
	const char *search_path;
	const char *repaired; /* the text, once it can be analyzed under that path */
	ValueChoice choice;
	bool steered;
	Voucher voucher;

	bool guessed;  /* the entry lacks some of its values */
	bool invented; /* and no logged plan makes up for them */
	double misfit;
	double pages;
	Origin origin;
	Statement *statement;
	Measure *measure;
	List *writes;
} PlanTrial;

static double
misfit_of(double estimated, double measured)
{
	return fabs(log((Max(estimated, 0) + NOISE) / (Max(measured, 0) + NOISE)));
}

/* Tables of one name in several schemas have the same plans, but not the same sizes. */
static double
misfit_to_log(const Overlay *overlay)
{
	double misfit =
		overlay->same_plan ? 0 : OTHER_PLAN_MISFIT + overlay->scans - overlay->scans_matched;

	foreach_ptr (const PlanState, node, overlay->nodes)
	{
		const PrintedNode *logged = list_nth(overlay->logged, foreach_current_index(node));

		if (logged != NULL && logged->plan_rows > 0 && is_table_scan(node))
			misfit += Min(misfit_of(node->plan->plan_rows, logged->plan_rows), 1) / 2 /
					  Max(overlay->scans, 1);
	}
	return misfit;
}

static void
count_plan(PlanTrial *trial, QueryDesc *query)
{
	const PrintedNode *logged = trial->ingestion->entry->plan;
	CallTotals measured = trial->ingestion->measured;
	Overlay overlay = is_measured(logged) ? overlay_match(query, logged) : (Overlay){0};
	Probe *scans = counts_prepare(query);

	if (trial->ingestion->entry->before != NULL)
		trial->measure = measure_describe(query);
	if (is_measured(logged))
	{
		trial->pages =
			Max(counts_fill(query, &overlay, measured), logged->blocks_hit + logged->blocks_read);
		trial->misfit = misfit_to_log(&overlay) + (trial->steered ? STEERED_MISFIT : 0);
		trial->origin = overlay.scans_matched == overlay.scans ? ORIGIN_LOGGED : ORIGIN_ESTIMATED;
	}
	else
	{
		const Plan *top = query->plannedstmt->planTree;

		trial->pages = counts_fill(query, NULL, measured);
		trial->origin = ORIGIN_ESTIMATED;
		if (measured.pages >= 0)
		{
			trial->misfit = misfit_of(trial->pages, measured.pages);
			if (trial->misfit <= log(AGREEMENT))
				trial->origin = ORIGIN_COUNTED;
			trial->misfit += misfit_of((IsA(top, ModifyTable) ? outerPlan(top) : top)->plan_rows,
									   measured.rows) /
							 2;
		}
	}
	trial->statement =
		counts_describe(query, scans, Max(trial->pages, trial->guessed ? measured.pages : 0));
}

static void
become_role(PlanTrial *trial, Example *example)
{
	APPEND(example->settings, example->nsettings) = (Setting){"search_path", trial->search_path};
	trial->voucher = (Voucher){GetUserId(), CurrentMemoryContext};
	guard_become(trial->role);
	current_trust.voucher = &trial->voucher;
	imported_apply_settings();
	guard_apply_settings(example);
	guard_limit_lock_waits();
	guard_set("jit", "off");
	XactReadOnly = true; /* until the subtransaction ends */
}

/* Sets the text to plan, and its parameters if the entry has their values. */
static void
choose_values(PlanTrial *trial, Example *example)
{
	const Ingestion *ingestion = trial->ingestion;
	const Strings *values = &ingestion->entry->parameters;

	if (trial->repaired == NULL)
		trial->repaired = repair_text(ingestion->typed, values->count > 0);
	example->query = trial->repaired;

	Analyzed analyzed = example_analyze(NULL, example);

	trial->guessed = analyzed.nparameters > values->count;
	if (trial->guessed)
		example->query = text_with_values(trial->repaired, ingestion->entry,
										  ingestion->measured.rows, trial->choice);
	else
		for (int p = 0; p < analyzed.nparameters; p++)
			APPEND(example->parameters, example->nparameters) =
				(Parameter){format_type_with_typemod(analyzed.types[p], -1), values->items[p]};
}

/* A value that we chose, or saw once in a plan, must not end up in the predicate of an index. */
static void
mark_values_as_varied(Statement *statement, const char *text)
{
	TokenList list = tokens_of(text);
	Strings literals = {0};

	for (const Token *token = list.items; token < list.items + list.count; token++)
		if (token->kind == TOKEN_STRING || token->kind == TOKEN_NUMBER)
			strings_add(&literals, token_value(token));
	for (TableScan *scan = statement->scans; scan < statement->scans + statement->nscans; scan++)
		for (Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
			qual->varied |= !qual_is_test(qual) && !strings_within(&qual->values, &literals);
}

/*
 * The planner evaluates current_setting() for its estimates, and fails without a value.
 * No host reports an application's own settings, and the plan keeps only the call.
 */
static bool
set_own_settings(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, set_own_settings, unused, 0);
	if (IsA(node, FuncExpr) && (((FuncExpr *) node)->funcid == F_CURRENT_SETTING_TEXT ||
								((FuncExpr *) node)->funcid == F_CURRENT_SETTING_TEXT_BOOL))
	{
		const Const *name = linitial(((FuncExpr *) node)->args);
		const char *setting =
			IsA(name, Const) && !name->constisnull ? TextDatumGetCString(name->constvalue) : "";

		if (strchr(setting, '.') != NULL)
			guard_set(setting, ANY_KEY);
	}
	return expression_tree_walker(node, set_own_settings, unused);
}

static void
run_trial(void *argument)
{
	PlanTrial *trial = argument;
	const PrintedNode *logged = trial->ingestion->entry->plan;
	Example *example = NEW_ARRAY(Example, 1);

	become_role(trial, example);
	choose_values(trial, example);
	if (trial->steered)
		steer_towards(logged);
	if (!is_measured(logged))
		guard_set("max_parallel_workers_per_gather", "0");

	Analyzed analyzed = example_analyze(NULL, example);

	trial->invented = trial->guessed && !is_measured(logged) &&
					  (trial->choice != VALUES_PRINTED || analyzed.nparameters > 0);
	set_own_settings((Node *) analyzed.queries, NULL);

	/* Starting the plan would prune by values that we lack.  The log shows which partitions ran. */
	if (is_measured(logged) && analyzed.nparameters > example->nparameters)
		guard_set("enable_partition_pruning", "off");
	foreach_ptr (Query, parsed, analyzed.queries)
	{
		trial->writes = list_concat(trial->writes, tables_written(parsed));
		if (!parsed->canSetTag)
			continue; /* a rule's further action */

		PlannedStmt *plan =
			hypo_plan(parsed, example->query, CURSOR_OPT_PARALLEL_OK, analyzed.parameters, NIL, NIL)
				.stmt;
		QueryDesc *query = start_for_explain(plan, example->query, analyzed.parameters);

		count_plan(trial, query);
		ExecutorEnd(query);
		FreeQueryDesc(query);
	}

	Statement *statement = trial->statement;

	if (statement == NULL)
		return;
	if (trial->guessed)
		mark_values_as_varied(statement, trial->ingestion->text);
	statement->origin = trial->invented ? ORIGIN_GUESSED : trial->origin;
	statement->code_run = trial->voucher.digests;
	statement->statement_id =
		statement_normalize(text_span(trial->ingestion->text), false).statement_id;
	if (statement->example == NULL)
		return;
	example->rows_removed = statement->example->rows_removed;
	statement->example = example;
	statement->query = trial->ingestion->text;
	if (strcmp(example->query, statement->query) == 0)
		example->query = NULL;
}

static bool
wastes(const PlanTrial *trial)
{
	return trial->statement != NULL && !trial->statement->at_risk;
}

/* Runs the trials under one search_path, and returns them.  Keeps the best so far in *best. */
static List *
try_path(Ingestion *ingestion, PlanTrial first, PlanTrial *best)
{
	bool has_log = is_measured(ingestion->entry->plan);
	List *trials = NIL;

	for (int n = 0; n < 2 * VALUE_CHOICES; n += has_log ? 1 : 2)
	{
		PlanTrial *trial = NEW_ARRAY(PlanTrial, 1);

		*trial = first;
		trial->choice = n / 2;
		trial->steered = n % 2 == 1;

		const ErrorData *error = guard_try_and_undo(run_trial, trial);

		/* A path that lacks the tables says less than one that has them. */
		if (error != NULL &&
			(ingestion->problem == NULL || error->sqlerrcode != ERRCODE_UNDEFINED_TABLE))
			ingestion->problem = error->message;
		if (error == NULL)
			trials = lappend(trials, trial);
		if (error == NULL && trial->misfit + CLEARLY_BETTER < best->misfit)
			*best = *trial;
		if (trial->repaired == NULL || (!trial->guessed && (trial->steered || !has_log)) ||
			(best->misfit <= GOOD_FIT && !(best->invented && wastes(best))))
			break;
		first.repaired = trial->repaired;
	}
	return trials;
}

/* Sums the statements of the trials that may be the real one, each as one call. */
static Record
sum_of_guesses(const List *trials, const PlanTrial *best, double measured_pages)
{
	Record *records = NULL;
	int count = 0;
	bool doubtful = measured_pages >= 0 && best->pages > OVERSHOOT * measured_pages + NOISE;

	foreach_ptr (const PlanTrial, trial, trials)
	{
		if (trial->misfit > best->misfit + PLAUSIBLE)
			continue;
		if (wastes(trial))
			APPEND(records, count) =
				(Record){foreach_current_index(trial), .calls = 1, .statement = trial->statement};
		else
			doubtful = true;
	}
	for (int i = 0; i < count; i++)
		records[i].statement->origin = doubtful ? ORIGIN_DOUBTFUL : ORIGIN_GUESSED;
	return evidence_merge(records, count).statements[0];
}

/* Fills in the second half of the Ingestion. */
void
ingest_statement(Ingestion *ingestion)
{
	Oid role = guard_role_of(&(Statement){.role = ingestion->role}, &ingestion->problem);
	double measured = ingestion->measured.pages;
	PlanTrial best = {.misfit = INFINITY};
	List *rivals = NIL; /* the trials under the best one's search_path */

	if (OidIsValid(role) && superuser_arg(role))
		ingestion->problem = psprintf(
			"role \"%s\" is a superuser, as whom no imported text is planned", ingestion->role);
	if (ingestion->problem != NULL)
		return;
	foreach_ptr (const char, path, paths_to_try(ingestion->text, ingestion->entry->search_path))
	{
		List *trials = try_path(ingestion, (PlanTrial){ingestion, role, path}, &best);

		if (best.search_path == path)
			rivals = trials;
		if (best.misfit <= GOOD_FIT)
			break;
	}
	if (isinf(best.misfit))
		return;
	ingestion->problem = NULL;
	ingestion->fits = best.misfit <= log(AGREEMENT);
	ingestion->pages = best.pages;
	ingestion->writes = best.writes;
	ingestion->measure = best.measure;
	ingestion->record = (Record){.calls = 1, .statement = best.statement};
	if (!wastes(&best))
		return;

	/*
	 * Waste that the counters contradict gets no index, though another's index must still not slow
	 * the statement.  With values of its own, one execution may well be far worse than the average.
	 */
	if (best.guessed && best.origin != ORIGIN_LOGGED && measured >= 0 &&
		best.pages + NOISE > AGREEMENT * (measured + NOISE))
	{
		best.statement->at_risk = true;
		ingestion->problem =
			psprintf("it read %.0f blocks a call, but the plans tried here would read %.0f",
					 measured, best.pages);
	}
	else if (best.invented)
		ingestion->record = sum_of_guesses(rivals, &best, measured);
}
