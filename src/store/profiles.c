/*
 * Reads and writes profiles, and keeps those that were imported.
 *
 * They are not in the shared store: they can be larger than all of it, and must not
 * be evicted one by one.  Each database that has any has a file, in UTF-8 and in the
 * format of an export, which is replaced atomically.
 */
#include "store/profiles.h"

#include <unistd.h>

#include "access/xlog.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "storage/fd.h"

#include "config/settings.h"
#include "lookups.h"
#include "store/evidence.h"
#include "store/file.h"
#include "store/format_read.h"
#include "store/format_write.h"

#define MAX_TABLES 1000000
#define MAX_TREE_HEIGHT 100

/* clang-format off */
static const Field column_fields[] = {
	FIELD("attname", ColumnProfile, name, FIELD_NAME),
	FIELD("inherited", ColumnProfile, inherited, FIELD_BOOL),
	FIELD("null_frac", ColumnProfile, null_frac, FIELD_REAL),
	FIELD("avg_width", ColumnProfile, avg_width, FIELD_REAL),
	FIELD("n_distinct", ColumnProfile, n_distinct, FIELD_REAL),
	FIELD("correlation", ColumnProfile, correlation, FIELD_REAL),
	FIELD("most_common_vals", ColumnProfile, most_common_vals, FIELD_TEXT),
	FIELD("most_common_freqs", ColumnProfile, most_common_freqs, FIELD_TEXT),
	FIELD("histogram_bounds", ColumnProfile, histogram_bounds, FIELD_TEXT),
	FIELD("most_common_elems", ColumnProfile, most_common_elems, FIELD_TEXT),
	FIELD("most_common_elem_freqs", ColumnProfile, most_common_elem_freqs, FIELD_TEXT),
	FIELD("elem_count_histogram", ColumnProfile, elem_count_histogram, FIELD_TEXT),
	{0}};

static const Field key_fields[] = {
	FIELD("name", MeasuredKey, name, FIELD_TEXT, .required = true),
	FIELD("is_expression", MeasuredKey, is_expression, FIELD_BOOL),
	FIELD("together", MeasuredKey, together, FIELD_REAL),
	FIELD("inspected", MeasuredKey, inspected, FIELD_BOOL),
	FIELD("unchecked", MeasuredKey, unchecked, FIELD_BOOL),
	FIELD("widest", MeasuredKey, widest, FIELD_REAL),
	FIELD("failure", MeasuredKey, failure, FIELD_TEXT),
	FIELD("statistics", MeasuredKey, statistics, FIELD_OBJECT, .fields = column_fields, .size = sizeof(ColumnProfile)),
	{0}};

static const Field index_fields[] = {
	FIELD("name", RelationProfile, name, FIELD_NAME, .required = true),
	FIELD("pages", RelationProfile, pages, FIELD_REAL),
	FIELD("relpages", RelationProfile, relpages, FIELD_REAL),
	FIELD("reltuples", RelationProfile, reltuples, FIELD_REAL),
	FIELD("tree_height", RelationProfile, tree_height, FIELD_INT, .limit = MAX_TREE_HEIGHT),
	ARRAY("columns", RelationProfile, columns, ColumnProfile, column_fields, MAX_ITEMS),
	{0}};

static const Field table_fields[] = {
	FIELD("schema", RelationProfile, schema, FIELD_NAME, .required = true),
	FIELD("name", RelationProfile, name, FIELD_NAME, .required = true),
	FIELD("pages", RelationProfile, pages, FIELD_REAL),
	FIELD("relpages", RelationProfile, relpages, FIELD_REAL),
	FIELD("reltuples", RelationProfile, reltuples, FIELD_REAL),
	FIELD("relallvisible", RelationProfile, relallvisible, FIELD_REAL),
	FIELD("n_dead_tup", RelationProfile, dead_rows, FIELD_REAL),
	FIELD("toast_pages", RelationProfile, toast_pages, FIELD_REAL),
	FIELD("n_mod_since_analyze", RelationProfile, changes, FIELD_REAL),
	ARRAY("columns", RelationProfile, columns, ColumnProfile, column_fields, MAX_ITEMS),
	ARRAY("indexes", RelationProfile, indexes, RelationProfile, index_fields, MAX_ITEMS),
	ARRAY("keys", RelationProfile, keys, MeasuredKey, key_fields, MAX_ITEMS),
	{0}};

static const Field source_fields[] = {
	FIELD("name", ProfileSource, name, FIELD_TEXT),
	FIELD("identity", ProfileSource, identity, FIELD_TEXT),
	ARRAY("settings", ProfileSource, settings, Setting, setting_fields, MAX_ITEMS),
	{0}};

static const Field set_fields[] = {
	FIELD("source", ProfileSet, source, FIELD_OBJECT, .fields = source_fields, .size = sizeof(ProfileSource)),
	ARRAY("profiles", ProfileSet, tables, RelationProfile, table_fields, MAX_TABLES),
	{0}};
/* clang-format on */

const char *
database_identity(void)
{
	return psprintf(UINT64_FORMAT "/%u", GetSystemIdentifier(), MyDatabaseId);
}

/* The profiles of a document in the evidence format, which may have none. */
ProfileSet
profiles_read(Jsonb *document)
{
	JsonbValue whole = {.type = jbvBinary, .val.binary.data = &document->root};
	ProfileSet set = {0};

	format_check_version(document);
	format_read_object(&whole, set_fields, &set, "a profile");
	if (set.source == NULL)
		set.source = NEW_ARRAY(ProfileSource, 1);
	if (!setting_keep_values)
		profiles_forget_values(&set);
	return set;
}

/* A JSON object with the format's version, and the keys that stand beside "records". */
char *
profiles_json(const ProfileSet *set)
{
	StringInfoData json;

	Assert(set->source != NULL);
	initStringInfo(&json);
	format_write_object(&json, set_fields, set);
	return psprintf("{\"format\":%d,%s", FORMAT_VERSION, json.data + 1);
}

static void
forget_column_values(ColumnProfile *columns, int count)
{
	for (int c = 0; c < count; c++)
		columns[c].most_common_vals = columns[c].histogram_bounds = columns[c].most_common_elems =
			NULL;
}

/* The frequencies stay.  An error's message can quote the value that caused it. */
void
profiles_forget_values(ProfileSet *set)
{
	for (RelationProfile *table = set->tables; table < set->tables + set->ntables; table++)
	{
		forget_column_values(table->columns, table->ncolumns);
		for (int i = 0; i < table->nindexes; i++)
			forget_column_values(table->indexes[i].columns, table->indexes[i].ncolumns);
		for (MeasuredKey *key = table->keys; key < table->keys + table->nkeys; key++)
		{
			forget_column_values(key->statistics, key->statistics != NULL);
			if (key->failure != NULL)
				key->failure = FAILURE_WITHOUT_VALUE;
		}
	}
}

/* A database's name can have any character, so the file is named by a hash of it. */
static char *
file_of(const char *database)
{
	const char *name = pg_server_to_any(database, (int) strlen(database), PG_UTF8);

	return psprintf(PGSTAT_STAT_PERMANENT_DIRECTORY "/pg_idxadvise.profiles." UINT64_FORMAT ".json",
					hash_string(name, 0));
}

static void
point_to_file(void *name)
{
	errcontext("while reading the imported profiles in \"%s\", which idx_advice_reset() removes",
			   (const char *) name);
}

/* Those that were imported into a database, which may be none. */
ProfileSet
profiles_load(const char *database)
{
	char *name = file_of(database);
	FILE *file = AllocateFile(name, PG_BINARY_R);
	ErrorContextCallback callback = {error_context_stack, point_to_file, name};

	if (file == NULL && errno == ENOENT)
		return (ProfileSet){0};
	if (file == NULL)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not read file \"%s\": %m", name));
	error_context_stack = &callback;

	const char *text = file_text(file);
	ProfileSet set =
		profiles_read(format_parse(pg_any_to_server(text, (int) strlen(text), PG_UTF8)));

	FreeFile(file);
	error_context_stack = callback.previous;
	return set;
}

static int
by_name(const void *left, const void *right)
{
	const RelationProfile *a = left;
	const RelationProfile *b = right;

	ORDER_BY(strcmp(a->schema, b->schema));
	return strcmp(a->name, b->name);
}

/* Exports from the nodes of one database can each have tables that the others lack. */
static ProfileSet
with_earlier_tables(ProfileSet set, const ProfileSet *earlier)
{
	ProfileSet all = {set.source};

	qsort(set.tables, set.ntables, sizeof(RelationProfile), by_name);
	for (int t = 0; t < set.ntables; t++)
		APPEND(all.tables, all.ntables) = set.tables[t];
	for (int t = 0; t < earlier->ntables; t++)
		if (!bsearch(&earlier->tables[t], set.tables, set.ntables, sizeof(RelationProfile),
					 by_name))
			APPEND(all.tables, all.ntables) = earlier->tables[t];
	return all;
}

/* A database has better figures of its own than any that it, or a standby of it, exported. */
void
profiles_save(const char *database, ProfileSet set)
{
	if (set.ntables == 0 || (text_compare(set.source->identity, database_identity()) == 0 &&
							 strcmp(database, evidence_database()) == 0))
		return;

	ProfileSet earlier = profiles_load(database);
	ProfileSet all = with_earlier_tables(set, &earlier);
	const char *json = profiles_json(&all);
	const char *text = pg_server_to_any(json, (int) strlen(json), PG_UTF8);
	const char *name = file_of(database);
	const char *new_name = psprintf("%s.new.%d", name, MyProcPid);
	FILE *file = AllocateFile(new_name, PG_BINARY_W);

	if (file == NULL || fputs(text, file) == EOF || FreeFile(file) != 0)
	{
		int cause = errno;

		unlink(new_name);
		errno = cause;
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not write file \"%s\": %m", new_name));
	}
	durable_rename(new_name, name, ERROR);
}

void
profiles_remove(const char *database)
{
	const char *name = file_of(database);

	if (unlink(name) != 0 && errno != ENOENT)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not remove file \"%s\": %m", name));
}
