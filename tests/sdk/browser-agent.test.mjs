import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { installWithSecateur } from "../../examples-ts/install.mjs";
import { withoutMarks } from "../pi/support/anthropic.mjs";
import { eventually, isOnScreen } from "../replay/browsers.mjs";
import { chromium, exec, launchChromium, node22, root } from "../support/index.mjs";

const cwd = join(root, "examples-ts/browser-agent");
installWithSecateur(cwd);

test("the browser agent type-checks strictly", () =>
	exec(node22(), [join(root, "node_modules/typescript/bin/tsc"), "--project", cwd]));

describe("the browser agent in Chromium", { skip: chromium().skip }, () => {
	let server, browser, url;
	before(async () => {
		const args = ["--experimental-strip-types", "--no-warnings", "serve.ts", "0"];
		server = spawn(node22(), args, { cwd, stdio: ["ignore", "pipe", "inherit"] });
		url = String((await once(server.stdout, "data"))[0]).trim();
		browser = await launchChromium();
	});
	after(() => {
		server?.kill();
		return browser?.close();
	});

	/** The test fails if the page throws. `ask` gives the reply that the chat shows. */
	async function open(t, viewport) {
		const page = await browser.newPage({ viewport });
		page.setDefaultTimeout(300_000);
		const [errors, bodies] = [[], []];
		page.on("pageerror", (error) => errors.push(error.message));
		page.on("request", (request) => request.method() === "POST" && bodies.push(request.postDataJSON()));
		t.after(() => page.close().then(() => assert.deepEqual(errors, [])));
		await page.goto(url);
		async function ask(text) {
			await page.getByLabel("Message").fill(text);
			await page.keyboard.press("Enter");
			await page.locator("input:enabled").waitFor();
			return page.locator("#chat p").last().textContent();
		}
		return { page, bodies, ask };
	}

	test("it folds old logs, shows what it sends, and recalls a log exactly", async (t) => {
		const { page, bodies, ask } = await open(t, { width: 1280, height: 800 });
		assert.match(await ask("Read logs 1 to 40"), /I have read 40 of the logs/);
		const resultsIn = ({ messages }) => messages.flatMap(({ content }) => content).filter((it) => it.tool_use_id);
		const third = resultsIn(bodies[3]).at(-1).content;
		assert.ok(!resultsIn(bodies.at(-1)).some(({ content }) => content === third), "the third log has gone");

		assert.match(await ask("How long did deployment 3 take?"), /deployment 3 went live after 122 seconds/);
		assert.equal(await page.locator("code.recall").count(), 1);
		assert.deepEqual(resultsIn(bodies.at(-1)).at(-1).content, third);
		await isOnScreen(page.locator("#sent .recalled summary"));

		const prompts = bodies.map(({ messages }) => withoutMarks(messages).slice(0, -1));
		const rewrites = prompts.filter((prompt, at) => at > 0 && !prompt.startsWith(prompts[at - 1]));
		assert.ok(rewrites.length > 0 && rewrites.length <= bodies.length / 5, `${rewrites.length} rewrites`);
		assert.equal(await page.locator("#chart div").count(), bodies.length);
		assert.equal(await page.locator("#chart .batch").count(), rewrites.length);

		const figure = async (id) => Number((await page.locator(id).textContent()).replaceAll(",", ""));
		assert.ok((await figure("#tokens-after")) <= 40_000 && (await figure("#tokens-before")) > 80_000);
		const digest = await page.locator("#sent .digest pre").first().textContent();
		assert.equal(digest, bodies.at(-1).messages[0].content[0].text, "the view shows the text on the wire");
	});

	test("while it works a row takes a click that spans a request, and Stop ends the work", async (t) => {
		const { page, bodies, ask } = await open(t, { width: 1280, height: 800 });
		const held = [];
		await page.route("**/v1/messages*", (route) => held.push(route));
		await page.getByRole("button", { name: "Read logs 1 to 30" }).click();
		const row = page.locator("#sent .you");
		await row.locator("summary").hover();
		await page.mouse.down();
		await eventually(() => held[0].continue());
		await page.locator("#sent .result").waitFor();
		await page.mouse.up();
		assert.ok(await row.evaluate((it) => it.open));

		await eventually(() => assert.equal(held.length, 2));
		await page.getByRole("button", { name: "Stop" }).click();
		await isOnScreen(page.getByText("Stopped."));
		await page.locator("input:focus").waitFor();
		assert.equal(bodies.length, 2);
		await page.unroute("**/v1/messages*");
		assert.match(await ask("Read logs 5 to 6"), /I have read 2 of the logs/);
	});

	/** Starts to read 30 logs, and keeps the sixth request waiting. `finish` lets the run go on, through its folds. */
	async function pausedRun(t) {
		const { page, bodies, ask } = await open(t, { width: 1280, height: 620 });
		let resume;
		const resumed = new Promise((resolve) => {
			resume = resolve;
		});
		await page.route("**/v1/messages*", async (route) => {
			if (bodies.length >= 6) await resumed;
			await route.continue();
		});
		await page.getByRole("button", { name: "Read logs 1 to 30" }).click();
		await page.locator("#requests", { hasText: /^6$/ }).waitFor();
		async function finish() {
			resume();
			await page.locator("input:enabled").waitFor();
			assert.ok((await page.locator("#chart .batch").count()) > 0);
		}
		async function showsNewest() {
			await page.locator("#shown", { hasText: `Request ${bodies.length}` }).waitFor();
			const digest = await page.locator("#sent .digest pre").first().textContent();
			assert.equal(digest, bodies.at(-1).messages[0].content[0].text);
			await isOnScreen(page.locator("#sent summary").last());
			assert.ok(await page.locator("#catch-up").isHidden());
		}
		return {
			page,
			ask,
			finish,
			showsNewest,
			summary: await page.locator("#sent .result summary").nth(3).elementHandle(),
		};
	}

	const away = (page) => page.mouse.move(0, 0);
	const openAndLeave = ({ page, summary }) => summary.click().then(() => away(page));
	const scrollTo = (page, top) => page.locator("#sent").evaluate((list, top) => list.scrollTo(0, top), top);
	for (const [name, take, letGo] of [
		["the pointer is on it", ({ summary }) => summary.hover(), ({ page }) => away(page)],
		["the keyboard is in it", ({ summary }) => summary.press("Shift+Tab"), ({ page }) => page.locator("input").focus()],
		["it is scrolled back", ({ page }) => scrollTo(page, 0), ({ page }) => scrollTo(page, 1e6)],
		["a row is open, until that is closed", openAndLeave, openAndLeave],
		["a row is open, until the button is pressed", openAndLeave, ({ page }) => page.locator("#catch-up").click()],
		["a row is open, until the next ask", openAndLeave, ({ ask }) => ask("Read log 31")],
	]) {
		test(`no fold moves a row of the list while ${name}`, async (t) => {
			const run = await pausedRun(t);
			await take(run);
			const before = await run.summary.boundingBox();
			await run.finish();
			assert.deepEqual(await run.summary.boundingBox(), before);
			await isOnScreen(run.page.getByRole("button", { name: "Go to the newest" }));
			await letGo(run);
			await run.showsNewest();
		});
	}

	test("a click that spans a fold opens its row", async (t) => {
		const { page, summary, finish } = await pausedRun(t);
		await summary.hover();
		await page.mouse.down();
		await finish();
		await page.mouse.up();
		assert.ok(await summary.evaluate((it) => it.isConnected && it.parentElement.open));
	});

	test("a recall is on the screen with its answer, in a window of any size", async (t) => {
		const { page, ask } = await open(t, { width: 375, height: 667 });
		await ask("Read logs 1 to 30");
		for (const [log, width, height] of [
			[3, 375, 667],
			[4, 320, 568],
			[5, 667, 375],
			[6, 768, 1024],
			[7, 1280, 600],
		]) {
			await page.setViewportSize({ width, height });
			assert.match(await ask(`How long did deployment ${log} take?`), /went live/);
			const row = page.locator("#sent details").last();
			assert.equal(await row.getAttribute("class"), "recalled");
			for (const part of [row.locator("summary"), row.locator("pre"), page.locator("#chat p").last()]) {
				await isOnScreen(part);
			}
			await isOnScreen(page.getByLabel("Message"));
		}
	});

	test("on a phone nothing overflows, markup stays text, and a refused request is shown", async (t) => {
		const { page, ask } = await open(t, { width: 320, height: 700 });
		assert.match(await ask(`<img src="x"> ${"wide".repeat(40)}`), /^Try "Read logs/);
		assert.equal(await page.locator("img").count(), 0);
		assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);

		await page.route("**/v1/messages*", (route) => route.fulfill({ status: 400, body: "no credit" }), { times: 1 });
		assert.match(await ask("Read log 1"), /no credit/);
		assert.match(await ask("Read log 1"), /I have read 1 of the logs/);
	});
});
