// The handlers that are not arithmetic. All but the scalar load forget the accumulator.
#include "interp/exec/calls.h"
#include "interp/exec/kernels/handler.h"

#define JUMP() GO_TO((const cell *)pc[JUMP_TARGET].pointer, pc[JUMP_HANDLER].handler, HELD_AS_ZERO)

#define SKIP_IF_NO_LANE(name, place)                                                   \
    HANDLER(name) {                                                                    \
        OPEN_ACCUMULATOR;                                                              \
        OPEN_##place(test, 0);                                                         \
        vi32 any = vi32_splat(0);                                                      \
        UNROLLED for (int i = 0; i < BATCH_VECTORS; i++) any |= READ_##place(test, i); \
        if (mask_bits(any) == 0)                                                       \
            JUMP();                                                                    \
        GO_ON(SKIP_CELLS, HELD_AS_ZERO);                                               \
    }
SKIP_IF_NO_LANE(skip_accumulator, A)
SKIP_IF_NO_LANE(skip_vector, V)

HANDLER(skip_scalar) {
    if (*(const int32_t *)REGISTER(0) == 0)
        JUMP();
    GO_ON(SKIP_CELLS, HELD_AS_ZERO);
}

HANDLER(skip_unless_zero) {
    if (*(const int32_t *)REGISTER(0) != 0)
        JUMP();
    GO_ON(SKIP_CELLS, HELD_AS_ZERO);
}

HANDLER(finish) {
    machine_of(registers)->resume.cells = NULL;
}

// Apart from `repeat`, so that the usual case needs no stack frame.
__attribute__((noinline)) HANDLER(repeat_counted) {
    machine *runner = machine_of(registers);
    if (machine_count_turn(runner, batch_mask_bits((const lanes *)REGISTER(0)),
                           pc[REPEAT_SITE].pointer))
        JUMP();
    runner->resume.cells = NULL;
}

HANDLER(repeat) {
    if (UNLIKELY(--machine_of(registers)->free_turns < 0))
        GO_TO(pc, (handler_address)repeat_counted, HELD_AS_ZERO);
    JUMP();
}

HANDLER(scalar_load) {
    buffer_range buffer = machine_of(registers)->buffers[SLOT(2)];
    uint64_t offset = pc[2].number + *(const uint32_t *)REGISTER(0);
    uint32_t word = 0;
    if (offset + sizeof word <= buffer.size)
        memcpy(&word, buffer.bytes + offset, sizeof word);
    *(uint32_t *)REGISTER(1) = word;
    GO_ON(SCALAR_LOAD_CELLS, HELD_AS_IT_CAME);
}

HANDLER(call_out) {
    const call *site = pc[1].pointer;
    site->run(site, machine_of(registers));
    GO_ON(CALL_CELLS, HELD_AS_ZERO);
}

HANDLER(barrier) {
    machine_of(registers)->resume = (code_position){pc + BARRIER_CELLS, next};
}

static void run(code_position at, char *registers) {
    for (;; at = machine_of(registers)->resume) {
        ((handler *)at.handler)(at.cells, registers, at.cells->handler EACH_HELD(HELD_AS_ZERO));
        if (HELD_VECTORS > 0 || at.handler == (handler_address)barrier ||
            !machine_of(registers)->resume.cells)
            return;
    }
}

const control_kernels KERNEL_NAME(control_kernels) = {
    .run = run,
    .skip = {[PLACE_A] = (handler_address)skip_accumulator,
             [PLACE_V] = (handler_address)skip_vector,
             [PLACE_S] = (handler_address)skip_scalar},
    .skip_unless_zero = (handler_address)skip_unless_zero,
    .repeat = (handler_address)repeat,
    .scalar_load = (handler_address)scalar_load,
    .call = (handler_address)call_out,
    .barrier = (handler_address)barrier,
    .finish = (handler_address)finish,
};
