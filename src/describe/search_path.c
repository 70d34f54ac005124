/*
 * Autovacuum, a restore and, from 17, CREATE INDEX run an index's functions with
 * only pg_catalog on the path.  A body that is kept as text looks its names up
 * as it runs, and PL/pgSQL does so only in the branches that it reaches.  So the
 * text is searched for unqualified names of objects in other schemas, and the
 * functions that it calls are searched in turn.  No user's code runs.
 */
#include "describe/search_path.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_language.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_ts_config.h"
#include "catalog/pg_ts_dict.h"
#include "catalog/pg_type.h"
#include "commands/proclang.h"
#include "common/keywords.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/syscache.h"

#include "describe/deparse.h"
#include "describe/token_list.h"
#include "lookups.h"
#include "sqltext/sql_text.h"

/* A catalog whose cache has an object's name as its first key. */
typedef struct Catalog
{
	int cache;
	AttrNumber schema;
} Catalog;

static const Catalog functions = {PROCNAMEARGSNSP, Anum_pg_proc_pronamespace};
static const Catalog operators = {OPERNAMENSP, Anum_pg_operator_oprnamespace};
static const Catalog types = {TYPENAMENSP, Anum_pg_type_typnamespace}; /* and so tables */
static const Catalog collations = {COLLNAMEENCNSP, Anum_pg_collation_collnamespace};
static const Catalog relations = {RELNAMENSP, Anum_pg_class_relnamespace};
static const Catalog configurations = {TSCONFIGNAMENSP, Anum_pg_ts_config_cfgnamespace};
static const Catalog dictionaries = {TSDICTNAMENSP, Anum_pg_ts_dict_dictnamespace};

typedef struct PathSearch
{
	List *visited;    /* functions */
	Oid culprit;      /* the first that relies on the path */
	const char *name; /* the first that it looks up there */
	List *schemas;    /* that a path needs */
} PathSearch;

typedef struct Body
{
	PathSearch *search;
	Oid function;
	List *types;  /* of its arguments and result, and those that it names */
	List *locals; /* names of arguments, variables and WITH queries */
	int narguments;
	Oid *argument_types;
	char **argument_names; /* may be NULL */
	Oid left;              /* the type of the current operator's operand, if it is an argument */
	Oid right;
} Body;

static bool visit_function(Oid function, void *context);

static Oid
schema_of(const Catalog *catalog, HeapTuple tuple)
{
	bool isnull;

	return DatumGetObjectId(SysCacheGetAttr(catalog->cache, tuple, catalog->schema, &isnull));
}

/* The rows of the objects with this name, in every schema that is not temporary. */
static List *
objects_named(const Catalog *catalog, const char *name)
{
	NameData key;
	List *objects = NIL;

	namestrcpy(&key, name);

	CatCList *list = SearchSysCacheList1(catalog->cache, NameGetDatum(&key));

	for (int i = 0; i < list->n_members; i++)
		if (!isAnyTempNamespace(schema_of(catalog, &list->members[i]->tuple)))
			objects = lappend(objects, heap_copytuple(&list->members[i]->tuple));
	ReleaseSysCacheList(list);
	return objects;
}

static bool
is_own_type(const Body *body, Oid type)
{
	return type >= FirstNormalObjectId && list_member_oid(body->types, type);
}

/* The type of the argument that the token names, or InvalidOid. */
static Oid
argument_type(const Body *body, const Token *token)
{
	if (token_is(token - 1, ".") || token_is(token - 1, "::") || token_is(token + 1, ".") ||
		token_is(token + 1, "::") || token_is(token + 1, "[") || token_is(token + 1, "("))
		return InvalidOid;
	for (int i = 0; i < body->narguments; i++)
		if (token_is(token, psprintf("$%d", i + 1)) ||
			(token_is_identifier(token) && body->argument_names != NULL &&
			 strcmp(token_value(token), body->argument_names[i]) == 0))
			return body->argument_types[i];
	return InvalidOid;
}

static bool
takes_operand(const Body *body, HeapTuple tuple)
{
	Form_pg_operator form = (Form_pg_operator) GETSTRUCT(tuple);

	return (OidIsValid(body->left) || OidIsValid(body->right)) &&
		   (!OidIsValid(body->left) || body->left == form->oprleft) &&
		   (!OidIsValid(body->right) || body->right == form->oprright);
}

/* As pg_trgm's "%" does text, which no built-in "%" takes. */
static bool
alone_takes_operand(const Body *body, HeapTuple tuple)
{
	Form_pg_operator form = (Form_pg_operator) GETSTRUCT(tuple);

	if (!takes_operand(body, tuple))
		return false;
	foreach_ptr (HeapTupleData, other, objects_named(&operators, NameStr(form->oprname)))
		if (schema_of(&operators, other) == PG_CATALOG_NAMESPACE && takes_operand(body, other))
			return false;
	return true;
}

/* A name that pg_catalog has too, such as citext's "=", is meant where the body has its type. */
static bool
overloads_for_body(const Body *body, const Catalog *catalog, HeapTuple tuple)
{
	if (catalog == &operators)
		return is_own_type(body, ((Form_pg_operator) GETSTRUCT(tuple))->oprleft) ||
			   is_own_type(body, ((Form_pg_operator) GETSTRUCT(tuple))->oprright) ||
			   alone_takes_operand(body, tuple);
	for (int i = 0; catalog == &functions && i < ((Form_pg_proc) GETSTRUCT(tuple))->pronargs; i++)
		if (is_own_type(body, ((Form_pg_proc) GETSTRUCT(tuple))->proargtypes.values[i]))
			return true;
	return false;
}

/* The qualifier is NULL for a name that has none. */
static void
look_up(Body *body, const Catalog *catalog, const char *qualifier, const char *name)
{
	PathSearch *search = body->search;
	List *objects = objects_named(catalog, name);
	bool built_in = false;

	foreach_ptr (HeapTupleData, tuple, objects)
		built_in |= schema_of(catalog, tuple) == PG_CATALOG_NAMESPACE;
	foreach_ptr (HeapTupleData, tuple, objects)
	{
		Oid schema = schema_of(catalog, tuple);

		if (qualifier != NULL ? schema != get_namespace_oid(qualifier, true)
							  : schema == PG_CATALOG_NAMESPACE ||
									(built_in && !overloads_for_body(body, catalog, tuple)))
			continue;
		if (qualifier == NULL && !OidIsValid(search->culprit))
		{
			search->culprit = body->function;
			search->name = name;
		}
		if (qualifier == NULL)
			search->schemas = list_append_unique_oid(search->schemas, schema);
		if (catalog == &functions)
			visit_function(((Form_pg_proc) GETSTRUCT(tuple))->oid, search);
		else if (catalog == &operators)
			visit_function(((Form_pg_operator) GETSTRUCT(tuple))->oprcode, search);
		else if (catalog == &types)
			body->types = lappend_oid(body->types, ((Form_pg_type) GETSTRUCT(tuple))->oid);
	}
}

/* A literal of a type such as regconfig is a name too. */
static void
look_up_literal(Body *body, Oid type, const Token *literal)
{
	Tokens tokens = {text_span(token_value(literal)), false};
	Token name = token_next(&tokens);
	const Catalog *catalog = type == REGCONFIGOID       ? &configurations
							 : type == REGDICTIONARYOID ? &dictionaries
							 : type == REGCLASSOID      ? &relations
							 : type == REGTYPEOID       ? &types
							 : type == REGPROCOID       ? &functions
														: NULL;

	if (catalog != NULL && token_is_identifier(&name) && token_next(&tokens).kind == TOKEN_END)
		look_up(body, catalog, NULL, token_value(&name));
}

static void
look_up_call(Body *body, const char *qualifier, const Token *name)
{
	int keyword = ScanKeywordLookup(token_value(name), &ScanKeywords);

	if (qualifier == NULL && name->kind == TOKEN_WORD && keyword >= 0 &&
		(ScanKeywordCategories[keyword] == RESERVED_KEYWORD ||
		 ScanKeywordCategories[keyword] == COL_NAME_KEYWORD))
		return;
	look_up(body, &functions, qualifier, token_value(name));
	if (name[2].kind != TOKEN_STRING || !token_is(&name[3], ","))
		return;
	foreach_ptr (HeapTupleData, tuple, objects_named(&functions, token_value(name)))
	{
		Form_pg_proc form = (Form_pg_proc) GETSTRUCT(tuple);

		if (form->pronargs > 1)
			look_up_literal(body, form->proargtypes.values[0], &name[2]);
	}
}

/* Does a type or a table stand between these tokens? */
static bool
names_type(const Token *before, const Token *after, bool declaring)
{
	return token_is(before, "::") || token_is(before, "join") || token_is(before, "table") ||
		   (token_is(before, "from") && !token_is(before - 1, "distinct")) ||
		   (token_is(before, "as") && (token_is(after, ")") || token_is(after, "["))) ||
		   after->kind == TOKEN_STRING ||
		   (declaring && token_is_identifier(before) &&
			(token_is(before - 1, ";") || token_is(before - 1, "declare") ||
			 token_is(before, "constant")));
}

static void
read_name(Body *body, const Token *token, bool declaring)
{
	bool qualified = token_is(token - 1, ".") && token_is_identifier(token - 2);
	const char *qualifier = qualified ? token_value(token - 2) : NULL;
	const Token *before = qualified ? token - 3 : token - 1;
	Node *name = (Node *) makeString(token_value(token));

	if (token_is(token + 1, ".") || token_is(before, "."))
		return;
	if ((declaring && (token_is(before, ";") || token_is(before, "declare"))) ||
		(token_is(token + 1, "as") && token_is(token + 2, "(")))
		body->locals = lappend(body->locals, name);
	else if (token_is(before, "collate"))
		look_up(body, &collations, qualifier, strVal(name));
	else if (token_is(token + 1, "(") && !token_is(before, "::") && !token_is(before, "as"))
		look_up_call(body, qualifier, token);
	else if (qualified && token_is(token + 1, "%") && token_is(token + 2, "type"))
		look_up(body, &types, NULL, qualifier);
	else if (names_type(before, token + 1, declaring) &&
			 (!token_is(before, "from") || !list_member(body->locals, name)))
		look_up(body, &types, qualifier, strVal(name));
	if (token_is(before, "::") && before[-1].kind == TOKEN_STRING)
		look_up_literal(body, TypenameGetTypid(strVal(name)), before - 1);
}

static void
read_operator(Body *body, const Token *token)
{
	body->left = argument_type(body, token - 1);
	body->right = argument_type(body, token + 1);
	look_up(body, &operators, token_is(token - 1, ".") ? token_value(token - 2) : NULL,
			token_is(token, "!=") ? "<>" : span_text(token->span));
}

/* So many empty tokens lie at each end, so that a token's neighbours can always be read. */
#define MARGIN 4

static void
read_text(Body *body, const char *text)
{
	Tokens reader = {text_span(text), false};
	Token empty = {.kind = TOKEN_END, .span = text_span("")};
	Token *tokens = NULL;
	int count = 0;
	bool declaring = false;
	bool executing = false;

	check_stack_depth();
	for (int i = 0; i < MARGIN; i++)
		APPEND(tokens, count) = empty;
	for (Token token; (token = token_next_code(&reader)).kind != TOKEN_END;)
		APPEND(tokens, count) = token;
	for (int i = 0; i < MARGIN; i++)
		APPEND(tokens, count) = empty;
	for (const Token *token = tokens + MARGIN; token < tokens + count - MARGIN; token++)
	{
		CHECK_FOR_INTERRUPTS();
		if (token_is(token, "declare") || token_is(token, "begin"))
			declaring = token_is(token, "declare");
		else if (token_is(token, "execute") || token_is(token, ";"))
			executing = token_is(token, "execute");
		else if (token_is_identifier(token))
			read_name(body, token, declaring);
		else if (token->kind == TOKEN_OPERATOR && !token_is(token + 1, "type") &&
				 !token_is(token + 1, "rowtype"))
			read_operator(body, token);
		else if (token->kind == TOKEN_STRING && executing)
			read_text(body, token_value(token));
	}
}

static void
read_source(PathSearch *search, HeapTuple tuple)
{
	Form_pg_proc form = (Form_pg_proc) GETSTRUCT(tuple);
	Body body = {search, form->oid, list_make1_oid(getBaseType(form->prorettype))};
	char *modes;
	bool isnull;

	body.narguments = get_func_arg_info(tuple, &body.argument_types, &body.argument_names, &modes);
	for (int i = 0; i < body.narguments; i++)
	{
		body.types = lappend_oid(body.types, getBaseType(body.argument_types[i]));
		if (body.argument_names != NULL)
			body.locals = lappend(body.locals, makeString(body.argument_names[i]));
	}
	read_text(&body,
			  TextDatumGetCString(SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosrc, &isnull)));
}

static bool
sets_search_path(HeapTuple tuple)
{
	bool isnull;
	Datum settings = SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_proconfig, &isnull);
	Datum *items;
	int count = 0;

	if (!isnull)
		deconstruct_array(DatumGetArrayTypeP(settings), TEXTOID, -1, false, TYPALIGN_INT, &items,
						  NULL, &count);
	for (int i = 0; i < count; i++)
		if (strncmp(TextDatumGetCString(items[i]), "search_path=", strlen("search_path=")) == 0)
			return true;
	return false;
}

static bool
visit_node(Node *node, void *search)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, visit_node, search, 0);
	check_functions_in_node(node, visit_function, search);
	return expression_tree_walker(node, visit_node, search);
}

/* A function's own path holds for those that it calls, too. */
static bool
visit_function(Oid function, void *context)
{
	PathSearch *search = context;

	if (function < FirstNormalObjectId || list_member_oid(search->visited, function))
		return false;
	search->visited = lappend_oid(search->visited, function);

	HeapTuple tuple = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(function));

	if (!HeapTupleIsValid(tuple) || sets_search_path(tuple))
		return false;

	Oid language = ((Form_pg_proc) GETSTRUCT(tuple))->prolang;
	Node *parsed = stored_tree(PROCOID, tuple, Anum_pg_proc_prosqlbody);

	if (parsed != NULL)
		visit_node(parsed, search);
	else if (language == SQLlanguageId || language == get_language_oid("plpgsql", true))
		read_source(search, tuple);
	return false;
}

/*
 * NULL, or which function in the expression relies on the path, and the remedy.  The caller has
 * called guard_fix_deparsing().
 */
const char *
search_path_reliance(Node *expression)
{
	PathSearch search = {0};
	StringInfoData path;

	visit_node(expression, &search);
	if (!OidIsValid(search.culprit))
		return NULL;
	initStringInfo(&path);
	foreach_oid (oid, search.schemas)
		appendStringInfo(&path, "%s, ", quote_name(NULL, get_namespace_name(oid)));

	const char *function = sql_on_one_line(format_procedure(search.culprit));

	return psprintf("function %s finds \"%s\" through search_path, which autovacuum and restores "
					"leave empty; run ALTER FUNCTION %s SET search_path = %spg_temp, and ask again",
					function, search.name, function, path.data);
}
