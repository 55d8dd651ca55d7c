import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { replay, reportHtml, sampleSession } from "secateur/replay";
import { chromium, exec, launchChromium, root } from "../support/index.mjs";
import * as made from "./fixtures.mjs";

const billOf = (session, preset) => `$${session.outcomes[preset].bill.toFixed(2)}`;
const shows = (page, text) => page.locator(".tile b", { hasText: text }).first().waitFor();

describe("in Chromium", { skip: chromium().skip }, () => {
	let browser;
	let sample;
	before(async () => {
		browser = await launchChromium();
		sample = await replay(sampleSession(), { name: "sample" });
	});
	after(() => browser?.close());

	/** The test fails if the page throws or logs an error. */
	async function open(t, url, options) {
		const page = await browser.newPage(options);
		const [errors, requests] = [[], []];
		page.on("pageerror", (error) => errors.push(error.message));
		page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
		page.on("request", (request) => requests.push(`${request.method()} ${request.url()}`));
		t.after(() => page.close().then(() => assert.deepEqual(errors, [])));
		await page.goto(url);
		return { page, requests };
	}

	const openReport = (t, sessions, options) =>
		open(t, pathToFileURL(made.save("report.html", reportHtml(sessions))).href, options);

	for (const [colorScheme, width, cached] of [
		["light", 1280, "143,207,174"],
		["dark", 375, "47,125,88"],
	]) {
		test(`the report draws itself from one file, ${colorScheme} and ${width} px wide`, async (t) => {
			const { page, requests } = await openReport(t, [sample], { colorScheme, viewport: { width, height: 800 } });
			await shows(page, billOf(sample, "balanced"));
			await page.waitForFunction((colour) => {
				const canvas = document.querySelector("canvas");
				const strip = () => canvas.getContext("2d").getImageData(canvas.width * 0.6, 225, 12, 1).data;
				return canvas.width > 0 && strip().join().includes(colour);
			}, cached);
			assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
			assert.equal(requests.length, 1);
		});
	}

	test("the preset switch, the batch buttons and a click on a chart move the report", async (t) => {
		const { page } = await openReport(t, [sample]);
		await page.getByLabel("lean").check();
		await shows(page, billOf(sample, "lean"));
		const slider = page.getByRole("slider");
		await page.getByRole("button", { name: "batch ›" }).click();
		assert.equal(Number(await slider.inputValue()), sample.detail.runs.lean.batches[1] + 1);
		await page.locator(".u-over").first().click();
		assert.ok(Math.abs((await slider.inputValue()) - sample.requests / 2) < 3);
		assert.match(await page.locator(".pruned pre").first().textContent(), /^<session-digest/);
		assert.ok((await page.locator(".without details").count()) > 0);
		await slider.fill("1");
		assert.deepEqual(await page.locator(".sides summary b").allTextContents(), ["user"]);
	});

	test("several sessions open on their total, and their text stays text", async (t) => {
		const markup = '</script><!--<img src=x onerror="window.ran=1">';
		const messages = made.piMessages();
		messages[0].content = [made.text(markup)];
		messages[1].content[0].name = markup;
		const odd = await replay(made.jsonLines(made.piRecords(messages)), { name: markup, model: markup });
		const { page } = await openReport(t, [sample, odd]);
		await shows(page, `$${(sample.outcomes.balanced.bill + odd.outcomes.balanced.bill).toFixed(2)}`);
		await page.getByRole("button", { name: markup }).click();
		assert.equal(await page.locator("h1").textContent(), markup);
		assert.equal(await page.locator("pre").first().textContent(), markup);
		assert.deepEqual(await page.evaluate(() => [window.ran, document.images.length]), [undefined, 0]);
	});

	test("the playground replays a dropped file in a worker, and follows the preset and the model", async (t) => {
		const server = spawn(process.execPath, [join(root, "examples-ts/playground/serve.mjs"), "0"], {
			stdio: ["ignore", "pipe", "ignore"],
		});
		t.after(() => server.kill());
		const url = String(await once(server.stdout, "data", { signal: AbortSignal.timeout(60_000) })).trim();
		const { page, requests } = await open(t, url);
		const report = page.frameLocator("#report");

		await page.locator("#file").setInputFiles({ name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("hi") });
		await page.getByText("notes.txt: not valid JSON").waitFor();
		await page.getByRole("button", { name: "sample" }).click();
		await shows(report, billOf(sample, "balanced"));

		const file = [...sampleSession(4)].join("");
		const dataTransfer = await page.evaluateHandle(
			(bytes) => {
				const transfer = new DataTransfer();
				transfer.items.add(new File([new Uint8Array(bytes)], "mine.jsonl.gz"));
				return transfer;
			},
			Array.from(gzipSync(file)),
		);
		await report.locator("h1").dispatchEvent("dragenter");
		await page.locator("body.dragging").waitFor();
		await page.dispatchEvent("body", "drop", { dataTransfer });
		await shows(report, billOf(await replay(file), "balanced"));
		await page.getByLabel("Preset").selectOption("lean");
		await shows(report, billOf(await replay(file), "lean"));
		await page.getByLabel("Model").fill("claude-opus-4-5");
		await page.keyboard.press("Enter");
		await shows(report, billOf(await replay(file, { model: "claude-opus-4-5" }), "lean"));

		assert.ok(page.workers().length > 0);
		assert.doesNotMatch(await (await fetch(`${url}main.js`)).text(), /WebAssembly/);
		assert.deepEqual(
			requests.filter((request) => !request.startsWith(`GET ${url}`)),
			[],
		);
	});
});

test("the playground type-checks against the built package", async () => {
	await exec(process.execPath, [
		join(root, "node_modules/typescript/bin/tsc"),
		"-p",
		join(root, "examples-ts/playground"),
	]);
});
