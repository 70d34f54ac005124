/*
 * Loads and saves the evidence of all databases, in the format of an export.
 *
 * Neither raises an error or needs a transaction.  Loading holds the segment's
 * load lock, which observing never takes.
 */
#include "store/file.h"

#include <sys/stat.h>
#include <unistd.h>

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/timestamp.h"

#include "base/scratch.h"
#include "store/evidence.h"
#include "store/format_read.h"
#include "store/segment.h"

#define FILE_NAME PGSTAT_STAT_PERMANENT_DIRECTORY "/pg_idxadvise.json"
#define NEW_FILE_NAME FILE_NAME ".new"

/* Returns the error of the work or of its stream, or NULL. */
static char *
attempt(void (*work)(FILE *), const char *name, const char *mode)
{
	FILE *file = AllocateFile(name, mode);

	if (file == NULL)
		return psprintf("could not open it: %m");

	Scratch scratch = scratch_begin();
	uint32 holdoff = InterruptHoldoffCount;
	char *volatile failure = NULL;

	PG_TRY();
	{
		work(file);
	}
	PG_CATCH();
	{
		scratch_leave(scratch);
		failure = CopyErrorData()->message;
		FlushErrorState();
		InterruptHoldoffCount = holdoff;
		store_unlock();
	}
	PG_END_TRY();
	scratch_end(scratch);

	bool stream_failed = ferror(file);

	stream_failed |= FreeFile(file) != 0;
	return stream_failed && failure == NULL ? psprintf("%m") : failure;
}

/* The rest of a file, which must be text in UTF-8. */
char *
file_text(FILE *file)
{
	StringInfoData text;
	char block[BLCKSZ];

	initStringInfo(&text);
	for (size_t length; (length = fread(block, 1, sizeof(block), file)) > 0;)
		appendBinaryStringInfo(&text, block, (int) length);
	if (ferror(file))
		ereport(ERROR, errcode_for_file_access(), errmsg("could not read it: %m"));
	pg_verify_mbstr(PG_UTF8, text.data, text.len, false);
	return text.data;
}

static void
read_evidence(FILE *file)
{
	evidence_load(format_parse(file_text(file)));
}

static void
write_evidence(FILE *file)
{
	(void) fputs(evidence_dump(NULL, NULL), file); /* the stream keeps its error */
}

static void
rename_unread(const char *cause)
{
	const char *name =
		psprintf("%s.unread." INT64_FORMAT, FILE_NAME, (int64) GetCurrentTimestamp());

	segment->file_in_the_way = durable_rename(FILE_NAME, name, LOG) != 0;
	ereport(LOG, errmsg("pg_idxadvise cannot use \"%s\": %s", FILE_NAME, cause),
			segment->file_in_the_way ? errdetail("No evidence is saved until the next restart.")
									 : errdetail("It was set aside as \"%s\".", name));
}

/* Once after each start of the server.  Returns when that has been done, by anyone. */
void
file_load(void)
{
	struct stat status;

	if (*(volatile bool *) &segment->loaded)
		return;
	LWLockAcquire(&segment->load_lock, LW_EXCLUSIVE);
	if (!segment->loaded && (stat(FILE_NAME, &status) == 0 || errno != ENOENT))
	{
		const char *failure = attempt(read_evidence, FILE_NAME, PG_BINARY_R);

		if (failure != NULL)
			rename_unread(failure);
	}
	pg_write_barrier();
	segment->loaded = true;
	LWLockRelease(&segment->load_lock);
}

/* For the saver alone, after file_load.  Replaces the file atomically, or logs why not. */
bool
file_save(void)
{
	if (segment->file_in_the_way)
		return false;

	const char *failure = attempt(write_evidence, NEW_FILE_NAME, PG_BINARY_W);
	bool saved = failure == NULL && durable_rename(NEW_FILE_NAME, FILE_NAME, LOG) == 0;

	if (failure != NULL)
		ereport(LOG, errmsg("pg_idxadvise could not save \"%s\": %s", NEW_FILE_NAME, failure));
	if (!saved)
		unlink(NEW_FILE_NAME);
	return saved;
}
