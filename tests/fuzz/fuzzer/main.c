// What libFuzzer calls. Usage: fuzzer --target=NAME [libFuzzer's flags] [folders or files]
#include "fuzz/fuzzer/mutate.h"
#include "fuzz/targets/targets.h"

#include <stdio.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);

static const fuzz_target *target;
static arena memory; // lasts as long as the program
static word_list dictionary;

static const char *flag_value(char **arguments, const char *flag) {
    for (; *arguments; arguments++)
        if (strncmp(*arguments, flag, strlen(flag)) == 0)
            return *arguments + strlen(flag);
    return "";
}

// libFuzzer reads it too, but cannot put one word in the place of another.
static void read_dictionary(void *path) {
    char *text = input_read_text(&memory, (place){0}, path).bytes;
    for (const char *word; (word = strtok_r(text, "\"\n", &text));)
        PUSH(&memory, dictionary, word);
}

int LLVMFuzzerInitialize(const int *count, char ***arguments) {
    (void)count;
    for (size_t i = 0; i < FUZZ_TARGET_COUNT; i++)
        if (strcmp(fuzz_targets[i].name, flag_value(*arguments, "--target=")) == 0)
            target = &fuzz_targets[i];
    if (!target) {
        fprintf(stderr, "fuzzer: --target=NAME must name a folder of tests/fuzz/seeds\n");
        exit(2);
    }
    attempt_in(&memory, NULL, read_dictionary, (void *)flag_value(*arguments, "-dict="));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    shale_error error;
    if (fuzz_run(target, bytes, size, &error) != SHALE_OK && getenv("SHALE_FUZZ_VERBOSE"))
        puts(error.message);
    return 0;
}

void splice(mutation *change, span old, const void *bytes, size_t size) {
    size_t end = old.start + old.size;
    void *copy = malloc(size + 1);
    if (copy && change->size - old.size + size <= change->capacity) {
        memcpy(copy, bytes, size);
        memmove(change->bytes + old.start + size, change->bytes + end, change->size - end);
        memcpy(change->bytes + old.start, copy, size);
        change->size += size - old.size;
    }
    free(copy);
}

void mutate_bytes(mutation *change, span part) {
    size_t room = change->capacity - change->size + part.size;
    uint8_t *copy = room ? malloc(room) : NULL;
    if (!copy)
        return;
    memcpy(copy, change->bytes + part.start, part.size);
    splice(change, part, copy, LLVMFuzzerMutate(copy, part.size, room));
    free(copy);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed) {
    mutation change = {bytes, size, capacity, seed, &dictionary};
    if (target->syntax == SYNTAX_BYTES || size > capacity)
        return LLVMFuzzerMutate(bytes, size, capacity);
    (target->syntax == SYNTAX_TEXT ? mutate_text : mutate_spirv)(&change);
    return change.size;
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *result, size_t capacity,
                                 unsigned seed) {
    mutation change = {result, MIN(first_size, capacity), capacity, seed, &dictionary};
    mutation other = {(uint8_t *)second, second_size};
    memcpy(result, first, change.size);
    (target->syntax == SYNTAX_SPIRV ? cross_spirv : cross_text)(&change, &other);
    return change.size;
}
