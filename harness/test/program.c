#include "harness/test/program.h"

#include "harness/output.h"
#include "harness/path.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct program_run {
    arena *memory;
    const test_settings *settings;
    test_case *test;
    program_frame *frames;
    size_t count;
    const char *image;
    bool records;
    const char *record;
    const char *folder; // for frames, findings and what the program says
    sigset_t awaited, callers_mask;
    int stopped_by; // a signal that ends the test, once the program and the folder are gone
    bool has_error;
} program_run;

bool test_is_of_program(const tree *document) {
    const tree *words = tree_find(document, "program");
    return words && (words->kind == TREE_LIST || tree_find(document, "expect"));
}

void program_check_keys(arena *memory, const tree *document) {
    tree_check_keys(memory, document, NAMES("program", "gl", "expect", "expect_failure"));
    const tree *words = tree_find(document, "program");
    if (words->kind != TREE_LIST || words->count == 0)
        fail_at(memory, words->where, "'program' is a list of words, such as [vkcube, --c, 10]");
}

static const char *in_folder(const program_run *run, const char *name) {
    return arena_format(run->memory, "%s/%s", run->folder, name);
}

static word_list command_line(const program_run *run) {
    arena *memory = run->memory;
    const tree *document = run->test->document, *program = tree_find(document, "program");
    const char *const own[] = {
        "shale",
        "run",
        "-o",
        in_folder(run, "%d.png"),
        "--frames",
        arena_format(memory, "%u:%u", run->frames[0].number, run->frames[run->count - 1].number)};
    word_list words = {0};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        PUSH(memory, words, own[i]);
    FOR_EACH (flag, run->settings->program_flags)
        PUSH(memory, words, *flag);
    if (run->image)
        PUSH(memory, words, arena_format(memory, "--target=%s", run->image));
    if (run->records)
        PUSH(memory, words, arena_format(memory, "--record=%s", in_folder(run, "record")));
    if (run->settings->debugging->desc.check)
        PUSH(memory, words, arena_format(memory, "--check-json=%s", in_folder(run, "json")));
    if (tree_bool_or(memory, document, "gl", false))
        PUSH(memory, words, "--gl");
    PUSH(memory, words, "--");
    for (uint32_t i = 0; i < program->count; i++)
        PUSH(memory, words, tree_text(memory, &program->items[i]));
    PUSH(memory, words, NULL);
    return words;
}

// In a process group of its own, so that nothing which it starts outlives the test.
static pid_t start(const program_run *run) {
    word_list words = command_line(run);
    const char *said = in_folder(run, "said"),
               *home = path_beside(run->memory, run->test->path, ".");
    pid_t child = fork();
    if (child < 0)
        fail_at(run->memory, (place){0}, "cannot start the program: %s", strerror(errno));
    setpgid(child, 0);
    if (child)
        return child;
    sigprocmask(SIG_SETMASK, &run->callers_mask, NULL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(open(said, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR), STDOUT_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    if (chdir(home) == 0)
        execv("/proc/self/exe", (char *const *)words.items);
    perror("cannot start shale run");
    _exit(EXIT_FAILURE);
}

static int wait_for(program_run *run, pid_t child) {
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        int number = sigwaitinfo(&run->awaited, NULL);
        if (number > 0 && number != SIGCHLD) {
            run->stopped_by = number;
            kill(-child, SIGTERM);
        }
    }
    kill(-child, SIGKILL);
    return status;
}

// The opposite of findings_json.
static void take_findings(const program_run *run) {
    const char *path = in_folder(run, "json");
    if (access(path, F_OK) != 0)
        return;
    const char *json = input_read(run->memory, (place){0}, path).bytes;
    const char *first = strstr(json, "[\n"), *end = strstr(json, "\n]}");
    if (first && end)
        text_format(run->memory, &run->test->outcome.findings, "%.*s,\n", (int)(end - first - 2),
                    first + 2);
}

static void run_program(void *context) {
    program_run *run = context;
    arena *memory = run->memory;
    run->has_error = wait_for(run, start(run)) != 0;
    if (run->stopped_by)
        return;
    file_contents said = input_read(memory, (place){0}, in_folder(run, "said"));
    if (said.size && (run->has_error || run->settings->debugging->desc.check))
        text_format(memory, &run->test->outcome.message, "%s%s", said.bytes,
                    said.bytes[said.size - 1] == '\n' ? "" : "\n");
    run->test->outcome.findings_end = run->test->outcome.message.count;
    run->test->may_race = true;
    take_findings(run);
    place where = tree_find(run->test->document, "program")->where;
    for (program_frame *frame = run->frames; frame < run->frames + run->count; frame++) {
        const char *path = in_folder(run, arena_format(memory, "%u.png", frame->number));
        if (access(path, F_OK) != 0)
            fail_at(memory, where, "the program gave no frame %u", frame->number);
        frame->image = png_decode(memory, where, input_read(memory, where, path));
    }
    if (run->records)
        run->record = input_read(memory, where, in_folder(run, "record")).bytes;
}

static void tidy_up(void *context) {
    const program_run *run = context;
    output_remove_folder(run->folder);
    sigprocmask(SIG_SETMASK, &run->callers_mask, NULL);
    if (run->stopped_by) {
        signal(run->stopped_by, SIG_DFL);
        raise(run->stopped_by);
    }
}

static program_run supervise(program_run run) {
    arena *memory = run.memory;
    const test_settings *settings = run.settings;
    static const int awaited[] = {SIGCHLD, SIGALRM, SIGTERM, SIGINT, SIGHUP, SIGQUIT};
    if (settings->device.backend && strcmp(settings->device.backend, "cpu") != 0)
        unsupported_at(memory, (place){run.test->path}, "a program is tested only on --device cpu");
    run.folder = output_temporary_folder(memory);
    sigemptyset(&run.awaited);
    for (size_t i = 0; i < COUNT_OF(awaited); i++)
        sigaddset(&run.awaited, awaited[i]);
    sigprocmask(SIG_BLOCK, &run.awaited, &run.callers_mask);
    with_cleanup(memory, run_program, tidy_up, &run);
    return run;
}

bool program_take_frames(arena *memory, const test_settings *settings, test_case *test,
                         const char *image, program_frame *frames, size_t count) {
    return supervise((program_run){memory, settings, test, frames, count, image}).has_error;
}

// What the program says, and what is found, is in the test's outcome already.
const char *program_record(arena *memory, const test_settings *settings, const test_case *test,
                           uint32_t frame, const char *image) {
    test_case again = {.path = test->path, .document = test->document};
    return supervise(
               (program_run){memory, settings, &again, &(program_frame){frame}, 1, image, true})
        .record;
}
