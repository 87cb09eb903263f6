// What the reader has chosen. It lives in the address after "#", so links, reloading and Back all keep it,
// and it is the only way in which one view affects another.

let chosen = new URLSearchParams(location.hash.slice(1));
/** @type {{keys: string[], update: () => void}[]} */
const watchers = [];
let wasTyping = false; // Whether the last choice changed the search.

/** @param {URLSearchParams} next */
function adopt(next) {
    const previous = chosen;
    chosen = next;
    for (const { keys, update } of watchers)
        if (keys.some((key) => previous.get(key) !== next.get(key))) update();
}

addEventListener("hashchange", () => {
    const theme = choice("theme");
    wasTyping = false;
    adopt(new URLSearchParams(location.hash.slice(1)));
    if (theme) choose({ theme }); // Back undoes what was looked at, not how the page looks.
});

/** @param {string} key */
export function choice(key) {
    return chosen.get(key) ?? "";
}

/**
 * Each choice is a step that Back undoes, except for the theme and the later letters of a search.
 * @param {Record<string, string>} changes An empty value removes its key.
 */
export function choose(changes) {
    const next = new URLSearchParams(chosen);
    for (const [key, value] of Object.entries(changes)) {
        if (value) next.set(key, value);
        else next.delete(key);
    }
    if (String(next) === String(chosen)) return;
    const step = "theme" in changes || ("find" in changes && wasTyping) ? "replaceState" : "pushState";
    wasTyping = "find" in changes;
    try {
        history[step](null, "", `${location.href.split("#")[0]}#${next}`);
    } catch {
        // A course site's preview frame may forbid this. The page works on without an address.
    }
    adopt(next);
}

/**
 * Selects a function or a profile in every view.
 * @param {string} key
 * @param {Record<string, string>} also What else changes in the same step.
 */
export function select(key, also = {}) {
    choose({ select: key, line: "", ...also });
}

/**
 * Calls `update` now, and whenever one of the keys changes.
 * @param {string[]} keys
 * @param {() => void} update
 */
export function watch(keys, update) {
    watchers.push({ keys, update });
    update();
}

/**
 * The same for a function that makes the page anew: it ends the watches that its last call began.
 * @param {string[]} keys
 * @param {() => void} build
 */
export function watchAndRebuild(keys, build) {
    const kept = watchers.length + 1;
    watch(keys, () => {
        watchers.length = kept;
        build();
    });
}

/** @type {Record<string, string>} Letters whose stroke or ligature Unicode does not take for an accent. */
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe" };

/**
 * Without case or accents, whether those are composed or not.
 * @param {string} text
 */
function searchForm(text) {
    return text
        .toLowerCase()
        .normalize("NFKD")
        .replace(/\p{Mark}/gu, "")
        .replace(/[^ -~]/g, (letter) => PLAIN_LETTERS[letter] ?? letter);
}

/** @returns {((text: string) => boolean) | null} The test for what is in the search box, if anything is. */
export function searchTest() {
    const wanted = searchForm(choice("find").trim());
    return wanted ? (text) => searchForm(text).includes(wanted) : null;
}
