// Certificates, the .env file and failed connections. Codex alone gives the right outcome of each case.

import assert from "node:assert/strict";
import { once } from "node:events";
import { copyFileSync, readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { root, temporaryFolder } from "../support/index.mjs";
import { newCertificates } from "./support/certificates.mjs";
import { lastResult, say, serve, shell, startProvider } from "./support/provider.mjs";
import { codexSandbox, configFor } from "./support/sandbox.mjs";

const { authority, tls } = newCertificates();
const EXEC = ["exec", "--skip-git-repo-check", "Hello."];

/** With no retries, Codex shows at once how it takes a failure. */
async function boxFor(t, url, env) {
	const own = `name = "Own"\nbase_url = "${url}"\nenv_key = "CODEX_API_KEY"\nrequest_max_retries = 0\nstream_max_retries = 0`;
	const config = `model_provider = "own"\n${configFor(await startProvider(t))}[model_providers.own]\n${own}\n`;
	return codexSandbox(config, { env });
}

const startAlone = (box) => box.start("codex", EXEC);
const startOurs = (box) => box.start("secateur", ["codex", ...EXEC]);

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
	async function expectOf(child) {
		const outcome = await outcomeOf(child);
		child.kill();
		const { stderr } = await child.ended;
		assert.equal(outcome, expected, stderr);
		return stderr;
	}
	await expectOf(startAlone(box));
	return expectOf(startOurs(box));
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

test("a failed connection", async (t) => {
	const secure = await startProvider(t, undefined, { tls });
	const closed = await serve(t);
	await once(closed.close(), "close");
	const refusing = await serve(t);
	refusing.on("connect", (_, socket) => socket.on("error", () => {}).end("HTTP/1.1 503 No\r\n\r\n"));
	const hangUp = (request, response) => request.resume().on("end", () => response.destroy());
	const trusting = { SSL_CERT_FILE: authority };
	const cases = [
		["a closed port", closed.origin.replace("127.0.0.1", "localhost"), {}, "waits", /connection refused/],
		["an unknown authority", secure.url, {}, "waits", /certificate/],
		["a proxy that is down", secure.url, { HTTPS_PROXY: closed.origin }, "waits", /connection refused/],
		["a refused tunnel", secure.url, { HTTPS_PROXY: refusing.origin }, "waits", /proxy answered with status 503/],
		["a hang-up", (await serve(t, hangUp)).origin, {}, "failed", /broke \(socket hang up/],
		["a hang-up over TLS", (await serve(t, hangUp, tls)).origin, trusting, "failed", /broke \(socket hang up/],
	];
	for (const [name, url, env, outcome, reason] of cases) {
		await t.test(`is taken as by Codex alone, and its reason is given: ${name}`, async (t) => {
			const stderr = await expectOfBoth(await boxFor(t, url, env), outcome);
			assert.match(stderr.match(/^secateur: .*/m)[0], reason);
		});
	}

	await t.test("is waited for with a ChatGPT login too", async (t) => {
		const origin = closed.origin.replace("http:", "https:");
		const account = { id: "account-1", workspace_backend_origin: origin, account_routing_override: "us" };
		const other = (url) => (url.endsWith("/accounts/check") ? { accounts: [account] } : undefined);
		const chatGpt = await startProvider(t, undefined, { tls, other });
		const config = configFor({ ...chatGpt, url: `${chatGpt.origin}/backend-api/codex` });
		const box = codexSandbox(config, { env: { ...trusting, CODEX_API_KEY: undefined } });
		box.logInToChatGpt(account.id);
		assert.match(await expectOfBoth(box, "waits"), /could not reach the provider \(connection refused/);
	});

	await t.test("is waited out, with its reason shown meanwhile", async (t) => {
		const provider = await startProvider(t);
		const config = configFor({ ...provider, url: `${closed.origin}/v1` });
		const children = [startAlone(codexSandbox(config)), startOurs(codexSandbox(config))];
		t.after(() => children.map((child) => child.kill()));
		let printed = "";
		children[1].stderr.on("data", (text) => {
			printed += text;
		});
		assert.deepEqual(await Promise.all(children.map(outcomeOf)), ["waits", "waits"]);
		assert.equal(printed.match(/^secateur: could not reach the provider \(connection refused\)/gm).length, 1);
		const gate = createServer((socket) => {
			pipeline(socket, connect(new URL(provider.origin).port, "127.0.0.1"), socket, () => {});
		});
		gate.listen(new URL(closed.origin).port, "127.0.0.1");
		t.after(() => gate.close());
		const [alone, ours] = await Promise.all(children.map(({ ended }) => ended));
		assert.deepEqual([alone.code, ours.code, ours.stdout], [0, 0, alone.stdout]);
		assert.match(ours.stderr, /in 1 request\n$/);
	});
});
