// Runs each test in a child process. That is what makes the time limit certain, and keeps a crash
// or a shortage of memory in one test from the rest. A child's outcome goes to a file in memory.
#include "harness/clock.h"
#include "harness/test/test.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

const verdict_name verdict_names[VERDICT_COUNT] = {
    {"ok", "passed"},
    {"updated", "updated"},
    {"xfail", "failed as expected"},
    {"UNSUPPORTED", "unsupported"},
    {"FAIL", "failed"},
    {"TIMEOUT", "timed out"},
    {"ERROR", "could not run"},
    {"CRASH", "crashed"},
};

typedef struct worker {
    test_case *test; // NULL while it is idle
    pid_t id;
    FILE *channel;
    double started;
} worker;

typedef struct child_work {
    arena *memory;
    const test_settings *settings;
    const worker *self;
    pid_t parent;
} child_work;

// The struct goes first, for its verdict and the lengths of the texts that follow.
static bool transfer_outcome(arena *memory, test_outcome *outcome, FILE *channel, bool sends) {
    bool whole = (sends ? fwrite(outcome, sizeof *outcome, 1, channel)
                        : fread(outcome, sizeof *outcome, 1, channel)) == 1;
    text_buffer *texts[] = {&outcome->message, &outcome->pictures, &outcome->accepts,
                            &outcome->findings};
    for (size_t i = 0; whole && i < COUNT_OF(texts); i++) {
        size_t size = texts[i]->count;
        if (!sends)
            *texts[i] = (text_buffer){NEW_ARRAY(memory, char, size + 1), size, size + 1};
        whole = size == 0 || (sends ? fwrite(texts[i]->items, size, 1, channel)
                                    : fread(texts[i]->items, size, 1, channel)) == 1;
    }
    return whole;
}

static void send_outcome(const child_work *work) {
    FILE *channel = work->self->channel;
    rewind(channel);
    transfer_outcome(work->memory, &work->self->test->outcome, channel, true);
    fflush(channel);
}

// The search for races has what is left of the time, so the failure is sent before it too.
static void run_and_send(void *context) {
    const child_work *work = context;
    test_case *test = work->self->test;
    test_run(work->memory, work->settings, test);
    if (test_may_have_raced(work->settings, test)) {
        send_outcome(work);
        test_explain_races(work->memory, work->settings, test);
    }
    signal(SIGALRM, SIG_IGN);
    send_outcome(work);
}

static _Noreturn void be_child(child_work work) {
    double limit = MIN(work.settings->time_limit, INT32_MAX);
    struct timeval wait = {(time_t)limit, (suseconds_t)MIN(ceil(1e6 * fmod(limit, 1)), 999999)};
    signal(SIGALRM, SIG_DFL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = wait}, NULL);
    // Not SIGKILL: a signal that can be put off lets the child finish a file that it is writing.
    signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != work.parent)
        _exit(EXIT_FAILURE);
    exit(attempt_in(work.memory, NULL, run_and_send, &work) == SHALE_OK ? EXIT_SUCCESS
                                                                        : EXIT_FAILURE);
}

static void start(arena *memory, const test_settings *settings, worker *idle, test_case *test) {
    *idle = (worker){test, .channel = fdopen(memfd_create("outcome", MFD_CLOEXEC), "w+b"),
                     .started = clock_seconds()};
    child_work work = {memory, settings, idle, getpid()};
    fflush(NULL);
    if (!idle->channel || (idle->id = fork()) < 0)
        fail_at(memory, (place){0}, "cannot start a test: %s", strerror(errno));
    if (idle->id == 0)
        be_child(work);
}

static void finish(arena *memory, const test_settings *settings, worker *done, int status) {
    test_case *test = done->test;
    test_outcome *outcome = &test->outcome;
    test->seconds = clock_seconds() - done->started;
    test->finished = true;
    rewind(done->channel);
    bool timed_out = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
    bool received =
        (status == 0 || timed_out) && transfer_outcome(memory, outcome, done->channel, false);
    fclose(done->channel);
    done->test = NULL;
    if (received && timed_out)
        text_format(memory, &outcome->message,
                    "the search for a race was stopped after %g s; --timeout sets the limit\n",
                    settings->time_limit);
    if (received)
        return;
    *outcome = (test_outcome){timed_out ? VERDICT_TIMED_OUT : VERDICT_CRASHED};
    if (timed_out)
        text_format(memory, &outcome->message,
                    "it was stopped after %g s; --timeout sets the limit\n", settings->time_limit);
    else
        text_format(memory, &outcome->message, "shale ended early: %s\n",
                    WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited");
}

void tests_run(arena *memory, const test_settings *settings, test_list tests,
               void (*observe)(void *context), void *context) {
    worker *workers = NEW_ARRAY(memory, worker, settings->jobs), *end = workers + settings->jobs;
    signal(SIGCHLD, SIG_DFL);
    for (size_t started = 0, finished = 0; finished < tests.count;) {
        for (worker *next = workers; next < end && started < tests.count; next++)
            if (!next->test)
                start(memory, settings, next, &tests.items[started++]);
        int status;
        pid_t id = wait(&status);
        if (id < 0 && errno != EINTR)
            fail_at(memory, (place){0}, "cannot wait for a test: %s", strerror(errno));
        for (worker *next = workers; next < end; next++) {
            if (next->test && next->id == id) {
                finish(memory, settings, next, status);
                finished++;
                observe(context);
            }
        }
    }
}

const char *tests_summary(arena *memory, test_list tests) {
    size_t counts[VERDICT_COUNT] = {0};
    FOR_EACH (test, tests)
        counts[test->outcome.result]++;
    text_buffer text = {0};
    for (verdict result = 0; result < VERDICT_COUNT; result++)
        if (counts[result] || result == VERDICT_PASSED)
            text_format(memory, &text, "%s%zu %s", result ? ", " : "", counts[result],
                        verdict_names[result].summed);
    return text.items;
}
