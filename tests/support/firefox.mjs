import { createRequire } from "node:module";
import { join } from "node:path";
import { firstThatExists, installFromDebian, onPath } from "./programs.mjs";
import { installFixture } from "./projects.mjs";

const MAC_FIREFOX = "/Applications/Firefox.app/Contents/MacOS/firefox";

/** With no names looked up, it reaches only the addresses that a test gives it. */
const QUIET = {
	"network.dns.disabled": true,
	"network.trr.mode": 5,
	"network.proxy.type": 0,
	"network.captive-portal-service.enabled": false,
	"network.connectivity-service.enabled": false,
	"app.update.auto": false,
	"app.normandy.enabled": false,
	"browser.region.update.enabled": false,
	"dom.push.connection.enabled": false,
	"datareporting.policy.dataSubmissionEnabled": false,
	"toolkit.telemetry.enabled": false,
	"toolkit.telemetry.unified": false,
};

const find = () => firstThatExists([process.env.FIREFOX, ...onPath(["firefox-esr", "firefox"]), MAC_FIREFOX]);

/** Finds a Firefox, or installs Debian's: `{ path }`. Where none can be had it gives `{ skip }`, for node:test. */
export function firefox() {
	if (!find()) installFromDebian("firefox-esr");
	const path = find();
	return path
		? { path, skip: false }
		: { skip: "no Firefox could be found or installed: set FIREFOX to the path of one" };
}

/** A headless Firefox under Puppeteer, since Playwright cannot drive an ordinary ESR build. The caller closes it. */
export function launchFirefox(prefs) {
	const folder = installFixture(new URL("puppeteer", import.meta.url));
	const { launch } = createRequire(join(folder, "package.json"))("puppeteer-core");
	return launch({
		browser: "firefox",
		executablePath: find(),
		extraPrefsFirefox: { ...QUIET, ...prefs },
		timeout: 120_000,
	});
}
