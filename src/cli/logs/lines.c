/*
 * A file, compressed with gzip or not, as a stream of lines.
 *
 * It holds one chunk and the longest line, whatever the file's size.  Errors are noted rather than
 * raised, so that the readers above it always unwind and can be fuzzed in one process.
 */
#include "cli/client.h"

#include "cli/logs/lines.h"

/* Also how far a file is looked into to tell its format. */
#define CHUNK_BYTES (1024 * 1024)

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* The first error stands. */
void
lines_refuse(LineReader *lines, int64 number, const char *problem)
{
	if (lines->error == NULL)
		lines->error = psprintf("line " INT64_FORMAT ": %s", number, problem);
}

/* Refuses an entry, begun on the given line, that has grown too large. */
bool
lines_fit(LineReader *lines, int64 number, const StringInfoData *entry)
{
	if (entry->len > MAX_ENTRY_BYTES)
		lines_refuse(lines, number, "the entry is larger than " CppAsString2(MAX_ENTRY_MB) " MB");
	return lines->error == NULL;
}

/* Drops the lines that were returned, and appends a chunk. */
static void
refill(LineReader *lines)
{
	StringInfo buffer = &lines->buffer;

	buffer->len -= buffer->cursor;
	memmove(buffer->data, buffer->data + buffer->cursor, buffer->len);
	buffer->cursor = 0;
	enlargeStringInfo(buffer, CHUNK_BYTES);

	/* Compressed data that just stops is no error to gzread(), and is a cut file to us. */
	int length = gzread(lines->file, buffer->data + buffer->len, CHUNK_BYTES);
	int code;

	if (length < 0)
	{
		gzerror(lines->file, &code);
		lines_refuse(lines, lines->number + 1,
					 code == Z_ERRNO ? strerror(errno) : "the compressed data is damaged");
	}
	lines->drained = length <= 0;
	buffer->len += Max(length, 0);
	buffer->data[buffer->len] = '\0';
}

/* The reader owns the descriptor. */
LineReader
lines_open(int descriptor)
{
	LineReader lines = {gzdopen(descriptor, "rb")};

	initStringInfo(&lines.buffer);
	refill(&lines);
	if (span_starts(lines_peek(&lines), BYTE_ORDER_MARK))
		lines.buffer.cursor = (int) strlen(BYTE_ORDER_MARK);
	return lines;
}

/* What is read and not yet returned.  After lines_open() it is the file's first chunk. */
Span
lines_peek(const LineReader *lines)
{
	return (Span){lines->buffer.data + lines->buffer.cursor,
				  lines->buffer.data + lines->buffer.len};
}

/* Gives the next line without its LF or CRLF.  It lasts until the next call. */
bool
lines_next(LineReader *lines, Span *line)
{
	for (int searched = 0; lines->error == NULL;)
	{
		Span rest = lines_peek(lines);
		const char *end = rest.start + searched + strcspn(rest.start + searched, "\n");

		if (end < rest.end && *end == '\0')
			lines_refuse(lines, lines->number + 1,
						 "this is not UTF-8 text; if the file is UTF-16, or compressed other than "
						 "by gzip, save it as plain UTF-8");
		else if (end < rest.end || (lines->drained && !span_is_empty(rest)))
		{
			*line = (Span){rest.start, end};
			lines->unterminated = end == rest.end;
			lines->buffer.cursor += span_length(*line) + !lines->unterminated;
			lines->number++;
			while (span_chop(line, "\r"))
				continue;
			return true;
		}
		else if (lines->drained)
			break;
		else if (lines_fit(lines, lines->number + 1, &lines->buffer))
		{
			searched = span_length(rest);
			refill(lines);
		}
	}
	return false;
}

/* Returns the error, with its line, or NULL. */
char *
lines_close(LineReader *lines)
{
	gzclose(lines->file);
	pfree(lines->buffer.data);
	return lines->error;
}
