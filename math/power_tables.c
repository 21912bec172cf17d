// Decides which exponents get a table, and fills it.
#include "math/power_tables.h"

#include <math.h>
#include <stddef.h>

// Making a table costs about as much as a tenth of these calls.
enum { MISSES_FOR_A_TABLE = 4096 };

// The C library's `pow` may differ between machines, but by far less than the kernel allows for.
static void fill_table(power_cell *cells, double exponent) {
    enum { IN_BINADE = 1 << POWER_CELL_BITS };
    double of_fractions[IN_BINADE];
    for (int i = 0; i < IN_BINADE; i++)
        of_fractions[i] = pow(1 + (i + 0.5) / IN_BINADE, exponent);
    for (int binade = 0; binade < POWER_BINADES; binade++) {
        double scale = exp2((POWER_LEAST_BINADE + binade) * exponent);
        for (int i = 0; i < IN_BINADE; i++, cells++) {
            double power = scale * of_fractions[i];
            cells->high = (float)power;
            cells->low = (float)(power - cells->high);
        }
    }
}

const power_cell *power_table_for(power_tables *tables, float exponent) {
    // Larger exponents leave too many estimates in doubt, and whole ones are quicker as products.
    if (!(exponent > 0 && exponent < 3) || exponent == 1 || exponent == 2)
        return NULL;
    for (int i = 0; i < POWER_TABLES; i++)
        if (tables->exponents[i] == exponent)
            return tables->cells[i];
    if (++tables->misses == MISSES_FOR_A_TABLE) {
        fill_table(tables->cells[tables->next], exponent);
        tables->exponents[tables->next] = exponent;
        tables->next = (tables->next + 1) % POWER_TABLES;
        tables->misses = 0;
    }
    return NULL;
}
