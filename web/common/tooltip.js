// One floating note, for whatever is under the pointer or has the keyboard's focus.
import { fill, html } from "./dom.js";

/** @typedef {() => import("./dom.js").Child[]} Tip */

/** @type {WeakMap<Element, Tip>} */
const tips = new WeakMap();

/**
 * @template {Element} E
 * @param {E} element
 * @param {Tip} tip
 */
export function withTip(element, tip) {
    tips.set(element, tip);
    return element;
}

export function createTooltip() {
    const note = html("div", { id: "tooltip", role: "tooltip", hidden: true });
    /** @type {Element | null} */
    let owner = null;

    function hide() {
        owner?.removeAttribute("aria-describedby");
        owner = null;
        note.hidden = true;
    }

    /** @param {Event} event */
    function show(event) {
        let target = event.target instanceof Element ? event.target : null;
        while (target && !tips.has(target)) target = target.parentElement;
        if (target === owner) return;
        hide();
        if (!target) return;
        owner = target;
        owner.setAttribute("aria-describedby", note.id);
        fill(note, ...(tips.get(owner)?.() ?? []));
        note.hidden = false;
        const box = owner.getBoundingClientRect();
        const x = event instanceof PointerEvent ? event.clientX - 16 : box.left;
        const fitsBelow = box.bottom + note.offsetHeight + 12 < innerHeight;
        const rightmost = document.documentElement.clientWidth - note.offsetWidth - 8;
        note.style.left = `${Math.max(Math.min(x, rightmost), 8)}px`;
        note.style.top = `${fitsBelow ? box.bottom + 6 : Math.max(box.top - note.offsetHeight - 6, 0)}px`;
    }

    addEventListener("pointermove", show);
    addEventListener("pointerdown", show);
    addEventListener("focusin", (event) => {
        // Focus may scroll the page, which hides the note, so it is placed afterwards.
        if (event.target instanceof Element && event.target.matches(":focus-visible"))
            requestAnimationFrame(() => show(event));
    });
    addEventListener("focusout", hide);
    addEventListener("scroll", hide, true);
    addEventListener("click", () => owner?.isConnected || hide());
    addEventListener("keydown", (event) => event.key === "Escape" && hide());
    return note;
}
