// The report and the playground in a second engine. The Chromium tests go into more detail.

import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { replay, reportHtml } from "secateur/replay";
import { firefox, launchFirefox, root } from "../support/index.mjs";
import { billOf, chartIsPainted, eventually, isOnScreen, servePlayground } from "./browsers.mjs";
import * as made from "./fixtures.mjs";

const DARK = { "layout.css.prefers-color-scheme.content-override": 0 };

const playground = await servePlayground();
const file = made.piSession("Tidy up.", made.missedQuoteMessages());

/** Looks for the element anew each time, since the page or its frame may be replaced. */
const found = (findIn, selector) => ({
	evaluate: async (check) => (await findIn()).$eval(selector, check),
	toString: () => selector,
});

describe("in Firefox", { skip: firefox().skip }, () => {
	let browser;
	before(async () => {
		browser = await launchFirefox(DARK);
	});
	after(() => browser?.close());

	async function open(t, url, width) {
		const page = await browser.newPage();
		const errors = [];
		page.on("pageerror", (error) => errors.push(error.message));
		t.after(() => page.close().then(() => assert.deepEqual(errors, [])));
		await page.setViewport({ width, height: 900 });
		await page.goto(url, { timeout: 0 });
		return page;
	}

	for (const width of [1280, 375]) {
		test(`the report is visible ${width} px wide, and a reload and Back keep the reader's place`, async (t) => {
			const page = await open(t, pathToFileURL(made.save("report.html", reportHtml([await replay(file)]))).href, width);
			const shows = (selector) => isOnScreen(found(() => page, selector));
			await chartIsPainted(page, "dark");
			assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
			await page.click(".mark.miss");
			await shows(".missed .replaced mark");
			await page.reload({ timeout: 0 });
			await shows(".missed .replaced mark");
			await page.click(".missed .replaced p .link");
			await shows(".chapter.new .badge");
			await page.evaluate(() => history.back());
			await shows(".missed .replaced mark");
		});
	}

	test("the playground shows a good file after an image, and prices it anew after it has grown", async (t) => {
		const page = await open(t, playground, 1280);
		const report = async () => (await page.$("iframe")).contentFrame();
		const choose = async (path) => {
			await (await page.$("#file")).uploadFile(path);
			// Puppeteer throws, where nothing can catch it, if a frame is replaced while it looks inside.
			await page.waitForSelector("#working[hidden]", { timeout: 0 });
		};
		const showsBill = (bill) =>
			eventually(async () => assert.equal(await found(report, ".tile b").evaluate((it) => it.textContent), bill));

		await choose(made.save("first.jsonl", made.piSession("First.")));
		await isOnScreen(found(report, "h1"));
		await choose(join(root, "docs/report.png"));
		await isOnScreen(found(() => page, "#problem"));
		const path = made.save("live.jsonl", file);
		await choose(path);
		await showsBill(billOf(await replay(file), "balanced"));
		await chartIsPainted(page, "dark");

		appendFileSync(path, '{"type":"label"}\n');
		await page.type("#model", "claude-opus-4-5\n");
		await showsBill(billOf(await replay(file, { model: "claude-opus-4-5" }), "balanced"));
		await chartIsPainted(page, "dark");
	});
});
