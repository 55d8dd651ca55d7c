import assert from "node:assert/strict";
import { appendFileSync, mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { replay, sampleSession } from "secateur/replay";
import { exec, root, temporaryFolder } from "../support/index.mjs";
import {
	billOf,
	CHART,
	chartIsPainted,
	eventually,
	inChromium,
	isOnScreen,
	pixelsOf,
	servePlayground,
	showsBill,
} from "./browsers.mjs";
import * as made from "./fixtures.mjs";

const url = await servePlayground();

const session = [...sampleSession(3)].join("");
const replayed = await replay(session);
const good = made.save("mine.jsonl.gz", gzipSync(session));
const image = join(root, "docs/report.png");

function folderOfSessions() {
	const folder = temporaryFolder();
	mkdirSync(join(folder, "deep"));
	made.save("a.jsonl", made.piSession("The first."), folder);
	made.save("deep/b.jsonl", made.piSession("The second."), folder);
	made.save("deep/unused.jsonl", made.jsonLines(made.piRecords([])), folder);
	made.save("damaged.jsonl", "<html>", folder);
	made.save("notes.txt", "No session.", folder);
	return folder;
}

inChromium((openPage) => {
	async function open(t) {
		const { page, requests } = await openPage(t, url, { viewport: { width: 1280, height: 800 } });
		const choose = (paths) => page.locator("#file").setInputFiles(paths);
		const priceAs = async (text) => {
			await page.getByLabel("Model").fill(text);
			await page.keyboard.press("Enter");
		};
		return { page, requests, choose, priceAs, report: page.frameLocator("iframe") };
	}

	async function showsFolder(report) {
		await isOnScreen(report.getByText("All 2 sessions"));
		await isOnScreen(report.getByText("1 file could not be replayed"));
		await isOnScreen(report.getByText("damaged.jsonl"));
	}

	test("after a good file, an image and a good file, the report is on the screen", async (t) => {
		const { page, requests, choose, report } = await open(t);
		await choose(good);
		await showsBill(report, billOf(replayed, "balanced"));
		await choose(image);
		await isOnScreen(page.getByText(/^report\.png: .*The report below is the earlier one/));
		await choose(made.save("other.jsonl", made.piSession("Another.", made.missedQuoteMessages())));
		await isOnScreen(report.getByRole("heading", { name: "Another." }));
		await chartIsPainted(page);
		assert.ok(await page.getByRole("alert").isHidden());
		assert.deepEqual(
			requests.filter((request) => !request.replace("blob:", "").startsWith(`GET ${url}`)),
			[],
		);
	});

	test("the model box takes what the command takes, on a file that has grown, and keeps the preset", async (t) => {
		const { page, choose, priceAs, report } = await open(t);
		const path = made.save("live.jsonl", session);
		await choose(path);
		await report.getByLabel("lean").check();
		appendFileSync(path, '{"type":"label"}\n');

		const profile = { cost: { input: 30, output: 150 } };
		for (const model of ["claude-opus-4-5", profile]) {
			await priceAs(model === profile ? JSON.stringify(model) : model);
			await showsBill(report, billOf(await replay(session, { model }), "lean"));
		}
		await isOnScreen(report.getByText("priced as the given profile"));
		for (const [text, problem] of [
			["no-such-model", 'Unknown model "no-such-model"'],
			["{oops", "must be an id or a profile as JSON"],
		]) {
			await priceAs(text);
			await isOnScreen(page.getByText(problem));
		}
		await page.getByRole("button", { name: "As recorded" }).click();
		await showsBill(report, billOf(replayed, "lean"));
	});

	test("a file that is chosen while the model has a typo waits for the model", async (t) => {
		const { page, choose, priceAs, report } = await open(t);
		await priceAs("claude-opsu");
		await choose(good);
		await isOnScreen(page.getByText(/Unknown model "claude-opsu".*to replay mine\.jsonl\.gz/));
		await page.keyboard.press("Control+A");
		await page.keyboard.type("claude-opus-4-5\n");
		await showsBill(report, billOf(await replay(session, { model: "claude-opus-4-5" }), "balanced"));

		await priceAs("claude-opsu");
		await choose(made.save("next.jsonl", made.piSession("The next.")));
		await isOnScreen(page.getByText("to replay next.jsonl"));
		await page.getByRole("button", { name: "As recorded" }).click();
		await isOnScreen(report.getByRole("heading", { name: "The next." }));
	});

	test("a change of model keeps the reader's place, the keyboard's focus and Back", async (t) => {
		const { page, choose, priceAs, report } = await open(t);
		await choose([good, made.save("other.jsonl", made.piSession("Another."))]);
		await report.getByRole("button", { name: replayed.title }).click();
		await report.getByRole("button", { name: "more part" }).first().click();
		const inspector = report.locator("#inspector");
		const place = async () => [
			Math.round((await inspector.boundingBox()).y / 4),
			await report.getByRole("slider").inputValue(),
		];
		const before = await place();
		await priceAs("claude-opus-4-5");
		await report.getByText("priced as").waitFor();
		assert.deepEqual(await place(), before);
		assert.equal(await page.evaluate(() => document.activeElement.id), "model");
		await page.evaluate(() => history.back());
		await isOnScreen(report.getByRole("button", { name: "Another." }));
	});

	test("a change of model leaves the row being read open, scrolled and in its place, and an original too", async (t) => {
		const { page, priceAs, report } = await open(t);
		await page.getByRole("button", { name: "sample" }).click();
		await report.locator(".chapter .more").first().click();
		await report.locator(".chapter .piece summary", { hasText: "read result" }).last().click();
		const text = report.locator(".piece[open] pre");
		await text.scrollIntoViewIfNeeded();
		await text.evaluate((box) => box.scrollTo(0, 60));
		const reading = async () => [
			await text.evaluate((box) => [box.textContent, box.scrollTop]),
			Math.round((await text.boundingBox()).y / 4),
		];
		const before = await reading();
		assert.equal(before[0][1], 60);
		await priceAs("claude-haiku-4-5");
		await report.getByText("priced as claude-haiku-4-5").waitFor();
		assert.deepEqual(await reading(), before);

		await page.getByRole("button", { name: "As recorded" }).click();
		await report.getByText("priced as").waitFor({ state: "detached" });
		await report.locator(".chapter .id").first().click();
		await priceAs("claude-opus-4-5");
		await report.getByText("priced as claude-opus-4-5").waitFor();
		await isOnScreen(report.getByRole("heading", { name: "The original of" }));
	});

	test("a folder gives the command's figures, with a fork and a gzip of two members in it", async (t) => {
		const { page, report } = await open(t);
		const folder = temporaryFolder();
		const sessionOf = (steps) => made.jsonLines(made.piRecords(made.piMessages({ steps })));
		const parent = sessionOf(3);
		mkdirSync(join(folder, "a"));
		made.save("a.jsonl.gz", Buffer.concat([gzipSync(parent.slice(0, 99)), gzipSync(parent.slice(99))]), folder);
		made.save("a/fork.jsonl", sessionOf(6), folder);
		made.save("a-b.jsonl", sessionOf(9), folder);
		await page.locator("#folder").setInputFiles(folder);
		await isOnScreen(report.getByText("All 3 sessions"));
		const figures = (json) =>
			JSON.parse(json).sessions.map((it) => [basename(it.name), it.requests, it.outcomes.balanced.bill]);
		assert.deepEqual(
			figures(await report.locator("#data").textContent()),
			figures(made.secateur(["replay", "--json", folder]).stdout),
		);
	});

	test("the report still takes the mouse after a drag of its text, and after a file has brushed over it", async (t) => {
		const { page, choose, report } = await open(t);
		await choose(good);
		await showsBill(report, billOf(replayed, "balanced"));
		// The mouse is driven by hand, since a locator's click waits until it would hit.
		async function clickOn(preset) {
			const { x, y } = await report.getByLabel(preset).boundingBox();
			await page.mouse.move(x + 8, y + 8, { steps: 3 });
			await eventually(async () => {
				await page.mouse.click(x + 10, y + 10);
				assert.ok(await report.getByLabel(preset).isChecked());
			});
		}
		const { x, y } = await report.locator(".caveat").boundingBox();
		await page.mouse.dblclick(x + 30, y + 8);
		await page.mouse.down();
		await page.mouse.move(x + 60, y + 20, { steps: 5 });
		await page.mouse.up();
		await clickOn("lean");

		const devTools = await page.context().newCDPSession(page);
		const data = { items: [], files: [good], dragOperationsMask: 1 };
		await devTools.send("Input.dispatchDragEvent", { type: "dragEnter", x: 600, y: 400, data });
		await page.locator("body.dragging").waitFor();
		await devTools.send("Input.dispatchDragEvent", { type: "dragCancel", x: 600, y: 400, data });
		await clickOn("careful");
	});

	test("it takes several files, and a folder", async (t) => {
		const { page, choose, report } = await open(t);
		const folder = folderOfSessions();
		await choose([good, join(folder, "a.jsonl"), join(folder, "deep/b.jsonl")]);
		await isOnScreen(report.getByText("All 3 sessions"));
		await report.getByRole("button", { name: "The second." }).click();
		await isOnScreen(report.getByRole("heading", { name: "The second." }));
		await page.evaluate(() => history.back());
		await isOnScreen(report.getByRole("button", { name: "The first." }));
		await page.locator("#folder").setInputFiles(folder);
		await showsFolder(report);
	});

	test("while it works it dims the old report and names the file, and it can be cancelled", async (t) => {
		const { page, choose, report } = await open(t);
		await choose(good);
		await chartIsPainted(page);
		// This worker never answers, so the work lasts until it is cancelled.
		await page.evaluate(() => {
			Worker.prototype.postMessage = () => {};
			const { terminate } = Worker.prototype;
			Worker.prototype.terminate = function () {
				window.wasStopped = true;
				terminate.call(this);
			};
		});
		await choose(made.save("slow.jsonl", session));
		await isOnScreen(page.getByText("Replaying slow.jsonl"));
		assert.equal(await pixelsOf(page, CHART.light), 0);
		await page.getByRole("button", { name: "Cancel" }).click();
		await chartIsPainted(page);
		await isOnScreen(report.getByText("mine.jsonl.gz"));
		assert.ok(await page.evaluate(() => window.wasStopped));
	});

	test("files and a folder can be dropped, on the welcome and on a report", async (t) => {
		const { page, report } = await open(t);
		const devTools = await page.context().newCDPSession(page);
		const drop = async (path) => {
			const data = { items: [], files: [path], dragOperationsMask: 1 };
			const drag = (type) => devTools.send("Input.dispatchDragEvent", { type, x: 600, y: 400, data });
			// A real drag enters the page anew once the frame lets it pass. This one must be told to.
			const isOverPage = page.evaluate(
				() => new Promise((resolve) => addEventListener("dragover", () => resolve(true))),
			);
			await eventually(async () => {
				await drag("dragEnter");
				await drag("dragOver");
				assert.ok(await Promise.race([isOverPage, false]));
			});
			await drag("drop");
		};
		await drop(good);
		await chartIsPainted(page);
		await drop(folderOfSessions());
		await showsFolder(report);
	});

	test("the sample runs in a worker, and the page itself holds no wasm", async (t) => {
		const { page, report } = await open(t);
		await page.getByRole("button", { name: "sample" }).click();
		await isOnScreen(report.getByText("generated, not a real recording"));
		assert.doesNotMatch(await (await fetch(`${url}main.js`)).text(), /WebAssembly/);
	});
});

test("the playground type-checks against the built package", async () => {
	const tsc = join(root, "node_modules/typescript/bin/tsc");
	await exec(process.execPath, [tsc, "-p", join(root, "examples-ts/playground")]);
});
