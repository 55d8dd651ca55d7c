// The report's page.

import assert from "node:assert/strict";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { overviewOf, replay, reportHtml, sampleSession } from "secateur/replay";
import { billOf, chartIsPainted, eventually, inChromium, isOnScreen, pixelsOf, showsBill } from "./browsers.mjs";
import * as made from "./fixtures.mjs";

const WIDE = { viewport: { width: 1280, height: 800 } };
const PHONE = { viewport: { width: 375, height: 720 } };

const sample = await replay(sampleSession(), { name: "sample" });
const missing = await replay(made.piSession("Tidy up.", made.missedQuoteMessages()));
const noteworthy = {};
for (const [name, make] of Object.entries(made.NOTEWORTHY)) noteworthy[name] = await replay(make(), { name });

const isFocused = (locator) =>
	eventually(async () => assert.ok(await locator.evaluate((it) => it === document.activeElement), `${locator}`));
const topOf = (locator) => locator.evaluate((element) => element.getBoundingClientRect().top);
const staysAt = (locator, top) => eventually(async () => assert.ok(Math.abs((await topOf(locator)) - top) < 2));

inChromium((open) => {
	const openReport = (t, sessions, { skipped, hash = "", ...options } = WIDE) =>
		open(t, pathToFileURL(made.save("report.html", reportHtml(sessions, { skipped }))).href + hash, options);

	for (const [colorScheme, { viewport }] of [
		["light", WIDE],
		["dark", PHONE],
	]) {
		test(`the first screen explains itself, ${colorScheme} and ${viewport.width} px wide`, async (t) => {
			const { page, requests } = await openReport(t, [sample], { colorScheme, viewport });
			await showsBill(page, billOf(sample, "balanced"));
			await isOnScreen(page.getByRole("heading", { name: sample.title }));
			for (const text of ["Old steps set aside together", "An edit that quotes", "whether the task would still"]) {
				await isOnScreen(page.getByText(text));
			}
			await page.locator("#context").scrollIntoViewIfNeeded();
			await chartIsPainted(page, colorScheme);
			assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
			assert.deepEqual(
				requests.filter((request) => !request.endsWith("/report.html")),
				[],
			);

			const [left, right] = await Promise.all(
				[".sent", ".replaced"].map((it) => page.locator(`.chapter ${it}`).boundingBox()),
			);
			const isOneColumn = right.x === left.x && right.y >= left.y + left.height;
			const isSideBySide = right.y === left.y && right.x >= left.x + left.width;
			assert.deepEqual([isOneColumn, isSideBySide], viewport === PHONE.viewport ? [true, false] : [false, true]);
		});
	}

	test("the new chapter is marked and stands beside what it replaced, and its ids open the originals", async (t) => {
		const { page } = await openReport(t, [sample]);
		const { pieces, runs } = sample.detail;
		await page.getByRole("button", { name: "batch ›" }).click();
		const chapter = runs.balanced.chapters[1];
		assert.equal(Number(await page.getByRole("slider").inputValue()), chapter.request + 1);
		assert.deepEqual(await page.locator(".chapter > summary .badge").allTextContents(), ["new"]);
		const block = page.locator(".chapter.new");
		assert.equal(await block.locator(".sent pre").textContent(), pieces[chapter.piece].text);
		const replaced = chapter.replaces.flatMap(([start, end]) => pieces.slice(start, end));
		while (await block.locator(".more").count()) await block.locator(".more").first().click();
		assert.deepEqual(
			(await block.locator(".replaced summary b").allTextContents()).sort(),
			replaced.map(({ label }) => label).sort(),
		);

		const id = block.locator(".id").first();
		const wanted = await id.textContent();
		await id.click();
		await isOnScreen(page.getByRole("heading", { name: wanted }));
		assert.equal(await page.locator("dialog pre").last().textContent(), pieces.find((it) => it.id === wanted).text);
	});

	test("one click on a missed quote's mark shows the reply, the line and where it was set aside", async (t) => {
		const { page } = await openReport(t, [missing]);
		await page.getByRole("button", { name: "Missed quote at request 41" }).click();
		await isOnScreen(page.locator(".missed").getByText("Now the old setting."));
		await isOnScreen(page.locator(".missed .sent mark"));
		const where = page.locator(".missed .replaced");
		await isOnScreen(where.locator("mark"));
		assert.equal((await where.locator("mark").textContent()).trim(), made.sourceLine(0, 7));
		const request = missing.detail.runs.balanced.misses[0].lines[0].setAsideAt + 1;
		assert.match(await where.textContent(), new RegExp(`f0\\.ts.*folded into chapter 1 at request ${request},`, "s"));
		await where.getByRole("button", { name: `request ${request}` }).click();
		await isOnScreen(page.getByText(`Request ${request} of 41`));
		await page.evaluate(() => history.back());
		await isOnScreen(where.locator("mark"));
	});

	test("a link opens on its request", async (t) => {
		const { page } = await openReport(t, [missing], { ...WIDE, hash: "#preset=lean&request=12" });
		await isOnScreen(page.getByText("Request 12 of 41"));
		await isOnScreen(page.getByText("tokens with lean"));
	});

	test("Back, a reload and a change of preset keep the reader's place", async (t) => {
		const { page } = await openReport(t, [...Object.values(noteworthy), sample]);
		const link = page.getByRole("button", { name: sample.title });
		await page.evaluate(() => scrollTo(0, 400));
		const linkTop = await topOf(link);
		await link.click();
		await page.locator(".u-over").first().click();
		await page.waitForURL(/request=/);
		const [slider, inspector] = [page.getByRole("slider"), page.locator("#inspector")];
		const request = await slider.inputValue();
		assert.ok(Math.abs(request - sample.requests / 2) < 3);
		await isOnScreen(slider);
		const top = await topOf(inspector);

		for (const move of [() => page.getByLabel("lean").check(), () => page.reload()]) {
			await move();
			await staysAt(inspector, top);
			assert.equal(await slider.inputValue(), request);
			assert.equal(await page.locator(".tile b").first().textContent(), billOf(sample, "lean"));
		}
		await page.evaluate(() => history.back());
		await showsBill(page, billOf(sample, "lean"));
		await page.evaluate(() => history.back());
		await staysAt(link, linkTop);
	});

	test("Back and Forward keep the chosen preset, in the address too, and a link can name another", async (t) => {
		const { page } = await openReport(t, [sample, missing], { ...WIDE, hash: "#preset=careful" });
		const isAt = (hash, preset) =>
			eventually(async () => {
				assert.equal(new URL(page.url()).hash, `#preset=${preset}${hash}`);
				assert.ok(await page.getByLabel(preset).isChecked());
				assert.equal(await page.locator(".tile h2").first().textContent(), `Bill with ${preset}`);
			});
		await page.getByRole("button", { name: sample.title }).click();
		await page.getByRole("button", { name: "Batch at request" }).first().press("Enter");
		const request = `&session=1&request=${await page.getByRole("slider").inputValue()}`;
		await page.getByLabel("lean").check();
		await page.goBack();
		await isAt("&session=1", "lean");
		await page.goBack();
		await isAt("", "lean");
		await page.getByLabel("balanced").check();
		await page.goForward();
		await page.goForward();
		await isAt(request, "balanced");
		await page.evaluate(() => location.assign("#preset=careful&session=2"));
		await isAt("&session=2", "careful");
	});

	test("a row that is being read stays open and in its place, also where another preset has folded it", async (t) => {
		const { runs } = sample.detail;
		const hash = `#preset=careful&session=1&request=${runs.lean.batches[0] + 2}`;
		const { page } = await openReport(t, [sample, missing], { ...WIDE, hash });
		await page.locator("#inspector .more").first().click();
		await page.locator("#inspector .piece summary").nth(12).click();
		const row = page.locator(".piece[open]");
		const [text, top] = [await row.locator("pre").textContent(), await topOf(row)];
		const allSessions = page.getByRole("button", { name: "All sessions" });
		for (const [move, isFolded] of [
			[() => page.getByLabel("lean").check(), true],
			[() => allSessions.click().then(() => page.goBack()), true],
			[() => page.getByLabel("careful").check(), false],
		]) {
			await move();
			await staysAt(row, top);
			await isOnScreen(row.locator("summary"));
			assert.equal(await row.locator("pre").textContent(), text);
			assert.equal(await page.locator(".chapter .piece[open]").count(), Number(isFolded));
		}
	});

	test("a row that the reader has closed stays closed, and only in that session", async (t) => {
		const { page } = await openReport(t, [sample, sample], { ...WIDE, hash: "#session=1" });
		await page.locator(".chapter > summary").click();
		await page.getByLabel("lean").check();
		await page.getByLabel("balanced").check();
		assert.equal(await page.locator(".chapter[open]").count(), 0);
		await page.getByRole("button", { name: "All sessions" }).click();
		await page.locator("#session-1").click();
		assert.equal(await page.locator(".chapter[open]").count(), 1);
	});

	test("the keyboard's focus and the list's place come back after All sessions and after Back", async (t) => {
		const { page } = await openReport(t, [...Object.values(noteworthy), sample]);
		const link = page.getByRole("button", { name: sample.title });
		await page.evaluate(() => scrollTo(0, 400));
		const linkTop = await topOf(link);
		for (const leave of [
			() => page.getByRole("button", { name: "All sessions" }).press("Enter"),
			() => page.goBack(),
		]) {
			await link.press("Enter");
			await isFocused(page.locator("h1"));
			await leave();
			await staysAt(link, linkTop);
			await isFocused(link);
		}

		await page.goForward();
		await isFocused(page.locator("h1"));
		const dot = page.getByRole("button", { name: "Batch at request" }).first();
		await dot.press("Enter");
		await isFocused(page.getByRole("slider"));
		const next = page.getByRole("button", { name: "batch ›" });
		await next.focus();
		for (const _ of sample.detail.runs.balanced.batches) await page.keyboard.press("Enter");
		assert.ok(await next.isDisabled());
		await isFocused(next);
		await page.locator("#inspector .more").first().press("Enter");
		await isFocused(page.locator("#inspector summary:focus"));
		await page.goBack();
		await isFocused(dot);
		await isOnScreen(dot);
	});

	test("a drag zooms both charts, the zoom outlasts a visit to a request, and a double click ends it", async (t) => {
		const { page } = await openReport(t, [sample]);
		const { x, y, width } = await page.locator(".u-over").first().boundingBox();
		const [dots, zoomOut] = [page.locator(".mark.batch:visible"), page.getByRole("button", { name: "Zoom out" })];
		const shows = (...counts) =>
			eventually(async () => assert.deepEqual([await dots.count(), await zoomOut.count()], counts));
		const all = sample.detail.runs.balanced.batches.length;
		await shows(all, 0);
		// The drag begins on a mark, and leaves it behind.
		const zoomIn = async () => {
			await dots.nth(1).hover();
			await page.mouse.down();
			await page.mouse.move(x + width - 2, y + 20, { steps: 4 });
			await page.mouse.up();
			await eventually(async () => assert.ok((await dots.count()) < all && (await zoomOut.count()) === 2));
		};
		await zoomIn();
		await page.mouse.click(x + 100, y + 20);
		await isOnScreen(page.getByRole("slider"));
		await page.goBack();
		await page.getByLabel("lean").check();
		await page.getByLabel("balanced").check();
		await isOnScreen(zoomOut.first());
		await page.mouse.dblclick(x + 100, y + 20, { delay: 40 });
		await shows(all, 0);
		await zoomIn();
		await zoomOut.last().click();
		await shows(all, 0);
		assert.doesNotMatch(page.url(), /request=/);
	});

	test("a click beside a batch's dot opens that batch, also if the pointer slips", async (t) => {
		const { page } = await openReport(t, [sample]);
		const request = sample.detail.runs.balanced.batches[1] + 1;
		const dot = page.getByRole("button", { name: `Batch at request ${request}` });
		await isOnScreen(dot);
		const { x, y } = await dot.boundingBox();
		await page.mouse.move(x - 3, y + 2);
		await page.locator(".readout").getByText(`Request ${request}`).waitFor();
		await page.mouse.down();
		await page.mouse.move(x - 2, y + 3);
		await page.mouse.up();
		await isOnScreen(page.getByText(`Request ${request} of`));
	});

	test("at 320 px nothing overflows, and the header is whole", async (t) => {
		for (const [sessions, hash] of [
			[[sample], ""],
			[[sample, missing], ""],
			[[sample, missing], "#session=2&miss=41"],
		]) {
			const { page } = await openReport(t, sessions, { viewport: { width: 320, height: 640 }, hash });
			const tooWide = await page.$$eval("html, header *, .scrolls", (all) =>
				all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.outerHTML.slice(0, 80)),
			);
			assert.deepEqual(tooWide, []);
		}
	});

	test("a dearer session says why, with its bill in parts and the host's compaction on the chart", async (t) => {
		const { dearer } = noteworthy;
		const { page } = await openReport(t, [dearer]);
		const { parts, whyDearer } = dearer.explanations.balanced;
		await isOnScreen(page.locator(".tile").getByText("dearer"));
		await isOnScreen(page.locator(".notice", { hasText: whyDearer }));
		await isOnScreen(page.locator("#context").getByRole("button", { name: "host compacts at request 4" }));
		assert.ok((await pixelsOf(page, [141, 107, 200])) > 100);
		const shown = await page.locator("#split tbody tr:not(.sum) td:nth-child(3)").allTextContents();
		assert.equal(shown.length, 6);
		for (const [at, cost] of Object.values(parts).entries()) assert.ok(Math.abs(shown[at].slice(1) - cost) < 0.006);
		assert.match(await page.locator("#policies").textContent(), /drop old calls at 100k/);
	});

	test("the total tells of every doubt, and a far-off session is flagged beside each saving", async (t) => {
		const skipped = [{ path: "photo.png", reason: "not valid JSON" }];
		const { page } = await openReport(t, Object.values(noteworthy), { ...WIDE, skipped });
		for (const text of [
			"1 of 4 sessions is dearer",
			"1 session is more than 25% off",
			"1 session is at default prices",
			"1 session has a warning",
			"photo.png",
		]) {
			await isOnScreen(page.getByText(text));
		}
		const flagged = async (...selectors) => {
			for (const selector of selectors) await page.locator(selector).getByText("far off").waitFor();
		};
		await flagged(".tiles", "#policies", "#split", "#sessions tr:has-text('Never cached.')");
		await page.getByRole("button", { name: "Never cached." }).click();
		await isOnScreen(page.getByText("do not rely on its saving"));
		await flagged(".tiles", "#policies", "#split");
	});

	test("the advice is on the first screen, and each policy's row says what it keeps", async (t) => {
		for (const sessions of [[sample], [sample, missing]]) {
			const { page } = await openReport(t, sessions);
			const { advice, total } = overviewOf(sessions);
			await isOnScreen(page.locator(".notice", { hasText: `${advice.verdict} ${advice.reason}` }));
			const cells = await page.locator("#policies tr.chosen:not(.reason) td").allTextContents();
			for (const [at, share] of Object.values(total.outcomes.balanced.kept).entries()) {
				assert.ok(Math.abs(Number.parseInt(cells[3 + at], 10) - share * 100) <= 1, cells.join());
			}
		}
	});

	test("a simulated compaction is not put down to the host", async (t) => {
		const model = { ...made.PROFILE, contextWindow: 100_000 };
		const session = await replay(made.piSession("Too long.", made.missedQuoteMessages()), { model });
		const { page } = await openReport(t, [session]);
		await isOnScreen(page.locator(".notice", { hasText: "that the host did not record" }));
		await page.getByRole("button", { name: "the replay simulates a compaction" }).first().click();
		await isOnScreen(page.locator("#inspector").getByText("simulated compaction"));
	});

	test("a copy of another session shows no saving, and a side request shows no loss", async (t) => {
		const sizes = [20_000, 20_400, 900, 21_200, 21_600];
		const withUsage = (it) => (it.role === "assistant" ? { ...it, usage: { input: sizes.shift() } } : it);
		const [file, counted] = [made.piSession("Asked once.", made.piMessages({ steps: 4 }), withUsage), new Set()];
		const sessions = [await replay(file, { counted }), await replay(file, { counted })];
		const { page } = await openReport(t, sessions);
		const rows = await page.locator("#sessions tbody tr").allTextContents();
		assert.deepEqual(
			rows.map((row) => row.includes("$")),
			[true, false, false],
		);
		assert.match(rows[2], /All its requests are counted in another session/);
		await page.getByRole("button", { name: "Asked once." }).first().click();
		await page.getByRole("slider").fill("3");
		assert.match(await page.locator(".request").textContent(), /A side request/);
		await page.getByRole("slider").fill("4");
		assert.match(await page.locator(".request").textContent(), /About 20k are not shown/);
	});

	test("what the host never sent is not marked as the preset's edit", async (t) => {
		const failed = { ...made.piMessages()[1], content: [made.text("Half a reply")], stopReason: "error" };
		const session = await replay(
			made.piSession("Fails once.", made.piMessages({ steps: 0 }).toSpliced(1, 0, failed, made.piMessages()[0])),
		);
		const { page } = await openReport(t, [session]);
		assert.deepEqual(await page.locator(".edit .sent").allTextContents(), ["not sent without pruning either"]);
		assert.match(await page.locator(".edit .replaced").textContent(), /Half a reply/);
	});

	test("a difference is that of the two figures beside it", async (t) => {
		const session = structuredClone(sample);
		Object.assign(session.explanations.none.parts, { newInput: 2.496, output: 7.304, refetches: 0.004 });
		Object.assign(session.explanations.balanced.parts, { newInput: 2.494, output: 8.216, refetches: 0 });
		const { page } = await openReport(t, [session]);
		const differences = await page.locator("#split tbody td:nth-child(4)").allTextContents();
		assert.deepEqual(differences.slice(2, 5), ["-$0.01", "+$0.92", "same"]);
	});

	test("what rounding leaves of nothing is shown as $0.00", async (t) => {
		const session = structuredClone(noteworthy.farOff);
		Object.assign(session.explanations.none.parts, { rewrites: 1e-17, newInput: 0.0012 });
		const { page } = await openReport(t, [session]);
		const unpruned = await page.locator("#split tbody td:nth-child(2)").allTextContents();
		assert.deepEqual(unpruned.slice(1, 3), ["$0.00", "$0.0012"]);
	});

	test("on a phone, a long path keeps the name of its file", async (t) => {
		const named = (name) => ({ ...sample, name: `/home/someone/.claude/projects/-home-someone-shop/${name}` });
		const { page } = await openReport(t, [named("a.jsonl"), named("b.jsonl")], PHONE);
		const [room, path] = await Promise.all([".file", ".file bdi"].map((it) => page.locator(it).first().boundingBox()));
		assert.ok(path.x < room.x && path.x + path.width <= room.x + room.width + 1);
	});

	test("a session's text stays text, and its control characters are spelt out", async (t) => {
		const markup = '</script><!--<img src=x onerror="window.ran=1">';
		const messages = made.piMessages();
		messages[1].content[0].name = markup;
		const file = made.piSession(`${markup}\u001b[2J\u202e`, messages);
		const odd = await replay(file, { name: markup, model: markup });
		const { page } = await openReport(t, [sample, odd], { ...WIDE, skipped: [{ path: markup, reason: markup }] });
		await page.getByRole("button", { name: markup }).click();
		const title = `${markup}\\u001b[2J\\u202e`;
		assert.equal(await page.locator("h1").textContent(), title);
		await isOnScreen(page.getByText(`priced as ${markup}`));
		await page.locator("#inspector summary").first().click();
		assert.equal(await page.locator("pre").first().textContent(), title);
		assert.deepEqual(await page.evaluate(() => [window.ran, document.images.length]), [undefined, 0]);
	});

	test("a result without its detail, and an address that leads nowhere, still give a page", async (t) => {
		const stored = { ...sample, title: undefined, detail: undefined };
		const { page } = await openReport(t, [stored, sample], { ...WIDE, hash: "#session=9&preset=x&request=-1" });
		await isOnScreen(page.getByText("All 2 sessions"));
		await page.getByRole("button", { name: "sample", exact: true }).click();
		await showsBill(page, billOf(sample, "balanced"));
	});
});
