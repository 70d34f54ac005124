/*
 * Plans a statement on Citus's tables as a worker would on their shards.
 *
 * Citus's own plan would only say where to send it.  So the server's planner is called directly,
 * on tables that have the profiles of their shards.  Citus's hooks for paths crash without the
 * state that its planner sets up, and must be passed over too.
 *
 * That holds for our query alone.  A function that the planner runs meanwhile may plan statements
 * and cache their plans, and those must reach the shards.  Nothing runs a plan that is made here.
 */
#include "hypothetical/on_shard.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/paths.h"

#include "profile/imported.h"

static ParamListInfo our_parameters = NULL;
static set_rel_pathlist_hook_type next_scan_paths;
static set_join_pathlist_hook_type next_join_paths;

static bool
has_shard_profile(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, RangeTblEntry))
		return ((RangeTblEntry *) node)->rtekind == RTE_RELATION &&
			   imported_shards(((RangeTblEntry *) node)->relid).count > 0;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, has_shard_profile, NULL, QTW_EXAMINE_RTES_BEFORE);
	return expression_tree_walker(node, has_shard_profile, NULL);
}

/* Does it name a table for which one of its shards stands in? */
bool
reads_shard_profiles(Query *query)
{
	return imported_are_used() && has_shard_profile((Node *) query, NULL);
}

static void
add_scan_paths(PlannerInfo *root, RelOptInfo *relation, Index number, RangeTblEntry *entry)
{
	if (root->glob->boundParams != our_parameters && next_scan_paths != NULL)
		next_scan_paths(root, relation, number, entry);
}

static void
add_join_paths(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer, RelOptInfo *inner,
			   JoinType type, JoinPathExtraData *extra)
{
	if (root->glob->boundParams != our_parameters && next_join_paths != NULL)
		next_join_paths(root, join, outer, inner, type, extra);
}

/* As pg_plan_query.  The parameters tell our query from any other, so they may not be NULL. */
PlannedStmt *
plan_on_shard(Query *query, const char *text, int cursor_options, ParamListInfo parameters)
{
	PlannedStmt *volatile plan = NULL;

	Assert(parameters != NULL && our_parameters == NULL);
	our_parameters = parameters;
	next_scan_paths = set_rel_pathlist_hook;
	next_join_paths = set_join_pathlist_hook;
	set_rel_pathlist_hook = add_scan_paths;
	set_join_pathlist_hook = add_join_paths;
	PG_TRY();
	{
		plan = standard_planner(query, text, cursor_options, parameters, NULL);
	}
	PG_FINALLY();
	{
		set_rel_pathlist_hook = next_scan_paths;
		set_join_pathlist_hook = next_join_paths;
		our_parameters = NULL;
	}
	PG_END_TRY();
	return plan;
}
