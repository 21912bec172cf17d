// The table of DXC's flags, and its reader.
//
// A flag is honoured, or accepted because it cannot change a result, or refused: none is ignored.
#include "compiler/options.h"

#include "compiler/unit.h"

#include <errno.h>
#include <shale/compile.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_FLAG_VALUES = 4, NEWEST_MODEL_MINOR = 9 };

typedef struct flag_use {
    arena *memory;
    compile_options *options;
    const struct flag_row *flag;
    const char *values[MAX_FLAG_VALUES];
} flag_use;

// The spelling is also the syntax. Each word after a space is a value, and a lone value may be
// joined to the flag; after '=' or '*' it must be.
typedef struct flag_row {
    const char *spelling;
    void (*apply)(const flag_use *use);
    size_t detail; // an offset in compile_options, or a value for `apply`
    const char *meaning;
} flag_row;

static int name_length(const flag_row *flag) {
    return (int)strcspn(flag->spelling, " =*");
}

static _Noreturn void reject_value(const flag_use *use, const char *value, const char *wanted) {
    fail(use->memory->on_failure, SHALE_INVALID, "%.*s takes %s, not '%s'", name_length(use->flag),
         use->flag->spelling, wanted, value);
}

static uint32_t number_in(const flag_use *use, const char *text) {
    char *end;
    errno = 0;
    unsigned long long number = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || errno || number > INT32_MAX)
        reject_value(use, text, "a whole number from 0 up");
    return (uint32_t)number;
}

// The position of the first value in a list such as "a, b, c".
static size_t choice_in(const flag_use *use, const char *choices) {
    const char *value = use->values[0];
    size_t position = 0;
    for (const char *choice = choices; *choice; position++) {
        size_t length = strcspn(choice, ",");
        if (length == strlen(value) && strncasecmp(choice, value, length) == 0)
            return position;
        choice += length + strspn(choice + length, ", ");
    }
    reject_value(use, value, arena_format(use->memory, "one of %s", choices));
}

static void *field_of(const flag_use *use) {
    return (char *)use->options + use->flag->detail;
}

static void turn_on(const flag_use *use) {
    *(bool *)field_of(use) = true;
}

static void turn_off(const flag_use *use) {
    *(bool *)field_of(use) = false;
}

static void set_text(const flag_use *use) {
    *(const char **)field_of(use) = use->values[0];
}

static void set_number(const flag_use *use) {
    *(uint32_t *)field_of(use) = number_in(use, use->values[0]);
}

static void add_text(const flag_use *use) {
    string_list *list = field_of(use);
    PUSH(use->memory, *list, use->values[0]);
}

static void accept_flag(const flag_use *use) {
    (void)use;
}

static void refuse_flag(const flag_use *use) {
    fail(use->memory->on_failure, SHALE_UNSUPPORTED, "the flag %.*s is not supported",
         name_length(use->flag), use->flag->spelling);
}

// All that shale prints is UTF-8.
static void check_encoding(const flag_use *use) {
    if (strcasecmp(use->values[0], "utf8") != 0)
        fail(use->memory->on_failure, SHALE_UNSUPPORTED, "-encoding %s is not supported, only utf8",
             use->values[0]);
}

static void set_header_variable(const flag_use *use) {
    static const char allowed[] = "0123456789_ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    const char *name = use->values[0];
    if (name[0] <= '9' || name[strspn(name, allowed)])
        reject_value(use, name, "a name that C allows");
    use->options->header_variable = name;
}

static void define_macro(const flag_use *use) {
    const char *text = use->values[0];
    int length = (int)strcspn(text, "=");
    if (length == 0 || strpbrk(text, "\r\n"))
        reject_value(use, text, "NAME or NAME=VALUE on one line");
    text_format(use->memory, &use->options->definitions, "#define %.*s %s\n", length, text,
                text[length] ? text + length + 1 : "1");
}

static void undefine_macro(const flag_use *use) {
    if (strpbrk(use->values[0], "\r\n"))
        reject_value(use, use->values[0], "a name");
    text_format(use->memory, &use->options->definitions, "#undef %s\n", use->values[0]);
}

static const struct {
    const char *prefix, *name;
} stages[STAGE_COUNT] = {{"ps", "pixel"}, {"vs", "vertex"},       {"gs", "geometry"},
                         {"hs", "hull"},  {"ds", "domain"},       {"cs", "compute"},
                         {"ms", "mesh"},  {"as", "amplification"}};

const char *options_stage_name(shader_stage stage) {
    return stages[stage].name;
}

const char *options_stage_article(shader_stage stage) {
    return stage == STAGE_AMPLIFICATION ? "an" : "a";
}

const char *options_stage_names(arena *memory, unsigned set) {
    static const shader_stage order[] = {STAGE_VERTEX,   STAGE_HULL,         STAGE_DOMAIN,
                                         STAGE_GEOMETRY, STAGE_PIXEL,        STAGE_COMPUTE,
                                         STAGE_MESH,     STAGE_AMPLIFICATION};
    text_buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (set & 1u << order[i]) {
            set &= ~(1u << order[i]);
            text_format(memory, &text, "%s%s",
                        !text.count ? ""
                        : set       ? ", "
                                    : " or ",
                        options_stage_name(order[i]));
        }
    return text.items;
}

const char *options_stage_refusal(arena *memory, const compile_options *options, unsigned allowed,
                                  const char *what) {
    return arena_format(memory, "'%s' is allowed only in %s %s shader, not in %s %s shader", what,
                        allowed == 1u << STAGE_AMPLIFICATION ? "an" : "a",
                        options_stage_names(memory, allowed), options_stage_article(options->stage),
                        options_stage_name(options->stage));
}

static void set_profile(const flag_use *use) {
    const char *text = use->values[0];
    if (strncasecmp(text, "lib_", strlen("lib_")) == 0)
        fail(use->memory->on_failure, SHALE_UNSUPPORTED,
             "libraries, ray tracing and work graphs (-T %s) are not supported", text);
    bool well_formed = strlen(text) == strlen("ps_6_0") && text[2] == '_' && text[3] >= '4' &&
                       text[3] <= '6' && text[4] == '_' && text[5] >= '0' &&
                       text[5] <= '0' + NEWEST_MODEL_MINOR;
    for (shader_stage stage = 0; well_formed && stage < STAGE_COUNT; stage++)
        if (strncasecmp(text, stages[stage].prefix, 2) == 0) {
            use->options->profile = text;
            use->options->stage = stage;
            use->options->model_major = 6; // as DXC, which promotes older models
            use->options->model_minor = text[3] == '6' ? (unsigned)(text[5] - '0') : 0;
            if (stage >= STAGE_MESH && use->options->model_minor < 5)
                reject_value(use, text, "shader model 6.5 or later for this stage");
            return;
        }
    reject_value(use, text, "a profile such as vs_6_0, hs_6_0, ds_6_0, gs_6_0, ps_6_0 or cs_6_6");
}

static void set_language(const flag_use *use) {
    static const unsigned years[] = {2016, 2017, 2018, HLSL_2021, HLSL_202X};
    use->options->language = years[choice_in(use, "2016, 2017, 2018, 2021, 202x")];
}

static void set_environment(const flag_use *use) {
    static const uint32_t versions[] = {SPIRV_1_0, SPIRV_1_3, SPIRV_1_4, SPIRV_1_5,
                                        SPIRV_1_6, SPIRV_1_6, SPIRV_1_5};
    use->options->spirv_version = versions[choice_in(
        use, "vulkan1.0, vulkan1.1, vulkan1.1spirv1.4, vulkan1.2, vulkan1.3, vulkan1.4, "
             "universal1.5")];
}

static void set_denorm(const flag_use *use) {
    use->options->denorm = (denorm_mode)choice_in(use, "any, preserve, ftz");
}

static void set_location_order(const flag_use *use) {
    use->options->alphabetical_locations = choice_in(use, "decl, alpha") == 1;
}

static void set_layout(const flag_use *use) {
    if (use->options->layout != LAYOUT_DEFAULT && use->options->layout != use->flag->detail)
        fail(use->memory->on_failure, SHALE_INVALID, "%s contradicts an earlier layout flag",
             use->flag->spelling);
    use->options->layout = (layout_flavor)use->flag->detail;
}

static void add_shift(const flag_use *use) {
    int64_t space = ALL_SPACES;
    if (strcasecmp(use->values[1], "all") != 0)
        space = number_in(use, use->values[1]);
    PUSH(use->memory, use->options->shifts,
         {(char)use->flag->detail, space, number_in(use, use->values[0])});
}

static void add_mapping(const flag_use *use) {
    const char *const *values = use->values;
    if (!values[0][0] || !strchr("btsu", values[0][0]))
        reject_value(use, values[0], "a register such as t0");
    PUSH(use->memory, use->options->mappings,
         {values[0][0], number_in(use, values[0] + 1), number_in(use, values[1]),
          number_in(use, values[2]), number_in(use, values[3])});
}

static void set_binding(const flag_use *use) {
    *(given_binding *)((char *)use->options + use->flag->detail) =
        (given_binding){true, number_in(use, use->values[0]), number_in(use, use->values[1])};
}

#define AT(field) offsetof(compile_options, field)
#define ACCEPTED(spelling) \
    { spelling, accept_flag }
#define REFUSED(spelling) \
    { spelling, refuse_flag }

// Rows without a meaning stay out of the help text.
static const flag_row flags[] = {
    {"-T PROFILE", set_profile, 0, "stage (vs, hs, ds, gs, ps, cs, ms, as) and model, as ps_6_0"},
    {"-E NAME", set_text, AT(entry), "entry point (default: main)"},
    {"-Fo FILE", set_text, AT(output), "write the module to FILE"},
    {"-Fh FILE", set_text, AT(header_file), "write it as an array of bytes in a C header"},
    {"-Vn NAME", set_header_variable, 0, "that array's name (default: g_ and the entry point's)"},
    {"-Fc FILE", set_text, AT(listing_file), "write its disassembly, from spirv-dis"},
    {"-Fe FILE", set_text, AT(diagnostics_file), "write the errors and warnings to FILE"},
    {"-D NAME[=VALUE]", define_macro, 0, "define a macro"},
    {"-U NAME", undefine_macro, 0, "undefine a macro"},
    {"-I FOLDER", add_text, AT(include_folders), "search FOLDER for included files"},
    {"-HV YEAR", set_language, 0, "language: 2016, 2017, 2018, 2021 (default) or 202x"},
    {"-P", turn_on, AT(preprocess_only), "only preprocess; -P FILE is the same as -P -Fi FILE"},
    {"-Po", turn_on, AT(preprocess_only)},
    {"-Fi FILE", set_text, AT(output), "write the preprocessed text to FILE"},
    {"-M", turn_on, AT(dependencies_only), "only list the included files, as a make rule"},
    {"-MD", turn_on, AT(writes_dependencies), "also write that rule, beside the output"},
    {"-MF FILE", set_text, AT(dependency_file), "write that rule to FILE"},
    {"-Zi", turn_on, AT(debug_lines), "record source lines and columns"},
    {"-fspv-debug=WHAT", turn_on, AT(debug_lines)},
    {"-Zpr", turn_on, AT(row_major), "matrices are row-major by default"},
    {"-Zpc", turn_off, AT(row_major), "matrices are column-major by default"},
    {"-WX", turn_on, AT(warnings_are_errors), "treat warnings as errors"},
    {"-Werror", turn_on, AT(warnings_are_errors)},
    {"-W*NAME", add_text, AT(warning_flags), "-Wno-NAME silences a warning; -Werror=NAME"},
    {"-no-warnings", turn_on, AT(no_warnings), "silence all warnings"},
    {"-w", turn_on, AT(no_warnings)},
    {"-enable-16bit-types", turn_on, AT(native_16bit), "half and min16 types have 16 bits"},
    {"-Gis", turn_on, AT(ieee_strict), "ask drivers to keep NaN, infinity and signed zero"},
    {"-precise-output SEMANTIC", turn_on, AT(all_precise)},
    {"-denorm MODE", set_denorm, 0, "32-bit denormals: any, preserve or ftz"},
    {"-ffinite-math-only", turn_on, AT(finite_math), "min, max and clamp may assume no NaN"},
    {"-fno-finite-math-only", turn_off, AT(finite_math)},
    {"-version", turn_on, AT(version_only), "print the version, and DXC's that it stands in for"},
    {"-auto-binding-space SET", set_number, AT(default_set), "the default descriptor set"},
    {"-fspv-target-env=ENV", set_environment, 0, "vulkan1.0 (default) to vulkan1.3"},
    {"-fspv-entrypoint-name=NAME", set_text, AT(entry_name), "the entry point's name in SPIR-V"},
    {"-fspv-extension=NAME", add_text, AT(extensions), "allow only the extensions so named"},
    {"-fspv-reflect", turn_on, AT(reflect), "record semantics and counter buffers"},
    {"-fspv-preserve-bindings", turn_on, AT(preserve_bindings), "keep unused resources"},
    {"-fspv-use-unknown-image-format", turn_on, AT(unknown_image_format),
     "do not infer formats of storage images"},
    {"-fspv-use-legacy-buffer-matrix-order", turn_on, AT(row_major_raw_buffers),
     "byte address buffers hold matrices by rows"},
    {"-fspv-enable-maximal-reconvergence", turn_on, AT(maximal_reconvergence),
     "ask drivers for maximal reconvergence"},
    {"-fspv-flatten-resource-arrays", turn_on, AT(flatten_resource_arrays),
     "each element of a resource array takes a binding"},
    {"-fvk-use-dx-layout", set_layout, LAYOUT_DX, "lay out buffers as Direct3D does"},
    {"-fvk-use-gl-layout", set_layout, LAYOUT_GL, "strict std140 and std430"},
    {"-fvk-use-scalar-layout", set_layout, LAYOUT_SCALAR, "align everything as its scalar"},
    {"-fvk-use-dx-position-w", turn_on, AT(dx_position_w), "a pixel's SV_Position.w is w, not 1/w"},
    {"-fvk-invert-y", turn_on, AT(invert_y), "negate SV_Position.y on output"},
    {"-fvk-support-nonzero-base-vertex", turn_on, AT(subtract_base_vertex),
     "SV_VertexID leaves out the draw's base"},
    {"-fvk-support-nonzero-base-instance", turn_on, AT(subtract_base_instance),
     "SV_InstanceID leaves out the draw's base"},
    {"-fshale-dx-stages", turn_on, AT(dx_stages),
     "obey [maxtessfactor], and the majorness of a vertex input"},
    {"-fshale-dx-varyings", turn_on, AT(dx_varyings), "obey the majorness of a varying"},
    {"-fshale-varying-offsets", turn_on, AT(varying_offsets),
     "the driver takes any offset in a sample, as with VK_KHR_maintenance8"},
    {"-fvk-stage-io-order=ORDER", set_location_order, 0, "assign locations by decl or alpha"},
    {"-fvk-b-shift N SPACE", add_shift, 'b', "add N to b registers of SPACE, or of all"},
    {"-fvk-t-shift N SPACE", add_shift, 't', "the same for t registers"},
    {"-fvk-s-shift N SPACE", add_shift, 's', "the same for s registers"},
    {"-fvk-u-shift N SPACE", add_shift, 'u', "the same for u registers"},
    {"-fvk-auto-shift-bindings", turn_on, AT(shifts_automatic_bindings),
     "shift resources without a register too"},
    {"-encoding NAME", check_encoding},
    {"-fvk-bind-globals BINDING SET", set_binding, AT(globals), "where $Globals goes"},
    {"-fvk-bind-resource-heap BINDING SET", set_binding, AT(heaps[HEAP_RESOURCES]),
     "where ResourceDescriptorHeap goes"},
    {"-fvk-bind-sampler-heap BINDING SET", set_binding, AT(heaps[HEAP_SAMPLERS]),
     "where SamplerDescriptorHeap goes"},
    {"-fvk-bind-counter-heap BINDING SET", set_binding, AT(heaps[HEAP_COUNTERS]),
     "where the counters of a heap's buffers go"},
    {"-fvk-bind-register REGISTER SPACE BINDING SET", add_mapping, 0, "where one register goes"},
    {"-vkbr REGISTER SPACE BINDING SET", add_mapping},
    // clang-format off
    ACCEPTED("-spirv"), ACCEPTED("-nologo"), ACCEPTED("-O0"), ACCEPTED("-O1"), ACCEPTED("-O2"),
    ACCEPTED("-O3"), ACCEPTED("-Od"), ACCEPTED("-Oconfig=PASSES"), ACCEPTED("-Vd"),
    ACCEPTED("-fcgl"), ACCEPTED("-Ges"), ACCEPTED("-Gfa"), ACCEPTED("-Gfp"), ACCEPTED("-Zs"),
    ACCEPTED("-Zss"), ACCEPTED("-Zsb"), ACCEPTED("-Qembed_debug"), ACCEPTED("-Qstrip_debug"),
    ACCEPTED("-Qstrip_priv"), ACCEPTED("-Qstrip_reflect"), ACCEPTED("-Qstrip_rootsignature"),
    ACCEPTED("-Qsource_in_debug_module"), ACCEPTED("-all-resources-bound"),
    ACCEPTED("-all_resources_bound"), ACCEPTED("-res-may-alias"), ACCEPTED("-res_may_alias"),
    ACCEPTED("-flegacy-resource-reservation"), ACCEPTED("-force-rootsig-ver PROFILE"),
    ACCEPTED("-rootsig-define NAME"), ACCEPTED("-validator-version VERSION"),
    ACCEPTED("-disable-payload-qualifiers"), ACCEPTED("-enable-lifetime-markers"),
    ACCEPTED("-fdiagnostics-show-option"), ACCEPTED("-fno-diagnostics-show-option"),
    ACCEPTED("-pack-prefix-stable"), ACCEPTED("-pack-optimized"),
    ACCEPTED("-fspv-preserve-interface"), ACCEPTED("-fspv-reduce-load-size"),
    ACCEPTED("-fspv-fix-func-call-arguments"), ACCEPTED("-fspv-max-id N"),
    ACCEPTED("-fspv-print-all"), ACCEPTED("-fno-color-diagnostics"),
    ACCEPTED("-fdiagnostics-format=STYLE"), ACCEPTED("-fcolor-diagnostics"), ACCEPTED("-O4"),
    ACCEPTED("-opt-enable NAME"), ACCEPTED("-opt-disable NAME"), ACCEPTED("-opt-select NAME VALUE"),
    ACCEPTED("-enable-payload-qualifiers"), ACCEPTED("-disable-lifetime-markers"),
    ACCEPTED("-force_rootsig_ver PROFILE"), ACCEPTED("-pack_prefix_stable"),
    ACCEPTED("-pack_optimized"), ACCEPTED("-select-validator NAME"), ACCEPTED("-verbose"),
    ACCEPTED("-fnew-inlining-behavior"), ACCEPTED("-fdisable-loc-tracking"), ACCEPTED("-Cc"),
    ACCEPTED("-Ni"), ACCEPTED("-No"), ACCEPTED("-Lx"), ACCEPTED("-Qstrip_reflect_from_dxil"),
    ACCEPTED("-Qkeep_reflect_in_dxil"), ACCEPTED("-default-linkage NAME"),
    ACCEPTED("-export-shaders-only"), ACCEPTED("-ffinite-loops"), ACCEPTED("-fno-finite-loops"),
    ACCEPTED("-fvk-allow-rwstructuredbuffer-arrays"),
    ACCEPTED("-Qunused-arguments"), ACCEPTED("-Qpdb_in_private"), ACCEPTED("-v"),
    ACCEPTED("-all-warnings"), ACCEPTED("-ferror-limit=N"), ACCEPTED("-fdiagnostics-color"),
    ACCEPTED("-fdiagnostics-color=WHEN"), ACCEPTED("-fdiagnostics-show-category=HOW"),
    ACCEPTED("-fconstexpr-depth=N"), ACCEPTED("-fconstexpr-steps=N"),
    ACCEPTED("-fconstexpr-backtrace-limit=N"), ACCEPTED("-memdep-block-scan-limit N"),
    ACCEPTED("-preserve-intermediate-values"), ACCEPTED("-force-zero-store-lifetimes"),
    ACCEPTED("-disable-exception-handling"), ACCEPTED("-ftime-trace-granularity=N"),
    ACCEPTED("-ignore-opt-semdefs"), ACCEPTED("-ignore-semdef NAME"),
    ACCEPTED("-override-semdef NAME"),
    // These allow or forbid liberties that shale never takes.
    ACCEPTED("-funsafe-math-optimizations"), ACCEPTED("-fno-unsafe-math-optimizations"),
    ACCEPTED("-fassociative-math"), ACCEPTED("-fno-associative-math"),
    ACCEPTED("-fno-reciprocal-math"), ACCEPTED("-fsigned-zeros"), ACCEPTED("-fhonor-nans"),
    ACCEPTED("-fno-honor-nans"), ACCEPTED("-fhonor-infinities"), ACCEPTED("-fno-honor-infinities"),
    ACCEPTED("-flimited-precision=BITS"),
    ACCEPTED("-fspv-use-emulated-heap"), // the default

    REFUSED("-Gec"), REFUSED("-flegacy-macro-expansion"), REFUSED("-ignore-line-directives"),
    REFUSED("-no-legacy-cbuf-layout"), REFUSED("-not_use_legacy_cbuf_load"),
    REFUSED("-binding-table-define NAME"), REFUSED("-import-binding-table FILE"),
    REFUSED("-fspv-use-vulkan-memory-model"), REFUSED("-fspv-use-descriptor-heap"),
    // Direct3D's containers, and other targets.
    REFUSED("-Fd FILE"), REFUSED("-Fre FILE"), REFUSED("-Frs FILE"), REFUSED("-Fsh FILE"),
    REFUSED("-extractrootsignature"), REFUSED("-setrootsignature FILE"),
    REFUSED("-verifyrootsignature FILE"), REFUSED("-setprivate FILE"), REFUSED("-getprivate FILE"),
    REFUSED("-recompile"), REFUSED("-dumpbin"), REFUSED("-link"), REFUSED("-exports LIST"),
    REFUSED("-metal"),
    // Views of DXC's own workings.
    REFUSED("-H"), REFUSED("-Vi"), REFUSED("-Odump"), REFUSED("-ast-dump"),
    REFUSED("-ast-dump-implicit"), REFUSED("-ftime-report"), REFUSED("-ftime-trace"),
    REFUSED("-ftime-trace=FILE"), REFUSED("-print-before-all"), REFUSED("-print-before PASS"),
    REFUSED("-print-after-all"), REFUSED("-print-after PASS"), REFUSED("-verify"),
    REFUSED("-verify*PREFIX"), REFUSED("-skip-serialization"), REFUSED("-external LIBRARY"),
    REFUSED("-external-fn NAME"), REFUSED("-help-hidden"), REFUSED("-?"), REFUSED("-d"),
    REFUSED("-d*LETTERS"),
    // Its rewriter of source.
    REFUSED("-unchanged"), REFUSED("-skip-fn-body"), REFUSED("-skip-static"),
    REFUSED("-global-extern-by-default"), REFUSED("-keep-user-macro"),
    REFUSED("-extract-entry-uniforms"), REFUSED("-remove-unused-globals"),
    REFUSED("-remove-unused-functions"), REFUSED("-line-directive"), REFUSED("-decl-global-cb"),
    // clang-format on
};

bool shale_compile_flag(size_t index, const char **spelling, const char **meaning) {
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (spelling && meaning && flags[i].meaning && index-- == 0) {
            *spelling = flags[i].spelling;
            *meaning = flags[i].meaning;
            return true;
        }
    return false;
}

static size_t separate_value_count(const flag_row *flag) {
    size_t count = 0;
    for (const char *letter = flag->spelling; *letter; letter++)
        count += *letter == ' ';
    return count;
}

// Finds the longest flag that `word`, without its dash, starts with. *joined is the rest.
static const flag_row *find_flag(const char *word, const char **joined) {
    const flag_row *best = NULL;
    for (const flag_row *flag = flags; flag != flags + COUNT_OF(flags); flag++) {
        if (word[0] != flag->spelling[1])
            continue;
        int length = name_length(flag);
        if (strncmp(word, flag->spelling + 1, length - 1) != 0)
            continue;
        const char *rest = word + length - 1;
        char separator = flag->spelling[length];
        bool fits = separator == '='   ? *rest == '='
                    : separator == '*' ? *rest != 0
                                       : !*rest || separate_value_count(flag) == 1;
        if (fits && (!best || length > name_length(best))) {
            best = flag;
            *joined = *rest ? rest + (*rest == '=') : NULL;
        }
    }
    return best;
}

// DXC also takes /T for -T, but here a slash may start a path. With a value joined to it, a word is
// a flag only if it is /DA=B, or has no other slash and no dot.
static const flag_row *flag_of(arena *memory, const char *word, const char **joined) {
    if (word[0] == '/') {
        const flag_row *flag = find_flag(word + 1, joined);
        return !*joined || !strpbrk(word + 1, "/.") || (word[1] == 'D' && strchr(word, '=')) ? flag
                                                                                             : NULL;
    }
    if (word[0] != '-')
        return NULL;
    const flag_row *flag = find_flag(word + (word[1] == '-' ? 2 : 1), joined);
    if (!flag)
        fail(memory->on_failure, SHALE_INVALID, "unknown flag '%s'", word);
    return flag;
}

// Of two paths, one that directly follows -P is the output, as older versions of DXC had it.
static void settle_input(arena *memory, compile_options *options, const string_list *paths,
                         const char *after_preprocess) {
    if (paths->count == 2 && after_preprocess && !options->output) {
        options->output = after_preprocess;
        options->input = paths->items[paths->items[0] == after_preprocess];
        return;
    }
    if (paths->count > 1)
        fail(memory->on_failure, SHALE_INVALID, "one source file at a time, not '%s' and '%s'",
             paths->items[0], paths->items[1]);
    options->input = paths->count ? paths->items[0] : NULL;
}

void options_read(arena *memory, const char *const *arguments, size_t count,
                  compile_options *options) {
    *options = (compile_options){
        .entry = "main", .language = HLSL_2021, .spirv_version = SPIRV_1_0, .model_major = 6};
    string_list paths = {0};
    const char *after_preprocess = NULL;
    for (size_t i = 0; i < count; i++) {
        flag_use use = {memory, options};
        use.flag = flag_of(memory, arguments[i], &use.values[0]);
        if (!use.flag) {
            PUSH(memory, paths, arguments[i]);
            if (i && options->preprocess_only && words_hold(" -P /P -Po /Po ", arguments[i - 1]))
                after_preprocess = arguments[i];
            continue;
        }
        size_t wanted = use.values[0] ? 0 : separate_value_count(use.flag);
        if (count - 1 - i < wanted)
            fail(memory->on_failure, SHALE_INVALID, "a value is missing from %s",
                 use.flag->spelling);
        for (size_t value = 0; value < wanted; value++)
            use.values[value] = arguments[++i];
        use.flag->apply(&use);
    }
    settle_input(memory, options, &paths, after_preprocess);
    if (!options->profile && !options->preprocess_only && !options->dependencies_only &&
        !options->version_only)
        fail(memory->on_failure, SHALE_INVALID, "no profile: name one, as in -T ps_6_0");
    if (options->native_16bit && options->profile && options->model_minor < 2)
        fail(memory->on_failure, SHALE_INVALID,
             "-enable-16bit-types needs shader model 6.2 or later, not %s", options->profile);
}

bool options_name_extension(const compile_options *options, const char *extension) {
    FOR_EACH (name, options->extensions)
        if (strcmp(*name, extension) == 0)
            return true;
    return false;
}
