// The frame of the page, and which view the address asks for.

/** @import { Link, Report } from "./types" */
import { button, embedded, html } from "./dom.js";
import { overview, totals } from "./overview.js";
import { showResult } from "./result.js";
import { sidebar } from "./sidebar.js";

/** How many views are kept as they were left, for Back to return to. */
const VISITS_KEPT = 20;

/** @type {Report} */
const report = embedded("report");

// Merged reports may hold an id twice.
const seen = new Set();
/** @type {Link[]} */
const links = report.results.map((outcome, index) => {
  const href = `#/${encodeURIComponent(outcome.id)}${seen.has(outcome.id) ? `/${index}` : ""}`;
  seen.add(outcome.id);
  return { outcome, href, index };
});

function switchTheme() {
  const { dataset } = document.documentElement;
  const current = dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  dataset.theme = current === "dark" ? "light" : "dark";
}

const view = html("main");
const hasSidebar = links.length > 1 || (links.length === 1 && report.exploration !== undefined);
const side = hasSidebar ? sidebar(links) : undefined;

function focusView() {
  const first = [".scroller", ".comparison", ".explanation", ".overview"].map((it) => view.querySelector(it));
  first.find((element) => element instanceof HTMLElement)?.focus({ preventScroll: true });
}

/** @type {Map<string, () => void>} For each address, what puts its view back. */
const visits = new Map();
/** @type {string | undefined} */
let address;

function leave() {
  if (address === undefined) return;
  const [children, focused] = [[...view.children], document.activeElement];
  const scrolled = view.querySelectorAll(".overview, .explanation, .run-list, .scroller, .comparison");
  const tops = [...scrolled].map((element) => ({ element, top: element.scrollTop }));
  visits.delete(address);
  visits.set(address, () => {
    view.replaceChildren(...children);
    for (const { element, top } of tops) element.scrollTop = top;
    if (focused instanceof HTMLElement && view.contains(focused)) focused.focus({ preventScroll: true });
    else focusView();
  });
  const [oldest = ""] = visits.keys();
  if (visits.size > VISITS_KEPT) visits.delete(oldest);
}

function route() {
  const isAmongRuns = Boolean(document.activeElement?.closest(".run-list"));
  leave();
  const only = links.length === 1 && !report.doubts ? links[0] : undefined;
  address = location.hash || (only?.href ?? "#overview");
  const [path = "", query] = address.split("?");
  const link = links.find(({ href }) => href === path);
  side?.point(link?.href ?? "#overview");
  document.title = link ? `${link.outcome.id} · ${report.title}` : report.title;
  const revisit = visits.get(address);
  if (revisit) revisit();
  else if (link) showResult(report, link, new URLSearchParams(query), view);
  else view.replaceChildren(overview(report, links, path === "#overview" ? undefined : path));
  const run = view.querySelector(".run-list [aria-current]");
  if (isAmongRuns && run instanceof HTMLElement) run.focus();
  else if (!revisit) focusView();
}

document.body.append(
  html(
    "header",
    { class: "top" },
    button("Skip to the content", focusView, { class: "skip-link" }),
    html("a", { href: "#overview" }, report.title),
    ...totals(report),
    button("◐", switchTheme, {
      class: "theme",
      "aria-label": "Switch between light and dark",
      title: "Light or dark",
    }),
  ),
  html("div", { class: "frame" }, side?.element, view),
);
addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  const close = view.querySelector(".inspector .close");
  if (event.key === "Escape" && close instanceof HTMLElement) {
    event.preventDefault();
    close.click();
  } else if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    (view.querySelector("input") ?? side?.element.querySelector("input"))?.focus();
  }
});
route();
