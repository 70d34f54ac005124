/* As the role that ran it, under its settings, in a subtransaction that is rolled back. */
#include "hypothetical/replan.h"

#include "access/xact.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "describe/user_sql.h"
#include "guard/guard.h"
#include "guard/trust.h"

typedef struct Planning
{
	Replan *request;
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
example_analyze(const Statement *statement)
{
	const Example *example = statement->example;
	const char *text = example->query != NULL ? example->query : statement->query;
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
plan_example(void *argument)
{
	Planning *planning = argument;
	Replan *request = planning->request;
	const Statement *statement = request->statement;
	ExplainState *explained = request->explain ? NewExplainState() : NULL;
	ListCell *cell;

	guard_become_role_of(statement, planning->role);
	guard_apply_settings(statement->example);
	guard_limit_lock_waits();
	XactReadOnly = true; /* until the subtransaction ends */
	if (request->random_page_cost > 0)
		guard_set("random_page_cost", psprintf("%g", request->random_page_cost));
	if (request->unsorted && enable_indexscan) /* with both off, the planner would pick either */
		guard_set("enable_sort", "off");
	request->random_page_cost = random_page_cost;
	request->seq_page_cost = seq_page_cost;

	Analyzed analyzed = example_analyze(statement);
	bool generic = request->generic || statement->example->generic;

	foreach (cell, analyzed.queries)
	{
		if (lfirst_node(Query, cell)->commandType == CMD_UTILITY)
			continue; /* a rule's NOTIFY */

		PlannedStmt *plan = hypo_plan(lfirst(cell), statement->query,
									  generic ? NULL : analyzed.parameters, request->indexes);

		plan_check_permissions(plan);
		request->cost += plan->planTree->total_cost;
		if (explained != NULL)
			hypo_explain(plan, statement->query, analyzed.parameters, request->indexes, explained);
	}
	if (explained != NULL)
		request->plan = MemoryContextStrdup(planning->results, explained->str->data);
}

/* Returns NULL, or why the statement could not be planned. */
const char *
replan(Replan *request)
{
	const char *failure = NULL;
	Planning planning = {request, guard_role_of(request->statement, &failure),
						 CurrentMemoryContext};
	ListCell *cell;

	if (failure != NULL)
		return failure;
	if (request->statement->example == NULL)
		return "no example of it was kept";
	foreach (cell, request->indexes)
	{
		((HypoIndex *) lfirst(cell))->used = 0;
		((HypoIndex *) lfirst(cell))->provable = false;
		((HypoIndex *) lfirst(cell))->table_scanned = false;
	}
	request->cost = 0;

	MemoryContext scratch =
		AllocSetContextCreate(planning.results, "pg_idxadvise plan", ALLOCSET_DEFAULT_SIZES);

	MemoryContextSwitchTo(scratch);

	ErrorData *error = guard_try_and_undo(plan_example, &planning);

	MemoryContextSwitchTo(planning.results);
	if (error != NULL && request->statement->parent != NULL &&
		error->sqlerrcode == ERRCODE_UNDEFINED_COLUMN)
		failure = psprintf("%s (it may be a variable of the function that ran the statement)",
						   error->message);
	else if (error != NULL)
		failure = ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_INSUFFICIENT_RESOURCES
					  ? guard_error_text(error)
					  : pstrdup(error->message);
	MemoryContextDelete(scratch);
	return failure;
}
