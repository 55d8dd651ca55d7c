// Which message is the user's current request, and what the digest calls the user's words.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Compactor, digest, prune } from "secateur";
import { assistant, digestOf, filler, isChapter, step, user, work } from "./support/chat.mjs";

const format = "openai-chat";
const pushed = () => [user("Push it"), ...step(["bash", { command: "git push" }, "ok"]), assistant("Pushed.")];
const afterDigest = (messages) => messages.slice(messages.findLastIndex(isChapter) + 1);

for (const [name, content] of [
	["only audio", [{ type: "input_audio", input_audio: { data: "AAAA", format: "wav" } }]],
	["only an image", [{ type: "image_url", image_url: { url: "https://example.com/a.png" } }]],
	["text after a host's notice", "<system-reminder>Be brief.</system-reminder> Now fix the build."],
]) {
	test(`a request of ${name} stands after the digest, and the one before it does not`, () => {
		const [old, request] = [pushed(), user(content)];
		const kept = afterDigest(prune([...old, request, ...work(120)], { format }).messages);
		assert.equal(kept[0], request);
		assert.ok(!kept.includes(old[0]));
	});
}

test("a host's notice is neither the request nor the user's words", () => {
	const [request, notice] = [user("Fix the build."), "<context_update>cwd is now /srv</context_update>"];
	const { messages } = prune([request, ...work(5), user(notice), ...work(120)], { format });
	assert.equal(afterDigest(messages)[0], request);
	assert.match(digestOf(messages), /<host[-\d]*><context_update>cwd is now \/srv</);
});

test("a reply that stays does not bring an old order along", () => {
	const [held, old, request] = [assistant([{ type: "hologram" }]), pushed(), user("Now the docs.")];
	const { messages } = prune([user("Hello"), held, ...old, request, ...work(120)], { format });
	assert.deepEqual(afterDigest(messages).slice(0, 2), [held, request]);
});

test("of a long run of user messages, only the last must stay under a limit", () => {
	const history = Array.from({ length: 300 }, () => user(filler(200)));
	const { messages, report } = prune(history, { format, limits: { tokens: 20_000 } });
	assert.ok(report.fits && report.tokensAfter <= 20_000);
	assert.equal(messages.at(-1), history.at(-1));
});

test("the system prompt stays before the digest, whatever stands before it", () => {
	const system = { role: "system", content: "Be careful." };
	const { messages } = prune([null, system, user("Go."), ...work(120)], { format });
	assert.deepEqual(messages.slice(0, 2), [null, system]);
	assert.ok(isChapter(messages[2]));
});

test("a digest carries the Compactor's on, and does not quote it", () => {
	const text = digest(new Compactor({ format }).compact([user("Go."), ...work(20)]), { format });
	assert.equal(text.match(/<session-digest/g).length, 1);
	assert.match(text, /^- bash run 10 -> text \d+ [a-z ]+… r\d{12}$/m);
});

test("a result that arrives after its call was folded brings the call back", () => {
	const [call, result] = step(["deploy", {}, "Live."]);
	const history = [user("Go."), call, ...work(120)];
	assert.ok(!prune(history, { format }).messages.includes(call));

	history.push(result);
	const { messages, report } = prune(history, { format });
	assert.ok(messages.includes(call) && report.edits.some((edit) => edit.isNew));

	const later = prune([...history, ...work(120)], { format }).messages;
	assert.deepEqual([later.includes(call), later.includes(result)], [false, false]);
});
