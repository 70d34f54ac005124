/*
 * Keeps other roles' code from running while we work as a role.
 *
 * Evidence holds text, and the names in it are looked up afresh.  A name can
 * mean something else by then: a temporary table's is free for anyone's view,
 * and a function can be replaced, or hidden by a better match.  Since parsing
 * and planning run code, a superuser who asks for advice would run it too.
 *
 * So the server's hooks check each query as it is analyzed, each function as it
 * is looked up, and each table as it is written, however deep inside other
 * functions that happens.  They raise an error at code that is not trusted.
 *
 * The hooks are installed at their first use, so that a connection that is only
 * watched pays nothing.  They then stay, since another library may have chained
 * to them.
 */
#include "guard/trust.h"

#include "access/xact.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "parser/analyze.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/plancache.h"
#include "utils/regproc.h"

#include "guard/code.h"

Trust current_trust = {InvalidOid};

static post_parse_analyze_hook_type next_analyzed;
static needs_fmgr_hook_type next_needs_fmgr;
static fmgr_hook_type next_fmgr;
static object_access_hook_type next_object_access;
static ExecutorStart_hook_type next_executor_start;

/*
 * The hooks must see all that a procedural function goes on to run.  They would
 * not in a plan that it has cached, nor in a parallel worker.  Without workers
 * the plan stays the same, and the leader runs all of it.
 */
static void
disable_cached_and_parallel_plans(void)
{
	if (current_trust.plans_reset)
		return;
	current_trust.plans_reset = true;
	ResetPlanCache();
	set_config_option("max_parallel_workers", "0", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE,
					  true, 0, false);
}

static bool
is_vouched_for(const Code *code)
{
	Voucher *voucher = current_trust.voucher;

	if (voucher == NULL || superuser_arg(voucher->role) ||
		!has_privs_of_role(voucher->role, code->owner))
		return false;

	MemoryContext callers = MemoryContextSwitchTo(voucher->memory);

	strings_add(&voucher->digests, pstrdup(code->digest));
	MemoryContextSwitchTo(callers);
	return true;
}

static void
require_trusted(const CodeSearch *search)
{
	foreach_ptr (const Code, code, search->found)
		if (!strings_have(&current_trust.digests, code->digest) && !is_vouched_for(code))
			ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
					errmsg("%s has code of role \"%s\" that role \"%s\" was not seen to run",
						   getObjectDescription(&code->object, false),
						   GetUserNameFromId(code->owner, false),
						   GetUserNameFromId(search->role, false)));
	if (search->looks_up_others)
		disable_cached_and_parallel_plans();
}

static void
check_object(void (*find)(CodeSearch *, Oid), Oid object)
{
	CodeSearch search = {.role = current_trust.role};

	if (!OidIsValid(search.role))
		return;
	find(&search, object);
	require_trusted(&search);
}

static void
check_analyzed_query(ParseState *state, Query *query, HookJumbleState *jumble)
{
	if (OidIsValid(current_trust.role))
	{
		CodeSearch search = {.role = current_trust.role};

		find_code_in_tree(&search, (Node *) query);
		require_trusted(&search);
	}
	if (next_analyzed != NULL)
		next_analyzed(state, query, jumble);
}

/* The server asks this before it inlines a function that is not built in, or prepares a call. */
static bool
check_function(Oid function)
{
	check_object(find_code_in_function, function);
	return next_needs_fmgr != NULL && next_needs_fmgr(function);
}

/* It does not ask of a function with SECURITY DEFINER or SET, but reports each call of one. */
static void
check_wrapped_call(FmgrHookEventType event, FmgrInfo *function, Datum *state)
{
	if (event == FHET_START)
		check_object(find_code_in_function, function->fn_oid);
	if (next_fmgr != NULL)
		next_fmgr(event, function, state);
}

/*
 * The parser runs a domain's constraints on a literal array or row of it, before
 * there is a query to check.  Nothing tells whose domain that is, so a constraint
 * may only compute.
 */
static void
check_call_by_parser(ObjectAccessType access, Oid catalog, Oid object, int part, void *argument)
{
	if (current_trust.parsing && access == OAT_FUNCTION_EXECUTE &&
		func_volatile(object) != PROVOLATILE_IMMUTABLE)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("reading one of its literals would call %s, which is not immutable",
					   format_procedure(object)));
	if (next_object_access != NULL)
		next_object_access(access, catalog, object, part, argument);
}

/* Rows can be routed to any partition, so all of them count. */
static void
check_written_tables(QueryDesc *query, int flags)
{
	const PlannedStmt *plan = query->plannedstmt;

	if (OidIsValid(current_trust.role) && !(flags & EXEC_FLAG_EXPLAIN_ONLY))
		foreach_int (written, plan_result_relations(plan))
			foreach_oid (relid,
						 find_all_inheritors(rt_fetch(written, plan->rtable)->relid, NoLock, NULL))
				check_object(find_code_run_by_writes, relid);
	(next_executor_start ? next_executor_start : standard_ExecutorStart)(query, flags);
}

/* Holds until the guarded work ends, which restores current_trust. */
void
trust_only(Oid role, Strings digests)
{
	static bool installed = false;

	Assert(OidIsValid(role) && IsSubTransaction());
	if (!installed)
	{
		next_analyzed = post_parse_analyze_hook;
		post_parse_analyze_hook = check_analyzed_query;
		next_needs_fmgr = needs_fmgr_hook;
		needs_fmgr_hook = check_function;
		next_fmgr = fmgr_hook;
		fmgr_hook = check_wrapped_call;
		next_object_access = object_access_hook;
		object_access_hook = check_call_by_parser;
		next_executor_start = ExecutorStart_hook;
		ExecutorStart_hook = check_written_tables;
		installed = true;
	}
	current_trust = (Trust){.role = role, .digests = digests};
}

/* Call it before the input function of a type that evidence names. */
void
trust_check_type(Oid type)
{
	check_object(find_code_in_type, type);
}

/* These two go around the parse analysis of text from evidence. */
void
trust_begin_parsing(void)
{
	current_trust.parsing = OidIsValid(current_trust.role);
}

void
trust_end_parsing(void)
{
	current_trust.parsing = false;
}
