// Mutates text by the word, the number and the statement. In a bundle it keeps mostly to the first
// file, since the others have targets of their own.
#include "fuzz/fuzzer/mutate.h"

#include "fuzz/bundle.h"

#include <ctype.h>

enum { MOST_COPIES = 300 };

static const char *const numbers[] = {
    "0",
    "1",
    "2",
    "3",
    "4",
    "5",
    "7",
    "8",
    "15",
    "16",
    "17",
    "31",
    "32",
    "33",
    "64",
    "65",
    "255",
    "256",
    "1024",
    "2049",
    "16384",
    "65535",
    "65536",
    "16777216",
    "2147483647",
    "2147483648",
    "-1",
    "-2",
    "4294967295",
    "4294967296",
    "0.5",
    "-0.0",
    "1e30",
    "-1e30",
    "1e-40",
    "1e999",
    "nan",
    "0x80000000",
    "-2147483648",
    "9223372036854775807",
    "18446744073709551615",
};

static bool is_in_word(int character) {
    return isalnum(character) || character == '_';
}

static bool is_in_number(int character) {
    return isdigit(character) || character == '.';
}

static bool is_in_line(int character) {
    return character != '\n';
}

static bool is_in_clause(int character) {
    return !strchr("\n,;{}[]()", character);
}

static bool is_in_statement(int character) {
    return !strchr(";{}", character);
}

// The run of such characters at or after a random place in the text's first file.
static span pick_run(mutation *change, const mutation *text, bool (*belongs)(int)) {
    size_t size = bundle_first_size(text->bytes, text->size), start = pick(change, size);
    while (start < size && !belongs(text->bytes[start]))
        start++;
    size_t end = start;
    while (start > 0 && belongs(text->bytes[start - 1]))
        start--;
    while (end < size && belongs(text->bytes[end]))
        end++;
    return (span){start, end - start};
}

static span with_ending(const mutation *text, span part) {
    return (span){part.start, MIN(part.size + 1, text->size - part.start)};
}

// Puts a piece of `other` in the place of one of the same kind, or before it.
void cross_text(mutation *change, const mutation *other) {
    static bool (*const kinds[])(int) = {is_in_word, is_in_clause, is_in_statement, is_in_line};
    bool (*kind)(int) = PICK_FROM(change, kinds);
    span from = pick_run(change, other, kind), to = pick_run(change, change, kind);
    if (kind != is_in_word && pick(change, 2)) {
        from = with_ending(other, from);
        to.size = 0;
    }
    splice(change, to, other->bytes + from.start, from.size);
}

static void cross_with_itself(mutation *change) {
    cross_text(change, change);
}

static void replace_number(mutation *change) {
    const char *number = PICK_FROM(change, numbers);
    splice(change, pick_run(change, change, is_in_number), number, strlen(number));
}

static size_t common_prefix(const char *word, const mutation *change, span old) {
    size_t length = 0;
    while (length < old.size && word[length] &&
           (uint8_t)word[length] == change->bytes[old.start + length])
        length++;
    return length;
}

// The dictionary is in the order of the source, so a word's neighbours there are often its kin.
static void replace_word(mutation *change) {
    enum { NEIGHBOURS = 16 };
    const word_list *words = change->dictionary;
    if (!words->count)
        return;
    span old = pick_run(change, change, is_in_word);
    size_t chosen = pick(change, words->count);
    for (size_t i = pick(change, 4) ? 0 : words->count; i < words->count; i++)
        if (common_prefix(words->items[i], change, old) == old.size && !words->items[i][old.size])
            chosen = (i + words->count + pick(change, NEIGHBOURS) - NEIGHBOURS / 2) % words->count;
    splice(change, old, words->items[chosen], strlen(words->items[chosen]));
}

static void remove_piece(mutation *change) {
    span old = pick_run(change, change, pick(change, 2) ? is_in_line : is_in_clause);
    splice(change, with_ending(change, old), "", 0);
}

// Finds what grows too fast or nests too deep.
static void repeat_piece(mutation *change) {
    span piece = with_ending(change, pick_run(change, change, is_in_clause));
    for (size_t copies = pick(change, pick(change, MOST_COPIES)); copies > 0; copies--)
        splice(change, (span){piece.start, 0}, change->bytes + piece.start, piece.size);
}

static void mutate_first_file(mutation *change) {
    mutate_bytes(change, (span){0, bundle_first_size(change->bytes, change->size)});
}

static void mutate_any_file(mutation *change) {
    mutate_bytes(change, (span){0, change->size});
}

void mutate_text(mutation *change) {
    static void (*const common[])(mutation *) = {
        replace_word,      replace_word, replace_number,
        cross_with_itself, remove_piece, mutate_first_file,
    };
    static void (*const rare[])(mutation *) = {repeat_piece, mutate_any_file, mutate_any_file};
    (pick(change, 16) ? PICK_FROM(change, common) : PICK_FROM(change, rare))(change);
}
