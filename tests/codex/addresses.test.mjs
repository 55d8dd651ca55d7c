// The choices that name servers elsewhere. These are pure functions, and nothing here connects.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { root, temporaryFolder } from "../support/index.mjs";

const outfile = join(temporaryFolder(), "addresses.cjs");
const contents = ["upstream", "network", "provider", "environment", "../cli/launcher/closing-line"]
	.map((name) => `export * from "./${name}.ts";`)
	.join("\n");
await build({
	stdin: { contents, resolveDir: join(root, "pkg-template/codex") },
	bundle: true,
	platform: "node",
	outfile,
});
const { upstreamFor, pathFor, proxyFor, providersIn, restoringForCommands, closingLine } = (
	await import(pathToFileURL(outfile))
).default;

test("the upstream goes by the request's own login, and only OpenAI's API gets markers", async () => {
	const login = { "chatgpt-account-id": "a" };
	const workspaceOf = async () => ({ backendOrigin: "https://eu.test", accountRoutingOverride: "NO_CONSTRAINT" });
	const gateway = new URL("https://gateway.test/v1");
	const cases = [
		[{}, {}, "https://api.openai.com/v1", true],
		[{ "x-openai-fedramp": "true" }, {}, "https://gov.api.openai.com/v1", true],
		[login, { workspaceOf: async () => undefined }, "https://chatgpt.com/backend-api/codex", false],
		[login, {}, "https://eu.test/backend-api/codex", false],
		[login, { configured: gateway }, gateway.href, false],
		[login, { configured: gateway, accountsUrl: `${gateway.origin}/backend-api/` }, gateway.href, false],
		[login, { chosen: gateway }, gateway.href, false],
		[{}, { configured: gateway }, gateway.href, false],
		[{}, { chosen: gateway, isBuiltIn: false }, gateway.href, false],
	];
	for (const [headers, settings, ...expected] of cases) {
		const upstream = await upstreamFor(headers, { isBuiltIn: true, workspaceOf, ...settings });
		assert.deepEqual([upstream.baseUrl.href, upstream.takesMarkers, upstream.headers], [...expected, {}]);
	}
});

test("the proxy's address shows the kind of provider, and no key", () => {
	assert.equal(pathFor(undefined, true), "/openai/backend-api/codex");
	assert.equal(pathFor(new URL("https://me:key@gateway.test/key/v2?key"), true), "/gateway.test/v1");
});

test("NO_PROXY covers subdomains and ranges", () => {
	const env = { https_proxy: "proxy.test:3128", NO_PROXY: "corp.test, 192.0.2.0/25,2001:db8::1,bad/x,192.0.2.200/99" };
	const isDirect = (host) => proxyFor(new URL(`https://${host}`), env) === undefined;
	assert.ok(["corp.test", "ai.corp.test", "192.0.2.7", "[2001:db8::1]"].every(isDirect));
	assert.ok(!["notcorp.test", "192.0.2.200", "[2001:db8::2]"].some(isDirect));
	assert.equal(proxyFor(new URL("https://a.test"), env), "http://proxy.test:3128");
	assert.equal(proxyFor(new URL("http://a.test"), env), undefined);
});

test("what an administrator has fixed, and a provider that signs its requests, are left alone", () => {
	const settings = { config: {}, enforced: {}, requirements: {}, dotenv: {} };
	const signing = { model_provider: "a", model_providers: { a: { base_url: "https://a.test", aws: {} } } };
	assert.ok(providersIn(settings)[0].isBuiltIn);
	assert.throws(() => providersIn({ ...settings, enforced: { openai_base_url: "https://a.test" } }), /administrator/);
	assert.throws(() => providersIn({ ...settings, requirements: { modelProvider: "a" } }), /administrator/);
	assert.throws(() => providersIn({ ...settings, requirements: { application: { network: {} } } }), /administrator/);
	assert.throws(() => providersIn({ ...settings, config: signing }), /"a" cannot be put behind a proxy/);
});

test("commands get no variable that the user keeps from them, and the user's lists stay in force", () => {
	function restored(policy, own, mayListVariables) {
		const settings = { config: { shell_environment_policy: policy }, mayListVariables };
		const overrides = Object.entries(restoringForCommands(settings, ["NO_PROXY"], { NO_PROXY: own }));
		return overrides.map((pair) => pair.join("=").replace("shell_environment_policy.", "")).join();
	}
	assert.equal(restored({}, "*"), "set.NO_PROXY=*");
	assert.equal(restored({ exclude: ["AWS_*", "(."] }, "*"), "set.NO_PROXY=*");
	assert.equal(restored({ set: { NO_PROXY: "a" } }, "*"), "");
	assert.equal(restored({}, undefined), "filters.NO_PROXY=exclude");
	assert.equal(restored({ inherit: "none" }, "*"), "filters.NO_PROXY=exclude");
	assert.equal(restored({ filters: { "*_prox?": "exclude" } }, "*"), "filters.NO_PROXY=exclude");
	assert.equal(restored({ exclude: ["no_*"] }, "*"), "set.NO_PROXY=");
	assert.equal(restored({ include_only: ["PATH"] }, undefined), "set.NO_PROXY=");
	assert.equal(restored({ filters: { no_proxy: "include" } }, undefined), "set.NO_PROXY=");
	assert.equal(restored({}, undefined, true), "set.NO_PROXY=");
});

test("the closing line gives a loss as a loss, and guesses at no cause", () => {
	const cases = [
		[0, 0, "nothing saved yet in 3 requests"],
		[67e3, 0.3, "saved 67k input tokens in 3 requests, about $0.30 at API prices"],
		[26e3, -0.2, "saved 26k input tokens in 3 requests, but at a net loss so far of about $0.20 at API prices"],
		[-17e3, -0.002, "sent 17k more input tokens in 3 requests, at a net loss so far of about $0.0020 at API prices"],
		[-17e3, 0.2, "sent 17k more input tokens in 3 requests, but saved about $0.20 at API prices"],
	];
	for (const [tokensNotSent, dollars, line] of cases) {
		assert.equal(closingLine({ requests: 3, tokensNotSent, dollars }, false), line);
	}
	assert.match(
		closingLine({ requests: 1, tokensNotSent: -9, dollars: -1 }, true),
		/^in shadow, would have sent 9 more/,
	);
});
