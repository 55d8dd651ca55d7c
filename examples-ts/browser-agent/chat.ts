// The left half of the page: the whole conversation, as the user knows it.
import type { Agent, AgentEvent } from "@earendil-works/pi-agent-core";
import { element, find, isAtEnd, scrollToEnd, textOf } from "./dom.ts";

const log = find("#chat");
const form = find<HTMLFormElement>("form");
const input = find<HTMLInputElement>("input");
const controls = find<HTMLFieldSetElement>("fieldset");
const stop = find("#stop");

export function showChat(agent: Agent): void {
	agent.subscribe((event) => {
		// A reader who has scrolled back is left there, until they ask again.
		const follows = event.type === "agent_start" || isAtEnd(log);
		show(event);
		if (follows) scrollToEnd(log);
	});

	async function send(text: string): Promise<void> {
		if (text.trim() === "") return;
		controls.disabled = true;
		stop.hidden = false;
		stop.focus();
		try {
			await agent.prompt(text);
		} finally {
			controls.disabled = false;
			// A reader who has moved on to the rows keeps the keyboard there.
			if (document.activeElement === stop) input.focus({ preventScroll: true });
			stop.hidden = true;
		}
	}
	// The second half of a double click on Send lands here.
	stop.addEventListener("click", ({ detail: clicks }) => clicks < 2 && agent.abort());
	form.addEventListener("submit", (event) => {
		event.preventDefault();
		send(input.value);
		form.reset();
	});
	for (const button of document.querySelectorAll(".suggestions button")) {
		button.addEventListener("click", () => send(button.textContent));
	}
	controls.disabled = false;
}

function show(event: AgentEvent): void {
	if (event.type === "tool_execution_start") showCall(event.toolName, Object.values(event.args).join(" "));
	if (event.type !== "message_end") return;
	const { message } = event;
	if (message.role === "user") log.append(element("p", "user", textOf(message)));
	if (message.role !== "assistant") return;
	if (message.stopReason === "aborted") log.append(element("p", "stopped", "Stopped."));
	else if (message.errorMessage) log.append(element("p", "error", message.errorMessage));
	else if (message.stopReason !== "toolUse") log.append(element("p", "assistant", textOf(message)));
}

/** Calls in a row share a box. */
function showCall(tool: string, target: string): void {
	if (!log.lastElementChild?.matches(".calls")) log.append(element("div", "calls"));
	const isRecall = tool === "recall_history";
	const label = isRecall ? `recall ${target}` : target.replace("logs/", "");
	log.lastElementChild?.append(element("code", isRecall ? "recall" : "", label));
}
