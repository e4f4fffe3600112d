// Prints the seconds until a report shows its table, and until it has drawn its model: load-time.js OUT/index.html

import { pathToFileURL } from "node:url";
import { launch, newPage } from "./harness.js";

const browser = await launch();
const { page, problems } = await newPage(browser);
const start = performance.now();
const seconds = () => ((performance.now() - start) / 1000).toFixed(2);
await page.goto(pathToFileURL(process.argv[2]).href, { waitUntil: "commit" });
await page.waitForSelector("tr[data-id]");
const table = seconds();
await page.waitForFunction(() => document.querySelector(".stage")?.view?.ready, null, { timeout: 0 });
console.log(table, seconds());
await browser.close();
if (problems.length) throw new Error(problems.join("\n"));
