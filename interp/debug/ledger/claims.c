// Scattered writes, which would miss the cache several times for each word that they entered.
//
// Writes can race with each other only if their values differ. So such a write only claims its word
// for its value, and waits in postponed.c. One that finds another value's claim is entered, and
// what waits is entered in the end wherever its page has any entry.
#include "interp/debug/ledger/ledger.h"

// A claim is a value with these bits flipped. The one value that gives 0 cannot claim.
static const uint32_t FLIPPED_BITS = 0x9E3779B9;

static uint32_t *add_claims(debug_worker *worker, region *within, uint32_t number) {
    uint32_t *added = ledger_allocate(worker, PAGE_WORDS * sizeof *added), *known = NULL;
    if (!added)
        return NULL;
    ledger_note_written(within, number);
    ledger_note_use(worker, within);
    return atomic_compare_exchange_strong(&within->pages[number].claims, &known, added) ? added
                                                                                        : known;
}

// Returns the lanes that are refused. No branch here depends on what a word holds.
static uint64_t claim(uint32_t *const *words, const uint32_t *values, uint64_t mask) {
    uint64_t vacant = 0, refused = 0;
    FOR_EACH_LANE (lane, mask) {
        uint32_t found = __atomic_load_n(words[lane], __ATOMIC_RELAXED);
        vacant |= (uint64_t)!found << lane;
        refused |= (uint64_t)(found != (values[lane] ^ FLIPPED_BITS)) << lane;
    }
    refused &= ~vacant;
    FOR_EACH_LANE (lane, vacant) {
        uint32_t own = values[lane] ^ FLIPPED_BITS, found = 0;
        __atomic_compare_exchange_n(words[lane], &found, own, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
        refused |= (uint64_t)((own == 0) | ((found != 0) & (found != own))) << lane;
    }
    return refused;
}

// For one of each lane's words. All are fetched first, so that their cache misses overlap.
static uint64_t claim_words(debug_worker *worker, region *within, const access_list *list,
                            uint32_t later) {
    const word_finder finder = words_of_site(within, list->event.site, later);
    uint32_t *words[BATCH_LANES];
    uint64_t claiming = 0, refused = 0;
    FOR_EACH_LANE (lane, list->mask) {
        const uint64_t at = word_at(finder, list->places[lane]);
        if (at >= finder.count)
            continue;
        const page_entry *entry = &within->pages[at / PAGE_WORDS];
        uint32_t *claims = entry->claims;
        if (entry->page ||
            (!claims && !(claims = add_claims(worker, within, (uint32_t)(at / PAGE_WORDS))))) {
            refused |= (uint64_t)1 << lane;
            continue;
        }
        __builtin_prefetch(words[lane] = claims + at % PAGE_WORDS, 1);
        claiming |= (uint64_t)1 << lane;
    }
    return refused | claim(words, list->values[later], claiming);
}

uint64_t claims_stake(debug_worker *worker, region *within, const access_list *list) {
    uint64_t refused = 0;
    for (uint32_t later = 0; later <= list->event.site->later_words; later++)
        refused |= claim_words(worker, within, list, later);
    return refused;
}

uint64_t claims_contested(const region *within, const access_list *list, lanes *values) {
    const probe *site = list->event.site;
    uint64_t found = 0;
    for (uint32_t later = 0; later <= site->later_words; later++) {
        const word_finder finder = words_of_site(within, site, later);
        FOR_EACH_LANE (lane, list->mask) {
            const uint64_t at = word_at(finder, list->places[lane]);
            found |= (uint64_t)(at < finder.count && within->pages[at / PAGE_WORDS].page) << lane;
        }
    }
    for (uint32_t later = 0; later <= site->later_words; later++) {
        const word_finder finder = words_of_site(within, site, later);
        FOR_EACH_LANE (lane, found) {
            const uint64_t at = word_at(finder, list->places[lane]);
            if (at < finder.count)
                values[later].u32[lane] =
                    within->pages[at / PAGE_WORDS].claims[at % PAGE_WORDS] ^ FLIPPED_BITS;
        }
    }
    return found;
}
