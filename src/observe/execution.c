/*
 * Gathers an execution from the executor's state.
 *
 * Nothing here reads a catalog or takes a lock: it also runs while an error is
 * on its way up, and in failed transactions.
 */
#include "observe/execution.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parser.h"
#include "tcop/tcopprot.h"
#include "utils/datum.h"
#include "utils/uuid.h"

#include "config/settings.h"
#include "observe/identity.h"
#include "observe/sampling.h"
#include "observe/variables.h"
#include "observe/waste.h"

/* Totals over an execution's probed scans, which show cheaply that none wasted enough. */
typedef struct ScanTotals
{
	double rows;
	double removed; /* by the scans, or perhaps by the nodes above them */
	double pages;
	double narrow_pages; /* of tables, where the plan needs a small part of each row */
	bool attractable;
} ScanTotals;

static ScanTotals
total_scans(const Probe *scans)
{
	ScanTotals totals = {0};

	for (const Probe *scan = scans; scan != NULL; scan = scan->next_scan)
	{
		double rows = scan_rows_read(scan);

		totals.attractable |= scan->attractable;
		totals.rows += rows;

		double removed = scan->dropped_above ? rows : rows - node_rows(scan->node);
		double pages = removed > 0 || scan->narrow ? scan_pages(scan, rows) : 0;

		totals.removed += removed;
		totals.pages += pages;
		if (scan->narrow)
			totals.narrow_pages += Min(IsA(scan->node, SeqScanState)
										   ? pages
										   : Max(pages - DESCENT_PAGES * node_loops(scan->node), 0),
									   rows);
	}
	return totals;
}

/* The bounds of what is_wasteful in shape.c can find, however the scans are grouped. */
static bool
may_have_wasted(const ScanTotals *totals)
{
	return totals->narrow_pages >= MANY_PAGES || totals->removed >= setting_min_rows ||
		   ROWS_PER_WASTED_PAGE * Min(totals->pages, totals->removed) >= setting_min_rows;
}

/* Somewhere in the statement, for when the plan does not say where that is; or 0. */
static int
position_in(Span source, const Execution *execution)
{
	for (int s = 0; s < execution->nscans; s++)
		for (int c = 0; c < execution->scans[s].nclauses; c++)
		{
			int location = exprLocation((Node *) execution->scans[s].clauses[c].expression);

			if (location > 0 && location < source.end - source.start)
				return location;
		}
	return 0;
}

/*
 * A set-returning SQL function whose caller stopped early is ended after the
 * call, when the row that held its arguments may have been freed.
 */
static bool
outlived_arguments(const Observation *observation)
{
	return observation->function_call != NULL && observation->function_call != error_context_stack;
}

/* Of the sorts that this process ran, in their last loop. */
static bool
add_spills(PlanState *node, int64 *kilobytes)
{
	TuplesortInstrumentation sort;

	if (IsA(node, SortState) && ((SortState *) node)->sort_Done &&
		((SortState *) node)->tuplesortstate != NULL)
	{
		tuplesort_get_stats(((SortState *) node)->tuplesortstate, &sort);
		*kilobytes += sort.spaceType == SORT_SPACE_TYPE_DISK ? sort.spaceUsed : 0;
	}
	return planstate_tree_walker(node, add_spills, kilobytes);
}

static bool
is_costly(const Observation *observation, ExecutionEnd end)
{
	return end == END_FINISHED && observation->pages >= COSTLY_PAGES;
}

/* The result points into the executor's state.  NULL if it has no scan that ran. */
static pg_noinline Execution *
gather(const Observation *observation, ExecutionEnd end, bool attractable, bool sampled, int calls)
{
	const QueryDesc *query = observation->query;
	Execution *execution = palloc(sizeof(Execution));

	*execution =
		(Execution){.role = observation->role,
					.backslashes = !standard_conforming_strings,
					.kept_values = setting_keep_values,
					.search_path = observation->search_path,
					.parent = observation->nested ? debug_query_string : NULL,
					.parent_role = GetOuterUserId(),
					.queryid = (int64) query->plannedstmt->queryId,
					.cancelled = end == END_CANCELLED,
					.nested = observation->nested,
					.attractable = attractable,
					.sampled = sampled,
					.calls = calls,
					.rows_fetched = observation->unfinished ? observation->rows_fetched : 0,
					.source = {text_span(query->sourceText ? query->sourceText : ""),
							   query->plannedstmt->stmt_location, query->plannedstmt->stmt_len},
					.microseconds = (int64) INSTR_TIME_GET_MICROSEC(observation->time),
					.pages = observation->pages,
					.plan = query->plannedstmt,
					.bound = query->params};
	if (execution->bound != NULL && outlived_arguments(observation))
	{
		execution->bound = NULL;
		execution->how.unknown_parameters = true;
	}
	if (is_costly(observation, end))
		add_spills(query->planstate, &execution->spilled_kb);
	waste_collect(execution, observation);
	if (execution->nscans == 0)
		return NULL;
	execution->source.position = position_in(execution->source.text, execution);
	return execution;
}

/* NULL if it cannot have wasted enough, and is not needed as a sample of a statement at risk. */
Execution *
execution_collect(const Observation *observation, ExecutionEnd end)
{
	if (observation->scans == NULL)
		return NULL;

	ScanTotals totals = total_scans(observation->scans);
	bool attractable = is_costly(observation, end) || (end != END_CANCELLED && totals.attractable);

	if (may_have_wasted(&totals))
		return gather(observation, end, attractable, false, 1);
	if (!attractable)
		return NULL;

	int calls = end == END_NOT_RUN ? 1 : sample_weight(observation, totals.rows);

	return calls > 0 ? gather(observation, end, true, true, calls) : NULL;
}

int64
execution_rows_removed(const Execution *execution)
{
	int64 removed = 0;

	for (int s = 0; s < execution->nscans; s++)
		removed += rows_removed(&execution->scans[s]);
	return removed;
}

/* Copies the values of those parameters that the statement uses. */
void
execution_take_parameters(Execution *execution)
{
	ParamListInfo bound = execution->bound;

	execution->bound = NULL;
	if (bound == NULL || bound->numParams <= 0)
		return;

	ParamListInfo copy = makeParamList(bound->numParams);

	for (int i = 0; i < bound->numParams; i++)
	{
		ParamExternData workspace;

		/* Speculatively: PL/pgSQL then answers for an unset variable without an error. */
		copy->params[i] = bound->paramFetch ? *bound->paramFetch(bound, i + 1, true, &workspace)
											: bound->params[i];
	}
	execution->how.parameters = copy;
}

static SeenScan
copy_scan(SeenScan scan)
{
	Clause *clauses = palloc(sizeof(Clause) * scan.nclauses);
	SortItem *order = palloc(sizeof(SortItem) * scan.norder);

	for (int c = 0; c < scan.nclauses; c++)
	{
		clauses[c] = scan.clauses[c];
		clauses[c].expression = copyObject(clauses[c].expression);
	}
	for (int k = 0; k < scan.norder; k++)
	{
		order[k] = scan.order[k];
		order[k].expression = copyObject(order[k].expression);
	}
	scan.clauses = clauses;
	scan.order = order;
	scan.columns = bms_copy(scan.columns);
	return scan;
}

/* Only the catalog knows how long a value of any type is, so this copies the usual ones. */
static bool
copy_parameter(ParamExternData *parameter)
{
	if (parameter->isnull || !OidIsValid(parameter->ptype))
		return true;
	switch (parameter->ptype)
	{
		case BOOLOID:
		case INT2OID:
		case INT4OID:
		case OIDOID:
		case DATEOID:
			return true;
		case INT8OID:
		case FLOAT8OID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return FLOAT8PASSBYVAL;
		case UUIDOID:
			parameter->value = datumCopy(parameter->value, false, UUID_LEN);
			return true;
		case TEXTOID:
		case VARCHAROID:
		case BPCHAROID:
		case NUMERICOID:
		case JSONBOID:
		case INT4ARRAYOID:
		case INT8ARRAYOID:
		case TEXTARRAYOID:
			if (VARATT_IS_EXTERNAL(DatumGetPointer(parameter->value)))
				return false;
			parameter->value = datumCopy(parameter->value, false, -1);
			return true;
		default:
			return false;
	}
}

/* A copy, in the current memory context, that outlives the executor. */
Execution *
execution_copy(const Execution *execution)
{
	Execution *copy = palloc(sizeof(Execution));
	Span text = execution_text(execution);
	ParamListInfo bound = execution->bound;

	*copy = *execution;
	copy->plan = NULL;
	copy->source.text = copy->text = text_span(pnstrdup(text.start, text.end - text.start));
	copy->source.hash = execution->nested ? source_hash(execution->source.text) : 0;
	copy->source.omitted = (int) (text.start - execution->source.text.start);
	copy->search_path = pstrdup(execution->search_path);
	copy->parent = execution->parent ? pstrdup(execution->parent) : NULL;
	copy->scans = palloc(sizeof(SeenScan) * execution->nscans);
	for (int s = 0; s < execution->nscans; s++)
		copy->scans[s] = copy_scan(execution->scans[s]);

	/* A hook may read the catalog to fetch a value. */
	copy->how.unknown_parameters |= bound != NULL && bound->paramFetch != NULL;
	if (copy->how.unknown_parameters)
		copy->bound = NULL;
	execution_take_parameters(copy);
	for (int i = 0; copy->how.parameters != NULL && i < copy->how.parameters->numParams; i++)
		if (!copy_parameter(&copy->how.parameters->params[i]))
			copy->how = (Circumstances){.unknown_parameters = true};
	return copy;
}
