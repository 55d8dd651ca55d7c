// What the browser tests share. The checks of the screen work with Playwright and with Puppeteer.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { after, before, describe } from "node:test";
import { chromium, launchChromium, root } from "../support/index.mjs";

const PATIENCE_MS = 90_000;

/** The colour of the cached tokens in the first chart. */
export const CHART = { light: [143, 207, 174], dark: [47, 125, 88] };

/** `suite` gets `open(t, url, options)`. A test fails if its page throws or logs an error. */
export function inChromium(suite) {
	describe("in Chromium", { skip: chromium().skip }, () => {
		let browser;
		before(async () => {
			browser = await launchChromium();
		});
		after(() => browser?.close());
		suite((t, url, options) => open(browser, t, url, options));
	});
}

/** Serves the playground until the file's tests end, and gives its address. */
export async function servePlayground() {
	const script = join(root, "examples-ts/playground/serve.mjs");
	const server = spawn(process.execPath, [script, "0"], { stdio: ["ignore", "pipe", "ignore"] });
	after(() => server.kill());
	return String(await once(server.stdout, "data", { signal: AbortSignal.timeout(PATIENCE_MS) })).trim();
}

async function open(browser, t, url, options) {
	const page = await browser.newPage(options);
	page.setDefaultTimeout(PATIENCE_MS);
	const [errors, requests] = [[], []];
	page.on("pageerror", (error) => errors.push(error.message));
	page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
	page.on("request", (request) => requests.push(`${request.method()} ${request.url()}`));
	t.after(() => page.close().then(() => assert.deepEqual(errors, [])));
	await page.goto(url);
	return { page, requests };
}

/** Tries `check` until it no longer throws. */
export async function eventually(check) {
	const deadline = Date.now() + PATIENCE_MS;
	for (;;) {
		try {
			return await check();
		} catch (error) {
			if (Date.now() > deadline) throw error;
			await new Promise((resolve) => setTimeout(resolve, 100));
		}
	}
}

/** How many pixels of a screenshot have this colour. A page can be blank although all its text is in the DOM. */
export async function pixelsOf(page, colour) {
	const png = Buffer.from(await page.screenshot()).toString("base64");
	return page.evaluate(
		async ([png, colour]) => {
			const image = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (it) => it.charCodeAt(0))]));
			const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
			canvas.drawImage(image, 0, 0);
			const { data } = canvas.getImageData(0, 0, image.width, image.height);
			let count = 0;
			for (let at = 0; at < data.length; at += 4) {
				if (colour.every((value, channel) => Math.abs(data[at + channel] - value) < 3)) count++;
			}
			return count;
		},
		[png, colour],
	);
}

/** The chart's key has the same colour, but only a hundred pixels of it. */
export const chartIsPainted = (page, scheme = "light") =>
	eventually(async () => assert.ok((await pixelsOf(page, CHART[scheme])) > 1000, "no chart is on the screen"));

/** The element is laid out, within the window, and not under another. */
export const isOnScreen = (locator) =>
	eventually(async () => {
		const isSeen = await locator.evaluate((element) => {
			const { left, top, bottom, width, height } = element.getClientRects()[0];
			const hit = document.elementFromPoint(left + width / 2, top + height / 2);
			return height > 0 && top >= 0 && bottom <= innerHeight && element.contains(hit);
		});
		assert.ok(isSeen, `${locator} is not on the screen`);
	});

export const billOf = (session, preset) => `$${session.outcomes[preset].bill.toFixed(2)}`;
export const showsBill = (page, bill) => isOnScreen(page.locator(".tile b", { hasText: bill }).first());
