import assert from "node:assert/strict";
import { test } from "node:test";
import { Job, launch, newPage } from "./harness.js";

test("the demo finds its cracks, and its table and 3D view follow each other", async (context) => {
  const [job, browser] = [new Job(), await launch()];
  context.after(() => browser.close().then(() => job.remove()));
  const { url, printed } = job.demo();
  assert.doesNotMatch(printed, /missed/);

  const { page, problems } = await newPage(browser);
  await page.goto(url);
  await page.waitForFunction(() => document.querySelector(".stage")?.view?.ready);
  const row = (id) => page.locator(`#table tr[data-id="${id}"]`);
  const [first, second] = await page.locator("#table tr[data-id]").evaluateAll((rows) => rows.map((row) => row.dataset.id));

  // Choosing a row turns the view to that crack, and then a click on it there chooses the row again.
  await row(second).click();
  await page.fill("#search", "no such crack");
  await page.locator(".stage").scrollIntoViewIfNeeded();
  const place = await page.evaluate((id) => document.querySelector(".stage").view.screenPosition(id), second);
  await page.mouse.click(...place);
  await page.waitForSelector(`#detail h3:has-text("${second}")`);
  assert.equal(await row(second).getAttribute("aria-selected"), "true");
  assert.equal(await row(first).getAttribute("aria-selected"), "false");
  assert.ok((await page.locator("#detail select option").count()) > 2, "the crack is in several photos");

  await page.getByLabel("Coverage").check();
  await page.waitForSelector('.stage :text("not inspected")');
  assert.deepEqual(problems, []);
});
