/*
 * Writes values into a statement in place of its parameters.
 *
 * Only a parameter that is compared with a column, or that is a LIMIT or an OFFSET,
 * gets one.  Any other stays a parameter, so no index is ever advised on an
 * expression with a constant that we made up.
 *
 * The caller has become the statement's role, in guarded work.
 */
#include "ingest/values.h"

#include <math.h>

#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_statistic.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "describe/indexes.h"
#include "describe/quals.h"
#include "describe/token_list.h"
#include "hypothetical/replan.h"
#include "ingest/repair.h"
#include "profile/profile.h"

typedef struct ValueSearch
{
	const WorkloadEntry *entry;
	double rows_per_call; /* negative if unknown */
	ValueChoice choice;
	List *queries; /* the current one first, then those around it */
	int count;
	const char **literals;
} ValueSearch;

/* A column that is compared with a parameter. */
typedef struct ComparedColumn
{
	Oid relid;
	AttrNumber column;
	Oid op; /* with the column on its left */
} ComparedColumn;

static Node *
without_casts(Node *node)
{
	for (;;)
	{
		node = strip_implicit_coercions(node);
		if (node != NULL && IsA(node, RelabelType))
			node = (Node *) ((RelabelType *) node)->arg;
		else if (node != NULL && IsA(node, ArrayCoerceExpr))
			node = (Node *) ((ArrayCoerceExpr *) node)->arg;
		else
			return node;
	}
}

/* NULL unless the node is a parameter that has no value yet. */
static const Param *
open_parameter(const ValueSearch *search, Node *node)
{
	const Param *parameter = (Param *) without_casts(node);

	return parameter != NULL && IsA(parameter, Param) && parameter->paramkind == PARAM_EXTERN &&
				   parameter->paramid <= search->count &&
				   search->literals[parameter->paramid - 1] == NULL
			   ? parameter
			   : NULL;
}

static void
give_value(ValueSearch *search, const Param *parameter, const char *value)
{
	if (value != NULL)
		search->literals[parameter->paramid - 1] =
			psprintf("%s::%s", quote_literal_cstr(value),
					 format_type_with_typemod(parameter->paramtype, -1));
}

/* Follows a Var through joins, views and subqueries to the column of a table. */
static bool
find_column(Node *node, List *queries, ComparedColumn *comparison)
{
	const Var *var = (Var *) without_casts(node);

	check_stack_depth();
	if (var == NULL || !IsA(var, Var) || var->varattno <= 0 ||
		(int) var->varlevelsup >= list_length(queries))
		return false;
	queries = list_copy_tail(queries, (int) var->varlevelsup);

	const RangeTblEntry *entry = rt_fetch(var->varno, ((Query *) linitial(queries))->rtable);

	if (entry->rtekind == RTE_JOIN)
		return find_column(list_nth(entry->joinaliasvars, var->varattno - 1), queries, comparison);
	if (entry->rtekind == RTE_SUBQUERY)
	{
		const TargetEntry *output = get_tle_by_resno(entry->subquery->targetList, var->varattno);

		return output != NULL &&
			   find_column((Node *) output->expr, lcons(entry->subquery, queries), comparison);
	}
	comparison->relid = entry->relid;
	comparison->column = var->varattno;
	return entry->rtekind == RTE_RELATION;
}

/* The constant after "column operator" in a printed condition, or NULL. */
static const char *
constant_in(const char *condition, const char *column, const char *op)
{
	TokenList list = tokens_of(condition ? condition : "");
	const Token *end = list.items + list.count;

	for (const Token *name = list.items; name < end; name++)
	{
		const Token *next = name + 1;

		if (text_compare(token_identifier(name), column) != 0)
			continue;
		while (next < end && next->kind != TOKEN_OPERATOR)
			next++; /* past a cast of the column */
		if (next + 1 >= end || !token_is(next++, op))
			continue;
		if (token_is(next, "any") && next + 2 < end)
			next += 2;
		if (next->kind == TOKEN_NUMBER || (*next->span.start == '\'' && !next->unterminated))
			return token_value(next);
	}
	return NULL;
}

/* A custom plan shows the values that it was made for. */
static const char *
printed_value(const ValueSearch *search, const ComparedColumn *comparison)
{
	const char *column = get_attname(comparison->relid, comparison->column, false);
	const char *op = get_opname(comparison->op);
	const char *value = NULL;

	foreach_ptr (const PrintedNode, node, printed_nodes(search->entry->plan))
	{
		if (value == NULL)
			value = constant_in(node->index_condition, column, op);
		if (value == NULL)
			value = constant_in(node->filter, column, op);
	}
	return value;
}

/* The constant that a partial index compares the column with.  It was built for some statement. */
static const char *
indexed_value(Oid leaf, const char *column, Oid op)
{
	Relation table = table_open(leaf, AccessShareLock);
	List *context = deparse_context_for(RelationGetRelationName(table), leaf);
	const char *value = NULL;

	foreach_oid (indexid, valid_indexes(table))
	{
		Relation index = index_open(indexid, AccessShareLock);
		Node *predicate = (Node *) RelationGetIndexPredicate(index);

		if (value == NULL && predicate != NULL)
			value = constant_in(deparse_expression(predicate, context, false, false), column,
								get_opname(op));
		index_close(index, NoLock);
	}
	table_close(table, NoLock);
	return value;
}

/* The value at a share of the way through a slot of the statistics, or NULL if it has none. */
static const char *
value_in_slot(HeapTuple statistics, int kind, double share, int skip)
{
	AttStatsSlot slot;

	if (!get_attstatsslot(&slot, statistics, kind, InvalidOid, ATTSTATSSLOT_VALUES) ||
		slot.nvalues == 0)
		return NULL;
	return value_text(slot.values[((int) rint(share * (slot.nvalues - 1)) + skip) % slot.nvalues],
					  slot.valuetype);
}

/* Which share of a histogram lies below the value that makes a bound keep few, half or all rows. */
static double
share_below_bound(ValueChoice choice, bool is_upper)
{
	double kept = choice == VALUES_RARE ? 0 : choice == VALUES_USUAL ? 0.5 : 1;

	return is_upper ? kept : 1 - kept;
}

static const char *
value_from_statistics(ValueSearch *search, const ComparedColumn *comparison, int skip)
{
	if (!relation_is_readable(comparison->relid))
		return NULL;

	Oid leaf = profile_of_table(comparison->relid)->sample;
	const char *column = get_attname(comparison->relid, comparison->column, false);
	HeapTuple statistics = column_statistics(leaf, get_attnum(leaf, column));
	RegProcedure estimator = get_oprrest(comparison->op);
	bool is_upper = estimator == F_SCALARLTSEL || estimator == F_SCALARLESEL;
	const char *indexed = search->choice == VALUES_USUAL && skip == 0
							  ? indexed_value(leaf, column, comparison->op)
							  : NULL;

	if (indexed != NULL || statistics == NULL)
		return indexed;
	if (is_upper || estimator == F_SCALARGTSEL || estimator == F_SCALARGESEL)
		return value_in_slot(statistics, STATISTIC_KIND_HISTOGRAM,
							 share_below_bound(search->choice, is_upper), 0);
	if (estimator != F_EQSEL && estimator != F_NEQSEL)
		return NULL;

	/* The common values come commonest first.  The histogram holds the others. */
	const char *common = value_in_slot(statistics, STATISTIC_KIND_MCV,
									   search->choice == VALUES_COMMON  ? 0
									   : search->choice == VALUES_USUAL ? 0.5
																		: 1,
									   skip);
	const char *other = value_in_slot(statistics, STATISTIC_KIND_HISTOGRAM, 0.5, skip);

	return common == NULL || (other != NULL && search->choice != VALUES_COMMON) ? other : common;
}

static void
fill_comparison(ValueSearch *search, Oid op, Node *left, Node *right)
{
	ComparedColumn comparison = {.op = op};
	const Param *parameter = open_parameter(search, right);

	if (parameter == NULL || !OidIsValid(op) || !find_column(left, search->queries, &comparison))
		return;
	give_value(search, parameter,
			   search->choice == VALUES_PRINTED ? printed_value(search, &comparison)
												: value_from_statistics(search, &comparison, 0));
}

static void
fill_list(ValueSearch *search, const ScalarArrayOpExpr *list)
{
	ComparedColumn comparison = {.op = list->opno};
	Node *items = without_casts(lsecond(list->args));

	if (search->choice == VALUES_PRINTED)
		fill_comparison(search, list->opno, linitial(list->args), items);
	else if (IsA(items, ArrayExpr) &&
			 find_column(linitial(list->args), search->queries, &comparison))
		foreach_ptr (Node, node, ((ArrayExpr *) items)->elements)
		{
			const Param *parameter = open_parameter(search, node);

			if (parameter != NULL)
				give_value(search, parameter,
						   value_from_statistics(search, &comparison, foreach_current_index(node)));
		}
}

/* Without a value, the planner expects a LIMIT to take a tenth of all rows. */
static void
fill_limit(ValueSearch *search, const Query *query)
{
	const Param *count = open_parameter(search, query->limitCount);
	const Param *offset = open_parameter(search, query->limitOffset);
	double rows = search->rows_per_call;

	foreach_ptr (PrintedNode, node, printed_nodes(search->entry->plan))
		if (strcmp(node->type, "Limit") == 0)
		{
			rows = Max(node->plan_rows, node->rows);
			break;
		}
	if (count != NULL && rows >= 0)
		search->literals[count->paramid - 1] = psprintf("%.0f", Max(ceil(rows), 1));
	if (offset != NULL)
		search->literals[offset->paramid - 1] = "0";
}

static bool
fill_node(Node *node, ValueSearch *search)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
	{
		fill_limit(search, (Query *) node);
		search->queries = lcons(node, search->queries);
		query_tree_walker((Query *) node, fill_node, search, 0);
		search->queries = list_delete_first(search->queries);
		return false;
	}
	if (is_opclause(node) && list_length(((OpExpr *) node)->args) == 2)
	{
		Oid op = ((OpExpr *) node)->opno;

		fill_comparison(search, op, get_leftop(node), get_rightop(node));
		fill_comparison(search, get_commutator(op), get_rightop(node), get_leftop(node));
	}
	else if (IsA(node, ScalarArrayOpExpr))
		fill_list(search, (ScalarArrayOpExpr *) node);
	return expression_tree_walker(node, fill_node, search);
}

/* The text can be analyzed as it is.  rows_per_call is negative if it is not known. */
const char *
text_with_values(const char *text, const WorkloadEntry *entry, double rows_per_call,
				 ValueChoice choice)
{
	Analyzed analyzed = example_analyze(&(Statement){.query = text}, &(Example){0});
	ValueSearch search = {entry, rows_per_call, choice, .count = analyzed.nparameters,
						  .literals = NEW_ARRAY(const char *, analyzed.nparameters)};

	fill_node((Node *) analyzed.queries, &search);
	return fill_parameters(text, search.count, search.literals);
}
