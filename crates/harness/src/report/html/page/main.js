// The frame of the page, and which view the address asks for.

/** @import { Report } from "./types" */
import { button, embedded, html } from "./dom.js";
import { isBad, verdictSign } from "./format.js";
import { overview, totals } from "./overview.js";
import { showResult } from "./result.js";

/** @type {Report} */
const report = embedded("report");

// Merged reports may hold an id twice.
const seen = new Set();
const links = report.results.map((outcome, index) => {
  const href = `#/${encodeURIComponent(outcome.id)}${seen.has(outcome.id) ? `/${index}` : ""}`;
  seen.add(outcome.id);
  return { outcome, href, index };
});

function sidebar() {
  const badFirst = links.toSorted((a, b) => Number(isBad(b.outcome)) - Number(isBad(a.outcome)));
  const items = badFirst.map(({ outcome, href }) =>
    html("a", { href, title: outcome.summary }, verdictSign(outcome.verdict), outcome.id),
  );
  const filter = html("input", { type: "search", placeholder: "Filter", "aria-label": "Filter results" });
  filter.addEventListener("input", () => {
    for (const item of items) {
      item.hidden = !`${item.textContent} ${item.title}`.toLowerCase().includes(filter.value.toLowerCase());
    }
  });
  return html("nav", {}, filter, html("a", { href: "#overview" }, "Overview"), ...items);
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const current = dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  dataset.theme = current === "dark" ? "light" : "dark";
}

const view = html("main");

function route() {
  const only = links.length === 1 && location.hash === "" && !report.doubts ? links[0] : undefined;
  const link = only ?? links.find(({ href }) => href === location.hash);
  for (const item of document.querySelectorAll("nav a")) {
    item.ariaCurrent = item.getAttribute("href") === (link?.href ?? "#overview") ? "page" : null;
  }
  document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest" });
  document.title = link ? `${link.outcome.id} · ${report.title}` : report.title;
  if (link) showResult(link.outcome, link.index, view);
  else view.replaceChildren(overview(report, links));
}

const hasSidebar = links.length > 1 || (links.length === 1 && report.exploration !== undefined);
document.body.append(
  html(
    "header",
    { class: "top" },
    html("a", { href: "#overview" }, report.title),
    ...totals(report),
    button("◐", switchTheme, { "aria-label": "Switch between light and dark", title: "Light or dark" }),
  ),
  html("div", { class: "frame" }, hasSidebar && sidebar(), view),
);
addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  view.querySelector("input")?.focus();
});
route();
