import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Job, launch, newPage } from "./harness.js";

const HOSTILE = "</script><img src=x onerror=alert(1)>$&.png";
const HOSTILE_SKIPPED = "<!--<b>empty.jpg";
const PIER = [2400, 800];
const job = new Job();
let browser, scaled;

// By id, the cracks are 0.4, 0.8, 0.25, 1.2 and 0.6 mm wide, and 30, 60, 150, 10 and 20 mm long.
before(async () => {
  job.addPhoto(HOSTILE, [400, 300], [{ left: 50, top: 150, length: 300, width: 4 }]);
  job.addPhoto("pier/1.png", PIER, [{ left: 300, top: 200, length: 600, width: 8 }, { left: 450, top: 600, length: 1500, width: 2 }]);
  job.addPhoto("span/1.png", [400, 300], [{ left: 40, top: 80, length: 100, width: 12 }, { left: 150, top: 220, length: 200, width: 6 }]);
  job.write(`photos/${HOSTILE_SKIPPED}`, "");
  scaled = job.inspect("scaled", "--gsd", "0.1mm");
  browser = await launch();
});

after(async () => {
  await browser?.close();
  job.remove();
});

/** A test on a fresh page, during which nothing may go wrong in the page. */
function onPage(name, steps, url = () => scaled.url) {
  test(name, async () => {
    const { page, problems } = await newPage(browser);
    await page.goto(url());
    await steps(page);
    assert.deepEqual(problems, []);
    await page.close();
  });
}

const listed = (page) => page.locator("#table tr[data-id]").evaluateAll((rows) => rows.map((row) => row.dataset.id).join(" "));
const detailOf = (page, id) => page.locator("#detail h3", { hasText: id }).waitFor();

/** Counts the dark and the coloured pixels down the middle of a canvas, once it shows concrete. */
async function middleColumn(page, selector) {
  for (let attempt = 0; attempt < 50; attempt++) {
    // A canvas that holds pictures from disk cannot be read, so this looks at the screen.
    const bytes = await page.evaluate(async (png) => {
      const picture = await createImageBitmap(await (await fetch(`data:image/png;base64,${png}`)).blob());
      const context = new OffscreenCanvas(1, picture.height).getContext("2d");
      context.drawImage(picture, -(picture.width >> 1), 0);
      return [...context.getImageData(0, 0, 1, picture.height).data];
    }, (await page.locator(selector).first().screenshot()).toString("base64"));
    const pixels = Array.from({ length: bytes.length / 4 }, (_, y) => bytes.slice(4 * y, 4 * y + 3));
    const count = (holds) => pixels.filter((pixel) => holds(Math.max(...pixel), Math.max(...pixel) - Math.min(...pixel))).length;
    if (count((level, colour) => Math.abs(level - 160) < 10 && colour < 4) > 20) {
      return { dark: count((level, colour) => level < 92 && colour < 4), coloured: count((_, colour) => colour > 100) };
    }
  }
  assert.fail(`${selector} shows no photo`);
}

onPage("the summary and the table show the stored figures", async (page) => {
  const widest = scaled.inspection.cracks.find((crack) => crack.id === "C004");
  const figures = await page.locator("#figures").innerText();
  assert.match(figures, /Cracks\s+5\s/);
  assert.match(figures, new RegExp(`Widest\\s+${widest.max_width_mm.toFixed(2)} ± 0\\.\\d\\d mm\\s+C004`));
  assert.match(figures, /Photos\s+3\s+1 skipped/);
  for (const crack of scaled.inspection.cracks) {
    const row = await page.locator(`tr[data-id=${crack.id}]`).innerText();
    for (const text of [`${crack.max_width_mm.toFixed(2)} ±`, `${crack.length_mm.toFixed(0)} mm`]) assert.ok(row.includes(text), row);
  }
  assert.match(await page.locator("#settings").innerText(), /0\.1 mm/);
  await page.locator("#gallery").scrollIntoViewIfNeeded();
  await page.waitForFunction(() => [...document.querySelectorAll("#gallery img")].filter((image) => image.naturalWidth).length === 3);
});

onPage("the table sorts and filters", async (page) => {
  assert.equal(await listed(page), "C004 C002 C005 C001 C003");
  const length = page.locator("th button", { hasText: "Length" });
  await length.click();
  assert.equal(await listed(page), "C003 C002 C001 C005 C004");
  await length.click();
  assert.equal(await listed(page), "C004 C005 C001 C002 C003");
  await page.fill("#search", "PIER/");
  assert.equal(await listed(page), "C002 C003");
  await page.fill("#least-width", "0.5");
  assert.equal(await listed(page), "C002");
  assert.equal(await page.innerText("#shown"), "1 of 5");
  await detailOf(page, "C002");
  await page.fill("#search", "abutment");
  await page.getByText("No crack matches").waitFor();
});

onPage("a picked crack shows plain and overlaid, and both zoom", async (page) => {
  const [plain, overlaid] = ["#detail canvas:first-child", "#detail canvas:last-child"];
  await page.click("tr[data-id=C002]");
  await detailOf(page, "C002");
  const whole = await middleColumn(page, plain);
  assert.ok(whole.dark > 0 && whole.coloured === 0 && (await middleColumn(page, overlaid)).coloured > 0);
  assert.match(await page.innerText("#detail .legend"), /0\.2 to 0\.3 mm/);
  await page.hover(overlaid);
  await page.mouse.wheel(0, -1000);
  assert.ok((await middleColumn(page, plain)).dark > 4 * whole.dark);
  await page.locator("#scroller").press("ArrowDown");
  await detailOf(page, "C005");
});

onPage("the plot follows the width, and a click on it looks closer", async (page) => {
  await page.click("tr[data-id=C002]");
  await detailOf(page, "C002");
  const [line, maximum, plot] = await Promise.all([".plot path", ".plot [stroke-dasharray]", ".plot"].map((part) => page.locator(part).boundingBox()));
  assert.ok(line.width > 0.85 * plot.width && Math.abs(line.y - maximum.y) < 0.1 * plot.height);
  const whole = await middleColumn(page, "#detail canvas");
  await page.click(".plot");
  assert.ok((await middleColumn(page, "#detail canvas")).dark > 3 * whole.dark);
});

onPage("a photo opens whole, and a click on a crack in it picks that crack", async (page) => {
  await page.locator("#gallery button", { hasText: "pier/1.png" }).click();
  assert.ok((await middleColumn(page, "#viewer canvas")).coloured > 0);
  await page.getByLabel("Overlay").uncheck();
  assert.equal((await middleColumn(page, "#viewer canvas")).coloured, 0);
  const { width, height } = await page.locator("#viewer canvas").boundingBox();
  const zoom = Math.min(width / PIER[0], height / PIER[1]);
  await page.click("#viewer canvas", { position: { x: width / 2, y: height / 2 + (601 - PIER[1] / 2) * zoom } });
  await detailOf(page, "C003");
  assert.ok(await page.isHidden("#viewer"));
});

onPage("hostile names stay text", async (page) => {
  await page.click("tr[data-id=C001]");
  await detailOf(page, HOSTILE);
  await page.getByText("Whole photo").click();
  await page.locator("#viewer h3", { hasText: HOSTILE }).waitFor();
  for (const [part, name] of [["#table", HOSTILE], ["#gallery", HOSTILE], ["#skipped", HOSTILE_SKIPPED], ["#notices", HOSTILE_SKIPPED]]) {
    assert.ok((await page.textContent(part)).includes(name), part);
  }
  assert.equal(await page.locator("img[src=x], b").count(), 0);
});

onPage(
  "without a scale the page gives pixels and says how to get millimetres",
  async (page) => {
    await detailOf(page, "C004");
    for (const part of ["#figures", "#table", "#detail"]) assert.doesNotMatch(await page.innerText(part), /\d mm/);
    assert.match(await page.innerText("#table"), /\d px/);
    assert.match(await page.innerText("#notices"), /--gsd/);
  },
  () => job.inspect("unscaled").url,
);

onPage(
  "a job without cracks says so",
  (page) => page.getByText("No crack was found").waitFor(),
  () => {
    job.addPhoto("sound.png", [200, 200], []);
    return job.inspect("sound", "--exclude", "{pier,span,<}").url;
  },
);
