/*
 * All that differs between PostgreSQL 15 and 19.  Each shim offers the newest
 * form, and is marked with the release that brought it.
 *
 * We also assume these things of the server, which no header promises and no
 * compiler checks.  Read the server's code for each before adding a release.
 *
 * guard/guard.c: a cancel, a timeout or a conflict with recovery is raised by a
 * function named ProcessInterrupts, or by RECOVERY_CONFLICT_FUNCTION below.
 *
 * guard/trust.c: needs_fmgr_hook is asked before a function that is not built in
 * is inlined or looked up, and fmgr_hook sees calls with SECURITY DEFINER or SET.
 *
 * guard/code.c: a plan's invalItems name every user-defined function that went
 * into it, even one that was inlined or folded away.
 *
 * observe/hooks.c: the name of a portal that SPI made starts with "<".
 *
 * observe/probes.c: a plan node is run through ExecProcNode, which we may replace
 * along with ExecProcNodeReal after ExecutorStart.  A scan counts the rows that its
 * filter removes in node->instrument whenever that is set, and the server neither
 * frees nor moves that struct, so it can be the head of a larger one of ours.
 *
 * observe/sampling.c: a plan's relationOids is allocated in the plan's own memory
 * context, and a context's reset_cbs may be read.
 *
 * prove/deadline.c: only the untranslated message "canceling statement due to user
 * request" tells a cancel from a statement timeout.
 *
 * prove/prove.c: indcheckxmin alone hides a new index from its builder's planner.
 *
 * drops/nodes.c: a WAL sender's entry in shared memory keeps its last values after
 * the sender exits, and a new sender starts with a writeLag of -1.
 *
 * drops/counters.c: an index's file is created when the index is built, a history
 * file at a promotion, and losing all statistics stamps the archiver's reset time.
 */
#ifndef IDXADVISE_COMPAT_H
#define IDXADVISE_COMPAT_H

#ifdef FRONTEND

#include "common/jsonapi.h"
#include "mb/pg_wchar.h"

/* 17: a JSON lexer can be the caller's own struct, and has a function that frees it. */
#if PG_VERSION_NUM < 170000
#define makeJsonLexContextCstringLen(lex, json, length, encoding, escapes)                         \
	makeJsonLexContextCstringLen((char *) (json), (int) (length), encoding, escapes)
#define freeJsonLexContext(lex) (pfree((lex)->strval->data), pfree((lex)->strval), pfree(lex))
#endif

#else

#include "postgres.h"

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 200000
#error "pg_idxadvise supports PostgreSQL 15 to 19"
#endif

#include "access/tableam.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "optimizer/pathnode.h"
#include "optimizer/plancat.h"
#include "optimizer/planner.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "pgstat.h"
#include "storage/proc.h"
#include "tcop/tcopprot.h"
#include "utils/acl.h"
#include "utils/pg_locale.h"
#include "utils/rel.h"

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#if PG_VERSION_NUM >= 180000
#include "catalog/pg_collation.h"
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#else
#include "tsearch/ts_locale.h"
#endif

/* 19: the server's headers include fewer of one another, and some declarations have moved. */
#if PG_VERSION_NUM >= 190000
#include "catalog/pg_database.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"
#include "utils/tuplesort.h"
#include "utils/tuplestore.h"
#endif

/* 16: libraries hide the symbols that they do not export. */
#if PG_VERSION_NUM < 160000
#undef PGDLLEXPORT
#define PGDLLEXPORT __attribute__((visibility("default")))
extern PGDLLEXPORT void _PG_init(void);
#define SQL_FUNCTION(name)                                                                         \
	extern PGDLLEXPORT Datum name(PG_FUNCTION_ARGS);                                               \
	PG_FUNCTION_INFO_V1(name)
#else
#define SQL_FUNCTION(name) PG_FUNCTION_INFO_V1(name)
#endif

/* 16: a membership need not allow SET ROLE. */
#if PG_VERSION_NUM < 160000
#define member_can_set_role(member, role) is_member_of_role(member, role)
#endif

/* 16: one function checks the privileges on most kinds of object. */
#if PG_VERSION_NUM < 160000
#define database_aclcheck(database, role, mode) pg_database_aclcheck(database, role, mode)
#else
#define database_aclcheck(database, role, mode)                                                    \
	object_aclcheck(DatabaseRelationId, database, role, mode)
#endif

/* 16: what to check of a table's privileges has left its range table entry. */
#if PG_VERSION_NUM < 160000
typedef RangeTblEntry RTEPermissionInfo;
#define plan_permissions(plan, rte) (rte)
#define namespace_item_permissions(item) ((item)->p_rte)
#define query_take_range_table(query, state) ((query)->rtable = (state)->p_rtable)
#define plan_check_permissions(plan) ExecCheckRTPerms((plan)->rtable, true)
#define planner_check_as(rte, rel, role) ((rte)->checkAsUser = (rel)->userid = (role))
#else
#define plan_permissions(plan, rte)                                                                \
	((rte)->perminfoindex != 0 ? getRTEPermissionInfo((plan)->permInfos, rte) : NULL)
#define namespace_item_permissions(item) ((item)->p_perminfo)
#define query_take_range_table(query, state)                                                       \
	((query)->rtable = (state)->p_rtable, (query)->rteperminfos = (state)->p_rteperminfos)
#define plan_check_permissions(plan) ExecCheckPermissions((plan)->rtable, (plan)->permInfos, true)
#define planner_check_as(rte, rel, role) ((rel)->userid = (role))
#endif

/* 16: the counters lost their prefix. */
#if PG_VERSION_NUM < 160000
#define table_status_blocks(status) ((status)->t_counts.t_blocks_fetched)
#define table_status_searches(status) ((status)->t_counts.t_numscans)
#define table_status_rows(status) ((status)->t_counts.t_tuples_returned)
#else
#define table_status_blocks(status) ((status)->counts.blocks_fetched)
#define table_status_searches(status) ((status)->counts.numscans)
#define table_status_rows(status) ((status)->counts.tuples_returned)
#endif

/* 16: the list of settings comes with its length. */
#if PG_VERSION_NUM < 160000
#define all_settings(count) (*(count) = GetNumConfigOptions(), get_guc_variables())
#else
#define all_settings(count) get_guc_variables(count)
#endif

/* 16: the statuses of processes have a new accessor. */
#if PG_VERSION_NUM < 160000
#define pgstat_get_local_beentry_by_index(index) pgstat_fetch_stat_local_beentry(index)
#endif

/* 16 and 18: a relation's file has a locator, and its path is returned in a struct. */
#if PG_VERSION_NUM < 160000
#define relation_path(relation) relpathperm((relation)->rd_node, MAIN_FORKNUM)
#elif PG_VERSION_NUM < 180000
#define relation_path(relation) relpathperm((relation)->rd_locator, MAIN_FORKNUM)
#else
#define relation_path(relation) (relpathperm((relation)->rd_locator, MAIN_FORKNUM).str)
#endif

/* 16 and 18: anti and semi joins can run with their sides swapped. */
#if PG_VERSION_NUM < 160000
#define JOIN_RIGHT_ANTI ((JoinType) -1)
#endif
#if PG_VERSION_NUM < 180000
#define JOIN_RIGHT_SEMI ((JoinType) -2)
#endif

/* 16: the counts of changed rows, dead rows and fetched blocks have shorter names. */
#if PG_VERSION_NUM < 160000
#define changes_since_analyze(counts) ((counts)->changes_since_analyze)
#define dead_tuples(counts) ((counts)->n_dead_tuples)
#define blocks_fetched(counts) ((counts)->n_blocks_fetched)
#else
#define changes_since_analyze(counts) ((counts)->mod_since_analyze)
#define dead_tuples(counts) ((counts)->dead_tuples)
#define blocks_fetched(counts) ((counts)->blocks_fetched)
#endif

/* 17: a loop over a list can declare its item.  The outer loop runs once, for its scope. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
#if PG_VERSION_NUM < 170000
#define foreach_item(type, item, list, first)                                                      \
	for (type item = 0; item == 0; item = (type) 1)                                                \
		for (ForEachState item##__state = {(list), 0};                                             \
			 item##__state.i < list_length(item##__state.l) &&                                     \
			 (item = first(list_nth_cell(item##__state.l, item##__state.i)), true);                \
			 item##__state.i++)
#define foreach_ptr(type, item, list) foreach_item(type *, item, list, lfirst)
#define foreach_node(type, item, list) foreach_item(type *, item, list, (type *) lfirst)
#define foreach_int(item, list) foreach_item(int, item, list, lfirst_int)
#define foreach_oid(item, list) foreach_item(Oid, item, list, lfirst_oid)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

/* 17: ANALYZE needs no pg_attribute row to hold its target. */
#if PG_VERSION_NUM < 170000
#define analysis_use_default_target(stats)                                                         \
	((stats)->attr = palloc0(ATTRIBUTE_FIXED_PART_SIZE), (stats)->attr->attstattarget = -1)
#else
#define analysis_use_default_target(stats) ((stats)->attstattarget = -1)
#endif

/* 18: a node that prunes partitions as it runs has a number, not the steps. */
#if PG_VERSION_NUM < 180000
#define run_time_pruning(stmt, append) ((append)->part_prune_info)
#else
#define run_time_pruning(stmt, append)                                                             \
	((append)->part_prune_index >= 0                                                               \
		 ? list_nth((stmt)->partPruneInfos, (append)->part_prune_index)                            \
		 : NULL)
#endif

/* 17: one number for a process. */
#if PG_VERSION_NUM < 170000
#define MyProcNumber (MyProc->pgprocno)
#endif

/* 17: JSON_VALUE and its kin.  PASSING gives their path a value to search for. */
#if PG_VERSION_NUM < 170000
#define is_sql_json(node) false
#else
#define is_sql_json(node)                                                                          \
	((IsA(node, JsonExpr) && ((JsonExpr *) (node))->passing_values == NIL) ||                      \
	 IsA(node, JsonBehavior) || IsA(node, JsonValueExpr) || IsA(node, JsonConstructorExpr) ||      \
	 IsA(node, JsonIsPredicate))
#endif

/* 18: pg_trgm folds case by the database's collation, no longer by its LC_CTYPE. */
#if PG_VERSION_NUM < 180000
#define trigram_fold(text) lowerstr(text)
#else
#define trigram_fold(text) str_tolower(text, strlen(text), DEFAULT_COLLATION_OID)
#endif

/* 18: ExecutorRun lost execute_once. */
#if PG_VERSION_NUM < 180000
#define EXECUTOR_RUN_PARAMETERS                                                                    \
	QueryDesc *query, ScanDirection direction, uint64 count, bool execute_once
#define EXECUTOR_RUN_ARGUMENTS query, direction, count, execute_once
#define executor_run_all(query) ExecutorRun(query, ForwardScanDirection, 0, true)
#else
#define EXECUTOR_RUN_PARAMETERS QueryDesc *query, ScanDirection direction, uint64 count
#define EXECUTOR_RUN_ARGUMENTS query, direction, count
#define executor_run_all(query) ExecutorRun(query, ForwardScanDirection, 0)
#endif

/* 18: a generated column need not be stored. */
#if PG_VERSION_NUM < 180000
#define ATTRIBUTE_GENERATED_VIRTUAL 'v'
#endif

/* 18: a NOT NULL constraint need not be valid. */
#if PG_VERSION_NUM < 180000
#define column_is_not_null(relation, n)                                                            \
	TupleDescAttr(RelationGetDescr(relation), (n) -1)->attnotnull
#else
#define column_is_not_null(relation, n)                                                            \
	(TupleDescCompactAttr(RelationGetDescr(relation), (n) -1)->attnullability == ATTNULLABLE_VALID)
#endif

/* 18: outside WHERE, a grouped expression is a column of a range table entry.  NULL for others. */
#if PG_VERSION_NUM < 180000
#define grouped_expression(rte, var) ((Expr *) NULL)
#else
#define grouped_expression(rte, var)                                                               \
	((rte)->rtekind == RTE_GROUP ? (Expr *) list_nth((rte)->groupexprs, (var)->varattno - 1) : NULL)
#endif

/* 18: a locale says whether it is C. */
#if PG_VERSION_NUM < 180000
#define collation_is_c(collation) lc_collate_is_c(collation)
#else
#define collation_is_c(collation) (pg_newlocale_from_collation(collation)->collate_is_c)
#endif

/* 19: the hook that can change a table's size and indexes is called for any item of FROM. */
#if PG_VERSION_NUM < 190000
#define build_simple_rel_hook get_relation_info_hook
#define build_simple_rel_hook_type get_relation_info_hook_type
#define SIMPLE_REL_PARAMETERS PlannerInfo *root, Oid table_oid, bool is_parent, RelOptInfo *table
#define SIMPLE_REL_ARGUMENTS root, table_oid, is_parent, table
#else
#define SIMPLE_REL_PARAMETERS PlannerInfo *root, RelOptInfo *table, RangeTblEntry *entry
#define SIMPLE_REL_ARGUMENTS root, table, entry
#endif

/*
 * The table that such a hook is called for, or InvalidOid for a parent and for what
 * is no table.  Ask before calling the next hook, which may change the entry.
 */
static inline Oid
simple_rel_table(PlannerInfo *root, const RelOptInfo *table)
{
	const RangeTblEntry *entry = planner_rt_fetch(table->relid, root);

	return entry->rtekind == RTE_RELATION && !entry->inh ? entry->relid : InvalidOid;
}

/* 19: these take one more argument. */
#if PG_VERSION_NUM < 190000
#define FuncnameGetCandidates(names, nargs, argnames, variadic, defaults, out, missing_ok, flags)  \
	FuncnameGetCandidates(names, nargs, argnames, variadic, defaults, out, missing_ok)
#define pg_plan_query(query, text, options, parameters, explain)                                   \
	pg_plan_query(query, text, options, parameters)
#define standard_planner(query, text, options, parameters, explain)                                \
	standard_planner(query, text, options, parameters)
#define table_beginscan_tidrange(relation, snapshot, first, last, flags)                           \
	table_beginscan_tidrange(relation, snapshot, first, last)
#endif

/* 19: a tranche of locks is named once, and no longer by each process. */
#if PG_VERSION_NUM < 190000
#define LWLockNewTrancheId(name) LWLockNewTrancheId()
#define tranche_name_in_process(tranche, name) LWLockRegisterTranche(tranche, name)
#else
#define tranche_name_in_process(tranche, name) ((void) 0)
#endif

/* 19: a plan node's counts have a type of their own. */
#if PG_VERSION_NUM < 190000
#define NodeInstrumentation Instrumentation
#endif

/* 19: post_parse_analyze_hook may not change the jumble. */
#if PG_VERSION_NUM < 190000
#define HookJumbleState JumbleState
#else
#define HookJumbleState const JumbleState
#endif

/* 19: the range table entries that a plan writes are a set, no longer a list. */
static inline List *
plan_result_relations(const PlannedStmt *plan)
{
#if PG_VERSION_NUM < 190000
	return plan->resultRelations;
#else
	List *entries = NIL;

	for (int entry = -1; (entry = bms_next_member(plan->resultRelationRelids, entry)) >= 0;)
		entries = lappend_int(entries, entry);
	return entries;
#endif
}

/* 19: a replication slot knows its process by number.  Zero if it has none. */
#if PG_VERSION_NUM < 190000
#define slot_active_pid(slot) ((slot)->active_pid)
#else
#define slot_active_pid(slot)                                                                      \
	((slot)->active_proc != INVALID_PROC_NUMBER ? GetPGProcByNumber((slot)->active_proc)->pid : 0)
#endif

/* 19: another function raises a conflict with recovery. */
#if PG_VERSION_NUM < 190000
#define RECOVERY_CONFLICT_FUNCTION "ProcessRecoveryConflictInterrupt"
#else
#define RECOVERY_CONFLICT_FUNCTION "report_recovery_conflict"
#endif

/* 19: a backslash in a plain string is never an escape. */
#if PG_VERSION_NUM >= 190000
#define standard_conforming_strings true
#endif

#endif /* FRONTEND */

#endif
