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

#define NO_BREAK_SPACE "\xC2\xA0"
#define ESCAPE '\033'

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

/*
 * Takes out, in place, a terminal's colour codes and the no-break spaces with which a web page
 * keeps indentation.  One between quotes is part of a value.  Returns the text's new end.
 */
static char *
make_plain(char *text, char *end)
{
	char *to = text;
	bool quoted = false;

	if (memchr(text, ESCAPE, end - text) == NULL &&
		memchr(text, NO_BREAK_SPACE[0], end - text) == NULL)
		return end;
	while (text < end)
	{
		/* The buffer ends with a zero byte, and a line with its own end, so this stops in time. */
		char *last =
			text[0] == ESCAPE && text[1] == '[' ? text + 2 + strspn(text + 2, "0123456789;") : NULL;

		quoted = *text != '\n' && quoted != (*text == '\'');
		if (last != NULL && (*last == 'm' || *last == 'K'))
			text = last + 1;
		else if (!quoted && span_starts((Span){text, end}, NO_BREAK_SPACE))
		{
			*to++ = ' ';
			text += strlen(NO_BREAK_SPACE);
		}
		else
			*to++ = *text++;
	}
	return to;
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

	char *chunk = buffer->data + buffer->len;

	/* In a file that has LFs, a lone CR is part of a statement, and must not start an entry. */
	if (lines->number == 0 && buffer->len == 0)
		lines->ends_with_cr =
			length > 0 && !memchr(chunk, '\n', length) && memchr(chunk, '\r', length);
	for (int i = 0; lines->ends_with_cr && i < length; i++)
		if (chunk[i] == '\r')
			chunk[i] = '\n';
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

	/* The whole chunk, so that lines_peek() shows the file's format. */
	char *start = lines.buffer.data;

	lines.buffer.len = (int) (make_plain(start, start + lines.buffer.len) - start);
	start[lines.buffer.len] = '\0';
	return lines;
}

/* What is read and not yet returned.  After lines_open() it is the file's first chunk. */
Span
lines_peek(const LineReader *lines)
{
	return (Span){lines->buffer.data + lines->buffer.cursor,
				  lines->buffer.data + lines->buffer.len};
}

/* Gives the next line without its LF, CRLF or CR.  It lasts until the next call. */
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
			char *start = lines->buffer.data + lines->buffer.cursor;
			int length = (int) (end - start);

			*line = (Span){start, make_plain(start, start + length)};
			lines->unterminated = end == rest.end;
			lines->buffer.cursor += length + !lines->unterminated;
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
