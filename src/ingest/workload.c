/*
 * Turns the entries of a workload into records, and stores them.
 *
 * Entries whose texts differ only in their values are one statement.  Its counters
 * say how often it runs, and its logged executions say what it does.  So the
 * counters are planned only if no execution could be, and otherwise weigh those.
 */
#include "ingest/workload.h"

#include <math.h>

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/fmgrprotos.h"
#include "utils/memutils.h"

#include "describe/token_list.h"
#include "ingest/measures.h"
#include "ingest/repair.h"
#include "ingest/trial.h"
#include "ingest/writes.h"
#include "sqltext/statement_text.h"
#include "store/evidence.h"
#include "store/format_write.h"

/* One statement of an entry's text, which can be a script. */
typedef struct WorkloadItem
{
	WorkloadEntry *entry;
	const char *text;
	const char *typed; /* the same, with the types that a PREPARE declared */
	bool in_script;
	const char *key; /* the same for all the items of one statement */
} WorkloadItem;

/* The items of one statement. */
typedef struct ItemGroup
{
	WorkloadItem *items;
	int count;
} ItemGroup;

/* The evidence so far, as the items of a document's two arrays. */
typedef struct Ingested
{
	StringInfoData records;
	StringInfoData at_risk;
} Ingested;

/* Is it a word that pg_stat_statements takes for a value, and statement_normalize does not? */
static bool
is_value_word(const TokenList *list, const Token *token)
{
	return token_is(token, "null") ||
		   (token >= list->items + 2 && token_is(token - 2, "extract") && token_is(token - 1, "("));
}

static const char *
key_of(const char *text)
{
	TokenList list = tokens_of(text);
	StringInfoData changed;

	initStringInfo(&changed);
	for (const Token *token = list.items; token < list.items + list.count; token++)
		if (is_value_word(&list, token))
		{
			appendStringInfo(&changed, "%s0", span_text((Span){text, token->span.start}));
			text = token->span.end;
		}
	appendStringInfoString(&changed, text);
	return statement_normalize(text_span(changed.data), false).text;
}

static bool
is_query(Span text)
{
	static const char *const first_words[] = {"select", "with",  "insert", "update", "delete",
											  "merge",  "table", "values", "("};
	Tokens tokens = {text, false};
	Token first = token_next_code(&tokens);

	for (size_t w = 0; w < lengthof(first_words); w++)
		if (token_is(&first, first_words[w]))
			return true;
	return false;
}

/* Adds the queries of an entry's text.  Other statements, such as SET, have nothing to plan. */
static void
add_items(ItemGroup *all, WorkloadEntry *entry)
{
	Tokens tokens = {text_span(entry->query), false};
	const char *start = entry->query;
	int first = all->count;

	for (bool more = true; more;)
	{
		Token token = token_next_code(&tokens);

		more = token.kind != TOKEN_END;
		if (more && !token_is(&token, ";"))
			continue;

		Span whole = {start, tokens.rest.start};
		Span text = statement_unwrap(whole, false);

		start = tokens.rest.start;
		if (is_query(text))
			APPEND(all->items, all->count) = (WorkloadItem){
				entry, span_text(text), with_declared_types(span_text(whole), span_text(text))};
	}
	for (int i = first; i < all->count; i++)
	{
		all->items[i].in_script = all->count > first + 1;
		all->items[i].key = key_of(all->items[i].text);
	}
}

static int
by_key(const void *left, const void *right)
{
	const WorkloadItem *a = left;
	const WorkloadItem *b = right;

	ORDER_BY(strcmp(a->key, b->key));
	ORDER_BY(COMPARE(a->entry, b->entry));
	return strcmp(a->text, b->text);
}

/* The id follows from the record's place, so that importing a workload twice adds nothing. */
static void
add_record(Ingested *ingested, const WorkloadItem *item, int occurrence, Record record)
{
	StringInfo array = record.statement != NULL && record.statement->at_risk ? &ingested->at_risk
																			 : &ingested->records;
	const char *place =
		psprintf("%d %d %s %s", occurrence, record.table != NULL, item->entry->role, item->key);

	record.id =
		(int64) (hash_bytes_extended((const unsigned char *) place, (int) strlen(place), 0) %
				 MAX_COUNT);
	record.database = evidence_database();
	entry_set_period(item->entry, &record);
	appendStringInfoString(array, array->len > 0 ? "," : "");
	format_write(array, &record);
}

static int64
scaled(int64 count, double factor)
{
	return (int64) clamp(rint((double) count * factor), 0, (double) MAX_COUNT);
}

/* The scan keeps a whole number of calls, and its counts for each. */
static void
scale_counts(ScanCounts *counts, double factor)
{
	double calls = (double) Max(counts->calls, 1);
	int64_t *const all[] = {&counts->calls,     &counts->loops,       &counts->finished,
							&counts->rows_read, &counts->rows_passed, &counts->rows_wanted,
							&counts->rows_kept, &counts->pages};

	factor = Max(rint(calls * factor), 1) / calls;
	for (size_t c = 0; c < lengthof(all); c++)
		*all[c] = scaled(*all[c], factor);
	for (int j = 0; j < MAX_JOINS; j++)
	{
		counts->probes[j] = scaled(counts->probes[j], factor);
		counts->matches[j] = scaled(counts->matches[j], factor);
	}
}

static void
add_statement(Ingested *ingested, const ItemGroup *group, int place, Record tried, double weight)
{
	Statement *statement = tried.statement;
	WorkloadEntry *entry = group->items[place].entry;
	double calls = rint(entry->calls * weight);

	for (int s = 0; s < statement->nscans; s++)
		scale_counts(&statement->scans[s].counts, calls / (double) tried.calls);
	statement->pages = scaled(statement->pages, calls / (double) tried.calls);
	statement->microseconds = scaled(1000, entry->total_ms * weight);
	statement->queryid = entry->queryid;
	add_record(ingested, &group->items[place], place,
			   (Record){.calls = scaled(1, calls), .statement = statement});
	if (statement->at_risk)
		return;
	entry->recorded = true;
	entry->origin = statement->origin;
}

/* The sum of the group's counters for a role. */
static StatementCounters
counters_of(const ItemGroup *group, const char *role)
{
	StatementCounters sum = {0};

	for (const WorkloadItem *item = group->items; item < group->items + group->count; item++)
		if (item->entry->counters != NULL && strcmp(item->entry->role, role) == 0)
		{
			sum.calls += item->entry->counters->calls;
			sum.total_ms += item->entry->counters->total_ms;
			sum.blocks += item->entry->counters->blocks;
			sum.rows += item->entry->counters->rows;
		}
	return sum;
}

/* A log names the role that logged in, and the counters the one that ran the statement. */
static const char *
role_of(const ItemGroup *group, const WorkloadEntry *entry)
{
	const WorkloadEntry *busiest = NULL;

	for (const WorkloadItem *item = group->items; item < group->items + group->count; item++)
	{
		if (item->entry->counters == NULL)
			continue;
		if (strcmp(item->entry->role, entry->role) == 0)
			return entry->role;
		if (busiest == NULL || item->entry->calls > busiest->calls)
			busiest = item->entry;
	}
	return busiest != NULL ? busiest->role : entry->role;
}

static Ingestion
ingest_item(const WorkloadItem *item, const char *role, StatementCounters counters)
{
	Ingestion ingestion = {item->entry, item->text, item->typed, role, {-1, -1}};

	if (counters.calls > 0)
		ingestion.measured =
			(CallTotals){counters.blocks / counters.calls, counters.rows / counters.calls};
	ingest_statement(&ingestion);

	/* The plan that was logged with a script is that of only one of its statements. */
	if (item->in_script && is_measured(item->entry->plan) && ingestion.record.statement != NULL &&
		ingestion.record.statement->origin != ORIGIN_LOGGED)
		ingestion.record.statement = NULL;
	if (ingestion.problem != NULL)
		item->entry->problem = MemoryContextStrdup(CurrentMemoryContext->parent, ingestion.problem);
	return ingestion;
}

static void
add_writes(Ingested *ingested, const ItemGroup *group, int place, const List *notes, double calls,
		   double rows_per_call)
{
	foreach_ptr (TableNote, note, notes)
	{
		writes_scale(note, calls, rows_per_call);
		add_record(ingested, &group->items[place],
				   place + group->count * foreach_current_index(note),
				   (Record){.calls = scaled(1, calls), .table = note});
	}
}

/*
 * Adds the group's logged executions for one role.  False if none could be planned.
 *
 * They stand for all the counted calls, as far as the counted blocks allow: a log
 * that keeps only slow executions says nothing of the quick ones.
 */
static bool
add_logged(Ingested *ingested, const ItemGroup *group, const char *const *roles, const char *role)
{
	StatementCounters counters = counters_of(group, role);
	Ingestion *results = NEW_ARRAY(Ingestion, group->count);
	double calls = 0;
	double pages = 0;

	for (int i = 0; i < group->count; i++)
		if (group->items[i].entry->counters == NULL && strcmp(roles[i], role) == 0)
		{
			results[i] = ingest_item(&group->items[i], role, counters);
			calls += results[i].problem == NULL ? group->items[i].entry->calls : 0;
			pages += results[i].pages * group->items[i].entry->calls;
		}
	if (calls == 0)
		return false;

	double counted = Max(counters.calls / calls, 1);
	double weight = clamp(counters.blocks / Max(pages, 1), 1, counted);

	for (int i = 0; i < group->count; i++)
	{
		if (results[i].record.statement != NULL)
			add_statement(ingested, group, i, results[i].record, weight);
		add_writes(ingested, group, i, results[i].writes, group->items[i].entry->calls * counted,
				   counters.calls > 0 ? counters.rows / counters.calls : 1);
	}
	return true;
}

/* A row of the counters gives evidence only where no logged execution did. */
static void
add_counted(Ingested *ingested, const ItemGroup *group, int place, bool was_logged)
{
	const WorkloadEntry *entry = group->items[place].entry;
	bool is_evidence = !was_logged && entry->counters->calls > 0;

	if (!is_evidence && entry->before == NULL)
		return;

	Ingestion result = ingest_item(&group->items[place], entry->role, *entry->counters);

	if (result.measure != NULL)
		measures_store(&result);
	if (!is_evidence)
		return;
	if (result.record.statement != NULL)
		add_statement(ingested, group, place, result.record, 1);
	add_writes(ingested, group, place, result.writes, entry->calls,
			   entry->counters->rows / entry->calls);
}

static void
add_group(Ingested *ingested, const ItemGroup *group)
{
	const char **roles = NEW_ARRAY(const char *, group->count);
	Strings distinct = {0};

	for (int i = 0; i < group->count; i++)
		strings_add(&distinct, roles[i] = role_of(group, group->items[i].entry));
	for (int r = 0; r < distinct.count; r++)
	{
		bool was_logged = add_logged(ingested, group, roles, distinct.items[r]);

		for (int i = 0; i < group->count; i++)
			if (group->items[i].entry->counters != NULL && strcmp(roles[i], distinct.items[r]) == 0)
				add_counted(ingested, group, i, was_logged);
	}
}

/* Notes in each entry what came of it. */
void
workload_import(WorkloadEntry *entries, int count)
{
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "pg_idxadvise workload",
												  ALLOCSET_DEFAULT_SIZES);
	ItemGroup all = {0};
	Ingested ingested = {0};

	for (int e = 0; e < count; e++)
		add_items(&all, &entries[e]);
	if (all.count > 1)
		qsort(all.items, all.count, sizeof(WorkloadItem), by_key);
	initStringInfo(&ingested.records);
	initStringInfo(&ingested.at_risk);
	for (int first = 0; first < all.count;)
	{
		ItemGroup group = {&all.items[first], 1};
		MemoryContext callers = MemoryContextSwitchTo(scratch);

		while (first + group.count < all.count &&
			   strcmp(group.items[group.count].key, group.items[0].key) == 0)
			group.count++;
		add_group(&ingested, &group);
		first += group.count;
		MemoryContextSwitchTo(callers);
		MemoryContextReset(scratch);
	}
	MemoryContextDelete(scratch);

	const char *json = psprintf("{\"format\": %d, \"records\": [%s], \"" AT_RISK_FIELD "\": [%s]}",
								FORMAT_VERSION, ingested.records.data, ingested.at_risk.data);

	evidence_import(DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(json))),
					evidence_database(), NULL);
}
