// YAML trees, numbers, paths and the other small readers of text.
#include "base/signals.h"
#include "fixture.h"
#include "harness/base64.h"
#include "harness/numbers.h"
#include "harness/path.h"
#include "harness/process.h"
#include "harness/scalar.h"

static const tree *parse(const char *text, unsigned flags) {
    return tree_parse(memory, (place){"a.yaml"}, text, strlen(text), flags);
}

HARNESS_TEST(tree, nodes_know_their_place) {
    const tree *root =
        parse("\xEF\xBB\xBF# note\r\na: &two 2\r\nb:\r\n  - x\r\n  - {c: *two}\r\n", 0);
    const tree *list = tree_find(root, "b");
    cr_assert_eq(list->count, 2);
    cr_expect_str_eq(place_text(memory, list->items[0].where), "a.yaml:4:5");
    cr_expect_eq(tree_integer(memory, tree_find(&list->items[1], "c"), 0, 9), 2);
    cr_expect_null(tree_find(root, "c"));
}

HARNESS_TEST(tree, empty_entries_are_skipped_on_request) {
    const tree *list = parse("[, 1,, # a,, note\n , 'b,,c', ]", TREE_SKIP_EMPTY_ENTRIES);
    cr_assert_eq(list->count, 2);
    cr_expect_str_eq(list->items[1].text, "b,,c");
}

HARNESS_TEST(tree, only_comments_are_made_ascii) {
    static const char *const cases[][2] = {
        {"- é # caf\xE9's", "é"},         {"- a#é", "a#é"},      {"- 'it''s #é' #\xE9", "it's #é"},
        {"- \"\\\" #é\" #\xE9", "\" #é"}, {"- &a ' #é'", " #é"}, {"- it's # \xE9", "it's"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_str_eq(parse(cases[i][0], 0)->items[0].text, cases[i][1]);
}

static void read_size(void *text) {
    const tree *root = parse(text, 0);
    tree_check_keys(memory, root, NAMES("size", "passes"));
    tree_integer(memory, tree_require(memory, root, "size"), 1, 100);
}

HARNESS_TEST(tree, faults_name_their_place) {
    static const char *const cases[][2] = {
        {"size: 1\nsize: 2", "a.yaml:2:1: error: the key 'size' appears twice"},
        {"pases: 1", "a.yaml:1:1: error: unknown key 'pases'; did you mean 'passes'?"},
        {"colour: 1", "expected size or passes"},
        {"passes: 1", "the key 'size' is missing"},
        {"size: 1.5", "a.yaml:1:7: error: expected a whole number, but found '1.5'"},
        {"size: inf", "expected a whole number"},
        {"size: nan", "expected a whole number"},
        {"```yaml\nsize: 1", "take out Markdown's"},
        {"size: [1]", "but found a list"},
        {"size:", "but found nothing"},
        {"size: 101", "outside the limits, 1 to 100"},
        {"size: 99999999999999999999", "outside the limits"},
        {"size: *none", "no earlier value is marked &none"},
        {"passes:\n\t- a", "indent with spaces, not tabs"},
        {"size: 1\n---\nsize: 2", "a second YAML document"},
        {"size: caf\xE9 x", "save the file as UTF-8"},
        {"size:\xC2\xA0 1\npasses: 1", "has a no-break space"},
        {"- 1", "expected keys with values"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_failure(read_size, cases[i][0], cases[i][1]);
    char deep[1000] = {0};
    expect_failure(read_size, memset(deep, '[', sizeof deep - 1), "nesting is over the limit");
}

HARNESS_TEST(tree, any_text_survives_quoting) {
    static const char *const texts[] = {"plain",     "a: b", "#", "\"\\", "line\nbreak",
                                        "</script>", "-",    "é", "x:",   "*a"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const tree *list = parse(arena_format(memory, "[%s]", tree_word(memory, texts[i])), 0);
        cr_expect_str_eq(list->items[0].text, texts[i]);
    }
}

HARNESS_TEST(numbers, take_the_bits_of_their_type) {
    static const struct {
        const char *text;
        shale_numeric_type type;
        uint64_t bits;
    } cases[] = {
        {"1.5", {SHALE_SCALAR_FLOAT, 32}, 0x3FC00000},
        {"-.inf", {SHALE_SCALAR_FLOAT, 32}, 0xFF800000},
        {"0.1", {SHALE_SCALAR_FLOAT, 64}, 0x3FB999999999999A},
        {"2049", {SHALE_SCALAR_FLOAT, 16}, 0x6800}, // a tie, to even
        {"2051", {SHALE_SCALAR_FLOAT, 16}, 0x6802},
        {"65520", {SHALE_SCALAR_FLOAT, 16}, 0x7C00},
        {"-2", {SHALE_SCALAR_INT, 16}, 0xFFFE},
        {"010", {SHALE_SCALAR_UINT, 32}, 10},
        {"0xFFFFFFFF", {SHALE_SCALAR_UINT, 32}, UINT32_MAX},
        {"2.0", {SHALE_SCALAR_UINT, 32}, 2},
        {"-1e3", {SHALE_SCALAR_INT, 16}, 0xFC18},
        {"True", {SHALE_SCALAR_UINT, 32}, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_eq(number_bits(memory, parse(cases[i].text, 0), cases[i].type), cases[i].bits,
                     "%s", cases[i].text);
}

HARNESS_TEST(numbers, every_half_comes_back) {
    shale_numeric_type half = {SHALE_SCALAR_FLOAT, 16};
    for (uint64_t bits = 0; bits <= UINT16_MAX; bits++)
        if ((bits & ~HALF_SIGN) <= HALF_INFINITY &&
            number_encode(number_decode(bits, half), half) != bits)
            cr_assert_fail("0x%x", (unsigned)bits);
}

HARNESS_TEST(paths, are_joined_and_quoted) {
    cr_expect_str_eq(path_beside(memory, "a/b.yaml", "c\\d.png"), "a/c/d.png");
    cr_expect_str_eq(path_beside(memory, "a/b.yaml", "/d.png"), "/d.png");
    cr_expect_str_eq(path_with_suffix(memory, "a.b/c.png", ".low"), "a.b/c.low.png");
    cr_expect_str_eq(path_seen_from(memory, "/usr/share/a.yaml", "/b.hlsl"), "/b.hlsl");
    cr_expect_str_eq(shell_quote(memory, "a/b.yaml"), "a/b.yaml");
    cr_expect_str_eq(shell_quote(memory, "it's $x"), "'it'\\''s $x'");
    cr_expect(path_has_extension("A.PNG", ".png"));
}

HARNESS_TEST(base64, pads_and_comes_back) {
    static const char *const encoded[] = {"c2hhbA==", "c2hhbGU=", "c2hhbGX/"};
    for (size_t i = 0; i < COUNT_OF(encoded); i++) {
        text_buffer text = {0};
        base64_append(memory, &text, "shale\xFF", 4 + i);
        cr_expect_str_eq(text.items, encoded[i]);
        file_contents decoded = base64_decode(memory, (place){0}, encoded[i]);
        cr_expect(decoded.size == 4 + i && memcmp(decoded.bytes, "shale\xFF", 4 + i) == 0);
    }
}

static void run_missing_program(void *name) {
    process_run(memory, (place){0},
                &(process_request){(const char *[]){name, NULL}, "its-package"});
}

HARNESS_TEST(process, words_reach_the_program_as_they_are) {
    process_request request = {(const char *[]){"tr", "a", "$", NULL}, "coreutils", "banana", 6};
    process_result result = process_run(memory, (place){0}, &request);
    cr_expect(result.succeeded);
    cr_expect_str_eq(result.output.bytes, "b$n$n$");
    expect_failure(run_missing_program, "no-such-program", "install the package its-package");
}

HARNESS_TEST(process, a_signal_ends_the_program_though_its_parent_holds_them) {
    process_request request = {(const char *[]){"bash", "-c", "kill -TERM $$; true", NULL}, "bash"};
    sigset_t before = signals_hold();
    cr_expect_not(process_run(memory, (place){0}, &request).succeeded);
    signals_release(&before);
}
