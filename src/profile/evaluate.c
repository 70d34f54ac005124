/*
 * Evaluates an expression on the rows of a sample.
 *
 * The caller has become the role that ran the statement, so the expression has
 * only code that this role trusts.  It sees no row that the role could not select.
 */
#include "profile/evaluate.h"

#include "access/htup_details.h"
#include "access/sysattr.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

#include "describe/keys.h"
#include "guard/guard.h"

/* An expression that costs more operators than this is tried on only some of the rows. */
#define CHEAP_EXPRESSION 20.0
#define MIN_TRIED_ROWS 1000

typedef struct Evaluation
{
	const Sample *sample;
	Expr *expression;
	SampleValues result;
} Evaluation;

static bool
needs_more_than_a_row(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return ((Var *) node)->varattno <= 0;
	return IsA(node, Param) || IsA(node, SubPlan) || IsA(node, CurrentOfExpr) ||
		   expression_tree_walker(node, needs_more_than_a_row, unused);
}

/* A leakproof expression may see any row, as the planner lets it see any statistics. */
bool
can_evaluate(const LeafProfile *leaf, Node *expression)
{
	return !needs_more_than_a_row(expression, NULL) && !contain_volatile_functions(expression) &&
		   (!contain_leaked_vars(expression) || relation_is_readable(leaf->root));
}

/* The expression is to be evaluated on every so many rows.  A user's function may be slow. */
static int
sample_stride(const Sample *sample, Node *expression)
{
	QualCost cost;

	cost_qual_eval_node(&cost, expression, NULL);
	if (cost.per_tuple <= CHEAP_EXPRESSION * cpu_operator_cost)
		return 1;

	/* An odd step does not fall in with values that alternate. */
	return Max(sample->nrows / MIN_TRIED_ROWS, 1) | 1;
}

/*
 * Puts only the columns that are read into a virtual slot, which is much quicker than
 * to store the tuple.  False if one is toasted: fetching that would read pages beyond
 * the sample, and vacuum may have removed it since.
 */
static bool
load_columns(TupleTableSlot *row, HeapTupleHeader header, const AttrNumber *columns, int count)
{
	HeapTuple tuple = &(HeapTupleData){.t_data = header};
	TupleDesc description = row->tts_tupleDescriptor;

	for (int c = 0; c < count; c++)
	{
		int i = columns[c] - 1;

		row->tts_values[i] = heap_getattr(tuple, columns[c], description, &row->tts_isnull[i]);
		if (HeapTupleHasExternal(tuple) && !row->tts_isnull[i] &&
			TupleDescAttr(description, i)->attlen == -1 &&
			VARATT_IS_EXTERNAL(DatumGetPointer(row->tts_values[i])))
			return false;
	}
	return true;
}

/* No row's memory is reset, since the values stay in it. */
static void
evaluate_rows(void *argument)
{
	Evaluation *evaluation = argument;
	const Sample *sample = evaluation->sample;
	SampleValues *result = &evaluation->result;
	ExprContext *context = CreateStandaloneExprContext();
	TupleTableSlot *row = sample->slot;
	Bitmapset *read = NULL;
	AttrNumber *columns = NULL;
	int ncolumns = 0;

	fix_opfuncids((Node *) evaluation->expression);
	pull_varattnos((Node *) evaluation->expression, SUBJECT_VARNO, &read);
	for (int n = -1; (n = bms_next_member(read, n)) >= 0;)
		APPEND(columns, ncolumns) = (AttrNumber) (n + FirstLowInvalidHeapAttributeNumber);

	/* A column has been added since.  The executor itself refuses one whose type has changed. */
	if (ncolumns > 0 && columns[ncolumns - 1] > row->tts_tupleDescriptor->natts)
		return;

	ExprState *state = ExecInitExpr(evaluation->expression, NULL);
	int stride = sample_stride(sample, (Node *) evaluation->expression);

	context->ecxt_scantuple = ExecStoreAllNullTuple(row);
	for (int r = 0; r < sample->nrows; r += stride)
	{
		CHECK_FOR_INTERRUPTS();
		if (!load_columns(row, sample->rows[r], columns, ncolumns))
			continue;
		result->values[r] = ExecEvalExpr(state, context, &result->nulls[r]);
		result->known[r] = true;
		result->nknown++;
	}
}

/*
 * The expression passes can_evaluate.  No row is known if it raised an error, as
 * a cast may on a row that the statement's other quals would have kept from it.
 * The values are in the current memory context, or point into the sample.
 */
SampleValues
sample_evaluate(const Sample *sample, Expr *expression)
{
	Evaluation evaluation = {sample,
							 expression,
							 {.values = palloc(sizeof(Datum) * sample->nrows),
							  .nulls = palloc(sizeof(bool) * sample->nrows),
							  .known = palloc0(sizeof(bool) * sample->nrows)}};

	if (guard_try_and_undo(evaluate_rows, &evaluation) != NULL)
		evaluation.result.nknown = 0;
	return evaluation.result;
}
