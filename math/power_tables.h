// Tables of x^y for the few exponents that a thread meets again and again, as in a display's gamma.
// They only make `pow` quicker: the results are the same with any tables, or none.
#pragma once

#include <stdint.h>

// The bases from 2^-16 up to 4 fall into cells, by their exponents and their leading bits.
enum {
    POWER_CELL_BITS = 9,
    POWER_LEAST_BINADE = -16,
    POWER_BINADES = 18,
    POWER_CELLS = POWER_BINADES << POWER_CELL_BITS,
    POWER_TABLES = 4,
};

// The power of a cell's centre.
typedef struct power_cell {
    float high, low;
} power_cell;

// All zeros is empty. A table's pages are not touched until it is made.
typedef struct power_tables {
    float exponents[POWER_TABLES];
    uint32_t next, misses;
    power_cell cells[POWER_TABLES][POWER_CELLS + 1]; // the last stays zero
} power_tables;

// Returns NULL if the exponent has no table, yet or ever.
const power_cell *power_table_for(power_tables *tables, float exponent);
