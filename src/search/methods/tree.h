/* The arithmetic that several index methods share. */
#ifndef IDXADVISE_SEARCH_METHODS_TREE_H
#define IDXADVISE_SEARCH_METHODS_TREE_H

#include "search/methods/method.h"

#define ENTRY_HEADER 8 /* sizeof(IndexTupleData) */
#define LINE_POINTER 4 /* sizeof(ItemIdData) */

extern double entry_bytes(const IndexDef *index);
extern double leaf_pages(IndexSize size, double entries);
extern double split_tree_pages(const IndexDef *index, double rows, double table_pages);
extern double branching_search_pages(IndexSize size, double descents, double entries);
extern double branching_nearest_pages(IndexSize size, double entries);

#endif
