// The HTML report in headless Chromium. SESSIM names the binary, CHROMIUM the browser if it is not
// on PATH, and SCREENSHOTS a folder to save pictures in.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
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
  const before = command === "check" ? [args.shift()] : [];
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

const choose = (page, name) => page.getByRole("button", { name, exact: true }).click();
const texts = (page, selector) => page.locator(selector).allTextContents();
const RACE = ["run", "--only", "OWN-6", "--defect", "unbind-by-pty-id"];

test("a race opens at its violation, with lanes, holds and what led to it", async (t) => {
  const page = await open(t, 1, RACE);
  await shoot(page, "race");
  assert.deepEqual((await texts(page, ".lane b")).sort(), ["codex", "runtime", "scenario", "sh", "ui"]);
  assert.match((await texts(page, ".line.failure")).join("\n"), /INV-19: overlapping adoptions/);
  await choose(page, "Lead-up");
  await shoot(page, "race-lead-up");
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
  assert.notEqual(await page.locator(".inspector h3").textContent(), "adopt failed");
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

test("a crash sweep shows the point that failed, and its fault", async (t) => {
  // A slow disk delays the reply, but a crash loses it.
  const scenario = `format: 1
id: crash-sweep
sweep: { how: [{ name: slow, do: { delay: 1s } }, { name: crash, do: kill }] }
steps:
  - fault: { by: runtime, after: [file-sync, rename], nth: each, do: $how.do }
  - open-session: { as: open, session: s, provider: codex }
  - wait: 30s
  - heal
  - restart: runtime
  - expect: { result: open, ok: {} }
`;
  writeFileSync(join(folder, "sweep.yaml"), scenario);
  const page = await open(t, 1, ["run", "sweep.yaml"]);
  await shoot(page, "sweep");
  assert.match((await texts(page, "h1 .chip")).join(" "), /point=\d+/);
  assert.equal(await page.locator(".ticks .fail").count(), 1);
  assert.ok((await page.locator(".ticks .pass").count()) > 1);
  assert.equal((await texts(page, ".lane b")).filter((name) => name === "runtime").length, 2);
  await choose(page, "Lead-up");
  assert.match(await page.locator(".line.fault").first().textContent(), /runtime after/);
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
  await page.getByRole("link", { name: "Overview" }).click();
  await page.locator(".mark").first().waitFor();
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
