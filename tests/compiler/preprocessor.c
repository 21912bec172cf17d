// The preprocessor, seen through -P and -M.
#include "compile_text.h"

#include <stdio.h>

// Leaves out the lines of #line, and makes each run of white space one blank.
static void squeeze(const char *text, char *result) {
    char *next = result;
    for (; *text; text++) {
        if (strncmp(text, "#line", strlen("#line")) == 0)
            text = strchr(text, '\n');
        bool is_blank = *text == ' ' || *text == '\n';
        if (!is_blank || (next != result && next[-1] != ' '))
            *next++ = is_blank ? ' ' : *text;
    }
    next[next == result ? 0 : -1] = 0;
}

static const char *const files[] = {"once.h",
                                    "#pragma once\nonce\n",
                                    "./once.h",
                                    "#pragma once\nonce\n",
                                    "sub/a.h",
                                    "#include \"b.h\"\n",
                                    "sub/b.h",
                                    "beside\n",
                                    "lib/c.h",
                                    "library\n",
                                    "my dir/\xC3\xA9.h",
                                    "\357\273\277accent\r\n",
                                    NULL};

Test(preprocessor, expands_as_c_does) {
    static const struct {
        const char *why, *source, *want, *flags;
    } cases[] = {
        {"rescans", "#define A B\n#define B 2\nA", "2"},
        {"the date never changes", "__TIME__ __has_cpp_attribute(x)", "\"00:00:00\" 0"},
        {"stops at its own name", "#define A A + B\n#define B A\nA", "A + A"},
        {"a name without arguments stays", "#define f(x) x\nf + f(1)", "f + 1"},
        {"arguments span lines", "#define f(x, y) y x\nf((a, b),\nc)", "c (a, b)"},
        {"the call may follow the expansion", "#define f(x) <x>\n#define g f\ng(1)", "<1>"},
        {"C11's example", "#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2*9*g"},
        {"pastes before it expands", "#define c(a, b) a##b\n#define x 1\nc(x, y) c(, x) c(+, =)",
         "xy 1 +="},
        {"pastes a chain with empty parts", "#define c(a, b, d) a##b##d\nc(1,,3) c(,,) c(,2,)",
         "13 2"},
        {"keeps what is no token apart", "#define c(a) a##.x\nc(v)", "v.x"},
        {"makes strings", "#define s(x) #x\ns(a  \"b\\n\")", "\"a \\\"b\\\\n\\\"\""},
        {"variadic", "#define v(a, ...) a(__VA_ARGS__)\nv(f, 1, 2) v(g)", "f(1, 2) g()"},
        {"drops GNU's comma", "#define v(a, ...) f(a, ##__VA_ARGS__)\nv(1) v(1, 2)", "f(1) f(1,2)"},
        {"__VA_OPT__", "#define v(...) f(0 __VA_OPT__(,) __VA_ARGS__)\nv() v(1)", "f(0) f(0, 1)"},
        {"keeps tokens from merging", "#define m -\n-m", "- -"},
        {"splices lines", "#define A 1 \\\r\n + 2\nA ab\\\ncd", "1 + 2 abcd"},
        {"comments", "a /* x\n */ b // c \\\n d\ne", "a b e"},
        {"#elif", "#if 0\na\n#elif 2 > 1\nb\n#elif 1\nc\n#else\nd\n#endif", "b"},
        {"skips nested groups and junk",
         "#if 0\n#if 1\n' @\n#else\n#bad\n#endif\n#else\nok\n#endif", "ok"},
        {"defined", "#define A\n#if defined A && !defined(B) && !B\nyes\n#endif", "yes"},
        {"unsigned comparison",
         "#if -1 > 0u && -1 < 0 && (1 ? 2 : 1 / 0) == 2 && 7 % 4 << 1 == 6\nyes\n#endif", "yes"},
        {"__LINE__ and #line", "__LINE__\n#line 40 \"x\"\n__LINE__ __FILE__", "1 40 \"x\""},
        {"__COUNTER__", "__COUNTER__ __COUNTER__", "0 1"},
        {"#undef", "#define A 1\n#undef A\nA", "A"},
        {"-D and -U", "A B C", "1 x C", "-DA -D B=x -DC -UC"},
        {"the target", "__HLSL_VERSION __SHADER_TARGET_STAGE __SHADER_TARGET_MINOR", "2018 5 4",
         "-HV 2018 -T cs_6_4"},
        {"#pragma once", "#include \"once.h\"\n#include \"./once.h\"", "once"},
        {"looks beside the includer", "#include \"sub\\a.h\"", "beside"},
        {"-I", "#define H <c.h>\n#include H", "library", "-I lib"},
        {"BOM, CRLF and accents", "#include \"my dir/\xC3\xA9.h\"", "accent"},
        {"invisible characters", "a\xC2\xA0=\xEF\xBB\xBF+\x1A", "a = +"},
        {"clang's feature tests", "#if !__has_feature(x) && !__has_builtin(y)\nyes\n#endif", "yes"},
        {"__has_include", "#if __has_include(\"once.h\") && !__has_include(<no.h>)\nyes\n#endif",
         "yes"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char flags[64], got[256] = "";
        snprintf(flags, sizeof flags, "-P %s", cases[i].flags ? cases[i].flags : "");
        compiled outcome = compile_text(cases[i].source, flags, files);
        if (outcome.status == SHALE_OK)
            squeeze(outcome.result->text, got);
        cr_expect_str_eq(got, cases[i].want, "%s: got '%s'\n%s", cases[i].why, got,
                         outcome.result->diagnostics);
        shale_compilation_destroy(outcome.result);
    }
}

Test(preprocessor, its_output_compiles_to_the_same_module) {
    const char *source = "#define N 3\n#pragma pack_matrix(row_major)\nfloat2x3 m;\n\n"
                         "float4 main(uint i : I) : SV_Target { return m[i >> 1].x * N; }\n";
    compiled text = compile_text(source, "-P", NULL);
    compiled first = compile_text(source, "-T ps_6_0", NULL);
    compiled second = compile_text(text.result->text, "-T ps_6_0", NULL);
    cr_assert_eq(second.status, SHALE_OK, "%s", second.result->diagnostics);
    cr_assert_eq(first.result->word_count, second.result->word_count);
    cr_expect_arr_eq(first.result->words, second.result->words,
                     first.result->word_count * sizeof(uint32_t));
    shale_compilation_destroy(text.result);
    shale_compilation_destroy(first.result);
    shale_compilation_destroy(second.result);
}

Test(preprocessor, takes_each_spelling_of_its_output) {
    static const char *const spellings[] = {"-P -Fi out.i a.hlsl", "-P out.i a.hlsl",
                                            "a.hlsl /P out.i /DX /Emain"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        compiled outcome = compile_text("x", spellings[i], NULL);
        cr_assert_eq(outcome.status, SHALE_OK, "%s", outcome.result->diagnostics);
        cr_expect_str_eq(outcome.result->output_path, "out.i");
        shale_compilation_destroy(outcome.result);
    }
}

Test(preprocessor, agrees_with_the_version_flag) {
    compiled version = compile_text("", "--version", NULL);
    compiled macros = compile_text("__DXC_VERSION_RELEASE", "-P", NULL);
    cr_expect(strstr(version.result->text, shale_version()));
    cr_expect(strstr(version.result->text, "DXC 1.8.2505") && strstr(macros.result->text, "2505"));
    shale_compilation_destroy(version.result);
    shale_compilation_destroy(macros.result);
}

Test(preprocessor, lists_dependencies) {
    const char *source = "#include \"sub/a.h\"\n#include \"my dir/\xC3\xA9.h\"";
    compiled outcome = compile_text(source, "-M -Fo out.spv", files);
    cr_expect_str_eq(outcome.result->text,
                     "out.spv: a.hlsl \\\n  sub/a.h \\\n  sub/b.h \\\n  my\\ dir/\xC3\xA9.h\n");
    cr_expect_null(outcome.result->output_path);
    shale_compilation_destroy(outcome.result);

    outcome = compile_text(source, "-T ps_6_0", files);
    cr_expect_eq(outcome.status, SHALE_INVALID);
    cr_expect_eq(outcome.result->file_count, 4,
                 "the viewer watches the files of a broken shader too");
    shale_compilation_destroy(outcome.result);

    outcome = compile_text("void main() {}", "-T vs_6_0 -MD -Fo x.y/out.spv", NULL);
    cr_expect_str_eq(outcome.result->dependency_path, "x.y/out.d");
    shale_compilation_destroy(outcome.result);
}
