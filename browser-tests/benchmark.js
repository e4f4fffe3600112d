// Times the report of 600 photos and 5,000 cracks, each step up to the next frame.

import { statSync } from "node:fs";
import { Job, launch, newPage } from "./harness.js";

const [PHOTOS, CRACKS] = [600, 5000];
const job = new Job();
for (let photo = 0; photo < PHOTOS; photo++) {
  const count = Math.ceil((CRACKS - photo) / PHOTOS);
  const crack = (_, i) => ({ left: 10 + (photo % 31), top: 15 + 34 * i, length: 60 + ((7 * photo + 53 * i) % 200), width: 1 + ((photo + i) % 6) });
  job.addPhoto(`span ${Math.floor(photo / 100)}/${photo}.png`, [320, 320], Array.from({ length: count }, crack));
}
const { url, inspection } = job.inspect("out", "--gsd", "0.2mm");
const browser = await launch();
const { page, problems } = await newPage(browser);
const devtools = await page.context().newCDPSession(page);
await devtools.send("Performance.enable", { timeDomain: "threadTicks" });

async function busySeconds() {
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  return (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value;
}

const click = (selector) => page.evaluate((selector) => document.querySelector(selector).click(), selector);
const steps = {
  Open: () => page.goto(url),
  Sort: () => click("th:nth-child(4) button"),
  Scroll: () => page.evaluate(() => document.getElementById("scroller").scrollTo(0, 80000)),
  "Pick a crack": () => click("tr[data-id]:nth-child(15)"),
  Filter: () => page.evaluate(() => Object.assign(document.getElementById("search"), { value: "span 3" }).dispatchEvent(new Event("input"))),
  "Open a photo": () => click("#gallery button:last-child"),
};
const megabytes = (statSync(new URL(url)).size / 1e6).toFixed(1);
console.log(`${inspection.photos.length} photos, ${inspection.cracks.length} cracks, index.html of ${megabytes} MB\n`);
console.log("| Step | Wall, ms | The page's CPU, ms |\n|---|---|---|");
let busyBefore = 0;
for (const [name, step] of Object.entries(steps)) {
  const start = performance.now();
  await step();
  const busy = await busySeconds();
  console.log(`| ${name} | ${(performance.now() - start).toFixed(0)} | ${(1000 * (busy - busyBefore)).toFixed(0)} |`);
  await page.waitForTimeout(500);
  busyBefore = await busySeconds();
}
await browser.close();
job.remove();
if (problems.length) throw new Error(problems.join("\n"));
