// The real Codex behind the packed command: its logins, its settings, shadow and compaction.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { filesIn } from "../support/sandbox.mjs";
import { startTmux, skip as withoutTmux } from "../support/tmux.mjs";
import { newCertificates } from "./support/certificates.mjs";
import { lastResult, recall, say, serve, shell, startProvider } from "./support/provider.mjs";
import { codexSandbox, configFor, KEY } from "./support/sandbox.mjs";

const FULL_ACCESS = ["-s", "danger-full-access"];
/** About 8,000 tokens, so that a few of these bring a batch. */
const bigStep = (n) => shell(`seq ${n}1000 ${n}3500`);
const bigSteps = (count) => Array.from({ length: count }, (_, n) => bigStep(n + 1));
const inTurn = (replies) => () => replies.shift() ?? say("Done.");
const has = (text) => (request) => JSON.stringify(request.body).includes(text);

async function succeeds(running) {
	const ended = await running;
	assert.equal(ended.code, 0, ended.stderr.slice(-2000));
	return ended;
}

test("a key: markers, clean JSON, no secret where it can be read, and no file edited", async (t) => {
	const replies = [shell("env; ps -eww -o args"), ...bigSteps(12)];
	const provider = await startProvider(t, inTurn(replies));
	// Codex would send even what is meant for loopback to this proxy.
	const misdirected = [];
	const userProxy = await serve(t, (request, response) => response.end(String(misdirected.push(request.url))));
	const env = { OPENAI_PROJECT: "proj_own", HTTP_PROXY: userProxy.origin, NO_PROXY: "localhost" };
	const box = codexSandbox(configFor(provider), { env });
	const settingsIn = (files) => Object.entries(files).filter(([path]) => /\.toml$|auth\.json$|^\.(?!codex)/.test(path));
	const before = settingsIn(filesIn(box.home));
	const upstream = provider.url.replace("127.0.0.1", "localhost");
	const { stdout, stderr } = await succeeds(box.exec(["--json", ...FULL_ACCESS, "Count."], ["--upstream", upstream]));

	for (const line of stdout.trimEnd().split("\n")) assert.ok(JSON.parse(line).type);
	assert.match(stderr, /secateur: saved .* in 14 requests.*\n$/);
	for (const { headers } of provider.requests) {
		assert.deepEqual([headers.authorization, headers["openai-project"]], [`Bearer ${KEY}`, "proj_own"]);
	}
	assert.ok(provider.requests.some(has("<session-digest")) && provider.requests.some(has("prompt_cache_breakpoint")));
	const seenByModel = lastResult(provider.requests[1]);
	assert.match(seenByModel, /^OPENAI_PROJECT=proj_own$[\s\S]*openai_base_url=/m);
	assert.doesNotMatch(seenByModel, /[\da-f]{64}/);
	assert.deepEqual([settingsIn(filesIn(box.home)), filesIn(box.cwd), misdirected], [before, {}, []]);
});

test("a ChatGPT login goes to its workspace's server, with no markers, packed or not", async (t) => {
	const { authority, tls } = newCertificates();
	const replies = bigSteps(12);
	const workspace = await startProvider(t, inTurn(replies), { tls });
	const account = { id: "account-1", workspace_backend_origin: workspace.origin, account_routing_override: "us" };
	// Our own first look-ups fail. They are told from Codex's by the name that we give its server.
	let failures = 2;
	const other = (url, { originator, "user-agent": agent }) => {
		if (!url.endsWith("/accounts/check") || (/secateur/.test(originator + agent) && failures-- > 0)) return undefined;
		return { accounts: [account] };
	};
	const chatGpt = await startProvider(t, undefined, { tls, other });
	const env = { CODEX_API_KEY: undefined, CODEX_CA_CERTIFICATE: authority };
	const box = codexSandbox(configFor({ ...chatGpt, url: `${chatGpt.origin}/backend-api/codex` }), { env });
	const token = box.logInToChatGpt(account.id);

	box.wrap('exec "$real" "$@"');
	await succeeds(box.exec([...FULL_ACCESS, "Count."]));
	assert.ok(failures < 0);
	// One server is asked for the settings, and one for the workspace.
	assert.equal(readFileSync(join(box.cwd, "calls"), "utf8").match(/app-server/g).length, 2);
	assert.ok(has("<session-digest")(workspace.requests.at(-1)));
	await succeeds(box.exec(["--enable", "enable_request_compression", "resume", "--last", "Again."]));
	assert.ok(has("<session-digest")(workspace.requests.at(-1)));
	const shadowed = await succeeds(box.exec(["resume", "--last", "Once more."], ["--shadow"]));
	assert.equal(workspace.requests.at(-1).headers["content-encoding"], "zstd");
	assert.match(shadowed.stderr, /secateur: in shadow, would have saved /);
	// Codex alone shows where they belong.
	await succeeds(box.execAlone(["Hello."]));

	assert.deepEqual([workspace.requests.length, chatGpt.requests.length], [16, 0]);
	for (const { url, headers } of workspace.requests) {
		const sent = ["authorization", "chatgpt-account-id", "x-openai-account-routing-override", "openai-project"];
		assert.deepEqual(
			[url, ...sent.map((name) => headers[name])],
			["/backend-api/codex/responses", `Bearer ${token}`, account.id, "us", undefined],
		);
	}
	assert.ok(!workspace.requests.some(has("prompt_cache_breakpoint")));
	assert.ok(workspace.others.some(({ url }) => url.startsWith("/backend-api/codex/models")));
	for (const { headers } of [...workspace.others, ...chatGpt.others])
		assert.equal(headers["openai-project"], undefined);
});

test("each key goes only where Codex alone sends it", async (t) => {
	const { url, origin, requests } = await startProvider(t);
	const config = `${configFor({ origin, url: `${url}/user` })}
[model_providers.own]
name = "Own"
base_url = "${url}/own"
env_key = "OWN_KEY"
query_params = { version = "2" }
http_headers = { x-team = "blue" }
`;
	const box = codexSandbox("", { env: { OWN_KEY: "own-key", OPENAI_BASE_URL: `${url}/variable` } });
	const quiet = filesIn(box.codexHome)["config.toml"];
	box.write("config.toml", `${quiet}${config}[projects."${box.cwd}"]\ntrust_level = "trusted"\n`);
	box.write("work.config.toml", 'model_provider = "own"\n');
	mkdirSync(join(box.cwd, ".codex"));
	writeFileSync(join(box.cwd, ".codex/config.toml"), `openai_base_url = "${url}/project"\n`);
	const summary = ({ url, headers }) => [url, headers.authorization, headers["x-team"], headers["x-secateur-secret"]];

	const cases = [
		[[], "/v1/user/responses"],
		[["-c", `openai_base_url=${url}/flag`], "/v1/flag/responses"],
		[["-p", "work"], "/v1/own/responses?version=2"],
		[["--profile=work", "--config", "model_provider=openai"], "/v1/user/responses"],
	];
	for (const [args, path] of cases) {
		const { stderr } = await succeeds(box.exec([...args, "Hello."]));
		await succeeds(box.execAlone([...args, "Hello."]));
		const [ours, alone] = requests.splice(0);
		assert.deepEqual([ours.url, summary(ours)], [path, summary(alone)]);
		assert.match(stderr, /secateur: nothing saved yet in 1 request\n$/);
		assert.ok(has("recall_history")(ours) && !has("prompt_cache_breakpoint")(ours));
	}
});

const ownProvider = (url) => `[model_providers.own]\nname = "Own"\nbase_url = "${url}"\nenv_key = "OWN_KEY"\n`;

test("--upstream finds the provider in a profile or a flag, also behind a wrapper script", async (t) => {
	const [configured, named] = [await startProvider(t), await startProvider(t)];
	const box = codexSandbox(configFor(configured), { env: { OWN_KEY: "own-key" } });
	box.write("work.config.toml", `model_provider = "own"\n${ownProvider(configured.url)}`);
	box.write("plain.config.toml", "");
	const inline = `model_providers.z = { name = "Z", base_url = "${configured.url}", env_key = "OWN_KEY" }`;
	const exec = (...args) => succeeds(box.exec([...args, "Hello."], ["--upstream", named.url]));
	await exec("-p", "work");
	await exec("-c", "model_provider=z", "-c", inline);
	box.wrap('exec "$real" --profile plain "$@"');
	await exec();
	const keys = named.requests.map(({ headers }) => headers.authorization.replace("Bearer ", ""));
	assert.deepEqual([keys, configured.requests], [["own-key", "own-key", KEY], []]);
});

test("a thread resumed in the terminal goes through the proxy to its own provider", {
	skip: withoutTmux,
}, async (t) => {
	const [chosen, own] = [await startProvider(t), await startProvider(t, inTurn([say("First."), say("Second.")]))];
	const box = codexSandbox("", { env: { OWN_KEY: "own-key", OPENAI_PROJECT: "proj_own" } });
	const trust = `[projects."${box.cwd}"]\ntrust_level = "trusted"\n`;
	box.write("config.toml", filesIn(box.codexHome)["config.toml"] + configFor(chosen) + ownProvider(own.url) + trust);
	box.write("auth.json", JSON.stringify({ OPENAI_API_KEY: KEY }));
	const [, id] = (await succeeds(box.execAlone(["-c", "model_provider=own", "Hello."]))).stderr.match(/id: (\S+)/);
	const terminal = startTmux(t, box, ["sh", "-c", `secateur codex resume ${id} Again.; cat`]);
	await terminal.shows(/Second\./);
	terminal.press("C-d");
	await terminal.shows(/secateur: nothing saved yet in 1 request/);
	const { authorization, "openai-project": project, "x-secateur-secret": secret } = own.requests[1].headers;
	assert.deepEqual([authorization, project, secret, chosen.requests], ["Bearer own-key", undefined, undefined, []]);
});

test("redirects end as they do for Codex alone", async (t) => {
	const seen = [];
	const note = ({ method, url, headers }) => seen.push([method, url, headers.authorization, headers["openai-project"]]);
	const far = await startProvider(t, (request) => note({ method: "POST", ...request }) && say("Done."));
	const near = await serve(t, (request, response) => {
		const next = { "/v1/responses": "/v2/responses", "/v2/responses": `${near.origin}/v3/responses` }[request.url];
		if (request.method !== "POST") return response.writeHead(426).end();
		note(request);
		request.resume().on("end", () => response.writeHead(307, { location: next ?? `${far.url}/responses` }).end());
	});
	const box = codexSandbox(configFor({ origin: far.origin, url: `${near.origin}/v1` }));
	await succeeds(box.execAlone(["Hello."]));
	const alone = seen.splice(0);
	assert.match((await succeeds(box.exec(["Hello."]))).stderr, /in 1 request\n$/);
	assert.deepEqual(seen, alone);
	const key = `Bearer ${KEY}`;
	assert.deepEqual(
		seen.map(([, , authorization]) => authorization),
		[key, key, key, undefined],
	);
});

test("the model's commands get the user's own environment", async (t) => {
	const provider = await startProvider(t, ({ body }) =>
		body.input.at(-1).output ? say("Done.") : shell("env | grep -iE '^(no_proxy|openai|secateur|own_)'"),
	);
	const box = codexSandbox(configFor(provider), { env: { OWN_KEY: "own-key" } });
	async function seenWith(env) {
		await succeeds(box.exec([...FULL_ACCESS, "Look."], ["--shadow", "--upstream", provider.url], { env }));
		return lastResult(provider.requests.at(-1)).trim().split("\n").sort();
	}
	assert.deepEqual(await seenWith({ no_proxy: "a.test" }), ["OWN_KEY=own-key", "no_proxy=a.test"]);
	// A project's own list must still hide the key.
	mkdirSync(join(box.cwd, ".codex"));
	writeFileSync(join(box.cwd, ".codex/config.toml"), 'shell_environment_policy.exclude = ["OWN_*"]\n');
	box.write(
		"config.toml",
		`${filesIn(box.codexHome)["config.toml"]}[projects."${box.cwd}"]\ntrust_level = "trusted"\n`,
	);
	assert.deepEqual(await seenWith({ NO_PROXY: "*" }), ["NO_PROXY=*", "OPENAI_PROJECT=", "SECATEUR_SECRET="]);
});

test("shadow changes nothing that is sent", async (t) => {
	const replies = [];
	const provider = await startProvider(t, inTurn(replies));
	const box = codexSandbox(configFor(provider));
	/** Without what differs between any two runs: ids, times and the stand-in's seals. */
	async function sentBy(exec) {
		replies.push(...bigSteps(12));
		const { stderr } = await succeeds(exec([...FULL_ACCESS, "Count."]));
		const steady = (text) => text.replace(/[\da-f-]{36,}|\b1\d{9}[\d.]*|Wall time [\d.]+/g, "");
		const { url, headers, body } = provider.requests.splice(0).at(-1);
		const { host, connection, "content-length": _, ...others } = headers;
		// Codex writes these fields in no fixed order.
		const rest = { ...body, input: undefined, client_metadata: Object.entries(body.client_metadata).sort() };
		return { stderr, sent: [url, others, rest, ...body.input].map((part) => steady(JSON.stringify(part))) };
	}
	const alone = await sentBy(box.execAlone);
	const shadowed = await sentBy((args) => box.exec(args, ["--shadow", "--upstream", provider.url]));
	assert.deepEqual(shadowed.sent, alone.sent);
	assert.match(shadowed.stderr, /secateur: in shadow, would have saved [\d.]+k input tokens in 13 requests/);
});

test("recall reaches what Codex's own compaction has taken", async (t) => {
	const replies = [shell("echo The gate code is $((4000 + 711))."), ...bigSteps(4), recall({ query: "gate code" })];
	const provider = await startProvider(t, inTurn(replies));
	const box = codexSandbox(configFor(provider));
	// Pruning would stay below a limit that it knew of.
	box.wrap('exec "$real" "$@" -c model_auto_compact_token_limit=25000');
	await succeeds(box.exec([...FULL_ACCESS, "Count."], ["--upstream", provider.url]));
	const [asked, answered] = provider.requests.slice(-2);
	assert.ok(has('"type":"compaction"')(asked) && !has("code is 4711")(asked));
	assert.match(lastResult(answered), /The gate code is 4711\./);
});

test("the user's limit for compaction bounds the requests, and the saving is measured against it", async (t) => {
	async function runWith(config, exec) {
		const step = (_, n) => shell(`seq -f 'Row %g of table ${n} was checked and is in order.' 200`);
		const provider = await startProvider(t, inTurn(Array.from({ length: 30 }, step)));
		const box = codexSandbox(`${config}\n${configFor(provider)}`);
		const { stderr } = await succeeds(box[exec]([...FULL_ACCESS, "Check."]));
		const tokens = provider.requests.reduce((sum, { tokens }) => sum + tokens, 0);
		return { stderr, tokens, compacts: provider.requests.some(has("compaction_trigger")) };
	}
	async function compare(config) {
		const [ours, alone] = await Promise.all([runWith(config, "exec"), runWith(config, "execAlone")]);
		assert.deepEqual([ours.compacts, alone.compacts], [false, true]);
		return { line: ours.stderr.split("\n").at(-2), saved: alone.tokens - ours.tokens };
	}
	const { line, saved } = await compare("model_auto_compact_token_limit = 50000");
	const claimed = line.match(/saved ([\d.]+)k input/)?.[1] * 1000;
	assert.ok(Math.abs(claimed - saved) < saved / 3, `${line}; it saved ${saved}`);
	await compare('model_auto_compact_token_limit = 20000\nmodel_auto_compact_token_limit_scope = "body_after_prefix"');
});

test("a model with plain tools can recall too", async (t) => {
	const provider = await startProvider(t, inTurn([recall({ query: "pelicans" })]));
	await succeeds(codexSandbox(configFor(provider)).exec(["-m", "gpt-5.5", "Count the pelicans."]));
	assert.match(JSON.stringify(provider.requests[0].body.tools), /recall_history/);
	assert.match(lastResult(provider.requests[1]), /Count the pelicans\./);
});

test("a Codex that refuses to start is not said to have gone past the proxy", async (t) => {
	const box = codexSandbox(configFor(await startProvider(t)));
	const args = ["--no-such-flag", "Hello."];
	const [ours, alone] = [await box.exec(args), await box.execAlone(args)];
	assert.deepEqual([ours.code, alone.code], [2, 2]);
	assert.match(ours.stderr, /--no-such-flag[\s\S]*\nsecateur: saw no answered request, so nothing was pruned\n$/);
});
