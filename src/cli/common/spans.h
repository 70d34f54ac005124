/* Reading pieces of text in place. */
#ifndef IDXADVISE_CLI_COMMON_SPANS_H
#define IDXADVISE_CLI_COMMON_SPANS_H

#include "cli/common/scratch.h"
#include "sqltext/tokens.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

#define span_is_empty(span) ((span).start == (span).end)
#define buffer_span(buffer) ((Span){(buffer)->data, (buffer)->data + (buffer)->len})
#define append_span(buffer, span) appendBinaryStringInfo(buffer, (span).start, span_length(span))

extern bool span_is(Span span, const char *text);
extern bool span_starts(Span span, const char *text);
extern bool span_skip(Span *span, const char *text);
extern bool span_chop(Span *span, const char *text);
extern const char *span_find(Span span, const char *text);
extern Span span_trimmed(Span span);
extern Span span_next_line(Span *rest);
extern bool starts_with_words(Span sql, const char *words);
extern Span span_unquoted(Span quoted);
extern double span_number(Span span);
extern bool span_is_utf8(Span span);

#endif
