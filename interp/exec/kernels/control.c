// The handlers that are not arithmetic. All but scalar loads, moves and changes of mode forget the
// accumulator.
#include "interp/exec/calls.h"
#include "interp/exec/kernels/handler.h"
#include "interp/exec/native/runs.h"

#define JUMP() GO_TO((const cell *)pc[JUMP_TARGET].pointer, pc[JUMP_HANDLER].handler, HELD_AS_ZERO)
#define SPEND() (machine_of(registers)->free_cost -= (int64_t)pc[JUMP_COST].number)

typedef uint64_t lane_pairs __attribute__((vector_size(sizeof(vi32)), may_alias));

// Only the highest cost is ever wanted, so a vector's even lanes can come before its odd ones.
static void charge_lanes(machine *vm, const lanes *charged_lanes, uint64_t cost) {
    lane_pairs *costs = (lane_pairs *)vm->counter.costs;
    UNROLLED for (int i = 0; i < BATCH_VECTORS; i++) {
        lane_pairs mask = ((const lane_pairs *)charged_lanes)[i];
        *costs++ += cost & -(mask & 1);
        *costs++ += cost & -(mask >> 63);
    }
}

// Apart from the skips, so that the usual case needs no stack frame.
__attribute__((noinline)) HANDLER(enter_counted) {
    machine *vm = machine_of(registers);
    charge_lanes(vm, &vm->charged_lanes, pc[JUMP_COST].number);
    GO_ON(SKIP_CELLS, HELD_AS_ZERO);
}

#define ENTER(place, slot)                                                                   \
    if (UNLIKELY(SPEND() < 0)) {                                                             \
        OPEN_##place(charged_lanes, slot);                                                   \
        UNROLLED for (int i = 0; i < BATCH_VECTORS; i++)                                     \
            VI32(&machine_of(registers)->charged_lanes)[i] = READ_##place(charged_lanes, i); \
        GO_TO(pc, (handler_address)enter_counted, HELD_AS_ZERO);                             \
    }                                                                                        \
    GO_ON(SKIP_CELLS, HELD_AS_ZERO)

#define SKIP_IF_NO_LANE(name, place)                                                   \
    HANDLER(name) {                                                                    \
        OPEN_ACCUMULATOR;                                                              \
        OPEN_##place(test, 0);                                                         \
        vi32 any = vi32_splat(0);                                                      \
        UNROLLED for (int i = 0; i < BATCH_VECTORS; i++) any |= READ_##place(test, i); \
        if (mask_bits(any) == 0)                                                       \
            JUMP();                                                                    \
        ENTER(place, 0);                                                               \
    }
SKIP_IF_NO_LANE(skip_accumulator, A)
SKIP_IF_NO_LANE(skip_vector, V)

#define SKIP_IF_SCALARS(name, type, comparison)                                \
    HANDLER(name) {                                                            \
        if (*(const type *)REGISTER(0) comparison * (const type *)REGISTER(1)) \
            JUMP();                                                            \
        ENTER(V, SKIP_CHARGED_SLOT);                                           \
    }
SKIP_IF_SCALARS(skip_unless_above, uint32_t, <=)
SKIP_IF_SCALARS(skip_if_above, uint32_t, >)
SKIP_IF_SCALARS(skip_unless_greater, int32_t, <=)
SKIP_IF_SCALARS(skip_if_greater, int32_t, >)

HANDLER(finish) {
    machine_of(registers)->resume.cells = NULL;
}

__attribute__((noinline)) HANDLER(repeat_counted) {
    machine *vm = machine_of(registers);
    const lanes *mask = (const lanes *)REGISTER(0);
    if (vm->free_cost < 0)
        charge_lanes(vm, mask, pc[JUMP_COST].number);
    if (native_awaits(vm->shader, pc))
        pc = native_warm_in_loop(vm, pc);
    if (machine_count_iteration(vm, batch_mask_bits(mask), pc[REPEAT_SITE].pointer))
        JUMP();
    float_mode_set(FLOAT_MODE_FLUSH);
    vm->resume.cells = NULL;
}

HANDLER(repeat) {
    if (UNLIKELY((--machine_of(registers)->free_iterations | SPEND()) < 0))
        GO_TO(pc, (handler_address)repeat_counted, HELD_AS_ZERO);
    JUMP();
}

ALWAYS_INLINE void load_scalars(const cell *pc, char *registers, uint32_t count) {
    buffer_range buffer = machine_of(registers)->buffers[SLOT(LOAD_BINDING_SLOT)];
    uint64_t offset = pc[LOAD_OFFSET].number + *(const uint32_t *)REGISTER(0);
    UNROLLED
    for (uint32_t i = 0, word; i < count; i++, offset += sizeof word) {
        word = 0;
        if (!UNLIKELY(offset + sizeof word > buffer.size))
            memcpy(&word, buffer.bytes + offset, sizeof word);
        *(uint32_t *)REGISTER(LOAD_RESULT_SLOT + i) = word;
    }
}

#define SCALAR_LOAD(count)                         \
    HANDLER(scalar_load_##count) {                 \
        load_scalars(pc, registers, count);        \
        GO_ON(SCALAR_LOAD_CELLS, HELD_AS_IT_CAME); \
    }
SCALAR_LOAD(1)
SCALAR_LOAD(2)
SCALAR_LOAD(3)
SCALAR_LOAD(4)

#define MOVE(name, type)                                                \
    HANDLER(name) {                                                     \
        const type *from = (const type *)(registers + pc[1].move.from); \
        *(type *)(registers + pc[1].move.to) = *from;                   \
        GO_ON(MOVE_CELLS, HELD_AS_IT_CAME);                             \
    }
MOVE(move_scalar, uint32_t)
MOVE(move_vector, lanes)

HANDLER(call_out) {
    const call *site = pc[1].pointer;
    site->run(site, machine_of(registers));
    GO_ON(CALL_CELLS, HELD_AS_ZERO);
}

HANDLER(set_mode) {
    float_mode_set(pc[1].number);
    GO_ON(MODE_CELLS, HELD_AS_IT_CAME);
}

HANDLER(barrier) {
    machine_of(registers)->resume = (code_position){pc + BARRIER_CELLS, next};
}

static void run(code_position at, char *registers) {
    for (machine *vm = machine_of(registers);; at = vm->resume) {
        vm->goes_on = false;
        ((handler *)at.handler)(at.cells, registers, at.cells->handler EACH_HELD(HELD_AS_ZERO));
        if (HELD_VECTORS > 0 || !vm->goes_on)
            return;
    }
}

const control_kernels KERNEL_NAME(control_kernels) = {
    .run = run,
    .skip_by_mask = {(handler_address)skip_vector, (handler_address)skip_accumulator},
    .skip_by_scalars = {{(handler_address)skip_unless_above, (handler_address)skip_if_above},
                        {(handler_address)skip_unless_greater, (handler_address)skip_if_greater}},
    .repeat = (handler_address)repeat,
    .scalar_load = {(handler_address)scalar_load_1, (handler_address)scalar_load_2,
                    (handler_address)scalar_load_3, (handler_address)scalar_load_4},
    .move = {(handler_address)move_scalar, (handler_address)move_vector},
    .call = (handler_address)call_out,
    .set_mode = (handler_address)set_mode,
    .barrier = (handler_address)barrier,
    .finish = (handler_address)finish,
    .held_vectors = HELD_VECTORS,
};
