import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";
import { launch, newPage } from "./harness.js";

const asset = (name) => fileURLToPath(new URL(`../crates/report/assets/${name}`, import.meta.url));
let browser;
before(async () => (browser = await launch()));
after(() => browser?.close());

/** A green wall, 2 m square and facing south. A red crack is on its front, and a blue one well behind it. */
async function showWall() {
  const packed = (Kind, values) => btoa(String.fromCharCode(...new Uint8Array(new Kind(values).buffer)));
  const canvas = Object.assign(document.createElement("canvas"), { width: 16, height: 16 });
  Object.assign(canvas.getContext("2d"), { fillStyle: "rgb(0, 200, 0)" }).fillRect(0, 0, 16, 16);
  const segments = (ends, colours, runs) => ({ ends: packed(Float32Array, ends), colours: packed(Uint8Array, colours), runs });
  const wall = {
    positions: packed(Float32Array, [-1, 0, -1, 1, 0, -1, 1, 0, 1, -1, 0, 1]),
    texels: packed(Uint16Array, Array(8).fill(30000)),
    triangles: packed(Uint32Array, [0, 1, 2, 0, 2, 3]),
    coverage: packed(Uint8Array, [255, 0, 255, 255, 0, 255]),
    page: canvas.toDataURL("image/jpeg").split(",")[1],
  };
  const ends = [0.3, 0, 0.3, 0.301, 0, 0.3, -0.4, 0.5, -0.4, -0.2, 0.5, -0.4];
  const data = {
    parts: [wall],
    cracks: segments(ends, [255, 0, 0, 255, 0, 0, 0, 0, 255, 0, 0, 255], [["front", 0, 1], ["back", 1, 2]]),
    cameras: segments([], [], []),
    eyes: [[0, -2, 0], [0, 5, 0]],
    legends: [{ layer: "coverage", title: "<b>Seen", entries: [[[255, 0, 255], "twice"]] }],
    home: { centre: [0, 0, 0], radius: 1.2, direction: [0, 1, 0] },
    lift: 0.004,
  };
  const element = document.body.appendChild(Object.assign(document.createElement("div"), { style: "width: 500px; height: 400px" }));
  globalThis.picked = [];
  globalThis.view = new (globalThis.eval("ModelView"))(element, data, { onPick: (id) => globalThis.picked.push(id) });
  return globalThis.view.ready;
}

function onWall(name, steps) {
  test(name, async () => {
    const { page, problems } = await newPage(browser);
    await page.addStyleTag({ path: asset("model-view.css") });
    for (const name of ["model-draw.js", "model-view.js"]) await page.addScriptTag({ path: asset(name) });
    assert.equal(await page.evaluate(showWall), true);
    const placeOf = (id) => page.evaluate((id) => globalThis.view.screenPosition(id), id);
    const colourAt = async ([x, y]) => {
      const png = await page.screenshot({ clip: { x: Math.floor(x), y: Math.floor(y), width: 1, height: 1 } });
      const channels = await page.evaluate(async (bytes) => {
        const context = new OffscreenCanvas(1, 1).getContext("2d");
        context.drawImage(await createImageBitmap(new Blob([new Uint8Array(bytes)])), 0, 0);
        return [...context.getImageData(0, 0, 1, 1).data.slice(0, 3)];
      }, [...png]);
      return [..."rgb"].filter((_, index) => channels[index] > 128).join("");
    };
    await steps({ page, placeOf, colourAt });
    assert.deepEqual(problems, []);
  });
}

onWall("a crack of a millimetre shows in its colour, and a click picks it", async ({ page, placeOf, colourAt }) => {
  const [x, y] = await placeOf("front");
  assert.equal(await colourAt([x, y]), "r");
  assert.equal(await colourAt([x + 20, y]), "g");
  await page.mouse.click(x + 4, y - 3);
  await page.mouse.click(x - 60, y);
  assert.deepEqual(await page.evaluate("picked"), ["front", null]);
});

onWall("selecting a hidden crack goes round to it", async ({ page, placeOf, colourAt }) => {
  assert.equal(await placeOf("back"), null);
  assert.deepEqual(await page.evaluate("[view.select('elsewhere'), view.select('back')]"), [false, true]);
  const [x, y] = await placeOf("back");
  assert.equal(await colourAt([x - 20, y]), "b");
});

onWall("the coverage layer tints the surface and explains itself as text", async ({ page, colourAt }) => {
  await page.getByLabel("Coverage").check();
  assert.equal(await colourAt([250, 250]), "rb");
  assert.equal(await page.locator(".legend").textContent(), "<b>Seentwice");
});

onWall("zooming holds the place under the pointer, panning drags it, and turning picks nothing", async ({ page, placeOf }) => {
  const [x, y] = (await placeOf("front")).map(Math.round);
  const assertNear = async (expected) => {
    const [foundX, foundY] = await placeOf("front");
    assert.ok(Math.hypot(foundX - expected[0], foundY - expected[1]) < 3, `${foundX}, ${foundY} is not ${expected}`);
  };
  const drag = async (button, from, to) => {
    await page.mouse.move(...from);
    await page.mouse.down({ button });
    await page.mouse.move(...to, { steps: 2 });
    await page.mouse.up({ button });
  };
  await page.mouse.move(x - 20, y);
  await page.mouse.wheel(0, -Math.log(2) / 0.0015);
  await page.waitForFunction((x) => globalThis.view.screenPosition("front")[0] > x + 5, x);
  await assertNear([x + 20, y]);
  await drag("right", [x, y], [x - 50, y + 30]);
  await assertNear([x - 30, y + 30]);
  await drag("left", [x - 130, y + 30], [x + 44, y + 30]);
  assert.ok((await placeOf("front"))[0] < x - 60);
  assert.deepEqual(await page.evaluate("picked"), []);
});
