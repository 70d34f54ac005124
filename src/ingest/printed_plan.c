/* Reads plans in the JSON that EXPLAIN prints, whether they are logged or our own. */
#include "ingest/printed_plan.h"

#include "miscadmin.h"
#include "utils/fmgrprotos.h"

/* One child for each partition of a large table. */
#define MAX_CHILDREN 100000

/* clang-format off */
const Field printed_node_fields[] = {
	FIELD("Node Type", PrintedNode, type, FIELD_TEXT, .required = true),
	FIELD("Parent Relationship", PrintedNode, relationship, FIELD_TEXT),
	FIELD("Parallel Aware", PrintedNode, parallel_aware, FIELD_BOOL),
	FIELD("Relation Name", PrintedNode, relation, FIELD_TEXT),
	FIELD("Schema", PrintedNode, schema, FIELD_TEXT),
	FIELD("Alias", PrintedNode, alias, FIELD_TEXT),
	FIELD("Index Name", PrintedNode, index, FIELD_TEXT),
	FIELD("Filter", PrintedNode, filter, FIELD_TEXT),
	FIELD("Index Cond", PrintedNode, index_condition, FIELD_TEXT),
	FIELD("Recheck Cond", PrintedNode, recheck_condition, FIELD_TEXT),
	FIELD("Plan Rows", PrintedNode, plan_rows, FIELD_REAL),
	FIELD("Actual Rows", PrintedNode, rows, FIELD_REAL),
	FIELD("Actual Loops", PrintedNode, loops, FIELD_REAL),
	FIELD("Rows Removed by Filter", PrintedNode, removed_by_filter, FIELD_REAL),
	FIELD("Rows Removed by Index Recheck", PrintedNode, removed_by_recheck, FIELD_REAL),
	FIELD("Shared Hit Blocks", PrintedNode, blocks_hit, FIELD_REAL),
	FIELD("Shared Read Blocks", PrintedNode, blocks_read, FIELD_REAL),
	ARRAY("Plans", PrintedNode, children, PrintedNode, printed_node_fields, MAX_CHILDREN),
	{0}};
/* clang-format on */

/* Our own plan in the form of a logged one, so that the two can be compared. */
PrintedNode *
printed_plan_of(QueryDesc *query)
{
	ExplainState *state = NewExplainState();
	PrintedNode *plan = NEW_ARRAY(PrintedNode, 1);
	JsonbValue top;

	state->format = EXPLAIN_FORMAT_JSON;
	state->costs = false;
	ExplainBeginOutput(state);
	ExplainOpenGroup("Query", NULL, true, state);
	ExplainPrintPlan(state, query);
	ExplainCloseGroup("Query", NULL, true, state);
	ExplainEndOutput(state);

	Jsonb *json = DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(state->str->data)));

	if (!getKeyJsonValueFromContainer(
			getIthJsonbValueFromContainer(&json->root, 0)->val.binary.data, "Plan", strlen("Plan"),
			&top))
		elog(ERROR, "EXPLAIN printed no plan");
	format_read_object(&top, printed_node_fields, plan, "the plan");
	return plan;
}

static List *
add_nodes(List *nodes, const PrintedNode *node)
{
	check_stack_depth();
	nodes = lappend(nodes, (PrintedNode *) node);
	for (int c = 0; c < node->nchildren; c++)
		nodes = add_nodes(nodes, &node->children[c]);
	return nodes;
}

/* All the nodes, in the order in which EXPLAIN prints them.  The plan may be NULL. */
List *
printed_nodes(const PrintedNode *top)
{
	return top != NULL ? add_nodes(NIL, top) : NIL;
}
