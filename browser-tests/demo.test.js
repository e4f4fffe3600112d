import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, before, test } from "node:test";
import { Job, launch, newPage } from "./harness.js";

const job = new Job();
const GRADED = ["--project", "bridge.toml", "--standard", "aashto-rc"];
let browser, demo;

before(async () => {
  demo = job.demo();
  browser = await launch();
});

after(async () => {
  await browser?.close();
  job.remove();
});

test("the demo finds its cracks, and its table and 3D view follow each other", async () => {
  assert.doesNotMatch(demo.printed, /missed/);
  const { page, problems } = await newPage(browser);
  await page.goto(demo.url);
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
  await page.close();
});

/** What a reviewer does with the page. */
function handsOn(page) {
  const editCount = () => page.evaluate("DATA.review.edits.length");
  const hands = {
    /** Waits until the steps have led to one more edit. */
    async save(steps) {
      const count = await editCount();
      await steps();
      await page.waitForFunction(`DATA.review.edits.length > ${count} || document.querySelector("#status.failed:popover-open, .ask li.serious")`);
      assert.equal(await editCount(), count + 1, (await page.locator("#status, .ask li").allTextContents()).join(" "));
    },
    async choose(id) {
      await page.evaluate((id) => globalThis.report.pick(id), id);
      await page.waitForSelector(`#detail h3:has-text("${id}")`);
      await page.locator("#detail .pair").scrollIntoViewIfNeeded();
    },
    async fill(values, action = "Save") {
      for (const [name, value] of Object.entries(values)) {
        const field = page.locator(`.ask [name=${name}]`);
        await ((await field.evaluate((node) => node.tagName)) === "SELECT" ? field.selectOption(value) : field.fill(value));
      }
      await page.click(`.ask button:text('${action}')`);
    },
    /** Brings a pixel of the photo to the middle of the open view, and clicks it. */
    async clickPixel([x, y]) {
      const isWhole = await page.isVisible("#viewer");
      await page.evaluate(([isWhole, x, y]) => (isWhole ? globalThis.report.dialog.view : globalThis.report.detail.views[1]).move({ x, y, zoom: 2 }), [isWhole, x, y]);
      await page.locator(isWhole ? "#viewer canvas" : "#detail canvas:last-child").click();
    },
    async trace(points) {
      await page.keyboard.press("d");
      for (const point of points) await hands.clickPixel(point);
      await page.keyboard.press("Enter");
    },
    form: (id, key, values) => hands.save(() => hands.choose(id).then(() => page.keyboard.press(key)).then(() => hands.fill(values))),
    async openPhoto(name) {
      await page.locator("#gallery button", { hasText: name }).click();
      await page.waitForSelector(`#viewer h3:has-text("${name}")`);
    },
  };
  return hands;
}

const longestBranch = (sighting) => sighting.branches.map(({ points }) => points).sort((a, b) => b.length - a.length)[0];
const everyNth = (points, step) => points.filter((_, index) => index % step === 0 || index === points.length - 1);

test("every kind of edit outlives a rerun with more photos, and reaches the PDF and the tables", async (context) => {
  job.write("bridge.toml", "[bridge]\nname = 'Testbrücke'\n");
  const fewer = job.run("inspect", "demo/photos", "-o", "demo", "--exclude", "demo-4[2-4].jpg", ...GRADED);
  const { url, stopped } = await job.review(context, "demo");
  const { page, problems } = await newPage(browser, url);
  await page.goto(url);
  await page.fill("#who", "Tester");
  await page.keyboard.press("Enter");
  const hands = handsOn(page);
  const simplestFirst = fewer.cracks.toSorted((a, b) => a.branches.length - b.branches.length || b.length_mm - a.length_mm);
  const [parted, redrawn, replaced, overruled, sealed, ...others] = simplestFirst;
  const press = (key) => page.keyboard.press(key);

  // The keys step through the list, and accepting goes on to the next.
  const listed = await page.locator("#table tr[data-id]").evaluateAll((rows) => rows.map((row) => row.dataset.id));
  for (const key of ["j", "j", "k"]) await press(key);
  await page.waitForSelector(`#detail h3:has-text("${listed[1]}")`);
  await hands.save(() => press("a"));
  await page.waitForSelector(`#detail h3:has-text("${listed[2]}")`);

  const line = longestBranch(parted.sightings[0]);
  await hands.choose(parted.id);
  await hands.save(() => press("x").then(() => hands.clickPixel(line[Math.floor(line.length / 3)])));
  await hands.choose(parted.id);
  await hands.save(() => press("x").then(() => hands.clickPixel(line[Math.floor((line.length * 3) / 4)])));
  const [splitOff, rejoined] = await page.evaluate("DATA.review.edits.slice(-2).map((edit) => edit.cracks[1])");
  await hands.choose(parted.id);
  await hands.save(() => press("m").then(() => page.click(":text('Give its id')")).then(() => hands.fill({ id: rejoined })));

  await hands.choose(redrawn.id);
  const redrawnLine = longestBranch(redrawn.sightings[0]);
  await hands.save(() => hands.trace(everyNth(redrawnLine.slice(0, redrawnLine.length >> 1), 8)));
  await hands.form(replaced.id, "r", { why: "form line" });
  await hands.openPhoto(replaced.sightings[0].photo);
  await hands.save(() => hands.trace(everyNth(longestBranch(replaced.sightings[0]), 8)));
  const drawn = await page.evaluate("DATA.review.edits.at(-1).cracks[0]");
  await hands.save(() => press("n").then(() => hands.fill({ text: "=Rust stain <b>" })));
  await press("Escape");

  // Two tie points on the bridge serve as the ends of a check distance.
  const westFirst = job.tiePoints("demo").filter(({ position }) => position[2] > 0).sort((a, b) => a.position[0] - b.position[0]);
  const ends = { A: westFirst[westFirst.length >> 2], B: westFirst[(3 * westFirst.length) >> 2] };
  for (const [name, { sights }] of Object.entries(ends)) {
    for (const { photo, pixel } of [sights[0], sights[4]]) {
      await hands.openPhoto(photo);
      await hands.save(() => press("p").then(() => hands.clickPixel(pixel)).then(() => hands.fill({ name })));
      await press("Escape");
    }
  }
  const distance = Math.hypot(...ends.A.position.map((value, axis) => value - ends.B.position[axis]));
  await hands.save(() => page.click(":text('Add a scale bar')").then(() => hands.fill({ length: `${distance.toFixed(4)} m`, use: "only as a check" })));

  await hands.choose(sealed.id);
  await page.waitForFunction(() => document.querySelector(".stage")?.view?.ready);
  await page.click(":text('Add an element')");
  await page.locator(".stage").scrollIntoViewIfNeeded();
  const stage = await page.locator(".stage").boundingBox();
  for (const [x, y] of [[-70, -70], [70, -70], [70, 70], [-70, 70]]) await page.mouse.click(stage.x + stage.width / 2 + x, stage.y + stage.height / 2 + y);
  await hands.save(() => press("Enter").then(() => hands.fill({ name: "Träger 1", kind: "girder", material: "reinforced" })));

  await hands.choose(sealed.id);
  await hands.save(() => press("s"));
  await hands.form(overruled.id, "w", { width: "0,77", why: "gauge" });
  await hands.form(overruled.id, "g", { grade: "CS4", why: "near a bearing" });
  await hands.form(overruled.id, "e", { element: "Träger 1" });
  await hands.form(overruled.id, "n", { text: "Damp after rain" });
  for (const crack of others.slice(0, 3)) {
    await hands.choose(crack.id);
    await hands.save(() => press("u").then(() => hands.clickPixel(crack.sightings[0].widest_at_px)).then(() => hands.fill({ width: (crack.max_width_mm / 1.1).toFixed(2) })));
  }
  await hands.save(() => page.click(`:text("Remove the camera's bias")`));
  await hands.form(others[0].id, "r", { why: "by mistake" });
  await hands.save(() => press("Control+z"));
  await page.click("header :text('Finish')");
  await stopped;
  assert.deepEqual(problems, []);

  const more = job.run("inspect", "demo/photos", "-o", "demo", ...GRADED);
  assert.equal(more.photos.length, fewer.photos.length + 3);
  assert.deepEqual(more.review.edits.filter(({ status }) => status !== "applied").map(({ action, status, problem }) => [action, status, problem]), [["reject", "undone", null]]);
  const crack = (id) => more.cracks.find((each) => each.id === id);
  const near = (found, expected, share) => assert.ok(Math.abs(found / expected - 1) < share, `${found}, not ${expected}`);
  near(crack(parted.id).length_mm + crack(splitOff).length_mm, parted.length_mm, 0.05);
  near(crack(drawn).review.measured_width_mm, replaced.max_width_mm, 0.2);
  near(crack(drawn).max_width_mm, crack(drawn).review.measured_width_mm * more.review.gauge.corrections[0].factor, 0.001);
  assert.ok(crack(redrawn.id).length_mm < 0.7 * redrawn.length_mm && !crack(replaced.id) && !crack(rejoined));
  assert.ok(Math.abs(more.models[0].scale_bars[0].error_m) < 0.01);
  assert.equal(crack(sealed.id).place.element, "Träger 1");

  const rows = job.text("demo/cracks.csv").split("\n");
  const expected = [[drawn, "drawn"], [sealed.id, "sealed"], [splitOff, "accepted"], [overruled.id, ",0.77,,", "CS4", "Träger 1", "Damp after rain"]];
  for (const [id, ...texts] of expected) texts.forEach((text) => assert.ok(rows.find((row) => row.startsWith(id)).includes(text), `${id}: ${text}`));
  const squeezed = (text) => text.replace(/\s/g, "");
  const pdfText = () => squeezed(execFileSync("pdftotext", ["-raw", job.path("demo/report.pdf"), "-"], { encoding: "utf8" }));
  const [pdf, sheets] = [pdfText(), squeezed(execFileSync("unzip", ["-p", job.path("demo/cracks.xlsx"), "xl/sharedStrings.xml"], { encoding: "utf8" }))];
  for (const { what } of more.review.edits) {
    assert.ok(pdf.includes(squeezed(what)), `${what} is not in the PDF`);
    assert.ok(sheets.includes(squeezed(what).replace("<b>", "&lt;b&gt;")), `${what} is not in the spreadsheet`);
  }
  assert.ok(pdf.includes("DRAFT") && pdf.includes("Testbrücke"));

  const signing = await job.review(context, "demo");
  const second = await newPage(browser, signing.url);
  await second.page.goto(signing.url);
  const signer = handsOn(second.page);
  await signer.save(() => second.page.click(":text('Sign as the inspector')").then(() => signer.fill({ who: "Tester" }, "Sign")));
  assert.equal(await second.page.textContent("#state"), "Signed off");
  await second.page.click("header :text('Finish')");
  await signing.stopped;
  assert.ok(!pdfText().includes("DRAFT"));
  const kinds = new Set(JSON.parse(job.text("demo/inspection.json")).review.edits.map(({ action }) => action));
  assert.equal([...kinds].sort().join(" "), "accept assign draw element gauge grade mark merge note redraw reject remove-bias scale-bar seal sign split undo width");
});
