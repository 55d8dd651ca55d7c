// The left half of the page: the whole conversation, as the user knows it.
import type { Agent, AgentEvent } from "@earendil-works/pi-agent-core";
import { element, find, textOf } from "./dom.ts";

const log = find("#chat");
const form = find<HTMLFormElement>("form");
const input = find<HTMLInputElement>("input");
const controls = find<HTMLFieldSetElement>("fieldset");

export function showChat(agent: Agent): void {
	agent.subscribe((event) => {
		show(event);
		log.scrollTop = log.scrollHeight;
	});

	async function send(text: string): Promise<void> {
		if (text.trim() === "") return;
		controls.disabled = true;
		try {
			await agent.prompt(text);
		} finally {
			controls.disabled = false;
			input.focus();
		}
	}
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
	if (message.errorMessage) log.append(element("p", "error", message.errorMessage));
	else if (message.stopReason !== "toolUse") log.append(element("p", "assistant", textOf(message)));
}

/** Calls in a row share a box. */
function showCall(tool: string, target: string): void {
	if (!log.lastElementChild?.matches(".calls")) log.append(element("div", "calls"));
	const isRecall = tool === "recall_history";
	const label = isRecall ? `recall ${target}` : target.replace("logs/", "");
	log.lastElementChild?.append(element("code", isRecall ? "recall" : "", label));
}
