// Joins the SPIR-V front end to the rest, which does not know of it.
#include "interp/exec/machine.h"
#include "interp/spirv/lower.h"

shale_status program_create(const program_desc *desc, program **created, shale_error *error) {
    return program_create_with(spirv_lower, desc, created, error);
}
