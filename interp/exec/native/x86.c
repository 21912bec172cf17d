// The encodings of x86 instructions. A handler has its position in rdi and the machine's registers
// in rsi, and may change rax, rcx, rdx, r8 and r10.
#include "interp/exec/native/x86.h"

#include "interp/exec/machine.h"

#define INFO(count, extra, prefix, opcode, latency, properties) \
    { count, prefix, latency, (properties) | (extra), opcode }
#define INFO_UNARY(...) INFO(1, 0, __VA_ARGS__)
#define INFO_UNARY_BY(...) INFO(1, X86_IMMEDIATE, __VA_ARGS__)
#define INFO_BINARY(...) INFO(2, 0, __VA_ARGS__)
#define INFO_BINARY_BY(...) INFO(2, X86_IMMEDIATE, __VA_ARGS__)
#define INFO_TERNARY(...) INFO(3, 0, __VA_ARGS__)

const x86_info x86_infos[X86_INSTRUCTION_COUNT] = {
#define X86_INSTRUCTION(name, shape, ...) INFO_##shape(__VA_ARGS__),
#include "interp/exec/native/x86.def"
#undef X86_INSTRUCTION
};

static const x86_info LOAD = {.opcode = 0x0F28}, STORE = {.opcode = 0x0F29},
                      LOAD_UNALIGNED = {.opcode = 0x0F10},
                      STORE_WORD = {.prefix = 0x66, .properties = X86_ONE_WORD, .opcode = 0x0F7E},
                      BROADCAST = {.prefix = 0x66, .opcode = 0x0F3818},
                      TERNARY_LOGIC = {.prefix = 0x66, .opcode = 0x0F3A25},
                      PACK = {.prefix = 0x66, .opcode = 0x0F382B},
                      PERMUTE_PAIRS = {.prefix = 0x66,
                                       .properties = X86_ALWAYS_WIDE,
                                       .opcode = 0x0F3A00},
                      WIDEN_MASK = {.prefix = 0xF3, .opcode = 0x0F3838};

enum { RAX = 0, RCX, RDX, RSP = 4, RELATIVE = 5, RSI = 6 };
enum { COMPARISON_MASK = 1, C_PICKS_B_OVER_A = 0xAC, EVEN_ELEMENTS = 0x88 };

#define MACHINE_FIELD(name) \
    ((int64_t)offsetof(machine, name) - (int64_t)offsetof(machine, registers))
#define PUT(code, ...) put(code, (const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static void put(x86_code *code, const void *bytes, size_t size) {
    RESERVE(code->memory, code->bytes, size);
    memcpy(code->bytes.items + code->bytes.count, bytes, size);
    code->bytes.count += size;
}

static void put_word(x86_code *code, int64_t value) {
    put(code, &(int32_t){(int32_t)value}, sizeof(int32_t));
}

static void put_target(x86_code *code, size_t position) {
    put_word(code, (int64_t)position - (int64_t)code->bytes.count - 4);
}

x86_place x86_constant(x86_code *code, uint64_t bits) {
    map_entry *entry = map_insert(code->memory, &code->constant_numbers, &bits, sizeof bits);
    if (!entry->number) {
        PUSH(code->memory, code->constants, bits);
        entry->number = code->constants.count;
    }
    return (x86_place){X86_CONSTANT, (int32_t)entry->number - 1};
}

// The ModRM byte and its displacement. `trailing` bytes of the instruction follow them.
static void put_place(x86_code *code, uint8_t reg, x86_place place, int trailing) {
    enum { DIRECT = 0xC0, DISPLACED = 0x80, NO_INDEX = 0x20 };
    int64_t vector = x86_vector_bytes(code->set);
    uint8_t field = (reg & 7) << 3;
    switch (place.kind) {
    case X86_NOWHERE:
    case X86_REGISTER: PUT(code, DIRECT | field | (place.at & 7)); break;
    case X86_LANES:
    case X86_SCALAR:
        PUT(code, DISPLACED | field | (place.kind == X86_LANES ? RAX : RSI));
        put_word(code, place.at);
        break;
    case X86_STACK:
        PUT(code, DISPLACED | field | RSP, NO_INDEX | RSP);
        put_word(code, place.at * vector);
        break;
    case X86_ROW:
        PUT(code, DISPLACED | field | RSP, RCX << 3 | RDX);
        put_word(code, place.at);
        break;
    case X86_CONSTANT:
        PUT(code, field | RELATIVE);
        put_word(code, -(place.at + 1) * vector - (int64_t)code->bytes.count - 4 - trailing);
        break;
    }
}

// VEX or EVEX. Both hold the high bits of register numbers inverted.
static void put_prefix(x86_code *code, x86_info info, uint8_t reg, uint8_t extra, uint8_t rm) {
    uint8_t prefix = info.prefix == 0x66 ? 1 : info.prefix == 0xF3 ? 2 : 0;
    uint8_t escape = info.opcode >> 8 == 0x0F38 ? 2 : info.opcode >> 8 == 0x0F3A ? 3 : 1;
    uint8_t high = (~reg & 8) << 4 | (~rm & 16) << 2 | (~rm & 8) << 2 | escape;
    bool is_wide = info.properties & X86_WIDE, is_whole = !(info.properties & X86_ONE_WORD);
    uint8_t middle = (~extra & 15) << 3 | (is_whole || code->set == ISA_AVX512) << 2 | prefix;
    if (code->set == ISA_AVX512)
        PUT(code, 0x62, high | (~reg & 16), is_wide << 7 | middle,
            is_whole << 6 | (~extra & 16) >> 1);
    else if ((info.properties & X86_ALWAYS_WIDE) == X86_ALWAYS_WIDE)
        PUT(code, 0xC4, high, 0x80 | middle);
    else if (escape == 1 && rm < 8)
        PUT(code, 0xC5, (high & 0x80) | middle);
    else
        PUT(code, 0xC4, high, middle);
}

enum { NO_IMMEDIATE = -1 };

static void put_instruction(x86_code *code, x86_info info, uint8_t reg, uint8_t extra,
                            x86_place place, int immediate) {
    put_prefix(code, info, reg, extra, place.kind == X86_REGISTER ? place.at : 0);
    PUT(code, info.opcode & 0xFF);
    put_place(code, reg, place, immediate != NO_IMMEDIATE);
    if (immediate != NO_IMMEDIATE)
        PUT(code, immediate);
}

void x86_compute(x86_code *code, x86_instruction instruction, x86_operands with) {
    x86_info info = x86_infos[instruction];
    int immediate = info.properties & X86_IMMEDIATE ? with.immediate : NO_IMMEDIATE;
    bool is_avx512 = code->set == ISA_AVX512;
    if (info.properties & X86_BLENDS) {
        put_instruction(code, is_avx512 ? TERNARY_LOGIC : info, with.result, with.a, with.b,
                        is_avx512 ? C_PICKS_B_OVER_A : with.c << 4);
    } else if ((info.properties & X86_NARROWS) && !is_avx512) {
        if (instruction == X86_pmovdw)
            put_instruction(code, PACK, with.result, with.b.at, with.b, NO_IMMEDIATE);
        else
            put_instruction(code, x86_infos[X86_permilps], with.result, 0, with.b, EVEN_ELEMENTS);
        put_instruction(code, PERMUTE_PAIRS, with.result, 0, (x86_place){X86_REGISTER, with.result},
                        EVEN_ELEMENTS);
    } else if (info.properties & X86_SHIFTS) {
        put_instruction(code, info, info.properties / X86_SHIFT_UNIT, with.result, with.b,
                        immediate);
    } else if (info.properties & X86_REVERSED) {
        put_instruction(code, info, with.b.at, 0, (x86_place){X86_REGISTER, with.result},
                        immediate);
    } else if ((info.properties & X86_COMPARES) && is_avx512) {
        x86_info widen = WIDEN_MASK;
        widen.properties = info.properties & X86_WIDE;
        put_instruction(code, info, COMPARISON_MASK, with.a, with.b, immediate);
        put_instruction(code, widen, with.result, 0, (x86_place){X86_REGISTER, COMPARISON_MASK},
                        NO_IMMEDIATE);
    } else {
        put_instruction(code, info, with.result, with.a, with.b, immediate);
    }
}

void x86_load(x86_code *code, uint8_t to, x86_place from) {
    put_instruction(code, from.kind == X86_SCALAR ? BROADCAST : LOAD, to, 0, from, NO_IMMEDIATE);
}

void x86_store(x86_code *code, x86_place to, uint8_t from) {
    put_instruction(code, to.kind == X86_SCALAR ? STORE_WORD : STORE, from, 0, to, NO_IMMEDIATE);
}

static void start_at_first_lanes(x86_code *code) {
    PUT(code, 0x48, 0x89, 0xF0); // mov rax, rsi
}

static void find_buffers(x86_code *code) {
    PUT(code, 0x48, 0x8B, 0x96); // mov rdx, [rsi + ...]
    put_word(code, MACHINE_FIELD(buffers));
}

void x86_load_word(x86_code *code, uint8_t to, uint32_t binding, uint8_t dynamic, uint32_t offset) {
    int64_t range = binding * sizeof(buffer_range);
    put_instruction(code, STORE_WORD, dynamic, 0, (x86_place){X86_REGISTER, RCX}, NO_IMMEDIATE);
    PUT(code, 0xB8); // mov eax, ...
    put_word(code, offset);
    PUT(code, 0x48, 0x8D, 0x4C, 0x08, sizeof(uint32_t)); // lea rcx, [rax + rcx + ...]: its end
    find_buffers(code);
    PUT(code, 0x48, 0x8B, 0x82); // mov rax, [rdx + ...]
    put_word(code, range + (int64_t)offsetof(buffer_range, bytes));
    PUT(code, 0x48, 0x8D, 0x44, 0x08, -sizeof(uint32_t) & 0xFF); // lea rax, [rax + rcx + ...]
    PUT(code, 0x48, 0x3B, 0x8A);                                 // cmp rcx, [rdx + ...]
    put_word(code, range + (int64_t)offsetof(buffer_range, size));
    PUT(code, 0x48, 0x0F, 0x47, 0xC6); // cmova rax, rsi: the first register is zero
    put_instruction(code, BROADCAST, to, 0, (x86_place){X86_LANES}, NO_IMMEDIATE);
}

void x86_choose_buffer(x86_code *code, uint32_t binding) {
    find_buffers(code);
    PUT(code, 0x48, 0x8B, 0x92); // mov rdx, [rdx + ...]
    put_word(code, binding * sizeof(buffer_range) + offsetof(buffer_range, bytes));
}

void x86_load_row(x86_code *code, uint8_t to, uint8_t dynamic, int32_t offset, bool has_stride) {
    put_instruction(code, STORE_WORD, dynamic, 0, (x86_place){X86_REGISTER, RCX}, NO_IMMEDIATE);
    put_instruction(code, has_stride ? LOAD_UNALIGNED : BROADCAST, to, 0,
                    (x86_place){X86_ROW, offset}, NO_IMMEDIATE);
}

size_t x86_open_frame(x86_code *code) {
    PUT(code, 0x49, 0x89, 0xE2); // mov r10, rsp
    PUT(code, 0x48, 0x81, 0xEC); // sub rsp, ...
    size_t frame = code->bytes.count;
    put_word(code, 0);
    PUT(code, 0x48, 0x83, 0xE4, -CACHE_LINE & 0xFF); // and rsp, ...
    return frame;
}

void x86_close_frame(x86_code *code, size_t frame, uint32_t spill_slots) {
    uint32_t size = spill_slots * x86_vector_bytes(code->set);
    memcpy(code->bytes.items + frame, &size, sizeof size);
    PUT(code, 0x4C, 0x89, 0xD4); // mov rsp, r10
}

size_t x86_begin_loop(x86_code *code) {
    start_at_first_lanes(code);
    PUT(code, 0x4C, 0x8D, 0x86); // lea r8, [rsi + ...]
    put_word(code, sizeof(lanes));
    return code->bytes.count;
}

void x86_end_loop(x86_code *code, size_t loop, uint32_t stride) {
    PUT(code, 0x48, 0x05); // add rax, ...
    put_word(code, stride);
    PUT(code, 0x4C, 0x39, 0xC0); // cmp rax, r8
    PUT(code, 0x0F, 0x85);       // jne ...
    put_target(code, loop);
}

void x86_move_accumulator(x86_code *code, int32_t offset, uint32_t count, bool saves) {
    start_at_first_lanes(code);
    for (uint32_t i = 0; i < count; i++) {
        x86_place place = {X86_LANES, offset + (int32_t)(i * x86_vector_bytes(code->set))};
        put_instruction(code, saves ? STORE : LOAD, i, 0, place, NO_IMMEDIATE);
    }
}

void x86_go_on(x86_code *code, int64_t last, int64_t size) {
    PUT(code, 0x48, 0x8B, 0x87); // mov rax, [rdi + ...]
    put_word(code, last * (int64_t)sizeof(cell));
    PUT(code, 0x48, 0x81, 0xC7); // add rdi, ...
    put_word(code, size * (int64_t)sizeof(cell));
    PUT(code, 0x48, 0x8B, 0x17); // mov rdx, [rdi]
    PUT(code, 0xFF, 0xE0);       // jmp rax
}

void x86_pay_for_iteration(x86_code *code, uint32_t cost, size_t paid, size_t unpaid) {
    const struct {
        int64_t field, price;
    } debts[] = {{MACHINE_FIELD(free_iterations), 1}, {MACHINE_FIELD(free_cost), cost}};
    for (size_t i = 0; i < COUNT_OF(debts); i++) {
        PUT(code, 0x48, 0x81, 0xBE); // cmp qword [rsi + ...], ...
        put_word(code, debts[i].field);
        put_word(code, debts[i].price);
        PUT(code, 0x0F, 0x8C); // jl ...
        put_target(code, unpaid);
    }
    for (size_t i = 0; i < COUNT_OF(debts); i++) {
        PUT(code, 0x48, 0x81, 0xAE); // sub qword [rsi + ...], ...
        put_word(code, debts[i].field);
        put_word(code, debts[i].price);
    }
    PUT(code, 0xE9); // jmp ...
    put_target(code, paid);
}
