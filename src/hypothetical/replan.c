/*
 * Plans a recorded statement again, with hypothetical indexes.
 *
 * That is done as the role that ran it, under its settings, in a read-only
 * subtransaction that is rolled back.
 */
#include "hypothetical/replan.h"

#include "access/sysattr.h"
#include "access/xact.h"
#include "optimizer/optimizer.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "base/scratch.h"
#include "describe/keys.h"
#include "describe/user_sql.h"
#include "guard/guard.h"
#include "guard/trust.h"
#include "profile/imported.h"

typedef struct Planning
{
	Replan *request;
	const Example *example;
	Oid role;
	MemoryContext results;
} Planning;

static ParamListInfo
read_parameters(const Example *example, Oid *types)
{
	ParamListInfo list = makeParamList(example->nparameters);

	for (int i = 0; i < example->nparameters; i++)
	{
		const Parameter *parameter = &example->parameters[i];
		ParamExternData *data = &list->params[i];
		Oid input;
		Oid argument;

		*data = (ParamExternData){.isnull = true, .pflags = PARAM_FLAG_CONST};
		if (parameter->type != NULL)
			data->ptype =
				DatumGetObjectId(DirectFunctionCall1(regtypein, CStringGetDatum(parameter->type)));
		types[i] = data->ptype;
		if (parameter->type == NULL || parameter->value == NULL)
			continue;
		trust_check_type(data->ptype);
		getTypeInputInfo(data->ptype, &input, &argument);
		data->value = OidInputFunctionCall(input, (char *) parameter->value, argument, -1);
		data->isnull = false;
	}
	return list;
}

/* The caller has become the statement's role, and applied its example's settings. */
Analyzed
example_analyze(const Statement *statement, const Example *example)
{
	const char *text = example->query ? example->query : statement->query;
	List *parsed = pg_parse_query(text);
	Analyzed analyzed = {.nparameters = example->nparameters,
						 .types = palloc0(sizeof(Oid) * example->nparameters)};

	if (list_length(parsed) != 1 || !is_plannable(linitial_node(RawStmt, parsed)->stmt))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("its text is not one query"));
	if (example->nparameters > 0)
		analyzed.parameters = read_parameters(example, analyzed.types);
	trust_begin_parsing();
	if (example->nparameters > 0)
		analyzed.queries = pg_analyze_and_rewrite_fixedparams(
			linitial(parsed), text, analyzed.types, analyzed.nparameters, NULL);
	else
		analyzed.queries = pg_analyze_and_rewrite_varparams(linitial(parsed), text, &analyzed.types,
															&analyzed.nparameters, NULL);
	trust_end_parsing();
	return analyzed;
}

static void
keep_named_tables(Replan *request, const PlannedStmt *plan)
{
	foreach_ptr (RangeTblEntry, entry, plan->rtable)
	{
		const RTEPermissionInfo *permissions = plan_permissions(plan, entry);

		if (entry->rtekind != RTE_RELATION || permissions == NULL ||
			permissions->requiredPerms == 0)
			continue;

		NamedTable *table = palloc0(sizeof(NamedTable));

		table->relid = whole_of(entry->relid);
		for (int n = -1; (n = bms_next_member(permissions->selectedCols, n)) >= 0;)
			if (n + FirstLowInvalidHeapAttributeNumber > 0)
				strings_add(&table->columns,
							column_name(entry->relid,
										(AttrNumber) (n + FirstLowInvalidHeapAttributeNumber)));
		request->tables = lappend(request->tables, table);
	}
}

static void
keep_price(PlanPrice *kept, const PlanPrice *price)
{
	foreach_ptr (const ScanPrice, made, price->scans)
	{
		ScanPrice *scan = memcpy(palloc(sizeof(ScanPrice)), made, sizeof(ScanPrice));

		scan->index_name = scan->index_name ? pstrdup(scan->index_name) : NULL;
		scan->hypo_indexes = list_copy(scan->hypo_indexes);
		kept->scans = lappend(kept->scans, scan);
	}
	kept->other_rows += price->other_rows;
	kept->workers += price->workers;
	kept->hides_work |= price->hides_work;
}

static void
plan_example(void *argument)
{
	Planning *planning = argument;
	Replan *request = planning->request;
	const Statement *statement = request->statement;
	const Example *example = planning->example;
	const char *text = example->query ? example->query : statement->query;
	ExplainState *explained = request->explain ? NewExplainState() : NULL;
	PlanPrice price = {0};
	List *plans = NIL;

	guard_become_role_of(statement, planning->role);
	imported_apply_settings();
	guard_apply_settings(example);
	guard_limit_lock_waits();
	XactReadOnly = true; /* until the subtransaction ends */
	if (request->random_page_cost > 0)
		guard_set("random_page_cost", psprintf("%g", request->random_page_cost));
	if (request->avoids_sort)
		guard_set("enable_sort", "off");
	request->page_costs = page_costs();

	Analyzed analyzed = example_analyze(statement, example);
	bool generic = request->generic || example->generic;

	foreach_node (Query, query, analyzed.queries)
	{
		if (query->commandType == CMD_UTILITY)
			continue; /* a rule's NOTIFY */

		HypoPlan plan = hypo_plan(
			query, text, example->rows_fetched > 0 ? CURSOR_OPT_FAST_PLAN : CURSOR_OPT_PARALLEL_OK,
			generic ? NULL : analyzed.parameters, request->indexes, request->hidden);
		PriceContext context = {&plan, statement, analyzed.parameters, request->profiles};

		plan_check_permissions(plan.stmt);
		request->cost += plan.stmt->planTree->total_cost;
		if (explained != NULL)
			hypo_explain(&plan, text, analyzed.parameters, explained);
		if (request->profiles != NULL)
			price_plan(&context, (double) example->rows_fetched, &price);
		plans = lappend(plans, plan.stmt);
	}

	MemoryContextSwitchTo(planning->results);
	request->plan = explained ? pstrdup(explained->str->data) : NULL;
	keep_price(&request->price, &price);
	foreach_ptr (const PlannedStmt, stmt, request->wants_tables && request->runs == 0 ? plans : NIL)
		keep_named_tables(request, stmt);
	request->runs++;
}

/* Returns NULL, or why the example could not be planned. */
static const char *
try_example(Replan *request, const Example *example, Oid role)
{
	Planning planning = {request, example, role, CurrentMemoryContext};
	const char *failure = NULL;
	Scratch scratch = scratch_begin();
	ErrorData *error = guard_try_and_undo(plan_example, &planning);

	scratch_leave(scratch);
	if (error != NULL && request->statement->parent != NULL &&
		error->sqlerrcode == ERRCODE_UNDEFINED_COLUMN)
		failure = psprintf("%s (it may be a variable of the function that ran the statement)",
						   error->message);
	else if (error != NULL)
		failure = ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_INSUFFICIENT_RESOURCES
					  ? guard_error_text(error)
					  : pstrdup(error->message);
	scratch_end(scratch);
	return failure;
}

/* Returns NULL, or why the statement could not be planned. */
const char *
replan(Replan *request)
{
	const Statement *statement = request->statement;
	const char *failure = NULL;
	Oid role = guard_role_of(statement, &failure);

	if (failure != NULL)
		return failure;
	if (statement->example == NULL)
		return "no example of it was kept";
	foreach_ptr (HypoIndex, hypo, request->indexes)
		hypo->used = hypo->provable = hypo->table_scanned = false;
	Assert(request->runs == 0);
	if (request->profiles != NULL)
		profiles_trim(request->profiles);
	failure = try_example(request, statement->example, role);

	/* One of the others can fail by its values alone, and then the rest stand for it. */
	for (int e = 0; e < statement->nother_examples && failure == NULL && request->profiles != NULL;
		 e++)
		try_example(request, &statement->other_examples[e], role);
	return failure;
}
