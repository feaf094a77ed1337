#include "models/access/page_image.h"

#include <math.h>

enum { IMAGE_HEADER_BYTES = 5, HOLE_LENGTH_BYTES = 2, LINE_POINTER_BYTES = 4 };

/* What a method leaves, as measured on PostgreSQL 17 with pg_walinspect. */
typedef struct Method {
    double tuple_bytes;  /* of a tuple whose columns are all constant */
    double column_bytes; /* for ending a match at a column that varies, and resuming it */
    double text_share;   /* of novel characters; only zstd codes them in fewer bits */
    double worst_share;  /* pglz gives up unless it saves a quarter */
} Method;

static const Method METHODS[] = {
    [COMPRESSION_PGLZ] = {8.5, 2, 1, 0.75},
    [COMPRESSION_LZ4] = {9, 2, 1, 1},
    [COMPRESSION_ZSTD] = {4, 1, 0.6, 1},
};

/* A long repetition takes a byte for so many. A map's page is little else. */
static const double REPEATED_SHARE = 0.015;

/* The time goes mostly into searching for matches that are not there. */
static const double MATCHED_BYTE_WORK = 0.2;

static double share_left(const Method *method, const TableDefinition *table,
                         const IndexDefinition *index)
{
    int columns = index ? index->column_count : table->columns.count;
    double whole =
        LINE_POINTER_BYTES +
        (index ? index->entry_bytes
               : 8 * (double)divide_up(larger(table->typical_row_bytes, ALIGNED_HEADER_BYTES), 8));
    double left = method->tuple_bytes + REPEATED_SHARE * whole;

    for (int i = 0; i < columns; i++) {
        const Column *column = &table->columns.items[index ? index->columns[i] : i];
        bool is_characters = column->kind == COLUMN_TEXT && !column->bytes;
        if (column->novel_bytes > 0)
            left += method->column_bytes +
                    column->novel_bytes * (is_characters ? method->text_share : 1);
    }
    return left / whole > method->worst_share ? 1 : left / whole;
}

void page_image_describe(Fork *fork, const TableDefinition *table, const IndexDefinition *index)
{
    for (int method = COMPRESSION_PGLZ; method < COMPRESSION_METHODS; method++)
        fork->image_shares[method] = (float)share_left(&METHODS[method], table, index);
}

int page_image_bytes(const Settings *settings, const Fork *fork, int hole_bytes)
{
    Compression compression = settings_compression(settings);
    int used = PAGE_BYTES - hole_bytes;
    int compressed =
        HOLE_LENGTH_BYTES + (int)(used * fmax(fork->image_shares[compression], REPEATED_SHARE));
    return IMAGE_HEADER_BYTES + (compression && compressed < used ? compressed : used);
}

int page_image_make(Accessor *self, const Fork *fork, int hole_bytes)
{
    Compression compression = settings_compression(self->proc.settings);
    const Costs *costs = accessor_costs(self);
    int bytes = page_image_bytes(self->proc.settings, fork, hole_bytes);

    if (compression) {
        double byte_ns = compression == COMPRESSION_PGLZ  ? costs->wal_pglz_byte
                         : compression == COMPRESSION_LZ4 ? costs->wal_lz4_byte
                                                          : costs->wal_zstd_byte;
        accessor_spend(self, ((PAGE_BYTES - hole_bytes) * MATCHED_BYTE_WORK + bytes) * byte_ns);
    }
    self->storage->image_bytes += bytes;
    return bytes;
}
