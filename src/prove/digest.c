/*
 * Sums up a statement's result, to show whether an index changes it.
 *
 * The hashes of the rows are added up, so their order does not count.  Only the
 * columns that every correct plan must agree on are hashed: see repeatable.c.
 */
#include "prove/digest.h"

#include "common/hashfn.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "describe/quals.h"
#include "prove/repeatable.h"

typedef struct Digester
{
	DestReceiver receiver;
	Digest *digest;
	Bitmapset *columns; /* numbered from 0 */
	MemoryContext row_context;
} Digester;

/* As text, since equal values can be stored in different ways. */
static bool
receive_row(TupleTableSlot *row, DestReceiver *receiver)
{
	Digester *digester = (Digester *) receiver;
	MemoryContext callers = MemoryContextSwitchTo(digester->row_context);
	uint64 hash = 0;

	for (int c = -1; (c = bms_next_member(digester->columns, c)) >= 0;)
	{
		bool isnull;
		Datum value = slot_getattr(row, c + 1, &isnull);
		const char *text =
			isnull ? "" : value_text(value, TupleDescAttr(row->tts_tupleDescriptor, c)->atttypid);

		hash = hash_bytes_extended((const unsigned char *) text, (int) strlen(text) + !isnull,
								   hash + 1);
	}
	digester->digest->hash += hash;
	MemoryContextSwitchTo(callers);
	MemoryContextReset(digester->row_context);
	return true;
}

/*
 * Returns the receiver for the query's rows.  The query is not yet planned, and
 * may get more output columns.  Nobody else can write to the "locked" tables.
 *
 * A rewrite is held to what its original must agree on, so both are given that original.  They
 * may differ in their sort keys, and then only those in the output count.
 */
DestReceiver *
digest_start(Digest *digest, Query *query, Query *original, const List *locked)
{
	Bitmapset *entries;
	int position = 0;

	if (!query_is_repeatable(original ? original : query, locked, &entries))
		return None_Receiver;

	Digester *digester = palloc(sizeof(Digester));

	*digester = (Digester){
		*None_Receiver, digest, NULL,
		AllocSetContextCreate(CurrentMemoryContext, "pg_idxadvise digest", ALLOCSET_DEFAULT_SIZES)};
	digester->receiver.receiveSlot = receive_row;
	foreach_ptr (TargetEntry, entry, query->targetList)
	{
		/* Under a LIMIT, the sort keys may be all that can be compared. */
		if (bms_is_member(entry->resno, entries) && (original == NULL || !entry->resjunk))
		{
			entry->resjunk = false;
			digester->columns = bms_add_member(digester->columns, position);
		}
		position += !entry->resjunk;
	}
	return &digester->receiver;
}

/* After the query has run. */
void
digest_finish(DestReceiver *receiver, const QueryDesc *query)
{
	if (receiver == None_Receiver)
		return;

	Digest *digest = ((Digester *) receiver)->digest;

	digest->taken = true;
	digest->writes |= query->operation != CMD_SELECT;
	digest->rows += query->estate->es_processed;
	foreach_oid (oid, query->plannedstmt->relationOids)
		digest->storage = Max(digest->storage, GetSysCacheOid1(RELOID, Anum_pg_class_relfilenode,
															   ObjectIdGetDatum(oid)));
}

/* NULL if they agree, or cannot be compared.  Otherwise says how they differ. */
const char *
digest_difference(const Digest *before, const Digest *after)
{
	if (!before->taken || !after->taken || before->storage != after->storage)
		return NULL;
	if (before->rows != after->rows)
		return psprintf("the number of rows %s goes from " UINT64_FORMAT " to " UINT64_FORMAT,
						before->writes ? "affected" : "returned", before->rows, after->rows);
	if (before->hash != after->hash)
		return "it returns as many rows, with other values";
	return NULL;
}
