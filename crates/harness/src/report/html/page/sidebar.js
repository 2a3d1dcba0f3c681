// The list of results, and its filter.

/** @import { Link } from "./types" */
import { html } from "./dom.js";
import { VERDICTS, verdictSign, worstFirst } from "./format.js";
import { oneTabStop } from "./keyboard.js";

/**
 * @param {Link[]} links
 * @returns {{ element: HTMLElement, point: (href: string) => void }} `point` marks the current link.
 */
export function sidebar(links) {
  const items = worstFirst(links).map(({ outcome: { id, verdict, level, summary }, href }) => ({
    // A summary may well hold "must" or "skip", so those words look only at the level and the verdict.
    kinds: [level, verdict, VERDICTS[verdict].word],
    text: `${id} ${summary ?? ""}`.toLowerCase(),
    link: html("a", { href, title: summary }, verdictSign(verdict), html("span", {}, id)),
  }));
  const kinds = ["must", "should", ...Object.entries(VERDICTS).flatMap(([name, { word }]) => [name, word])];
  const filter = html("input", {
    type: "search",
    placeholder: "Id, must, failed…",
    "aria-label": "Filter results",
  });
  const home = html("a", { href: "#overview" }, "Overview");
  const nothing = html("p", { class: "muted", role: "status" });
  const element = html(
    "nav",
    { "aria-label": "Results" },
    filter,
    home,
    ...items.map(({ link }) => link),
    nothing,
  );
  const resetTabStop = oneTabStop(element);
  filter.addEventListener("input", () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    for (const item of items) {
      const fits = (/** @type {string} */ word) =>
        (kinds.includes(word) ? item.kinds : item.text).includes(word);
      item.link.hidden = !words.every(fits);
    }
    nothing.textContent = items.every(({ link }) => link.hidden) ? "No result fits." : "";
    resetTabStop();
  });
  const point = (/** @type {string} */ href) => {
    for (const link of element.querySelectorAll("a")) {
      link.ariaCurrent = link.getAttribute("href") === href ? "page" : null;
    }
    element.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
    resetTabStop();
  };
  return { element, point };
}
