/*
 * Joins the format to the store.
 *
 * An entry's document is its record as JSON, in UTF-8, since databases of any
 * encoding share the store.  A live entry's counts are in its cells.  With
 * keep_values off, values are dropped on the way in and on the way out.
 */
#include "store/evidence.h"

#include "catalog/namespace.h"
#include "commands/dbcommands.h"
#include "common/pg_prng.h"
#include "common/string.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "base/scratch.h"
#include "config/settings.h"
#include "evidence/forget.h"
#include "lookups.h"
#include "sqltext/statement_text.h"
#include "store/database_pages.h"
#include "store/fields.h"
#include "store/format_read.h"
#include "store/format_write.h"
#include "store/segment.h"

/*
 * How the server renames a dropped column.  Such a column keeps its cell, so that
 * every column's cell follows from its attribute number.
 */
#define DROPPED_COLUMN "........pg.dropped."

/* jsonb takes fewer than this many times the bytes of its text. */
#define JSONB_GROWTH 4

#define EVIDENCE_KINDS (1 << ENTRY_EVIDENCE | 1 << ENTRY_AT_RISK)
#define MEASURE_KINDS (1 << ENTRY_MEASURE | 1 << ENTRY_HARM)

/* The name of this connection's database, which cannot change under it. */
const char *
evidence_database(void)
{
	static NameData name;

	if (NameStr(name)[0] == '\0')
		namestrcpy(&name, get_database_name(MyDatabaseId));
	return NameStr(name);
}

static char *
to_utf8(const char *text)
{
	return pg_server_to_any(text, (int) strlen(text), PG_UTF8);
}

/* A database's name as entries have it.  NULL, for all databases, stays NULL. */
static const char *
stored_name(const char *database)
{
	return database ? pnstrdup(to_utf8(database), NAMEDATALEN - 1) : NULL;
}

static char *
json_of(const Record *record)
{
	StringInfoData json;

	initStringInfo(&json);
	format_write(&json, record);
	return json.data;
}

static Record
parse(const char *document)
{
	/* Parsing takes many times the memory of the record, and a reader keeps thousands. */
	Scratch scratch = scratch_begin();
	Jsonb *json = format_parse(document);

	scratch_leave(scratch);

	Record record = format_read(&json->root, 0);

	scratch_end(scratch);
	return record;
}

/*
 * Raises an error unless the document can be read back, since one that cannot
 * would cost every database its evidence.  Even a UTF8 database can meet other
 * bytes: the names of roles are in the encoding of wherever they were created.
 */
char *
evidence_document(Record *record)
{
	if (!setting_keep_values)
		record_forget_values(record);

	char *document = to_utf8(json_of(record));

	pg_verify_mbstr(PG_UTF8, document, (int) strlen(document), false);
	return document;
}

static void
take_column_cells(TableNote *table, const int64 *cells)
{
	int kept = 0;

	for (int c = 0; c < table->ncolumns; c++)
		if (strncmp(table->columns[c].name, DROPPED_COLUMN, strlen(DROPPED_COLUMN)) != 0)
			table->columns[kept++] = (ColumnWrites){table->columns[c].name, cells[c]};
	table->ncolumns = kept;
}

static void
take_days(Record *record, const Entry *entry)
{
	StaticAssertStmt(RECORD_DAYS == ENTRY_DAYS, "a record has room for an entry's days");

	for (int d = 0; d < ENTRY_DAYS; d++)
		record->last_day = Max(record->last_day, (int) (entry->days[d] >> DAY_SHIFT));
	for (int back = 0; back < RECORD_DAYS && back < record->last_day; back++)
	{
		uint64 day = record->last_day - back;
		uint64 cell = entry->days[day % ENTRY_DAYS];

		record->daily_calls[back] = cell >> DAY_SHIFT == day ? (int64) calls_of_day(cell) : 0;
	}
}

/* The counts in a live entry's document are those of its creation; the cells have today's. */
static void
take_cells(Record *record, const Entry *entry)
{
	const int64 *cells = (const int64 *) entry->cells;
	Statement *statement = record->statement;
	TableNote *table = record->table;

	record->calls = cells[CELL_CALLS];
	record->last_seen = cells[CELL_LAST_SEEN];
	if (record->measure != NULL)
	{
		record->measure->wasteful = cells[CELL_WASTEFUL];
		record->measure->microseconds = cells[CELL_MEASURED_MICROSECONDS];
		record->measure->rows_written = cells[CELL_ROWS_WRITTEN];
		record->measure->pages = cells[CELL_MEASURED_PAGES];
		return;
	}
	take_days(record, entry);
	if (table != NULL)
	{
		table->inserted = cells[CELL_INSERTED];
		table->updated = cells[CELL_UPDATED];
		table->deleted = cells[CELL_DELETED];
		take_column_cells(table, cells + TABLE_CELLS);
		return;
	}
	statement->cancelled = cells[CELL_CANCELLED];
	statement->microseconds = cells[CELL_MICROSECONDS];
	statement->pages = cells[CELL_PAGES];
	Assert(entry->ncells >= STATEMENT_CELLS + statement->nscans * SCAN_CELLS);
	for (int s = 0; s < statement->nscans; s++)
		memcpy(&statement->scans[s].counts, &cells[STATEMENT_CELLS + s * SCAN_CELLS],
			   sizeof(ScanCounts));
}

/* Text that this database's encoding cannot hold shows as question marks. */
static char *
from_utf8(char *document)
{
	int encoding = GetDatabaseEncoding();

	if (encoding == PG_UTF8 || encoding == PG_SQL_ASCII || pg_is_ascii(document))
		return document;

	Oid conversion = FindDefaultConversionProc(PG_UTF8, encoding);
	int left = (int) strlen(document);
	char *converted = palloc0((Size) left * MAX_CONVERSION_GROWTH + 1);

	for (char *out = converted; left > 0;)
	{
		int done = !OidIsValid(conversion)
					   ? 0
					   : pg_do_encoding_conversion_buf(
							 conversion, PG_UTF8, encoding, (unsigned char *) document, left,
							 (unsigned char *) out, left * MAX_CONVERSION_GROWTH + 1, true);

		out += strlen(out);
		if (done < left)
		{
			*out++ = (char) (IS_HIGHBIT_SET(document[done]) ? '?' : document[done]);
			done += pg_utf_mblen((unsigned char *) document + done);
		}
		document += done;
		left -= done;
	}
	return converted;
}

/* The record that an entry holds, in this database's encoding. */
Record
evidence_decode(const Entry *entry)
{
	Record record = parse(from_utf8(entry->document));

	if (entry->kind == ENTRY_AT_RISK)
		record.statement->at_risk = true;
	if (entry->key != 0)
		take_cells(&record, entry);
	if (!setting_keep_values)
		record_forget_values(&record);
	return record;
}

static EntryKind
kind_of(const Record *record)
{
	if (record->measure != NULL)
		return record->measure->harmful ? ENTRY_HARM : ENTRY_MEASURE;
	return record->statement != NULL && record->statement->at_risk ? ENTRY_AT_RISK : ENTRY_EVIDENCE;
}

/*
 * A statement's entries at risk do not count against its wasteful ones in eviction.
 * Each measure stands alone, since an outcome compares several of one statement.
 */
static uint64
subject_hash(const Record *record)
{
	if (record->measure != NULL)
		return record->id;

	const char *text = record->table != NULL ? psprintf("%s.%s.%s", record->database,
														record->table->schema, record->table->name)
											 : record->database;

	return hash_string(text, record->statement != NULL ? record->statement->statement_id : 0) +
		   kind_of(record);
}

/* Adds a live entry with all cells zero, unless there is one with this key. */
void
evidence_create(uint64 key, uint64 family, Record *record, int ncells)
{
	static pg_prng_state ids;
	static bool seeded = false;

	/* Not the connection's own generator: setseed() would make ids repeat. */
	seeded = seeded || pg_prng_strong_seed(&ids);
	if (!seeded)
		elog(ERROR, "could not generate a random id");
	record->id = (int64) (pg_prng_uint64(&ids) >> (64 - ID_BITS));
	record->database = evidence_database();
	if (record->statement != NULL)
		record->database_pages = database_pages();

	Entry entry = {.key = key,
				   .id = record->id,
				   .subject = subject_hash(record),
				   .family = family,
				   .kind = kind_of(record),
				   .ncells = ncells,
				   .cells = palloc0(sizeof(uint64) * ncells),
				   .document = evidence_document(record)};

	namestrcpy(&entry.database, stored_name(record->database));
	entry.cells[CELL_LAST_SEEN] = record->first_seen;
	store_create(&entry);
}

typedef struct Reader
{
	const char *database; /* as stored; NULL for all */
	int kinds;
	RecordFilter filter;
	int position;
} Reader;

static bool
read_next(Reader *reader, Record *record)
{
	Entry entry;

	while (store_next(&reader->position, reader->database, reader->kinds, &entry))
	{
		if (entry.cells[CELL_CALLS] == 0)
			continue; /* just created */
		*record = evidence_decode(&entry);
		pfree(entry.document);
		pfree(entry.cells);
		if (reader->filter == NULL || reader->filter(record))
			return true;
	}
	return false;
}

static int
read_all(Reader reader, Record **records)
{
	int count = 0;
	int room = 16;

	/* Unlike APPEND, this frees the smaller arrays. */
	*records = palloc(sizeof(Record) * room);
	while (read_next(&reader, &(*records)[count]))
		if (++count == room)
			*records = repalloc(*records, sizeof(Record) * (room *= 2));
	return count;
}

/* The statements and tables of one database, or of all if it is NULL.  Returns how many. */
int
evidence_records(const char *database, RecordFilter filter, Record **records)
{
	return read_all((Reader){stored_name(database), EVIDENCE_KINDS, filter}, records);
}

/* The measures of this database, whatever their roles. */
int
evidence_measures(Record **records)
{
	return read_all((Reader){stored_name(evidence_database()), MEASURE_KINDS, NULL}, records);
}

/* Appends an array of records, unless it is empty and need not be there. */
static void
dump_array(StringInfo json, const char *name, bool required, Reader reader)
{
	Scratch scratch = scratch_begin();
	int start = json->len;
	int count = 0;
	Record record;

	appendStringInfo(json, ", \"%s\": [", name);
	while (read_next(&reader, &record))
	{
		appendStringInfoString(json, count++ == 0 ? "\n" : ",\n");
		format_write(json, &record);
		MemoryContextReset(scratch.memory);
	}
	appendStringInfoString(json, "\n]");
	if (count == 0 && !required)
		json->len = start;
	scratch_end(scratch);
}

/* A database's records as one document.  For NULL it is the file: UTF-8, with the measures. */
char *
evidence_dump(const char *database, RecordFilter filter)
{
	StringInfoData json;

	initStringInfo(&json);
	appendStringInfo(&json, "{\"format\": %d", FORMAT_VERSION);
	dump_array(&json, "records", true,
			   (Reader){stored_name(database), 1 << ENTRY_EVIDENCE, filter});
	dump_array(&json, AT_RISK_FIELD, false,
			   (Reader){stored_name(database), 1 << ENTRY_AT_RISK, filter});
	if (database == NULL)
		dump_array(&json, MEASURES_FIELD, false, (Reader){NULL, MEASURE_KINDS, filter});
	appendStringInfoString(&json, "}\n");
	return json.data;
}

static uint64
weight_of(const Record *record)
{
	int64 weight = record->calls;

	if (record->measure != NULL)
		return weight + record->measure->pages;
	if (record->table != NULL)
		return weight + record->table->inserted + record->table->updated + record->table->deleted;
	for (int s = 0; s < record->statement->nscans; s++)
		weight += Max(scan_rows_removed(&record->statement->scans[s]),
					  record->statement->scans[s].counts.pages);
	return weight;
}

/* Checks all of a document before any of it is stored.  Returns the number of entries. */
static int
prepare_entries(Jsonb *document, const char *database, RecordFilter filter, Entry **entries)
{
	int records = format_records(document);
	Scratch scratch = scratch_begin();
	int count = 0;

	*entries = NULL;
	for (int i = 0; i < records; i++)
	{
		MemoryContextReset(scratch.memory);
		MemoryContextSwitchTo(scratch.memory);

		Record record = format_read_nth(document, i);

		/* Measures hold DDL that is parsed and shown, so only this server's own are taken. */
		bool wanted = record.measure != NULL ? database == NULL : filter == NULL || filter(&record);

		if (database != NULL)
		{
			record.database = database;
			record.database_pages = 0; /* it was another server's count */
		}

		/*
		 * Without a database to go to, this is the file.  Its text is UTF-8 already,
		 * and the settings of whoever happens to load it must not cost it its values.
		 */
		char *json = database ? evidence_document(&record) : json_of(&record);

		/* An imported name can outgrow its limit on the way to UTF-8. */
		if (database != NULL && GetDatabaseEncoding() != PG_UTF8)
			parse(json);

		Entry entry = {.id = record.id,
					   .subject = subject_hash(&record),
					   .kind = kind_of(&record),
					   .ncells = COMMON_CELLS,
					   .document = MemoryContextStrdup(scratch.callers, json)};

		namestrcpy(&entry.database, database ? to_utf8(database) : record.database);
		scratch_leave(scratch);
		entry.cells = palloc(sizeof(uint64) * COMMON_CELLS);
		entry.cells[CELL_CALLS] = record.calls;
		entry.cells[CELL_WEIGHT] = weight_of(&record);
		entry.cells[CELL_LAST_SEEN] = record.last_seen;
		if (wanted)
			APPEND(*entries, count) = entry;
	}
	scratch_end(scratch);
	return count;
}

/* The saved file.  If the store has been made smaller, the least valuable records go. */
void
evidence_load(Jsonb *document)
{
	Entry *entries;
	int count = prepare_entries(document, NULL, NULL, &entries);

	for (int i = 0; i < count; i++)
		store_import(&entries[i]);
}

/* Returns how many records were new or newer, not counting the statements at risk. */
int64
evidence_import(Jsonb *document, const char *database, RecordFilter filter)
{
	int64 taken = 0;
	Entry *entries = NULL;

	bool plausible = VARSIZE(document) / JSONB_GROWTH <= store_state().bytes;
	int count = plausible ? prepare_entries(document, database, filter, &entries) : 0;

	if (!plausible || !store_could_hold(entries, count))
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("evidence is too large for the store of " INT64_FORMAT " kB",
					   store_state().bytes / 1024),
				errhint("Raise pg_idxadvise.store_size and restart the server."));
	for (int i = 0; i < count; i++)
		taken += store_import(&entries[i]) && entries[i].kind == ENTRY_EVIDENCE;
	segment_wake_saver();
	return taken;
}

bool
evidence_exists(const char *database)
{
	int position = 0;
	Entry entry;

	return store_next(&position, stored_name(database), EVIDENCE_KINDS | MEASURE_KINDS, &entry);
}

void
evidence_forget(const char *database)
{
	store_remove(stored_name(database));
	segment_wake_saver();
}
