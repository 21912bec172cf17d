// Reads the races from the ledger, when its command has ended.
#include "interp/debug/ledger/ledger.h"

enum { PAGES_IN_TASK = 32 };

// Invocations that all write one value and then read it get that, whoever comes first. A fresh
// read is not such a one, unless a barrier may have put it after its workgroup's write.
static bool readers_wrote_too(const region *within, const page *of, uint32_t word) {
    for (uint32_t row = ROW_FIRST; row < ROW_RIVAL; row += ACCESS_KINDS) {
        stamp read = stamp_in(of, row + READS, word), write = stamp_in(of, row + WRITES, word);
        if (!read || (read & FRESH && !within->parties_are_groups) || write < (read | FRESH) ||
            !is_one_party(within, read, write))
            return false;
    }
    return !stamp_in(of, ROW_RIVAL, word);
}

// The finding is at the later of the two in the shader.
static void sight_pair(debug_worker *worker, const region *within, uint32_t at, stamp_pair pair) {
    if (!pair.a || !pair.b)
        return;
    racer later = racer_of(within, MIN(pair.a | FRESH, pair.b | FRESH)),
          earlier = racer_of(within, MAX(pair.a | FRESH, pair.b | FRESH));
    bool swaps = later.site->number < earlier.site->number;
    race_sight(worker, &(race){within->command, within->memory, at * within->unit, UINT32_MAX,
                               swaps ? earlier : later, swaps ? later : earlier});
}

// `first` is the number of the page's first word.
static void sight_races(debug_worker *worker, const region *within, const page *of,
                        uint32_t first) {
    for (uint32_t word = 0; word < PAGE_WORDS; word++)
        if (stamp_in(of, ROW_RIVAL, word))
            sight_pair(worker, within, first + word, race_of_writes(within, of, word));
    for (uint32_t kind = 0; kind < ACCESS_KINDS; kind++) {
        for (uint64_t left = race_opponents(kind) & ~low_bits(kind + 1); left;) {
            const access_kind other = take_lowest(&left);
            const bool has_both = of->rows[ROW_FIRST + kind] && of->rows[ROW_FIRST + other];
            for (uint32_t word = 0; has_both && word < PAGE_WORDS; word++)
                if (kind != READS || other != WRITES || !readers_wrote_too(within, of, word))
                    sight_pair(worker, within, first + word,
                               race_of_kinds(within, of, word, kind, other));
        }
    }
}

static void search_pages(void *context, size_t index, unsigned thread) {
    (void)thread;
    const region *within = context;
    debug_worker *worker = debug_own_worker(within->command->session);
    const uint32_t first = (uint32_t)index * PAGES_IN_TASK,
                   end = MIN(first + PAGES_IN_TASK, within->page_count);
    for (uint32_t number = first; worker && number < end; number++) {
        const page *of = within->pages[number].page;
        if (of && of->may_have_race)
            sight_races(worker, within, of, number * PAGE_WORDS);
    }
}

void ledger_settle(debug_session *session) {
    if (!session->accesses.regions)
        return;
    postponed_settle(session);
    for (region *within = session->accesses.regions; within; within = within->next)
        if (within->may_have_race)
            ledger_run(session, divide_up(within->page_count, PAGES_IN_TASK), search_pages, within);
    ledger_empty(session);
}
