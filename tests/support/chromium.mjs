import { join } from "node:path";
import { chromium as playwright } from "playwright-core";
import { root } from "../../scripts/lib/shell.mjs";
import { attempt, firstThatExists, installFromDebian, onPath } from "./programs.mjs";

const PROGRAMS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";

/**
 * Finds a Chromium, or installs one: `{ path }`. Where none can be had it gives `{ skip }`, a reason to hand to
 * node:test, but throws if CI is set.
 */
export function chromium() {
	const path = find() ?? install();
	if (path) return { path, skip: false };
	const reason = "no Chromium could be found or installed: set CHROMIUM to the path of one";
	if (process.env.CI) throw new Error(reason);
	return { skip: reason };
}

/** A headless Playwright browser that makes no requests of its own. The caller closes it. */
export function launchChromium() {
	const args = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
	const onlyLoopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost";
	return playwright.launch({ executablePath: chromium().path, args: [...args, "--disable-gpu", onlyLoopback] });
}

function find() {
	return firstThatExists([process.env.CHROMIUM, ...onPath(PROGRAMS), MAC_CHROME, playwright.executablePath()]);
}

function install() {
	// Inherited by the test files, so that a failed install is not tried again by each.
	if (process.env.SECATEUR_TRIED_CHROMIUM) return undefined;
	process.env.SECATEUR_TRIED_CHROMIUM = "1";
	installFromDebian("chromium");
	if (!find()) attempt(process.execPath, join(root, "node_modules/playwright-core/cli.js"), "install", "chromium");
	return find();
}
