/*
 * Decides from the plan what to count, and counts it.
 *
 * This runs for every statement, so it allocates nothing for a plan that
 * cannot waste.  The server's own wrapper costs four times as much a row as
 * ours; it is used only in parallel workers, and where another module asked.
 */
#include "observe/probes.h"

#include "access/heapam.h"
#include "access/nbtree.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_am.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "utils/syscache.h"

#include "observe/scratchpad.h"
#include "profile/imported.h"
#include "profile/pages.h"

/* No index is much smaller than a table or partition of so few pages. */
#define FEW_PAGES 8

/* An unfiltered scan is watched for its width if it is to read so many rows by an index. */
#define MANY_ROWS 64

/* The partitions of a table add up, so an unfiltered one is watched from a smaller size. */
#define PARTITIONS_THAT_ADD_UP 4

#define SIGNATURE_MIXER UINT64CONST(0x9e3779b97f4a7c15)

/* What the nodes above say about a node's rows. */
typedef struct ProbeWalk
{
	Probed *plan;
	PlanState *parent;
	bool dropped_above; /* a node above may throw away rows that a scan passes */
	bool may_stop;      /* the node may not be read to its end */
	bool under_limit;   /* that is because of a LIMIT */
	bool top_n;         /* the parent is a sort that may not be read to its end */
	bool found;         /* a scan was probed that needs the nodes above it counted */
} ProbeWalk;

static inline TupleTableSlot *
run_node(PlanState *node, bool count_rows, bool count_pages)
{
	Probe *probe = (Probe *) node->instrument;

	if (count_pages)
		probe->pages -= pages_touched();

	TupleTableSlot *slot = probe->run(node);

	if (count_pages)
		probe->pages += pages_touched();
	if (count_rows)
		probe->counts.running = true; /* only now: a rescan in the call ends the last loop */
	if (TupIsNull(slot))
		probe->finished++;
	else if (count_rows)
		probe->counts.tuplecount += 1;
	return slot;
}

static TupleTableSlot *
count_rows(PlanState *node)
{
	return run_node(node, true, false);
}

static TupleTableSlot *
count_rows_and_pages(PlanState *node)
{
	return run_node(node, true, true);
}

/* Under the server's wrapper, which counts the rows. */
static TupleTableSlot *
count_pages(PlanState *node)
{
	return run_node(node, false, true);
}

/* Marks a passive probe's node.  It is called only if another module wraps the node later. */
static TupleTableSlot *
count_nothing(PlanState *node)
{
	return ((Probe *) node->instrument)->run(node);
}

/* As ExecProcNodeFirst, which would install the server's wrapper. */
static TupleTableSlot *
first_call(PlanState *node)
{
	check_stack_depth();
	node->ExecProcNode = node->ExecProcNodeReal == count_nothing ? ((Probe *) node->instrument)->run
																 : node->ExecProcNodeReal;
	return node->ExecProcNode(node);
}

Probe *
probe_of(const PlanState *node)
{
	ExecProcNodeMtd run = node->ExecProcNodeReal;

	if (node->instrument != NULL && (run == count_rows_and_pages || run == count_rows ||
									 run == count_pages || run == count_nothing))
		return (Probe *) node->instrument;
	return NULL;
}

/* Puts a probe with one of the counting functions in a node, unless it has one. */
static Probe *
attach(PlanState *node, ExecProcNodeMtd count)
{
	Probe *probe = probe_of(node);

	if (probe != NULL)
		return probe;
	probe = scratchpad_alloc(node->state, sizeof(Probe));
	probe->run = node->ExecProcNodeReal;
	probe->node = node;
	if (node->instrument != NULL)
	{
		probe->counts = *node->instrument;
		node->ExecProcNodeReal = count_pages;
	}
	else
	{
		node->ExecProcNodeReal = count;
		node->ExecProcNode = first_call;
	}
	node->instrument = &probe->counts;
	return probe;
}

/* NULL if the node is one of its parent's inputs, not the top of one of its subplans. */
SubPlanState *
subplan_of(const PlanState *node, const PlanState *parent)
{
	foreach_ptr (SubPlanState, state, parent->initPlan)
		if (state->planstate == node)
			return state;
	foreach_ptr (SubPlanState, each, parent->subPlan)
		if (each->planstate == node)
			return each;
	return NULL;
}

/* The node that holds a scan's index: for a bitmap of several, the first. */
static const PlanState *
index_node(const PlanState *node)
{
	for (;;)
	{
		if (IsA(node, BitmapHeapScanState))
			node = outerPlanState(node);
		else if (IsA(node, BitmapAndState))
			node = ((BitmapAndState *) node)->bitmapplans[0];
		else if (IsA(node, BitmapOrState))
			node = ((BitmapOrState *) node)->bitmapplans[0];
		else
			return node;
	}
}

typedef struct IndexKeys
{
	Relation index;
	ScanKey keys;
	int count;
} IndexKeys;

static IndexKeys
index_keys(const PlanState *scan)
{
	const PlanState *node = index_node(scan);
	const IndexScanState *plain = (IndexScanState *) node;
	const IndexOnlyScanState *only = (IndexOnlyScanState *) node;
	const BitmapIndexScanState *bitmap = (BitmapIndexScanState *) node;

	if (IsA(node, IndexScanState))
		return (IndexKeys){plain->iss_RelationDesc, plain->iss_ScanKeys, plain->iss_NumScanKeys};
	if (IsA(node, IndexOnlyScanState))
		return (IndexKeys){only->ioss_RelationDesc, only->ioss_ScanKeys, only->ioss_NumScanKeys};
	if (IsA(node, BitmapIndexScanState))
		return (IndexKeys){bitmap->biss_RelationDesc, bitmap->biss_ScanKeys,
						   bitmap->biss_NumScanKeys};
	return (IndexKeys){0};
}

/* NULL for a sequential scan, and in a plan that is not to be run. */
Relation
scan_index(const PlanState *scan)
{
	return index_keys(scan).index;
}

typedef enum LookupKind
{
	LOOKUP_PLAIN,
	LOOKUP_UNIQUE,
	LOOKUP_SKIPPING
} LookupKind;

/* The keys come in the order of the index's columns. */
static LookupKind
kind_of_lookup(IndexKeys search)
{
	int fixed = 0;
	bool single = true;

	if (search.index == NULL || search.index->rd_rel->relam != BTREE_AM_OID)
		return LOOKUP_PLAIN;
	for (ScanKey key = search.keys; key < search.keys + search.count; key++)
	{
		if (key->sk_attno > fixed + 1)
			return LOOKUP_SKIPPING;
		if (key->sk_strategy == BTEqualStrategyNumber || key->sk_flags & SK_SEARCHNULL)
			fixed = key->sk_attno;
		single &= !(key->sk_flags & (SK_SEARCHARRAY | SK_SEARCHNULL));
	}
	return single && search.index->rd_index->indisunique &&
				   fixed == search.index->rd_index->indnkeyatts
			   ? LOOKUP_UNIQUE
			   : LOOKUP_PLAIN;
}

/* All zero without track_counts. */
static RelationUse
relation_use(Relation relation)
{
	Assert(relation != NULL);
	if (!pgstat_should_count_relation(relation))
		return (RelationUse){0};
	return (RelationUse){table_status_blocks(relation->pgstat_info),
						 table_status_searches(relation->pgstat_info),
						 table_status_rows(relation->pgstat_info)};
}

/* Would an index of the columns that the plan needs be at most half the size of the table? */
static bool
is_narrow(const PlanState *scan, Form_pg_class table)
{
	return table->relpages > FEW_PAGES && !IsA(scan, IndexOnlyScanState) && table->reltuples > 0 &&
		   2.0 * (scan->plan->plan_width + INDEX_ENTRY_OVERHEAD) * table->reltuples <=
			   (double) table->relpages * BLCKSZ;
}

/* Could a scan that keeps all its rows touch many pages? */
static bool
may_read_much(const PlanState *scan, Form_pg_class table, const ProbeWalk *walk)
{
	return !walk->under_limit &&
		   table->relpages >= MANY_PAGES / (table->relispartition ? PARTITIONS_THAT_ADD_UP : 1) &&
		   (IsA(scan, SeqScanState) || scan->plan->plan_rows >= MANY_ROWS);
}

static bool
instrument_all(PlanState *node, Probed *plan)
{
	if (plan != NULL && IsA(node, BitmapIndexScanState))
		plan->signature += ((BitmapIndexScan *) node->plan)->indexid;
	if (node->instrument == NULL)
		node->instrument =
			MemoryContextAllocZero(node->state->es_query_cxt, sizeof(NodeInstrumentation));
	return planstate_tree_walker(node, instrument_all, plan);
}

bool
is_watched(Relation table)
{
	return RelationGetRelid(table) >= FirstNormalObjectId &&
		   table->rd_rel->relpersistence != RELPERSISTENCE_TEMP;
}

static pg_noinline void
probe_scan(PlanState *node, ProbeWalk *walk)
{
	Relation table = ((ScanState *) node)->ss_currentRelation;

	if (!is_watched(table))
		return;

	IndexKeys search = index_keys(node);
	LookupKind lookup = kind_of_lookup(search);
	bool bitmap = IsA(node, BitmapHeapScanState);

	walk->plan->signature =
		(walk->plan->signature + RelationGetRelid(search.index ? search.index : table)) *
		SIGNATURE_MIXER;

	/* One row at most is no waste, unless a join looks up row after row only to reject it. */
	if (lookup == LOOKUP_UNIQUE && !bitmap &&
		!(walk->dropped_above && node->plan->qual != NIL && node->plan->extParam != NULL))
		return;

	bool keeps_all =
		node->plan->qual == NIL && !bitmap && !walk->dropped_above && lookup != LOOKUP_SKIPPING;

	Form_pg_class size =
		node->state->es_top_eflags & EXEC_FLAG_EXPLAIN_ONLY ? imported_class(table) : table->rd_rel;

	if (keeps_all && !(may_read_much(node, size, walk) && is_narrow(node, size)))
		return;
	walk->found |= !keeps_all || !IsA(node, SeqScanState);
	if (probe_of(node) != NULL)
		return; /* in a subplan that two nodes share */

	/* A sequential scan's pages follow from its rows, and the server counts those that it reads. */
	Probe *probe = attach(node, !IsA(node, SeqScanState) ? count_rows_and_pages
								: keeps_all              ? count_nothing
														 : count_rows);

	probe->passive = node->ExecProcNodeReal == count_nothing;
	probe->narrow = is_narrow(node, size);
	probe->is_scan = true;
	probe->dropped_above = walk->dropped_above;
	/* With an index for its filter, a scan that stops early may fetch all matches and sort them. */
	probe->attractable = walk->dropped_above || (walk->may_stop && node->plan->qual != NIL);
	probe->next_scan = walk->plan->scans;
	walk->plan->scans = probe;
	probe->skips = lookup == LOOKUP_SKIPPING;
	if (probe->skips || probe->passive)
		probe->before = relation_use(probe->skips ? search.index : table);
	if (bitmap)
		instrument_all(outerPlanState(node), walk->plan);
}

static bool
is_min_max(const AggState *node)
{
	const Aggref *first = node->aggs ? linitial(node->aggs) : NULL;

	if (((Agg *) node->ss.ps.plan)->aggstrategy != AGG_PLAIN || first == NULL ||
		DO_AGGSPLIT_COMBINE(node->aggsplit))
		return false;
	foreach_ptr (const Aggref, call, node->aggs)
		if (list_length(call->args) != 1 || call->aggfilter != NULL ||
			!equal(call->args, first->args) ||
			!OidIsValid(GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggsortop,
										ObjectIdGetDatum(call->aggfnoid))))
			return false;
	return true;
}

/* These hand out their input's rows again and again, or as a Hash does, not at all. */
PlanState *
counted_input(PlanState *input)
{
	while (IsA(input, HashState) || IsA(input, MaterialState) || IsA(input, SortState))
		input = outerPlanState(input);
	return input;
}

/* DISTINCT ON and row_number() <= N hand on only the first rows of each group. */
bool
keeps_first_rows(const PlanState *node)
{
	if (IsA(node, UniqueState))
		return ((Unique *) node->plan)->numCols < list_length(node->plan->targetlist);
	return IsA(node, WindowAggState) && ((WindowAgg *) node->plan)->runCondition != NIL;
}

/* Are only the first of a hashed grouping's groups wanted, in no order or in that of their keys? */
static bool
wants_few_groups(const PlanState *node, const ProbeWalk *walk)
{
	if (!is_hashed_grouping(node))
		return false;
	if (!walk->top_n)
		return walk->under_limit;

	const TargetEntry *first =
		get_tle_by_resno(node->plan->targetlist, ((Sort *) walk->parent->plan)->sortColIdx[0]);

	return !contain_agg_clause((Node *) first->expr);
}

/* It reads all of its input before it hands on a row. */
static bool
is_blocking(const PlanState *node)
{
	return is_sort(node) || IsA(node, HashState) ||
		   (IsA(node, AggState) && ((Agg *) node->plan)->aggstrategy != AGG_SORTED);
}

static bool probe_node(PlanState *node, ProbeWalk *above);

/*
 * Probes the scans below a node that is not one, and counts the node and its
 * inputs if it can throw their rows away.  Returns whether any was found.
 */
static pg_noinline bool
probe_inputs(PlanState *node, const ProbeWalk *here)
{
	bool join = is_join(node);
	bool limit = IsA(node, LimitState);
	bool top_n = is_sort(node) && here->may_stop;
	bool first_rows = keeps_first_rows(node);
	bool few_groups = wants_few_groups(node, here);
	bool min_max = IsA(node, AggState) && is_min_max((AggState *) node);
	ProbeWalk below = {.plan = here->plan, .parent = node, .top_n = top_n};

	below.dropped_above = join || top_n || few_groups || min_max ||
						  (here->dropped_above && !is_aggregation(node) && !limit);

	/* In a parallel plan the grouping that the workers do lies below the one that combines it. */
	below.under_limit = limit || (here->under_limit && !is_blocking(node)) ||
						(few_groups && DO_AGGSPLIT_COMBINE(((AggState *) node)->aggsplit));

	/* A merge join leaves rows of its sorts unread that nobody else would. */
	below.may_stop = below.under_limit || first_rows ||
					 (here->may_stop && !is_blocking(node) && !IsA(node, MergeJoinState));
	planstate_tree_walker(node, probe_node, &below);
	if (below.found && (join || top_n || few_groups || min_max || first_rows))
	{
		Probe *probe = attach(node, count_rows);

		probe->min_max = min_max;
		probe->under_limit = here->under_limit;
		attach(counted_input(outerPlanState(node)), count_rows);
		if (join)
			attach(counted_input(innerPlanState(node)), count_rows);
	}
	return below.found;
}

/* A subplan starts afresh.  A CTE is read only as far as needed; a hashed one, whole. */
static pg_noinline bool
probe_subplan(const SubPlanState *subplan, ProbeWalk *above)
{
	bool hashed =
		subplan->subplan->useHashTable && (is_table_scan(above->parent) || is_join(above->parent));
	ProbeWalk top = {.plan = above->plan,
					 .dropped_above = hashed,
					 .may_stop = subplan->subplan->subLinkType == CTE_SUBLINK};

	probe_node(subplan->planstate, &top);
	above->found |= top.found;
	if (top.found && hashed)
		attach(above->parent, count_rows); /* its rows are those that are looked up */
	return false;
}

static bool
probe_node(PlanState *node, ProbeWalk *above)
{
	PlanState *parent = above->parent;

	if (parent != NULL && (parent->initPlan != NIL || parent->subPlan != NIL) &&
		subplan_of(node, parent) != NULL)
		return probe_subplan(subplan_of(node, parent), above);
	if (is_table_scan(node))
		probe_scan(node, above);
	if (!is_leaf(node))
		above->found |= probe_inputs(node, above);
	return false;
}

/*
 * Workers count with the server's wrapper, and add to every node of the leader.
 * One flag turns that on for the whole plan, so no Gather can be left out.
 */
static bool
instrument_workers(PlanState *node, void *unused)
{
	if (!IsA(node, GatherState) && !IsA(node, GatherMergeState))
		return planstate_tree_walker(node, instrument_workers, unused);
	node->state->es_instrument |= INSTRUMENT_ROWS;
	return instrument_all(node, NULL);
}

/* For a plan that has been started and not run. */
Probed
probe_plan(PlanState *top, bool cursor)
{
	Probed plan = {0};
	ProbeWalk walk = {.plan = &plan, .may_stop = cursor};

	/* A write throws no rows away, and most have nothing but one plain input. */
	bool plain_write = IsA(top, ModifyTableState) && top->initPlan == NIL && top->subPlan == NIL;

	probe_node(plain_write ? outerPlanState(top) : top, &walk);
	if (walk.found && top->state->es_plannedstmt->parallelModeNeeded)
		instrument_workers(top, NULL);
	return plan;
}

static bool
probe_late(PlanState *node, Probe **scans)
{
	if (is_table_scan(node) && is_watched(((ScanState *) node)->ss_currentRelation) &&
		probe_of(node) == NULL)
	{
		Probe *probe = attach(node, count_nothing);

		probe->is_scan = probe->late = true;
		probe->next_scan = *scans;
		*scans = probe;
	}
	return planstate_tree_walker(node, probe_late, scans);
}

/* For a plan without probes that has turned out costly.  Its scans share the pages equally. */
Probe *
probes_attach_late(PlanState *top, int64 pages)
{
	Probe *scans = NULL;
	int count = 0;

	probe_late(top, &scans);
	for (const Probe *probe = scans; probe != NULL; probe = probe->next_scan)
		count++;
	for (Probe *probe = scans; probe != NULL; probe = probe->next_scan)
		probe->pages = pages / count;
	return scans;
}

/*
 * Gives each passive probe its counts, as one loop.  The server's counters are by
 * table, so other scans of it are averaged in.  They lack the rows of parallel
 * workers, for which the table's statistics stand in.
 */
void
probes_settle(Probe *scans)
{
	for (Probe *probe = scans; probe != NULL; probe = probe->next_scan)
	{
		const ScanState *scan = (ScanState *) probe->node;

		if (!probe->passive || scan->ss_currentScanDesc == NULL)
			continue;

		Relation table = scan->ss_currentRelation;
		RelationUse use = relation_use(table);
		int64 loops = use.searches - probe->before.searches;

		probe->counts = (NodeInstrumentation){.nloops = 1, .ntuples = table->rd_rel->reltuples};
		if (loops > 0 && !scan->ps.plan->parallel_aware)
			probe->counts.ntuples = (double) (use.rows - probe->before.rows) / (double) loops;
		probe->finished = table->rd_rel->relam == HEAP_TABLE_AM_OID &&
						  !((HeapScanDesc) scan->ss_currentScanDesc)->rs_inited;
	}
}

double
node_rows(const PlanState *node)
{
	return node->instrument ? node->instrument->ntuples + node->instrument->tuplecount : 0;
}

/* A loop counts from the node's first answer, and a cancel can come before any. */
double
node_loops(const PlanState *node)
{
	const NodeInstrumentation *counts = node->instrument;

	if (counts == NULL)
		return 0;
	if (counts->nloops > 0 || counts->running)
		return counts->nloops + counts->running;

	const Probe *probe = probe_of(node);

	return counts->nfiltered1 + counts->nfiltered2 > 0 || (probe != NULL && probe->pages != 0);
}

static bool
add_bitmap_rows(PlanState *node, double *rows)
{
	if (IsA(node, BitmapIndexScanState))
		*rows += node_rows(node);
	return planstate_tree_walker(node, add_bitmap_rows, rows);
}

/* The count is negative while the node runs, as it is when a cancel comes inside it. */
static double
counted_pages(const Probe *probe)
{
	return (double) (probe->pages < 0 ? probe->pages + pages_touched() : probe->pages);
}

/*
 * Entries that a condition on a later key rejected are counted nowhere, but
 * their pages are.  A list, and from PostgreSQL 18 a skip, searches again from
 * the root: the pages above the leaves hold no entries.
 */
static double
entries_skipped(const Probe *scan)
{
	Relation index = scan_index(scan->node);
	const BTMetaPageData *tree = index->rd_amcache; /* unless it was just invalidated */
	RelationUse use = relation_use(index);
	double loops = node_loops(scan->node);
	double entries = Max(index->rd_rel->reltuples, 0);
	double searches = (double) (use.searches - scan->before.searches);
	double pages = (double) (use.blocks - scan->before.blocks);

	pages -= Max(searches - loops, 0) * (tree ? tree->btm_fastlevel : 0);
	pages = Min(pages, counted_pages(scan)) - DESCENT_PAGES * loops;
	return entries * Min(Max(pages, 0) / Max(index->rd_rel->relpages, 1), loops);
}

/* Rows and index entries, over all loops. */
double
scan_rows_read(const Probe *scan)
{
	double rows = node_rows(scan->node) + scan->counts.nfiltered1 + scan->counts.nfiltered2;
	double entries = 0;

	if (IsA(scan->node, BitmapHeapScanState))
		add_bitmap_rows(outerPlanState(scan->node), &entries);
	if (scan->skips)
		entries = Max(entries, entries_skipped(scan));
	return Max(rows, entries);
}

double
scan_pages(const Probe *scan, double rows_read)
{
	const ScanState *state = (ScanState *) scan->node;
	Form_pg_class table = state->ss_currentRelation->rd_rel;

	/* The pages of a plan that is not run were filled in with its other counts. */
	if (!IsA(state, SeqScanState) || scan->late ||
		state->ps.state->es_top_eflags & EXEC_FLAG_EXPLAIN_ONLY)
		return counted_pages(scan);

	double loops = state->ps.plan->parallel_aware ? 1 : node_loops(scan->node);
	double whole = table->relpages;

	if (state->ss_currentScanDesc != NULL && table->relam == HEAP_TABLE_AM_OID)
		whole = ((HeapScanDesc) state->ss_currentScanDesc)->rs_nblocks;
	if ((double) scan->finished >= loops || table->reltuples <= 0)
		return loops * whole;
	return Min(loops * whole, loops + rows_read * table->relpages / table->reltuples);
}
