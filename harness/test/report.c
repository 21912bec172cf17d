// What a run of tests leaves for people and for CI servers.
//
// The page is report.html with the results as JSON. It gets each picture's samples, deflated,
// rather than a PNG, so that it can show floats and translucent pixels exactly.
#include "harness/base64.h"
#include "harness/output.h"
#include "harness/path.h"
#include "harness/process.h"
#include "harness/test/test.h"

#include <libdeflate.h>
#include <stdlib.h>

static const char page[] = {
#include "embedded/report.html.inc"
};
static const char RESULTS_MARK[] = "/*RESULTS*/";

static void append_samples(arena *memory, text_buffer *json, const picture *image) {
    size_t size = picture_size(image);
    size_t capacity = libdeflate_zlib_compress_bound(NULL, size);
    char *packed = NEW_ARRAY(memory, char, capacity);
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    if (!compressor)
        fail_no_memory(memory->on_failure);
    size = libdeflate_zlib_compress(compressor, image->samples, size, packed, capacity);
    libdeflate_free_compressor(compressor);
    text_format(memory, json, "{\"width\": %u, \"height\": %u, \"type\": %d, \"samples\": \"",
                image->width, image->height, image->type);
    base64_append(memory, json, packed, size);
    text_format(memory, json, "\"}");
}

// Writes a new golden to the report's folder, for accept.sh. Returns its name there.
static const char *offer_golden(arena *memory, const test_settings *settings, test_case *test,
                                const char *golden, file_contents contents) {
    const char *name = arena_format(memory, "new/%zu-%zu-%s", test->number, ++test->files_reported,
                                    path_file_name(golden));
    const char *path = arena_format(memory, "%s/%s", settings->report_folder, name);
    output_make_folder(memory, path_beside(memory, path, "."));
    output_write(memory, path, contents.bytes, contents.size);
    text_format(memory, &test->outcome.accepts, "accept %s %s\n", shell_quote(memory, name),
                shell_quote(memory, golden));
    return name;
}

void report_add_buffer(arena *memory, const test_settings *settings, test_case *test,
                       const char *golden, file_contents actual) {
    if (settings->report_folder && !test->expected_failure)
        offer_golden(memory, settings, test, golden, actual);
}

void report_add_picture(arena *memory, const test_settings *settings, test_case *test,
                        const char *golden, const picture *expected, const picture *actual) {
    if (!settings->report_folder || test->expected_failure)
        return;
    const char *name =
        offer_golden(memory, settings, test, golden, picture_encode(memory, actual, golden));
    text_buffer *json = &test->outcome.pictures;
    text_format(memory, json,
                "{\"golden\": %s, \"file\": %s, \"actual\": ", json_quote(memory, golden),
                json_quote(memory, name));
    append_samples(memory, json, actual);
    if (expected) {
        text_format(memory, json, ", \"expected\": ");
        append_samples(memory, json, expected);
    }
    text_format(memory, json, "},\n");
}

static const char *text_of(text_buffer text) {
    return text.count ? text.items : "";
}

static void write_beside(arena *memory, const char *folder, const char *name, text_buffer text) {
    output_write(memory, arena_format(memory, "%s/%s", folder, name), text.items, text.count);
}

void report_write(arena *memory, const char *folder, test_list tests) {
    text_buffer html = {0}, script = {0};
    const char *mark = strstr(page, RESULTS_MARK);
    text_append(memory, &html, page, mark - page);
    text_format(memory, &html, "summary: %s, tests: [\n",
                json_quote(memory, tests_summary(memory, tests)));
    text_format(memory, &script,
                "#!/bin/sh\n"
                "# Makes this report's pictures the goldens. Run it where shale test was run.\n"
                "set -e\n"
                "accept() {\n"
                "    mkdir -p -- \"$(dirname -- \"$2\")\"\n"
                "    trap 'rm -f -- \"$draft\"' EXIT\n"
                "    draft=$2.part\n"
                "    cp -- \"$(dirname -- \"$0\")/$1\" \"$draft\"\n"
                "    mv -- \"$draft\" \"$2\"\n"
                "    printf 'accepted %%s\\n' \"$2\"\n"
                "}\n");
    FOR_EACH (test, tests) {
        const test_outcome *outcome = &test->outcome;
        text_format(memory, &html,
                    "{name: %s, label: \"%s\", good: %d, message: %s, pictures: [%s]},\n",
                    json_quote(memory, test->name), verdict_names[outcome->result].label,
                    verdict_is_good(outcome->result), json_quote(memory, text_of(outcome->message)),
                    text_of(outcome->pictures));
        text_format(memory, &script, "%s", text_of(outcome->accepts));
    }
    text_format(memory, &html, "]%s", mark + strlen(RESULTS_MARK));
    output_make_folder(memory, folder);
    write_beside(memory, folder, "index.html", html);
    write_beside(memory, folder, "accept.sh", script);
}

// XML cannot hold control characters or bytes that are not UTF-8 at all, so those become U+FFFD.
static const char *xml_text(arena *memory, const char *text) {
    text_buffer escaped = {0};
    for (size_t size; *text; text += size) {
        uint32_t code = text_character(text, &size);
        if (code < ' ' && code != '\n' && code != '\t')
            code = REPLACEMENT_CHARACTER;
        bool plain = code <= '~' && !strchr("<>&\"", (int)code);
        text_format(memory, &escaped, plain ? "%c" : "&#%u;", code);
    }
    return text_of(escaped);
}

// The element that says how a test went wrong, if it did.
static const char *junit_element(verdict result) {
    if (result == VERDICT_FAILED_AS_EXPECTED)
        return "skipped";
    return verdict_is_good(result) ? NULL : result >= VERDICT_ERROR ? "error" : "failure";
}

static size_t count_elements(test_list tests, const char *element) {
    size_t count = 0;
    FOR_EACH (test, tests) {
        const char *own = junit_element(test->outcome.result);
        count += own && strcmp(own, element) == 0;
    }
    return count;
}

void junit_write(arena *memory, const char *path, test_list tests) {
    double seconds = 0;
    FOR_EACH (test, tests)
        seconds += test->seconds;
    text_buffer xml = {0};
    text_format(memory, &xml,
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                "<testsuite name=\"shale\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" "
                "skipped=\"%zu\" time=\"%.3f\">\n",
                tests.count, count_elements(tests, "failure"), count_elements(tests, "error"),
                count_elements(tests, "skipped"), seconds);
    FOR_EACH (test, tests) {
        const char *element = junit_element(test->outcome.result),
                   *message = text_of(test->outcome.message);
        text_format(memory, &xml, "  <testcase classname=\"shale\" name=\"%s\" time=\"%.3f\">",
                    xml_text(memory, test->name), test->seconds);
        if (element)
            text_format(memory, &xml, "<%s message=\"%s\">%s</%s>", element,
                        xml_text(memory, arena_text(memory, message, strcspn(message, "\n"))),
                        xml_text(memory, message), element);
        else if (message[0])
            text_format(memory, &xml, "<system-out>%s</system-out>", xml_text(memory, message));
        text_format(memory, &xml, "</testcase>\n");
    }
    text_format(memory, &xml, "</testsuite>\n</testsuites>\n");
    output_write(memory, path, xml.items, xml.count);
}
