// The HTML report in headless Chromium. SESSIM names the binary, CHROMIUM the browser if it is not
// on PATH, and SCREENSHOTS a folder to save pictures in.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { chromium } from "playwright-core";

const binary = resolve(process.env.SESSIM ?? "../../target/debug/sessim");
const folder = mkdtempSync(join(tmpdir(), "sessim-report-"));
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
});
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** Runs a command with `--report`, and opens the file. Any error or request of the page fails the test. */
async function open(t, status, [command, ...args], options = {}) {
  const file = join(folder, "report.html");
  const before = command.startsWith("check") ? [args.shift()] : [];
  const words = [command, ...before, "--report", file, ...args];
  const run = spawnSync(binary, words, { cwd: folder, encoding: "utf8", maxBuffer: 1 << 28 });
  assert.equal(run.status, status, run.stdout + run.stderr);
  const page = await browser.newPage({ viewport: { width: 1280, height: 860 }, ...options });
  const troubles = [];
  page.on("pageerror", (error) => troubles.push(error.stack));
  page.on("console", (message) => troubles.push(message.text()));
  page.on("request", (request) => request.isNavigationRequest() || troubles.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(troubles, []);
  });
  await page.goto(pathToFileURL(file).href);
  return page;
}

async function shoot(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}

function save(name, value) {
  writeFileSync(join(folder, name), JSON.stringify({ format: 1, ...value }));
  return name;
}

/** Holds what is on the screen to WCAG 2.1 AA, in both themes. */
async function assertAccessible(page) {
  await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    const runOnly = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"];
    const { violations, passes } = await page.evaluate((runOnly) => axe.run({ runOnly }), runOnly);
    const said = ({ id, nodes }) => `${colorScheme} ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`;
    assert.deepEqual(violations.map(said), []);
    assert.ok(passes.find(({ id }) => id === "color-contrast").nodes.length > 10);
  }
}

const focused = (page) =>
  page.evaluate(() => document.activeElement.className || document.activeElement.textContent);
const follow = (page, name) => page.getByRole("link", { name }).click();
const choose = (page, name) => page.getByRole("button", { name, exact: true }).click();
const texts = (page, selector) => page.locator(selector).allTextContents();
const RACE = ["run", "--only", "OWN-6", "--defect", "unbind-by-pty-id"];

test("a race opens at its violation, with lanes, holds and what led to it", async (t) => {
  const page = await open(t, 1, RACE);
  await shoot(page, "race");
  assert.deepEqual((await texts(page, ".lane b")).sort(), ["codex", "runtime", "scenario", "sh", "ui"]);
  assert.match((await texts(page, ".line.failure")).join("\n"), /INV-19: overlapping adoptions/);
  // Both actors are in the first view, and the legend names them.
  assert.deepEqual(await texts(page, ".legend .actor"), ["x", "y", "between"]);
  assert.match((await texts(page, ".legend li")).join(" "), /message.*held.*released/);
  assert.deepEqual(await texts(page, ".release .actor"), ["x", "y"]);
  assert.equal(await page.locator(".line:not(.led, .culprit, .failure, .gap)").count(), 0);
  assert.ok((await page.locator(".held").count()) > 2);

  const reply = page.locator(".culprit.error");
  const [from, to] = await reply
    .locator(".arrow")
    .evaluate((line) => [line.x1, line.x2].map((x) => x.baseVal.value));
  assert.ok(to < from, "the reply points back at the scenario");
  await reply.click();
  assert.equal(JSON.parse(await page.locator(".inspector pre").textContent()).code, "conflict");
  await page.keyboard.press("ArrowUp");
  assert.notEqual(await page.locator(".inspector h2").textContent(), "adopt failed");
  await page.keyboard.press("Escape");
  assert.equal(await page.locator(".inspector").count(), 0);
});

test("search finds payloads of events that the story hides", async (t) => {
  const page = await open(t, 1, RACE);
  await page.keyboard.press("/");
  await page.keyboard.type("file-sync leases");
  await page.keyboard.press("Enter");
  assert.match(await page.locator(".tally").textContent(), /^1 of \d+ found$/);
  assert.equal(await page.locator(".selected.match.small b").textContent(), "file-sync");
  await page.getByLabel("Search").fill("no such words");
  assert.equal(await page.locator(".tally").textContent(), "0 found");
});

test("search finds whatever is copied from an event's panel, and large numbers stay as they were", async (t) => {
  const message = '{"method":"stamp","params":{"fence":2,"at":1767225600123456789,"note":"a \\"b\\": c"}}';
  const steps = [
    { start: "puppet" },
    { send: { from: "puppet", text: message } },
    { send: { from: "puppet", json: { method: "other", params: { fence: 3, size: 2 } } } },
  ];
  const page = await open(t, 0, [
    "run",
    save("stamp.yaml", { id: "stamp", steps }),
    "--seed",
    "18446744073709551615",
  ]);
  assert.ok((await texts(page, "h1 .chip")).includes("seed 18446744073709551615"));
  const row = page.locator(".line.message", { hasText: "at: 1767225600123456789" });
  await row.click();
  const [payload, facts] = [
    await page.locator(".inspector pre").innerText(),
    await page.locator(".inspector dl").innerText(),
  ];
  assert.match(payload, /"at": 1767225600123456789,/);
  for (const copied of [payload, ...payload.split("\n"), facts]) {
    await page.getByLabel("Search").fill(copied.replaceAll("\n", " "));
    assert.match(await row.getAttribute("class"), /match/, copied);
  }
  await page.getByLabel("Search").fill('frame "fence": 2');
  assert.equal(await page.locator(".tally").textContent(), "1 found");
});

test("the keyboard reaches everything, and at 900 px the panel covers no row", async (t) => {
  const args = ["run", "--only", "OWN-1*", "--only", "OWN-6", "--defect", "unbind-by-pty-id"];
  const page = await open(t, 1, args, { viewport: { width: 900, height: 700 } });
  await shoot(page, "overview-narrow");
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  // The filter, the list of results as one stop, and its first failure.
  await press("/", "Tab", "ArrowDown", "Enter");
  await page.locator(".line.failure").first().waitFor();
  assert.equal(await focused(page), "scroller");
  await press("Enter");
  const [lines, panel, row] = await Promise.all(
    [".scroller", ".panel", ".line.selected:not(.failure)"].map((it) => page.locator(it).boundingBox()),
  );
  assert.ok(lines.y + lines.height <= panel.y + 1 && lines.height > 200, JSON.stringify([lines, panel]));
  assert.ok(row.y >= lines.y && row.y + row.height <= panel.y);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 900);
  await shoot(page, "race-narrow");
  await assertAccessible(page);
  // Escape works wherever the focus is, and leaves it on the row.
  const title = await page.locator(".inspector h2").textContent();
  for (const elsewhere of [".inspector .close", ".toolbar button", "nav input"]) {
    await page.locator(elsewhere).first().focus();
    await press("Escape");
    assert.deepEqual([await page.locator(".inspector").count(), await focused(page)], [0, "scroller"]);
    await press("Enter");
    assert.equal(await page.locator(".inspector h2").textContent(), title);
  }
  await page.locator(".skip-link").focus();
  let tabs = 0;
  for (; (await focused(page)) !== "scroller" && tabs < 30; tabs++) await press("Tab");
  assert.ok(tabs < 15, `${tabs} Tabs`);
  await choose(page, "Story");
  await page.locator(".scroller").press("End");
  assert.ok((await page.locator(".aftermath").count()) > 3);
  await assertAccessible(page);
});

test("a failure is set beside the run that passes, with the first difference marked", async (t) => {
  const page = await open(t, 1, RACE);
  await follow(page, "Compare with a passing run");
  await page.getByText("It passes without the planted defect").waitFor();
  await shoot(page, "comparison");
  assert.equal(await page.locator(".first-difference + .different").count(), 1);
  assert.equal(await page.locator(".different:has(~ .first-difference)").count(), 0);
  assert.match((await texts(page, ".first-difference + tr mark")).join(" | "), /^null \| .*claimed/);
  assert.match((await texts(page, ".different .cause")).join(), /INV-19/);
  await assertAccessible(page);
});

test("it follows the system's theme, and the button switches it", async (t) => {
  const page = await open(t, 1, RACE, { colorScheme: "dark" });
  const red = () =>
    page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
  assert.ok((await red()) < 50);
  await page.locator(".culprit.error").click();
  await shoot(page, "race-dark");
  await choose(page, "Switch between light and dark");
  assert.equal(await red(), 255);
});

// A slow disk delays the reply, but a crash loses it.
const sweep = (values) => `format: 1
id: crash-sweep
sweep: { how: [${values}] }
steps:
  - fault: { by: runtime, after: [file-sync, rename], nth: each, do: $how.do }
  - open-session: { as: open, session: s, provider: codex }
  - wait: 30s
  - heal
  - restart: runtime
  - expect: { result: open, ok: {} }
`;
const SLOW = "{ name: slow, do: { delay: 1s } }";

test("a crash sweep shows the point that failed, and opens any other", async (t) => {
  writeFileSync(join(folder, "sweep.yaml"), sweep(`${SLOW}, { name: crash, do: kill }`));
  const page = await open(t, 1, ["run", "sweep.yaml", "--keep-going"]);
  await shoot(page, "sweep");
  assert.match((await texts(page, "h1 .chip")).join(" "), /how=crash,point=1/);
  assert.match(
    await page.locator(".run[aria-current]").textContent(),
    /how=crash,point=1runtime after file-sync/,
  );
  assert.equal((await texts(page, ".lane b")).filter((name) => name === "runtime").length, 2);
  await assertAccessible(page);
  const other = page.locator(".run", { hasText: /how=crash.*after rename/ }).first();
  const point = await other.locator("span").last().textContent();
  await other.click();
  await page.waitForURL(/run=/);
  await choose(page, "Lead-up");
  assert.equal(await page.locator(".line.fault b").first().textContent(), `kill: ${point}`);
  await follow(page, "Compare with a passing run");
  assert.match(await page.locator(".first-difference + tr").textContent(), new RegExp(`kill: ${point}`));
  await shoot(page, "sweep-comparison");
});

test("a sweep that passes names all its points, and says which runs are clean", async (t) => {
  const steps = [
    { start: "puppet" },
    { fault: { by: "puppet", before: "pipe-read", do: { split: "each" } } },
    { send: { to: "puppet", raw: "x".repeat(131) } },
  ];
  const page = await open(t, 0, ["run", save("bytes.yaml", { id: "bytes", steps })]);
  assert.match(
    await page.locator(".runs summary").textContent(),
    /^131 runs: all passed; 1 clean run .* This is a clean run/,
  );
  await page.locator(".run").first().focus();
  await page.keyboard.press("End");
  await page.keyboard.press("Enter");
  await page.locator(".line.fault").waitFor();
  assert.match(await page.locator(".run:focus").textContent(), /point=130puppet .* pipe-read/);
  assert.doesNotMatch(await page.locator(".runs summary").textContent(), /This is a clean run/);
});

test("the worst results come first, the filter knows levels and verdicts, and Back returns to the same place", async (t) => {
  const many = Array.from({ length: 60 }, (_, n) => ({
    id: `UNSURE-${n}`,
    verdict: "inconclusive",
    level: "must",
  }));
  const long = "A-VERY-LONG-ID-THAT-NO-SIDEBAR-HAS-ROOM-FOR-ON-ONE-LINE-1";
  const results = [
    ...many,
    { id: "SLOW-1", verdict: "fail", level: "should", summary: "It must not skip." },
    { id: long, verdict: "fail", level: "must" },
    { id: "ABSENT-1", verdict: "skip", level: "should" },
    { id: "KNOWN-1", verdict: "expected-fail", level: "should" },
  ];
  const counts = { passed: 0, failed: 2, skipped: 1, inconclusive: 60, runs: 0, simulated_ms: 0, wall_ms: 0 };
  const page = await open(t, 1, ["merge", save("results.json", { ...counts, results })]);
  const listed = () => texts(page, "nav a:not([hidden]) span:not(.sign)");
  assert.deepEqual((await listed()).slice(0, 3), [long, "SLOW-1", "UNSURE-0"]);
  assert.deepEqual((await texts(page, ".trouble b")).slice(0, 2), [long, "SLOW-1"]);
  assert.ok(
    await page.locator("nav a").evaluateAll((all) => all.every((it) => it.scrollWidth <= it.clientWidth)),
  );
  await assertAccessible(page);
  for (const [words, ids] of [
    ["skip", ["ABSENT-1"]],
    ["failed must", [long]],
    ["slow", ["SLOW-1"]],
    ["pass", []],
  ]) {
    await page.getByLabel("Filter results").fill(words);
    assert.deepEqual(await listed(), ids);
  }
  await page.getByText("No result fits.").waitFor();

  await page.locator(".trouble").last().scrollIntoViewIfNeeded();
  const top = () => page.locator(".overview").evaluate((it) => it.scrollTop);
  const before = await top();
  await page.locator(".trouble").last().click();
  await page.locator(".explanation").waitFor();
  await page.goBack();
  assert.deepEqual([before > 500, await top(), await focused(page)], [true, before, "trouble"]);
  await page.goto(`${page.url().split("#")[0]}#/NOPE-1`);
  assert.match(await page.getByRole("alert").textContent(), /no result at #\/NOPE-1/);
});

test("a message of under 2 KiB is whole, in a provider's exchange and in a host's", async (t) => {
  const reply = "word ".repeat(400);
  const patch = {
    on: { provider: { result: { stopReason: "end_turn" } } },
    do: { patch: { result: { _meta: { reply } } } },
  };
  const script = join(folder, save("script.yaml", { faults: [patch] }));
  const check = save("long.yml", { summary: "A long reply.", reply: `\${answer} ${reply}` });
  for (const args of [
    ["check", "acp", "--only", "ACP-TURN-1", "--", binary, "fake", "acp", "--script", script],
    ["check-host", "claude", "--more-checks", check, "--only", "long", "--", "claude", "-p", "{prompt}"],
  ]) {
    const page = await open(t, 0, args);
    await page.getByLabel("Search").fill("provider word");
    await page.keyboard.press("Enter");
    assert.ok((await page.locator(".inspector pre").textContent()).includes(reply.trim()), args[0]);
  }
});

test("a check's matrix opens each exchange", async (t) => {
  const faults = save("faults.yaml", {
    faults: [
      {
        on: { provider: { result: { stopReason: "cancelled" } } },
        do: { patch: { result: { stopReason: "end_turn" } } },
      },
    ],
  });
  const provider = [binary, "wrap", "--faults", join(folder, faults), "--", binary, "fake", "acp"];
  const page = await open(t, 1, ["check", "acp", "--timeout", "30s", "--", ...provider]);
  assert.ok((await page.locator(".cell").count()) > 100);
  await shoot(page, "check-matrix");
  await page.locator(".cell.fail").first().click();
  await page.locator(".line.failure").first().waitFor();
  await shoot(page, "check-exchange");
  assert.ok((await texts(page, ".line b")).includes("session/cancel"));
  await page.goBack();
  await page.locator(".cell.pass").first().click();
  await page.locator(".line.reply").first().waitFor();
});

test("an exploration shows its marks and its shrunk failure, and so does a merge of it", async (t) => {
  const explore = ["explore", "--workload", "own", "--defect", "reservation-leaked"];
  const page = await open(t, 1, [...explore, "--jobs", "1"]);
  assert.ok((await page.locator(".line.failure").count()) > 0);
  await shoot(page, "finding");
  assert.match(
    await page.locator(".next").textContent(),
    /shrunk to \d+ steps? .*sessim-found.*Commit.* run sessim-found/,
  );
  const copy = await page.locator(".next button").boundingBox();
  assert.equal(
    await page.evaluate(({ x, y }) => document.elementFromPoint(x + 5, y + 5).textContent, copy),
    "Copy",
  );
  await page.getByRole("link", { name: "Compare with a passing run" }).waitFor();
  await page.getByRole("link", { name: "Overview" }).click();
  await page.locator(".mark").first().waitFor();
  assert.match((await texts(page, "section:last-of-type .mark")).join("\n"), /^INV-\S+.*\d$/m);
  await shoot(page, "explore");

  const report = JSON.parse(await page.evaluate(() => document.getElementById("report").textContent));
  const merged = await open(t, 1, ["merge", save("result.json", report)]);
  assert.equal(await merged.locator(".cause").textContent(), report.results[0].message);
  assert.ok((await merged.locator(".explanation pre div").count()) > 0);
});

test("a command that is no pass says why, though no result failed", async (t) => {
  const skipped = await open(t, 3, ["run", "--world", "os", "--only", "OWN-20"]);
  await skipped.getByText("nothing was judged").waitFor();
  await skipped.getByText("exit status 3").first().waitFor();
  const unread = await open(t, 2, ["run", "absent.yaml"]);
  await unread.getByText("absent.yaml: cannot read it").waitFor();
});

test("a provider's text stays text", async (t) => {
  const markup = '</script><img src=x onerror="console.log(1)"><!--<script> ]]> ';
  const [text, shown] = [
    `${markup}\u001b[31m\u0000\u009b\u202e`,
    `${markup}\\u001b[31m\\u0000\\u009b\\u202e`,
  ];
  const steps = [
    { start: { program: "puppet", as: "p" } },
    { send: { from: "p", json: { method: text, [text]: text } } },
    { wait: "90s" },
    { expect: { process: "p", is: { alive: text } } },
  ];
  const scenario = JSON.stringify({ format: 1, id: text, summary: text, steps });
  writeFileSync(join(folder, "text.yaml"), scenario.replaceAll("\u009b", "\\u009b"));
  const page = await open(t, 1, ["run", "--junit", "junit.xml", "text.yaml"]);
  assert.equal(await page.locator("h1 small").textContent(), shown);
  assert.ok((await texts(page, ".line.message b")).includes(shown));
  assert.match((await texts(page, ".gap .text")).join(), /^90s/);
  await page.locator(".line.message").first().click();
  assert.equal(JSON.parse(await page.locator(".inspector pre").textContent()).method, text);
  assert.equal(await page.locator("img").count(), 0);

  const xml = readFileSync(join(folder, "junit.xml"), "utf8");
  const name = await page.evaluate((xml) => {
    const parsed = new DOMParser().parseFromString(xml, "text/xml");
    return (parsed.querySelector("parsererror") ?? parsed.querySelector("testcase")).getAttribute("name");
  }, xml);
  assert.ok(name?.startsWith(markup), name);
});

test("100,000 events scroll and search with one screen of lines on the page", async (t) => {
  const steps = [
    { start: { program: "puppet", as: "p" } },
    { send: { to: "p", json: { method: "needle" } } },
    { send: { to: "p", json: { method: "hay" }, times: 100_000 } },
    { expect: { process: "p", is: { alive: false } } },
  ];
  const page = await open(t, 1, ["run", "--watchdog", "5m", save("long.yaml", { id: "long", steps })]);
  await choose(page, "Everything");
  const shown = Number((await page.locator(".tally").textContent()).split(" ")[0].replaceAll(",", ""));
  assert.ok(shown > 100_000, String(shown));
  assert.equal(await page.locator(".line.failure").count(), 1);
  assert.ok((await page.locator(".line").count()) < 60);
  await page.getByLabel("Search").fill("frame needle");
  assert.equal(await page.locator(".match b").textContent(), "needle");
  await choose(page, "Go to failure");
  assert.equal(await page.locator(".line.failure").count(), 1);
});
