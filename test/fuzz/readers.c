/*
 * The libFuzzer harness for the client's readers of logs and snapshots.
 *
 * Each input is read as a log, with and without values, and as a snapshot.  Beyond not crashing
 * or leaking, whatever the log reader accepts must come out as JSON that libpgcommon's parser
 * takes.
 */
#include "cli/client.h"

#include <sys/mman.h>
#include <unistd.h>

#include "cli/common/json.h"
#include "cli/logs/logs.h"
#include "cli/snapshot/columns.h"
#include "cli/snapshot/vet.h"

extern int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const prefixes[] = {"%t:%r:%u@%d:[%p]:", "%m [%p] %q%u@%d ",
									   "%m [%p]: [%l-1] db=%d,user=%-10u %a%%"};

static void
require_json(StringInfo entries)
{
	char *array = psprintf("[%s]", entries->data);
	JsonLexContext *lexer =
		makeJsonLexContextCstringLen(NULL, array, strlen(array), PG_UTF8, false);

	if (!span_is_utf8(text_span(array)) || pg_parse_json(lexer, &nullSemAction) != JSON_SUCCESS)
		abort();
	pfree(lexer);
	pfree(array);
}

static void
read_as_log(const uint8_t *data, size_t size)
{
	LoggedWorkload workload = {"shop", prefixes[size / 2 % lengthof(prefixes)], size % 2};
	int file = memfd_create("log", 0);
	StringInfoData entries;

	if (pwrite(file, data, size, 0) != (ssize_t) size)
		abort();
	pg_free(log_read(file, &workload));
	initStringInfo(&entries);
	workload_write(&workload, &entries);
	require_json(&entries);
	pfree(entries.data);
	workload_free(&workload);
}

/* The client holds a snapshot as a C string. */
static void
read_as_snapshot(const uint8_t *data, size_t size)
{
	char *text = pnstrdup((const char *) data, size);
	Span column;

	pg_free(snapshot_problem(text_span(text)));
	if (span_is_utf8(text_span(text)) && only_defines(text_span(text)))
		pg_free(without_column_at(text_span(text), (int) (size * 7 % 101), &column));
	pfree(text);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_as_log(data, size);
	if (size > 0)
		read_as_snapshot(data, size);
	return 0;
}
