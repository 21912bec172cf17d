// Sets up a device's checks from the environment, and reports what they find.
#include "driver/checks.h"

#include "base/c_locale.h"
#include "base/file.h"
#include "base/float_mode.h"
#include "diagnostics/debugger.h"
#include "diagnostics/handover.h"
#include "driver/following.h"
#include "driver/undefined.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct checker {
    VkDevice device;
    failure on_failure;
    arena memory, scratch;
    debugger *debugging;
    const char *handed_path; // NULL unless `shale run` takes the findings
    trace_words tracing;
    uint64_t covered; // by the device's features, as SHALE_EXCUSE_ bits
    size_t printed_count;
    uint64_t reported_sum; // of all counts and notes, so it grows with any news
} checker;

// Setting up

static word_list read_rules(arena *memory, const char *name) {
    word_list rules = {0};
    const char *text = option_text(name);
    char *rest = text ? arena_format(memory, "%s", text) : NULL;
    for (const char *rule; (rule = strsep(&rest, RULE_SEPARATOR));)
        PUSH(memory, rules, rule);
    return rules;
}

static void read_settings(void *context) {
    checker *self = context;
    arena *memory = &self->memory;
    const debug_flags flags = {.check =
                                   self->device->instance->options.is_strict ? STRICT_CHECKS : "",
                               .dump = self->device->instance->options.dumps,
                               .warned = read_rules(memory, "SHALE_WARN"),
                               .allowed = read_rules(memory, "SHALE_ALLOW"),
                               .pixel = option_text("SHALE_PIXEL"),
                               .vertex = option_text("SHALE_VERTEX"),
                               .invocation = option_text("SHALE_INVOCATION")};
    self->debugging = debugger_create(memory, &flags, stderr);
    const char *before = option_text(HANDOVER_BEFORE), *after = option_text(HANDOVER_AFTER);
    self->tracing = before && after ? (trace_words){arena_format(memory, "%s", before),
                                                    arena_format(memory, "%s", after)}
                                    : (trace_words){"shale run", " -- PROGRAM"};
    const char *folder = option_text(HANDOVER_FOLDER);
    if (folder)
        self->handed_path = arena_format(memory, "%s/%020" PRIu64 "-%d" FINDINGS_EXTENSION, folder,
                                         nanoseconds_now(), (int)gettid());
}

// What the program has asked to have defined.
static uint64_t covered_by_robustness(const VkDeviceCreateInfo *info) {
    const VkPhysicalDeviceFeatures2 *chained = FIND(VkPhysicalDeviceFeatures2, info);
    const VkPhysicalDeviceFeatures *core = chained ? &chained->features : info->pEnabledFeatures;
    const VkPhysicalDeviceVulkan13Features *newer = FIND(VkPhysicalDeviceVulkan13Features, info);
    const VkPhysicalDeviceImageRobustnessFeatures *images =
        FIND(VkPhysicalDeviceImageRobustnessFeatures, info);
    const VkPhysicalDeviceRobustness2FeaturesEXT *second =
        FIND(VkPhysicalDeviceRobustness2FeaturesEXT, info);
    bool covers_buffers = core && core->robustBufferAccess;
    bool covers_images = (newer && newer->robustImageAccess) ||
                         (images && images->robustImageAccess) ||
                         (second && second->robustImageAccess2);
    return (covers_buffers ? SHALE_EXCUSE_BUFFERS : 0) | (covers_images ? SHALE_EXCUSE_IMAGES : 0) |
           (second && second->nullDescriptor ? SHALE_EXCUSE_NULL : 0);
}

// Images have the same numbers for their behaviours.
static uint64_t excuse_if_robust(const checker *self, uint32_t behaviour, uint64_t excuse) {
    if (behaviour == VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT_EXT)
        return self->covered & excuse;
    return behaviour == VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT ? 0 : excuse;
}

uint64_t checks_excuses(VkDevice device, const VkPipelineRobustnessCreateInfoEXT *asked) {
    const checker *self = device->checker;
    if (!self || debugger_is_strict(self->debugging))
        return 0;
    if (!asked)
        return self->covered;
    return excuse_if_robust(self, asked->storageBuffers, SHALE_EXCUSE_BUFFERS) |
           excuse_if_robust(self, asked->uniformBuffers, SHALE_EXCUSE_BUFFERS) |
           excuse_if_robust(self, asked->images, SHALE_EXCUSE_IMAGES);
}

// Reporting

static void hand_over(checker *self, findings_report found) {
    text_buffer file = {0};
    text_format(&self->scratch, &file, "%c", found.has_error ? HANDED_FAILED : HANDED_PASSED);
    text_append(&self->scratch, &file, found.text.items, found.text.count);
    text_append(&self->scratch, &file, "", 1);
    text_append(&self->scratch, &file, found.json.items, found.json.count);
    int problem = file_write(self->handed_path, file.items, file.count);
    if (problem) {
        fprintf(stderr,
                "shale: cannot hand findings to shale run, so they are printed here: %s: %s\n",
                self->handed_path, strerror(problem));
        self->handed_path = NULL;
    }
}

typedef struct description {
    checker *owner;
    size_t first;
    findings_report found;
} description;

static void describe(void *context) {
    description *wanted = context;
    debugger passing = *wanted->owner->debugging;
    passing.memory = &wanted->owner->scratch;
    size_t count;
    const shale_finding *findings = debug_findings(wanted->owner->device->debug, &count);
    if (count > wanted->first)
        wanted->found = findings_describe(&passing, findings + wanted->first, count - wanted->first,
                                          wanted->owner->tracing);
}

// A fault in a shader's `shale:` comment is an error, like a finding.
static findings_report describe_from(checker *self, size_t first) {
    description wanted = {self, first};
    shale_error error;
    if (attempt_in(&self->scratch, &error, describe, &wanted) != SHALE_OK) {
        text_format(&self->scratch, &wanted.found.text, "%s\n", error.message);
        wanted.found.has_error = true;
    }
    return wanted.found;
}

// `shale run` gets all findings anew, with their latest counts. Without it each is printed once.
static void deliver(void *context) {
    checker *self = context;
    if (self->handed_path)
        hand_over(self, describe_from(self, 0));
    if (self->handed_path)
        return;
    text_buffer text = describe_from(self, self->printed_count).text;
    if (text.count)
        fputs(text.items, stderr);
    debug_findings(self->device->debug, &self->printed_count);
}

void run_reporting(VkDevice device, arena *scratch, const char *subject,
                   void (*work)(void *context), void *context) {
    float_mode callers_mode = float_mode_swap(FLOAT_MODE_PRESERVE);
    locale_t callers_locale = c_locale_enter();
    shale_error error;
    if (attempt(scratch->on_failure, &error, work, context) != SHALE_OK)
        report_fault(device->instance, subject, &error);
    arena_free(scratch);
    uselocale(callers_locale);
    float_mode_swap(callers_mode);
}

static void report_findings(checker *self) {
    run_reporting(self->device, &self->scratch, "findings cannot be reported", deliver, self);
}

VkResult checks_start(VkDevice device, const VkDeviceCreateInfo *info) {
    if (!device->instance->options.checks)
        return following_start(device, NULL);
    checker *self = device->checker = malloc(sizeof *self);
    if (!self)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    *self = (checker){device, .memory = {&self->on_failure}, .scratch = {&self->on_failure}};
    shale_error error;
    if (attempt(&self->on_failure, &error, read_settings, self) != SHALE_OK) {
        fprintf(stderr, "%s\n", error.message);
        return VK_ERROR_INITIALIZATION_FAILED;
    }
    self->covered = covered_by_robustness(info);
    if (!debugger_is_strict(self->debugging))
        self->debugging->desc.check_flags =
            SHALE_FIND_UNWRITTEN_MEMORY | (self->covered & SHALE_EXCUSE_NULL);
    VkResult result = following_start(device, &self->debugging->desc);
    if (result != VK_SUCCESS)
        return result;
    debug_name_resources(device->debug, label_of_memory, device);
    report_findings(self); // an empty report shows that something was checked
    return result;
}

void checks_stop(VkDevice device) {
    following_stop(device);
    debug_destroy(device->debug);
    if (device->checker)
        arena_free(&device->checker->memory);
    free(device->checker);
    free(device->open_labels);
    free(device->named.items);
}

void checks_begin_batch(VkDevice device, uint32_t frame) {
    words_look_at_mappings(device_words(device));
    frame = following_frame(device, frame);
    if (is_debugged(device) && device->debug_frame != frame)
        debug_begin_frame(device->debug, device->debug_frame = frame);
}

void checks_end_batch(VkDevice device) {
    checker *self = device->checker;
    if (!self)
        return;
    size_t count;
    const shale_finding *findings = debug_findings(device->debug, &count);
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += findings[i].count + findings[i].note_count;
    if (sum != self->reported_sum)
        report_findings(self);
    self->reported_sum = sum;
}
