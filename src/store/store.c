/*
 * Entries in a fixed block of shared memory.
 *
 * An entry's cells, days and document lie in a chain of equal chunks, so memory
 * cannot fragment and allocating cannot fail: a full store evicts.  (The
 * server's DSA rounds each size class up to 64 kB blocks, and frees one only
 * when it is empty, so evicting would not reliably make room.)
 *
 * One lock guards the structure.  Updating cells and reading take it shared,
 * for one entry at a time, so they never wait for each other; cells are atomic.
 * Only adding, rewriting and removing entries take it exclusively.
 */
#include "store/store.h"

#include <math.h>

#include "miscadmin.h"
#include "port/atomics.h"
#include "storage/lwlock.h"
#include "utils/timestamp.h"

#include "store/eviction.h"

#define CELLS_PER_CHUNK 32
#define CHUNK_BYTES (CELLS_PER_CHUNK * sizeof(pg_atomic_uint64))
#define CHUNKS_PER_SLOT 3 /* the smallest entries take about this many */
#define EVICTED_PART 20   /* evicting a twentieth at once spreads the cost of ranking */
#define LARGEST_PART 4    /* no entry may take more of the store than a quarter */
#define MEASURES_PART 4   /* all measures together take at most as much */
#define USUAL_CHUNKS 16   /* few statements take more */
#define NONE (-1)

/* A full store's export is somewhat larger than the store, and must still go into its like. */
#define IMPORT_EXCESS 1.5

StaticAssertDecl(ENTRY_DAYS == CELLS_PER_CHUNK, "the days of an entry fill one chunk");

typedef union Chunk
{
	pg_atomic_uint64 cells[CELLS_PER_CHUNK];
	char bytes[CHUNK_BYTES];
} Chunk;

/* The two hash tables over the slots.  Only live entries are in the first. */
typedef enum SlotIndex
{
	BY_KEY,
	BY_ID,
	SLOT_INDEXES
} SlotIndex;

typedef struct Slot
{
	uint64 keys[SLOT_INDEXES];
	int32 next[SLOT_INDEXES]; /* in its bucket; next[BY_KEY] also links free slots */
	int32 chunk;              /* the first, or NONE for a free slot */
	int32 ncells;
	uint32 length; /* of the document, which comes last */
	uint32 version;
	uint64 subject;
	uint64 family;
	EntryKind kind;
	NameData database;
} Slot;

typedef struct Header
{
	LWLock lock;
	Size size;
	int32 nslots;
	int32 nchunks;
	int32 free_slot;
	int32 free_chunk;
	int32 used_slots;
	int32 used_chunks;
	int32 evidence_slots;
	int32 measure_chunks;
	pg_atomic_uint32 resets;
	int64 evictions;
	uint64 edits;
	TimestampTz since;
	pg_atomic_uint64 statements_seen;
	pg_atomic_uint64 statements_checked;
} Header;

/* Where the parts of the block lie in this process. */
static Header *header;
static Chunk *chunks;
static Slot *slots;
static int32 *next_chunk;
static int32 *buckets[SLOT_INDEXES];

void
store_use(void *memory)
{
	header = memory;
	chunks = (Chunk *) ((char *) memory + CACHELINEALIGN(sizeof(Header)));
	slots = (Slot *) (chunks + header->nchunks);
	next_chunk = (int32 *) (slots + header->nslots);
	buckets[BY_KEY] = next_chunk + header->nchunks;
	buckets[BY_ID] = buckets[BY_KEY] + header->nslots;
}

void
store_format(void *memory, Size size, int tranche)
{
	Size per_slot = sizeof(Slot) + SLOT_INDEXES * sizeof(int32) +
					CHUNKS_PER_SLOT * (sizeof(Chunk) + sizeof(int32));

	header = memset(memory, 0, sizeof(Header));
	header->size = size;
	header->nslots = (int32) ((size - CACHELINEALIGN(sizeof(Header))) / per_slot);
	header->nchunks = header->nslots * CHUNKS_PER_SLOT;
	header->since = GetCurrentTimestamp();
	LWLockInitialize(&header->lock, tranche);
	pg_atomic_init_u64(&header->statements_seen, 0);
	pg_atomic_init_u64(&header->statements_checked, 0);
	pg_atomic_init_u32(&header->resets, 0);
	store_use(memory);
	for (int i = 0; i < header->nchunks; i++)
		next_chunk[i] = i + 1 < header->nchunks ? i + 1 : NONE;
	for (int i = 0; i < header->nslots; i++)
	{
		slots[i] = (Slot){.chunk = NONE, .next[BY_KEY] = i + 1 < header->nslots ? i + 1 : NONE};
		buckets[BY_KEY][i] = buckets[BY_ID][i] = NONE;
	}
}

static int32 *
bucket(SlotIndex by, uint64 key)
{
	return &buckets[by][key % (uint64) header->nslots];
}

/* The same id can stand in several databases, once an export is imported into another. */
static Slot *
find(SlotIndex by, uint64 key, const NameData *database)
{
	for (int32 i = *bucket(by, key); i != NONE; i = slots[i].next[by])
		if (slots[i].keys[by] == key &&
			(database == NULL || strcmp(NameStr(slots[i].database), NameStr(*database)) == 0))
			return &slots[i];
	return NULL;
}

static uint64
common_cell(const Slot *slot, int cell)
{
	return pg_atomic_read_u64(&chunks[slot->chunk].cells[cell]);
}

static bool
has_days(uint64 key, EntryKind kind)
{
	return key != 0 && !is_measure(kind);
}

static int64
chunks_needed(int ncells, bool days, Size length)
{
	return (ncells + CELLS_PER_CHUNK - 1) / CELLS_PER_CHUNK + days +
		   (int64) ((length + CHUNK_BYTES - 1) / CHUNK_BYTES);
}

static int64
chunks_for(const Entry *entry)
{
	return chunks_needed(entry->ncells, has_days(entry->key, entry->kind), strlen(entry->document));
}

/* Slots can run out too, so an entry is charged at least a slot's share of the chunks. */
static int32
chunks_charged(const Slot *slot)
{
	return (int32) Max(
		chunks_needed(slot->ncells, has_days(slot->keys[BY_KEY], slot->kind), slot->length),
		CHUNKS_PER_SLOT);
}

/* Keeps the totals as an entry comes (1) or goes (-1). */
static void
account_for(const Slot *slot, int sign)
{
	header->used_slots += sign;
	header->evidence_slots += slot->kind == ENTRY_EVIDENCE ? sign : 0;
	header->measure_chunks += is_measure(slot->kind) ? sign * chunks_charged(slot) : 0;
	header->edits++;
}

/* Takes an entry out of the hash tables, and frees its chunks and its slot. */
static void
release(Slot *slot)
{
	int32 number = (int32) (slot - slots);

	Assert(LWLockHeldByMeInMode(&header->lock, LW_EXCLUSIVE));
	for (SlotIndex by = slot->keys[BY_KEY] ? BY_KEY : BY_ID; by < SLOT_INDEXES; by++)
	{
		int32 *link = bucket(by, slot->keys[by]);

		while (*link != number)
			link = &slots[*link].next[by];
		*link = slot->next[by];
	}
	while (slot->chunk != NONE)
	{
		int32 chunk = slot->chunk;

		slot->chunk = next_chunk[chunk];
		next_chunk[chunk] = header->free_chunk;
		header->free_chunk = chunk;
		header->used_chunks--;
	}
	slot->next[BY_KEY] = header->free_slot;
	header->free_slot = number;
	account_for(slot, -1);
}

/*
 * An entry is worth its weight, less for each day since it was last seen.  Of a measure's
 * weight only the magnitude counts, or the cured statements would go before all others.
 */
static Occupant
occupant_of(const Slot *slot, double now)
{
	double days = Max(now - (double) common_cell(slot, CELL_LAST_SEEN), 0) / USECS_PER_DAY;
	double weight = (double) common_cell(slot, CELL_WEIGHT) + 1;

	if (is_measure(slot->kind))
		weight = slot->kind == ENTRY_HARM ? INFINITY : log2(weight + 1);
	return (Occupant){.slot = (int32) (slot - slots),
					  .database = NameStr(slot->database),
					  .subject = slot->subject,
					  .at_risk = slot->kind == ENTRY_AT_RISK,
					  .worth = weight / (1 + days),
					  .share = (double) chunks_charged(slot) / header->nchunks};
}

static bool
has_room(int64 needed)
{
	return header->free_slot != NONE && header->used_chunks + needed <= header->nchunks;
}

static bool
has_room_for_measure(int64 needed)
{
	return header->measure_chunks + Max(needed, CHUNKS_PER_SLOT) <= header->nchunks / MEASURES_PART;
}

/* Evicts either measures or other entries, until there is room for so many chunks. */
static void
make_room(int64 needed, bool of_measures)
{
	bool (*fits)(int64) = of_measures ? has_room_for_measure : has_room;

	if (fits(needed))
		return;

	Occupant *occupants = palloc(sizeof(Occupant) * header->used_slots);
	double now = (double) GetCurrentTimestamp();
	int count = 0;

	for (const Slot *slot = slots; slot < slots + header->nslots; slot++)
		if (slot->chunk != NONE && is_measure(slot->kind) == of_measures)
			occupants[count++] = occupant_of(slot, now);
	sort_for_eviction(occupants, count);
	for (int i = 0; i <= count / EVICTED_PART || !fits(needed); i++)
	{
		Assert(i < count);

		Slot *slot = &slots[occupants[i].slot];

		/* If the statements at risk have made the room, no waste need be forgotten. */
		if (i > 0 && occupants[i - 1].at_risk && !occupants[i].at_risk && fits(needed))
			break;
		header->evictions += slot->kind == ENTRY_EVIDENCE;
		release(slot);
	}
	pfree(occupants);
}

/* Appends a free chunk at the link that ends a chain, and moves the link to the new end. */
static Chunk *
append_chunk(int32 **link)
{
	int32 chunk = header->free_chunk;

	Assert(chunk != NONE);
	header->free_chunk = next_chunk[chunk];
	header->used_chunks++;
	**link = chunk;
	*link = &next_chunk[chunk];
	**link = NONE;
	return &chunks[chunk];
}

/* An entry that is too large counts as evicted.  A statement at risk evicts nothing. */
static void
put(const Entry *entry)
{
	int64 needed = chunks_for(entry);

	if (needed > header->nchunks / LARGEST_PART ||
		(entry->kind == ENTRY_AT_RISK && !has_room(needed)))
	{
		header->evictions += entry->kind == ENTRY_EVIDENCE;
		return;
	}
	if (is_measure(entry->kind))
		make_room(needed, true);
	make_room(needed, false);

	int32 number = header->free_slot;
	Slot *slot = &slots[number];
	int32 *link = &slot->chunk;
	Chunk *chunk = NULL;

	header->free_slot = slot->next[BY_KEY];
	*slot = (Slot){.keys = {entry->key, (uint64) entry->id},
				   .ncells = entry->ncells,
				   .length = (uint32) strlen(entry->document),
				   .version = entry->version,
				   .subject = entry->subject,
				   .family = entry->family,
				   .kind = entry->kind,
				   .database = entry->database};
	account_for(slot, 1);
	for (int i = 0; i < entry->ncells; i++)
	{
		if (i % CELLS_PER_CHUNK == 0)
			chunk = append_chunk(&link);
		pg_atomic_init_u64(&chunk->cells[i % CELLS_PER_CHUNK], entry->cells[i]);
	}
	if (has_days(entry->key, entry->kind))
	{
		chunk = append_chunk(&link);
		for (int d = 0; d < ENTRY_DAYS; d++)
			pg_atomic_init_u64(&chunk->cells[d], entry->days[d]);
	}
	for (Size done = 0; done < slot->length; done += CHUNK_BYTES)
		memcpy(append_chunk(&link)->bytes, entry->document + done,
			   Min(CHUNK_BYTES, slot->length - done));
	for (SlotIndex by = entry->key ? BY_KEY : BY_ID; by < SLOT_INDEXES; by++)
	{
		slot->next[by] = *bucket(by, slot->keys[by]);
		*bucket(by, slot->keys[by]) = number;
	}
}

static Entry
copy_of(const Slot *slot)
{
	Entry entry = {.key = slot->keys[BY_KEY],
				   .id = (int64) slot->keys[BY_ID],
				   .version = slot->version,
				   .subject = slot->subject,
				   .family = slot->family,
				   .kind = slot->kind,
				   .database = slot->database,
				   .ncells = slot->ncells,
				   .cells = palloc(sizeof(uint64) * slot->ncells),
				   .document = palloc(slot->length + 1)};
	int32 chunk = slot->chunk;

	for (int i = 0; i < slot->ncells; i++)
	{
		entry.cells[i] = pg_atomic_read_u64(&chunks[chunk].cells[i % CELLS_PER_CHUNK]);
		if ((i + 1) % CELLS_PER_CHUNK == 0 || i + 1 == slot->ncells)
			chunk = next_chunk[chunk];
	}
	if (has_days(entry.key, entry.kind))
	{
		for (int d = 0; d < ENTRY_DAYS; d++)
			entry.days[d] = pg_atomic_read_u64(&chunks[chunk].cells[d]);
		chunk = next_chunk[chunk];
	}
	for (Size done = 0; done < slot->length; done += CHUNK_BYTES, chunk = next_chunk[chunk])
		memcpy(entry.document + done, chunks[chunk].bytes, Min(CHUNK_BYTES, slot->length - done));
	entry.document[slot->length] = '\0';
	return entry;
}

static inline uint64
combine(CellRule rule, uint64 old, uint64 value)
{
	if (rule == CELL_MAX)
		return Max(old, value);
	if (rule == CELL_BITS)
		return old | value;
	if (rule == CELL_DAILY)
		return old >> DAY_SHIFT == value >> DAY_SHIFT ? old + calls_of_day(value) : Max(old, value);
	return old == 0 || old == value ? value : CELL_VARIED;
}

static inline uint64
update_cell(pg_atomic_uint64 *shared, const Cell *cell)
{
	if (cell->rule == CELL_SUM)
		return cell->value != 0 ? pg_atomic_fetch_add_u64(shared, (int64) cell->value) : 0;

	uint64 old = pg_atomic_read_u64(shared);

	while (combine(cell->rule, old, cell->value) != old &&
		   !pg_atomic_compare_exchange_u64(shared, &old, combine(cell->rule, old, cell->value)))
		;
	return old;
}

static void
count_day(Chunk *days, const Cell *cells)
{
	uint64 time = cells[CELL_LAST_SEEN].value;
	uint64 day = (time != 0 ? time : (uint64) GetCurrentTimestamp()) / USECS_PER_DAY;

	update_cell(&days->cells[day % ENTRY_DAYS],
				&(Cell){CELL_DAILY, day << DAY_SHIFT | cells[CELL_CALLS].value, 0});
}

/* False if there is no such entry.  Allocates nothing and raises no error. */
bool
store_update(uint64 key, Cell *cells, int ncells)
{
	LWLockAcquire(&header->lock, LW_SHARED);

	const Slot *slot = find(BY_KEY, key, NULL);
	bool found = slot != NULL && slot->ncells == ncells;
	int32 chunk = found ? slot->chunk : NONE;

	for (int done = 0; found && done < ncells; chunk = next_chunk[chunk])
		for (int i = 0; i < CELLS_PER_CHUNK && done < ncells; i++, done++)
			cells[done].before = update_cell(&chunks[chunk].cells[i], &cells[done]);
	if (found && has_days(key, slot->kind) && cells[CELL_CALLS].value > 0)
		count_day(&chunks[chunk], cells);
	LWLockRelease(&header->lock);
	return found;
}

bool
store_fetch(uint64 key, Entry *copy)
{
	LWLockAcquire(&header->lock, LW_SHARED);

	const Slot *slot = find(BY_KEY, key, NULL);

	if (slot != NULL)
		*copy = copy_of(slot);
	LWLockRelease(&header->lock);
	return slot != NULL;
}

/* Copies live entries that were created with this family, and counts them.  It reads every slot. */
int
store_family(uint64 family, Entry *copies, int most)
{
	int count = 0;

	Assert(family != 0);
	LWLockAcquire(&header->lock, LW_SHARED);
	for (const Slot *slot = slots; slot < slots + header->nslots && count < most; slot++)
		if (slot->family == family && slot->chunk != NONE)
			copies[count++] = copy_of(slot);
	LWLockRelease(&header->lock);
	return count;
}

/* Would a statement of the usual size have to evict another? */
bool
store_is_full(void)
{
	LWLockAcquire(&header->lock, LW_SHARED);

	bool full = !has_room(USUAL_CHUNKS);

	LWLockRelease(&header->lock);
	return full;
}

/* A number that changes whenever evidence is reset.  Takes no lock. */
uint32
store_resets(void)
{
	return pg_atomic_read_u32(&header->resets);
}

/* Adds a live entry, unless another connection just has. */
void
store_create(const Entry *entry)
{
	LWLockAcquire(&header->lock, LW_EXCLUSIVE);
	if (find(BY_KEY, entry->key, NULL) == NULL)
		put(entry);
	LWLockRelease(&header->lock);
}

/* Gives a fetched entry a new document.  False if another connection did so first. */
bool
store_rewrite(const Entry *entry)
{
	LWLockAcquire(&header->lock, LW_EXCLUSIVE);

	Slot *slot = find(BY_KEY, entry->key, NULL);
	bool current =
		slot != NULL && slot->version == entry->version && slot->keys[BY_ID] == (uint64) entry->id;

	if (current && chunks_for(entry) <= header->nchunks / LARGEST_PART)
	{
		Entry next = copy_of(slot);

		next.document = entry->document;
		next.version++;
		release(slot);
		put(&next);
	}
	LWLockRelease(&header->lock);
	return current;
}

/* Of two entries with one id, the one with more calls stays.  True if that is this one. */
bool
store_import(const Entry *entry)
{
	LWLockAcquire(&header->lock, LW_EXCLUSIVE);

	Slot *slot = find(BY_ID, (uint64) entry->id, &entry->database);
	bool newer = slot == NULL || common_cell(slot, CELL_CALLS) < entry->cells[CELL_CALLS];

	if (newer && slot != NULL)
		release(slot);
	if (newer)
		put(entry);
	LWLockRelease(&header->lock);
	return newer;
}

static bool
belongs(const Slot *slot, const char *database)
{
	return slot->chunk != NONE &&
		   (database == NULL || strcmp(NameStr(slot->database), database) == 0);
}

/* Copies the next entry of a database, or of any, whose kind has its bit set.  Start at 0. */
bool
store_next(int *position, const char *database, int kinds, Entry *copy)
{
	LWLockAcquire(&header->lock, LW_SHARED);
	while (*position < header->nslots &&
		   !(belongs(&slots[*position], database) && kinds & 1 << slots[*position].kind))
		(*position)++;

	bool found = *position < header->nslots;

	if (found)
		*copy = copy_of(&slots[(*position)++]);
	LWLockRelease(&header->lock);
	return found;
}

void
store_remove(const char *database)
{
	LWLockAcquire(&header->lock, LW_EXCLUSIVE);
	for (Slot *slot = slots; slot < slots + header->nslots; slot++)
		if (belongs(slot, database))
			release(slot);
	pg_atomic_fetch_add_u32(&header->resets, 1);
	LWLockRelease(&header->lock);
}

/* Would they fit, but for the least valuable, if the store were empty? */
bool
store_could_hold(const Entry *entries, int count)
{
	int64 needed = 0;

	for (int i = 0; i < count; i++)
	{
		if (chunks_for(&entries[i]) > header->nchunks / LARGEST_PART)
			return false;
		needed += chunks_for(&entries[i]);
	}
	return count <= IMPORT_EXCESS * header->nslots &&
		   (double) needed <= IMPORT_EXCESS * header->nchunks;
}

void
store_count_statements(int64 seen, int64 checked)
{
	pg_atomic_fetch_add_u64(&header->statements_seen, seen);
	pg_atomic_fetch_add_u64(&header->statements_checked, checked);
}

/* For a caller that catches an error outside a transaction, where no abort releases the lock. */
void
store_unlock(void)
{
	if (!LWLockHeldByMe(&header->lock))
		return;
	HOLD_INTERRUPTS(); /* releasing resumes them */
	LWLockRelease(&header->lock);
}

/* A number that differs whenever the evidence does, without a counter that all would share. */
uint64
store_changes(void)
{
	LWLockAcquire(&header->lock, LW_SHARED);

	uint64 changes = header->edits << 32;

	for (const Slot *slot = slots; slot < slots + header->nslots; slot++)
		if (slot->chunk != NONE)
			changes += common_cell(slot, CELL_CALLS);
	LWLockRelease(&header->lock);
	return changes;
}

StoreState
store_state(void)
{
	LWLockAcquire(&header->lock, LW_SHARED);

	StoreState state = {.statements_seen = (int64) pg_atomic_read_u64(&header->statements_seen),
						.statements_checked =
							(int64) pg_atomic_read_u64(&header->statements_checked),
						.entries = header->evidence_slots,
						.evictions = header->evictions,
						.used_bytes = (int64) header->size * header->used_chunks / header->nchunks,
						.bytes = (int64) header->size,
						.since = header->since};

	LWLockRelease(&header->lock);
	return state;
}
