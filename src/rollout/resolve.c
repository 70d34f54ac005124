/*
 * Keeps another role's objects from standing in for the catalog's in a user's index.
 *
 * A person's CREATE INDEX means what it would mean in that session, as with an
 * extension's operators in public.  But advice is deparsed for a search path of
 * pg_catalog alone, and a role that may create objects in public can add a better
 * match for its lower() or its "=".  So a statement is read both ways, and the
 * catalog's reading wins if it uses less code of roles that the caller need not trust.
 */
#include "rollout/resolve.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_utilcmd.h"
#include "utils/syscache.h"

#include "guard/guard.h"

/* The statement, and what its analysis under one search path found. */
typedef struct Reading
{
	Oid relid;
	const IndexStmt *raw;
	const char *ddl;
	int untrusted; /* uses of objects that neither the caller nor a superuser owns */
	bool implicit_operator;
} Reading;

/* NULLIF, IS DISTINCT FROM and CASE x WHEN look up "=", and have no syntax to qualify it. */
bool
has_implicit_operator(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	return IsA(node, NullIfExpr) || IsA(node, DistinctExpr) ||
		   (IsA(node, CaseExpr) && ((CaseExpr *) node)->arg != NULL) ||
		   expression_tree_walker(node, has_implicit_operator, unused);
}

static void
count_object(Reading *reading, int cache, AttrNumber owner_column, Oid object)
{
	Oid owner = GetSysCacheOid1(cache, owner_column, ObjectIdGetDatum(object));

	reading->untrusted += owner != GetUserId() && !superuser_arg(owner);
}

static bool
count_function(Oid function, void *reading)
{
	count_object(reading, PROCOID, Anum_pg_proc_proowner, function);
	return false;
}

static bool
count_untrusted(Node *node, void *reading)
{
	if (node == NULL)
		return false;
	check_functions_in_node(node, count_function, reading);
	if (IsA(node, OpExpr) || IsA(node, NullIfExpr) || IsA(node, DistinctExpr))
		count_object(reading, OPEROID, Anum_pg_operator_oprowner, ((OpExpr *) node)->opno);
	else if (IsA(node, ScalarArrayOpExpr))
		count_object(reading, OPEROID, Anum_pg_operator_oprowner,
					 ((ScalarArrayOpExpr *) node)->opno);
	else if (IsA(node, CoerceToDomain))
		count_object(reading, TYPEOID, Anum_pg_type_typowner, exprType(node));
	return expression_tree_walker(node, count_untrusted, reading);
}

/* Analysis looks names up, but runs none of the functions that it finds. */
static void
read_as_caller(void *argument)
{
	Reading *reading = argument;
	IndexStmt *statement =
		transformIndexStmt(reading->relid, copyObject((IndexStmt *) reading->raw), reading->ddl);
	List *expressions = list_make1(statement->whereClause);

	foreach_node (IndexElem, elem, statement->indexParams)
		expressions = lappend(expressions, elem->expr);
	count_untrusted((Node *) expressions, reading);
	reading->implicit_operator = has_implicit_operator((Node *) expressions, NULL);
}

static void
read_with_catalog_alone(void *reading)
{
	guard_fix_deparsing();
	read_as_caller(reading);
}

/*
 * Should the statement be read with only pg_catalog on the search path?  The caller holds a lock
 * on the table.  An error in the statement is left for the caller's own analysis to report.
 */
bool
search_path_misleads(Oid relid, const IndexStmt *raw, const char *ddl)
{
	Reading callers = {relid, raw, ddl};
	Reading catalogs = callers;

	if (guard_try_and_undo(read_as_caller, &callers) != NULL || callers.untrusted == 0 ||
		guard_try_and_undo(read_with_catalog_alone, &catalogs) != NULL ||
		catalogs.untrusted >= callers.untrusted)
		return false;

	/* The build would look the operator up again, on this same search path. */
	if (catalogs.implicit_operator)
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_FUNCTION),
				errmsg("another role's function or operator hides a built-in one that ddl uses"),
				errdetail("The operator of NULLIF, IS DISTINCT FROM or CASE cannot be qualified."),
				errhint("Set search_path to pg_catalog, and qualify the other names."));
	ereport(NOTICE,
			errmsg("another role's function or operator hides a built-in one that ddl uses"),
			errdetail("The built-in one is taken."),
			errhint("To use the other, qualify it with its schema."));
	return true;
}
