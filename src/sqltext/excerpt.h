/* A statement's text, shortened for people. */
#ifndef IDXADVISE_SQLTEXT_EXCERPT_H
#define IDXADVISE_SQLTEXT_EXCERPT_H

extern const char *statement_excerpt(const char *text);

#endif
