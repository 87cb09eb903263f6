// What the reader has chosen. It lives in the address after "#", so links, reloading and Back all keep it,
// and it is the only way in which one view affects another.

let chosen = new URLSearchParams(location.hash.slice(1));
/** @type {{keys: string[], update: () => void}[]} */
const watchers = [];

/** @param {URLSearchParams} next */
function adopt(next) {
    const previous = chosen;
    chosen = next;
    for (const { keys, update } of watchers)
        if (keys.some((key) => previous.get(key) !== next.get(key))) update();
}

addEventListener("hashchange", () => adopt(new URLSearchParams(location.hash.slice(1))));

/** @param {string} key */
export function choice(key) {
    return chosen.get(key) ?? "";
}

/**
 * @param {Record<string, string>} changes An empty value removes its key.
 * @param {"pushState" | "replaceState"} step Whether Back returns to the present choices.
 */
export function choose(changes, step = "pushState") {
    const next = new URLSearchParams(chosen);
    for (const [key, value] of Object.entries(changes)) {
        if (value) next.set(key, value);
        else next.delete(key);
    }
    if (String(next) === String(chosen)) return;
    try {
        history[step](null, "", `${location.href.split("#")[0]}#${next}`);
    } catch {
        // A course site's preview frame may forbid this. The page works on without an address.
    }
    adopt(next);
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

/** @returns {((text: string) => boolean) | null} The test for what is in the search box, if anything is. */
export function searchTest() {
    const wanted = choice("find").trim().toLowerCase();
    return wanted ? (text) => text.toLowerCase().includes(wanted) : null;
}
