/*
 * Finds the code of other roles that a statement would run, or has run.
 *
 * Functions and views are code.  So is an expression that an owner attaches to
 * a table or a domain, if it does more than compute a value: a policy can call
 * any built-in function with the rights of whoever reads the table.
 *
 * Each piece gets a digest of its definition.  Observing keeps the digests of
 * what a plan ran, and trust.c refuses any other piece when the statement is
 * planned again.  Nothing here runs the code that it reads.
 */
#include "guard/code.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_language.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_policy.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "rewrite/rowsecurity.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/rls.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "guard/gucs.h"
#include "lookups.h"

/* Half of a SHA-256 digest is still too long to forge. */
#define DIGEST_BYTES 16

/* A statement that ran more pieces than this is advised from its scans alone. */
#define MAX_DIGESTS 256

static bool
is_other_role(const CodeSearch *search, Oid owner)
{
	return owner != search->role && !superuser_arg(owner);
}

/* False for an object that initdb made, and for one that the search has seen. */
static bool
is_new_to(CodeSearch *search, Oid catalog, Oid object)
{
	if (object < FirstNormalObjectId)
		return false;
	foreach_ptr (ObjectAddress, address, search->visited)
		if (address->classId == catalog && address->objectId == object)
			return false;
	check_stack_depth();
	search->visited = lappend(search->visited, palloc(sizeof(ObjectAddress)));
	ObjectAddressSet(*(ObjectAddress *) llast(search->visited), catalog, object);
	return true;
}

/* The digest covers the owner too, so the same text under a new owner is other code. */
static void
add_code(CodeSearch *search, Oid catalog, Oid object, Oid owner, const char *definition)
{
	const char *text = psprintf("%s\n%s", GetUserNameFromId(owner, false), definition);
	bytea *hash = DatumGetByteaPP(DirectFunctionCall1(sha256_bytea, CStringGetTextDatum(text)));
	char *digest = palloc0(2 * DIGEST_BYTES + 1);
	Code *code = palloc(sizeof(Code));

	hex_encode(VARDATA_ANY(hash), DIGEST_BYTES, digest);
	*code = (Code){{catalog, object, 0}, owner, digest};
	search->found = lappend(search->found, code);
}

/* An expression that an owner has attached to a table or a domain.  It may be NULL. */
static void
find_code_in_attachment(CodeSearch *search, Oid catalog, Oid object, Oid owner, Node *expression)
{
	if (is_other_role(search, owner) &&
		(contain_mutable_functions(expression) || contain_subplans(expression)))
		add_code(search, catalog, object, owner, nodeToString(expression));
	find_code_in_tree(search, expression);
}

/* An aggregate is defined by the functions that it calls. */
static const char *
aggregate_definition(CodeSearch *search, Oid aggregate)
{
	HeapTuple tuple = SearchSysCacheCopy1(AGGFNOID, ObjectIdGetDatum(aggregate));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", aggregate);

	Form_pg_aggregate form = (Form_pg_aggregate) GETSTRUCT(tuple);
	Oid parts[] = {aggregate,         form->aggtransfn,     form->aggfinalfn, form->aggcombinefn,
				   form->aggmtransfn, form->aggminvtransfn, form->aggmfinalfn};
	StringInfoData definition;

	initStringInfo(&definition);
	for (size_t i = 0; i < lengthof(parts); i++)
	{
		appendStringInfo(&definition, "%s\n", format_procedure_qualified(parts[i]));
		find_code_in_function(search, parts[i]);
	}
	return definition.data;
}

/* The server's text of a function, which a dump and restore leaves the same. */
static const char *
function_definition(Oid function)
{
	int level = guard_fix_deparsing();
	Datum definition = DirectFunctionCall1(pg_get_functiondef, ObjectIdGetDatum(function));

	AtEOXact_GUC(true, level);
	return TextDatumGetCString(definition);
}

/* Includes what a standard SQL body names.  Any other body shows its calls only as it runs. */
void
find_code_in_function(CodeSearch *search, Oid function)
{
	if (!is_new_to(search, ProcedureRelationId, function))
		return;

	HeapTuple tuple = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(function));

	if (!HeapTupleIsValid(tuple))
		return; /* it was dropped, and cannot run */

	Form_pg_proc form = (Form_pg_proc) GETSTRUCT(tuple);
	const char *aggregate =
		form->prokind == PROKIND_AGGREGATE ? aggregate_definition(search, function) : NULL;

	if (is_other_role(search, form->proowner))
		add_code(search, ProcedureRelationId, function, form->proowner,
				 aggregate ? aggregate : function_definition(function));
	search->looks_up_others |= form->prolang != INTERNALlanguageId && form->prolang != ClanguageId;
	find_code_in_tree(search, stored_tree(PROCOID, tuple, Anum_pg_proc_prosqlbody));
	find_code_in_tree(search, stored_tree(PROCOID, tuple, Anum_pg_proc_proargdefaults));
}

/* An operator can give the name "=" to a function that is trusted, but has side effects. */
static void
find_code_in_operator(CodeSearch *search, Oid op)
{
	if (!is_new_to(search, OperatorRelationId, op))
		return;

	Oid owner = GetSysCacheOid1(OPEROID, Anum_pg_operator_oprowner, ObjectIdGetDatum(op));
	Oid function = get_opcode(op);

	if (is_other_role(search, owner) && func_volatile(function) != PROVOLATILE_IMMUTABLE &&
		GetSysCacheOid1(PROCOID, Anum_pg_proc_proowner, ObjectIdGetDatum(function)) != owner)
		add_code(search, OperatorRelationId, op, owner, format_operator_qualified(op));
	find_code_in_function(search, function);
}

/* From the catalog, because the type cache would fold the constraints' constants. */
static void
find_code_in_domain(CodeSearch *search, Oid domain, Oid owner)
{
	foreach_ptr (HeapTupleData, tuple,
				 catalog_rows(ConstraintRelationId, ConstraintTypidIndexId,
							  Anum_pg_constraint_contypid, domain))
		find_code_in_attachment(search, TypeRelationId, domain, owner,
								stored_tree(CONSTROID, tuple, Anum_pg_constraint_conbin));
}

static void
find_code_in_columns(CodeSearch *search, TupleDesc columns)
{
	for (int c = 0; c < columns->natts; c++)
		find_code_in_type(search, TupleDescAttr(columns, c)->atttypid);
}

/* Making a value of a type runs the constraints of every domain inside it. */
void
find_code_in_type(CodeSearch *search, Oid type)
{
	if (!is_new_to(search, TypeRelationId, type))
		return;

	HeapTuple tuple = SearchSysCacheCopy1(TYPEOID, ObjectIdGetDatum(type));

	if (!HeapTupleIsValid(tuple))
		return;

	Form_pg_type form = (Form_pg_type) GETSTRUCT(tuple);

	if (form->typtype == TYPTYPE_DOMAIN)
		find_code_in_domain(search, type, form->typowner);
	else if (form->typtype == TYPTYPE_COMPOSITE)
		find_code_in_columns(search, lookup_rowtype_tupdesc_copy(type, -1));
	else if (form->typtype == TYPTYPE_RANGE)
		find_code_in_type(search, get_range_subtype(type));
	else if (form->typtype == TYPTYPE_MULTIRANGE)
		find_code_in_type(search, get_multirange_range(type));
	find_code_in_attachment(search, TypeRelationId, type, form->typowner,
							stored_tree(TYPEOID, tuple, Anum_pg_type_typdefaultbin));
	find_code_in_type(search, form->typbasetype);
	find_code_in_type(search, form->typelem);
}

/* A view is deparsed, so that its digest holds on a server that was restored from a dump. */
static const char *
rule_definition(Relation relation, const RewriteRule *rule)
{
	const char *name = quote_qualified_identifier(
		get_namespace_name(RelationGetNamespace(relation)), RelationGetRelationName(relation));

	if (rule->event != CMD_SELECT)
		return psprintf("%s %s", name, nodeToString(list_make2(rule->qual, rule->actions)));

	int level = guard_fix_deparsing();
	const char *query = pg_get_querydef(copyObject(linitial(rule->actions)), false);

	AtEOXact_GUC(true, level);
	return psprintf("%s %s", name, query);
}

/* A view's query is a rule.  Rules read tables with the rights of the relation's owner. */
static void
find_code_in_rules(CodeSearch *search, Relation relation)
{
	Oid owner = relation->rd_rel->relowner;
	Oid reader = search->reader;
	bool is_view = relation->rd_rel->relkind == RELKIND_VIEW;

	/* Reading a materialized view does not run its query. */
	if (relation->rd_rules == NULL || relation->rd_rel->relkind == RELKIND_MATVIEW)
		return;
	search->reader = is_view && RelationHasSecurityInvoker(relation) ? InvalidOid : owner;

	/* Taking a lock below can rebuild the relation's rules, so each is copied first. */
	for (int r = 0; relation->rd_rules != NULL && r < relation->rd_rules->numLocks; r++)
	{
		RewriteRule rule = *relation->rd_rules->rules[r];

		rule.qual = copyObject(rule.qual);
		rule.actions = copyObject(rule.actions);
		if (is_other_role(search, owner))
			add_code(search, RelationRelationId, RelationGetRelid(relation), owner,
					 rule_definition(relation, &rule));
		find_code_in_tree(search, (Node *) list_make2(rule.qual, rule.actions));
	}
	search->reader = reader;
}

static void
find_code_in_attachments(CodeSearch *search, Relation relation, const List *expressions)
{
	foreach_ptr (Node, expression, expressions)
		find_code_in_attachment(search, RelationRelationId, RelationGetRelid(relation),
								relation->rd_rel->relowner, expression);
}

/* The expressions of generated columns are among them. */
static List *
column_defaults(Relation relation)
{
	const TupleConstr *constraints = RelationGetDescr(relation)->constr;
	List *defaults = NIL;

	for (int i = 0; constraints != NULL && i < constraints->num_defval; i++)
		defaults = lappend(defaults, stringToNode(constraints->defval[i].adbin));
	return defaults;
}

/* Policies count only where row security applies to the role that reads the table. */
static void
find_code_in_policies(CodeSearch *search, Relation relation)
{
	Oid reader = OidIsValid(search->reader) ? search->reader : search->role;
	List *quals = NIL;

	if (!relation->rd_rel->relrowsecurity ||
		check_enable_rls(RelationGetRelid(relation), reader, true) != RLS_ENABLED ||
		!is_new_to(search, PolicyRelationId, RelationGetRelid(relation)))
		return;
	foreach_ptr (const RowSecurityPolicy, policy,
				 relation->rd_rsdesc ? relation->rd_rsdesc->policies : NIL)
	{
		quals = lappend(quals, copyObject(policy->qual));
		quals = lappend(quals, copyObject(policy->with_check_qual));
	}
	find_code_in_attachments(search, relation, quals);
}

/*
 * What the rewriter puts into a query that names the relation.  The lock is
 * kept, so that the relation stays as it was found.
 */
static void
find_code_run_by_reads(CodeSearch *search, Oid relid)
{
	Relation relation =
		relid >= FirstNormalObjectId ? try_relation_open(relid, AccessShareLock) : NULL;

	if (relation == NULL)
		return;
	if (is_new_to(search, RelationRelationId, relid))
	{
		Oid owner = relation->rd_rel->relowner;

		if (relation->rd_rel->relkind == RELKIND_FOREIGN_TABLE && is_other_role(search, owner))
			add_code(search, RelationRelationId, relid, owner,
					 psprintf("%s %s",
							  GetForeignServer(GetForeignTable(relid)->serverid)->servername,
							  nodeToString(GetForeignTable(relid)->options)));
		if (relation->rd_rel->relkind == RELKIND_VIEW)
			find_code_in_attachments(search, relation, column_defaults(relation));
		find_code_in_rules(search, relation);
	}

	/* These depend on the reader, so each visit may find others. */
	find_code_in_policies(search, relation);
	relation_close(relation, NoLock);
}

static void
visit_each(CodeSearch *search, const List *objects, void (*find)(CodeSearch *, Oid))
{
	foreach_oid (oid, objects)
		find(search, oid);
}

/* Triggers, defaults, generated columns and constraints.  Planning runs none of them. */
void
find_code_run_by_writes(CodeSearch *search, Oid relid)
{
	Relation relation = try_relation_open(relid, AccessShareLock);

	if (relation == NULL)
		return;

	const TupleConstr *constraints = RelationGetDescr(relation)->constr;
	const TriggerDesc *triggers = relation->trigdesc;
	List *expressions = column_defaults(relation);
	List *functions = NIL;

	for (int i = 0; constraints != NULL && i < constraints->num_check; i++)
		expressions = lappend(expressions, stringToNode(constraints->check[i].ccbin));
	for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
	{
		functions = lappend_oid(functions, triggers->triggers[i].tgfoid);
		if (triggers->triggers[i].tgqual != NULL)
			expressions = lappend(expressions, stringToNode(triggers->triggers[i].tgqual));
	}
	visit_each(search, functions, find_code_in_function);
	find_code_in_attachments(search, relation, expressions);
	find_code_in_columns(search, CreateTupleDescCopy(RelationGetDescr(relation)));
	relation_close(relation, AccessShareLock);
}

static bool
visit_function(Oid function, void *search)
{
	find_code_in_function(search, function);
	return false;
}

static bool
visit_node(Node *node, CodeSearch *search)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, visit_node, search, QTW_EXAMINE_RTES_BEFORE);
	if (IsA(node, RangeTblEntry))
	{
		find_code_run_by_reads(search, ((RangeTblEntry *) node)->relid);
		return false;
	}
	if (IsA(node, OpExpr) || IsA(node, DistinctExpr) || IsA(node, NullIfExpr))
		find_code_in_operator(search, ((OpExpr *) node)->opno);
	else if (IsA(node, ScalarArrayOpExpr))
		find_code_in_operator(search, ((ScalarArrayOpExpr *) node)->opno);
	else if (IsA(node, CoerceToDomain) || IsA(node, CoerceViaIO) || IsA(node, FuncExpr))
		find_code_in_type(search, exprType(node));
	else if (IsA(node, RangeTblFunction))
		visit_each(search, ((RangeTblFunction *) node)->funccoltypes, find_code_in_type);
	else if (IsA(node, TableFunc))
		visit_each(search, ((TableFunc *) node)->coltypes, find_code_in_type);
	check_functions_in_node(node, visit_function, search);
	return expression_tree_walker(node, visit_node, search);
}

/* The tree is an analyzed query, an expression, or a list of them. */
void
find_code_in_tree(CodeSearch *search, Node *tree)
{
	visit_node(tree, search);
}

/*
 * A plan lists every user-defined function that went into it, even one that was
 * inlined or folded away.  But it has only the hash of the OID, as cache
 * invalidation needs it, so the functions are found by trying each.
 */
static void
find_code_in_planned_functions(CodeSearch *search, const PlannedStmt *plan)
{
	if (plan->invalItems == NIL)
		return;

	Relation catalog = table_open(ProcedureRelationId, AccessShareLock);
	ScanKeyData key;

	ScanKeyInit(&key, Anum_pg_proc_oid, BTGreaterEqualStrategyNumber, F_OIDGE,
				ObjectIdGetDatum(FirstNormalObjectId));

	SysScanDesc scan = systable_beginscan(catalog, ProcedureOidIndexId, true, NULL, 1, &key);

	for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan));)
	{
		Oid function = ((Form_pg_proc) GETSTRUCT(tuple))->oid;
		uint32 hash = GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(function));

		foreach_node (PlanInvalItem, item, plan->invalItems)
			if (item->cacheId == PROCOID && item->hashValue == hash)
				find_code_in_function(search, function);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

static bool
visit_inlined_function(Oid function, void *search)
{
	if (function >= FirstNormalObjectId &&
		GetSysCacheOid1(PROCOID, Anum_pg_proc_prolang, ObjectIdGetDatum(function)) == SQLlanguageId)
		find_code_in_function(search, function);
	return false;
}

static bool
visit_index_expression(Node *node, void *search)
{
	if (node == NULL)
		return false;
	check_functions_in_node(node, visit_inlined_function, search);
	return expression_tree_walker(node, visit_index_expression, search);
}

/* The planner inlines the SQL functions of each valid index on a table, used or not. */
static void
find_code_in_indexes(CodeSearch *search, Oid relid)
{
	Relation table = try_relation_open(relid, AccessShareLock);

	if (table == NULL)
		return;
	foreach_oid (indexid,
				 is_other_role(search, table->rd_rel->relowner) ? RelationGetIndexList(table) : NIL)
	{
		HeapTuple index = SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(indexid));

		if (HeapTupleIsValid(index) && ((Form_pg_index) GETSTRUCT(index))->indisvalid)
			visit_index_expression(
				(Node *) list_make2(stored_tree(INDEXRELID, index, Anum_pg_index_indexprs),
									stored_tree(INDEXRELID, index, Anum_pg_index_indpred)),
				search);
	}
	relation_close(table, AccessShareLock);
}

/* The digests of what a plan has just run.  The caller still holds the plan's locks. */
Strings
code_run_by_plan(const PlannedStmt *plan, ParamListInfo parameters, Oid role)
{
	CodeSearch search = {.role = role};
	Strings digests = {0};

	foreach_ptr (RangeTblEntry, entry, plan->rtable)
	{
		const RTEPermissionInfo *permissions = plan_permissions(plan, entry);

		/* A partition needs no privilege: it is read under its parent's rules and policies. */
		if (entry->relid < FirstNormalObjectId || permissions == NULL ||
			permissions->requiredPerms == 0)
			continue;
		search.reader = permissions->checkAsUser;
		find_code_run_by_reads(&search, entry->relid);
		find_code_in_indexes(&search, entry->relid);
	}
	search.reader = InvalidOid;
	foreach_int (written, plan_result_relations(plan))
		find_code_run_by_writes(&search, rt_fetch(written, plan->rtable)->relid);
	for (int i = 0; parameters != NULL && i < parameters->numParams; i++)
		find_code_in_type(&search, parameters->params[i].ptype);
	find_code_in_planned_functions(&search, plan);
	foreach_ptr (Code, code, list_truncate(search.found, MAX_DIGESTS))
		strings_add(&digests, code->digest);
	return digests;
}
