// The packed command, with the test in the place of Codex and of the provider.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { startTmux, skip as withoutTmux } from "../support/tmux.mjs";
import { newCertificates } from "./support/certificates.mjs";
import { idleCodex, launchIdle, longBody, textOf } from "./support/idle.mjs";
import { eventOf, serve, startProvider } from "./support/provider.mjs";
import { codexSandbox, KEY } from "./support/sandbox.mjs";

const { authority, tls } = newCertificates();
const COMPLETED = eventOf({ type: "response.completed", response: { usage: { input_tokens: 900, output_tokens: 9 } } });

/** A zstd frame with a window of 128 kB and one block, which is not compressed (RFC 8878). */
function zstdOf(text) {
	const head = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x38, 0, 0, 0]);
	head.writeUIntLE((text.length << 3) | 1, 6, 3);
	return Buffer.concat([head, Buffer.from(text)]);
}

/** A provider that the test answers for by hand. `next` gives the next request, with its bytes, and its response. */
async function manualProvider(t) {
	const server = await serve(t);
	async function next() {
		const [request, response] = await once(server, "request");
		return { request, bytes: Buffer.concat(await request.toArray()), response };
	}
	return Object.assign(server, { next });
}

test("it answers only the Codex that it started", async (t) => {
	const provider = await startProvider(t);
	const [launch, other] = await Promise.all([launchIdle(t, provider.origin), launchIdle(t, provider.origin)]);
	const urls = [`${launch.setting("openai_base_url")}/responses`, launch.setting("mcp_servers.secateur.url")];
	const refused = [
		{ "openai-project": undefined },
		{ "openai-project": other.codex.env.OPENAI_PROJECT },
		{ origin: "http://page.test" },
		{ host: `page.test:${new URL(urls[0]).port}` },
		{ "openai-project": undefined, connection: "upgrade", upgrade: "websocket" },
	];
	for (const url of urls) {
		assert.equal(new URL(url).hostname, "127.0.0.1");
		for (const headers of refused) assert.equal((await launch.send(url, longBody(1), headers)).statusCode, 403);
	}
	assert.equal(provider.requests.length, 0);
	assert.match(
		await textOf(await launch.post("", { "openai-project": "proj_1" })),
		/wrapper script sets OPENAI_PROJECT/,
	);
	assert.equal((await launch.post(longBody(1))).statusCode, 200);
	assert.ok(!launch.codex.args.join(" ").includes(launch.codex.env.OPENAI_PROJECT));
});

test("what passes", async (t) => {
	const provider = await manualProvider(t);
	const launch = await launchIdle(t, provider.origin, { env: { OPENAI_PROJECT: "proj_own", DEBUG: "*" } });
	const base = launch.setting("openai_base_url");
	async function exchange(body, headers, answer = (response) => response.end()) {
		const replying = launch.post(body, headers);
		const seen = await Promise.race([provider.next(), replying]);
		if (!seen.response) assert.fail(await textOf(seen));
		answer(seen.response);
		return { ...seen, reply: await replying };
	}

	await t.test("the request's headers, with the user's own project in place of the secret", async () => {
		const headers = { "x-new": "1", "x-long": "x".repeat(100_000), "accept-encoding": "zstd,gzip" };
		const { request, bytes } = await exchange(longBody(1), headers);
		const { host, connection, ...passed } = request.headers;
		const added = { authorization: `Bearer ${KEY}`, "openai-project": "proj_own", "content-length": `${bytes.length}` };
		assert.deepEqual(
			[request.url, `http://${host}`, passed],
			["/v1/responses", provider.origin, { ...headers, ...added }],
		);
		assert.equal(String(bytes), longBody(1));
	});

	await t.test("an error, with its status, its headers and its packed bytes", async () => {
		const packed = gzipSync('{"error":{"code":"rate_limit_exceeded"}}');
		const headers = ["Retry-After", "7", "Set-Cookie", "a=1", "Set-Cookie", "b=2", "Content-Encoding", "gzip"];
		const { reply } = await exchange(longBody(), {}, (response) =>
			response.writeHead(429, "Slow", headers).end(packed),
		);
		assert.deepEqual([reply.statusCode, reply.statusMessage, reply.rawHeaders.slice(0, 8)], [429, "Slow", headers]);
		assert.deepEqual(Buffer.concat(await reply.toArray()), packed);
	});

	await t.test("a head that is not ASCII byte for byte, and the loose framing that Codex takes", async () => {
		const head =
			"HTTP/1.1 400 Ошибка\r\ncontent-length: 2\r\nx-note: café\r\ncontent-disposition: a; filename=日本\r\n";
		const raw = (text) => exchange(longBody(1), {}, ({ socket }) => socket.end(text));
		const { reply } = await raw(`${head}connection: close\r\n\r\nno`);
		const texts = [reply.statusMessage, reply.headers["x-note"], reply.headers["content-disposition"]];
		const decoded = texts.map((text) => Buffer.from(text, "latin1").toString());
		assert.deepEqual([...decoded, await textOf(reply)], ["Ошибка", "café", "a; filename=日本", "no"]);
		for (const text of [
			"HTTP/1.1 200 OK\nconnection: close\ncontent-length: 2\n\nok",
			"HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 1\r\ntransfer-encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n",
		]) {
			assert.equal(await textOf((await raw(text)).reply), "ok");
		}
	});

	await t.test("a stream, each piece before the next is written, and a break in it as a break", async () => {
		const { reply, response } = await exchange(longBody(), {}, (response) => response.flushHeaders());
		for (const piece of [": ping\n\n", 'data: {"response.completed": no JS', "ON\n\n"]) {
			response.write(piece);
			assert.equal(String((await once(reply, "data"))[0]), piece);
		}
		response.destroy();
		await assert.rejects(once(reply, "end"), { code: "ECONNRESET" });
	});

	await t.test("Codex hanging up, before the reply and in it", async () => {
		const request = launch.open(`${base}/responses`).on("error", () => {});
		request.end(longBody(1));
		const early = await provider.next();
		request.destroy();
		await once(early.response, "close");
		const late = await exchange(longBody(1), {}, (response) => response.flushHeaders());
		late.reply.destroy();
		await once(late.response, "close");
	});

	await t.test("a body that cannot be pruned, the reviewer's, and one for another path, as they came", async () => {
		const cases = [
			[longBody().slice(0, -1), {}],
			[Buffer.from("not zstd"), { "content-encoding": "zstd" }],
			[longBody(), { "x-openai-subagent": "guardian" }],
		];
		for (const [body, headers] of cases) {
			const { bytes, request } = await exchange(body, headers);
			assert.deepEqual([bytes, request.headers["content-encoding"]], [Buffer.from(body), headers["content-encoding"]]);
		}
		const [replying, seen] = [launch.send(`${base}/responses/input_tokens?a=%2F`, longBody()), await provider.next()];
		seen.response.end();
		await replying;
		assert.deepEqual([seen.request.url, String(seen.bytes)], ["/v1/responses/input_tokens?a=%2F", longBody()]);
	});

	await t.test("a history of 50 MB, pruned", async () => {
		const body = longBody(1500, 1000);
		const answer = (response) => response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(COMPLETED));
		// The provider closes its idle connections while the proxy is at work.
		const closing = setInterval(() => provider.closeIdleConnections(), 400);
		const { bytes, reply } = await exchange(body, {}, answer).finally(() => clearInterval(closing));
		await textOf(reply);
		assert.ok(body.length > 50e6 && bytes.length < 1e6, `${body.length} bytes became ${bytes.length}`);
	});

	await t.test("a body in zstd, pruned, and a reply in zstd as it came", async () => {
		const body = longBody();
		const frames = body.match(/.{1,100000}/g).map(zstdOf);
		const zstd = { "content-encoding": "zstd" };
		const answer = (response) => response.writeHead(200, zstd).end(zstdOf(COMPLETED));
		const { request, bytes, reply } = await exchange(Buffer.concat(frames), zstd, answer);
		assert.equal(request.headers["content-encoding"], undefined);
		assert.match(JSON.stringify(JSON.parse(bytes).input), /<session-digest/);
		assert.deepEqual(Buffer.concat(await reply.toArray()), zstdOf(COMPLETED));
	});

	await t.test("a WebSocket that is not for the model", async () => {
		const upgrade = { connection: "upgrade", upgrade: "websocket" };
		assert.equal((await launch.send(`${base}/responses`, undefined, upgrade)).statusCode, 426);
		provider.on("upgrade", (_, socket) => {
			socket.write("HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n");
			socket.on("error", () => {}).pipe(socket);
		});
		const [, socket] = await once(launch.open(`${base}/realtime`, upgrade, "GET").end(), "upgrade");
		socket.on("error", () => {}).write("echo");
		assert.equal(String((await once(socket, "data"))[0]), "echo");
	});

	await t.test("nothing of a body or a key to the terminal, but the failure once and the saving", async () => {
		const lines = (await launch.exit()).stderr.trimEnd().split("\n");
		assert.equal(lines.length, 2, lines.join("\n"));
		assert.match(lines[0], /^secateur: pruning a request failed: the body is not JSON in UTF-8 with its history in/);
		assert.match(lines[1], /^secateur: (saved .*|nothing saved yet) in 2 requests/);
	});
});

test("Codex is never left to follow the provider's redirect", async (t) => {
	let requests = 0;
	const { origin } = await serve(t, (_, response) => response.writeHead(308, { location: `/${++requests}` }).end());
	const reply = await (await launchIdle(t, origin)).post(longBody(1));
	assert.deepEqual([reply.statusCode, reply.headers.location, requests], [502, undefined, 11]);
	assert.match(await textOf(reply), /too many redirects/);
});

test("warnings are in words for Codex's user", async (t) => {
	const { post, exit } = await launchIdle(t, (await startProvider(t)).origin);
	await textOf(await post(JSON.stringify({ input: [{ type: "new_kind", text: "word ".repeat(5000) }] })));
	const { stderr } = await exit();
	assert.match(stderr, /^secateur: some steps were not pruned: this secateur does not know their kind/m);
	assert.doesNotMatch(stderr, /convert the history|unread-history/);
});

test("a codex that does not answer for its settings", { concurrency: true }, async (t) => {
	const STUBBORN = `trap '' TERM; sleep 600 & echo $! > pid; wait`;
	function boxWith(server) {
		const box = codexSandbox("");
		box.wrap(`case "$*" in --version) echo 0.177.4;; *app-server) ${server};; *) exit 7;; esac`);
		const read = (name) => (existsSync(join(box.cwd, name)) ? readFileSync(join(box.cwd, name), "utf8").trim() : "");
		// A process that nobody has reaped yet has no command line.
		const isLeft = async () => /sleep 600/.test((await box.run("ps", ["-o", "args=", "-p", read("pid")])).stdout);
		return { ...box, read, isLeft, calls: () => read("calls").split("\n") };
	}
	await Promise.all([
		t.test("is not asked with --upstream", async () => {
			const box = boxWith(STUBBORN);
			const { code } = await box.exec(["Hello."], ["--upstream", (await startProvider(t)).url]);
			assert.deepEqual([code, box.calls().map((call) => call.split(" ")[0])], [7, ["--version", "exec"]]);
		}),
		t.test("runs unpruned, with its own reason and the remedy", async () => {
			const box = boxWith("echo '{no JSON'; echo no such flag >&2");
			const { code, stderr } = await box.exec(["Hello."]);
			assert.deepEqual([code, box.calls().at(-1)], [7, "exec --skip-git-repo-check Hello."]);
			assert.match(stderr, /runs unpruned: .*\(no such flag\)\. .* --upstream URL/);
		}),
		t.test("is killed at the deadline", async () => {
			const box = boxWith(STUBBORN);
			const { code, stderr } = await box.exec(["Hello."]);
			assert.deepEqual([code, await box.isLeft()], [7, false]);
			assert.match(stderr, /gave no answer in 8 seconds/);
		}),
		t.test("is killed at a signal", async () => {
			const box = boxWith(STUBBORN);
			const child = box.start("secateur", ["codex"]);
			while (!box.read("pid") && child.exitCode === null) await sleep(20);
			assert.ok(await box.isLeft());
			child.kill("SIGTERM");
			assert.deepEqual([(await child.ended).signal, await box.isLeft(), box.calls().length], ["SIGTERM", false, 2]);
		}),
	]);
});

test("the window in the user's settings is the limit", async (t) => {
	const provider = await startProvider(t);
	const { post } = await launchIdle(t, provider.origin, { args: ["-c", "model_context_window=8000"] });
	await textOf(await post(longBody(1, 2000)));
	assert.ok(provider.requests[0].bytes.length < longBody(1, 2000).length / 2);
});

test("a limit for compaction beyond the window does not widen it", async (t) => {
	const provider = await startProvider(t);
	const args = ["-c", "model_context_window=8000", "-c", "model_auto_compact_token_limit=900000"];
	await textOf(await (await launchIdle(t, provider.origin, { args })).post(longBody(1, 2000)));
	assert.ok(provider.requests[0].bytes.length < longBody(1, 2000).length / 2);
});

test("the user's certificates and proxy", { concurrency: 2 }, async (t) => {
	const provider = await startProvider(t, undefined, { tls });
	const { port } = new URL(provider.origin);
	/** The status of one request, and what the user's proxy was asked for. `envFor` is given that proxy's address. */
	async function tryWith(t, envFor, dotenvFor) {
		const [proxy, tunnels] = [await serve(t), []];
		proxy.on("connect", ({ url, headers }, socket) => {
			if (url !== `localhost:${port}`) return socket.destroy();
			tunnels.push(headers["proxy-authorization"] ?? "anonymous");
			const other = connect(port, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
			pipeline(socket, other, socket, () => {});
		});
		const args = ["--upstream", `https://localhost:${port}/v1`];
		const launch = await launchIdle(t, provider.origin, {
			args,
			env: envFor(proxy.origin),
			dotenv: dotenvFor?.(proxy.origin),
		});
		const reply = await launch.post(longBody(1));
		await textOf(reply);
		return { status: reply.statusCode, location: reply.headers.location, tunnels, launch };
	}
	const trusting = { CODEX_CA_CERTIFICATE: authority };

	await t.test("an unknown authority gets no key, whatever Node is told", async (t) => {
		const { status, location, launch } = await tryWith(t, () => ({ NODE_TLS_REJECT_UNAUTHORIZED: "0" }));
		const ownPort = `https://${new URL(launch.setting("openai_base_url")).host}/`;
		assert.deepEqual([status, location, provider.requests.length], [307, ownPort, 0]);
		assert.match((await launch.exit()).stderr, /^secateur: could not reach the provider \(.*certificate/m);
	});
	await t.test("SSL_CERT_FILE, and HTTPS_PROXY with a password", async (t) => {
		const envFor = (proxy) => ({ SSL_CERT_FILE: authority, HTTPS_PROXY: proxy.replace("//", "//me:pw@") });
		const { status, tunnels } = await tryWith(t, envFor);
		assert.deepEqual([status, tunnels], [200, [`Basic ${btoa("me:pw")}`]]);
	});
	await t.test("CODEX_CA_CERTIFICATE, and a proxy in Codex's own .env", async (t) => {
		const { status, tunnels } = await tryWith(
			t,
			() => trusting,
			(proxy) => `all_proxy=${proxy}\n`,
		);
		assert.deepEqual([status, tunnels], [200, ["anonymous"]]);
	});
	await t.test("a SOCKS proxy", async (t) => {
		const ports = [];
		// As little of RFC 1928 as one connection takes.
		const socks = createServer(async (socket) => {
			await once(socket, "data");
			socket.write(Uint8Array.of(5, 0));
			const [request] = await once(socket, "data");
			ports.push(String(request.readUInt16BE(request.length - 2)));
			socket.write(Uint8Array.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
			pipeline(socket, connect(port, "127.0.0.1"), socket, () => {});
		});
		await once(socks.listen(0, "127.0.0.1"), "listening");
		t.after(() => socks.close());
		const { status } = await tryWith(t, () => ({
			...trusting,
			ALL_PROXY: `socks5h://127.0.0.1:${socks.address().port}`,
		}));
		assert.deepEqual([status, ports], [200, [port]]);
	});
	await t.test("HTTP_PROXY, for a provider without TLS", async (t) => {
		const [proxy, plain] = [await startProvider(t), await startProvider(t)];
		const { post } = await launchIdle(t, plain.origin, { env: { HTTP_PROXY: proxy.origin } });
		await textOf(await post(longBody(1)));
		assert.deepEqual([proxy.requests.map(({ url }) => url), plain.requests], [[`${plain.url}/responses`], []]);
	});
	await t.test("NO_PROXY, to which Codex gets our address added", async (t) => {
		const envFor = (proxy) => ({ ...trusting, HTTPS_PROXY: proxy, no_proxy: "a.test, .localhost" });
		const { status, tunnels, launch } = await tryWith(t, envFor);
		assert.deepEqual([status, tunnels, launch.codex.env.NO_PROXY], [200, [], "a.test, .localhost,127.0.0.1"]);
	});
});

test("the launcher", async (t) => {
	const { origin } = await startProvider(t);

	await t.test("passes on the arguments and the exit code", async (t) => {
		const theirs = ["exec", "--json", "--shadow", "--", "--help; $HOME"];
		const { codex, exit } = await launchIdle(t, origin, { args: ["--preset", "lean", "--", ...theirs] });
		assert.deepEqual([...codex.args.slice(0, 3), ...codex.args.slice(-2)], theirs);
		const { code, stdout, stderr } = await exit(7);
		assert.deepEqual([code, stdout.split("\n").length], [7, 2]);
		assert.equal(stderr, "secateur: saw no answered request, so nothing was pruned\n");
	});

	await t.test("says where requests may have gone if Codex ends well with none", async (t) => {
		const { stderr } = await (await launchIdle(t, origin)).exit(0);
		assert.match(stderr, /^secateur: no request came to secateur, .* went past it, .* a resumed thread chose\n$/);
	});

	for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
		await t.test(`passes on ${signal}, and leaves nothing running`, async (t) => {
			const { child, codex, post } = await launchIdle(t, origin);
			await textOf(await post(longBody()));
			child.kill(signal);
			const ended = await child.ended;
			assert.equal(ended.signal, signal);
			assert.match(ended.stderr, /^secateur: saved .* in 1 request.*\n$/);
			assert.throws(() => process.kill(codex.pid, 0), { code: "ESRCH" });
			await assert.rejects(post(""), { code: "ECONNREFUSED" });
		});
	}

	await t.test(
		"in a terminal, gives the host Ctrl-C once, and a SIGINT of its own",
		{ skip: withoutTmux },
		async (t) => {
			const box = codexSandbox("", { codex: idleCodex, env: { PRINTS_SIGNALS: "1" } });
			const terminal = startTmux(t, box, ["secateur", "codex", "--upstream", origin], { columns: 4000, rows: 20 });
			const [, host] = (await terminal.shows(/"pid":\d+}/)).match(/"pid":(\d+)}/);
			const launcher = Number((await box.run("ps", ["-o", "ppid=", "-p", host])).stdout);
			const countIn = (screen) => screen.split("SIGINT").length - 1;
			const interrupts = [
				() => terminal.press("C-c"),
				() => process.kill(launcher, "SIGINT"),
				() => terminal.press("C-c"),
			];
			for (const [before, interrupt] of interrupts.entries()) {
				interrupt();
				await terminal.shows((screen) => countIn(screen) > before);
				// A second copy would follow the first at once.
				await sleep(300);
				assert.equal(countIn(terminal.screen()), before + 1);
			}
		},
	);

	await t.test("adds nothing where it cannot prune, and says so unless there was nothing to prune", async (t) => {
		const cases = [
			[["-c", "model=a", "login"], undefined, /^$/],
			[["--oss"], undefined, /^secateur: Codex runs unpruned: with --oss /],
			[["-c", "model_provider=ollama"], undefined, /^secateur: Codex runs unpruned: /],
			[[], "OPENAI_PROJECT=proj_own", /^secateur: Codex runs unpruned: its \.env sets OPENAI_PROJECT/],
			[[], `HTTP_PROXY=${origin}\nNO_PROXY=a.test`, /^secateur: Codex runs unpruned: NO_PROXY in its \.env lacks/],
			[[], `HTTPS_PROXY=${origin}\nNO_PROXY=a.test`, /^secateur: Codex runs unpruned: NO_PROXY in its \.env lacks/],
		];
		for (const [args, dotenv, message] of cases) {
			const { codex, exit } = await launchIdle(t, origin, { args, dotenv });
			assert.deepEqual([codex.args, codex.env.OPENAI_PROJECT], [args, undefined]);
			assert.match((await exit()).stderr, message);
		}
	});

	await t.test("says what to do about a wrong flag, and a Codex that is too old or missing", async () => {
		const box = codexSandbox("", { codex: idleCodex });
		async function expect(args, env, code, message) {
			const ended = await box.run("secateur", ["codex", ...args], { env });
			assert.deepEqual([ended.code, ended.stdout], [code, ""]);
			assert.match(ended.stderr, message);
		}
		await expect(["--preset", "tight"], {}, 2, /`preset` must be one of/);
		await expect(["--upstream", "localhost:1"], {}, 2, /--upstream must be an http or https URL/);
		await expect(["--upstream", origin, "--oss"], {}, 1, /Codex cannot be sent to --upstream: with --oss/);
		await expect([], { VERSION: "0.99.0" }, 1, /Codex 0\.99\.0 is too old: .* Update it with: npm install/);
		rmSync(join(box.bin, "codex"));
		await expect([], {}, 1, /"codex" is not on the PATH\. Install Codex with: npm install/);
	});
});
