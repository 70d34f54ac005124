/* TimescaleDB's chunks, as members of a family. */
#ifndef IDXADVISE_FAMILIES_TIMESCALE_H
#define IDXADVISE_FAMILIES_TIMESCALE_H

#include "compat.h"

#include "nodes/plannodes.h"

/* The storage option with which a build blocks the writers of one chunk at a time. */
#define TIMESCALE_OPTIONS "timescaledb"
#define CHUNK_BY_CHUNK TIMESCALE_OPTIONS ".transaction_per_chunk"

extern bool is_hypertable(Oid relid);
extern Oid hypertable_root(Oid relid);
extern List *uncompressed_chunks(Oid hypertable);
extern bool holds_compressed_rows(Oid relid);
extern bool appends_chunks(const Plan *plan);
extern Plan *without_hypertable_node(Plan *plan);

#endif
