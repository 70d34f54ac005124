/*
 * Lists the search paths under which a statement may have run.
 *
 * The text may not parse yet, so its tables and functions are found among its tokens.
 * A word that is taken for a name by mistake costs only a needless trial.
 */
#include "ingest/paths.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "describe/token_list.h"

#define DEFAULT_PATH "\"$user\", public"

/* A database with a schema for each tenant has a table's name in thousands. */
#define MAX_SCHEMAS 8

/* Adds the schemas that have a relation, or a function, of this name. */
static List *
add_schemas(List *schemas, const char *name, bool is_function)
{
	CatCList *found =
		SearchSysCacheList1(is_function ? PROCNAMEARGSNSP : RELNAMENSP, CStringGetDatum(name));

	for (int m = 0; m < found->n_members && list_length(schemas) < MAX_SCHEMAS; m++)
	{
		void *form = GETSTRUCT(&found->members[m]->tuple);
		Oid schema = is_function ? ((Form_pg_proc) form)->pronamespace
								 : ((Form_pg_class) form)->relnamespace;

		if ((schema >= FirstNormalObjectId || schema == PG_PUBLIC_NAMESPACE) &&
			!isAnyTempNamespace(schema))
			schemas = list_append_unique_oid(schemas, schema);
	}
	ReleaseSysCacheList(found);
	return schemas;
}

static List *
schemas_of(const char *text)
{
	static const char *const before_table[] = {"from", "join",  "update", "into",
											   "only", "table", "using"};
	TokenList list = tokens_of(text);
	List *schemas = NIL;

	for (int t = 1; t < list.count; t++)
	{
		const char *name = token_identifier(&list.items[t]);
		const Token *next = &list.items[Min(t + 1, list.count - 1)];

		if (name == NULL || token_is(&list.items[t - 1], ".") || token_is(next, "."))
			continue;
		for (size_t w = 0; w < lengthof(before_table); w++)
			if (token_is(&list.items[t - 1], before_table[w]))
				schemas = add_schemas(schemas, name, false);
		if (token_is(next, "("))
			schemas = add_schemas(schemas, name, true);
	}
	list_sort(schemas, list_oid_cmp);
	return schemas;
}

/* The given path, which may be NULL; then one led by each schema that has a name of the text. */
List *
paths_to_try(const char *text, const char *given)
{
	List *leaders = NIL;
	List *paths = list_make1(pstrdup(given ? given : DEFAULT_PATH));
	StringInfoData others;

	initStringInfo(&others);
	foreach_oid (schema, schemas_of(text))
	{
		const char *name = get_namespace_name(schema);

		if (name == NULL)
			continue; /* it has just been dropped */
		appendStringInfo(&others, ", %s", quote_identifier(name));
		if (given != NULL || schema != PG_PUBLIC_NAMESPACE)
			leaders = lappend(leaders, (char *) quote_identifier(name));
	}
	foreach_ptr (const char, leader, leaders)
		paths = lappend(paths, psprintf("%s, public%s", leader, others.data));
	return paths;
}
