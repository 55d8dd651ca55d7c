// Certificates, the .env file and failed connections. Codex alone gives the right outcome of each case.

import assert from "node:assert/strict";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { root, temporaryFolder } from "../support/index.mjs";
import { newCertificates } from "./support/certificates.mjs";
import { lastResult, say, shell, startProvider } from "./support/provider.mjs";
import { codexSandbox, configFor } from "./support/sandbox.mjs";

const { authority, tls } = newCertificates();
const EXEC = ["exec", "--skip-git-repo-check", "Hello."];

/** With no retries, Codex shows at once how it takes a failure. */
async function boxFor(t, url, env) {
	const own = `name = "Own"\nbase_url = "${url}"\nenv_key = "CODEX_API_KEY"\nrequest_max_retries = 0\nstream_max_retries = 0`;
	const config = `model_provider = "own"\n${configFor(await startProvider(t))}[model_providers.own]\n${own}\n`;
	return codexSandbox(config, { env });
}

const startBoth = (box) => [box.start("codex", EXEC), box.start("secateur", ["codex", ...EXEC])];

/** Resolves to "answered", "failed" or "waits". */
function outcomeOf(child) {
	const waits = new Promise((resolve) => {
		let printed = "";
		child.stderr.on("data", (text) => {
			printed += text;
			if (printed.includes("waiting for network")) resolve("waits");
		});
	});
	return Promise.race([waits, child.ended.then(({ code }) => (code === 0 ? "answered" : "failed"))]);
}

/** Expects this outcome of Codex alone and through secateur. Gives what the latter printed. */
async function expectOfBoth(box, expected) {
	const children = startBoth(box);
	const outcomes = await Promise.all(children.map(outcomeOf));
	for (const child of children) child.kill();
	const [, { stderr }] = await Promise.all(children.map(({ ended }) => ended));
	assert.deepEqual(outcomes, [expected, expected], stderr);
	return stderr;
}

test("certificates", async (t) => {
	const { url } = await startProvider(t, undefined, { tls });
	const [other, folder] = [newCertificates().authority, temporaryFolder()];
	const missing = join(folder, "missing.pem");
	copyFileSync(authority, join(folder, "company.pem"));
	const answered = async (env) => expectOfBoth(await boxFor(t, url, env), "answered");

	await t.test("are trusted from every variable at once", async () => {
		await answered({ CODEX_CA_CERTIFICATE: authority, SSL_CERT_FILE: other });
		await answered({ CODEX_CA_CERTIFICATE: other, SSL_CERT_FILE: authority });
		await answered({ CODEX_CA_CERTIFICATE: other, SSL_CERT_DIR: folder });
		await answered({ SSL_CERT_FILE: other, SSL_CERT_DIR: folder });
	});

	await t.test("that cannot be read are named, and the others still count", async () => {
		const cases = [
			["CODEX_CA_CERTIFICATE", missing, { SSL_CERT_FILE: authority }],
			["SSL_CERT_FILE", missing, { CODEX_CA_CERTIFICATE: authority }],
			["SSL_CERT_DIR", other, { CODEX_CA_CERTIFICATE: authority }],
		];
		for (const [variable, path, env] of cases) {
			const stderr = await answered({ ...env, [variable]: path });
			assert.ok(stderr.includes(`secateur: cannot read ${path}, which ${variable} names: `), stderr);
		}
	});
});

test("the .env file", async (t) => {
	await t.test("gives the variables that Codex alone gets from it", async (t) => {
		const outfile = join(temporaryFolder(), "dotenv.mjs");
		await build({ entryPoints: [join(root, "pkg-template/codex/dotenv.ts")], format: "esm", outfile });
		const { variablesIn } = await import(pathToFileURL(outfile));
		const print = `node -p 'JSON.stringify(Object.entries(process.env).filter(([name]) => /^V[0-9]/.test(name)))'`;
		const provider = await startProvider(t, ({ body }) => (body.input.at(-1).output ? say("Done.") : shell(print)));
		const box = codexSandbox(configFor(provider), { env: { A: "shell", A_B: "long", B: "old", CODEX_X: "shell" } });
		const dotenv = readFileSync(new URL("support/dotenv.txt", import.meta.url), "utf8");
		for (const text of [dotenv, `\ufeffV0=first\n${dotenv.replaceAll("\n", "\r\n")}`, "V1=a\nV2=$V1"]) {
			box.write(".env", text);
			await box.execAlone(["-s", "danger-full-access", "Look."]);
			const ours = Object.entries(variablesIn(text, box.env)).filter(([name]) => /^V\d/.test(name));
			assert.deepEqual(Object.fromEntries(ours), Object.fromEntries(JSON.parse(lastResult(provider.requests.at(-1)))));
		}
	});

	await t.test("can name a certificate by way of a variable", async (t) => {
		const box = await boxFor(t, (await startProvider(t, undefined, { tls })).url);
		copyFileSync(authority, join(box.home, "company.pem"));
		box.write(".env", "SSL_CERT_FILE=$HOME/company.pem\n");
		assert.match(await expectOfBoth(box, "answered"), /in 1 request\n$/);
	});

	await t.test("can name a proxy by way of a variable, and add to NO_PROXY", async (t) => {
		const [proxy, provider] = [await startProvider(t), await startProvider(t)];
		const box = await boxFor(t, provider.url, { COMPANY: proxy.origin });
		box.write(".env", `HTTP_PROXY=$COMPANY\nNO_PROXY=\${NO_PROXY},localhost\n`);
		assert.match(await expectOfBoth(box, "answered"), /in 1 request\n$/);
		assert.deepEqual([proxy.requests.length, provider.requests.length], [2, 0]);
	});
});
