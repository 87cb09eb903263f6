// The figures that hprof wrote into the page.

/** @returns {any} */
export function pageData() {
    return JSON.parse(document.getElementById("data")?.textContent ?? "");
}

/**
 * Lists are stored as one array for each field, which spares repeating the fields' names.
 * @param {Record<string, unknown[]>} columns
 * @returns {any[]}
 */
export function records(columns) {
    const entries = Object.entries(columns);
    return (entries[0]?.[1] ?? []).map((_, index) => {
        /** @type {Record<string, unknown>} */
        const record = { index };
        for (const [field, values] of entries) record[field] = values[index];
        return record;
    });
}

/**
 * Gives each function the key by which the address names it: the one that it has, or else its
 * name, numbered if others share it.
 * @template {{name: string, key: string}} T
 * @param {T[]} functions
 * @returns {Map<string, T>}
 */
export function assignKeys(functions) {
    const byKey = new Map();
    const uses = new Map();
    for (const item of functions) {
        const stem = item.key || item.name;
        let count = uses.get(stem) ?? 0;
        do item.key = count++ ? `${stem}~${count}` : stem;
        while (byKey.has(item.key));
        uses.set(stem, count);
        byKey.set(item.key, item);
    }
    return byKey;
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} measure
 * @returns {number} At least 0.
 */
export function largest(items, measure) {
    return items.reduce((most, item) => Math.max(most, measure(item)), 0);
}
