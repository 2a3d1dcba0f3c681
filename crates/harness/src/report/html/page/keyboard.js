// Long lists of links, by keyboard.

const MOVES = new Map([
  ["ArrowDown", 1],
  ["ArrowRight", 1],
  ["ArrowUp", -1],
  ["ArrowLeft", -1],
  ["Home", -Infinity],
  ["End", Infinity],
]);

/**
 * Makes all the links in `list` one stop for Tab, within which the arrow keys move.
 * @param {HTMLElement} list
 * @returns {() => void} Picks that stop again, after links were hidden or made current.
 */
export function oneTabStop(list) {
  const links = [...list.querySelectorAll("a")];
  const shown = () => links.filter((link) => !link.hidden);
  const stopAt = (/** @type {EventTarget | null | undefined} */ chosen) => {
    for (const link of links) link.tabIndex = link === chosen ? 0 : -1;
  };
  list.addEventListener("focusin", ({ target }) => target instanceof HTMLAnchorElement && stopAt(target));
  list.addEventListener("keydown", (event) => {
    const move = MOVES.get(event.key);
    if (move === undefined || event.altKey || event.metaKey) return;
    if (!(event.target instanceof HTMLAnchorElement)) return;
    event.preventDefault();
    const among = shown();
    among[Math.max(0, Math.min(among.length - 1, among.indexOf(event.target) + move))]?.focus();
  });
  const reset = () => stopAt(shown().find((link) => link.ariaCurrent) ?? shown()[0]);
  reset();
  return reset;
}
