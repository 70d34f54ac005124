/*
 * Gives a started plan its measure.
 *
 * A measure's key covers the statement, its role, the indexes of its tables and which of them
 * the plan searches.  So when an index is built, the executions that follow count in a new
 * measure, and those that came before stay as they were.  Nobody has to announce the build.
 */
#include "observe/measuring.h"

#include "access/htup_details.h"
#include "access/sysattr.h"
#include "access/xact.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parser.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"

#include "describe/indexes.h"
#include "observe/guarded.h"
#include "observe/identity.h"
#include "observe/tables.h"
#include "sqltext/excerpt.h"
#include "sqltext/statement_text.h"
#include "store/evidence.h"

#define MAX_QUERY_BYTES 256

/* One node's use of a table. */
typedef struct TableUse
{
	Oid relid;
	Oid indexid;              /* that it searches, or InvalidOid */
	ModifyTableState *writer; /* if it has to keep the indexes up */
} TableUse;

typedef struct UseWalk
{
	Measuring *measuring;
	int nuses;
	TableUse *uses;
	int position; /* in the source text, of some qual */
	bool uncommitted;
	Execution identity;
} UseWalk;

static void
add_use(UseWalk *walk, Relation table, Relation index, ModifyTableState *writer)
{
	if (!is_watched(table) || table->rd_rel->relkind == RELKIND_VIEW ||
		table->rd_rel->relkind == RELKIND_FOREIGN_TABLE)
		return;
	walk->uncommitted |= table->rd_createSubid != InvalidSubTransactionId ||
						 (index != NULL && index->rd_createSubid != InvalidSubTransactionId);
	APPEND(walk->uses, walk->nuses) =
		(TableUse){RelationGetRelid(table), index ? RelationGetRelid(index) : InvalidOid, writer};
}

static bool
find_uses(PlanState *node, UseWalk *walk)
{
	if (is_table_scan(node) || IsA(node, BitmapIndexScanState))
		add_use(walk, node->state->es_relations[((Scan *) node->plan)->scanrelid - 1],
				scan_index(node), NULL);
	else if (IsA(node, ModifyTableState))
		add_use(walk, ((ModifyTableState *) node)->rootResultRelInfo->ri_RelationDesc, NULL,
				((ModifyTableState *) node)->operation != CMD_DELETE ? (ModifyTableState *) node
																	 : NULL);
	if (walk->position <= 0)
		walk->position = exprLocation((Node *) node->plan->qual);
	return planstate_tree_walker(node, find_uses, walk);
}

static void
identify(UseWalk *walk)
{
	const QueryDesc *query = walk->measuring->query;
	Span source = text_span(query->sourceText);

	walk->identity = (Execution){
		.backslashes = !standard_conforming_strings,
		.source = {source, query->plannedstmt->stmt_location, query->plannedstmt->stmt_len,
				   walk->position < source.end - source.start ? Max(walk->position, 0) : 0}};
	execution_identify(&walk->identity);
	walk->measuring->statement_id = walk->identity.statement_id;
}

/* 0 if a table is not known.  The partitions of a table count as one if they are alike. */
static uint64
measure_key(const UseWalk *walk, bool may_read_catalog)
{
	uint64 *parts = palloc(sizeof(uint64) * walk->nuses);
	int nparts = 0;
	uint64 key =
		hash_combine64(walk->measuring->statement_id, (uint64) store_resets() << 32 | GetUserId());

	for (const TableUse *use = walk->uses; use < walk->uses + walk->nuses; use++)
	{
		const KnownTable *table = table_known(use->relid, may_read_catalog);
		int known = 0;

		if (table == NULL)
			return 0;
		parts[nparts] = table->fingerprint ^ table_index_hash(table, use->indexid) * 3;
		while (parts[known] != parts[nparts])
			known++;
		if (known == nparts)
			key += parts[nparts++];
	}
	return key | 1;
}

/* A hash of the definition from USING on, without how it is stored: WITH and TABLESPACE. */
static int64
definition_id(const char *ddl)
{
	Tokens tokens = {text_span(ddl), false};
	uint64 hash = 0;
	bool counts = false;
	int depth = 0;

	for (Token token; (token = token_next(&tokens)).kind != TOKEN_END;)
	{
		depth += token_is(&token, "(") - token_is(&token, ")");
		if (depth == 0 && (token_is(&token, "using") || token_is(&token, "where")))
			counts = true;
		else if (depth == 0 && (token_is(&token, "with") || token_is(&token, "tablespace")))
			counts = false;
		if (counts)
			hash = hash_bytes_extended((const unsigned char *) token.span.start,
									   span_length(token.span), hash);
	}
	return (int64) (hash >> (64 - ID_BITS));
}

/* Adds an index to a table, unless it is there.  The caller has called guard_fix_deparsing(). */
MeasuredIndex *
measure_index(MeasuredTable *table, Oid indexid, bool with_definition)
{
	Oid root = whole_of(indexid);
	const char *ddl = pg_get_indexdef_string(root);
	int64 id = definition_id(ddl);
	Oid indexed = index_flags(root).table;
	MeasuredIndex *index = measured_index(table, id);

	if (index == NULL)
		*(index = &APPEND(table->indexes, table->nindexes)) =
			(MeasuredIndex){.id = id, .local = whole_of(indexed) != indexed, .indexid = root};
	if (with_definition && index->ddl == NULL)
	{
		index->name = get_rel_name(root);
		index->ddl = ddl;
	}
	return index;
}

/* An index on a column that an update assigns rules out HOT, and so all others are written. */
static bool
assigns_to(ModifyTableState *writer, Oid indexid)
{
	const Bitmapset *columns = ExecGetUpdatedCols(writer->rootResultRelInfo, writer->ps.state);
	Subject subject = subject_of(writer->rootResultRelInfo->ri_RelationDesc);

	if (bms_is_empty(columns))
		return false;

	IndexDef index = index_describe(&subject, indexid);

	for (int n = -1; (n = bms_next_member(columns, n)) >= 0;)
		if (index_reads(&index,
						get_attname(subject.relid,
									(AttrNumber) (n + FirstLowInvalidHeapAttributeNumber), false)))
			return true;
	return false;
}

static void
describe_uses(const UseWalk *walk, Measure *measure)
{
	int level = guard_fix_deparsing();
	uint64 last = 0;

	for (const TableUse *use = walk->uses; use < walk->uses + walk->nuses; use++)
	{
		const KnownTable *known = table_known(use->relid, true);

		if (known == NULL)
			ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
					errmsg("a table that pg_idxadvise would describe is being changed"));

		uint64 likeness =
			known->fingerprint + table_index_hash(known, use->indexid) + (use->writer != NULL);

		if (likeness == last)
			continue; /* one more partition */
		last = likeness;

		Oid root = family_root(use->relid);
		MeasuredTable *table =
			measure_table(measure, get_namespace_name(get_rel_namespace(root)), get_rel_name(root));

		table->written |= use->writer != NULL;
		for (int i = 0; i < known->nindexes; i++)
		{
			bool searched = known->indexes[i].indexid == use->indexid;
			MeasuredIndex *index =
				measure_index(table, known->indexes[i].indexid, searched || use->writer != NULL);

			index->searched |= searched;
			index->assigned |=
				use->writer != NULL && assigns_to(use->writer, known->indexes[i].indexid);
		}
	}
	AtEOXact_GUC(true, level);
}

/* Only the tables of a measure, for a started plan whose indexes are open.  NULL if it has none. */
Measure *
measure_describe(const QueryDesc *query)
{
	Measure *measure = palloc0(sizeof(Measure));
	UseWalk walk = {0};

	find_uses(query->planstate, &walk);
	describe_uses(&walk, measure);
	return measure->ntables > 0 ? measure : NULL;
}

static bool
is_stored(uint64 key)
{
	Cell nothing[MEASURE_CELLS] = {0};

	return store_update(key, nothing, MEASURE_CELLS);
}

/* Has this transaction built one of the indexes?  It may be a trial that is rolled back. */
static bool
has_uncommitted_index(const Measure *measure)
{
	bool uncommitted = false;

	for (const MeasuredTable *table = measure->tables; table < measure->tables + measure->ntables;
		 table++)
		for (int i = 0; i < table->nindexes; i++)
		{
			HeapTuple index =
				SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(table->indexes[i].indexid));

			uncommitted |= HeapTupleIsValid(index) && TransactionIdIsCurrentTransactionId(
														  HeapTupleHeaderGetXmin(index->t_data));
		}
	return uncommitted;
}

static void
find_with_catalog(void *argument)
{
	UseWalk *walk = argument;
	uint64 key = measure_key(walk, true);

	walk->measuring->settled = key != 0;
	if (key != 0 && !is_stored(key))
	{
		if (walk->identity.text.start == NULL)
			identify(walk);

		if (walk->identity.text.start == walk->identity.text.end)
			return;

		const char *query = statement_excerpt(
			statement_normalize(walk->identity.text, walk->identity.backslashes).text);
		Measure measure = {.statement_id = walk->measuring->statement_id,
						   .role = GetUserNameFromId(GetUserId(), false),
						   .query = text_clipped(text_span(query), MAX_QUERY_BYTES)};

		walk->measuring->settled = false;
		describe_uses(walk, &measure);
		if (measure_key(walk, false) != key)
			return; /* an index came or went meanwhile */
		if (has_uncommitted_index(&measure))
			return;
		evidence_create(
			key, 0,
			&(Record){.first_seen = GetCurrentStatementStartTimestamp(), .measure = &measure},
			MEASURE_CELLS);
		walk->measuring->settled = true;
	}
	walk->measuring->key = key;
}

static void
find_key(UseWalk *walk)
{
	Measuring *measuring = walk->measuring;

	find_uses(measuring->query->planstate, walk);
	measuring->settled = walk->nuses == 0;

	/* What a transaction tries out and rolls back is no traffic. */
	if (walk->nuses == 0 || walk->uncommitted)
		return;
	if (measuring->statement_id == 0)
	{
		measuring->spent = true;
		identify(walk);
		if (walk->identity.text.start == walk->identity.text.end)
		{
			measuring->statement_id = 0; /* it could not be found in its script */
			measuring->settled = true;
			return;
		}
	}

	uint64 key = measure_key(walk, false);

	measuring->settled = key != 0 && (key == measuring->last_key || is_stored(key));
	if (measuring->settled)
		measuring->key = key;
	else if (measuring->may_spend && can_observe_guarded())
	{
		measuring->spent = true;
		observe_guarded(find_with_catalog, walk, "a measure");
	}
}

void
measuring_find(Measuring *measuring)
{
	const char *text = measuring->query->sourceText;

	/* The statements of a BEGIN ATOMIC body have no text, and so would all count as one. */
	measuring->settled = text == NULL || *text == '\0';
	if (measuring->settled || (measuring->statement_id == 0 && !measuring->may_spend))
		return;

	MemoryContext callers = MemoryContextSwitchTo(measuring->query->estate->es_query_cxt);

	find_key(&(UseWalk){.measuring = measuring});
	MemoryContextSwitchTo(callers);
}
