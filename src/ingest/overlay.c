/*
 * Matches the nodes of our plan with those of a logged one.
 *
 * The logged conditions are never classified: that is done on our own plan's
 * expressions.  They only have to agree with ours, and they do if they name the same
 * columns of the scanned table.  Their texts cannot be compared, since values,
 * casts and the names of subplans differ between executions and between releases.
 */
#include "ingest/overlay.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "describe/token_list.h"
#include "guard/gucs.h"
#include "observe/probes.h"

typedef struct NodeWalk
{
	List *nodes;
	Bitmapset *seen; /* plan_node_ids */
} NodeWalk;

/* In EXPLAIN's order.  Like EXPLAIN, it lists a shared subplan once. */
static bool
list_node(PlanState *node, NodeWalk *walk)
{
	if (bms_is_member(node->plan->plan_node_id, walk->seen))
		return false;
	walk->seen = bms_add_member(walk->seen, node->plan->plan_node_id);
	walk->nodes = lappend(walk->nodes, node);
	return planstate_tree_walker(node, list_node, walk);
}

static Bitmapset *
columns_named(const char *condition, const PrintedNode *scan, Oid relid)
{
	TokenList list = tokens_of(condition ? condition : "");
	const char *alias = scan->alias ? scan->alias : scan->relation;
	Bitmapset *columns = NULL;

	for (int t = 0; t < list.count; t++)
	{
		const char *name = token_identifier(&list.items[t]);
		bool qualified = t >= 2 && token_is(&list.items[t - 1], ".");
		bool is_type = t >= 1 && *list.items[t - 1].span.start == ':';
		bool qualifies = t + 1 < list.count && token_is(&list.items[t + 1], ".");

		if (name != NULL && !is_type && !qualifies && get_attnum(relid, name) > 0 &&
			(!qualified || text_compare(token_identifier(&list.items[t - 2]), alias) == 0))
			columns = bms_add_member(columns, get_attnum(relid, name));
	}
	return columns;
}

static bool
conditions_agree(const PlanState *node, const PrintedNode *ours, const PrintedNode *logged)
{
	const char *own[] = {ours->filter, ours->index_condition, ours->recheck_condition};
	const char *other[] = {logged->filter, logged->index_condition, logged->recheck_condition};
	Oid relid = RelationGetRelid(((ScanState *) node)->ss_currentRelation);

	for (size_t c = 0; c < lengthof(own); c++)
		if (!bms_equal(columns_named(own[c], ours, relid), columns_named(other[c], logged, relid)))
			return false;
	return true;
}

static bool
does_the_same(const PlanState *node, const PrintedNode *ours, const PrintedNode *logged)
{
	if (strcmp(ours->type, logged->type) != 0 || text_compare(ours->index, logged->index) != 0)
		return false;
	if (!is_table_scan(node))
		return true;

	Oid schema = RelationGetNamespace(((ScanState *) node)->ss_currentRelation);

	return text_compare(ours->relation, logged->relation) == 0 &&
		   (logged->schema == NULL ||
			text_compare(logged->schema, get_namespace_name(schema)) == 0) &&
		   conditions_agree(node, ours, logged);
}

/* Our plan in both its forms, and the logged counterparts of its first nodes. */
typedef struct Pairing
{
	const List *nodes;
	List *logged;
} Pairing;

/* The counterpart of every node under a partition that the logged execution pruned away. */
static const PrintedNode never_ran = {.type = "Result"};

/* Pairs the nodes of two trees, or returns false if they are not the same plan. */
static bool
pair_nodes(Pairing *pairing, const PrintedNode *ours, const PrintedNode *logged)
{
	const PlanState *node = list_nth(pairing->nodes, list_length(pairing->logged));
	bool prunes = IsA(node, AppendState) || IsA(node, MergeAppendState);
	int paired = 0;

	check_stack_depth();
	if (ours->parallel_aware != logged->parallel_aware || !does_the_same(node, ours, logged))
		return false;
	pairing->logged = lappend(pairing->logged, (PrintedNode *) logged);
	for (const PrintedNode *child = ours->children; child < ours->children + ours->nchildren;
		 child++)
	{
		int before = list_length(pairing->logged);

		if (paired < logged->nchildren && pair_nodes(pairing, child, &logged->children[paired]))
		{
			paired++;
			continue;
		}
		if (!prunes)
			return false;
		pairing->logged = list_truncate(pairing->logged, before);
		for (int n = list_length(printed_nodes(child)); n > 0; n--)
			pairing->logged = lappend(pairing->logged, (PrintedNode *) &never_ran);
	}
	return paired == logged->nchildren;
}

/* The alias decides only among several: those of partitions are numbered as they are planned. */
static PrintedNode *
find_scan(const PlanState *node, const PrintedNode *ours, const List *logged)
{
	PrintedNode *found = NULL;
	int count = 0;

	foreach_ptr (PrintedNode, scan, logged)
	{
		if (text_compare(ours->relation, scan->relation) != 0 || !does_the_same(node, ours, scan))
			continue;
		if (text_compare(ours->alias, scan->alias) == 0)
			return scan;
		found = scan;
		count++;
	}
	return count == 1 ? found : NULL;
}

static bool
is_scan_that_ran(const PrintedNode *node)
{
	return node != NULL && node->relation != NULL && node->loops > 0 &&
		   strcmp(node->type, "ModifyTable") != 0;
}

/* The query has been started for EXPLAIN, and has no probes yet. */
Overlay
overlay_match(QueryDesc *query, const PrintedNode *logged_plan)
{
	NodeWalk walk = {NIL};
	List *ours = printed_nodes(printed_plan_of(query));
	List *logged = printed_nodes(logged_plan);

	list_node(query->planstate, &walk);

	if (list_length(walk.nodes) != list_length(ours))
		elog(ERROR, "EXPLAIN printed %d of the plan's %d nodes", list_length(ours),
			 list_length(walk.nodes));

	Pairing pairing = {walk.nodes, NIL};
	Overlay overlay = {walk.nodes, .same_plan = pair_nodes(&pairing, linitial(ours), logged_plan)};

	overlay.logged = pairing.logged;
	if (!overlay.same_plan)
	{
		overlay.logged = NIL;
		foreach_ptr (const PlanState, node, overlay.nodes)
			overlay.logged =
				lappend(overlay.logged,
						is_table_scan(node)
							? find_scan(node, list_nth(ours, foreach_current_index(node)), logged)
							: NULL);
	}
	foreach_ptr (PrintedNode, each, logged)
	{
		overlay.scans += is_scan_that_ran(each);
		overlay.scans_matched += is_scan_that_ran(each) && list_member_ptr(overlay.logged, each);
	}
	return overlay;
}

/* NULL if no logged node did this one's work. */
const PrintedNode *
overlay_node(const Overlay *overlay, const PlanState *node)
{
	foreach_ptr (const PlanState, each, overlay->nodes)
		if (each == node)
			return list_nth(overlay->logged, foreach_current_index(each));
	return NULL;
}

/*
 * Turns off the kinds of node that a logged plan lacks, until the guarded work ends.
 * The session that ran it may have had other settings, or other values.
 */
void
steer_towards(const PrintedNode *logged)
{
	static const struct
	{
		const char *setting;
		const char *types[2];
	} kinds[] = {{"enable_seqscan", {"Seq Scan"}},
				 {"enable_indexscan", {"Index Scan", "Index Only Scan"}},
				 {"enable_indexonlyscan", {"Index Only Scan"}},
				 {"enable_bitmapscan", {"Bitmap Heap Scan"}},
				 {"enable_nestloop", {"Nested Loop"}},
				 {"enable_hashjoin", {"Hash Join"}},
				 {"enable_mergejoin", {"Merge Join"}},
				 {"enable_memoize", {"Memoize"}},
				 {"enable_material", {"Materialize"}},
				 {"enable_sort", {"Sort"}},
				 {"enable_incremental_sort", {"Incremental Sort"}}};
	Strings types = {0};

	foreach_ptr (PrintedNode, node, printed_nodes(logged))
		strings_add(&types, node->type);
	for (size_t k = 0; k < lengthof(kinds); k++)
		guard_set(kinds[k].setting,
				  strings_have(&types, kinds[k].types[0]) ||
						  (kinds[k].types[1] && strings_have(&types, kinds[k].types[1]))
					  ? "on"
					  : "off");
	if (!strings_have(&types, "Gather") && !strings_have(&types, "Gather Merge"))
		guard_set("max_parallel_workers_per_gather", "0");
}
