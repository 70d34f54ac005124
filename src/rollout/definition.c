/*
 * Describes an index exactly, which an IndexDef alone does not.
 *
 * Advising asks only which searches an index can do.  To drop one index for
 * another, or to take one for the index that a user asked for, more must agree.
 */
#include "rollout/definition.h"

#include "access/htup_details.h"
#include "access/reloptions.h"
#include "catalog/pg_index.h"
#include "commands/defrem.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "describe/deparse.h"
#include "describe/opclasses.h"
#include "lookups.h"
#include "search/methods/method.h"

static int
by_name(const ListCell *a, const ListCell *b)
{
	return strcmp(lfirst_node(DefElem, a)->defname, lfirst_node(DefElem, b)->defname);
}

/* Deparses a list of DefElems, in order of name so that equal lists give equal text. */
const char *
deparse_options(List *options)
{
	List *sorted = list_copy(options);
	StringInfoData sql;

	list_sort(sorted, by_name);
	initStringInfo(&sql);
	foreach_ptr (DefElem, option, sorted)
		appendStringInfo(&sql, "%s%s = %s", sql.len > 0 ? ", " : "",
						 quote_identifier(option->defname),
						 quote_literal_cstr(option->arg ? defGetString(option) : "true"));
	return sql.data;
}

/*
 * An IndexDef has "name" for (name::text), since both do the same searches.  But
 * only the first serves ON CONFLICT (name), and one cannot be attached to the other.
 */
static void
keep_cast(const Subject *subject, IndexDef *index, int k, Node *expression, Oid opclass)
{
	Key *key = &index->keys[k];

	while (IsA(expression, CollateExpr))
		expression = (Node *) ((CollateExpr *) expression)->arg;
	if (!IsA(expression, RelabelType))
		return;
	key->is_expression = true;
	key->name = expression_sql(subject, expression);
	key->columns = expression_columns(subject, expression);
	key_set_class(key, exprType(expression), get_index_am_oid(index->method, false), opclass);
}

/*
 * "options" has a list for the index, and then one for each key's class.  A
 * B-tree's say only how it is packed.  Those of other methods can set how exact
 * it is, as pages_per_range and siglen do.
 */
static void
finish(Definition *definition, bool nulls_not_distinct, List *options)
{
	const IndexDef *index = &definition->index;

	definition->tuning = "";
	foreach_ptr (List, each, index_method(index) == &btree_method ? NIL : options)
		definition->tuning = psprintf("%s(%s)", definition->tuning, deparse_options(each));
	definition->signature =
		psprintf("%d %d %s (%s) (%s) %s %s", index->unique, nulls_not_distinct, index->method,
				 deparse_keys(index->keys, index->nkeys, true),
				 deparse_keys(index->included, index->nincluded, false), definition->tuning,
				 definition->predicate ? definition->predicate : "");
}

/* DefElems: the WITH clause of an index that the caller has locked. */
List *
storage_options(Oid indexid)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(indexid));
	bool none;
	Datum stored = SysCacheGetAttr(RELOID, tuple, Anum_pg_class_reloptions, &none);
	List *options = none ? NIL : untransformRelOptions(stored);

	ReleaseSysCache(tuple);
	return options;
}

/* The caller holds a lock on the index. */
Definition
definition_of_index(const Subject *subject, Oid indexid)
{
	Definition definition = {.index = index_describe(subject, indexid)};
	HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(indexid));
	Form_pg_index form = (Form_pg_index) GETSTRUCT(tuple);
	List *expressions = (List *) stored_tree(INDEXRELID, tuple, Anum_pg_index_indexprs);
	Node *predicate = stored_tree(INDEXRELID, tuple, Anum_pg_index_indpred);
	List *options = list_make1(storage_options(indexid));

	for (int k = 0, used = 0; k < definition.index.nkeys; k++)
	{
		if (form->indkey.values[k] == InvalidAttrNumber)
			keep_cast(subject, &definition.index, k, list_nth(expressions, used++),
					  get_index_column_opclass(indexid, k + 1));
		options = lappend(options, untransformRelOptions(get_attoptions(indexid, (int16) (k + 1))));
	}
	definition.predicate = predicate ? expression_sql(subject, predicate) : NULL;
	finish(&definition, form->indnullsnotdistinct, options);
	ReleaseSysCache(tuple);
	return definition;
}

Definition
definition_of_statement(const Subject *subject, const IndexStmt *raw, const IndexParts *parts)
{
	Definition definition = {.index = parts_describe(subject, parts)};
	List *options = list_make1(raw->options);

	for (int k = 0; k < parts->nkeys; k++)
	{
		keep_cast(subject, &definition.index, k, list_nth(parts->columns, k), parts->classes[k]);
		options = lappend(options, list_nth_node(IndexElem, raw->indexParams, k)->opclassopts);
	}

	/* The server stores WHERE true as no predicate. */
	if (make_ands_implicit(parts->predicate) != NIL)
		definition.predicate = expression_sql(subject, (Node *) parts->predicate);
	finish(&definition, raw->nulls_not_distinct, options);
	return definition;
}
