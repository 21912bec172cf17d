// Scattered accesses, which would miss the cache several times for each word that they entered.
//
// A write only claims its word for its value, and a read for its invocation. Then they wait in
// postponed.c. An access that could race with what is claimed is refused, and entered. What waits
// is entered in the end wherever its word has any entry. Each access makes its own claim before it
// looks at the other kind, so of two on different threads at least one sees the other.
#include "interp/debug/ledger/ledger.h"

// A write's claim is its value with these bits flipped. The one value that gives 0 cannot claim.
static const uint32_t FLIPPED_BITS = 0x9E3779B9;
static const uint32_t SEVERAL_READERS = UINT32_MAX;

static inline uint32_t claim_of_reader(uint64_t who) {
    return who < SEVERAL_READERS ? (uint32_t)who + 1 : SEVERAL_READERS;
}

static inline uint32_t claim_in(const uint32_t *word) {
    return __atomic_load_n(word, __ATOMIC_SEQ_CST);
}

// Returns what was there instead, or 0.
static inline uint32_t fill_vacancy(uint32_t *word, uint32_t claim) {
    uint32_t found = 0;
    __atomic_compare_exchange_n(word, &found, claim, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    return found;
}

static uint32_t *add_claims(debug_worker *worker, region *within, uint32_t number,
                            access_kind kind) {
    uint32_t *added = ledger_allocate(worker, PAGE_WORDS * sizeof *added), *known = NULL;
    if (!added)
        return NULL;
    if (kind == WRITES)
        ledger_note_written(within, number);
    ledger_note_use(worker, within);
    return atomic_compare_exchange_strong(&within->pages[number].claims[kind], &known, added)
               ? added
               : known;
}

// One word of each lane's access.
typedef struct claimants {
    uint64_t mask, refused;
    uint32_t *claims[BATCH_LANES];
    uint32_t at[BATCH_LANES];
} claimants;

// It fetches all the claims first, so that their cache misses overlap.
ALWAYS_INLINE void find_claims(debug_worker *worker, region *within, const access_list *list,
                               uint32_t later, access_kind kind, claimants *found) {
    const word_finder finder = words_of_site(within, list->event.site, later);
    uint64_t mask = 0, refused = 0;
    FOR_EACH_LANE (lane, list->mask) {
        const uint64_t at = word_at(finder, list->places[lane]);
        if (at >= finder.count)
            continue;
        const uint32_t number = (uint32_t)(at / PAGE_WORDS);
        const page_entry *entry = &within->pages[number];
        uint32_t *claims = entry->claims[kind];
        if (entry->page || (!claims && !(claims = add_claims(worker, within, number, kind)))) {
            refused |= (uint64_t)1 << lane;
            continue;
        }
        __builtin_prefetch(found->claims[lane] = claims + at % PAGE_WORDS, 1);
        found->at[lane] = (uint32_t)at;
        mask |= (uint64_t)1 << lane;
    }
    found->mask = mask;
    found->refused = refused;
}

static inline uint32_t claim_at(const region *within, access_kind kind, uint64_t at) {
    const uint32_t *claims = within->pages[at / PAGE_WORDS].claims[kind];
    return claims ? claim_in(claims + at % PAGE_WORDS) : 0;
}

// This and the next return the lanes that are refused.
static uint64_t claim_writes(debug_worker *worker, region *within, const access_list *list,
                             uint32_t later) {
    claimants words;
    find_claims(worker, within, list, later, WRITES, &words);
    const uint32_t *values = list->values[later];
    uint64_t vacant = 0, refused = 0;
    FOR_EACH_LANE (lane, words.mask) {
        uint32_t found = claim_in(words.claims[lane]);
        vacant |= (uint64_t)!found << lane;
        refused |= (uint64_t)(found != (values[lane] ^ FLIPPED_BITS)) << lane;
    }
    refused &= ~vacant;
    FOR_EACH_LANE (lane, vacant) {
        uint32_t own = values[lane] ^ FLIPPED_BITS, found = fill_vacancy(words.claims[lane], own);
        refused |= (uint64_t)((own == 0) | ((found != 0) & (found != own))) << lane;
    }
    FOR_EACH_LANE (lane, within->has_claimed_reads ? words.mask : 0) {
        uint32_t reader = claim_at(within, READS, words.at[lane]);
        refused |= (uint64_t)(reader == SEVERAL_READERS ||
                              (reader && reader != claim_of_reader(list->event.whos[lane])))
                   << lane;
    }
    return refused | words.refused;
}

static uint64_t claim_reads(debug_worker *worker, region *within, const access_list *list,
                            uint32_t later) {
    if (!within->has_claimed_reads)
        within->has_claimed_reads = true;
    claimants words;
    find_claims(worker, within, list, later, READS, &words);
    FOR_EACH_LANE (lane, words.mask) {
        const uint32_t *written = within->pages[words.at[lane] / PAGE_WORDS].claims[WRITES];
        if (written)
            __builtin_prefetch(written + words.at[lane] % PAGE_WORDS);
    }
    FOR_EACH_LANE (lane, words.mask) {
        uint32_t own = claim_of_reader(list->event.whos[lane]),
                 found = claim_in(words.claims[lane]);
        found = found ? found : fill_vacancy(words.claims[lane], own);
        if (found && found != own && found != SEVERAL_READERS)
            __atomic_store_n(words.claims[lane], SEVERAL_READERS, __ATOMIC_SEQ_CST);
    }
    FOR_EACH_LANE (lane, words.mask)
        words.refused |= (uint64_t)(claim_at(within, WRITES, words.at[lane]) != 0) << lane;
    return words.refused;
}

uint64_t claims_stake(debug_worker *worker, region *within, const access_list *list) {
    const probe *site = list->event.site;
    uint64_t refused = 0;
    for (uint32_t later = 0; later <= site->later_words; later++)
        refused |=
            (site->access == WRITES ? claim_writes : claim_reads)(worker, within, list, later);
    return refused;
}

static inline bool has_entry(const page *of, uint32_t word) {
    stamp any = 0;
    for (uint32_t kind = 0; kind < ACCESS_KINDS; kind++)
        any |= stamp_in(of, ROW_FIRST + kind, word);
    return any != 0;
}

static uint64_t find_entered(const region *within, const access_list *list, uint32_t later) {
    const word_finder finder = words_of_site(within, list->event.site, later);
    uint64_t near = 0, found = 0;
    FOR_EACH_LANE (lane, list->mask) {
        const uint64_t at = word_at(finder, list->places[lane]);
        near |= (uint64_t)(at < finder.count && within->pages[at / PAGE_WORDS].page) << lane;
    }
    FOR_EACH_LANE (lane, near) {
        const uint64_t at = word_at(finder, list->places[lane]);
        found |= (uint64_t)has_entry(within->pages[at / PAGE_WORDS].page, at % PAGE_WORDS) << lane;
    }
    return found;
}

uint64_t claims_contested(const region *within, const access_list *list, lanes *values) {
    const probe *site = list->event.site;
    uint64_t found = 0;
    for (uint32_t later = 0; later <= site->later_words; later++)
        found |= find_entered(within, list, later);
    for (uint32_t later = 0; later < stored_words(site); later++) {
        const word_finder finder = words_of_site(within, site, later);
        FOR_EACH_LANE (lane, found) {
            const uint64_t at = word_at(finder, list->places[lane]);
            if (at < finder.count)
                values[later].u32[lane] = claim_at(within, WRITES, at) ^ FLIPPED_BITS;
        }
    }
    return found;
}
